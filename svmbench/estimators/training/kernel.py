"""Machines that are sums over support vectors, and their training."""

from collections.abc import Sequence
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
from svmbench.linalg.rows import as_rows, as_stored
from svmbench.linalg.sums import KernelSums
from svmbench.solvers.budget import Budget
from svmbench.solvers.kernel.path import KernelPath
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
        shifts = moved(self.support, self.origin) @ self.origin
        return self.biases - self.kernel.slope * shifts @ self.coefficients

    def decide(self, X: Any) -> np.ndarray:
        return self._sums(moved(X, self.origin))

    @cached_property
    def _sums(self) -> KernelSums:
        support = moved(self.support, self.origin)
        return KernelSums(self.kernel, support, self.coefficients, self.biases, self.exact)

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


@dataclass
class KernelTrainer(BatchTrainer):
    """Solves for β, on cached kernel rows. `origin` and `exact` are as in `KernelModel`."""

    kernel: Kernel
    memory: float  # for the cache, in bytes
    origin: np.ndarray | None = None
    exact: bool = False
    shrinking: bool = True

    def path_on(self, X: Any) -> KernelPath:
        return KernelPath(self.kernel, as_rows(moved(X, self.origin)), self.memory, shrinking=self.shrinking)

    @cached_property
    def shared_path(self) -> KernelPath:
        return self.path_on(self.X)

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        Cs = [cell["C"] for cell in cells]
        if not self._apart(len(problem.rows)):
            return self.shared_path.solve(problem, Cs, budget)
        renumbered = replace(problem, rows=np.arange(len(problem.rows)))
        solutions = self.path_on(self.X[problem.rows]).solve(renumbered, Cs, budget)
        return [replace(solution, rows=problem.rows, decisions=None) for solution in solutions]

    def _apart(self, size: int) -> bool:
        """Whether a problem has so few rows that short kernel rows of its own beat the shared long ones."""
        return 3 * size < self.X.shape[0]

    def side_by_side(self, sizes: np.ndarray) -> float:
        return self.memory / (6.0 * sizes.max() ** 2) if self.batched and self._apart(sizes.max()) else 1

    def kernel_rows(self) -> Any:
        rows = moved(self.X, self.origin)
        with np.errstate(all="ignore"):
            refuse_overflow(as_stored(rows).squared_norms().max())
        return rows

    def expand(self, solved: Solved) -> Machines:
        support, beta = solved.support()
        vectors = self.X[support]
        return KernelModel(self.kernel, vectors, beta, solved.biases, self.origin, self.exact, support)
