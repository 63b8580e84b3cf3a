"""A file's labels as the `y` of its task, and the choice of that task where its user has not said."""

import math
import re

import numpy as np

from svmbench.data.dataset import Layout, TaskName
from svmbench.data.readers.labels import MANY, Labels
from svmbench.data.readers.numerals import ZERO_PADDED, is_gap
from svmbench.data.readers.options import ReadOptions
from svmbench.data.readers.text import quote

CLASS_WORDS = {"class", "label", "labels", "category", "code", "id", "type", "group", "cluster", "species"}
QUANTITY_WORDS = {"age", "year", "years", "days", "count", "score", "price", "cost", "amount", "quantity"}


def task_of(layout: Layout) -> TaskName:
    return layout.get("task", "classification")  # a model of format 1 has none


def target_layout(
    labels: Labels | None, options: ReadOptions, column: str = "", numeric: bool = False
) -> Layout:
    """What a training file's labels add to its layout. `column` and `numeric` are as in `_choose_task`."""
    if labels is None or options.task == "novelty":
        return {"task": "novelty", "classes": [], "notes": []}
    said: TaskName | None = options.task or ("classification" if options.positive else None)
    task, notes = (said, []) if said else _choose_task(labels, column, numeric)
    hint = f". They are from column {quote(column)}; `target` names another" if column else ""
    if task == "classification":
        if column and "" in labels.spellings:
            cause = "this row has no label. If the cell holds a real value, set `missing`"
            raise labels.fault("", f"column {quote(column)}: {cause}")
        if options.positive and not options.task:
            hint = f". `positive` is for classes: leave it out for a regression{hint}"
        classes = labels.classes(options.positive, hint)
        values = labels.values(classes)
        return {"task": task, "classes": list(classes), "label_values": values, "notes": notes}
    y = labels.numbers(f". If the labels are classes, set `task` to classification{hint}")
    if y.min() == y.max():
        first = labels.spellings[0]
        cause = f"the target is constant: all its values are {quote(first)}, so there is nothing to predict"
        raise labels.fault(first, cause + hint)
    return {"task": task, "classes": [], "notes": notes}


def targets(labels: Labels | None, layout: Layout, rows: int) -> np.ndarray:
    """Positions in the layout's classes, numbers, or, for novelty, zeros."""
    if labels is None or task_of(layout) == "novelty":
        return np.zeros(rows, np.int64)
    return labels.numbers() if task_of(layout) == "regression" else labels.positions(layout["classes"])


def _choose_task(labels: Labels, name: str, numeric: bool) -> tuple[TaskName, list[str]]:
    """The task, and a note if the target could be read either way.

    `name` is its column's, and `numeric` says that its file declares it to be a number.
    """
    finite = np.isfinite(labels.parsed)
    values, places = np.unique(labels.parsed[finite], return_inverse=True)
    words = sum(not is_gap(labels.spellings[at]) for at in np.flatnonzero(np.isnan(labels.parsed)))
    if len(values) <= max(2, words):
        return "classification", []
    sizes = np.bincount(places, np.bincount(labels.codes)[finite])
    if (values % 1).any():
        if sizes.min() == 1:
            return "regression", []
        quantity = numeric or len(values) > MANY
    else:
        hints = words_in(name)
        if any(map(ZERO_PADDED.fullmatch, labels.spellings)):
            hints = {"code"}
        quantity = numeric or _is_quantity(values, sizes, hints)
    found = f"the target's {len(values):,} values, from {values[0]:.10g} to {values[-1]:.10g}, are read as"
    if quantity:
        return "regression", [f"{found} a quantity. If they are classes, set `task` to classification"]
    note = f"{found} classes. If they are a quantity, set `task` to regression"
    return "classification", [] if words else [note]


def words_in(name: str) -> set[str]:
    return set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _is_quantity(values: np.ndarray, sizes: np.ndarray, hints: set[str]) -> bool:
    """For whole numbers, each with its number of rows. The shares are judgements, not fitted to data."""
    lone = np.mean(sizes == 1)
    named_as_quantity = bool(hints & QUANTITY_WORDS) and not hints & CLASS_WORDS
    if len(values) <= MANY:
        return len(values) > 5 and (lone > 0.5 or (lone > 0 and named_as_quantity))
    if hints & CLASS_WORDS:
        return bool(lone > 0.25)
    if lone or named_as_quantity:
        return True
    step = math.gcd(*map(int, np.diff(values)))
    filled = len(values) / ((values[-1] - values[0]) / step + 1)
    numbered = values[0] in (0, 1) and step == 1
    balanced = sizes.max() <= 1.25 * sizes.min()
    return not (numbered or balanced or filled < 0.5)
