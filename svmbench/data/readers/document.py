"""A file as text, with what its format declares.

Parquet, workbooks and ARFF are written out as CSV in memory, so that one reader gives every table its roles,
labels and categories.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from svmbench.data.readers.labels import Labels
from svmbench.data.readers.options import ReadOptions

Categories = Mapping[str, Sequence[str]]  # those of training, by column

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
        return options.model_copy(update={"separator": ",", **self.settled}) if self.kind else options


@dataclass(frozen=True)
class LaterRows:
    """A test file or a file to predict, in the training file's columns."""

    X: Any
    labels: Labels | None
    remarks: list[str]  # on values that the model cannot use
    weights: np.ndarray | None = None
    copied: Mapping[str, np.ndarray] = field(default_factory=dict)  # columns of text, as the file spells them
    y: np.ndarray | None = None  # of a file to predict, if its labels can be scored
    note: str | None = None  # why they cannot


def csv_cell(text: str) -> str:
    return '"' + text.translate(ONE_LINE).replace('"', '""') + '"' if text else ""
