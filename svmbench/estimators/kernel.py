"""KERNEL: the SVM with an exact kernel and an unpenalised bias."""

import ast
import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils._param_validation import Interval

from svmbench.errors import InputError
from svmbench.estimators.classifier import Classifier
from svmbench.estimators.contract import Shape
from svmbench.estimators.engines import TwoEngines
from svmbench.estimators.footprint import kernel_bytes
from svmbench.estimators.parameters import GAMMA, parameters
from svmbench.estimators.training.kernel import KernelTrainer
from svmbench.estimators.training.linear_kernel import LinearKernelTrainer
from svmbench.estimators.training.official import LibsvmSolver
from svmbench.estimators.training.trainer import Trainer
from svmbench.linalg import kernels
from svmbench.linalg.columns import mean_square, nearest_origin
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
class KernelSVM(TwoEngines, Classifier):
    """KERNEL: the SVM with an exact kernel and an unpenalised bias.

    Parameters
    ----------
    kernel : str or callable, default="rbf"
        "rbf", "linear", "poly", "laplacian" or "sigmoid"; sums and products of them, such as
        "rbf(gamma=2) + 0.5 * linear"; or a function k(X, Z) of two dense arrays that returns their matrix.
    gamma : float or "scale", default="scale"
        The kernel's γ. "scale" is 1 / mean ‖x − mean‖² over the training rows.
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

    kernel: str | Callable = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0

    _parameter_constraints: ClassVar[dict] = {
        "kernel": [str, callable],
        "gamma": GAMMA,
        "degree": [Interval(Integral, 1, 20, closed="both")],
        "coef0": [Interval(Real, None, None, closed="neither")],
    }

    def _validate_params(self) -> None:
        super()._validate_params()
        self._kernel(1.0)
        if self.engine == "official" and self.kernel not in LibsvmSolver.KERNELS:
            raise InputError(f"LIBSVM has only the kernels {', '.join(LibsvmSolver.KERNELS)}")

    def _learns_from_rows(self) -> bool:
        return self.gamma == "scale" and self.kernel != "linear"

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
        gamma = 1 / mean_square(X, weights, centred=True) if self.gamma == "scale" else float(self.gamma)
        kernel = self._kernel(gamma)
        if self.engine == "official":
            settings = str(self.kernel), gamma, self.degree, self.coef0, self.cache_mb
            return KernelTrainer(X, kernel, lambda rows: LibsvmSolver(rows, *settings))
        if self.kernel == "linear":
            return LinearKernelTrainer(X)
        memory = self.cache_mb * 2**20
        origin = nearest_origin(X) if kernel.slope else None
        return KernelTrainer(
            X, kernel, lambda rows: KernelPath(kernel, as_rows(rows), memory), origin, memory
        )

    def memory_needed(self, shape: Shape) -> int:
        return int(kernel_bytes(shape, self.cache_mb))

    @property
    def support_vectors_(self) -> Any:
        return self.model_.support  # type: ignore[attr-defined]

    @property
    def dual_coef_(self) -> np.ndarray:
        beta = self.model_.coefficients  # type: ignore[attr-defined]
        return (beta.toarray() if sparse.issparse(beta) else beta).T

    @property
    def intercept_(self) -> np.ndarray:
        return self.model_.intercepts  # type: ignore[attr-defined]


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
