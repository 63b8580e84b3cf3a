"""KERNEL: an exact kernel and an unpenalised bias, to classify, to regress and to detect novelty."""

import ast
import math
from collections.abc import Callable
from dataclasses import field, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier, is_outlier_detector, is_regressor
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from svmbench.errors import InputError
from svmbench.estimators import multiclass, precomputed
from svmbench.estimators.base import TrainingSet
from svmbench.estimators.classifier import Classifier
from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.engines import TwoEngines
from svmbench.estimators.footprint import kernel_bytes
from svmbench.estimators.novelty import NoveltyDetector
from svmbench.estimators.parameters import GAP, POSITIVE, choice, parameter, parameters
from svmbench.estimators.regressor import Regressor
from svmbench.estimators.training.kernel import KernelTrainer, PrecomputedModel
from svmbench.estimators.training.linear_kernel import LinearKernelTrainer
from svmbench.estimators.training.official import LibsvmSolver
from svmbench.estimators.training.official_prediction import by_libsvm
from svmbench.estimators.training.trainer import Trainer
from svmbench.estimators.width import HasGamma
from svmbench.linalg import kernels
from svmbench.linalg.columns import nearest_origin
from svmbench.linalg.rows import as_rows, as_stored
from svmbench.solvers.kernel import factored
from svmbench.solvers.kernel.path import KernelPath

HARD_MARGIN = 1e10  # what an infinite C stands for

NAMED: dict[str, Callable[[float, int, float], kernels.Kernel]] = {
    "linear": lambda gamma, degree, coef0: kernels.Series((0.0, 1.0)),
    "poly": lambda gamma, degree, coef0: kernels.Series(
        tuple(math.comb(degree, k) * gamma**k * coef0 ** (degree - k) for k in range(degree + 1))
    ),
    "rbf": lambda gamma, degree, coef0: kernels.Gaussian(gamma),
    "laplacian": lambda gamma, degree, coef0: kernels.Laplacian(gamma),
    "sigmoid": lambda gamma, degree, coef0: kernels.Sigmoid(gamma, coef0),
}


@parameters
class KernelMethod(TwoEngines, HasGamma):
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

    Attributes
    ----------
    support_ : ndarray of shape (n_support,)
        The numbers of the training rows that any machine rests on, by class and then in rising order. Of
        rows that are equal in features and target, the first stands for all.
    n_support_ : ndarray of shape (n_classes,) or (1,)
        How many of them each class has.
    support_vectors_ : array or sparse array of shape (n_support, n_features)
        Those rows. It is empty for a precomputed kernel.
    dual_coef_ : array or sparse array of shape (n_machines, n_support)
        Each machine's coefficient on each of them.
    intercept_ : ndarray of shape (n_machines,)
        Each machine's bias.
    coef_ : array or sparse array of shape (n_machines, n_features)
        For the linear kernel alone, each machine's w.
    """

    C: float = parameter(1.0, Interval(Real, 0, None, closed="right"))  # it may be infinite
    kernel: str | Callable = parameter("rbf", str, callable)
    degree: int = parameter(3, Interval(Integral, 0, 20, closed="both"))
    coef0: float = parameter(0.0, Interval(Real, None, None, closed="neither"))
    cache_size: float | None = parameter(None, POSITIVE, None)
    shrinking: bool = parameter(True, "boolean")

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.kernel != "precomputed":
            self._kernel(1.0)
        if self.engine == "official" and self.kernel not in LibsvmSolver.KERNELS:
            raise InputError(f"LIBSVM has only the kernels {', '.join(LibsvmSolver.KERNELS)}")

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

    def _settled(self, X: Any, among: Any) -> Cell:
        return (
            {"kernel": kernels.Precomputed(X)} if self.kernel == "precomputed" else super()._settled(X, among)
        )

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
        settings = {"gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        try:
            return _parse(ast.parse(self.kernel.strip(), mode="eval").body, settings)
        except (SyntaxError, ValueError, TypeError, KeyError, RecursionError):
            raise InputError(
                f"kernel {self.kernel!r} is not one of precomputed, {', '.join(NAMED)}, "
                "nor sums and products of them such as 'rbf(gamma=2) + 0.5 * linear'"
            ) from None

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        gamma = self._gamma(X, weights)
        kernel = self._kernel(gamma)
        if self.engine == "official":
            options = self._libsvm_options(gamma)
            return KernelTrainer(
                X, kernel, lambda rows: LibsvmSolver(rows, options), exact=is_regressor(self)
            )
        any_origin = not is_outlier_detector(self)  # one class is parted from the origin
        if self.kernel == "linear" and any_origin:
            return LinearKernelTrainer(X)
        memory = self._cache_mb() * 2**20
        origin = nearest_origin(X) if kernel.slope and any_origin else None
        return KernelTrainer(
            X,
            kernel,
            lambda rows: KernelPath(kernel, as_rows(rows), memory, shrinking=self.shrinking),
            origin,
            memory,
            is_regressor(self),
        )

    def _libsvm_options(self, gamma: float) -> str:
        number = LibsvmSolver.KERNELS.index(self.kernel)
        kernel = f"-t {number} -g {float(gamma)!r} -d {self.degree} -r {float(self.coef0)!r}"
        return f"{kernel} -m {self._cache_mb()} -h {int(self.shrinking)}"

    def _cache_mb(self) -> float:
        return min(self.cache_mb, self.cache_size or math.inf)

    def _official_decisions(self, X: Any) -> tuple[np.ndarray, float]:
        kernel = self.model_.kernel
        gamma = getattr(kernel, "gamma", None) or kernel.coefficients[-1] ** (1 / max(self.degree, 1))
        return by_libsvm(
            self.model_, self._libsvm_options(gamma), X, getattr(self, "multiclass", "") == "ovo"
        )

    def memory_needed(self, shape: Shape) -> int:
        if self.kernel == "precomputed":  # the matrix, and a copy in case it has to be converted
            numbers = shape._replace(features=1, nonzeros=shape.rows)
            return int(kernel_bytes(numbers, self._cache_mb()) + 16 * shape.rows**2)
        factor = 40 * min(shape.rows, factored.LARGEST) ** 2 if is_regressor(self) else 0
        return int(kernel_bytes(shape, self._cache_mb()) + factor)

    def _after_fit(self, rows: TrainingSet) -> None:
        """List the support as scikit-learn does."""
        model: Any = self.model_
        numbers = rows.numbers[model.members]
        classes = rows.codes[model.members] * is_classifier(self)
        order = np.lexsort([numbers, classes])
        beta = model.coefficients[order]
        self.n_support_ = np.bincount(classes, minlength=len(rows.levels) if is_classifier(self) else 1)
        self.model_: Any = (
            PrecomputedModel(beta, model.biases, numbers[order])
            if self.kernel == "precomputed"
            else replace(model, support=model.support[order], coefficients=beta, members=numbers[order])
        )
        super()._after_fit(rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    @property
    def support_(self) -> np.ndarray:
        if self.model_.members is None:
            raise AttributeError("a model that was saved by svmbench 0.1.0 has no support_; fit it again")
        return self.model_.members

    @property
    def support_vectors_(self) -> Any:
        return self.model_.support

    @property
    def dual_coef_(self) -> Any:
        beta = self.model_.coefficients
        if self._by_pair():
            return self._like_rows(-multiclass.by_other_class(beta)[1])
        return self._like_rows(self._units()[1] * beta.T)

    @property
    def intercept_(self) -> np.ndarray:
        centre, unit = self._units()
        return centre + (-unit if self._by_pair() else unit) * self.model_.intercepts

    @property
    def coef_(self) -> Any:
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        model = self.model_
        normals = model.normals if hasattr(model, "normals") else model.coefficients.T @ model.support
        return self._like_rows((-1 if self._by_pair() else self._units()[1]) * normals)

    def _like_rows(self, matrix: Any) -> Any:
        """Sparse if the training rows were, as in scikit-learn; and read-only, since it is a copy."""
        matrix = (
            sparse.csr_array(matrix) if sparse.issparse(self.model_.support) else as_stored(matrix).dense()
        )
        (matrix.data if sparse.issparse(matrix) else matrix).flags.writeable = False
        return matrix

    def _by_pair(self) -> bool:
        """Whether there are several pairs of classes. scikit-learn's are then positive for the earlier."""
        return getattr(self, "multiclass", None) == "ovo" and len(self.model_.intercepts) > 1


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
        return (
            -decisions
            if self.decision_function_shape == "ovo" and self._by_pair()
            else super()._shaped(decisions)
        )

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


def _parse(node: ast.expr, settings: dict[str, Any]) -> kernels.Kernel:
    match node:
        case ast.Name(name):
            return NAMED[name](**settings)  # type: ignore[call-arg]
        case ast.Call(ast.Name() as name, [], keywords):
            own = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}
            KernelSVM(**own)._validate_params()
            return _parse(name, settings | own)
        case ast.Constant(int() | float() as weight):
            return kernels.Series((float(weight),))
        case ast.BinOp(left, ast.Add() | ast.Mult() as operator, right):
            return kernels.Combination(
                _parse(left, settings), _parse(right, settings), isinstance(operator, ast.Mult)
            )
    raise ValueError(node)
