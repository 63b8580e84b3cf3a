"""A result's score in any metric, its spread, and how it is written."""

import math
from statistics import pstdev

from svmbench.results.records import DatasetInfo, Outcome
from svmbench.search.metrics import METRICS


def heading(metric: str, kind: str = "") -> str:
    """The metric's name with its unit, to start a title. `kind` is a word to put before it."""
    name = f"{kind} {named(metric)}".strip()
    return name[0].upper() + name[1:] + (" (%)" if is_percent(metric) else "")


def named(metric: str) -> str:
    """The metric's name inside a sentence."""
    return METRICS[metric].heading


def is_percent(metric: str) -> bool:
    return METRICS[metric].percentage


def in_target_units(metric: str) -> bool:
    """Whether it is a regression's error. If so, two data sets' scores are on different scales."""
    return METRICS[metric].task == "regression" and not METRICS[metric].larger_is_better


def direction(metric: str) -> int:
    """1 if a higher score is better, and −1 if a lower one is."""
    return 1 if METRICS[metric].larger_is_better else -1


def spell(metric: str, score: float, spread: float | None = None) -> str:
    """Hundredths of a point, or four significant digits in the target's units."""
    spec = "z.2f" if is_percent(metric) else "z.4f"
    if in_target_units(metric) and score:
        power = math.floor(math.log10(score))
        spec = f",.{max(0, 3 - power)}f" if -5 < power < 9 else ".3e"
    return format(score, spec) if spread is None else f"{score:{spec}} ± {spread:{spec}}"


def score_of(outcome: Outcome, metric: str) -> float | None:
    known = outcome.metrics | {outcome.metric: outcome.score, "accuracy": outcome.accuracy}
    return known.get(metric)


def spread_of(outcome: Outcome, metric: str) -> float | None:
    """The standard deviation over the outer splits, if there are several."""
    if metric == "accuracy":
        return outcome.accuracy_std
    scores = outcome.split_metrics.get(metric, [])
    return pstdev(scores) if len(scores) > 1 else None


def wilson_interval(outcome: Outcome, metric: str, info: DatasetInfo) -> tuple[float, float] | None:
    """The 95% interval of an accuracy on a test set."""
    if metric != "accuracy" or outcome.accuracy is None or outcome.protocol != "test" or not info.test_rows:
        return None
    right = outcome.accuracy * info.test_rows / 100
    if abs(right - round(right)) > 1e-6:  # a weighted accuracy is no share of the rows
        return None
    from scipy.stats import binomtest  # slow to import, and `compare` does without

    low, high = binomtest(round(right), info.test_rows).proportion_ci(method="wilson")
    return 100 * low, 100 * high
