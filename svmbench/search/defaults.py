"""The scaling and the grids that suit some rows, for a search that has no config."""

from dataclasses import dataclass
from math import log2, sqrt
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.data.sample import Sample, numeric_part, text_columns
from svmbench.errors import InputError
from svmbench.estimators.contract import Shape
from svmbench.linalg.rows import nonzeros
from svmbench.search.choice import Grid
from svmbench.search.preprocessing import Preprocessor, Scale

MANY_ROWS = 5000
KERNEL_ROWS = 200_000
MAPPED_NONZEROS = 2000

# Powers of two: of C, and of gamma in units of 1 / (the rows' mean squared distance from their centre).
# The explicit maps see the origin, so their unit comes from the mean squared length, as does LINEAR's C.
POWERS: dict[str, dict[str, range]] = {
    "linear": {"C": range(-4, 11, 2)},
    "poly2": {"C": range(-7, 6, 2), "gamma": range(-3, 4, 2)},
    "gauss2": {"C": range(-3, 10, 2), "gamma": range(-5, 2, 2)},
    "gauss3": {"C": range(-3, 10, 2), "gamma": range(-5, 2, 2)},
    "gauss": {"C": range(-3, 10, 2), "gamma": range(-5, 2, 2)},
    "kernel": {"C": range(-3, 10, 2), "gamma": range(-5, 6, 2)},
}


@dataclass(frozen=True)
class Profile:
    """Rows as an estimator will see them."""

    shape: Shape
    squared_length: float  # the mean ‖x‖²
    squared_spread: float  # the mean ‖x − mean‖²

    @classmethod
    def of(cls, sample: Sample, scale: Scale) -> "Profile":
        X = Preprocessor.fit(sample.X, scale).transform(sample.X)
        length = float((X * X).sum()) / X.shape[0]
        spread = length - float((X.mean(axis=0) ** 2).sum()) if sparse.issparse(X) else X.var(axis=0).sum()
        if not length < 1e100:
            raise InputError("the values are too large to be used as they are: scale them")
        shape = Shape(X.shape[0], X.shape[1], nonzeros(X), len(np.unique(sample.y)))
        return cls(shape, *(float(value) if value > 1e-100 else 1.0 for value in (length, spread)))


def suitable_scale(X: Any) -> Scale:
    """Leave scaled data alone, keep the zeros of data that is mostly zeros, and standardise the rest."""
    X = numeric_part(X, text_columns(X))
    if not X.shape[1]:
        return "none"
    values = np.abs(X.data if sparse.issparse(X) else X)
    values = values[values > 0]
    density = len(values) / (X.shape[0] * X.shape[1])
    if density < 0.01:
        # Scaling word counts makes the rarest word as loud as any. A column of large numbers is no count.
        loudest = Preprocessor.fit(abs(X), "none").fill.max()
        return "minmax" if len(values) and loudest > 20 * np.quantile(values, 0.25) else "none"
    if values.max() <= 1 and Preprocessor.fit(X, "minmax").spread.min() >= 0.25:
        return "none"
    return "minmax" if density < 0.5 else "standard"


def suitable_folds(rows: int) -> int:
    """Every row is scored once whatever the count, and three folds cost half as much as five."""
    return 3 if rows > MANY_ROWS else 5


def suitable_grid(method: str, default: Grid, profile: Profile) -> Grid:
    """The method's default grid, with every width centred on the rows' spread."""
    unit = profile.squared_spread if method == "kernel" or method not in POWERS else profile.squared_length
    units = {"gamma": 1 / unit, "C": 1 / unit if method == "linear" else 1}
    grid = dict(default)
    widths = {"gamma": POWERS["kernel"]["gamma"]} if "gamma" in grid else {}
    for name, powers in POWERS.get(method, widths).items():
        grid[name] = [2.0 ** (round(log2(units[name])) + power) for power in powers]
    if "sigma" in grid:
        grid["sigma"] = [2.0 ** (round(log2(sqrt(unit))) + power) for power in range(-3, 3)]
    if "t" in grid:
        grid["t"] = [2.0 ** (round(log2(unit)) + power) for power in (-2, 0, 2)]
    return grid


def too_slow(method: str, shape: Shape) -> str | None:
    """Why one of the default methods is not worth its time on rows of this shape."""
    if method == "kernel" and shape.rows > KERNEL_ROWS:
        return f"an exact kernel on over {KERNEL_ROWS:,} rows is slow to fit"
    if method == "kernel" and MANY_ROWS < shape.rows < shape.features:
        return "an exact kernel is slow, and seldom beats the linear SVM, on more features than rows"
    pairs = (shape.nonzeros / shape.rows) ** 2 / 2
    if method in ("poly2", "gauss2") and pairs > MAPPED_NONZEROS:
        return f"its map is slow, with some {pairs:,.0f} products of features a row"
    return None
