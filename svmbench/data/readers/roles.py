"""What each column of a training table is for: the target, an id, or a feature."""

import difflib
import re

import numpy as np
import pandas as pd

from svmbench.data.dataset import TaskName
from svmbench.data.readers.header import loosely
from svmbench.data.readers.labels import MANY
from svmbench.data.readers.numerals import is_gap, is_number
from svmbench.data.readers.options import ReadOptions
from svmbench.data.readers.raw_table import RawTable
from svmbench.data.readers.targets import QUANTITY_WORDS, words_in
from svmbench.data.readers.text import listing, quote
from svmbench.errors import InputError

COMPATIBLE = (("keep", "text"), ("drop", "group"), ("drop", "weight"))  # roles that one column may share
TARGETS = ("target", "label", "labels")
LIKELY_TARGETS = ("class", "y", "outcome")  # less certain, since features have these names too
# Classes under these names are likely targets too, but only cast doubt on a last column of numbers.
OUTCOMES = ("status", "diagnosis", "species", "variety", "survived", "churn", "churned", "fraud", "result")
ID = re.compile(
    r"(?i:(.*[\s_.-])?(id|uuid|guid)|id[\s_.-].*|identifier|(row|user|customer|patient)id)|.*[a-z]I[dD]"
)
SERIAL = re.compile(r"|#|unnamed: \d+|index|idx|key|rownames?|(.*[ .])?(row|no|nr|num|number|serial|code)\.?")
DATE = re.compile(r"(\d{1,4}([-/.])\w{1,3}\2\d{1,4}|(\d\d? \w{3,9}|\w{3,9} \d\d?,) \d{4})([ T]\d\d?:.*)?")
ENOUGH = 8  # rows, before values alone mark a column as an id. Like the shares below, it is a judgement


def find_column(table: RawTable, names: list[str], wanted: str, option: str) -> int:
    if wanted in names:
        return names.index(wanted)
    if len(alike := [at for at, name in enumerate(names) if loosely(name) == loosely(wanted)]) == 1:
        return alike[0]
    if re.fullmatch("[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    close = difflib.get_close_matches(wanted, names, n=1)
    advice = f"Did you mean {quote(close[0])}?" if close else f"The columns are {listing(names)}"
    raise table.top.fault(f"`{option}`: there is no column {quote(wanted)}. {advice}")


def assign(table: RawTable, options: ReadOptions) -> dict[int, str]:
    """The roles that the user gives, then those that the file declares, then a target if there is none."""
    document = table.document
    names = table.names
    given = _given_roles(table, options)
    outputs = [at for at in document.outputs if at not in given]
    if options.target is None and len(outputs) > 1 and options.task != "novelty":
        raise table.top.fault(
            f"@outputs has {listing([names[at] for at in outputs])}. Set `target` to one of them"
        )
    given = dict.fromkeys(document.unused, "drop") | given
    is_declared = bool(document.inputs)  # ARFF only implies its target
    if options.target is None and outputs:
        if options.task != "novelty" or is_declared or loosely(names[outputs[0]]) in (*TARGETS, "class"):
            given[outputs[0]] = "target"
    elif options.target is None and (free := [at for at in range(table.width) if at not in given]):
        target = _default_target(table, names, free, options.task)
        given |= {} if target is None else {target: "target"}
    given = dict.fromkeys(document.inputs, "keep") | given
    if not any(given.get(at) in (None, "keep", "text") for at in range(table.width)):
        raise InputError(f"{table.document.path}: no column is left as a feature")
    return given


def _given_roles(table: RawTable, options: ReadOptions) -> dict[int, str]:
    given: dict[int, str] = {}
    for role in ("drop", "keep", "text", "group", "weight", "target"):
        value = getattr(options, role)
        for wanted in [value] if isinstance(value, str) else value or ():
            at = find_column(table, table.names, wanted, role)
            if (earlier := given.get(at, role)) != role and (earlier, role) not in COMPATIBLE:
                cause = f"column {quote(table.names[at])} is in both `{earlier}` and `{role}`"
                raise InputError(f"{table.document.path}: {cause}")
            given[at] = role
    return given


def _default_target(table: RawTable, names: list[str], free: list[int], task: TaskName | None) -> int | None:
    """The column that is named as a target, or else the last, unless another is as plausible."""
    free = [at for at in free if any(row[at] for row in table.head) and not ID.fullmatch(names[at])] or free
    rivals = [at for at in free if loosely(names[at]) in TARGETS]
    if not rivals and task != "novelty":
        rivals = _likely_targets(table, {at: loosely(names[at]) for at in free}, task)
    if len(rivals) > 1:
        choices = " or ".join(quote(names[at]) for at in rivals)
        raise table.top.fault(f"the labels could be in {choices}. Set `target`")
    return rivals[0] if rivals else None


def _likely_targets(table: RawTable, names: dict[int, str], task: TaskName | None) -> list[int]:
    first = min(names)
    last = max(names)

    def classes(at: int) -> bool:
        return task != "regression" and _could_be_classes(table, at)

    def quantity(at: int) -> bool:
        return could_be_quantity(table, at, task)

    rivals = [at for at, name in names.items() if name in LIKELY_TARGETS and classes(at)]
    if not rivals and not table.has_header and classes(first) and len(values := _values(table, last)) > 2:
        rivals = [first, last] if all(map(is_number, values)) and (classes(last) or quantity(last)) else []
    if not rivals and not (names[last] in LIKELY_TARGETS and quantity(last)):
        rivals = [at for at, name in names.items() if name in ("y", "outcome") and quantity(at)]
        if [names[at] for at in rivals] == ["y"] and "x" in names.values() and names[last] != "x":
            return [last] if classes(last) else [*rivals, last]  # x and y may be coordinates
    if not rivals and quantity(last) and not classes(last):
        named = names[last] in LIKELY_TARGETS or words_in(table.header[last]) & QUANTITY_WORDS
        return [*(at for at in names if not named and names[at] in OUTCOMES and classes(at)), last]
    if not rivals or (last in rivals and table.has_header):
        return [last]
    return [*rivals, last] if classes(last) and last not in rivals else rivals


def _values(table: RawTable, at: int) -> set[str]:
    return {row[at] for row in table.head if not is_gap(row[at])}


def _could_be_classes(table: RawTable, at: int) -> bool:
    found = _values(table, at)
    fractions = any(is_number(cell) and re.search(r"[.,]\d*[1-9]", cell) for cell in found)
    return 2 <= len(found) <= max(2, min(2 * MANY, len(table.head) / 2)) and not fractions


def could_be_quantity(table: RawTable, at: int, task: TaskName | None) -> bool:
    """Whether the column's first rows suit the target of a regression."""
    numbers = sum(map(is_number, found := _values(table, at)))
    varied = task is None and numbers > max(2, min(MANY, len(table.head) / 2))
    return numbers > len(found) / 2 and (varied or task == "regression")


def note_on_default(name: str) -> list[str]:
    """Any column of numbers passes for a regression's target, so one chosen by its place deserves a look."""
    named = loosely(name) in (*TARGETS, *LIKELY_TARGETS)
    return [] if named else [f"the target is {quote(name)} since it comes last; `target` names another"]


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
        return table.top.fault(f"column {quote(name)} {cause}. Name it in {options}")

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
