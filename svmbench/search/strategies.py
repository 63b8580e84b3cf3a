"""The strategies by the names that users give them, and the one that scores every cell."""

from collections.abc import Sequence
from typing import Any, Literal

from svmbench.data.sample import Sample
from svmbench.estimators.contract import Split
from svmbench.search.adaptive import search_adaptive
from svmbench.search.choice import UNDEFINED, Grid, Search
from svmbench.search.grid import Lattice
from svmbench.search.objective import Objective
from svmbench.search.rungs import plan_rungs
from svmbench.search.work import Block

Strategy = Literal["grid", "adaptive"]

# A capped cell this close in merit to the best is solved to the end. Half a point is a judgement of how
# much a fit that was stopped early may still gain; it was not tuned.
CONTENDING = 0.005


def begin_search(
    strategy: Strategy,
    estimator: Any,
    grid: Grid,
    objective: Objective,
    sample: Sample,
    splits: Sequence[Split],
) -> Search:
    objective = objective.on(sample)
    if strategy == "grid":
        return search_grid(estimator, grid, objective)
    return search_adaptive(estimator, grid, objective, plan_rungs(sample, splits, objective))


def search_grid(estimator: Any, grid: Grid, objective: Objective) -> Search:
    """Sweep the grid under a cap on work, then finish the capped contenders until none is left."""
    lattice = Lattice(estimator, grid)
    cells = yield from lattice.score(lattice.given(), Block([], lattice.can_cap))
    capped = {point for point, cell in cells.items() if lattice.can_cap and not all(cell.converged)}
    while True:
        merits = {point: objective.merit(cell.mean) for point, cell in sorted(cells.items()) if cell.defined}
        floor = max(merits.values(), default=0) - CONTENDING
        contenders = [point for point in merits if point in capped and merits[point] >= floor]
        if not contenders:
            return lattice.choice(cells, max(merits, key=merits.__getitem__, default=None))
        capped -= set(contenders)
        finished = yield from lattice.score(contenders, Block([], capped=False))
        # A contender whose block failed keeps its capped scores, which are marked as unconverged.
        cells |= {point: cell for point, cell in finished.items() if cell.failure in (None, UNDEFINED)}
