"""The value behind a claim on one data set, as the range that the records leave open."""

import math
from typing import NamedTuple

import numpy as np

from svmbench.config.claims import Measure
from svmbench.report.facets import spoken
from svmbench.report.text import significant
from svmbench.results.records import Outcome, Status, Surface

ACCURACIES = ("accuracy", "best_of_grid", "train_accuracy")
_FINISHED = ("ok", "not_converged")


class Range(NamedTuple):
    """A value is known if both ends agree. `basis` gives the figures that it came from."""

    low: float
    high: float
    basis: str = ""


def _absence(outcome: Outcome | None) -> str:
    if outcome is None:
        return "not in this run"
    return "not recorded" if outcome.status in _FINISHED else spoken(outcome.status)


def accuracy(value: float | None, lacking: str) -> Range:
    return Range(0, 100, lacking) if value is None else Range(value, value, f"{value:.2f}")


def read(outcome: Outcome | None, measure: Measure) -> Range:
    # An unfinished row may have figures, but its whole grid could have had another winner.
    if outcome is None or outcome.status not in _FINISHED:
        return Range(0, 100 if measure in ACCURACIES else math.inf, _absence(outcome))
    if measure in ACCURACIES:
        return _marked(accuracy(getattr(outcome, measure), _absence(outcome)), outcome.status)
    if measure in ("train_seconds", "predict_seconds"):
        return _seconds(getattr(outcome, measure), outcome.status)
    if not (official := outcome.official):
        return Range(0, math.inf, "no official refit")
    if measure == "official_iterations":
        return _passes(official.iterations, official.status == "ok")
    if measure == "own_passes":
        return _passes(official.own_passes, bool(official.own_passes_converged))
    return _seconds(getattr(official, measure.removeprefix("official_")), official.status)


def _marked(value: Range, status: Status) -> Range:
    unconverged = status == "not_converged" and value.low == value.high
    return value._replace(basis=f"{value.basis} (not converged)") if unconverged else value


def _seconds(seconds: float | None, status: Status) -> Range:
    if seconds is None:
        return Range(0, math.inf, "not recorded" if status in _FINISHED else spoken(status))
    if status == "timeout":
        return Range(seconds, math.inf, f"≥ {significant(seconds)} s (timeout)")
    return _marked(Range(seconds, seconds, f"{significant(seconds)} s"), status)


def _passes(count: int | None, complete: bool) -> Range:
    if count is None:
        return Range(0, math.inf, "not recorded")
    return Range(count, count, f"{count:,}") if complete else Range(count, math.inf, f"≥ {count:,} (capped)")


def difference(first: Range, second: Range) -> Range:
    return Range(first.low - second.high, first.high - second.low, f"{first.basis} − {second.basis}")


def ratio(first: Range, second: Range) -> Range:
    low = first.low / second.high if second.high else 0
    high = first.high / second.low if second.low else math.inf
    return Range(low, high, f"{first.basis} / {second.basis}")


def _planes(surface: Surface) -> dict[str, np.ndarray]:
    lines = {name: np.array(line) for name, line in surface.outlines.items() if name.startswith("plane ")}
    return {name: line for name, line in lines.items() if len(line) == 2 and (line[0] != line[1]).any()}


def _project(points: np.ndarray, line: np.ndarray) -> np.ndarray:
    along = (line[1] - line[0]) / np.linalg.norm(line[1] - line[0])
    return line[0] + np.outer((points - line[0]) @ along, along)


def plane_distance(first: Outcome | None, second: Outcome | None) -> Range:
    """The furthest that like-numbered planes part alongside the data, in percent of the data's diagonal."""
    surfaces = []
    for outcome in (first, second):
        if outcome is None or outcome.status not in _FINISHED or outcome.surface is None:
            return Range(0, math.inf, _absence(outcome))
        surfaces.append(outcome.surface)
    ours, theirs = map(_planes, surfaces)
    if not ours or ours.keys() != theirs.keys():
        return Range(0, math.inf, "no planes recorded")
    points = np.array(surfaces[0].points)
    furthest = 0.0
    for name in ours:
        for one, other in ((ours[name], theirs[name]), (theirs[name], ours[name])):
            feet = _project(points, one)
            furthest = max(furthest, np.linalg.norm(feet - _project(feet, other), axis=1).max())
    percent = float(100 * furthest / np.linalg.norm(np.ptp(points, axis=0)))
    return Range(percent, percent, f"{len(ours)} planes")
