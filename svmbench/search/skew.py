"""Columns with a long tail, such as sizes and counts, and the curve that pulls the tail in.

The curve is asinh(x / knee). It is a logarithm well above the knee, and it takes zero and negative values.
"""

from typing import Any

import numpy as np
from scipy import sparse

# Both are judgements. An exponential distribution has a skewness of 2.
SKEWED = 2.0
KNEE = 0.1  # the quantile of a column's non-zero sizes


def find_knees(X: np.ndarray) -> np.ndarray:
    """Each column's knee, or 0 unless it is skewed and the curve takes away a third of that."""
    knees = np.zeros(X.shape[1])
    for j, column in enumerate(X.T):
        known = column[~np.isnan(column)]
        if (before := _skewness(known)) > SKEWED:
            knee = np.quantile(abs(known[known != 0]), KNEE)
            knees[j] = knee if _skewness(_curve(known, knee)) < before * 2 / 3 else 0
    return knees


def compressed(X: Any, knees: np.ndarray | None) -> Any:
    if knees is None:
        return X
    if sparse.issparse(X):
        return sparse.csr_array((_curve(X.data, knees[X.indices]), X.indices, X.indptr), shape=X.shape)
    return _curve(X, knees)


def expanded(X: np.ndarray, knees: np.ndarray | None) -> np.ndarray:
    """The inverse of `compressed`."""
    return X if knees is None else np.where(knees > 0, knees * np.sinh(X * (knees > 0)), X)


def _curve(values: np.ndarray, knees: Any) -> np.ndarray:
    with np.errstate(over="ignore"):
        ratios = np.clip(values / np.where(knees > 0, knees, 1), -1e300, 1e300)
    return np.where(knees > 0, np.arcsinh(ratios), values)


def _skewness(values: np.ndarray) -> float:
    """Its size, whichever side the tail is on."""
    if not len(values) or values.min() == values.max():
        return 0.0
    centred = values / abs(values).max()  # so that the cubes cannot overflow
    centred -= centred.mean()
    squares = centred * centred
    return float(abs((squares * centred).mean()) / squares.mean() ** 1.5)
