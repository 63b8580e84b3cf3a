"""Labelled rows in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Sample:
    # A float64 csr_array (LIBSVM text), a float64 array, or a DataFrame of float64 and text columns
    # (tables). A missing value is NaN.
    X: Any
    y: np.ndarray  # in a Dataset, positions in its classes
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(
            self.X.iloc[rows] if is_table(self.X) else self.X[rows],
            self.y[rows],
            None if self.groups is None else self.groups[rows],
            None if self.weights is None else self.weights[rows],
        )


def is_table(X: Any) -> bool:
    return hasattr(X, "iloc")


def text_columns(X: Any) -> tuple[int, ...]:
    """The positions of the columns that do not hold numbers."""
    return tuple(j for j, dtype in enumerate(X.dtypes) if dtype.kind not in "biuf") if is_table(X) else ()


def numeric_part(X: Any, text: tuple[int, ...] = ()) -> Any:
    """All columns but those of `text`, as an array or a sparse array."""
    if not is_table(X):
        return X
    if text:
        X = X.iloc[:, [j for j in range(X.shape[1]) if j not in text]]
    return X.to_numpy(dtype=np.float64, na_value=np.nan)
