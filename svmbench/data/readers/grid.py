"""A table's shape: its separator, its header and the line of each row. Values are pandas' work."""

import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from svmbench.data.readers.header import find_start, named_header, tidy
from svmbench.data.readers.options import SEPARATORS, ReadOptions
from svmbench.data.readers.records import (
    declared_separator,
    find_separator,
    first_records,
    records,
    usual_width,
    without_doubled_tabs,
)
from svmbench.data.readers.text import fault

HEAD = 1000  # records that the header and the decimal mark are judged on
# Before 3.1, pandas rounds correctly only on request; since then, the request is deprecated.
EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}


@dataclass(frozen=True)
class Grid:
    path: Path
    separator: str
    first_line: int  # of the header, or of the first row if there is none
    header: list[str] | None
    width: int  # less any empty cells that end every line
    padding: int  # those empty cells
    head: list[list[str]]  # the first rows
    lines: np.ndarray  # where each row starts
    body: bytes
    widest: int

    def read(
        self, columns: Collection[int], text: Collection[int], mark: str | None, missing: Sequence[str]
    ) -> pd.DataFrame:
        """The columns at these positions. Those in `text`, and any that pandas cannot convert, stay text."""
        return pd.read_csv(
            io.BytesIO(self.body),
            sep=self.separator,
            header=None,
            names=range(self.widest),
            usecols=list(columns),
            dtype=dict.fromkeys(text, object),
            decimal=mark or ".",
            na_values=list(missing),
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **EXACT,
        )


def survey(
    path: Path, text: str, options: ReadOptions, names: Collection[str] = (), likely: str = ","
) -> Grid:
    """`names` are columns that a header would hold, and `likely` is the separator to try first with them."""
    lines = text.split("\n")
    declared = declared_separator(lines)
    skip = max(options.skip or 0, declared is not None)
    separator = options.separator or declared
    if separator is None and len(names) > 1:
        trials = {
            s: named_header(first_records(path, lines, s, skip), names)[1]
            for s in (likely, *SEPARATORS.values())
        }
        separator = max(trials, key=trials.__getitem__) if max(trials.values()) == len(names) else None
    separator = separator or find_separator(path, lines, skip)
    if separator == "\t":
        lines[skip:] = without_doubled_tabs(lines[skip:])

    rest = records(path, lines, separator, skip)
    if not (head := list(islice(rest, HEAD))):
        raise fault(path, skip + 1, "the table has no rows")
    start, matches = named_header(head, names) if options.header is not False else (0, 0)
    has_header = True
    if not matches:
        start, has_header = find_start(path, head, options.header, titles=options.skip is None)
    top = head[start]
    head = head[start + has_header :]

    texts, facts = [], []
    for record in chain(head, rest):
        if not (has_header and record.cells == top.cells):  # joined files repeat their header
            texts.append(record.text)
            facts.append((record.line, len(record.cells), _used(record.cells)))
    if not texts:
        raise fault(path, top.line, "the table has a header and no rows")
    starts, widths, used = np.array(facts).T
    usual = usual_width(widths.tolist())
    if has_header and np.count_nonzero(widths == len(top.cells)) >= len(widths) / 2:
        usual = len(top.cells)
    width = max(int(used[widths == usual].max()), _used(top.cells) if has_header else 0)
    if has_header and len(top.cells) < width:
        raise fault(
            path,
            top.line,
            f"the header has {len(top.cells)} cells, and the rows have {width} (separator {separator!r}). "
            "Name every column, or set `separator`, or `skip` if this line is a title",
        )
    for row in np.flatnonzero((widths < width) | (used > width))[:1]:
        hint = ". If titles come before the table, set `skip`" if row == 0 else ""
        cause = f"expected {width} cells, found {widths[row]} (separator {separator!r}){hint}"
        raise fault(path, starts[row], cause)

    header = [tidy(cell) for cell in top.cells[:width]] if has_header else None
    if header and header[0].startswith("# ") and len(header[0]) > 2:  # as NumPy writes it
        header[0] = header[0][2:]
    rows = [
        [cell.strip() for cell in row.cells[:width]]
        for row in head
        if not (header and row.cells == top.cells)
    ]
    body = "".join(texts).encode()
    return Grid(
        path, separator, top.line, header, width, usual - width, rows, starts, body, int(widths.max())
    )


def _used(cells: list[str]) -> int:
    count = len(cells)
    while not cells[count - 1].strip():
        count -= 1
    return count
