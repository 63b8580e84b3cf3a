"""A run's tables, each in CSV, Markdown and LaTeX."""

from pathlib import Path

from svmbench.report.accuracy import score_sheet, score_tables
from svmbench.report.cohorts import cohorts
from svmbench.report.exports import cell_rows, prediction_rows, summary_rows
from svmbench.report.formats import Sheet, Table, TableCell, to_markdown, write_csv, write_sheet
from svmbench.report.index import IndexedRun, base_name, grouped
from svmbench.report.text import AXES
from svmbench.report.timing import timing_sheet
from svmbench.results.records import DatasetInfo, Run

_MOST_SETS_PRINTED = 12  # sets or levels; with more, all the tables would fill several screens


def _levels(infos: list[DatasetInfo]) -> TableCell:
    axes = {axis: dict.fromkeys(info.level[axis] for info in infos) for axis in infos[0].level}
    lines = [f"{AXES[axis]} {', '.join(f'{value:.10g}' for value in axes[axis])}" for axis in axes]
    return TableCell(";\n".join(lines))


def _data_sheet(run: IndexedRun) -> Sheet:
    """A line for each of the config's data sets, with the most training rows that any of its levels has."""
    headings = ["Data set", "Training rows", "Test rows", "Features", "Classes", "Non-zeros a row"]
    keys = ["dataset", "credit", "train_rows", "test_rows", "features", "classes", "mean_nonzeros"]
    values = []
    rows = []
    for name, infos in grouped(run.datasets.values(), base_name).items():
        info = max(infos, key=lambda level: level.train_rows or 0)
        classes = TableCell.of(len(info.classes) or None, ",")
        shape = [
            *(TableCell.of(count or None, ",") for count in (info.train_rows, info.test_rows, info.features)),
            classes if info.task == "classification" else TableCell(info.task),
            TableCell.of(info.mean_nonzeros, ",.1f"),
        ]
        values.append([name, info.credit, *(cell.value for cell in shape)])
        # The credit is a footnote, since a column of them would be too wide for print.
        notes = tuple(filter(None, (info.credit, "" if info.fingerprint else "Not loaded in this run.")))
        row = [TableCell(name, notes=notes), *shape]
        rows.append([*row, _levels(infos)] if run.has_levels else row)
    table = Table("Data sets", "", [*headings, "Levels"] if run.has_levels else headings, rows)
    return Sheet([table], [keys, *values])


def build_sheets(run: IndexedRun) -> dict[str, Sheet]:
    sheets = {"data": _data_sheet(run), "accuracy": score_sheet(run), "timing": timing_sheet(run)}
    return {name: Sheet([t for t in tables if t.rows], values) for name, (tables, values) in sheets.items()}


def write_tables(stored: Run, folder: Path, *, raw: bool = True) -> str:
    """Write every table, with each grid cell and prediction if `raw`. Return the Markdown to print."""
    run = IndexedRun(stored)
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(folder / "summary.csv", summary_rows(run))
    pages = {}
    for name, sheet in build_sheets(run).items():
        pages[name] = write_sheet(sheet, folder / name, stored.manifest.name)
    if raw:
        write_csv(folder / "cells.csv", cell_rows(run), is_safe=True)
        write_csv(folder / "predictions.csv", prediction_rows(run), is_safe=True)
    if len(run.datasets) <= _MOST_SETS_PRINTED:
        return f"{pages['accuracy']}\n{pages['timing']}"
    tables = (table for metric, levels in cohorts(run).items() for table in score_tables(run, levels, metric))
    scores = [to_markdown(table) for table in tables if table.rows]
    return "\n".join([*scores, "The other tables are in accuracy.md and timing.md.\n"])
