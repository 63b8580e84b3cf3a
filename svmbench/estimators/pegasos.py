"""The linear SVM by stochastic subgradient steps."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state

from svmbench.estimators.base import parameters
from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.explicit import Identity, WeightTrainer, data_bytes
from svmbench.estimators.planes import PlanesSVM
from svmbench.estimators.trainer import Trainer
from svmbench.solvers.linear.pegasos import pegasos
from svmbench.solvers.solution import Budget, Solution


@parameters
class PegasosSVM(PlanesSVM):
    """LINEAR's problem by Pegasos. Its gap falls only as 1 / epochs, so `tol` is looser than elsewhere."""

    tol: float = 0.02
    random_state: Any = 0

    _parameter_constraints: ClassVar[dict] = {"random_state": ["random_state"]}

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        return PegasosTrainer(X, Identity(bool(self.bias)), self.random_state)

    def memory_needed(self, shape: Shape) -> int:
        return int(data_bytes(shape) + 8 * shape.features * (8 + shape.classes**2))


class PegasosTrainer(WeightTrainer):
    def __init__(self, X: Any, features: Identity, random_state: Any) -> None:
        super().__init__(X, features)
        self.random_state = random_state

    def solve(
        self, y: np.ndarray, weights: np.ndarray, cells: Sequence[Cell], budget: Budget
    ) -> list[Solution]:
        order = check_random_state(self.random_state).permutation(np.flatnonzero(weights))
        rows, y, weights = self.rows.take(order), y[order], weights[order]
        return [pegasos(rows, y, cell["C"] * weights, budget, self.constant(y, weights)) for cell in cells]
