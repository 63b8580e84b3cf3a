"""Machines that are sums over support vectors, and their training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.estimators.training.batches import BatchTrainer
from svmbench.estimators.training.solved import Solved
from svmbench.estimators.training.trainer import Machines
from svmbench.linalg.columns import moved
from svmbench.linalg.kernels import Kernel
from svmbench.linalg.rows import as_stored
from svmbench.linalg.sums import KernelSums
from svmbench.solvers.budget import Budget
from svmbench.solvers.problem import Problem, Solution, refuse_overflow


@dataclass(frozen=True)
class KernelModel:
    """Σ βᵢ k(xᵢ − origin, x − origin) + b, with one column of β for each machine."""

    kernel: Kernel
    support: Any
    coefficients: Any  # an array, or a CSR array where there are many machines
    biases: np.ndarray
    origin: np.ndarray | None = None
    exact: bool = False  # whether every value is summed in float64, and not only those whose sign is in doubt
    members: np.ndarray | None = None  # the support's numbers among the training rows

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
        return self._sums(moved(X, self.origin))

    @cached_property
    def _sums(self) -> KernelSums:
        return KernelSums(
            self.kernel, moved(self.support, self.origin), self.coefficients, self.biases, self.exact
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_sums"}


@dataclass(frozen=True)
class PrecomputedModel:
    """The same sum, for rows that hold their kernel values against every training row."""

    coefficients: Any
    intercepts: np.ndarray
    members: np.ndarray

    @property
    def support(self) -> np.ndarray:
        return np.zeros((0, 0))

    def decide(self, X: Any) -> np.ndarray:
        return as_stored(X[:, self.members]).dense() @ self.coefficients + self.intercepts


class KernelTrainer(BatchTrainer):
    """`solver_for` makes a KernelPath, or its like, for some rows.

    `memory`, the bytes of its cache, is given for the plain dual alone, which can be solved in batches.
    """

    def __init__(
        self,
        X: Any,
        kernel: Kernel,
        solver_for: Callable[[Any], Any],
        origin: np.ndarray | None = None,
        memory: float = 0.0,
        exact: bool = False,
    ) -> None:
        super().__init__(X)
        self.kernel = kernel
        self.memory = memory
        self.batched = memory > 0
        self.origin = origin
        self.exact = exact
        self.solver_for = lambda rows: solver_for(moved(rows, origin))
        self.shared: Any = None

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        Cs = [cell["C"] for cell in cells]
        if self._apart(len(problem.rows)):
            solver = self.solver_for(self.X[problem.rows])
            alone = solver.solve(replace(problem, rows=np.arange(len(problem.rows))), Cs, budget)
            solutions = [replace(solution, rows=problem.rows, decisions=None) for solution in alone]
        else:
            solver = self.shared = self.shared or self.solver_for(self.X)
            solutions = solver.solve(problem, Cs, budget)
        self.conversion_seconds += vars(solver).pop("conversion_seconds", 0.0)
        return solutions

    def _apart(self, size: int) -> bool:
        """A pair among many classes has few rows: their own short kernel rows beat the shared long ones."""
        return 3 * size < self.X.shape[0]

    def side_by_side(self, sizes: np.ndarray) -> float:
        return self.memory / (6.0 * sizes.max() ** 2) if self._apart(sizes.max()) else 1

    def kernel_rows(self) -> Any:
        rows = moved(self.X, self.origin)
        with np.errstate(all="ignore"):
            refuse_overflow(as_stored(rows).squared_norms().max())
        return rows

    def expand(self, solved: Solved) -> Machines:
        support, beta = solved.support()
        return KernelModel(
            self.kernel, self.X[support], beta, solved.biases, self.origin, self.exact, support
        )
