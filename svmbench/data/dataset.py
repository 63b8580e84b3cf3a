"""Labelled rows in memory."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np


@dataclass(frozen=True)
class Sample:
    # A float64 csr_array (LIBSVM text), a float64 array, or a DataFrame of float64 and text columns
    # (tables). A missing value is NaN.
    X: Any
    y: np.ndarray  # positions in Dataset.classes
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None


@dataclass(frozen=True)
class Dataset:
    name: str
    train: Sample
    test: Sample | None
    classes: tuple[str, ...]  # in the user's spelling; of two, the last is the positive class
    scale: Literal["none", "minmax", "standard"]  # the scaling that suits the source
    layout: dict[str, Any]  # JSON: all that is needed to read another file as the training file was read
