"""The linear kernel with an unpenalised bias, solved and kept as w.

A matrix of inner products rounds small columns away beside a large one, and w does not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.estimators.training.feature_maps import with_constant
from svmbench.estimators.training.trainer import Machines, Trainer, support_of
from svmbench.linalg.columns import moved, nearest_origin
from svmbench.linalg.duplicates import runs_of_equal_rows
from svmbench.linalg.rows import as_rows, as_stored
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
    coefficients: np.ndarray

    @property
    def intercepts(self) -> np.ndarray:
        return self.biases - self.normals @ self.origin

    def decide(self, X: Any) -> np.ndarray:
        return as_stored(moved(X, self.origin)).dot_each(self.normals) + self.biases


class LinearKernelTrainer(Trainer):
    """A solution's coefficients are w, and last the weight of a constant feature, which gives the bias."""

    def __init__(self, X: Any) -> None:
        super().__init__(X)
        self.origin = nearest_origin(X)
        self.runs = runs_of_equal_rows(X)
        near = moved(X, self.origin)
        with np.errstate(all="ignore"):
            norms = as_stored(near).squared_norms()
        refuse_overflow(norms.max())
        # A free bias does not depend on its feature's size, and one like the rows' keeps the steps even.
        self.constant = float(np.sqrt(norms.mean())) or 1.0
        self.rows = as_rows(with_constant(near, self.constant))

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        constant = np.zeros(self.rows.shape[1])
        constant[-1] = problem.constant / self.constant
        path = LinearPath(self.rows, problem, constant=constant, free_bias=True, runs=self.runs)
        return path.solve([cell["C"] for cell in cells], budget)

    def machines(self, solutions: Sequence[Solution]) -> Machines:
        W = np.array([solution.coefficients for solution in solutions])
        support, beta = support_of(solutions)
        return LinearKernelModel(W[:, :-1], W[:, -1] * self.constant, self.origin, self.X[support], beta)

    def decide(self, solutions: Sequence[Solution], rows: np.ndarray) -> np.ndarray:
        return self.rows.take(rows).dot_each([solution.coefficients for solution in solutions])
