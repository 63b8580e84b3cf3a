"""The tables of times and passes."""

import re
from collections.abc import Iterable
from functools import partial

from svmbench.report.crosstab import Facet, for_scripts, plain_values, side_by_side
from svmbench.report.facets import CAPPED, footnotes, official_footnotes, published_facets
from svmbench.report.formats import Sheet, TableCell
from svmbench.report.index import IndexedRun
from svmbench.report.text import significant
from svmbench.results.records import NOT_THE_LIBRARYS, Outcome

# Records keep their notes as sentences. These words mark those on the search or the score, and not the refit.
_NOT_OF_THE_REFIT = re.compile(r"\b(search(ed)?|grid|cells?|CV accuracy|F1)\b", re.IGNORECASE)
_TRAINING = (
    "One cold fit at the chosen parameters, with its feature map or kernel and without compilation. "
    "The fastest converged fit that was measured on each data set is in bold."
)
_PREDICTION = "The final model on the scored rows. The fastest converged model on each data set is in bold."
_PASSES = (
    "Official: LIBLINEAR's passes over the data, or LIBSVM's steps. Ours: the passes of svmbench's own "
    "coordinate descent under LIBLINEAR's stopping rule. A capped count is a lower bound (≥)."
)


def _seconds(seconds: float | None, notes: tuple[str, ...], competes: bool, prefix: str = "") -> TableCell:
    if seconds is None:
        return TableCell("–", notes=notes)
    return TableCell(prefix + significant(seconds), seconds, notes, merit=-seconds if competes else None)


def _measured(field: str, outcome: Outcome) -> TableCell | None:
    seconds = getattr(outcome, field)
    # A row that did not finish gets a dash and a footnote, in the training table only.
    if seconds is None and (field != "train_seconds" or outcome.status == "ok"):
        return None
    notes = footnotes(outcome)
    if seconds is None or field == "search_seconds":
        return _seconds(seconds, notes, competes=False)
    converged = outcome.refit_converged
    if converged is None:  # format 1 does not record which of a row's fits was capped
        converged = outcome.status != "not_converged"
    notes = tuple(note for note in notes if note != CAPPED and not _NOT_OF_THE_REFIT.search(note))
    if field == "predict_seconds" and NOT_THE_LIBRARYS in outcome.notes:
        notes += (NOT_THE_LIBRARYS,)
    return _seconds(seconds, notes if converged else (CAPPED, *notes), competes=converged)


def _official(field: str, outcome: Outcome) -> TableCell | None:
    official = outcome.official
    if not official or (getattr(official, field) is None and official.status == "ok"):
        return None
    bound = "≥ " if official.status == "timeout" else ""
    return _seconds(getattr(official, field), official_footnotes(official), official.status == "ok", bound)


def _native(outcomes: Iterable[Outcome]) -> str:
    return "native" if any(outcome.official for outcome in outcomes) else ""


def _engines(field: str, key: str) -> list[Facet]:
    return [
        Facet(key, _native, partial(_measured, field)),
        Facet(f"official {key}".strip(), "official", partial(_official, field)),
    ]


def _passes(count: int | None, complete: bool | None) -> TableCell | None:
    return None if count is None else TableCell(f"{'' if complete else '≥ '}{count:,}", count)


def official_passes(outcome: Outcome) -> TableCell | None:
    refit = outcome.official
    return _passes(refit.iterations, refit.status == "ok") if refit else None


def own_passes(outcome: Outcome) -> TableCell | None:
    refit = outcome.official
    return _passes(refit.own_passes, refit.own_passes_converged) if refit else None


def timing_sheet(run: IndexedRun) -> Sheet:
    training = [
        *_engines("train_seconds", ""),
        *published_facets(run, "train_seconds", ","),
        for_scripts("status", lambda outcome: outcome.status),
        for_scripts("official status", lambda outcome: outcome.official.status if outcome.official else None),
    ]
    prediction = _engines("predict_seconds", "predict")
    search = [Facet("search", "", partial(_measured, "search_seconds"))]
    passes = [
        Facet("official iterations", "official", official_passes),
        Facet("own passes", "ours", own_passes),
    ]
    tables = [
        side_by_side(run, "Training time (s)", _TRAINING, training),
        side_by_side(run, "Prediction time (s)", _PREDICTION, prediction),
        side_by_side(run, "Search time (s)", "Every fit of the search, summed over the workers.", search),
        side_by_side(run, "Passes", _PASSES, passes),
    ]
    return Sheet(tables, plain_values(run, training, prediction, search, passes))
