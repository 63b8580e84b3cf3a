"""The strategy that scores every cell of a grid."""

from collections.abc import Sequence
from dataclasses import replace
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


def search_grid(estimator: Any, grid: Grid, objective: Objective) -> Search:
    """Sweep the grid under a cap on work, then finish the capped contenders until none is left.

    Ties go to the smaller C, then the smaller gamma, then the smaller of the others by name. Among values
    that are not numbers, the first listed counts as the smallest.
    """
    axes = _axes(grid)
    steps = Steps.of(estimator)
    sweeps = steps.sweeps(grid)
    path = steps.path if sweeps else ()
    # A cell is known by its position on each axis, since a value need not be hashable.
    cells = {
        at: Scored({name: axes[name][i] for name, i in zip(axes, at, strict=True)})
        for at in product(*(range(len(values)) for values in axes.values()))
    }
    # The official engines ignore our cap on work, so a second sweep would only repeat the first.
    capped = sweeps and getattr(steps.last, "engine", None) != "official"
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
    return Choice(list(cells.values()), winner, _edges(axes, winner.params) if winner else {})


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
