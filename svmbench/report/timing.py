"""The tables of times and passes."""

import re
from functools import partial

from svmbench.report.crosstab import Crosstab, Facet
from svmbench.report.facets import STATUS_NOTES, footnotes, for_scripts, official_footnotes, published_facets
from svmbench.report.formats import TableCell
from svmbench.report.text import significant
from svmbench.results.records import NOT_THE_LIBRARYS, Outcome, Run

# Records keep their notes as sentences. These words mark those on the search or the score, and not the refit.
_NOT_OF_THE_REFIT = re.compile(r"\b(search(ed)?|grid|cells?|CV accuracy|F1)\b", re.IGNORECASE)
_CAPPED = STATUS_NOTES["not_converged"]


def _seconds(seconds: float | None, notes: tuple[str, ...], converged: bool, prefix: str = "") -> TableCell:
    text = "–" if seconds is None else prefix + significant(seconds)
    return TableCell(text, seconds, notes, competes=converged)


def _measured(field: str, outcome: Outcome) -> TableCell | None:
    seconds = getattr(outcome, field)
    # A row that did not finish gets a dash and a footnote, in the training table only.
    if seconds is None and (field != "train_seconds" or outcome.status == "ok"):
        return None
    notes = footnotes(outcome)
    # Older records do not say which fit was capped.
    converged = (
        outcome.status != "not_converged" if outcome.refit_converged is None else outcome.refit_converged
    )
    if seconds is not None and field != "search_seconds":
        own = (note for note in notes if note != _CAPPED and not _NOT_OF_THE_REFIT.search(note))
        notes = tuple(own) if converged else (_CAPPED, *own)
    if field == "predict_seconds" and NOT_THE_LIBRARYS in outcome.notes:
        notes += (NOT_THE_LIBRARYS,)
    return _seconds(seconds, notes, converged)


def _official(field: str, outcome: Outcome) -> TableCell | None:
    if not (official := outcome.official):
        return None
    if getattr(official, field) is None and official.status == "ok":
        return None
    bound = "≥ " if official.status == "timeout" else ""
    return _seconds(getattr(official, field), official_footnotes(official), official.status == "ok", bound)


def _engines(run: Run, field: str, key: str) -> list[Facet]:
    refitted = {outcome.method for outcome in run.outcomes if outcome.official}
    return [
        Facet(key, lambda row: "native" if row.method in refitted else "", partial(_measured, field), min),
        Facet(f"official {key}".strip(), "official", partial(_official, field), min),
    ]


def training_table(run: Run) -> Crosstab:
    caption = (
        "One cold fit at the chosen parameters, with its feature map or kernel and without compilation. "
        "The fastest converged fit that was measured on each data set is in bold."
    )
    facets = [
        *_engines(run, "train_seconds", ""),
        *published_facets(run, "train_seconds", "{:,}".format),
        for_scripts("status", lambda outcome: outcome.status),
        for_scripts("official status", lambda outcome: outcome.official.status if outcome.official else None),
    ]
    return Crosstab(run, "Training time (s)", caption, facets)


def prediction_table(run: Run) -> Crosstab:
    caption = "The final model on the scored rows. The fastest converged model on each data set is in bold."
    return Crosstab(run, "Prediction time (s)", caption, _engines(run, "predict_seconds", "predict"))


def search_table(run: Run) -> Crosstab:
    facet = Facet("search", "", partial(_measured, "search_seconds"))
    return Crosstab(run, "Search time (s)", "Every fit of the search, summed over the workers.", [facet])


def _passes(count: int | None, complete: bool) -> TableCell | None:
    return None if count is None else TableCell(f"{'' if complete else '≥ '}{count:,}", count)


def passes_table(run: Run) -> Crosstab:
    def official(outcome: Outcome) -> TableCell | None:
        refit = outcome.official
        return _passes(refit.iterations, refit.status == "ok") if refit else None

    def ours(outcome: Outcome) -> TableCell | None:
        refit = outcome.official
        return _passes(refit.own_passes, bool(refit.own_passes_converged)) if refit else None

    caption = (
        "Official: LIBLINEAR's passes over the data, or LIBSVM's steps. Ours: the passes of svmbench's own "
        "coordinate descent under LIBLINEAR's stopping rule. A capped count is a lower bound (≥)."
    )
    facets = [Facet("official iterations", "official", official), Facet("own passes", "ours", ours)]
    return Crosstab(run, "Passes", caption, facets)
