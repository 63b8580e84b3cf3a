"""The choice of a winner, apart from who does the work.

A strategy is a generator. It yields a list of blocks, which may be scored in any order or at once, and is
sent back each block's scores or its `Failure`. When it needs no more, it returns a `Choice`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, pstdev
from typing import Any

from svmbench.estimators.contract import Cell
from svmbench.search.work import Asking, Block, BlockScores, Failure

Grid = Mapping[str, Sequence[Any]]

UNDEFINED = Failure("the metric is undefined")


@dataclass(frozen=True)
class Scored:
    """One cell. The lists have an entry for each split that was scored, and are empty if none was."""

    params: Cell
    scores: list[float | None] = field(default_factory=list)
    gaps: list[float | None] = field(default_factory=list)
    converged: list[bool] = field(default_factory=list)
    slices: list[list[float | None]] = field(default_factory=list)  # its score on each slice of the split
    failure: Failure | None = None
    # How far an adaptive search took it. A grid search leaves these as None: all rows, and all splits.
    rows: int | None = None  # about how many each fit took
    folds: tuple[int, ...] | None = None

    @classmethod
    def of(cls, params: Cell, result: BlockScores | Failure, i: int) -> "Scored":
        """The i-th cell of a block."""
        if isinstance(result, Failure):
            return cls(params, failure=result)
        scores, gaps, converged, slices = map(list, zip(*result[i], strict=True))
        cell = cls(params, scores, gaps, converged, slices)
        return cell if cell.defined else cls(params, failure=UNDEFINED)

    @property
    def scored_folds(self) -> Sequence[int]:
        return range(len(self.scores)) if self.folds is None else self.folds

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


Search = Asking[Choice]


def drive(search: Search, score: Callable[[list[Block]], Iterable[BlockScores | Failure]]) -> Choice:
    """Run a strategy to its end."""
    blocks = next(search)
    while True:
        results = list(score(blocks))
        try:
            blocks = search.send(results)
        except StopIteration as stop:
            return stop.value
