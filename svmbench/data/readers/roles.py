"""What each column of a training table is for: the target, an id, or a feature."""

import difflib
import re
from collections import Counter

import numpy as np
import pandas as pd

from svmbench.data.readers.header import loosely
from svmbench.data.readers.labels import MANY
from svmbench.data.readers.numerals import is_gap, is_number
from svmbench.data.readers.raw_table import RawTable
from svmbench.data.readers.text import listing, quote
from svmbench.errors import InputError

TARGETS = ("target", "label", "labels")
LIKELY_TARGETS = ("class", "y", "outcome")  # less certain, since features have these names too
ID = re.compile(
    r"(?i:(.*[\s_.-])?(id|uuid|guid)|id[\s_.-].*|identifier|(row|user|customer|patient)id)|.*[a-z]I[dD]"
)
SERIAL = re.compile(r"|#|unnamed: \d+|index|idx|key|rownames?|(.*[ .])?(row|no|nr|num|number|serial|code)\.?")
DATE = re.compile(r"(\d{1,4}([-/.])\w{1,3}\2\d{1,4}|(\d\d? \w{3,9}|\w{3,9} \d\d?,) \d{4})([ T]\d\d?:.*)?")
ENOUGH = 8  # rows, before values alone mark a column as an id. Like the shares below, it is a judgement


def column_names(table: RawTable) -> list[str]:
    unnamed = "column " if table.has_header else "x"
    names = [name or f"{unnamed}{at}" for at, name in enumerate(table.header, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise table.fault(f"{count} columns are named {quote(name)}. Rename them")
    return names


def find_column(table: RawTable, names: list[str], wanted: str, option: str) -> int:
    if wanted in names:
        return names.index(wanted)
    if len(alike := [at for at, name in enumerate(names) if loosely(name) == loosely(wanted)]) == 1:
        return alike[0]
    if re.fullmatch("[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    close = difflib.get_close_matches(wanted, names, n=1)
    advice = f"Did you mean {quote(close[0])}?" if close else f"The columns are {listing(names)}"
    raise table.fault(f"`{option}`: there is no column {quote(wanted)}. {advice}")


def default_target(table: RawTable, names: list[str], free: list[int]) -> int:
    """The column that is named as a target, or else the last, unless another is as plausible."""
    free = [at for at in free if any(row[at] for row in table.head) and not ID.fullmatch(names[at])] or free
    first = free[0]
    last = free[-1]

    def values(at: int) -> set[str]:
        return {row[at] for row in table.head if not is_gap(row[at])}

    def could_be(at: int) -> bool:
        found = values(at)
        fractions = any(is_number(cell) and re.search(r"[.,]\d*[1-9]", cell) for cell in found)
        return 2 <= len(found) <= max(2, min(2 * MANY, len(table.head) / 2)) and not fractions

    rivals = [at for at in free if loosely(names[at]) in TARGETS]
    if not rivals:
        rivals = [at for at in free if loosely(names[at]) in LIKELY_TARGETS and could_be(at)]
        if not rivals and not table.has_header and could_be(first) and len(values(last)) > 2:
            rivals = [first] if all(map(is_number, values(last))) and could_be(last) else []
        if last in rivals:
            rivals = [last]
        elif not rivals or could_be(last):
            rivals.append(last)
    if len(rivals) > 1:
        choices = " or ".join(quote(names[at]) for at in rivals)
        raise table.fault(f"the labels could be in {choices}. Set `target`")
    return rivals[0]


def has_id_name(table: RawTable, at: int) -> bool:
    return ID.fullmatch(table.header[at]) is not None


def could_be_kept(values: np.ndarray) -> bool:
    """Whether a model could learn from the column: it holds numbers, or categories that repeat."""
    present = values[~pd.isna(values)]
    return len(present) > 0 and (present.dtype != object or len(pd.unique(present)) <= len(present) / 2)


def why_unused(table: RawTable, at: int, name: str, values: np.ndarray, grouped: bool) -> str | None:
    """The reason to leave a column out, if any. Ids are left out, as in a sorted file they tell the class."""
    present = values[~pd.isna(values)]
    if not len(present):
        return "empty"
    is_text = present.dtype == object
    if not is_text and (present % 1).any():
        return None
    # As a category, a date matches no later date, nor itself in another spelling.
    if is_text and all(map(DATE.fullmatch, present)):
        return "dates"
    distinct = len(pd.unique(present))
    unique = distinct >= 0.9 * len(present)

    def doubt(cause: str, options: str) -> InputError:
        return table.fault(f"column {quote(name)} {cause}. Name it in {options}")

    if has_id_name(table, at):
        if unique or grouped or distinct == 1:
            return "an id"
        raise doubt(
            f"looks like an id, and has {distinct:,} values in {len(present):,} rows",
            "`group` to hold each one's rows in one fold, in `drop` to ignore it, or in `keep` as a feature",
        )
    if unique and table.has_header and SERIAL.fullmatch(loosely(table.header[at])):
        return "an id"
    if len(present) < ENOUGH or not unique:
        return None
    if is_text:
        return "text that differs in nearly every row"
    steps = np.diff(np.sort(present) if at == 0 else present)
    if (steps == 1).all() or (steps == -1).all():
        return "a row number"
    rising = (np.diff(present) > 0).all()
    if at == 0 and len(present) >= MANY and (rising or (not table.has_header and present.min() >= 1000)):
        raise doubt("could be an id: its whole numbers hardly repeat", "`drop`, or in `keep` as a feature")
    return None
