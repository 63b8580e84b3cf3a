"""The axes along which a study varies a data set's training rows."""

from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

from svmbench.config.document import Node
from svmbench.config.parameters import listed_values

MOST_LEVELS = 500  # of one data set; each has splits and results of its own


class Axis(NamedTuple):
    kind: type
    allows: Callable[[float], bool]
    meaning: str


AXES = {
    "label_noise": Axis(float, lambda share: 0 <= share < 1, "a share from 0 to below 1, such as 0.1"),
    "feature_noise": Axis(
        float, lambda size: 0 <= size <= 1000, "a number of standard deviations from 0 to 1,000, such as 0.5"
    ),
    "train_rows": Axis(int, lambda rows: rows >= 2 and rows % 1 == 0, "a whole number of rows, at least 2"),
}


def read_axes(keys: dict[str, Node]) -> dict[str, list[Any]]:
    """Each axis that `keys` has, with its values in rising order. `null` switches a default off."""
    axes = {}
    for name, axis in AXES.items():
        if name not in keys or keys[name].content is None:
            continue
        values = listed_values(name, keys[name], default=0)
        for value in values:
            if type(value) not in (int, float) or not axis.allows(value):
                raise keys[name].refusal(f"`{name}: {value}`: should be {axis.meaning}")
        axes[name] = sorted(set(map(axis.kind, values)))
        if (count := prod(map(len, axes.values()))) > MOST_LEVELS:
            raise keys[name].refusal(f"the axes make {count:,} levels; the limit is {MOST_LEVELS}")
    return axes
