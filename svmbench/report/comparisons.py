"""What a run shows about a claim: a value for each data set and pair of methods, and their mean."""

import math
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import NamedTuple

import numpy as np

from svmbench.config.claims import ACCURACIES, Claim
from svmbench.report import measures, noise
from svmbench.report.index import IndexedRun, base_name, grouped
from svmbench.report.measures import Estimate
from svmbench.results.records import DatasetInfo

ENOUGH_SETS = 5  # to judge a mean by their spread; with fewer, Student's t is too wide to tell anything


class Comparison(NamedTuple):
    named: str  # the data set as the claim names it, which may stand for several levels
    info: DatasetInfo
    rows: str
    estimate: Estimate


def levels(run: IndexedRun, name: str) -> list[DatasetInfo]:
    """The data set of this name, or all its levels. A set that the run lacks gets an empty record."""
    found = [info for info in run.datasets.values() if name in (info.name, info.base)]
    return found or [DatasetInfo(name=name)]


def comparisons_of(claim: Claim, run: IndexedRun) -> list[Comparison]:
    return [
        Comparison(name, info, rows, estimate)
        for name in claim.datasets
        for info in levels(run, name)
        for rows, estimate in _on_one_set(claim, run, info)
    ]


def _on_one_set(claim: Claim, run: IndexedRun, info: DatasetInfo) -> Iterator[tuple[str, Estimate]]:
    outcomes = run.rows.get(info.name, {})
    labels = {method: method for method in claim.of + claim.against} | run.labels

    def read(method: str) -> Estimate:
        if claim.measure in ACCURACIES and info.task != "classification":
            return measures.unknown(claim.measure, f"{info.task} has no accuracy")
        return measures.read(outcomes.get(method), claim.measure)

    def against(method: str, rival: str) -> Estimate:
        if claim.measure == "plane_distance":
            return measures.plane_distance(outcomes.get(method), outcomes.get(rival))
        ours = read(method)
        theirs = read(rival)
        if claim.is_ratio:
            timed = claim.measure.endswith("seconds")
            spread = noise.of_timings(min(ours.low, theirs.low)) if timed else None
            return measures.ratio(ours, theirs)._replace(noise=spread)
        lead = measures.difference(ours, theirs)
        if not lead.known:
            return lead
        pair = claim.measure, outcomes[method], outcomes[rival]
        spread = noise.of_pair(*pair, info.train_rows or 0)
        room = _ceiling(claim, run, info) - theirs.low
        return lead._replace(noise=spread, room=room, by_repeat=noise.leads_by_repeat(*pair))

    for method in claim.of:
        if claim.source:
            figure, _ = run.published("accuracy").get((claim.source, method, info.name), (None, ""))
            lead = measures.difference(read(method), measures.accuracy(figure, "not published"))
            yield f"{labels[method]} against {claim.source}", lead
        elif not claim.against:
            yield labels[method], read(method)
        for rival in claim.against:
            yield f"{labels[method]} against {labels[rival]}", against(method, rival)


def _ceiling(claim: Claim, run: IndexedRun, info: DatasetInfo) -> float:
    """The best accuracy that the data allow. By default only generated data have one.

    Generated data with no room for a lead may merely be too easy, whereas real data then refute the claim.
    """
    generated = [entry["name"] for entry in run.config.get("datasets", []) if "generator" in entry]
    return claim.ceiling or (100 if base_name(info) in generated else math.inf)


def mean_of(claim: Claim, comparisons: list[Comparison]) -> Estimate:
    """Every data set counts once, however many levels it has."""
    groups = grouped(comparisons, lambda comparison: base_name(comparison.info)).values()
    sets = [[comparison.estimate for comparison in group] for group in groups]
    estimates = [comparison.estimate for comparison in comparisons]

    def by_set(part: Callable[[Estimate], float]) -> list[float]:
        return [fmean(map(part, within)) for within in sets]

    lows = by_set(lambda one: _additive(claim, one.low))
    highs = by_set(lambda one: _additive(claim, one.high))
    low, high = (math.exp(fmean(side)) if claim.is_ratio else fmean(side) for side in (lows, highs))
    cause = ", ".join(dict.fromkeys(one.cause for one in estimates if one.cause))
    mean = Estimate(low, high, cause=cause, room=fmean(by_set(lambda one: one.room)))
    if len({len(one.by_repeat) for one in estimates}) == 1:
        repeats = [np.mean([one.by_repeat for one in within], axis=0) for within in sets]
        mean = mean._replace(by_repeat=tuple(np.mean(repeats, axis=0)))
    if claim.against and mean.known and len(sets) >= ENOUGH_SETS and np.isfinite(lows).all():
        return mean._replace(noise=noise.across_sets(lows))
    if all(one.noise for one in estimates):
        return mean._replace(noise=noise.of_mean([[one.noise for one in own if one.noise] for own in sets]))
    return mean


def _additive(claim: Claim, value: float) -> float:
    """Ratios are averaged through their logarithms."""
    if not claim.is_ratio:
        return value
    return math.log(value) if value else -math.inf


def interval(claim: Claim, estimate: Estimate) -> tuple[float, float]:
    """The least and the greatest value that the records and chance leave open."""
    margin = estimate.noise.margin if estimate.noise else 0
    if claim.is_ratio:
        return estimate.low / math.exp(margin), estimate.high * math.exp(margin)
    return estimate.low - margin, estimate.high + margin
