"""The linear kernel with an unpenalised bias, solved and kept as w.

A matrix of inner products rounds small columns away beside a large one, and w does not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.estimators.explicit import support_of, with_constant
from svmbench.estimators.trainer import Model, Trainer
from svmbench.linalg.columns import moved, nearest_origin
from svmbench.linalg.duplicates import runs_of_equal_rows
from svmbench.linalg.rows import as_rows, as_stored
from svmbench.solvers.linear.path import hinge_path
from svmbench.solvers.solution import Budget, Solution, refuse_overflow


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
        self.origin, self.runs = nearest_origin(X), runs_of_equal_rows(X)
        near = moved(X, self.origin)
        with np.errstate(all="ignore"):
            norms = as_stored(near).squared_norms()
        refuse_overflow(norms.max())
        # A free bias does not depend on its feature's size, and one like the rows' keeps the steps even.
        self.constant = float(np.sqrt(norms.mean())) or 1.0
        self.rows = as_rows(with_constant(near, self.constant))

    def solve(
        self, y: np.ndarray, weights: np.ndarray, cells: Sequence[Cell], budget: Budget
    ) -> list[Solution]:
        constant = np.zeros(self.rows.shape[1])
        constant[-1] = np.sign(y @ weights) / self.constant
        Cs = [cell["C"] for cell in cells]
        return hinge_path(
            self.rows, y, weights, Cs, budget, constant=constant, free_bias=True, runs=self.runs
        )

    def model(self, solutions: Sequence[Solution]) -> Model:
        W = np.array([solution.coefficients for solution in solutions])
        support, beta = support_of([solution.beta for solution in solutions])
        return LinearKernelModel(W[:, :-1], W[:, -1] * self.constant, self.origin, self.X[support], beta)

    def decide(self, solutions: Sequence[Solution], rows: np.ndarray) -> np.ndarray:
        return self.rows.take(rows).dot_each([solution.coefficients for solution in solutions])
