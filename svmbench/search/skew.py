"""Columns with a long tail, such as sizes and counts, and the curve that pulls the tail in.

The curve is asinh(x / knee). It is a logarithm well above the knee, and it takes zero and negative values.
"""

import numpy as np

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
            knees[j] = knee if _skewness(curve(known, knee)) < before * 2 / 3 else 0
    return knees


def expanded(X: np.ndarray, knees: np.ndarray | None) -> np.ndarray:
    """The inverse of `curve`."""
    return X if knees is None else np.where(knees > 0, knees * np.sinh(X * (knees > 0)), X)


def curve(values: np.ndarray, knees: np.ndarray) -> np.ndarray:
    """A knee of 0 leaves a value as it is."""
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
