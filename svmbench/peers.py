"""scikit-learn's and Intel's SVMs as `class:` plug-ins, each in its best set-up for the rows at hand."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import svm
from sklearn.base import BaseEstimator, ClassifierMixin

from svmbench.errors import NotInstalledError
from svmbench.estimators.training.kernel import KernelModel
from svmbench.estimators.training.weight_models import WeightModel
from svmbench.linalg.kernels import Gaussian
from svmbench.methods import METHODS

# The cache, and the shares of non-zeros above which a peer gets dense rows, are round numbers that are meant
# to favour the peer. No timing backs their exact values.
CACHE_MB = 6000


def dense_if_quicker(X: Any, above: float) -> Any:
    """Dense where the share of non-zeros is above a threshold, or else as a CSR matrix."""
    X = sparse.csr_matrix(X)
    return X.toarray() if X.nnz > above * np.prod(X.shape) else X


class ScikitLinear(ClassifierMixin, BaseEstimator):
    """LinearSVC with the hinge loss on a stored map, at LIBLINEAR's tolerance and cap."""

    def __init__(self, features: str = "linear", C: float = 1.0, gamma: float = 1.0) -> None:
        self.features = features
        self.C = C
        self.gamma = gamma

    def _map(self, X: Any) -> Any:
        settings: dict[str, Any] = {"bias": False} if self.features == "linear" else {"gamma": self.gamma}
        return METHODS[self.features].build(**settings)._map(X, np.ones(X.shape[0]))

    def transform(self, X: Any) -> Any:
        return dense_if_quicker(self._map(X).rows(X).stored(), above=0.9)

    def fit(self, X: Any, y: np.ndarray) -> Self:
        solver = svm.LinearSVC(
            C=self.C, loss="hinge", fit_intercept=False, tol=0.1, max_iter=300, random_state=0
        )
        self.solver_model_ = solver.fit(self.transform(X), y)
        self.classes_ = solver.classes_
        self.converged_ = solver.n_iter_ < 300
        self.model_ = WeightModel(self._map(X), X.shape[1], solver.coef_)
        return self

    def predict(self, X: Any) -> Any:
        return self.solver_model_.predict(self.transform(X))


class ScikitKernel(ClassifierMixin, BaseEstimator):
    """SVC with the Gaussian kernel and a large cache."""

    dense_above = 0.3
    dtype: type = np.float64

    def __init__(self, C: float = 1.0, gamma: float = 1.0) -> None:
        self.C = C
        self.gamma = gamma

    def _solver(self) -> Any:
        return svm.SVC(C=self.C, gamma=self.gamma, cache_size=CACHE_MB)

    def fit(self, X: Any, y: np.ndarray) -> Self:
        rows = dense_if_quicker(X, self.dense_above).astype(self.dtype)
        solver = self._solver().fit(rows, y)
        self.solver_model_ = solver
        self.classes_ = solver.classes_
        self.dense_ = not sparse.issparse(rows)
        beta = sparse.csr_array(solver.dual_coef_).toarray().astype(float).T
        self.model_ = KernelModel(Gaussian(self.gamma), X[solver.support_], beta, solver.intercept_)
        return self

    def predict(self, X: Any) -> Any:
        return self.solver_model_.predict(dense_if_quicker(X, 0 if self.dense_ else 1).astype(self.dtype))


class IntelKernel(ScikitKernel):
    """scikit-learn-intelex's SVC on one thread. It is quickest on dense float32 rows."""

    dense_above = 0.01
    dtype = np.float32

    def _solver(self) -> Any:
        try:
            from sklearnex.svm import SVC
        except ImportError:
            raise NotInstalledError("this peer needs `pip install scikit-learn-intelex`") from None

        return SVC(C=self.C, gamma=self.gamma, cache_size=CACHE_MB, n_jobs=1)
