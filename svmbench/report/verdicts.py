"""The verdicts on a config's claims, in words and tables."""

import math

from svmbench.config.claims import ACCURACIES, Claim
from svmbench.report.comparisons import interval
from svmbench.report.formats import Table, TableCell
from svmbench.report.index import IndexedRun, grouped
from svmbench.report.judging import BOUNDS, Ruling, Verdict, judge, lacks_room, rule
from svmbench.report.measures import Estimate
from svmbench.report.text import significant, spoken

_ON_A_SET = {
    Ruling.HELD: "met",
    Ruling.NOT_HELD: "missed",
    Ruling.NO_DIFFERENCE: "no detectable difference",
    Ruling.TOO_CLOSE: "too close to call",
    Ruling.UNTESTABLE: "unknown",
}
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
_CAPTION = (
    "A claim is held, or not held, if the whole interval in brackets meets its rule, or misses it. "
    "Otherwise there is no detectable difference if the interval allows the methods to be equal, and it is "
    "too close to call if not. A claim is not testable here if a missing or capped result could change its "
    "verdict, or if the data leave no room for its lead."
)


def _number(claim: Claim, value: float) -> str:
    if claim.measure not in ACCURACIES:
        return significant(value)
    return f"{value:+z.2f}" if claim.against or claim.source else f"{value:.2f}"


def _spell(claim: Claim, estimate: Estimate) -> str:
    low, high, *_ = estimate
    if estimate.known:
        ends = (_number(claim, end) for end in interval(claim, estimate))
        return _number(claim, low) + (" ({} to {})".format(*ends) if estimate.noise else "")
    if claim.measure in ACCURACIES or (low, high) == (0, math.inf):
        return "unknown"
    return f"≥ {_number(claim, low)}" if high == math.inf else f"≤ {_number(claim, high)}"


def _described(claim: Claim, subject: str, estimate: Estimate) -> str:
    cause = f" ({estimate.cause})" if estimate.cause else ""
    bare = ", with no interval" if claim.is_lead and estimate.known and not estimate.noise else ""
    text = f"{subject} is {_spell(claim, estimate)}{cause}{bare}."
    if len(estimate.by_repeat) > 1:
        least, most = (_number(claim, end(estimate.by_repeat)) for end in (min, max))
        text += f" Its {len(estimate.by_repeat)} repeats give {least} to {most}."
    if lacks_room(claim, estimate):
        text += f" The data leave room for a lead of only {max(estimate.room, 0):.2f}."
    return text


def _tally(verdict: Verdict) -> str:
    """How many sets meet the claim, and which do not."""
    causes = {
        one.named: one.estimate.cause or "no room for the lead"
        for one in verdict.comparisons
        if rule(verdict.claim, one.estimate) == Ruling.UNTESTABLE
    }
    rulings = list(verdict.by_set.values())
    parts = [f"Met on {rulings.count(Ruling.HELD)} of {len(rulings)}"]
    for ruling, words in _ON_A_SET.items():
        names = [name for name, found in verdict.by_set.items() if found == ruling]
        listed = ", ".join(names)
        if ruling == Ruling.UNTESTABLE:
            alike = sorted(grouped(names, causes.__getitem__).items())
            listed = "; ".join(f"{', '.join(group)}: {cause}" for cause, group in alike)
        if names and ruling != Ruling.HELD:
            parts.append(f"{words} on {len(names)} ({listed})")
    return ", ".join(parts) + "."


def finding(verdict: Verdict) -> str:
    if (rest := verdict.on_those_run) and rest.mean:
        return _described(verdict.claim, "On the sets that were run, the mean", rest.mean)
    if verdict.mean:
        return _described(verdict.claim, "The mean", verdict.mean)
    if len(verdict.comparisons) == 1:
        return _described(verdict.claim, "The value", verdict.comparisons[0].estimate)
    return _tally(verdict)


def outcome_words(verdict: Verdict) -> str:
    """The ruling, and what the data sets that were run say if the others leave it open."""
    if not (rest := verdict.on_those_run):
        return verdict.ruling.value
    count = len(rest.claim.datasets)
    where = f"the {count} sets that were run" if count > 1 else "the one set that was run"
    needed = f" (needing {rest.claim.sets})" if rest.claim.sets else ""
    ruling = "still open" if rest.ruling == Ruling.UNTESTABLE else rest.ruling
    return f"{verdict.ruling}; on {where}{needed}, {ruling}"


def _rule(claim: Claim) -> str:
    value = _MEASURES[claim.measure]
    if claim.is_ratio:
        value = f"the ratio of {value}"
    elif claim.is_lead or claim.source:
        value = f"the lead in {value}"
    bounds = {spoken(name): getattr(claim, name) for name in BOUNDS}
    if claim.within is not None:
        bounds[f"within {claim.within:g} of"] = claim.near
    condition = " and ".join(f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None)
    scope = f"on {claim.sets} or more of the sets" if claim.sets else "on every set"
    if claim.average:
        scope = "in geometric mean" if claim.is_ratio else "on average"
    return f"{value} is {condition} {scope}"


def _uncertainty(verdict: Verdict) -> str:
    estimates = [verdict.mean] if verdict.mean else [one.estimate for one in verdict.comparisons]
    methods = dict.fromkeys(estimate.noise.method for estimate in estimates if estimate.noise)
    text = [f"Allowed for noise: {method}." for method in methods]
    if any(estimate.known and not estimate.noise for estimate in estimates):
        text.append("A value with no interval is judged as it was measured.")
    return " ".join(text)


def _table(title: str, caption: str, headings: list[str], rows: list[list[str]], text_columns: int) -> Table:
    cells = [[TableCell(text) for text in row[: len(headings)]] for row in rows]
    return Table(title, caption, headings, cells, text_columns=text_columns)


def _evidence(number: int, verdict: Verdict) -> Table:
    claim = verdict.claim
    headings = ["Data set", "Methods", "Figures", "Value", "Rule"][: 4 if claim.average else 5]
    rows = [
        [info.name, methods, estimate.basis, _spell(claim, estimate), _ON_A_SET[rule(claim, estimate)]]
        for _, info, methods, estimate in verdict.comparisons
    ]
    uncertainty = _uncertainty(verdict.on_those_run or verdict)
    caption = f"{claim.says} Rule: {_rule(claim)}. {finding(verdict)} {uncertainty}"
    return _table(f"Claim {number}: {outcome_words(verdict)}", caption, headings, rows, 2)


def _readings(number: int, readings: dict[str, Verdict]) -> Table:
    rows = [[name, _rule(one.claim), outcome_words(one), finding(one)] for name, one in readings.items()]
    return _table(f"Claim {number}: other readings", "", ["Reading", "Rule", "Verdict", "Finding"], rows, 4)


def _survival(verdict: Verdict, readings: dict[str, Verdict]) -> str:
    if not readings:
        return ""
    if all(outcome_words(one) == Ruling.UNTESTABLE for one in (verdict, *readings.values())):
        return "None is testable either."
    changed = [
        f"{name}: {outcome_words(other).removeprefix(f'{verdict.ruling}; ')}."
        for name, other in readings.items()
        if outcome_words(other) != outcome_words(verdict)
    ]
    return " ".join([f"Survives {len(readings) - len(changed)} of {len(readings)}.", *changed])


def claim_tables(run: IndexedRun) -> list[Table]:
    """The verdicts, then each claim's figures and other readings. Empty if the config states no claim."""
    claims = [Claim.model_validate(claim) for claim in run.config.get("claims") or []]
    headings = ["No.", "Claim", "Verdict", "Finding"]
    if any(claim.readings for claim in claims):
        headings.append("Other readings")
    rows = []
    details = []
    for number, claim in enumerate(claims, 1):
        verdict = judge(claim, run)
        readings = {name: judge(claim.read_as(name), run) for name in claim.readings}
        ruling = TableCell(outcome_words(verdict), bold=verdict.ruling in (Ruling.HELD, Ruling.NOT_HELD))
        findings = map(TableCell, (finding(verdict), _survival(verdict, readings)))
        rows.append([TableCell(str(number)), TableCell(claim.says), ruling, *findings][: len(headings)])
        details.append(_evidence(number, verdict))
        if readings:
            details.append(_readings(number, readings))
    return [Table("Verdicts", _CAPTION, headings, rows, text_columns=len(headings)), *details] if rows else []
