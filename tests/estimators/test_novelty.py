"""The one-class SVM, against cvxpy's optimum and LIBSVM's answers."""

import cvxpy as cp
import numpy as np
import pytest
from sklearn import svm
from sklearn.metrics.pairwise import pairwise_kernels

from svmbench import OneClassSVM

random = np.random.default_rng(0)
X = random.normal(size=(4500, 3)) + 2
WEIGHTS = random.choice([0, 0.5, 1, 3], 80)


@pytest.mark.parametrize("nu", [0.001, 0.2, 0.9, 1])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_objective_is_the_optimum(kernel, nu):
    K = pairwise_kernels(X[:80], metric=kernel, filter_params=True, gamma=0.3)
    model = OneClassSVM(kernel=kernel, gamma=0.3, nu=nu).fit(X[:80], sample_weight=WEIGHTS)
    beta, total = cp.Variable(80), nu * WEIGHTS.sum()
    bounds = [beta >= 0, beta <= WEIGHTS, cp.sum(beta) == total]
    optimum = -cp.Problem(cp.Minimize(cp.quad_form(beta, cp.psd_wrap(K)) / 2), bounds).solve(cp.CLARABEL)
    scores = K[:, model.support_] @ model.dual_coef_[0]
    assert model.score_samples(X[:80]) == pytest.approx(scores)
    losses = WEIGHTS @ np.maximum(model.offset_ - scores, 0)
    reached = model.dual_coef_[0] @ scores[model.support_] / 2 + losses - total * model.offset_[0]
    assert model.converged_ and reached == pytest.approx(optimum, rel=model.gap_ + 1e-7, abs=1e-8)


@pytest.mark.parametrize("engine", ["native", "official"])
@pytest.mark.parametrize("rows", [300, 4500])  # in a batch, and in blocks
def test_the_answers_are_libsvms(rows, engine):
    if engine == "official":
        pytest.importorskip("libsvm")
    peer = svm.OneClassSVM(nu=0.1).fit(X[:rows])
    ours = OneClassSVM(nu=0.1, gamma="scale", engine=engine)
    flagged = ours.fit_predict(X[:rows]) == -1
    expected, slack = peer.decision_function(X[:rows]), 1e-3 * peer.offset_[0]
    assert ours.offset_ == pytest.approx(peer.offset_, abs=slack)
    assert ours.decision_function(X[:rows]) == pytest.approx(expected, abs=slack)
    assert (flagged == (expected < 0))[abs(expected) > slack].all()


def test_equal_rows_are_all_inside():
    model = OneClassSVM().fit(np.ones((20, 2)))
    assert model.converged_ and model.predict([[1, 1], [1, 2]]).tolist() == [1, -1]


@pytest.mark.parametrize("rows", [300, 4500])
def test_rows_that_surround_the_origin_have_no_plane(rows):
    model = OneClassSVM(kernel="linear").fit(X[:rows] - 2)
    assert model.converged_ and abs(model.coef_).max() < 1e-4
