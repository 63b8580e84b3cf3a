"""A table as a reader sees it, and the files that it is written to."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from tabulate import tabulate

from svmbench.files import replacing
from svmbench.report.text import latex, markdown, spreadsheet

_ROWS_A_PAGE = 40


@dataclass(frozen=True)
class TableCell:
    text: str = ""  # plain; each format escapes it, and may break it at a newline
    value: float | str | None = None  # what a CSV holds
    notes: tuple[str, ...] = ()
    bold: bool = False
    competes: bool = True  # whether it may be called the best


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    headings: list[str]
    rows: list[list[TableCell]]
    subheadings: Sequence[str] = ()  # under the headings, which then span their equal neighbours
    text_columns: int = 1  # the leading columns, which are set flush left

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
        if not cell.notes:
            return ""
        footnotes = self.footnotes
        return "[" + ",".join(map(str, sorted({footnotes.index(note) + 1 for note in cell.notes}))) + "]"


def to_markdown(table: Table) -> str:
    def show(cell: TableCell) -> str:
        text = markdown(cell.text)
        return f"{f'**{text}**' if cell.bold else text} {table.marks(cell)}".strip()

    below = table.subheadings or [""] * len(table.headings)
    headings = [markdown(f"{top} {bottom}") for top, bottom in zip(table.headings, below, strict=True)]
    align = ["left" if column < table.text_columns else "right" for column in range(len(headings))]
    rows = [[show(cell) for cell in row] for row in table.rows]
    grid = tabulate(rows, headings, "pipe", disable_numparse=True, colalign=align) if rows else ""
    notes = "\n".join(f"- [{number}] {markdown(note)}" for number, note in enumerate(table.footnotes, 1))
    parts = (f"## {markdown(table.title)}", markdown(table.caption), grid, notes)
    return "\n\n".join(filter(None, parts)) + "\n"


def to_latex(table: Table) -> str:
    """Floats of at most a page each, which need the packages booktabs and graphicx."""
    if not table.rows:
        return latex(f"{table.title}. {table.caption}") + "\n"
    page, rest = replace(table, rows=table.rows[:_ROWS_A_PAGE]), table.rows[_ROWS_A_PAGE:]
    return _latex_float(page) + (to_latex(replace(table, rows=rest, caption="Continued.")) if rest else "")


def _latex_float(table: Table) -> str:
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
        rules, first = "", 1
        for _, width in table.spans:
            rules += rf"\cmidrule(lr){{{first}-{first + width - 1}}}" if first > table.text_columns else ""
            first += width
        spanning = (rf"\multicolumn{{{width}}}{{c}}{{{latex(heading)}}}" for heading, width in table.spans)
        head = [line(spanning), rules, *head]
    columns = ("l" * table.text_columns).ljust(len(table.headings), "r")
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{latex(f'{table.title}. {table.caption}')}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        *head,
        r"\midrule",
        *(line(map(show, row)) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\raggedright\footnotesize",
        *(rf"{{[{number}]}} {latex(note)}\par" for number, note in enumerate(table.footnotes, 1)),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def csv_writer(path: Path) -> Iterator[Any]:
    """A writer whose caller passes text through `spreadsheet`."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        yield csv.writer(file, lineterminator="\n")


def write_csv(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    with csv_writer(path) as writer:
        writer.writerows([spreadsheet(v) if isinstance(v, str) else v for v in row] for row in rows)
