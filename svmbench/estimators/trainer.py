"""What a method supplies: a way to solve binary problems on some rows, and the model that results."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.solvers.solution import Budget, Solution


class Model(Protocol):
    """Some fitted binary machines. It is a frozen dataclass of arrays, so that it can be saved."""

    def decide(self, X: Any) -> np.ndarray:
        """One column for each machine, above zero for its positive class."""


class Trainer(ABC):
    """Rows, and all that can be shared between the problems on them: a map, a kernel cache, a factor."""

    def __init__(self, X: Any) -> None:
        self.X = X
        self.conversion_seconds = 0.0  # spent copying rows into another library's format

    @abstractmethod
    def solve(
        self, y: np.ndarray, weights: np.ndarray, cells: Sequence[Cell], budget: Budget
    ) -> list[Solution]:
        """One solution for each cell. y is ±1, and rows of zero weight take no part."""

    @abstractmethod
    def model(self, solutions: Sequence[Solution]) -> Model: ...

    def decide(self, solutions: Sequence[Solution], rows: np.ndarray) -> np.ndarray:
        """The solutions' decision values on some of the trainer's own rows."""
        if solutions[0].decisions is None:
            return self.model(solutions).decide(self.X[rows])
        return np.column_stack([solution.decisions[rows] for solution in solutions])
