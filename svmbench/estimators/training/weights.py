"""The native ways to train a weight vector over an explicit map."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from svmbench.errors import TooLargeError
from svmbench.estimators.contract import Cell
from svmbench.estimators.training.batches import BatchTrainer, newton_work
from svmbench.estimators.training.feature_maps import WIDEST_VECTOR, FeatureMap, Identity, Monomials
from svmbench.estimators.training.solved import Solved
from svmbench.estimators.training.trainer import Machines
from svmbench.estimators.training.weight_models import SupportModel, WeightModel
from svmbench.linalg import monomials
from svmbench.linalg.duplicates import runs_of_equal_rows
from svmbench.linalg.kernels import Series
from svmbench.linalg.rows import Rows, as_rows, as_stored
from svmbench.solvers.budget import Budget
from svmbench.solvers.kernel.path import KernelPath
from svmbench.solvers.linear.curvature import LARGEST_SCATTER
from svmbench.solvers.linear.path import LinearPath, is_easy
from svmbench.solvers.problem import Problem, Problems, Solution, refuse_overflow

WIDEST_MODEL = 2**24  # coordinates, which take 128 MB; a wider model is kept as its support rows


class WeightTrainer(BatchTrainer):
    """Its solutions' coefficients are w."""

    batched = False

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
            w[self.features.constant] = problem.constant / getattr(self.features, "bias", 1)
        return w

    def machines(self, solutions: Sequence[Solution]) -> Machines:
        return self.of_weights(np.array([one.coefficients for one in solutions]))

    def expand(self, solved: Solved) -> Machines:
        W = self.rows.combine_each(solved.rows, solved.owners, solved.beta, len(solved.biases))
        for machine, solution in solved.others.items():
            W[machine] = solution.coefficients
        return self.of_weights(W)

    def of_weights(self, W: np.ndarray) -> Machines:
        return WeightModel(self.features, self.X.shape[1], W)

    def decide(self, solutions: Sequence[Solution], rows: np.ndarray) -> np.ndarray:
        return self.quickest.take(rows).dot_each([solution.coefficients for solution in solutions])

    @cached_property
    def quickest(self) -> Rows:
        return self.rows.quickest()


class LinearTrainer(WeightTrainer):
    """Solves for w itself."""

    def __init__(self, X: Any, features: FeatureMap, solver: str = "auto") -> None:
        super().__init__(X, features)
        self.solver = solver
        if solver == "auto" and isinstance(features, Identity | Monomials):
            self.batched = True
            self.kernel = Series(features.series)
            self.scale = getattr(self.rows, "scale", np.ones(X.shape[0]))

    @cached_property
    def runs(self) -> np.ndarray:
        return runs_of_equal_rows(self.X)

    def _takes(self, problems: Problems, cells: Sequence[Cell]) -> bool:
        """Not for an easy regression, which coordinate descent ends sooner."""
        if len(problems.sizes) == 1 and (problem := next(problems.each())).is_two_sided:
            norms = self.rows.squared_norms()[problem.rows]
            if is_easy(problem, norms, max(cell["C"] for cell in cells)):
                return False
        return super()._takes(problems, cells)

    def batch_work(self, sizes: np.ndarray) -> np.ndarray:
        return newton_work(self.rows, sizes)

    def side_by_side(self, sizes: np.ndarray) -> float:
        return len(sizes) if self.rows.shape[1] <= LARGEST_SCATTER else 1  # wider ones may take much memory

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        constant = self.constant(problem)
        path = LinearPath(self.quickest, problem, solver=self.solver, constant=constant, runs=self.runs)
        return path.solve([cell["C"] for cell in cells], budget)


class MapKernelTrainer(BatchTrainer):
    """Solves a map's problem through its kernel, and expands β into w at the end."""

    scale: np.ndarray

    def __init__(self, X: Any, features: Monomials, memory: float) -> None:
        super().__init__(X)
        self.features = features
        self.scale = features.scale(as_stored(X))
        self.kernel = Series(features.series)
        self.memory = memory

    @cached_property
    def path(self) -> KernelPath:
        return KernelPath(self.kernel, as_rows(self.X), self.memory, self.scale)

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        return self.path.solve(problem, [cell["C"] for cell in cells], budget)

    def expand(self, solved: Solved) -> Machines:
        solved = solved._replace(beta=solved.beta * self.scale[solved.rows])
        if monomials.count(self.X.shape[1], len(self.features.series) - 1) > WIDEST_MODEL:
            support, beta = solved.support()
            return SupportModel(self.features, self.X[support], as_stored(beta).dense())
        rows = Monomials(self.features.series).rows(self.X)
        W = rows.combine_each(solved.rows, solved.owners, solved.beta, len(solved.biases))
        return WeightModel(self.features, self.X.shape[1], W)
