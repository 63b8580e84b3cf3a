"""The multiclass SVM of Weston and Watkins: one joint problem, with a plane for each class."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np

from svmbench.errors import TooLargeError
from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.footprint import linear_bytes
from svmbench.estimators.parameters import parameters
from svmbench.estimators.planes import PlanesSVM
from svmbench.estimators.training.feature_maps import WIDEST_VECTOR, Identity
from svmbench.estimators.training.trainer import Machines, Trainer
from svmbench.estimators.training.weights import WeightTrainer
from svmbench.solvers.budget import Budget
from svmbench.solvers.linear.contrasts import Contrasts
from svmbench.solvers.linear.path import LinearPath
from svmbench.solvers.problem import Problem, Problems, Solution


@parameters
class WestonWatkinsSVM(PlanesSVM):
    """One linear problem for all classes: each row's class must beat every other class by 1.

    Attributes
    ----------
    coef_ : ndarray of shape (n_classes, n_features)
        Each class's w, also where there are two classes.
    intercept_ : ndarray of shape (n_classes,)
        Each class's bias.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from svmbench import WestonWatkinsSVM
    >>> X, y = make_blobs(200, centers=3, random_state=1)
    >>> model = WestonWatkinsSVM().fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    multiclass: str = field(default="joint", init=False)

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        return JointTrainer(X, Identity(bool(self.bias)))

    def _problems(self, codes: np.ndarray, weights: np.ndarray) -> Problems:
        """One joint problem, whose targets are the rows' classes."""
        rows = np.flatnonzero(weights)
        problem = Problem(rows, codes[rows], np.zeros(len(rows)), weights[rows])
        return Problems.of(lambda: [problem], [len(rows)])

    def _scores(self, decisions: np.ndarray, n_classes: int) -> np.ndarray:
        return decisions[..., 1] - decisions[..., 0] if n_classes == 2 else decisions

    def memory_needed(self, shape: Shape) -> int:
        pairs = shape.classes - 1
        width = shape.classes * (shape.features + 1)
        contrasts = Shape(pairs * shape.rows, width, pairs * (shape.nonzeros + shape.rows))
        return int(linear_bytes(contrasts, width))


class JointTrainer(WeightTrainer):
    """A solution's coefficients are the w of each class that has any weight."""

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        present, labels = np.unique(problem.targets, return_inverse=True)
        if (width := len(present) * self.rows.shape[1]) > WIDEST_VECTOR:
            raise TooLargeError(
                f"the planes would take {8e-9 * width:.3g} GB; use kernel with kernel: linear"
            )
        rows = Contrasts(self.rows.among(problem.rows), labels, len(present))
        constant = np.zeros((len(present), self.rows.shape[1]))
        if self.features.constant is not None:  # the heaviest class leads every other by 1
            constant[np.bincount(labels, problem.weights).argmax(), -1] = 1
            constant -= constant.mean(axis=0)
        leads = Problem.of_signs(np.ones(rows.shape[0]), np.repeat(problem.weights, len(present) - 1))
        return LinearPath(rows, leads, constant=constant.ravel()).solve([cell["C"] for cell in cells], budget)

    def of_weights(self, W: np.ndarray) -> Machines:
        return super().of_weights(W.reshape(-1, self.rows.shape[1]))

    def decide(self, solutions: Sequence[Solution], rows: np.ndarray) -> np.ndarray:
        return self.machines(solutions).decide(self.X[rows])
