"""The sizes through which an adaptive search grows, and the rows that a fit takes at each."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean
from typing import NamedTuple

import numpy as np

from svmbench.data.sample import Sample
from svmbench.estimators.contract import Split
from svmbench.search.objective import Objective

# All are judgements, checked on traces of the search on generated and real data. None was fitted to a set.
GROWTH = 4  # of the rows, from one rung to the next
FEWEST_ROWS = 300  # on the first rung
ROWS_OF_A_CLASS = 15  # that any rung keeps, if the class has them
FIRST_SCORED = 2000  # rows that place a cell to about a point, which is enough for a wide pass
SCORED = 6000  # rows that tell two neighbours apart to about a fifth of a point
RARE_SHARE = 1 / 30  # of those, what the rarest class must have under a metric that depends on it
SLICES = 10  # of the scored rows; the spread of a difference among them gives its standard error


class Rung(NamedTuple):
    rows: int  # about how many a fit takes
    whole: bool  # whether those are all of a split's training rows
    folds: tuple[int, ...]  # the splits that are scored; a later rung's begin with an earlier one's
    slices: int = 1  # of each fold
    guess: float = -np.inf  # the merit of always giving the same answer


def plan_rungs(sample: Sample, splits: Sequence[Split], objective: Objective) -> list[Rung]:
    """Few rows get one rung, with every split."""
    objective = objective.on(sample)
    strata = np.unique(objective.strata(sample).y, return_inverse=True)[1]
    sizes = [round(fmean(len(train) for train, _ in splits))]
    while sizes[0] // GROWTH >= max(FEWEST_ROWS, ROWS_OF_A_CLASS * (strata.max() + 1)):
        sizes.insert(0, sizes[0] // GROWTH)
    if len(sizes) == 1:
        return [Rung(sizes[0], True, tuple(range(len(splits))))]

    counts = np.array([np.bincount(strata[held], minlength=strata.max() + 1) for _, held in splits])
    # A split that lacks a class may have no score, so it comes last.
    order = np.argsort(-np.count_nonzero(counts, axis=1), kind="stable")
    totals = counts[order].cumsum(axis=0)
    scored = totals.sum(axis=1)
    if objective.task == "classification" and objective.metric != "accuracy":  # a rare class can decide
        scored = np.minimum(scored, totals.min(axis=1) / RARE_SHARE)

    def rung(rows: int) -> Rung:
        needed = FIRST_SCORED if rows == sizes[0] else SCORED
        folds = tuple(order[: np.searchsorted(scored, needed) + 1].tolist())
        guess = objective.guess(sample, np.concatenate([splits[k][1] for k in folds]))
        return Rung(rows, rows == sizes[-1], folds, ceil(SLICES / len(folds)), guess)

    return [rung(rows) for rows in sizes]


def portion(strata: np.ndarray, rows: int) -> np.ndarray:
    """The positions of about `rows` rows, in the classes' proportions, but with enough of a rare class.

    A larger portion holds a smaller one. It goes by position, as a search's splits come in an order that
    their content fixes.
    """
    shuffled = np.random.default_rng(0).permutation(len(strata))
    _, sizes = np.unique(strata, return_counts=True)
    by_class = np.split(shuffled[np.argsort(strata[shuffled], kind="stable")], sizes.cumsum()[:-1])
    kept = [members[: max(round(len(members) * rows / len(strata)), ROWS_OF_A_CLASS)] for members in by_class]
    return np.sort(np.concatenate(kept))


def slices(strata: np.ndarray, count: int) -> list[np.ndarray]:
    """The positions of `count` slices, each in the classes' proportions."""
    by_class = np.argsort(strata, kind="stable")
    return [by_class[k::count] for k in range(count)]
