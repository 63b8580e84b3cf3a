"""A table as a reader sees it, and the files that it is written to."""

import csv
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from tabulate import tabulate

from svmbench.files import replacing_text, write_text
from svmbench.report.text import file_stem, latex, markdown, slug, spreadsheet

_LINES_A_PAGE = 34  # of the 45 on a page of LaTeX's article class, which leaves room for a caption
_LATEX_FLOAT = Template(Path(__file__).with_name("table.tex").read_text("utf-8"))


class TableCell(NamedTuple):
    text: str = ""  # plain; each format escapes it, and may break it at a newline
    value: Any = None  # what a CSV holds
    notes: tuple[str, ...] = ()
    bold: bool = False
    merit: float | None = None  # higher is better; None for a cell that may not be called the best

    @classmethod
    def of(cls, value: float | str | None, spec: str = "") -> "TableCell":
        """A value and its text under a format specification. The cell is blank for None."""
        return cls() if value is None else cls(format(value, spec), value)

    def __bool__(self) -> bool:
        """False for a blank cell."""
        return bool(self.text) or self.value is not None


def with_best_in_bold(cells: Sequence[TableCell]) -> list[TableCell]:
    """Of two or more cells with a merit, mark the best. Figures that read the same tie."""
    rivals = [cell for cell in cells if cell.merit is not None]
    if len(rivals) < 2:
        return list(cells)
    best = max(rivals, key=attrgetter("merit")).text.split()[0]  # the figure without its spread
    return [cell._replace(bold=cell in rivals and cell.text.split()[0] == best) for cell in cells]


class Table(NamedTuple):
    title: str
    caption: str
    headings: list[str]
    rows: list[list[TableCell]]
    subheadings: Sequence[str] = ()  # under the headings, which then span their equal neighbours
    text_columns: int = 1  # the leading columns, which are set flush left
    footer: Sequence[list[TableCell]] = ()  # lines that sum up the rows

    @property
    def footnotes(self) -> list[str]:
        return list(dict.fromkeys(note for row in self.rows for cell in row for note in cell.notes))

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each heading and the number of columns under it."""
        if not self.subheadings:
            return [(heading, 1) for heading in self.headings]
        return [(heading, len(list(run))) for heading, run in groupby(self.headings)]

    def marks(self, cell: TableCell) -> str:
        numbers = sorted({self.footnotes.index(note) + 1 for note in cell.notes})
        return f"[{','.join(map(str, numbers))}]" if numbers else ""


class Sheet(NamedTuple):
    """Tables that share a file, and their plain values as the rows of a CSV file."""

    tables: list[Table]
    values: Sequence[Sequence[Any]]


def to_markdown(table: Table) -> str:
    def show(cell: TableCell) -> str:
        text = markdown(cell.text)
        return f"{f'**{text}**' if cell.bold else text} {table.marks(cell)}".strip()

    below = table.subheadings or [""] * len(table.headings)
    headings = [markdown(f"{top} {bottom}") for top, bottom in zip(table.headings, below, strict=True)]
    align = ["left" if column < table.text_columns else "right" for column in range(len(headings))]
    rows = [[show(cell) for cell in row] for row in (*table.rows, *table.footer)]
    grid = tabulate(rows, headings, "pipe", disable_numparse=True, colalign=align) if rows else ""
    notes = "\n".join(f"- [{number}] {markdown(note)}" for number, note in enumerate(table.footnotes, 1))
    parts = (f"## {markdown(table.title)}", markdown(table.caption), grid, notes)
    return "\n\n".join(filter(None, parts)) + "\n"


def to_latex(table: Table, label: str = "") -> str:
    """Floats of at most a page each, which need the packages booktabs and graphicx."""
    if not table.rows:
        return latex(f"{table.title}. {table.caption}") + "\n"
    n_rows = max(1, _LINES_A_PAGE // max(cell.text.count("\n") + 1 for row in table.rows for cell in row))
    if len(table.rows) <= n_rows:
        return _latex_float(table, label)
    page = table._replace(rows=table.rows[:n_rows], footer=())
    rest = table._replace(rows=table.rows[n_rows:], caption="Continued.")
    return _latex_float(page, label) + to_latex(rest)


def _latex_float(table: Table, label: str) -> str:
    def show(cell: TableCell) -> str:
        lines = [latex(line) for line in cell.text.splitlines()]
        stacked = r"\begin{tabular}[t]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"
        text = stacked if len(lines) > 1 else "".join(lines)
        marks = rf"\textsuperscript{{{table.marks(cell)}}}" if cell.notes else ""
        return (rf"\textbf{{{text}}}" if cell.bold else text) + marks

    def line(fields: Iterable[str]) -> str:
        return " & ".join(fields) + r" \\"

    head = [line(map(latex, table.subheadings or table.headings))]
    if table.subheadings:
        rules = ""
        first = 1
        for _, width in table.spans:
            rules += rf"\cmidrule(lr){{{first}-{first + width - 1}}}" if first > table.text_columns else ""
            first += width
        spanning = (rf"\multicolumn{{{width}}}{{c}}{{{latex(heading)}}}" for heading, width in table.spans)
        head = [line(spanning), rules, *head]
    parts = ["\n".join(line(map(show, row)) for row in rows) for rows in (table.rows, table.footer) if rows]
    return _LATEX_FLOAT.substitute(
        caption=latex(f"{table.title}. {table.caption}"),
        label=f"\n\\label{{{label}}}" if label else "",
        columns=("l" * table.text_columns).ljust(len(table.headings), "r"),
        head="\n".join(head),
        rows="\n\\midrule\n".join(parts),
        notes="".join(f"{{[{n}]}} {latex(note)}\\par\n" for n, note in enumerate(table.footnotes, 1)),
    )


def write_csv(path: Path, rows: Iterable[Iterable[Any]], *, is_safe: bool = False) -> None:
    """`is_safe` says that the rows' text has already been through `spreadsheet`."""
    if not is_safe:
        rows = ([spreadsheet(field) if isinstance(field, str) else field for field in row] for row in rows)
    with replacing_text(path) as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def write_sheet(sheet: Sheet, stem: Path, study: str) -> str:
    """Write the sheet as CSV, Markdown and LaTeX, and return the Markdown."""
    write_csv(stem.with_suffix(".csv"), sheet.values)
    page = "\n".join(map(to_markdown, sheet.tables))
    write_text(stem.with_suffix(".md"), page)
    # A label holds the study's name, so that one paper can take in the tables of several.
    floats = [to_latex(table, f"tab:{file_stem(study)}:{slug(table.title)}") for table in sheet.tables]
    write_text(stem.with_suffix(".tex"), "\n".join(["% Needs booktabs and graphicx.", *floats]))
    return page
