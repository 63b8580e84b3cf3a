"""KERNEL: an exact kernel and an unpenalised bias, to classify, to regress and to detect novelty."""

import math
from collections.abc import Callable
from dataclasses import field
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import is_outlier_detector, is_regressor
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from svmbench.errors import InputError
from svmbench.estimators import precomputed
from svmbench.estimators.base import TrainingSet
from svmbench.estimators.classifier import Classifier
from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.engines import TwoEngines
from svmbench.estimators.footprint import kernel_bytes
from svmbench.estimators.kernel_formulas import DEGREE, FINITE, parse_kernel
from svmbench.estimators.novelty import NoveltyDetector
from svmbench.estimators.parameters import GAP, POSITIVE, choice, parameter, parameters
from svmbench.estimators.regressor import Regressor
from svmbench.estimators.support import SupportVectors
from svmbench.estimators.training.kernel import KernelTrainer
from svmbench.estimators.training.linear_kernel import LinearKernelTrainer
from svmbench.estimators.training.official import LIBSVM_KERNELS, LibsvmTrainer
from svmbench.estimators.training.official_prediction import by_libsvm
from svmbench.estimators.training.trainer import Trainer
from svmbench.estimators.width import HasGamma
from svmbench.linalg import kernels
from svmbench.linalg.columns import nearest_origin
from svmbench.solvers.kernel import factored

HARD_MARGIN = 1e10  # what an infinite C stands for


@parameters
class KernelMethod(SupportVectors, TwoEngines, HasGamma):
    """A method with an exact kernel and an unpenalised bias.

    Parameters
    ----------
    kernel : str or callable, default="rbf"
        "rbf", "linear", "poly", "laplacian" or "sigmoid"; sums and products of them, such as
        "rbf(gamma=2) + 0.5 * linear"; a function k(X, Z) of two dense arrays that returns their matrix; or
        "precomputed", where X is itself the matrix of some rows against the training rows.
    degree : int, default=3
        The power in "poly", (γ x·z + coef0)^degree.
    coef0 : float, default=0.0
        The constant in "poly", and in "sigmoid", tanh(γ x·z + coef0).
    cache_size : float or None, default=None
        scikit-learn's name for `cache_mb`. The smaller of the two holds.
    shrinking : bool, default=True
        Whether a large problem may set aside the rows that have stopped moving.
    """

    C: float = parameter(1.0, Interval(Real, 0, None, closed="right"))  # it may be infinite
    kernel: str | Callable = parameter("rbf", str, callable)
    degree: int = parameter(3, DEGREE)
    coef0: float = parameter(0.0, FINITE)
    cache_size: float | None = parameter(None, POSITIVE, None)
    shrinking: bool = parameter(True, "boolean")

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.kernel != "precomputed":
            self._kernel(1.0)
        if self.engine == "official" and self.kernel not in LIBSVM_KERNELS:
            raise InputError(f"LIBSVM has only the kernels {', '.join(LIBSVM_KERNELS)}")

    def _learns_from_rows(self) -> bool:
        return super()._learns_from_rows() and self.kernel not in ("linear", "precomputed")

    def _caches_kernel_rows(self, shape: Shape) -> bool:
        return self.kernel != "linear"

    def _training_set(self, X: Any, y: np.ndarray, sample_weight: Any, drop_weightless: bool) -> TrainingSet:
        if self.kernel != "precomputed":
            return super()._training_set(X, y, sample_weight, drop_weightless)
        matrix = precomputed.checked(X)
        numbers = np.arange(len(matrix), dtype=float)[:, None]
        return super()._training_set(numbers, y, sample_weight, drop_weightless)._replace(unmerged=matrix)

    def _set_by(self, X: Any, among: Any = slice(None)) -> Self:
        if self.kernel == "precomputed":
            return self._with({"kernel": kernels.Precomputed(X)})
        return super()._set_by(X, among)

    def _checked_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        try:
            return super()._checked_rows(X)
        except ValueError as error:
            if self.kernel != "precomputed":
                raise
            raise InputError(
                f"{error} A precomputed kernel matrix has one column for each training row"
            ) from None

    def _path_values(self, cell: Cell) -> Cell:
        values = super()._path_values(cell)
        return values | {"C": HARD_MARGIN} if values["C"] == math.inf else values

    def _kernel(self, gamma: float) -> kernels.Kernel:
        if isinstance(self.kernel, kernels.Precomputed):
            return self.kernel
        if callable(self.kernel):
            return kernels.Function(self.kernel)
        return parse_kernel(self.kernel, gamma=gamma, degree=self.degree, coef0=self.coef0)

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        gamma = self._gamma(X, weights)
        kernel = self._kernel(gamma)
        memory = self._cache_mb() * 2**20
        exact = is_regressor(self)
        if self.engine == "official":
            return LibsvmTrainer(X, kernel, memory, exact=exact, options=self._libsvm_options(gamma))
        # A detector parts its rows from the origin. The other heads' answers do not depend on where that is.
        any_origin = not is_outlier_detector(self)
        if self.kernel == "linear" and any_origin:
            return LinearKernelTrainer(X)
        origin = nearest_origin(X) if kernel.slope and any_origin else None
        return KernelTrainer(X, kernel, memory, origin, exact, self.shrinking)

    def _libsvm_options(self, gamma: float) -> str:
        number = LIBSVM_KERNELS.index(self.kernel)
        kernel = f"-t {number} -g {float(gamma)!r} -d {self.degree} -r {float(self.coef0)!r}"
        return f"{kernel} -m {self._cache_mb()} -h {int(self.shrinking)}"

    def _cache_mb(self) -> float:
        return min(self.cache_mb, self.cache_size or math.inf)

    def _official_decisions(self, X: Any) -> tuple[np.ndarray, float]:
        kernel = self.model_.kernel
        gamma = getattr(kernel, "gamma", None) or kernel.coefficients[-1] ** (1 / max(self.degree, 1))
        in_pairs = getattr(self, "multiclass", None) == "ovo"
        return by_libsvm(self.model_, self._libsvm_options(gamma), X, in_pairs)

    def memory_needed(self, shape: Shape) -> int:
        if self.kernel == "precomputed":  # the matrix, and a copy in case it has to be converted
            numbers = shape._replace(features=1, nonzeros=shape.rows)
            return int(kernel_bytes(numbers, self._cache_mb()) + 16 * shape.rows**2)
        factor = 40 * min(shape.rows, factored.LARGEST) ** 2 if is_regressor(self) else 0
        return int(kernel_bytes(shape, self._cache_mb()) + factor)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


@parameters
class KernelSVM(KernelMethod, Classifier):
    """KERNEL: the SVM with an exact kernel and an unpenalised bias, as scikit-learn's `SVC`.

    Parameters
    ----------
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        Of three classes or more, a score for each class, or each pair's value, positive for the earlier.
    break_ties : bool, default=True
        Whether a tie of votes goes to the class with the larger decision values, or else to the first.
    random_state : int, RandomState or None, default=None
        Deals the folds of `probability`. With None or 0, they are dealt by the rows' content.

    Attributes
    ----------
    dual_coef_ : array or sparse array of shape (n_classes - 1, n_support)
        Each support vector's coefficient against each other class, as in `SVC`. Of several pairs, each is
        positive for its earlier class, here and in `intercept_` and `coef_`. Under "ovr" there is a row for
        each class.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from svmbench import KernelSVM
    >>> X, y = make_moons(200, noise=0.2, random_state=0)
    >>> model = KernelSVM(C=8, gamma=2).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    >>> model.converged_ and model.gap_ <= 0.001
    True
    """

    decision_function_shape: str = choice("ovr", "ovo")
    break_ties: bool = parameter(True, "boolean")
    random_state: Any = parameter(None, "random_state")

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.decision_function_shape == "ovo" and self.multiclass != "ovo":
            raise InputError("decision_function_shape='ovo' needs multiclass='ovo'")

    def _shaped(self, decisions: np.ndarray) -> np.ndarray:
        if self.decision_function_shape == "ovo" and self._by_pair():
            return -decisions
        return super()._shaped(decisions)

    def _winners(self, scores: np.ndarray) -> np.ndarray:
        by_votes_alone = not self.break_ties and self.multiclass == "ovo" and scores.ndim > 1
        return super()._winners(scores.round() if by_votes_alone else scores)

    def _fold_seed(self) -> Any:
        return self.random_state


@parameters
class KernelSVR(KernelMethod, Regressor):
    """ε-regression with an exact kernel and an unpenalised bias, as scikit-learn's `SVR`.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from svmbench import KernelSVR
    >>> X, y = make_friedman1(300, 5, random_state=0)
    >>> model = KernelSVR(C=64).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.9
    True
    >>> model.converged_ and model.gap_ <= 0.001
    True
    """


@parameters
class OneClassSVM(KernelMethod, NoveltyDetector):
    """Novelty detection with an exact kernel (Schölkopf et al. 2001), as scikit-learn's `OneClassSVM`.

    Parameters
    ----------
    tol : float, default=1e-6
        The relative duality gap at which a fit stops. The boundary moves as its root, so it is small.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from svmbench import OneClassSVM
    >>> X, _ = make_blobs(200, centers=[[0, 0]], random_state=0)
    >>> model = OneClassSVM(nu=0.05).fit(X)
    >>> model.predict([[0, 0], [5, 5]]).tolist()
    [1, -1]
    """

    C: float = field(default=1.0, init=False)
    tol: float = parameter(1e-6, GAP)
