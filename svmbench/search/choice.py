"""The choice of a winner, apart from who does the work.

A strategy is a generator. It yields a list of blocks, which may be scored in any order or at once, and is
sent back each block's scores or its `Failure`. When it needs no more, it returns a `Choice`.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, pstdev
from typing import Any

from svmbench.estimators.contract import Cell
from svmbench.search.objective import Objective
from svmbench.search.work import Block, BlockScores, Failure

Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Scored:
    """One cell. The lists have an entry for each split, and are empty if the cell failed."""

    params: Cell
    scores: list[float | None] = field(default_factory=list)
    gaps: list[float | None] = field(default_factory=list)
    converged: list[bool] = field(default_factory=list)
    failure: Failure | None = None

    @property
    def defined(self) -> list[float]:
        return [score for score in self.scores if score is not None]

    @property
    def mean(self) -> float:
        return fmean(self.defined)

    @property
    def std(self) -> float:
        return pstdev(self.defined)


@dataclass(frozen=True)
class Choice:
    cells: list[Scored]  # the whole grid, in the order in which ties are broken
    winner: Scored | None  # None if no cell has a score
    edges: dict[str, str]  # the parameters at whose "smallest" or "largest" value the winner lies

    @property
    def unconverged_cells(self) -> int:
        return sum(not all(cell.converged) for cell in self.cells)

    @property
    def failures(self) -> list[Failure]:
        """One for each cell that has no score."""
        return [cell.failure for cell in self.cells if cell.failure]

    @property
    def incomplete_note(self) -> str | None:
        if not (failures := self.failures):
            return None
        return f"incomplete grid: {len(failures)} of {len(self.cells)} cells failed ({failures[0].cause})"

    @property
    def edge_note(self) -> str | None:
        ends = " and ".join(f"the {end} {name}" for name, end in self.edges.items())
        return f"the winner lies on the grid's edge, at {ends}" if ends else None


Search = Generator[list[Block], Sequence[BlockScores | Failure], Choice]
Strategy = Callable[[Any, Grid, Objective], Search]  # of an unfitted estimator


def drive(search: Search, score: Callable[[list[Block]], Iterable[BlockScores | Failure]]) -> Choice:
    """Run a strategy to its end."""
    blocks = next(search)
    while True:
        results = list(score(blocks))
        try:
            blocks = search.send(results)
        except StopIteration as stop:
            return stop.value
