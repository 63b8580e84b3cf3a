"""What the accuracy and timing tables share: footnotes, and published figures beside ours."""

from collections.abc import Callable
from functools import partial

from svmbench.config.claims import Published
from svmbench.report.cohorts import varied_axes
from svmbench.report.crosstab import Facet
from svmbench.report.formats import TableCell
from svmbench.results.records import NOT_THE_LIBRARYS, Official, Outcome, Run

STATUS_NOTES = {
    "not_converged": "Not converged: the fit stopped before it reached its tolerance.",
    "timeout": "Stopped at the time limit.",
    "skipped": "Not run.",
    "unavailable": "The data set could not be had.",
    "failed": "The task failed.",
}


def spoken(name: str) -> str:
    return name.replace("_", " ")


def footnotes(outcome: Outcome) -> tuple[str, ...]:
    notes = [note for note in outcome.notes if note != NOT_THE_LIBRARYS]  # which marks only that time
    # With any other status, the row's own notes give the cause.
    if outcome.status == "not_converged" or (outcome.status != "ok" and not notes):
        notes.insert(0, STATUS_NOTES[outcome.status])
    if outcome.unconverged_cells:
        notes.append("Some grid cells stopped unconverged: summary.csv counts them.")
    return tuple(notes)


def official_footnotes(official: Official) -> tuple[str, ...]:
    note = official.note or STATUS_NOTES.get(official.status)
    return (note[0].upper() + note[1:],) if note else ()


def for_scripts(key: str, value: Callable[[Outcome], float | str | None]) -> Facet:
    """A facet that only the CSV holds."""
    return Facet(key, None, lambda outcome: TableCell.of(value(outcome)))


def published(run: Run, measure: str) -> dict[tuple[str, str, str], tuple[float, str]]:
    """Each published figure with its note, by source, method and data set."""
    entries = map(Published.model_validate, run.manifest.config.get("published") or [])
    return {
        (entry.source, entry.method, dataset): (figure, entry.note)
        for entry in entries
        for dataset, figure in getattr(entry, measure).items()
    }


def published_facets(run: Run, measure: str, spell: Callable[[float], str]) -> list[Facet]:
    """One facet for each source, under that source's name."""
    figures = published(run, measure)
    # A published figure stands beside no level but the one without noise, and on no learning curve.
    plain = {
        info.name: info.base or info.name
        for info in run.manifest.datasets
        if not any(value for axis, value in info.level.items() if axis != "train_rows")
        and "train_rows" not in varied_axes(i for i in run.manifest.datasets if i.base == info.base)
    }

    def figure(source: str, outcome: Outcome) -> TableCell | None:
        value, note = figures.get((source, outcome.method, plain.get(outcome.dataset, "")), (None, ""))
        return (
            None if value is None else TableCell(spell(value), value, (f"{source}: {note}",) if note else ())
        )

    sources = dict.fromkeys(source for source, _, _ in figures)
    return [Facet(f"published ({source})", source, partial(figure, source)) for source in sources]
