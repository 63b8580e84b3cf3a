"""KERNEL: an exact kernel and an unpenalised bias, to classify, to regress and to detect novelty."""

import ast
import math
from collections.abc import Callable
from dataclasses import field
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import is_outlier_detector, is_regressor
from sklearn.utils._param_validation import Interval

from svmbench.errors import InputError
from svmbench.estimators.classifier import Classifier
from svmbench.estimators.contract import Shape
from svmbench.estimators.engines import TwoEngines
from svmbench.estimators.footprint import kernel_bytes
from svmbench.estimators.novelty import NoveltyDetector
from svmbench.estimators.parameters import parameters
from svmbench.estimators.regressor import Regressor
from svmbench.estimators.training.kernel import KernelTrainer
from svmbench.estimators.training.linear_kernel import LinearKernelTrainer
from svmbench.estimators.training.official import LibsvmSolver
from svmbench.estimators.training.official_prediction import by_libsvm
from svmbench.estimators.training.trainer import Trainer
from svmbench.estimators.width import HasGamma
from svmbench.linalg import kernels
from svmbench.linalg.columns import nearest_origin
from svmbench.linalg.rows import as_rows
from svmbench.solvers.kernel.path import KernelPath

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
        "rbf(gamma=2) + 0.5 * linear"; or a function k(X, Z) of two dense arrays that returns their matrix.
    degree : int, default=3
        The power in "poly", (γ x·z + coef0)^degree.
    coef0 : float, default=0.0
        The constant in "poly", and in "sigmoid", tanh(γ x·z + coef0).

    Attributes
    ----------
    support_vectors_ : array or sparse array of shape (n_support, n_features)
        The distinct training rows that any machine rests on.
    dual_coef_ : ndarray of shape (n_machines, n_support)
        Each machine's coefficient on each support vector.
    intercept_ : ndarray of shape (n_machines,)
        Each machine's bias.
    """

    kernel: str | Callable = "rbf"
    degree: int = 3
    coef0: float = 0.0

    _parameter_constraints: ClassVar[dict] = {
        "kernel": [str, callable],
        "degree": [Interval(Integral, 1, 20, closed="both")],
        "coef0": [Interval(Real, None, None, closed="neither")],
    }

    def _validate_params(self) -> None:
        super()._validate_params()
        self._kernel(1.0)
        if self.engine == "official" and self.kernel not in LibsvmSolver.KERNELS:
            raise InputError(f"LIBSVM has only the kernels {', '.join(LibsvmSolver.KERNELS)}")

    def _learns_from_rows(self) -> bool:
        return super()._learns_from_rows() and self.kernel != "linear"

    def _caches_kernel_rows(self, shape: Shape) -> bool:
        return self.kernel != "linear"

    def _kernel(self, gamma: float) -> kernels.Kernel:
        if callable(self.kernel):
            return kernels.Function(self.kernel)
        settings = {"gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        try:
            return _parse(ast.parse(self.kernel.strip(), mode="eval").body, settings)
        except (SyntaxError, ValueError, TypeError, KeyError, RecursionError):
            raise InputError(
                f"kernel {self.kernel!r} is not one of {', '.join(NAMED)}, "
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
        memory = self.cache_mb * 2**20
        origin = nearest_origin(X) if kernel.slope and any_origin else None
        return KernelTrainer(
            X,
            kernel,
            lambda rows: KernelPath(kernel, as_rows(rows), memory),
            origin,
            memory,
            is_regressor(self),
        )

    def _libsvm_options(self, gamma: float) -> str:
        number = LibsvmSolver.KERNELS.index(self.kernel)
        return f"-t {number} -g {float(gamma)!r} -d {self.degree} -r {float(self.coef0)!r} -m {self.cache_mb}"

    def _official_decisions(self, X: Any) -> tuple[np.ndarray, float]:
        kernel = self.model_.kernel  # type: ignore[attr-defined]
        gamma = getattr(kernel, "gamma", None) or kernel.coefficients[-1] ** (1 / self.degree)
        return by_libsvm(
            self.model_, self._libsvm_options(gamma), X, getattr(self, "multiclass", "") == "ovo"
        )

    def memory_needed(self, shape: Shape) -> int:
        return int(kernel_bytes(shape, self.cache_mb))

    @property
    def support_vectors_(self) -> Any:
        return self.model_.support  # type: ignore[attr-defined]

    @property
    def dual_coef_(self) -> np.ndarray:
        beta = self.model_.coefficients  # type: ignore[attr-defined]
        return self._units()[1] * (beta.toarray() if sparse.issparse(beta) else beta).T

    @property
    def intercept_(self) -> np.ndarray:
        centre, unit = self._units()
        return centre + unit * self.model_.intercepts  # type: ignore[attr-defined]


@parameters
class KernelSVM(KernelMethod, Classifier):
    """KERNEL: the SVM with an exact kernel and an unpenalised bias, as scikit-learn's `SVC`.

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
    tol: float = 1e-6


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
