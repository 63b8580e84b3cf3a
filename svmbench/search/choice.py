"""The choice of a grid's winner, apart from who does the work.

`choose` is a generator. It yields a list of blocks that may be scored in any order or at once, and is sent
a list that holds, for each block in turn, what `score_block` gave or a `Failure`. It returns a `Choice`:

    search = choose(estimator, grid)
    blocks = next(search)
    try:
        while True:
            blocks = search.send([score(block) for block in blocks])
    except StopIteration as stop:
        choice = stop.value

`drive` is that loop. A generator that runs a larger protocol can say `choice = yield from choose(...)`.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from numbers import Real
from statistics import fmean, pstdev
from typing import Any, NamedTuple

from svmbench.estimators.contract import Cell, can_sweep
from svmbench.search.blocks import Block, BlockScores

Grid = Mapping[str, Sequence[Any]]

CONTENDING = 0.5  # points below the best within which a capped cell is solved to the end


class Failure(NamedTuple):
    """Why a block has no scores."""

    cause: str
    status: str = "failed"  # the driver's own word; it is only handed back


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


def choose(estimator: Any, grid: Grid) -> Search:
    """Sweep the grid under a cap on work, then finish the capped contenders until none is left.

    Ties go to the smaller C, then the smaller gamma, then the smaller of the others by name. Among values
    that are not numbers, the first listed counts as the smallest.
    """
    axes = _axes(grid)
    sweeps = can_sweep(estimator)
    path = estimator.path if sweeps else ()
    # A cell is known by its position on each axis, since a value need not be hashable.
    cells = {
        at: Scored({name: axes[name][i] for name, i in zip(axes, at, strict=True)})
        for at in product(*(range(len(values)) for values in axes.values()))
    }
    # The official engines have no cap of ours to lift: a second sweep would only repeat the first.
    wanted, capped = list(cells), sweeps and getattr(estimator, "engine", None) != "official"
    unfinished = set(cells) if capped else set()
    while wanted:
        blocks: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
        for at in wanted:
            others = tuple(i for name, i in zip(axes, at, strict=True) if name not in path)
            blocks.setdefault(others, []).append(at)
        results = yield [Block([cells[at].params for at in block], capped) for block in blocks.values()]
        for block, result in zip(blocks.values(), results, strict=True):
            for i, at in enumerate(block):
                cells[at] = _updated(cells[at], result, i)
        means = {at: round(cell.mean, 9) for at, cell in cells.items() if cell.defined}
        floor = max(means.values(), default=0) - CONTENDING
        wanted = [at for at in means if at in unfinished and means[at] >= floor]
        wanted, capped = [at for at in wanted if not all(cells[at].converged)], False
        unfinished -= set(wanted)
    winner = cells[max(means, key=means.__getitem__)] if means else None
    return Choice(list(cells.values()), winner, _edges(axes, winner.params) if winner else {})


def drive(search: Search, score: Callable[[list[Block]], Iterable[BlockScores | Failure]]) -> Choice:
    blocks = next(search)
    while True:
        results = list(score(blocks))
        try:
            blocks = search.send(results)
        except StopIteration as stop:
            return stop.value


def _updated(cell: Scored, result: BlockScores | Failure, i: int) -> Scored:
    if isinstance(result, Failure):
        # A contender that could not be finished keeps its capped scores, which are marked as unconverged.
        return cell if cell.defined else replace(cell, failure=result)
    cell = Scored(cell.params, result["score"][i], result["gap"][i], result["converged"][i])
    return cell if cell.defined else Scored(cell.params, failure=Failure("the metric is undefined"))


def _axes(grid: Grid) -> dict[str, list[Any]]:
    names = sorted(grid, key=lambda name: (name != "C", name != "gamma", name))
    return {name: sorted(set(grid[name])) if _numeric(grid[name]) else list(grid[name]) for name in names}


def _edges(axes: dict[str, list[Any]], params: Cell) -> dict[str, str]:
    return {
        name: end
        for name, values in axes.items()
        if len(values) > 2 and _numeric(values)
        for end, value in (("smallest", values[0]), ("largest", values[-1]))
        if params[name] == value
    }


def _numeric(values: Sequence[Any]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
