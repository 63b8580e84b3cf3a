"""The scaling that suits some rows, and their size once scaled, for a search that has no config."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.data.sample import Sample, numeric_part, text_columns
from svmbench.errors import InputError
from svmbench.estimators.contract import Shape
from svmbench.linalg.rows import nonzeros
from svmbench.search.preprocessing import Preprocessor, Scale, skewed_columns, target_scaling
from svmbench.search.splits import content_order

PROBES = 64  # rows whose nearest neighbours are found; their median need only be right within a factor of two


@dataclass(frozen=True)
class Profile:
    """Rows as an estimator will see them."""

    shape: Shape
    squared_length: float  # the mean ‖x‖²
    squared_spread: float  # the mean ‖x − mean‖²
    squared_gap: float  # the median ‖x − z‖² from a row to the nearest that differs from it
    usual_target: float = 1.0  # of a regression: about 1, or less if a few far targets inflate the deviation

    @classmethod
    def of(cls, sample: Sample, scale: Scale) -> "Profile":
        X = Preprocessor.fit(sample.X, scale).transform(sample.X)
        length = float((X * X).sum()) / X.shape[0]
        spread = length - float((X.mean(axis=0) ** 2).sum()) if sparse.issparse(X) else X.var(axis=0).sum()
        if not length < 1e100:
            raise InputError("the values are too large to be used as they are: scale them")
        regression = sample.y.dtype.kind == "f"
        shape = Shape(X.shape[0], X.shape[1], nonzeros(X), 2 if regression else len(np.unique(sample.y)))
        length = length if length > 1e-100 else 1.0
        spread = float(spread) if spread > 1e-100 else 1.0
        gap = _squared_gap(X, content_order(sample)[:PROBES]) or spread
        return cls(shape, length, spread, gap, _usual_target(sample) if regression else 1.0)


def _usual_target(sample: Sample) -> float:
    """The distance from the median that two thirds of the other targets keep within, in deviations."""
    distances = abs(sample.y - np.median(sample.y))
    if not distances.any():
        return 1.0
    usual = np.quantile(distances[distances > 0], 2 / 3) / target_scaling(sample.y, sample.weights)[1]
    return float(np.clip(usual, 1e-12, 1))


def _squared_gap(X: Any, probes: np.ndarray) -> float | None:
    if not sparse.issparse(X):
        X = X - X.mean(axis=0)
    lengths = (X * X).sum(axis=1)
    gaps = []
    for batch in np.array_split(probes, min(len(probes), 4)):
        sums = lengths[:, None] + lengths[batch]
        squares = sums - 2 * (X @ X[batch].T)
        # Equal rows differ by rounding error.
        gaps += np.min(squares, axis=0, where=squares > 1e-12 * sums, initial=np.inf).tolist()
    gap = float(np.median(gaps))
    return gap if 1e-100 < gap < np.inf else None


def suitable_scales(X: Any) -> list[Scale]:
    """The scalings to search: the usual one for such rows, and a logarithmic one if any column is skewed."""
    numbers = numeric_part(X, text_columns(X))
    if skewed_columns(numbers) is None:
        return [suitable_scale(X)]
    return [suitable_scale(X), "log-minmax" if 2 * nonzeros(numbers) < prod(numbers.shape) else "log"]


def suitable_scale(X: Any) -> Scale:
    """Leave scaled data alone, keep the zeros of data that is mostly zeros, and standardise the rest.

    The thresholds are judgements, held against the tables of tests/tune/test_tune.py.
    """
    X = numeric_part(X, text_columns(X))
    if not X.shape[1]:
        return "none"
    values = np.abs(X.data if sparse.issparse(X) else X)
    values = values[values > 0]
    density = len(values) / (X.shape[0] * X.shape[1])
    if density < 0.01:
        # These look like word counts, where scaling would give rare words too much weight. Scale them only
        # if one column's mean is far above the usual value, since that column would drown the others.
        largest_mean = Preprocessor.fit(abs(X), "none").fill.max()
        return "minmax" if len(values) and largest_mean > 20 * np.quantile(values, 0.25) else "none"
    if values.max() <= 1 and Preprocessor.fit(X, "minmax").spread.min() >= 0.25:
        return "none"
    return "minmax" if density < 0.5 else "standard"
