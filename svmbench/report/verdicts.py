"""Judging a config's claims. A verdict stands only if nothing that is missing could change it."""

import math
import operator
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from svmbench.config.claims import Claim
from svmbench.report import measures
from svmbench.report.crosstab import method_labels
from svmbench.report.facets import published
from svmbench.report.formats import Table, TableCell
from svmbench.report.measures import ACCURACIES, Range
from svmbench.report.text import significant
from svmbench.results.records import Run

_VERDICTS = {True: "held", False: "not held", None: "not testable here"}
_ANSWERS = {True: "yes", False: "no", None: "unknown"}
_BOUNDS = {"above": operator.gt, "below": operator.lt, "at_least": operator.ge, "at_most": operator.le}
_MEASURES = {
    "accuracy": "accuracy",
    "best_of_grid": "best-of-grid accuracy",
    "train_accuracy": "training accuracy",
    "train_seconds": "training time",
    "predict_seconds": "prediction time",
    "official_train_seconds": "the official engine's training time",
    "official_predict_seconds": "the official engine's prediction time",
    "official_iterations": "the official engine's passes",
    "own_passes": "the passes of our own coordinate descent",
    "plane_distance": "the greatest distance between the planes (% of the data's diagonal)",
}


class Comparison(NamedTuple):
    dataset: str
    rows: str
    value: Range


class Verdict(NamedTuple):
    claim: Claim
    held: bool | None
    finding: str
    comparisons: list[Comparison]


def _comparisons(claim: Claim, run: Run) -> Iterator[Comparison]:
    outcomes = {(outcome.dataset, outcome.method): outcome for outcome in run.outcomes}
    figures = {
        (dataset, entry.method): figure
        for entry in published(run)
        if entry.source == claim.source
        for dataset, figure in entry.accuracy.items()
    }
    labels = {method: method for method in claim.of + claim.against} | method_labels(run)
    combine = measures.ratio if _is_ratio(claim) else measures.difference
    for dataset in claim.datasets:
        for method in claim.of:
            ours = outcomes.get((dataset, method))
            if claim.source:
                figure = measures.accuracy(figures.get((dataset, method)), "not published")
                value = combine(measures.read(ours, claim.measure), figure)
                yield Comparison(dataset, f"{labels[method]} against {claim.source}", value)
            elif not claim.against:
                yield Comparison(dataset, labels[method], measures.read(ours, claim.measure))
            for rival in claim.against:
                theirs = outcomes.get((dataset, rival))
                if claim.measure == "plane_distance":
                    value = measures.plane_distance(ours, theirs)
                else:
                    value = combine(measures.read(ours, claim.measure), measures.read(theirs, claim.measure))
                yield Comparison(dataset, f"{labels[method]} against {labels[rival]}", value)


def _is_ratio(claim: Claim) -> bool:
    return bool(claim.against) and claim.measure not in (*ACCURACIES, "plane_distance")


def _meets(claim: Claim, value: Range) -> bool | None:
    """True or False if every value in the range gives that answer."""
    tests = [(test, getattr(claim, name)) for name, test in _BOUNDS.items()]
    if claim.near is not None and claim.within is not None:
        tests += [(operator.ge, claim.near - claim.within), (operator.le, claim.near + claim.within)]
    # Rounded, so that 85.3 − 85.0 is at most 0.3.
    ends = [
        [test(round(end, 9), round(bound, 9)) for end in (value.low, value.high)]
        for test, bound in tests
        if bound is not None
    ]
    if not all(map(any, ends)):
        return False
    return True if all(map(all, ends)) else None


def _mean(claim: Claim, values: list[Range]) -> Range:
    def mean(ends: list[float]) -> float:
        if not _is_ratio(claim):
            return fmean(ends)
        return math.exp(fmean(map(math.log, ends))) if all(ends) else 0

    return Range(mean([value.low for value in values]), mean([value.high for value in values]))


def _spell(claim: Claim, value: Range) -> str:
    lead = "{:+z.2f}" if claim.against or claim.source else "{:.2f}"
    spell = lead.format if claim.measure in ACCURACIES else significant
    if value.low == value.high:
        return spell(value.low)
    if claim.measure in ACCURACIES or (value.low, value.high) == (0, math.inf):
        return "unknown"
    return f"≥ {spell(value.low)}" if value.high == math.inf else f"≤ {spell(value.high)}"


def judge(claim: Claim, run: Run) -> Verdict:
    comparisons = list(_comparisons(claim, run))
    if claim.average:
        mean = _mean(claim, [comparison.value for comparison in comparisons])
        finding = f"The mean is {_spell(claim, mean)}."
        known = [value for _, _, value in comparisons if value.low == value.high]
        if 0 < len(known) < len(comparisons):
            partial = _spell(claim, _mean(claim, known))
            finding += f" That of the {len(known)} known values of {len(comparisons)} is {partial}."
        return Verdict(claim, _meets(claim, mean), finding, comparisons)

    answers = [{_meets(claim, c.value) for c in comparisons if c.dataset == name} for name in claim.datasets]
    met = answers.count({True})
    missed = sum(False in answer for answer in answers)
    total = len(answers)
    needed = claim.sets or len(answers)
    held = True if met >= needed else False if total - missed < needed else None
    rest = {"missed": missed, "unknown": total - met - missed}
    finding = f"Met on {met} of {total}" + "".join(f", {word} on {n}" for word, n in rest.items() if n) + "."
    if len(comparisons) == 1:
        finding = f"The value is {_spell(claim, comparisons[0].value)}."
    return Verdict(claim, held, finding, comparisons)


def _rule(claim: Claim) -> str:
    value = _MEASURES[claim.measure]
    if _is_ratio(claim):
        value = f"the ratio of {value}"
    elif claim.measure in ACCURACIES and (claim.against or claim.source):
        value = f"the lead in {value}"
    bounds = {name.replace("_", " "): getattr(claim, name) for name in _BOUNDS}
    if claim.within is not None:
        bounds[f"within {claim.within:g} of"] = claim.near
    condition = " and ".join(f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None)
    scope = f"on {claim.sets} or more of the sets" if claim.sets else "on every set"
    if claim.average:
        scope = "in geometric mean" if _is_ratio(claim) else "on average"
    return f"Rule: {value} is {condition} {scope}."


def _evidence(number: int, verdict: Verdict) -> Table:
    claim = verdict.claim
    headings = ["Data set", "Methods", "Figures", "Value", "Met"][: 4 if claim.average else 5]
    rows = [
        [dataset, methods, value.basis, _spell(claim, value), _ANSWERS[_meets(claim, value)]][: len(headings)]
        for dataset, methods, value in verdict.comparisons
    ]
    title = f"Claim {number}: {_VERDICTS[verdict.held]}"
    caption = f"{claim.says} {_rule(claim)} {verdict.finding}"
    return Table(title, caption, headings, [list(map(TableCell, row)) for row in rows], text_columns=2)


def claim_tables(run: Run) -> list[Table]:
    """The verdicts, then each claim's figures. Empty if the config states no claim."""
    verdicts = [judge(Claim.model_validate(claim), run) for claim in run.manifest.config.get("claims") or []]
    if not verdicts:
        return []
    rows = []
    for number, (claim, held, finding, _) in enumerate(verdicts, 1):
        ruling = TableCell(_VERDICTS[held], bold=held is not None)
        rows.append([TableCell(str(number)), TableCell(claim.says), ruling, TableCell(finding)])
    caption = "A claim is not testable here if a missing or capped result could change its verdict."
    overview = Table("Verdicts", caption, ["No.", "Claim", "Verdict", "Finding"], rows, text_columns=4)
    return [overview, *(_evidence(number, verdict) for number, verdict in enumerate(verdicts, 1))]
