"""A table's shape, judged from its first rows, and the one parse of its values by pandas."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from svmbench.data.readers.header import MOST_TITLES, find_start, named_header, tidy
from svmbench.data.readers.numerals import is_word
from svmbench.data.readers.options import SEPARATORS, ReadOptions
from svmbench.data.readers.text import fault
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

    path: Path
    content: bytes
    separator: str
    top: TextRow  # the header, or the first row if there is none
    has_header: bool
    width: int  # less any empty cells that end every line
    padding: int  # those empty cells

    @cached_property
    def header(self) -> list[str]:
        """The names as they are written, or empty ones if there is no header."""
        names = [tidy(cell) if self.has_header else "" for cell in self.top.cells[: self.width]]
        return [names[0].removeprefix("# "), *names[1:]]  # NumPy writes a header as a comment

    @cached_property
    def head(self) -> list[list[str]]:
        return [[cell.strip() for cell in row.cells[: self.width]] for row in islice(self.rows(), HEAD)]

    @cached_property
    def start(self) -> int:
        """The offset of the first row of data."""
        return sum(map(len, islice(io.BytesIO(self.content), self.line_of(0) - 1)))

    def rows(self) -> Iterator[TextRow]:
        """The rows of data, each checked for its length. This is several times slower than `parse`."""
        rows = text_rows(self.path, self.content, self.separator, self.top.line - 1)
        for at, row in enumerate(row for row in rows if not self._is_header(row.cells)):
            if len(row.cells) < self.width or row.used > self.width:
                hint = "" if at else ". If titles come before the table, set `skip`"
                cause = f"expected {self.width} cells, found {len(row.cells)} (separator {self.separator!r})"
                raise fault(self.path, row.line, cause + hint)
            yield row

    def line_of(self, row: int) -> int:
        return next(islice(self.rows(), row, None)).line

    def fault(self, cause: str) -> InputError:
        """An error in the table as a whole, reported at its first line."""
        return fault(self.path, self.top.line, cause)

    def parse(self, text: Collection[int], mark: str | None, missing: Sequence[str]) -> pd.DataFrame:
        """Every cell. Columns in `text`, and any that pandas cannot convert, keep their spellings."""
        first = list(islice(self.rows(), 10))
        # Skipping spaces slows pandas by a quarter. Cells are trimmed later, so only a quote depends on it.
        spaced = self.separator == " " or any(f"{self.separator} " in row.text for row in first)
        read = partial(
            pd.read_csv,
            sep=self.separator,
            header=None,
            decimal=mark or ".",
            na_values=list(missing),
            keep_default_na=False,
            skipinitialspace=spaced or b'"' in self.content,
            skip_blank_lines=False,
            **EXACT,
        )
        as_text = dict.fromkeys(text, "object")
        # Categoricals are quicker, but pandas turns one that holds no word into numbers.
        words = {at for row in first for at in text if at < self.width and is_word(row.cells[at])}
        worded = dict.fromkeys(words, "category")
        # pandas reads in chunks. If a column's type changes between them, it warns or raises a TypeError.
        with (
            suppress(pd.errors.ParserError, pd.errors.DtypeWarning, TypeError, csv.Error),
            warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning),
        ):
            content = self._without_skipped_lines()
            stream = io.BytesIO(content)
            stream.seek(self.start)
            frame = read(stream, dtype=as_text | worded)
            spelt = (is_string_dtype(frame[at].cat.categories) for at in worded)
            if self._is_regular(content, frame) and all(spelt):
                return frame
        # Going row by row names the line of any damage, and leaves a text that pandas cannot misread.
        texts, widths = zip(*((row.text, len(row.cells)) for row in self.rows()), strict=True)
        body = "".join(texts).encode()
        frame = read(io.BytesIO(body), names=range(max(widths)), dtype=as_text, low_memory=False)
        return frame.reindex(columns=range(self.width + self.padding))

    def _is_header(self, cells: list[str]) -> bool:
        """True of its repeats too, which files that were joined have."""
        return self.has_header and cells == self.top.cells

    def _without_skipped_lines(self) -> bytes:
        """The text, less the empty rows, comments and repeats of the header after `start`."""

        def kept(found: re.Match[bytes]) -> bytes:
            line = found[1].decode()
            if found.start() < self.start:
                return found[0]
            if line.startswith("#") and self.separator not in line:
                return b""
            cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True, strict=True))
            return found[0] if any(map(str.strip, cells)) and not self._is_header(cells) else b""

        # Only lines with no letter or digit, or that start as a comment or the header does, need a look.
        names = [re.escape(cell).replace('"', '"+') for cell in self.top.cells[:2]]
        header = f'"?{re.escape(self.separator)} *"?'.join(names) if self.has_header else "#"
        doubtful = re.compile(rf'\n([^\w\n]*+|#.*| *"?{header}.*)(?=\n)'.encode())
        return doubtful.sub(kept, self.content)

    def _is_regular(self, content: bytes, frame: pd.DataFrame) -> bool:
        """Whether each line became one row with all its cells. pandas fills up a short row silently."""
        rows, cells = frame.shape
        body = memoryview(content)[self.start :]
        if cells != self.width + self.padding or _count(body, "\n") != rows:
            return False
        if self.separator == " " and (b"\t" in content or frame[cells - 1].hasnans):
            return False  # a doubled space could make up for a missing cell in the count below
        separators = _count(body, self.separator)
        if b'"' in content:
            for _, column in frame.select_dtypes(exclude="number").items():
                counts = column.value_counts().items()
                separators -= sum(str(cell).count(self.separator) * times for cell, times in counts)
        return separators == rows * (cells - 1)


def survey(
    path: Path, content: bytes, options: ReadOptions, names: Collection[str] = (), likely: str = ","
) -> RawTable:
    """`names` are columns that a header would hold, and `likely` is the separator to try first with them."""
    hint = EXCEL_HINT.match(content)
    skip = max(options.skip or 0, hint is not None)
    separator = options.separator or (hint[1].decode() if hint else None)
    if separator is None and len(names) > 1:
        marks = (likely, *SEPARATORS.values())
        held = (named_header(trial_rows(path, content, mark, skip), names)[1] for mark in marks)
        separator = next((mark for mark, count in zip(marks, held, strict=True) if count == len(names)), None)
    separator = separator or find_separator(path, content, skip)
    if separator == "\t":
        content = without_doubled_tabs(content, skip)

    # Unless the header must be guessed, a few rows will do, which saves time on a wide table.
    enough = HEAD if options.header is None else 2 * MOST_TITLES
    if not (first := list(islice(text_rows(path, content, separator, skip), enough))):
        raise fault(path, skip + 1, "the table has no rows")
    start, matches = named_header(first, names) if options.header is not False else (0, 0)
    has_header = True
    if not matches:
        start, has_header = find_start(path, first, options.header, titles=options.skip is None)
    table = _measured(path, content, separator, first[start:], has_header)
    ending = (separator * table.padding + "\n").encode()
    if table.padding and content.count(ending, table.start) < content.count(b"\n", table.start):
        # Cells that end the first rows empty may be filled further down.
        rows = list(text_rows(path, content, separator, table.top.line - 1))
        return _measured(path, content, separator, rows, has_header)
    return table


def _measured(path: Path, content: bytes, separator: str, rows: list[TextRow], has_header: bool) -> RawTable:
    top = rows[0]
    data = [row for row in rows if not (has_header and row.cells == top.cells)]
    if not data:
        raise fault(path, top.line, "the table has a header and no rows")
    widths = [len(row.cells) for row in data]
    fits_header = has_header and widths.count(len(top.cells)) >= len(widths) / 2
    usual = len(top.cells) if fits_header else usual_width(widths)
    width = max(top.used * has_header, *(row.used for row in data if len(row.cells) == usual))
    if has_header and len(top.cells) < width:
        raise fault(
            path,
            top.line,
            f"the header has {len(top.cells)} cells, and the rows have {width} (separator {separator!r}). "
            "Name every column, or set `separator`, or `skip` if this line is a title",
        )
    table = RawTable(path, content, separator, top, has_header, width, max(usual - width, 0))
    table.line_of(len(data) - 1)  # refuses any of these rows that is too short or too long
    return table


def _count(content: memoryview, character: str) -> int:
    """As `bytes.count`, but several times faster. Pieces of 256 kB stay in the processor's cache."""
    pieces = np.array_split(np.frombuffer(content, np.uint8), len(content) // 2**18 + 1)
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)
