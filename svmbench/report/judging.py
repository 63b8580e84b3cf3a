"""Judging a claim. It is held or not held only if neither chance nor a missing result could change that."""

import math
import operator
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from svmbench.config.claims import Claim
from svmbench.report.comparisons import Comparison, comparisons_of, interval, levels, mean_of
from svmbench.report.index import IndexedRun
from svmbench.report.measures import Estimate

BOUNDS = {"above": operator.gt, "below": operator.lt, "at_least": operator.ge, "at_most": operator.le}


class Ruling(StrEnum):
    """Where several comparisons must all meet a claim, the latest of their rulings in this list stands."""

    HELD = "held"
    NO_DIFFERENCE = "no detectable difference"
    TOO_CLOSE = "too close to call"  # the methods differ, but the claim's bound lies inside the interval
    UNTESTABLE = "not testable here"
    NOT_HELD = "not held"


class Verdict(NamedTuple):
    claim: Claim
    ruling: Ruling
    comparisons: list[Comparison]
    mean: Estimate | None  # for a claim about an average
    by_set: dict[str, Ruling]  # for any other
    on_those_run: "Verdict | None"  # if missing data sets leave the claim open


def judge(claim: Claim, run: IndexedRun) -> Verdict:
    comparisons = comparisons_of(claim, run)
    mean = mean_of(claim, comparisons) if claim.average else None
    by_set = {}
    if mean:
        ruling = rule(claim, mean)
    else:
        for name in claim.datasets:
            by_set[name] = _worst([rule(claim, one.estimate) for one in comparisons if one.named == name])
        ruling = _counted(list(by_set.values()), claim.sets or len(by_set))
    on_those_run = _on_those_run(claim, run) if ruling == Ruling.UNTESTABLE else None
    return Verdict(claim, ruling, comparisons, mean, by_set, on_those_run)


def rule(claim: Claim, estimate: Estimate) -> Ruling:
    low, high = interval(claim, estimate)
    meets = _meets(claim, low, high)
    if meets:
        return Ruling.HELD
    if lacks_room(claim, estimate):
        return Ruling.UNTESTABLE
    if meets is False:
        return Ruling.NOT_HELD
    if not estimate.known:
        return Ruling.UNTESTABLE
    equal = 1 if claim.is_ratio else 0
    return Ruling.NO_DIFFERENCE if low <= equal <= high else Ruling.TOO_CLOSE


def lacks_room(claim: Claim, estimate: Estimate) -> bool:
    """Whether the claimed lead is more than any method could have. False if this one detectably trails."""
    if math.isinf(estimate.room) or interval(claim, estimate)[1] < 0:
        return False
    return _meets(claim, -math.inf, max(estimate.room, estimate.high)) is False


def _meets(claim: Claim, low: float, high: float) -> bool | None:
    """True or False if every value from `low` to `high` gives that answer."""
    tests = [(test, getattr(claim, name)) for name, test in BOUNDS.items()]
    if claim.near is not None and claim.within is not None:
        tests += [(operator.ge, claim.near - claim.within), (operator.le, claim.near + claim.within)]
    # Rounded, so that 85.3 − 85.0 is at most 0.3.
    ends = [
        [test(round(end, 9), round(bound, 9)) for end in (low, high)]
        for test, bound in tests
        if bound is not None
    ]
    if not all(map(any, ends)):
        return False
    return True if all(map(all, ends)) else None


def _worst(rulings: Sequence[Ruling]) -> Ruling:
    return max(rulings, key=list(Ruling).index)


def _counted(rulings: list[Ruling], needed: int) -> Ruling:
    if rulings.count(Ruling.HELD) >= needed:
        return Ruling.HELD
    standing = [ruling for ruling in rulings if ruling != Ruling.NOT_HELD]
    return _worst(standing) if len(standing) >= needed else Ruling.NOT_HELD


def _on_those_run(claim: Claim, run: IndexedRun) -> Verdict | None:
    """The same claim on the data sets that could be had, with `sets` in proportion and rounded up."""
    tried = {outcome.dataset for outcome in run.outcomes if outcome.status not in ("unavailable", "skipped")}
    present = [name for name in claim.datasets if any(info.name in tried for info in levels(run, name))]
    if not 0 < len(present) < len(claim.datasets):
        return None
    sets = claim.sets and math.ceil(claim.sets * len(present) / len(claim.datasets))
    return judge(claim.model_copy(update={"datasets": present, "sets": sets}), run)
