"""The native ways to train a weight vector over an explicit map."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmbench.errors import TooLargeError
from svmbench.estimators.contract import Cell
from svmbench.estimators.training.feature_maps import WIDEST_VECTOR, FeatureMap, Monomials
from svmbench.estimators.training.trainer import Machines, Trainer, support_of
from svmbench.estimators.training.weight_models import SupportModel, WeightModel
from svmbench.linalg import monomials
from svmbench.linalg.duplicates import runs_of_equal_rows
from svmbench.linalg.kernels import Series
from svmbench.linalg.rows import as_rows
from svmbench.solvers.budget import Budget
from svmbench.solvers.kernel.path import KernelPath
from svmbench.solvers.linear.path import LinearPath
from svmbench.solvers.problem import Problem, Solution, refuse_overflow

WIDEST_MODEL = 2**24  # coordinates, which take 128 MB; a wider model is kept as its support rows


class WeightTrainer(Trainer):
    """Its solutions' coefficients are w."""

    def __init__(self, X: Any, features: FeatureMap) -> None:
        super().__init__(X)
        self.features = features
        self.rows = features.rows(X)
        if self.rows.shape[1] > WIDEST_VECTOR:
            raise TooLargeError(
                f"w would take {8e-9 * self.rows.shape[1]:.3g} GB; solver: auto on engine: native avoids it"
            )
        with np.errstate(all="ignore"):
            refuse_overflow(self.rows.squared_norms().max())

    def constant(self, problem: Problem) -> np.ndarray:
        """The w of the best constant model, or zero if the map has no constant feature."""
        w = np.zeros(self.rows.shape[1])
        if self.features.constant is not None:
            w[self.features.constant] = problem.constant
        return w

    def machines(self, solutions: Sequence[Solution]) -> Machines:
        return WeightModel(self.features, self.X.shape[1], np.array([one.coefficients for one in solutions]))

    def decide(self, solutions: Sequence[Solution], rows: np.ndarray) -> np.ndarray:
        return self.rows.take(rows).dot_each([solution.coefficients for solution in solutions])


class LinearTrainer(WeightTrainer):
    """Solves for w itself."""

    def __init__(self, X: Any, features: FeatureMap, solver: str = "auto") -> None:
        super().__init__(X, features)
        self.rows = self.rows.quickest()
        self.solver = solver
        self.runs = runs_of_equal_rows(X)

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        path = LinearPath(
            self.rows, problem, solver=self.solver, constant=self.constant(problem), runs=self.runs
        )
        return path.solve([cell["C"] for cell in cells], budget)


class MapKernelTrainer(Trainer):
    """Solves a map's problem through its kernel, and expands β into w at the end."""

    def __init__(self, X: Any, features: Monomials, memory: float) -> None:
        super().__init__(X)
        rows = as_rows(X)
        self.features = features
        self.scale = features.scale(rows)
        self.path = KernelPath(Series(features.series), rows, memory, self.scale)

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        return self.path.solve(problem, [cell["C"] for cell in cells], budget)

    def machines(self, solutions: Sequence[Solution]) -> Machines:
        support, beta = support_of(solutions)
        X = self.X[support]
        coefficients = beta * self.scale[support, None]
        if monomials.count(X.shape[1], len(self.features.series) - 1) > WIDEST_MODEL:
            return SupportModel(self.features, X, coefficients)
        rows = Monomials(self.features.series).rows(X)
        return WeightModel(
            self.features, X.shape[1], np.array([rows.combine(c.copy()) for c in coefficients.T])
        )
