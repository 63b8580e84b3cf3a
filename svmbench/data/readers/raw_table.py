"""A table's shape, judged from its first rows, and the one parse of its values by pandas."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

import pandas as pd
from pandas.api.types import is_string_dtype

from svmbench.data.readers.document import Document
from svmbench.data.readers.doubtful_lines import doubtful_lines
from svmbench.data.readers.header import MOST_TITLES, find_start, named_header, tidy
from svmbench.data.readers.numerals import is_word
from svmbench.data.readers.options import SEPARATORS, ReadOptions
from svmbench.data.readers.text import fault, quote
from svmbench.data.readers.text_rows import (
    TextRow,
    find_separator,
    text_rows,
    trial_rows,
    usual_width,
    without_doubled_tabs,
)
from svmbench.errors import InputError

HEAD = 1000  # rows that the header, the target and the decimal mark are judged on; a round number
EXCEL_HINT = re.compile(rb'"?sep=([,;|\t ])"?\n', re.IGNORECASE)
# Before 3.1, pandas rounds correctly only on request; since then, the request is deprecated.
EXACT = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}


@dataclass(frozen=True)
class RawTable:
    """A table's text, with its separator and the place where it starts."""

    document: Document
    separator: str
    top: TextRow  # the header, or the first row if there is none
    first: TextRow  # the first row of data
    width: int  # less any empty cells that end every line
    padding: int  # those empty cells

    @property
    def has_header(self) -> bool:
        return self.top is not self.first

    @cached_property
    def header(self) -> list[str]:
        """The names as they are written, or empty ones if there is no header."""
        names = [tidy(cell) if self.has_header else "" for cell in self.top.cells[: self.width]]
        return [names[0].removeprefix("# "), *names[1:]]  # NumPy writes a header as a comment

    @cached_property
    def names(self) -> list[str]:
        unnamed = "column " if self.has_header else "x"
        names = [name or f"{unnamed}{at}" for at, name in enumerate(self.header, 1)]
        for name, count in Counter(names).items():
            if count > 1:
                raise self.top.fault(f"{count} columns are named {quote(name)}. Rename them")
        return names

    @cached_property
    def head(self) -> list[list[str]]:
        return [[cell.strip() for cell in row.cells[: self.width]] for row in islice(self.rows(), HEAD)]

    def rows(self, start: int | None = None) -> Iterator[TextRow]:
        """The rows of data, or those from an offset on. This is several times slower than `parse`."""
        for row in text_rows(self.document, self.separator, start or self.first.start):
            if not (self.has_header and row.cells == self.top.cells):  # joined files repeat their header
                self.check(row)
                yield row

    def check(self, row: TextRow) -> None:
        if len(row.cells) < self.width or row.used > self.width:
            hint = ". If titles come before the table, set `skip`" if row.start == self.first.start else ""
            cause = f"expected {self.width} cells, found {len(row.cells)} (separator {self.separator!r})"
            raise row.fault(cause + hint)

    def row(self, at: int) -> TextRow:
        return next(islice(self.rows(), at, None))

    @cached_property
    def gaps(self) -> list[tuple[int, int]]:
        """The start and end of the empty rows, comments and repeats of the header that follow `first`.

        pandas would take those for rows, and would fill up a short row. So each doubtful line is checked.
        """
        content = self.document.content
        header = self.top.cells if self.has_header else ()
        gaps = []
        checked = self.first.end
        for start in doubtful_lines(content, checked, self.separator, self.width, header):
            if start < checked:
                continue
            if content.startswith(b"\n", start):  # only for speed: some files have one after each row
                gaps.append((start, start + 1))
            elif (row := next(self.rows(start), None)) is None:
                return [*gaps, (start, len(content))]
            else:
                checked = row.end
                if row.start > start:
                    gaps.append((start, row.start))
        return gaps

    def parse(self, text: Collection[int], mark: str | None, missing: Sequence[str]) -> pd.DataFrame:
        """Every cell. Columns in `text`, and any that pandas cannot convert, keep their spellings."""
        first = list(islice(self.rows(), 10))
        sample = self.document.content[self.first.start : first[-1].end].decode()
        # Skipping spaces slows pandas by a quarter. Cells are trimmed later, so only a quote depends on it.
        spaced = self.separator == " " or f"{self.separator} " in sample
        read = partial(
            pd.read_csv,
            sep=self.separator,
            header=None,
            usecols=range(self.width),
            decimal=mark or ".",
            na_values=list(missing),
            keep_default_na=False,
            skipinitialspace=spaced or b'"' in self.document.content,
            skip_blank_lines=False,
            **EXACT,
        )
        as_text = dict.fromkeys(text, "object")
        # Categoricals are quicker, but pandas turns one that holds no word into numbers.
        words = {at for row in first for at in text if at < self.width and is_word(row.cells[at])}
        # pandas reads in chunks. If a column's type changes between them, it warns or raises a TypeError.
        with (
            suppress(pd.errors.DtypeWarning, TypeError),
            warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning),
        ):
            frame = read(self._body(), dtype=as_text | dict.fromkeys(words, "category"))
            if all(is_string_dtype(frame[at].cat.categories) for at in words):
                return frame.reindex(columns=range(self.width + self.padding))
        # As one chunk, a table takes up to twice the time, and more memory.
        frame = read(self._body(), dtype=as_text, low_memory=False)
        return frame.reindex(columns=range(self.width + self.padding))

    def _body(self) -> io.BytesIO:
        """The rows of data. Unless there are gaps, the text is not copied."""
        starts = [0, *(end for _, end in self.gaps)]
        ends = [*(start for start, _ in self.gaps), None]
        stream = io.BytesIO(b"".join(self.document.content[kept] for kept in map(slice, starts, ends)))
        stream.seek(self.first.start)
        return stream


def survey(
    document: Document, options: ReadOptions, names: Collection[str] = (), likely: str = ","
) -> RawTable:
    """`names` are columns that a header would hold, and `likely` is the separator to try first with them."""
    content = document.content
    hint = EXCEL_HINT.match(content)
    skip = max(options.skip or 0, hint is not None)
    start = sum(map(len, islice(io.BytesIO(content), skip)))
    separator = options.separator or (hint[1].decode() if hint else None)
    if separator is None and len(names) > 1:
        for candidate in (likely, *SEPARATORS.values()):
            if named_header(trial_rows(document, candidate, start), names)[1] == len(names):
                separator = candidate
                break
    separator = separator or find_separator(document, start)
    if separator == "\t":
        document = replace(document, content=content[:start] + without_doubled_tabs(content[start:]))
    elif separator == " ":
        document = replace(document, content=content.replace(b"\t", b" "))

    # Unless the header must be guessed, a few rows will do, which saves time on a wide table.
    enough = HEAD if options.header is None else 2 * MOST_TITLES
    if not (first := list(islice(text_rows(document, separator, start), enough))):
        raise fault(document.path, skip + 1, "the table has no rows")
    top, matches = named_header(first, names) if options.header is not False else (0, 0)
    has_header = True
    if not matches:
        top, has_header = find_start(first, options.header, titles=options.skip is None)
    table = _measured(first[top:], separator, has_header)
    if table.padding:
        try:
            _ = table.gaps  # finding them checks the length of every row
        except InputError:  # cells that end the first rows empty may be filled further down
            return _measured(list(text_rows(document, separator, table.top.start)), separator, has_header)
    return table


def _measured(rows: list[TextRow], separator: str, has_header: bool) -> RawTable:
    top = rows[0]
    data = [row for row in rows if not (has_header and row.cells == top.cells)]
    if not data:
        raise top.fault("the table has a header and no rows")
    widths = [len(row.cells) for row in data]
    fits_header = has_header and widths.count(len(top.cells)) >= len(widths) / 2
    usual = len(top.cells) if fits_header else usual_width(widths)
    width = max(top.used * has_header, *(row.used for row in data if len(row.cells) == usual))
    if has_header and len(top.cells) < width:
        raise top.fault(
            f"the header has {len(top.cells)} cells, and the rows have {width} (separator {separator!r}). "
            "Name every column, or set `separator`, or `skip` if this line is a title"
        )
    table = RawTable(top.document, separator, top, data[0], width, max(usual - width, 0))
    for row in data:
        table.check(row)
    return table
