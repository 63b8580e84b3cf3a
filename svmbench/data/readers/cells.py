"""A table's columns as numbers or as text."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from svmbench.data.readers import numerals
from svmbench.data.readers.grid import Grid
from svmbench.data.readers.header import tidy
from svmbench.data.readers.text import fault, quote
from svmbench.errors import InputError

FEW = 10  # a column with no more numbers than this may be a list of categories, such as 2, 4, "more"
WITH_UNIT = re.compile(r"[-+]?\d+([.,]\d+)? ?[^\W\d]{1,5}|[-+]?\d+([.,]\d+)? ?°[CF]?")


def decimal_mark(grid: Grid, columns: Collection[int]) -> str | None:
    """The mark that the first rows show, if any. `1,234` shows nothing, and alone is refused."""
    votes: Counter[str] = Counter()
    doubtful = []
    for at in columns:
        if votes.total() > 500:
            break
        marked = [
            (row, cell) for row, cells in enumerate(grid.head) if "." in (cell := cells[at]) or "," in cell
        ]
        for row, cell in marked[: 20 if votes else None]:
            point, comma = numerals.parse(cell, "."), numerals.parse(cell, ",")
            if (point is None) != (comma is None):
                votes["." if comma is None else ","] += 1
            elif point != comma:
                doubtful.append((row, cell))
    if votes:
        return votes.most_common(1)[0][0]
    for row, cell in doubtful:
        if "," in cell or grid.separator == ";":
            cause = (
                f"the mark in {quote(cell)} may set off decimals or thousands. Set `decimal` to '.' or ','"
            )
            raise fault(grid.path, grid.lines[row], cause)
    return "." if doubtful else None


@dataclass(frozen=True)
class Column:
    grid: Grid
    name: str
    series: pd.Series
    mark: str | None
    missing: Sequence[str]

    def text(self) -> np.ndarray:
        """Strings, and NaN where a value is missing."""
        codes, cells = self._distinct
        return np.array([np.nan if cell in self.missing else cell for cell in cells], object)[codes]

    def numbers(self, hint: str = "") -> np.ndarray:
        if self.converted:
            values = self.series.to_numpy(float)
        else:
            codes, cells = self._distinct
            parsed = [np.nan if self._is_gap(cell) else numerals.parse(cell, self.mark) for cell in cells]
            if None in parsed:
                at = parsed.index(None)
                if numerals.is_number(cells[at]):
                    hint = f" with the mark {self.mark or '.'!r}. Use one decimal mark, or set `decimal`"
                raise self.fault(codes == at, f"{quote(cells[at])} is not a number{hint}")
            values = np.array(parsed)[codes]
        if np.isinf(values).any():
            raise self.fault(np.isinf(values), "the value is infinite")
        return values

    def numbers_among_words(self) -> np.ndarray:
        """The numbers, and NaN for any other cell."""
        if self.converted:
            return self.series.to_numpy(float)
        codes, cells = self._distinct
        return np.array([numerals.parse(cell, self.mark) for cell in cells], float)[codes]

    def blank(self) -> np.ndarray:
        return pd.isna(self.series.to_numpy() if self.converted else self.text())

    def matches(self, pattern: re.Pattern[str]) -> np.ndarray:
        codes, cells = self._distinct
        return np.array([pattern.fullmatch(cell) is not None for cell in cells])[codes]

    def is_numeric(self) -> bool:
        """Whether the column is meant as numbers, so that any word in it is a slip."""
        if self.converted:
            return True
        codes, cells = self._distinct
        numbers: list[int] = []  # how often each distinct one occurs
        words: list[int] = []
        for cell, count in zip(cells, np.bincount(codes, minlength=len(cells)), strict=True):
            if not self._is_gap(cell):
                (numbers if numerals.is_number(cell) else words).append(count)
        if not numbers:
            measures = [at for at, cell in enumerate(cells) if WITH_UNIT.fullmatch(cell)]
            return len(words) > 2 * FEW and len(measures) > 0.9 * len(words)
        if len(numbers) > FEW:
            return len(numbers) > len(words) or sum(numbers) >= sum(words)
        return sum(numbers) >= sum(words) and (sum(words) < 0.1 * sum(numbers) or max(words) == 1)

    def fault(self, rows: np.ndarray, cause: str) -> InputError:
        return fault(self.grid.path, self.grid.lines[np.argmax(rows)], f"column {quote(self.name)}: {cause}")

    @property
    def converted(self) -> bool:
        return self.series.dtype.kind in "fiub"

    def _is_gap(self, cell: str) -> bool:
        return cell in self.missing or cell.lower() in numerals.NO_NUMBER

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, list[str]]:
        codes, cells = pd.factorize(self.series)
        return np.where(codes < 0, len(cells), codes), [*(tidy(str(cell)) for cell in cells), ""]
