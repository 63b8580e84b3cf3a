"""A file as text, with what its format declares.

Parquet, workbooks and ARFF are written out as CSV in memory, so that one reader gives every table its roles,
labels and categories.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from svmbench.data.readers.labels import Labels
from svmbench.data.readers.options import ReadOptions
from svmbench.errors import InputError

CELL_BYTES = 8  # the least that a cell takes once it is read
# Stand-ins that keep each row on one line, so that errors give its number. The reader takes them for spaces.
STAND_INS = {"\n": "\x1e", "\r": "\x1d", "\0": "\x1c"}
ONE_LINE = str.maketrans(STAND_INS)
AS_STORED = str.maketrans({stand_in: character for character, stand_in in STAND_INS.items()})


@dataclass(frozen=True)
class Document:
    """Columns are given by position."""

    path: Path
    content: bytes  # UTF-8
    kind: str | None = None  # the format, unless the file is `content` itself
    settled: Mapping[str, Any] = field(default_factory=dict)  # options that the format decides
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)  # with their values, if listed
    numbers: Collection[int] = ()
    inputs: Collection[int] = ()  # features, even if they look like ids
    outputs: Sequence[int] = ()
    unused: Mapping[int, str] = field(default_factory=dict)  # with the reason
    markers: Sequence[str] = ()  # cells that always mean "no value"
    literal: Collection[str] = ()  # cells that are values, though in a CSV they would mean "no value"

    def applied_to(self, options: ReadOptions) -> ReadOptions:
        if self.kind is None:
            return options
        return options.model_copy(update={"format": "table", "separator": ",", **self.settled})


class LaterRows(NamedTuple):
    """A test file or a file to predict, in the training file's columns."""

    X: Any
    labels: Labels | None
    weights: np.ndarray | None
    remarks: list[str]
    copied: dict[str, np.ndarray]


def csv_cell(text: str) -> str:
    return '"' + text.translate(ONE_LINE).replace('"', '""') + '"' if text else ""


def require(package: str, extra: str, path: Path) -> None:
    if find_spec(package) is None:
        raise InputError(
            f"{path}: reading this file needs the `{extra}` extra: pip install 'svmbench[{extra}]'"
        )
