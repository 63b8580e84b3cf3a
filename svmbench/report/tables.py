"""A run's tables, each in CSV, Markdown and LaTeX."""

from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from svmbench.files import write_text
from svmbench.report import accuracy, exports, timing
from svmbench.report.cohorts import by_base
from svmbench.report.crosstab import Crosstab
from svmbench.report.formats import Table, TableCell, to_latex, to_markdown, write_csv
from svmbench.report.text import AXES, file_stem, slug
from svmbench.results.records import DatasetInfo, Run

_MOST_SETS_PRINTED = 12  # sets or levels; with more, all the tables would fill several screens


class Sheet(NamedTuple):
    """Tables that share a file, and their plain values."""

    tables: list[Table]
    values: list[list[Any]]


def _levels(infos: list[DatasetInfo]) -> TableCell:
    axes = {axis: dict.fromkeys(info.level[axis] for info in infos) for axis in infos[0].level}
    lines = [f"{AXES[axis]} {', '.join(f'{value:.10g}' for value in axes[axis])}" for axis in axes]
    return TableCell(";\n".join(lines))


def _data_row(name: str, infos: list[DatasetInfo]) -> list[TableCell]:
    """Levels differ only in their training rows, of which the most are shown."""
    info = max(infos, key=lambda level: level.train_rows or 0)
    counts = (info.train_rows, info.test_rows, info.features)
    classes = TableCell.of(len(info.classes) or None, ",")
    notes = (info.credit, "" if info.fingerprint else "Not loaded in this run.")
    return [
        TableCell(name, name, tuple(filter(None, notes))),
        TableCell.of(info.credit),
        *(TableCell.of(count or None, ",") for count in counts),
        classes if info.task == "classification" else TableCell(info.task),
        TableCell.of(info.mean_nonzeros, ",.1f"),
    ]


def _data_sheet(run: Run) -> Sheet:
    headings = ["Data set", "Training rows", "Test rows", "Features", "Classes", "Non-zeros a row"]
    keys = ["dataset", "credit", "train_rows", "test_rows", "features", "classes", "mean_nonzeros"]
    sets = by_base(run.manifest.datasets)
    rows = [_data_row(name, infos) for name, infos in sets.items()]
    values: list[list[Any]] = [keys, *([cell.value for cell in row] for row in rows)]
    rows = [[name, *shape] for name, _, *shape in rows]  # a column of credits would be too wide for print
    if any(info.level for info in run.manifest.datasets):
        headings.append("Levels")
        rows = [[*row, _levels(infos)] for row, infos in zip(rows, sets.values(), strict=True)]
    return Sheet([Table("Data sets", "", headings, rows)], values)


def _values(crosstabs: list[Crosstab]) -> list[list[Any]]:
    names = [[name] for name in ("dataset", *crosstabs[0].datasets)]
    return [list(chain(*parts)) for parts in zip(names, *(tab.values() for tab in crosstabs), strict=True)]


def build_sheets(run: Run) -> dict[str, Sheet]:
    scores, crosstabs = accuracy.score_tables(run)
    builders = (timing.training_table, timing.prediction_table, timing.search_table, timing.passes_table)
    times = [build(run) for build in builders]
    sheets = {
        "data": _data_sheet(run),
        "accuracy": Sheet(scores, _values(crosstabs)),
        "timing": Sheet([crosstab.side_by_side() for crosstab in times], _values(times)),
    }
    return {name: Sheet([t for t in tables if t.rows], values) for name, (tables, values) in sheets.items()}


def write_typeset(tables: list[Table], stem: Path, study: str) -> str:
    """Write the tables as Markdown and as LaTeX, and return the Markdown."""
    page = "\n".join(map(to_markdown, tables))
    write_text(stem.with_suffix(".md"), page)
    # A label holds the study's name, so that one paper can take in the tables of several.
    floats = [to_latex(table, f"tab:{file_stem(study)}:{slug(table.title)}") for table in tables]
    write_text(stem.with_suffix(".tex"), "\n".join(["% Needs booktabs and graphicx.", *floats]))
    return page


def write_tables(run: Run, folder: Path, *, raw: bool = True) -> str:
    """Write every table, with each grid cell and prediction if `raw`. Return the Markdown to print."""
    folder.mkdir(parents=True, exist_ok=True)
    exports.write_summary(run, folder)
    pages = {}
    for name, (tables, values) in build_sheets(run).items():
        write_csv(folder / f"{name}.csv", values)
        pages[name] = write_typeset(tables, folder / name, run.manifest.name)
    if raw:
        exports.write_cells(run, folder)
        exports.write_predictions(run, folder)
    if len(run.manifest.datasets) > _MOST_SETS_PRINTED:
        scores = [to_markdown(table) for table in accuracy.score_tables(run, brief=True)[0] if table.rows]
        return "\n".join([*scores, "The other tables are in accuracy.md and timing.md.\n"])
    return f"{pages['accuracy']}\n{pages['timing']}"
