"""Rows that describe a table and are no examples: totals, units and ruled lines."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from svmbench.data.readers.cells import Column
from svmbench.data.readers.numerals import is_number
from svmbench.data.readers.text import fault

SUMS = r"(grand |sub-? ?)?(total|totals|totale|sum|summe|gesamt|合計|合计|итого)"
TOTAL = re.compile(rf"\W*{SUMS}\W*", re.IGNORECASE)
SUBTOTAL = re.compile(rf"(.*\W)?{SUMS}(\W.*)?", re.IGNORECASE)  # "North total", but also "lump sum"
AVERAGE = re.compile(r"(average|avg|mean|mittelwert|moyenne)\W*", re.IGNORECASE)
DASHES = re.compile(r"[-–—−=_]+")
ROUNDING = 1e-3  # a spreadsheet adds up more digits than it saves
TERMS = 6  # a sum of fewer numbers may well match by chance


def refuse_asides(columns: Sequence[Column]) -> None:
    """`columns` are all of a table's, since "Total" is often in one that is otherwise ignored."""
    grid = columns[0].grid
    worded = [column for column in columns if not column.converted]
    numbers = np.column_stack([column.numbers_among_words() for column in columns])
    numbers[np.isinf(numbers)] = np.nan
    blank = np.column_stack([column.blank() for column in columns])
    for kind, rows in (
        ("dashes", _dashes(worded, blank)),
        ("units", _units(worded, blank)),
        ("totals", _bare_totals(numbers, blank)),
        *(("totals", _named_totals(column, numbers, blank)) for column in worded),
        *(("means", _named_means(column, numbers)) for column in worded),
    ):
        for row in rows:
            raise fault(
                grid.path, grid.lines[row], f"this looks like a row of {kind}, not of data. Remove it"
            )


def _dashes(worded: Sequence[Column], blank: np.ndarray) -> Iterator[int]:
    """Rows of dashes alone. Among categories a short dash may be a value, the opposite of +."""
    dashes = np.zeros(len(blank), int)
    misplaced = np.zeros(len(blank), bool)
    for column in worded:
        if (rows := column.matches(DASHES)).any():
            dashes += rows
            misplaced |= rows if column.is_numeric() else column.matches(re.compile(r".{3,}"))
    yield from np.flatnonzero(misplaced & (dashes > 1) & (dashes == (~blank).sum(axis=1))).tolist()


def _units(worded: Sequence[Column], blank: np.ndarray) -> Iterator[int]:
    """A first row with no number, and with no category that another row has."""
    filled = [(column, cells) for column in worded if isinstance((cells := column.text())[0], str)]
    if len(filled) < np.count_nonzero(~blank[0]):
        return
    misfits = 0
    for column, cells in filled:
        if is_number(cells[0]):
            return
        if column.is_numeric():
            misfits += 1
        elif cells[0] in cells[1:]:
            return
        elif len(pd.unique(cells)) < len(cells) / 4:
            misfits += 1
        elif re.search(r"\d", cells[0]):  # an id
            return
    if misfits > 1:
        yield 0


def _named_totals(column: Column, numbers: np.ndarray, blank: np.ndarray) -> Iterator[int]:
    """Rows that say so. The word may also be a category or a name, so the other cells must bear it out."""
    named = column.matches(SUBTOTAL)
    if not named.any() or named.all():
        return
    rows = np.flatnonzero(named)
    first = rows[0]
    data = numbers[~named & ~column.matches(AVERAGE)]
    # A subtotal covers the rows since the last one. The first twenty are enough to tell.
    terms = [
        max(_terms(numbers[row], numbers[start:row]), _terms(numbers[row], data))
        for start, row in zip(np.r_[0, rows + 1], rows[:20], strict=False)
    ]
    if column.is_numeric() or (np.count_nonzero(terms) > len(terms) / 2 and sum(terms) >= TERMS):
        yield first
    elif len(rows) == 1 and first in (0, len(named) - 1) and column.matches(TOTAL)[first]:
        # A lone "Total" at an end needs less: it goes stale when rows are added or taken out.
        among_names = len(pd.unique(column.text())) == len(named)
        stands_out = _outgrows(numbers[first], data) or _leaves_out(blank[first], blank[~named])
        if (len(data) >= TERMS and (among_names or stands_out)) or (among_names and terms[0]):
            yield first


def _named_means(column: Column, numbers: np.ndarray) -> Iterator[int]:
    """A lone "Average" that is one, to a hundredth of each column's deviation."""
    rows = np.flatnonzero(column.matches(AVERAGE))
    if len(rows) == 1 and len(numbers) > TERMS:
        data = pd.DataFrame(np.delete(numbers, rows, axis=0))
        errors = (abs(numbers[rows[0]] - data.mean()) / data.std()).dropna()
        if column.is_numeric() or (len(errors) and (errors < 0.01).all()):
            yield rows[0]


def _bare_totals(numbers: np.ndarray, blank: np.ndarray) -> Iterator[int]:
    """A last or first row that adds up the others, and that outgrows them or leaves out a cell."""
    for row, others in ((len(numbers) - 1, slice(-1)), (0, slice(1, None))):
        if _terms(numbers[row], numbers[others]) >= TERMS and (
            _outgrows(numbers[row], numbers[others]) or _leaves_out(blank[row], blank[others])
        ):
            yield row


def _outgrows(row: np.ndarray, others: np.ndarray) -> bool:
    return bool((abs(row) > abs(np.nan_to_num(others)).max(axis=0, initial=0)).any())


def _leaves_out(row: np.ndarray, others: np.ndarray) -> bool:
    """Whether a cell is blank in a column that the others all fill."""
    return bool((row & ~others.any(axis=0)).any())


@np.errstate(over="ignore", invalid="ignore")
def _terms(row: np.ndarray, others: np.ndarray) -> int:
    """How many numbers of `others` the row adds up; 0 unless it does so in half of its columns."""
    counts = np.count_nonzero(abs(others) > 0, axis=0)
    sums = (abs(row - np.nansum(others, axis=0)) < ROUNDING * abs(row)) & (counts > 1)
    return int(counts[sums].sum()) if sums.sum() >= np.count_nonzero(abs(row) > 0) / 2 else 0
