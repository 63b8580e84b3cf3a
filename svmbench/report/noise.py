"""How far chance alone could move a comparison of two methods: the margins of 95% intervals."""

import math
from collections.abc import Sequence
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np
from scipy import stats

from svmbench.config.claims import Measure
from svmbench.results.records import Outcome, Predictions

QUANTILE = 0.975  # at the upper end of a 95% interval
# A judgement of how far two timings of the same work differ on a quiet machine. One timing cannot tell.
TIMING_FACTOR = 1.3
TIMING_JITTER = 0.001  # seconds, on top of that
FINEST = 1e-6  # the least margin: scores that tie on every split do not prove that the methods are equal

_ROWS = (
    "a 95% interval from the paired answers on the scored rows (Bonett and Price), which covers the draw of "
    "those rows but not that of the training rows"
)
_SPLITS = (
    "a 95% interval from the paired scores on the splits (Nadeau and Bengio's corrected t), which covers "
    "the seed and, approximately, the draw of the rows"
)
_SETS = (
    "a 95% interval from Student's t over the data sets, which covers all that differs between them: "
    "the seed, the rows, the kind of data and any noise in timing"
)
_TIMING = (
    f"a factor of {TIMING_FACTOR:g} either way on a ratio of times, and {1000 * TIMING_JITTER:g} ms on the "
    "shorter one, which is a judgement and no 95% interval"
)


class Noise(NamedTuple):
    margin: float  # either way: in points for a lead, and in the logarithm for a ratio
    method: str


def of_pair(measure: Measure, ours: Outcome, theirs: Outcome, n_rows: int) -> Noise | None:
    """The noise of a lead on a set of `n_rows` training rows, or None if the records cannot tell."""
    leads = _split_leads(measure, ours, theirs)
    if len(leads) > 1 and ours.predictions:
        held_out = len(ours.predictions.row) / len(leads)
        n_rows = max(n_rows, max(ours.predictions.row) + 1)  # a level may train on only some of them
        # Splits share their training rows, so more of them cannot shrink the variance to nothing.
        return _student(leads, 1 / len(leads) + held_out / (n_rows - held_out), _SPLITS)
    return _paired_rows(ours, theirs) if measure == "accuracy" else None


def of_timings(shorter: float) -> Noise | None:
    """The noise of a ratio of two times, each of which was measured once."""
    return Noise(math.log(TIMING_FACTOR * (1 + TIMING_JITTER / shorter)), _TIMING) if shorter > 0 else None


def across_sets(values: Sequence[float]) -> Noise:
    return _student(values, 1 / len(values), _SETS)


def of_mean(sets: Sequence[Sequence[Noise]]) -> Noise:
    """The noise of a mean over independent sets. Comparisons within one set are taken to err together."""
    margin = math.hypot(*(fmean(noise.margin for noise in within) for within in sets)) / len(sets)
    methods = dict.fromkeys(noise.method for within in sets for noise in within)
    return Noise(margin, "; and ".join(methods))


def leads_by_repeat(measure: Measure, ours: Outcome, theirs: Outcome) -> tuple[float, ...]:
    """The mean lead in each round of a cross-validation, each of which scores every row once."""
    leads = _split_leads(measure, ours, theirs)
    if not leads or not ours.predictions or ours.protocol not in ("cv", "nested_cv"):
        return ()
    rows = ours.predictions.row
    return tuple(fmean(folds) for folds in np.array_split(leads, len(rows) // len(set(rows))))


def _split_leads(measure: Measure, ours: Outcome, theirs: Outcome) -> list[float]:
    field = {"accuracy": "split_accuracies", "best_of_grid": "best_of_grid_splits"}.get(measure, "")
    first, second = (getattr(outcome, field, []) for outcome in (ours, theirs))
    return np.subtract(first, second).tolist() if len(first) == len(second) else []


def _student(values: Sequence[float], share: float, method: str) -> Noise:
    """`share` turns the variance of one value into that of their mean."""
    margin = stats.t.ppf(QUANTILE, len(values) - 1) * math.sqrt(share * variance(values))
    return Noise(max(float(margin), FINEST), method)


def _paired_rows(ours: Outcome, theirs: Outcome) -> Noise | None:
    if not ours.predictions or not theirs.predictions:
        return None
    first = right_answers(ours.predictions)
    second = right_answers(theirs.predictions)
    # If rows have weights, an accuracy is not the share of right answers, and this interval does not apply.
    shares = ((first.mean(), ours.accuracy), (second.mean(), theirs.accuracy))
    if len(first) != len(second) or not all(math.isclose(100 * share, score or 0) for share, score in shares):
        return None
    # One row is added to the wins and one to the losses. The margin also spans the shift that this causes.
    wins = (np.sum(first & ~second) + 1) / (len(first) + 2)
    losses = (np.sum(second & ~first) + 1) / (len(first) + 2)
    error = math.sqrt((wins + losses - (wins - losses) ** 2) / (len(first) + 2))
    shift = abs(wins - losses) * 2 / len(first)
    return Noise(float(100 * (stats.norm.ppf(QUANTILE) * error + shift)), _ROWS)


def right_answers(answers: Predictions) -> np.ndarray:
    """Whether each scored row was classified rightly, in the order of the data's rows."""
    return np.equal(answers.label, answers.prediction)[np.argsort(answers.row)]
