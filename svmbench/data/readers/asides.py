"""Refusing rows that describe a table and are not data: totals, means, units and ruled lines.

The thresholds are judgements. They were tightened once, on 1,500 random tables that were built to look like
totals, and one of those is still refused.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from svmbench.data.readers.columns import Column
from svmbench.data.readers.numerals import is_number

SUMS = r"(grand |sub-? ?)?(total|totals|totale|sum|summe|gesamt|合計|合计|итого)"
TOTAL = re.compile(rf"\W*{SUMS}\W*", re.IGNORECASE)
SUBTOTAL = re.compile(rf"(.*\W)?{SUMS}(\W.*)?", re.IGNORECASE)  # "North total", but also "lump sum"
SUM_STEMS = ("total", "sum", "gesamt", "合", "итого")
MEANS = ("average", "avg", "mean", "mittelwert", "moyenne")
AVERAGE = re.compile(rf"({'|'.join(MEANS)})\W*", re.IGNORECASE)
DASHES = re.compile(r"[-–—−=_]+")
ROUNDING = 1e-3  # the relative error allowed in a total, since a spreadsheet adds more digits than it saves
TERMS = 6  # a sum of fewer numbers may well match by chance

Selection = slice | np.ndarray  # of rows


def refuse_asides(columns: Sequence[Column]) -> None:
    """`columns` are all of a table's, since "Total" is often in one that is otherwise ignored."""
    worded = [column for column in columns if not column.converted]
    for kind, rows in (
        ("dashes", _dashes(columns, worded)),
        ("units", _units(columns)),
        ("totals", _bare_totals(columns)),
        *(("totals", _named_totals(columns, column)) for column in worded if column.mentions(SUM_STEMS)),
        *(("means", _named_means(columns, column)) for column in worded if column.mentions(MEANS)),
    ):
        for row in rows:
            raise columns[0].table.row(row).fault(f"this looks like a row of {kind}, not of data. Remove it")


def _dashes(columns: Sequence[Column], worded: Sequence[Column]) -> Iterator[int]:
    """Rows of dashes alone. Among categories a short dash may be a value, the opposite of +."""
    dashed = [column for column in worded if column.mentions([f"\0{dash}" for dash in "-–—−=_"])]
    if len(dashed) > 1:
        dashes = np.sum([column.matches(DASHES) for column in dashed], axis=0)
        filled = np.sum([~column.blank for column in columns], axis=0)
        misplaced = [c.matches(DASHES if c.is_numeric() else re.compile(r"[-–—−=_]{3,}")) for c in dashed]
        yield from np.flatnonzero(np.any(misplaced, axis=0) & (dashes > 1) & (dashes == filled)).tolist()


def _units(columns: Sequence[Column]) -> Iterator[int]:
    """A first row with no number, and with no category that another row has."""
    if any(column.converted and not column.blank[0] for column in columns):
        return
    misfits = 0
    for column in (column for column in columns if not column.blank[0]):
        cells = column.text()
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


def _named_totals(columns: Sequence[Column], column: Column) -> Iterator[int]:
    """Rows with a word such as "Total". It may also be a category or a name, so the numbers must agree."""
    named = column.matches(SUBTOTAL)
    if not named.any() or named.all():
        return
    rows = np.flatnonzero(named)
    first = rows[0]
    data = np.flatnonzero(~named & ~column.matches(AVERAGE))
    # A subtotal adds up the rows since the last one, and a grand total all rows. Only the first twenty named
    # rows are tested. If there are more, the grand total, which comes last, is not among those.
    everything = data if len(rows) <= 20 else slice(0)
    terms = [
        max(_terms(columns, row, slice(start, row)), _terms(columns, row, everything))
        for start, row in zip(np.r_[0, rows + 1], rows[:20], strict=False)
    ]
    if column.is_numeric() or (np.count_nonzero(terms) > len(terms) / 2 and sum(terms) >= TERMS):
        yield first
    elif len(rows) == 1 and first in (0, len(named) - 1) and column.matches(TOTAL)[first]:
        # A single "Total" at an end need not add up, since rows may have been added or removed after it.
        among_names = len(pd.unique(column.text())) == len(named)
        enough = len(data) >= TERMS
        if (among_names and (enough or terms[0])) or (enough and _stands_out(columns, first, data)):
            yield first


def _named_means(columns: Sequence[Column], column: Column) -> Iterator[int]:
    """A single "Average" whose numbers are the columns' means, to a hundredth of a standard deviation."""
    rows = np.flatnonzero(column.matches(AVERAGE))
    if len(rows) == 1 and len(column.series) > TERMS:
        numbers = pd.DataFrame(np.column_stack([other.finite_numbers for other in columns]))
        data = numbers.drop(rows)
        errors = (abs(numbers.iloc[rows[0]] - data.mean()) / data.std()).dropna()
        if column.is_numeric() or (len(errors) and (errors < 0.01).all()):
            yield rows[0]


def _bare_totals(columns: Sequence[Column]) -> Iterator[int]:
    """A last or first row that adds up the others and stands out from them."""
    for row, others in ((len(columns[0].series) - 1, slice(-1)), (0, slice(1, None))):
        if _terms(columns, row, others) >= TERMS and _stands_out(columns, row, others):
            yield row


def _stands_out(columns: Sequence[Column], row: int, others: Selection) -> bool:
    """Whether the row has a column's largest number, or a blank in a column that the others all fill."""
    return any(
        abs(column.number(row)) > abs(np.nan_to_num(column.finite_numbers[others])).max(initial=0)
        or (column.blank[row] and not column.blank[others].any())
        for column in columns
    )


@np.errstate(over="ignore", invalid="ignore")
def _terms(columns: Sequence[Column], row: int, others: Selection) -> int:
    """How many numbers of `others` the row adds up; 0 unless half of its non-zero numbers are such sums."""
    totals = [(column, total) for column in columns if 0 < abs(total := column.number(row)) < np.inf]
    terms = 0
    misses = 0
    for column, total in totals:
        numbers = column.finite_numbers[others]
        adds_up = abs(total - np.nansum(numbers)) < ROUNDING * abs(total)
        if adds_up and (count := int(np.count_nonzero(abs(numbers) > 0))) > 1:
            terms += count
        elif (misses := misses + 1) > len(totals) / 2:
            return 0
    return terms
