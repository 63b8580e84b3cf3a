"""What the tables of scores and of times share: footnotes, and published figures beside ours."""

from functools import partial

from svmbench.report.crosstab import Facet
from svmbench.report.formats import TableCell
from svmbench.report.index import IndexedRun
from svmbench.results.records import NOT_THE_LIBRARYS, Official, Outcome

CAPPED = "Not converged: the fit stopped before it reached its tolerance."
_STATUS_NOTES = {
    "not_converged": CAPPED,
    "timeout": "Stopped at the time limit.",
    "skipped": "Not run.",
    "unavailable": "The data set could not be had.",
    "failed": "The task failed.",
}


def footnotes(outcome: Outcome) -> tuple[str, ...]:
    notes = [note for note in outcome.notes if note != NOT_THE_LIBRARYS]  # that one is for prediction times
    # A row that was stopped, skipped or failed usually has a note of its own that gives the cause.
    if outcome.status == "not_converged" or (outcome.status != "ok" and not notes):
        notes.insert(0, _STATUS_NOTES[outcome.status])
    if outcome.unconverged_cells:
        notes.append("Some grid cells stopped unconverged: summary.csv counts them.")
    return tuple(notes)


def official_footnotes(official: Official) -> tuple[str, ...]:
    note = official.note or _STATUS_NOTES.get(official.status)
    return (note[0].upper() + note[1:],) if note else ()


def published_facets(run: IndexedRun, measure: str, spec: str) -> list[Facet]:
    """One facet for each source."""
    figures = run.published(measure)

    def cell(source: str, outcome: Outcome) -> TableCell | None:
        value, note = figures.get((source, outcome.method, outcome.dataset), (None, ""))
        if value is None:
            return None
        return TableCell(format(value, spec), value, (f"{source}: {note}",) if note else ())

    sources = dict.fromkeys(source for source, _, _ in figures)
    return [Facet(f"published ({source})", source, partial(cell, source)) for source in sources]
