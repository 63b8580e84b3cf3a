"""The linear SVM by stochastic subgradient steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.footprint import data_bytes
from svmbench.estimators.parameters import GAP, parameter, parameters
from svmbench.estimators.planes import PlanesSVM
from svmbench.estimators.training.feature_maps import Identity
from svmbench.estimators.training.trainer import Trainer
from svmbench.estimators.training.weights import WeightTrainer
from svmbench.solvers.budget import Budget
from svmbench.solvers.linear.pegasos import pegasos
from svmbench.solvers.problem import Problem, Solution


@parameters
class PegasosSVM(PlanesSVM):
    """The problem of `LinearSVM`, by Pegasos's stochastic subgradient steps.

    Parameters
    ----------
    tol : float, default=0.02
        The relative duality gap at which a fit stops. It falls only as 1 / epochs, so the default is loose.
    random_state : int, RandomState or None, default=0
        Shuffles the rows.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from svmbench import PegasosSVM
    >>> X, y = make_blobs(200, centers=2, random_state=1)
    >>> model = PegasosSVM(C=0.1).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    tol: float = parameter(0.02, GAP)
    random_state: Any = parameter(0, "random_state")

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        return PegasosTrainer(X, Identity(bool(self.bias)), self.random_state)

    def memory_needed(self, shape: Shape) -> int:
        return int(data_bytes(shape) + 8 * shape.features * (8 + shape.classes**2))


class PegasosTrainer(WeightTrainer):
    def __init__(self, X: Any, features: Identity, random_state: Any) -> None:
        super().__init__(X, features)
        self.random_state = random_state

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        order = check_random_state(self.random_state).permutation(len(problem.rows))
        arrays = problem.rows, problem.targets, problem.low, problem.high
        shuffled = Problem(*(array[order] for array in arrays))
        rows = self.rows.take(shuffled.rows)
        return [pegasos(rows, shuffled, cell["C"], budget, self.constant(problem)) for cell in cells]
