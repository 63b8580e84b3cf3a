"""KERNEL: the SVM with an exact kernel and an unpenalised bias."""

import ast
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from svmbench.errors import InputError
from svmbench.estimators.base import parameters
from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.engines import GAMMA, TwoEngines
from svmbench.estimators.explicit import support_of
from svmbench.estimators.linear_kernel import LinearKernelTrainer
from svmbench.estimators.official import LibsvmSolver
from svmbench.estimators.trainer import Model, Trainer
from svmbench.linalg import kernels
from svmbench.linalg.columns import mean_square, moved, nearest_origin
from svmbench.linalg.rows import as_rows, rows_like
from svmbench.solvers.kernel.path import KernelPath
from svmbench.solvers.solution import Budget, Solution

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
class KernelSVM(TwoEngines):
    """`kernel` is a name, a function k(X, Z), or sums and products such as "rbf(gamma=2) + 0.5 * linear".

    `gamma="scale"` is 1 / mean ‖x − mean‖².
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
        return KernelTrainer(X, kernel, lambda rows: KernelPath(kernel, as_rows(rows), memory), origin)

    def memory_needed(self, shape: Shape) -> int:
        return int(self._kernel_bytes(shape) + 16 * shape.rows * shape.classes * (shape.classes - 1) // 2)

    @property
    def support_vectors_(self) -> Any:
        return self.model_.support  # type: ignore[attr-defined]

    @property
    def dual_coef_(self) -> np.ndarray:
        return self.model_.coefficients.T  # type: ignore[attr-defined]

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


@dataclass(frozen=True)
class KernelModel:
    """Σ βᵢ k(xᵢ − origin, x − origin) + b, with one column of β for each machine."""

    kernel: kernels.Kernel
    support: Any
    coefficients: np.ndarray
    biases: np.ndarray
    origin: np.ndarray | None = None

    @property
    def intercepts(self) -> np.ndarray:
        """The biases that go with Σ βᵢ k(xᵢ, x)."""
        if self.origin is None or not self.kernel.slope:
            return self.biases
        return (
            self.biases
            - self.kernel.slope * (moved(self.support, self.origin) @ self.origin) @ self.coefficients
        )

    def decide(self, X: Any) -> np.ndarray:
        support = as_rows(moved(self.support, self.origin))
        rows = rows_like(support, moved(X, self.origin))
        return self.kernel.decisions(rows, support, self.coefficients, self.biases)


class KernelTrainer(Trainer):
    def __init__(
        self,
        X: Any,
        kernel: kernels.Kernel,
        solver_for: Callable[[Any], Any],
        origin: np.ndarray | None = None,
    ) -> None:
        super().__init__(X)
        self.kernel, self.origin = kernel, origin
        self.solver_for = lambda rows: solver_for(moved(rows, origin))
        self.shared: Any = None

    def solve(
        self, y: np.ndarray, weights: np.ndarray, cells: Sequence[Cell], budget: Budget
    ) -> list[Solution]:
        used, Cs = np.flatnonzero(weights), [cell["C"] for cell in cells]
        # A pair among many classes has few rows: their own short kernel rows beat the shared long ones.
        alone = 3 * len(used) < len(y)
        if not alone and self.shared is None:
            self.shared = self.solver_for(self.X)
        solver, rows = (self.solver_for(self.X[used]), used) if alone else (self.shared, slice(None))
        solutions = solver.solve(y[rows], weights[rows], Cs, budget)
        self.conversion_seconds += vars(solver).pop("conversion_seconds", 0.0)
        return [solution.among(used, len(y)) for solution in solutions] if alone else solutions

    def model(self, solutions: Sequence[Solution]) -> Model:
        support, beta = support_of([solution.coefficients for solution in solutions])
        biases = np.array([solution.bias for solution in solutions])
        return KernelModel(self.kernel, self.X[support], beta, biases, self.origin)
