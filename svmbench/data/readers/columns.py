"""A table's columns as numbers or as text."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from svmbench.data.readers import numerals
from svmbench.data.readers.header import tidy
from svmbench.data.readers.labels import Labels
from svmbench.data.readers.raw_table import RawTable
from svmbench.data.readers.text import quote
from svmbench.errors import InputError

# A column with no more distinct numbers than this may be a list of categories, such as 2, 4, "more".
# Like the shares in `is_numeric`, it is a judgement and was not fitted to data.
FEW = 10
WITH_UNIT = re.compile(r"[-+]?\d+([.,]\d+)? ?[^\W\d]{1,5}|[-+]?\d+([.,]\d+)? ?°[CF]?")


def decimal_mark(table: RawTable, columns: Collection[int]) -> str | None:
    """The mark that the first rows use, if any. A table with only cells like `1,234` is refused."""
    votes: Counter[str] = Counter()
    doubtful = []
    for at in columns:
        if votes.total() > 500:  # plenty; this limit and the next only save time
            break
        marked = [
            (row, cell) for row, cells in enumerate(table.head) if "." in (cell := cells[at]) or "," in cell
        ]
        for row, cell in marked[: 20 if votes else None]:
            point = numerals.parse(cell, ".")
            comma = numerals.parse(cell, ",")
            if (point is None) != (comma is None):
                votes["." if comma is None else ","] += 1
            elif point != comma:
                doubtful.append((row, cell))
    if votes:
        return votes.most_common(1)[0][0]
    for row, cell in doubtful:
        if "," in cell or table.separator == ";":
            cause = f"the mark in {quote(cell)} may set off decimals or thousands"
            raise table.row(row).fault(f"{cause}. Set `decimal` to '.' or ','")
    return "." if doubtful else None


@dataclass(frozen=True)
class Column:
    """One column as pandas parsed it. Work on text is done once for each distinct cell."""

    table: RawTable
    name: str
    series: pd.Series
    mark: str | None
    missing: Sequence[str]

    @cached_property
    def converted(self) -> bool:
        """Whether pandas read the whole column as numbers."""
        return self.series.dtype.kind in "fiub"

    def categorical(self) -> pd.Categorical:
        codes, cells = self._distinct
        places, names = pd.factorize(np.array([None if c in self.missing else c for c in cells], object))
        return pd.Categorical.from_codes(places[codes], pd.Index(names, object), validate=False)

    def text(self) -> np.ndarray:
        """Strings, and NaN where a value is missing."""
        return np.array(self.categorical(), object)

    def labels(self) -> Labels:
        codes, names = pd.factorize(self.categorical(), use_na_sentinel=False)
        spellings = [name if isinstance(name, str) else "" for name in names]
        return Labels(
            self.table.document.path, spellings, codes, lambda at: self.table.row(at).line, self.mark
        )

    def numbers(self, hint: str = "") -> np.ndarray:
        """The numbers, and NaN where one is missing. Any other cell is refused."""
        if not self.converted:
            codes, cells = self._distinct
            for at, cell in enumerate(cells):
                if self._parsed[at] is None and not self._is_gap(cell):
                    if numerals.is_number(cell):
                        hint = f" with the mark {self.mark or '.'!r}. Use one decimal mark, or set `decimal`"
                    raise self.fault(codes == at, f"{quote(cell)} is not a number{hint}")
        if self._infinite.any():
            raise self.fault(self._infinite, "the value is infinite")
        return self._floats

    def number(self, row: int) -> float:
        """One row's number, or NaN if its cell holds none."""
        if self.converted:
            return self._floats[row]
        codes, cells = self._distinct
        return np.float64(numerals.parse(cells[codes[row]], self.mark))

    @property
    def finite_numbers(self) -> np.ndarray:
        """The finite numbers, and NaN for any other cell."""
        return np.where(self._infinite, np.nan, self._floats) if self._infinite.any() else self._floats

    @cached_property
    def blank(self) -> np.ndarray:
        return pd.isna(self._floats if self.converted else self.categorical())

    def mentions(self, words: Sequence[str]) -> bool:
        """A quick test of whether any cell contains one of these lower-case words.

        A word with NUL before it matches only at the start of a cell.
        """
        return any(word in self._lower_case for word in words)

    def matches(self, pattern: re.Pattern[str]) -> np.ndarray:
        codes, cells = self._distinct
        return np.array([pattern.fullmatch(cell) is not None for cell in cells])[codes]

    def is_numeric(self) -> bool:
        """Whether the column is meant as numbers, so that any word in it is a mistake."""
        if self.converted:
            return True
        codes, cells = self._distinct
        numbers: list[int] = []  # how often each distinct number occurs
        words: list[int] = []
        for cell, count in zip(cells, np.bincount(codes, minlength=len(cells)), strict=True):
            if not self._is_gap(cell):
                (numbers if numerals.is_number(cell) else words).append(count)
        if not numbers:
            measures = list(filter(WITH_UNIT.fullmatch, cells))
            return len(words) > 2 * FEW and len(measures) > 0.9 * len(words)
        if len(numbers) > FEW:
            return len(numbers) > len(words) or sum(numbers) >= sum(words)
        return sum(numbers) >= sum(words) and (sum(words) < 0.1 * sum(numbers) or max(words) == 1)

    def fault(self, rows: np.ndarray, cause: str) -> InputError:
        """An error at the first of the marked rows."""
        return self.table.row(int(np.argmax(rows))).fault(f"column {quote(self.name)}: {cause}")

    def _is_gap(self, cell: str) -> bool:
        return cell in self.missing or cell.lower() in numerals.NO_NUMBER

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, list[str]]:
        """Each row's position among the distinct cells, and those cells tidied. The first is empty."""
        codes, cells = pd.factorize(self.series)
        # One call tidies them all, which matters in a column of ids. No file holds a NUL.
        joined = tidy("\0".join(["", *map(str, cells.tolist())]))
        return codes + 1, joined.replace(" \0", "\0").replace("\0 ", "\0").split("\0")

    @cached_property
    def _lower_case(self) -> str:
        return "\0".join(self._distinct[1]).lower()

    @cached_property
    def _parsed(self) -> list[float | None]:
        return [None if self._is_gap(c) else numerals.parse(c, self.mark) for c in self._distinct[1]]

    @cached_property
    def _floats(self) -> np.ndarray:
        if self.converted:
            return self.series.to_numpy(float)
        return np.array(self._parsed, float)[self._distinct[0]]

    @cached_property
    def _infinite(self) -> np.ndarray:
        return np.isinf(self._floats)
