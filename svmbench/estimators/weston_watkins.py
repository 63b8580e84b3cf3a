"""The multiclass SVM of Weston and Watkins: one joint problem, with a plane for each class."""

from collections.abc import Iterator, Sequence
from dataclasses import field
from typing import Any

import numpy as np

from svmbench.errors import TooLargeError
from svmbench.estimators.base import parameters
from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.explicit import WIDEST_VECTOR, HingeTrainer, Identity, WeightModel, hinge_bytes
from svmbench.estimators.planes import PlanesSVM
from svmbench.estimators.trainer import Model, Trainer
from svmbench.solvers.linear.contrasts import Contrasts
from svmbench.solvers.linear.path import hinge_path
from svmbench.solvers.solution import Budget, Solution


@parameters
class WestonWatkinsSVM(PlanesSVM):
    """Each row's class must beat every other class by 1. `coef_` has a row for each class, also of two."""

    multiclass: str = field(default="joint", init=False)

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        return JointTrainer(X, Identity(bool(self.bias)))

    def _problems(self, labels: np.ndarray, weights: np.ndarray, classes: np.ndarray) -> Iterator[tuple]:
        yield labels, weights

    def _scores(self, decisions: np.ndarray, classes: int) -> np.ndarray:
        return decisions[..., 1] - decisions[..., 0] if classes == 2 else decisions

    def memory_needed(self, shape: Shape) -> int:
        pairs, width = shape.classes - 1, shape.classes * (shape.features + 1)
        contrasts = Shape(pairs * shape.rows, width, pairs * (shape.nonzeros + shape.rows))
        return int(hinge_bytes(contrasts, width))


class JointTrainer(HingeTrainer):
    """y holds class numbers, and a solution's coefficients are the w of each class that has any weight."""

    def solve(
        self, y: np.ndarray, weights: np.ndarray, cells: Sequence[Cell], budget: Budget
    ) -> list[Solution]:
        kept = np.flatnonzero(weights)
        present, labels = np.unique(y[kept], return_inverse=True)
        if (width := len(present) * self.rows.shape[1]) > WIDEST_VECTOR:
            raise TooLargeError(
                f"the planes would take {8e-9 * width:.3g} GB; use kernel with kernel: linear"
            )
        rows = Contrasts(self.rows.take(kept), labels, len(present))
        constant = np.zeros((len(present), self.rows.shape[1]))
        if self.features.constant is not None:  # the heaviest class leads every other by 1
            constant[np.bincount(labels, weights[kept]).argmax(), -1] = 1
            constant -= constant.mean(axis=0)
        weights, Cs = np.repeat(weights[kept], len(present) - 1), [cell["C"] for cell in cells]
        return hinge_path(rows, np.ones(len(weights)), weights, Cs, budget, constant=constant.ravel())

    def model(self, solutions: Sequence[Solution]) -> Model:
        planes = np.reshape([solution.coefficients for solution in solutions], (-1, self.rows.shape[1]))
        return WeightModel(self.features, self.X.shape[1], planes)

    def decide(self, solutions: Sequence[Solution], rows: np.ndarray) -> np.ndarray:
        return self.model(solutions).decide(self.X[rows])
