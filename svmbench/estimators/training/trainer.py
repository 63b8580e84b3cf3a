"""What a method supplies: a way to solve problems on some rows, and the machines that result."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple, Protocol

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.solvers.budget import Budget
from svmbench.solvers.problem import Problem, Solution


class Machines(Protocol):
    """One fitted function for each problem. It is a frozen dataclass of arrays, so that it can be saved."""

    def decide(self, X: Any) -> np.ndarray:
        """One column of decision values for each machine."""


class Ending(NamedTuple):
    """How the worst of some problems ended."""

    gap: float | None = None
    converged: bool = True
    iterations: int = 0
    solver: str = ""  # the names of all that took part, joined by +

    def joined(self, other: "Solution | Ending") -> "Ending":
        return Ending(
            max((gap for gap in (self.gap, other.gap) if gap is not None), default=None),
            self.converged and other.converged,
            max(self.iterations, other.iterations),
            "+".join(sorted({*self.solver.split("+"), *other.solver.split("+")} - {""})),
        )


class Trainer(ABC):
    """Rows, and all that can be shared between the problems on them: a map, a kernel cache, a factor."""

    def __init__(self, X: Any) -> None:
        self.X = X
        self.conversion_seconds = 0.0  # spent copying rows into another library's format

    @abstractmethod
    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        """One solution for each cell."""

    @abstractmethod
    def machines(self, solutions: Sequence[Solution]) -> Machines: ...

    def decide(self, solutions: Sequence[Solution], rows: np.ndarray) -> np.ndarray:
        """The solutions' decision values on some of the trainer's own rows."""
        if solutions[0].decisions is None:
            return self.machines(solutions).decide(self.X[rows])
        return np.column_stack([solution.decisions[rows] for solution in solutions])

    def fit(self, problems: Iterable[Problem], cell: Cell, budget: Budget) -> tuple[Machines, Ending]:
        solutions = [self.solve(problem, [cell], budget)[0] for problem in problems]
        return self.machines(solutions), reduce(Ending.joined, solutions, Ending())

    def held_out(
        self, problems: Iterable[Problem], cells: Sequence[Cell], budget: Budget, held: Any, own: bool
    ) -> tuple[np.ndarray, list[Ending]]:
        """Decision values by row, cell and machine, and each cell's ending.

        `held` holds the rows to decide, or their numbers if they are the trainer's `own`.
        """
        decisions = []
        endings = [Ending()] * len(cells)
        for problem in problems:
            solutions = self.solve(problem, cells, budget)
            values = self.decide(solutions, held) if own else self.machines(solutions).decide(held)
            decisions.append(values.reshape(len(values), len(cells), -1))
            endings = list(map(Ending.joined, endings, solutions))
        return np.concatenate(decisions, axis=2), endings


def support_of(solutions: Sequence[Solution]) -> tuple[np.ndarray, np.ndarray]:
    """The rows on which any solution's β is not zero, and β there, one column for each solution."""
    rows = [solution.rows[solution.beta != 0] for solution in solutions]
    support = np.unique(np.concatenate(rows))
    beta = np.zeros((len(support), len(solutions)))
    for column, own, solution in zip(beta.T, rows, solutions, strict=True):
        column[np.searchsorted(support, own)] = solution.beta[solution.beta != 0]
    return support, beta
