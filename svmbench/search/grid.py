"""The strategy that scores every cell of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Real
from typing import Any

from svmbench.estimators.contract import Cell
from svmbench.search.choice import Choice, Grid, Scored, Search
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps
from svmbench.search.work import Block, BlockScores, Failure

# A capped cell this close in merit to the best is solved to the end. Half a point is a judgement of how
# much a fit that was stopped early may still gain; it was not tuned.
CONTENDING = 0.005


@dataclass(frozen=True)
class Tie:
    """The one value on the axis of a parameter that always equals another."""

    leader: str


def search_grid(estimator: Any, grid: Grid, objective: Objective) -> Search:
    """Sweep the grid under a cap on work, then finish the capped contenders until none is left.

    Ties go to the smaller C, then the smaller gamma, then the smaller of the others by name. Among values
    that are not numbers, the first listed counts as the smallest.
    """
    axes = sorted_axes(grid)
    path, capped = sweeping(estimator, grid)
    # A cell is known by its position on each axis, since a value need not be hashable.
    cells = {
        at: Scored({name: axes[name][i] for name, i in zip(axes, at, strict=True)})
        for at in product(*(range(len(values)) for values in axes.values()))
    }
    unfinished = set(cells) if capped else set()
    wanted = list(cells)
    while wanted:
        blocks: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
        for at in wanted:
            others = tuple(i for name, i in zip(axes, at, strict=True) if name not in path)
            blocks.setdefault(others, []).append(at)
        results = yield [Block([cells[at].params for at in block], capped) for block in blocks.values()]
        for block, result in zip(blocks.values(), results, strict=True):
            for i, at in enumerate(block):
                cells[at] = _updated(cells[at], result, i)
        merits = {at: objective.merit(cell.mean) for at, cell in cells.items() if cell.defined}
        floor = max(merits.values(), default=0) - CONTENDING
        wanted = [at for at in merits if at in unfinished and merits[at] >= floor]
        wanted = [at for at in wanted if not all(cells[at].converged)]
        unfinished -= set(wanted)
        capped = False
    winner = cells[max(merits, key=merits.__getitem__)] if merits else None
    return Choice(list(cells.values()), winner, edges(axes, winner.params) if winner else {})


def sweeping(estimator: Any, grid: Grid) -> tuple[tuple[str, ...], bool]:
    """The parameters that may differ within a block, and whether its work can be capped."""
    steps = Steps.of(estimator)
    if not steps.sweeps(grid):
        return (), False
    # A leader whose follower cannot vary within a sweep cannot either.
    ties = [(name, values[0]) for name, values in grid.items() if isinstance(values[0], Tie)]
    held = {tie.leader for name, tie in ties if name not in steps.path}
    path = tuple(name for name in steps.path if name not in held)
    # The official engines ignore our cap on work, so a second sweep would only repeat the first.
    return path, getattr(steps.last, "engine", None) != "official"


def with_ties(search: Search) -> Search:
    """Any strategy, with its leader's value in place of each `Tie` in what it asks for and returns."""
    results: Any = None
    try:
        while True:
            blocks = search.send(results)
            results = yield [block._replace(cells=list(map(_tied, block.cells))) for block in blocks]
    except StopIteration as stop:
        choice = stop.value
    cells = [replace(cell, params=_tied(cell.params)) for cell in choice.cells]
    winner = choice.winner and replace(choice.winner, params=_tied(choice.winner.params))
    return replace(choice, cells=cells, winner=winner)


def _tied(cell: Cell) -> Cell:
    return {name: cell[value.leader] if isinstance(value, Tie) else value for name, value in cell.items()}


def _updated(cell: Scored, result: BlockScores | Failure, i: int) -> Scored:
    # A contender that could not be finished keeps its capped scores, which are marked as unconverged.
    return cell if isinstance(result, Failure) and cell.defined else Scored.of(cell.params, result, i)


def sorted_axes(grid: Grid) -> dict[str, list[Any]]:
    names = sorted(grid, key=lambda name: (name != "C", name != "gamma", name))
    return {name: sorted(set(grid[name])) if is_numeric(grid[name]) else list(grid[name]) for name in names}


def edges(axes: dict[str, list[Any]], params: Cell) -> dict[str, str]:
    return {
        name: end
        for name, values in axes.items()
        if len(values) > 2 and is_numeric(values)
        for end, value in (("smallest", values[0]), ("largest", values[-1]))
        if params[name] == value
    }


def is_numeric(values: Sequence[Any]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
