"""What a method supplies: a way to solve problems on some rows, and the machines that result."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.linalg.threads import in_threads
from svmbench.solvers.budget import Budget
from svmbench.solvers.problem import Problem, Problems, Solution

# With this many problems or more, each thread takes whole problems. With fewer, the threads share the steps
# of one problem at a time. The number is a guess, and was not tuned.
SIDE_BY_SIDE = 6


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

    @classmethod
    def worst(cls, *endings: "Solution | Ending") -> Self:
        return cls(
            max((one.gap for one in endings if one.gap is not None), default=None),
            all(one.converged for one in endings),
            max(one.iterations for one in endings),
            "+".join(sorted({name for one in endings for name in one.solver.split("+")} - {""})),
        )


@dataclass
class Trainer(ABC):
    """Rows, and all that can be shared between the problems on them: a map, a kernel cache, a factor."""

    X: Any
    conversion_seconds = 0.0  # spent copying rows into another library's format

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
        solutions = self.each(lambda one: self.solve(one, [cell], budget)[0], problems.each(), problems)
        return self.machines(solutions), Ending.worst(*solutions)

    def held_out(
        self, problems: Problems, cells: Sequence[Cell], budget: Budget, held: Any, reduce: Callable
    ) -> tuple[np.ndarray, list[Ending]]:
        """What `reduce` makes of decision values by row, cell and machine; and each cell's ending.

        `held` is a matrix of the rows to decide, or a vector of their numbers among the trainer's own rows.
        """

        def decided(problem: Problem) -> tuple[np.ndarray, list[Ending]]:
            solutions = self.solve(problem, cells, budget)
            values = self.decide(solutions, held) if held.ndim == 1 else self.machines(solutions).decide(held)
            return values.reshape(len(values), len(cells), -1), [Ending.worst(one) for one in solutions]

        decisions, endings = zip(*self.each(decided, problems.each(), problems), strict=True)
        return reduce(np.concatenate(decisions, axis=2)), list(map(Ending.worst, *endings))

    def side_by_side(self, sizes: np.ndarray) -> float:
        """How many problems of these sizes may be solved at once. Solving must then change no state."""
        return 1

    def each(self, work: Callable[[Problem], Any], some: Iterable[Problem], problems: Problems) -> list[Any]:
        """Apply `work` to `some` of the problems. The sizes of all `problems` set the number of threads."""
        sizes = problems.sizes
        most = self.side_by_side(sizes) if len(sizes) >= SIDE_BY_SIDE else 1
        return in_threads(work, some, 1000 * sizes.sum(), most)


def in_batches(X: Any, machines: int) -> Iterable[Any]:
    """The rows, so many at a time that their decision values take about 32 MB."""
    step = max(2**22 // machines // 32 * 32, 32)
    return [X] if X.shape[0] <= step else (X[at : at + step] for at in range(0, X.shape[0], step))
