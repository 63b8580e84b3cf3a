"""The value behind a claim on one data set, as the range that the records leave open."""

import math
from typing import NamedTuple

import numpy as np

from svmbench.config.claims import ACCURACIES, Measure
from svmbench.report.noise import Noise
from svmbench.report.text import significant, spoken
from svmbench.results.records import NOT_THE_LIBRARYS, Outcome, Status, Surface

_FINISHED = ("ok", "not_converged")
_CAPPED = "capped"
_UNRECORDED = "not recorded"
_OUR_PREDICTOR = "the library's prediction was not timed"


class Estimate(NamedTuple):
    """A value that lies from `low` to `high`. They differ where a result is missing or capped."""

    low: float
    high: float
    basis: str = ""  # the figures that it came from
    cause: str = ""  # why it is not known exactly
    noise: Noise | None = None
    room: float = math.inf  # the greatest lead that the data allow
    by_repeat: tuple[float, ...] = ()  # a lead in each repeat of a cross-validation

    @property
    def known(self) -> bool:
        return self.low == self.high


def unknown(measure: Measure, cause: str) -> Estimate:
    return Estimate(0, 100 if measure in ACCURACIES else math.inf, cause, cause)


def accuracy(value: float | None, lacking: str) -> Estimate:
    return unknown("accuracy", lacking) if value is None else Estimate(value, value, f"{value:.2f}")


def read(outcome: Outcome | None, measure: Measure) -> Estimate:
    if outcome is None:
        return unknown(measure, "not in this run")
    # An unfinished row may have figures, but its whole grid could have had another winner.
    if outcome.status not in _FINISHED:
        return unknown(measure, spoken(outcome.status))
    if measure in ACCURACIES:
        converged = outcome.best_of_grid_converged if measure == "best_of_grid" else True
        if outcome.status != "ok" or not converged:
            return unknown(measure, _CAPPED)
        return accuracy(getattr(outcome, measure), _UNRECORDED)
    if measure == "predict_seconds" and NOT_THE_LIBRARYS in outcome.notes:
        return unknown(measure, _OUR_PREDICTOR)
    if measure in ("train_seconds", "predict_seconds"):
        return _cost(measure, getattr(outcome, measure), outcome.status)
    if not (official := outcome.official):
        return unknown(measure, "no official refit")
    if measure == "own_passes":
        return _cost(measure, official.own_passes, "ok" if official.own_passes_converged else "not_converged")
    if measure == "official_predict_seconds" and official.own_predict_seconds is not None:
        return unknown(measure, _OUR_PREDICTOR)
    return _cost(measure, getattr(official, measure.removeprefix("official_")), official.status)


def _cost(measure: Measure, amount: float | None, status: Status) -> Estimate:
    """A stopped fit gives a lower bound on the cost of training, and none on the cost of predicting."""
    cause = _CAPPED if status == "not_converged" else spoken(status)
    if amount is None:
        return unknown(measure, _UNRECORDED if status in _FINISHED else cause)
    text = f"{significant(amount)} s" if measure.endswith("seconds") else f"{amount:,}"
    if status == "ok":
        return Estimate(amount, amount, text)
    if "predict" in measure:
        return unknown(measure, cause)
    return Estimate(amount, math.inf, f"≥ {text} ({cause})", cause)


def difference(first: Estimate, second: Estimate) -> Estimate:
    return _joined(first.low - second.high, first.high - second.low, first, "−", second)


def ratio(first: Estimate, second: Estimate) -> Estimate:
    low = first.low / second.high if second.high else 0
    high = first.high / second.low if second.low else math.inf
    return _joined(low, high, first, "/", second)


def _joined(low: float, high: float, first: Estimate, sign: str, second: Estimate) -> Estimate:
    cause = first.cause or second.cause
    basis = cause if first.basis == second.basis == cause else f"{first.basis} {sign} {second.basis}"
    return Estimate(low, high, basis, cause)


def _planes(surface: Surface) -> dict[str, np.ndarray]:
    lines = {name: np.array(line) for name, line in surface.outlines.items() if name.startswith("plane ")}
    return {name: line for name, line in lines.items() if len(line) == 2 and (line[0] != line[1]).any()}


def _project(points: np.ndarray, line: np.ndarray) -> np.ndarray:
    along = (line[1] - line[0]) / np.linalg.norm(line[1] - line[0])
    return line[0] + np.outer((points - line[0]) @ along, along)


def plane_distance(first: Outcome | None, second: Outcome | None) -> Estimate:
    """The furthest that like-numbered planes part alongside the data, in percent of the data's diagonal."""
    surfaces = []
    for outcome in (first, second):
        if outcome is None or outcome.status != "ok" or outcome.surface is None:
            return unknown("plane_distance", read(outcome, "accuracy").cause or _UNRECORDED)
        surfaces.append(outcome.surface)
    ours, theirs = map(_planes, surfaces)
    if not ours or ours.keys() != theirs.keys():
        return unknown("plane_distance", "no planes recorded")
    points = np.array(surfaces[0].points)
    furthest = 0.0
    for name in ours:
        for one, other in ((ours[name], theirs[name]), (theirs[name], ours[name])):
            feet = _project(points, one)
            furthest = max(furthest, np.linalg.norm(feet - _project(feet, other), axis=1).max())
    percent = float(100 * furthest / np.linalg.norm(np.ptp(points, axis=0)))
    return Estimate(percent, percent, f"{len(ours)} planes")
