"""Whether a target holds classes or a quantity, where its user has not said."""

import math
import re

import numpy as np

from svmbench.data.dataset import TaskName
from svmbench.data.readers.labels import MANY, Labels
from svmbench.data.readers.numerals import PADDED, is_gap

CLASS_WORDS = {"class", "label", "labels", "category", "code", "id", "type", "group", "cluster", "species"}
QUANTITY_WORDS = {"age", "year", "years", "days", "count", "score", "price", "cost", "amount", "quantity"}


def choose_task(labels: Labels, name: str = "", numeric: bool = False) -> tuple[TaskName, list[str]]:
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
        if any(map(PADDED.fullmatch, labels.spellings)):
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
