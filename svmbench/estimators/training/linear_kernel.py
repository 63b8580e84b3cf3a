"""The linear kernel with an unpenalised bias, solved and kept as w.

A matrix of inner products rounds small columns away beside a large one, and w does not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.estimators.training.batches import BatchTrainer, newton_work
from svmbench.estimators.training.feature_maps import with_constant
from svmbench.estimators.training.solved import Solved
from svmbench.estimators.training.trainer import Machines
from svmbench.linalg.columns import moved, nearest_origin
from svmbench.linalg.duplicates import runs_of_equal_rows
from svmbench.linalg.kernels import Series
from svmbench.linalg.rows import Rows, as_rows, as_stored
from svmbench.solvers.budget import Budget
from svmbench.solvers.linear.path import LinearPath
from svmbench.solvers.problem import Problem, Solution, refuse_overflow


@dataclass(frozen=True)
class LinearKernelModel:
    """w·(x − origin) + b, where w = Σ βᵢxᵢ. Each machine has a row of `normals` and a column of β."""

    normals: np.ndarray
    biases: np.ndarray
    origin: np.ndarray
    support: Any
    coefficients: Any
    members: np.ndarray | None = None  # the support's numbers among the training rows

    @property
    def intercepts(self) -> np.ndarray:
        return self.biases - self.normals @ self.origin

    def decide(self, X: Any) -> np.ndarray:
        return as_stored(moved(X, self.origin)).dot_each(self.normals) + self.biases


class LinearKernelTrainer(BatchTrainer):
    """A solution's coefficients are w, and last the weight of a constant feature, which gives the bias."""

    kernel = Series((0.0, 1.0))

    def __init__(self, X: Any) -> None:
        super().__init__(X)
        self.origin = nearest_origin(X)
        self.near = moved(X, self.origin)
        with np.errstate(all="ignore"):
            norms = as_stored(self.near).squared_norms()
        refuse_overflow(norms.max())
        # The constant feature may have any size, since the bias is free. The rows' own size suits the solver.
        self.constant = float(np.sqrt(norms.mean())) or 1.0

    @cached_property
    def rows(self) -> Rows:
        return as_rows(with_constant(self.near, self.constant))

    def kernel_rows(self) -> Any:
        return self.near

    def batch_work(self, sizes: np.ndarray) -> np.ndarray:
        return newton_work(as_stored(self.near), sizes)

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        constant = np.zeros(self.rows.shape[1])
        constant[-1] = problem.constant / self.constant
        runs = runs_of_equal_rows(self.X)
        path = LinearPath(self.rows, problem, constant=constant, free_bias=True, runs=runs)
        return path.solve([cell["C"] for cell in cells], budget)

    def expand(self, solved: Solved) -> Machines:
        W = as_stored(self.near).combine_each(solved.rows, solved.owners, solved.beta, len(solved.biases))
        biases = solved.biases.copy()
        for machine, solution in solved.others.items():
            W[machine] = solution.coefficients[:-1]
            biases[machine] = solution.coefficients[-1] * self.constant
        support, beta = solved.support()
        return LinearKernelModel(W, biases, self.origin, self.X[support], beta, support)

    def decide(self, solutions: Sequence[Solution], rows: np.ndarray) -> np.ndarray:
        return self.rows.take(rows).dot_each([solution.coefficients for solution in solutions])
