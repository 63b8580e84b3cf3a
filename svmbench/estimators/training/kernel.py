"""Machines that are sums over support vectors, and their training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.estimators.training.trainer import Machines, Trainer, support_of
from svmbench.linalg.columns import moved
from svmbench.linalg.kernels import Kernel
from svmbench.linalg.rows import as_rows, rows_like
from svmbench.solvers.budget import Budget
from svmbench.solvers.problem import Problem, Solution


@dataclass(frozen=True)
class KernelModel:
    """Σ βᵢ k(xᵢ − origin, x − origin) + b, with one column of β for each machine."""

    kernel: Kernel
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
    """`solver_for` makes a KernelPath, or its like, for some rows."""

    def __init__(
        self, X: Any, kernel: Kernel, solver_for: Callable[[Any], Any], origin: np.ndarray | None = None
    ) -> None:
        super().__init__(X)
        self.kernel = kernel
        self.origin = origin
        self.solver_for = lambda rows: solver_for(moved(rows, origin))
        self.shared: Any = None

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        Cs = [cell["C"] for cell in cells]
        # A pair among many classes has few rows: their own short kernel rows beat the shared long ones.
        if 3 * len(problem.rows) < self.X.shape[0]:
            solver = self.solver_for(self.X[problem.rows])
            alone = solver.solve(replace(problem, rows=np.arange(len(problem.rows))), Cs, budget)
            solutions = [replace(solution, rows=problem.rows, decisions=None) for solution in alone]
        else:
            solver = self.shared = self.shared or self.solver_for(self.X)
            solutions = solver.solve(problem, Cs, budget)
        self.conversion_seconds += vars(solver).pop("conversion_seconds", 0.0)
        return solutions

    def machines(self, solutions: Sequence[Solution]) -> Machines:
        support, beta = support_of(solutions)
        biases = np.array([solution.bias for solution in solutions])
        return KernelModel(self.kernel, self.X[support], beta, biases, self.origin)
