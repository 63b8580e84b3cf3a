"""What a method supplies: a way to solve problems on some rows, and the machines that result."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.linalg.threads import in_threads
from svmbench.solvers.budget import Budget
from svmbench.solvers.problem import Problem, Problems, Solution

SIDE_BY_SIDE = 6  # problems, from which they keep threads busier than one problem's steps do; not tuned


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

    def fit(self, problems: Problems, cell: Cell, budget: Budget) -> tuple[Machines, Ending]:
        solutions = self.each(
            lambda problem: self.solve(problem, [cell], budget)[0], problems.each(), problems
        )
        return self.machines(solutions), functools.reduce(Ending.joined, solutions, Ending())

    def held_out(
        self,
        problems: Problems,
        cells: Sequence[Cell],
        budget: Budget,
        held: Any,
        own: bool,
        reduce: Callable,
    ) -> tuple[np.ndarray, list[Ending]]:
        """What `reduce` makes of decision values by row, cell and machine; and each cell's ending.

        `held` holds the rows to decide, or their numbers if they are the trainer's `own`.
        """

        def decided(problem: Problem) -> tuple[np.ndarray, list[Ending]]:
            solutions = self.solve(problem, cells, budget)
            values = self.decide(solutions, held) if own else self.machines(solutions).decide(held)
            return values.reshape(len(values), len(cells), -1), [Ending().joined(one) for one in solutions]

        decisions, endings = zip(*self.each(decided, problems.each(), problems), strict=True)
        by_cell = [functools.reduce(Ending.joined, each) for each in zip(*endings, strict=True)]
        return reduce(np.concatenate(decisions, axis=2)), by_cell

    def side_by_side(self, sizes: np.ndarray) -> float:
        """How many problems of these sizes may be solved at once. Solving must then change no state."""
        return 1

    def each(self, work: Callable[[Problem], Any], some: Iterable[Problem], problems: Problems) -> list[Any]:
        """`work` of some of the problems. If there are many, each thread takes whole ones."""
        sizes = problems.sizes
        most = self.side_by_side(sizes) if len(sizes) >= SIDE_BY_SIDE else 1
        return in_threads(work, some, 1000 * sizes.sum(), most)


def in_batches(X: Any, machines: int) -> Iterable[Any]:
    """The rows, so many at a time that their decision values take about 32 MB."""
    step = max(2**22 // machines // 32 * 32, 32)
    return [X] if X.shape[0] <= step else (X[at : at + step] for at in range(0, X.shape[0], step))
