"""The strategies, by the names that users give them."""

from collections.abc import Sequence
from typing import Any, Literal

from svmbench.data.sample import Sample
from svmbench.estimators.contract import Split
from svmbench.search.adaptive import search_adaptive
from svmbench.search.choice import Grid, Search
from svmbench.search.grid import search_grid
from svmbench.search.objective import Objective
from svmbench.search.rungs import plan_rungs

Strategy = Literal["grid", "adaptive"]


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
