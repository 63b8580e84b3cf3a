"""A table as a reader sees it, and the files that it is written to."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from string import Template
from typing import Any

from tabulate import tabulate

from svmbench.files import replacing_text
from svmbench.report.text import latex, markdown, spreadsheet

_LINES_A_PAGE = 34  # of the 45 on a page of LaTeX's article class, which leaves room for a caption
_LATEX_FLOAT = Template(Path(__file__).with_name("table.tex").read_text("utf-8"))


@dataclass(frozen=True)
class TableCell:
    text: str = ""  # plain; each format escapes it, and may break it at a newline
    value: float | str | None = None  # what a CSV holds
    notes: tuple[str, ...] = ()
    bold: bool = False
    competes: bool = True  # whether it may be called the best

    @classmethod
    def of(cls, value: float | str | None, spec: str = "") -> "TableCell":
        """A value and its text under a format specification. The cell is blank for None."""
        return cls() if value is None else cls(format(value, spec), value)

    def __bool__(self) -> bool:
        """False for a blank cell."""
        return bool(self.text) or self.value is not None


@dataclass(frozen=True)
class Table:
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
    page = replace(table, rows=table.rows[:n_rows], footer=())
    rest = replace(table, rows=table.rows[n_rows:], caption="Continued.")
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


@contextmanager
def csv_writer(path: Path) -> Iterator[Any]:
    """A writer whose caller passes text through `spreadsheet`."""
    with replacing_text(path) as file:
        yield csv.writer(file, lineterminator="\n")


def write_csv(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    with csv_writer(path) as writer:
        writer.writerows([spreadsheet(v) if isinstance(v, str) else v for v in row] for row in rows)
