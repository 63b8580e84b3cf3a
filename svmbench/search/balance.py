"""The metric and the class weights that suit classes of unequal size."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmbench.data.sample import Sample
from svmbench.search.metrics import METRICS, Metric

# Limits on the weight of the smallest class over that of the largest. Both are judgements, not tuned.
# With two classes, the smaller is rare below 20% of the rows, and the classes are uneven below 44%.
RARE = 0.25
UNEVEN = 0.8
SEARCHED_ROWS = 200  # of a rare class: enough to know its recall within some three points


def class_shares(sample: Sample) -> dict[int, float]:
    """Each class's share of the weight, for the classes that have any."""
    totals = np.bincount(sample.y, sample.weights)
    return {int(label): float(totals[label] / totals.sum()) for label in np.flatnonzero(totals)}


def with_weight(sample: Sample) -> Sample:
    """The rows that have any weight, with their weights scaled to a mean of 1.

    A row of no weight changes no fit and no score, but would take the place of another in the folds.
    A weight multiplies C, so the unit of the weights would otherwise move the useful range of C.
    """
    if sample.weights is None:
        return sample
    kept = np.flatnonzero(sample.weights)
    weights = sample.weights[kept] / sample.weights.max()  # first, so that equal weights become exactly 1
    return replace(sample.take(kept), weights=weights / weights.mean())


def smallest_class(sample: Sample, below: float) -> int | None:
    """The smallest class, if it has less than that many times the weight of the largest."""
    shares = class_shares(sample)
    smallest = min(shares, key=shares.__getitem__)
    return smallest if shares[smallest] < below * max(shares.values()) else None


def f1_class(sample: Sample) -> int | None:
    """Of two classes, the rarer by weight, or else by rows; the later if they are about even."""
    shares = class_shares(sample)
    if len(shares) != 2:
        return None
    rows = replace(with_weight(sample), weights=None)
    choices = (smallest_class(sample, UNEVEN), smallest_class(rows, UNEVEN), max(shares))
    return next(label for label in choices if label is not None)


def suitable_metric(sample: Sample) -> Metric:
    """Accuracy rewards a model for ignoring a rare class."""
    return "accuracy" if smallest_class(sample, RARE) is None else "balanced_accuracy"


def searched_rows_of_each(metric: str, class_weights: list[Any], classes: int, rows: int) -> int:
    """The rows that a rare class keeps in a subsample of `rows`, beyond its proportion.

    That is possible only where neither the fit nor the score depends on the classes' proportions.
    """
    free = class_weights == ["balanced"] and metric in ("balanced_accuracy", "gmean", "roc_auc")
    return min(SEARCHED_ROWS, rows // (10 * classes)) if free else 0


def suitable_class_weights(metric: str, sample: Sample, asked: str | None = None) -> list[Any]:
    """The values of `class_weight` to search: the one `asked` for, "balanced" or "none", or those that suit.

    Balanced accuracy is the accuracy under balanced weights, and the G-mean is close to it. A ranking, and so
    a probability, needs them too: without, the best hinge fit can be w = 0. F1 and MCC peak in between, at a
    place that depends on how well the classes part.
    """
    if asked:
        return [None if asked == "none" else asked]
    if metric == "accuracy" or smallest_class(sample, UNEVEN) is None:
        return [None]
    if metric in ("balanced_accuracy", "gmean") or METRICS[metric].needs != "predictions":
        return ["balanced"]
    shares = class_shares(sample)
    total = sum(share**0.5 for share in shares.values())
    halfway = {label: share**-0.5 / total for label, share in shares.items()}
    return [halfway, "balanced", None]
