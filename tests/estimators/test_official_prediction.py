"""The prediction that is timed in the official libraries is that of the fitted model."""

import numpy as np
import pytest
from scipy import sparse

from svmbench import GaussSVM, KernelSVM, KernelSVR, LinearSVM, OneClassSVM, Poly2SVR

pytest.importorskip("libsvm")
pytest.importorskip("liblinear")

X = np.random.default_rng(0).normal(size=(90, 4))
ESTIMATORS = [
    KernelSVM(),
    KernelSVM(kernel="poly", coef0=1, multiclass="ovr"),
    KernelSVR(kernel="linear"),
    KernelSVR(epsilon=10),
    OneClassSVM(kernel="sigmoid"),
    LinearSVM(),
    GaussSVM(),
    Poly2SVR(),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_the_library_gives_the_models_decision_values(estimator, n_classes):
    assert not hasattr(estimator.set_params(engine="native"), "official_predict_seconds")
    fitted = estimator.set_params(engine="official").fit(X, np.argsort(np.argsort(X[:, 0])) * n_classes // 90)
    for rows in X, sparse.csr_array(X * (X > 0)):
        assert fitted._official_decisions(rows)[0] == pytest.approx(fitted.model_.decide(rows), abs=1e-9)
    assert fitted.official_predict_seconds(X) >= 0
