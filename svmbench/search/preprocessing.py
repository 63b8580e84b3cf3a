"""Imputation, scaling and one-hot coding, fitted on training rows and kept as plain arrays.

scikit-learn's transformers are not used. Their checks cost more than the work on a small fold, their variance
overflows on large values, and their encoder cannot match a category in another spelling.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from svmbench.data.categories import AS_SPELT, merged, plain, positions
from svmbench.data.sample import is_table, numeric_part, text_columns
from svmbench.errors import InputError
from svmbench.linalg.rows import to_dense
from svmbench.search.skew import curve, find_knees

Scale = Literal["none", "minmax", "standard", "log", "log-minmax"]

# These two, and the limits in `is_narrow`, are round numbers that bound memory. They were not fitted to data.
FEW_CATEGORIES = 64  # beyond this, a category must occur twice to get a column, and the output is sparse
MOST_CATEGORIES = 1000  # of one column; the most frequent are kept


@dataclass(frozen=True)
class Preprocessor:
    """Numeric columns become (x − shift) / spread, with `fill` for a missing x. One-hot columns follow.

    `log` and `log-minmax` are `standard` and `minmax`, after skewed columns have taken the curve of skew.py.
    A missing text value is a category of its own. An unknown category sets none of its column's indicators.
    Spellings that differ only in case, spacing or width are one category.
    """

    columns: tuple[str, ...] | None  # a table's column names
    fill: np.ndarray
    shift: np.ndarray
    spread: np.ndarray
    text: tuple[int, ...]  # the positions of the text columns
    categories: tuple[tuple[str, ...], ...]
    knees: np.ndarray | None = None

    @classmethod
    def fit(cls, X: Any, scale: Scale) -> "Preprocessor":
        """Wide sparse rows are divided by their spread but not shifted, so that they stay sparse."""
        text = text_columns(X)
        numbers = numeric_part(X, text)
        knees = skewed_columns(numbers) if scale.startswith("log") else None
        numbers = _compressed(numbers, knees)
        fill = _means(numbers)
        shift = np.zeros_like(fill)
        spread = np.ones_like(fill)
        if scale != "none" and len(fill):
            shift, spread = _scaling(_filled(numbers, fill), fill, standard=scale in ("standard", "log"))
        named = is_table(X) and all(isinstance(name, str) for name in X.columns)
        categories = tuple(_categories(X.iloc[:, j], X.columns[j] in X.attrs.get(AS_SPELT, ())) for j in text)
        if text and not len(fill) and not any(categories):
            raise InputError(
                "no feature is left, since no text occurs twice. Add a column of numbers or of categories "
                "that repeat. Free text must be made numbers first, such as word counts"
            )
        return cls(tuple(X.columns) if named else None, fill, shift, spread, text, categories, knees)

    def transform(self, X: Any) -> Any:
        return self._features(*self._numbers_and_codes(X))

    def in_batches(self, X: Any, size: int) -> Iterator[Any]:
        """`transform` of `size` rows at a time. The categories are looked up once for them all."""
        numbers, codes = self._numbers_and_codes(X)
        for start in range(0, X.shape[0], size):
            rows = slice(start, start + size)
            yield self._features(numbers[rows], [column[rows] for column in codes])

    def _numbers_and_codes(self, X: Any) -> tuple[Any, list[np.ndarray]]:
        if self.columns and is_table(X) and tuple(X.columns) != self.columns:
            if absent := [name for name in self.columns if name not in X.columns]:
                raise InputError(f"the model needs the columns {absent}")
            X = X[list(self.columns)]
        if X.shape[1] != len(self.fill) + len(self.text):
            raise InputError(f"the model takes {len(self.fill) + len(self.text)} features, not {X.shape[1]}")
        codes = [_codes(X.iloc[:, j], known) for j, known in zip(self.text, self.categories, strict=True)]
        return numeric_part(X, self.text), codes

    def _features(self, numbers: Any, codes: list[np.ndarray]) -> Any:
        numbers = self._scaled(_filled(_compressed(numbers, self.knees), self.fill))
        if not self.text:
            return numbers
        sizes = list(map(len, self.categories))
        if sum(sizes) <= FEW_CATEGORIES:
            indicators = [at == np.arange(size)[:, None] for at, size in zip(codes, sizes, strict=True)]
            features = np.empty((len(numbers), len(self.fill) + sum(sizes)))
            by_row = np.vstack(indicators).T.copy()  # quicker to transpose as bytes than as floats
            return np.concatenate([numbers, by_row], axis=1, out=features)
        return sparse.hstack([sparse.csr_array(numbers), *map(_one_hot, codes, sizes)], format="csr")

    def feature_names(self, names: Sequence[str]) -> list[str]:
        """The names of the output columns, given those of the input."""
        numeric = [name for j, name in enumerate(names) if j not in self.text]
        if self.knees is not None:
            for j in np.flatnonzero(self.knees):
                numeric[j] = f"log({numeric[j]})"
        return numeric + [
            f"{names[j]}={category}"
            for j, categories in zip(self.text, self.categories, strict=True)
            for category in categories
        ]

    @property
    def rescales(self) -> bool:
        return bool(self.shift.any() or (self.spread != 1).any())

    def _scaled(self, X: Any) -> Any:
        if not self.rescales:
            return X
        if sparse.issparse(X) and not self.shift.any():
            return _by_column(np.divide, X, self.spread)
        shifted = to_dense(X) - self.shift
        shifted /= self.spread
        return shifted


def target_scaling(y: np.ndarray, weights: np.ndarray | None) -> tuple[float, float]:
    """The shift and spread that give a target a mean of 0 and a standard deviation of 1."""
    mean = float(np.average(y, weights=weights))
    deviation = float(np.average((y - mean) ** 2, weights=weights)) ** 0.5
    return mean, deviation if deviation > 1e-14 * abs(mean) else 1.0


def learns_nothing(X: Any, scale: Scale) -> bool:
    """Whether preprocessing leaves X as it is, whichever rows it is fitted on."""
    return scale == "none" and not text_columns(X) and not _has_missing(numeric_part(X))


def skewed_columns(X: Any) -> np.ndarray | None:
    """The knees of a numeric array, if it has any. Wide sparse rows, such as word counts, have none."""
    if sparse.issparse(X) and not is_narrow(X):
        return None
    knees = find_knees(to_dense(X))
    return knees if knees.any() else None


def is_narrow(X: Any) -> bool:
    """Whether a dense copy of this sparse array is affordable."""
    rows, width = X.shape
    return rows * width <= 10 * X.nnz or (width <= 1000 and rows * width <= 2**27)


def _has_missing(X: Any) -> bool:
    return bool(np.isnan(X.data if sparse.issparse(X) else X).any())


def _means(X: Any) -> np.ndarray:
    """The mean of each column's known values, or 0 if it has none."""
    if sparse.issparse(X):
        missing = np.isnan(X.data)
        sums = np.bincount(X.indices, np.where(missing, 0, X.data), X.shape[1])
        absent = np.bincount(X.indices[missing], minlength=X.shape[1])
    else:
        missing = np.isnan(X)
        sums = X.sum(axis=0, where=~missing, dtype=np.float64)
        absent = missing.sum(axis=0)
    return sums / np.maximum(X.shape[0] - absent, 1)


def _filled(X: Any, fill: np.ndarray) -> Any:
    if not _has_missing(X):
        return X
    return _by_column(lambda values, means: np.where(np.isnan(values), means, values), X, fill)


def _compressed(X: Any, knees: np.ndarray | None) -> Any:
    return X if knees is None else _by_column(curve, X, knees)


def _by_column(function: Callable[[Any, Any], Any], X: Any, parameters: np.ndarray) -> Any:
    """`function` of each stored value and its column's parameter."""
    if sparse.issparse(X):
        return sparse.csr_array((function(X.data, parameters[X.indices]), X.indices, X.indptr), shape=X.shape)
    return function(X, parameters)


def _scaling(X: Any, mean: np.ndarray, standard: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each column's shift and spread."""
    low = to_dense(X.min(axis=0))
    high = to_dense(X.max(axis=0))
    # A column whose values differ only by rounding error (here, some 50 units in the last place) is constant.
    varies = high - low > 1e-14 * np.abs(high)
    spread = np.where(varies, high - low, 1.0)
    if standard:
        spread = np.where(varies, spread * _deviations(X, mean, spread), 1.0)
    if sparse.issparse(X) and not is_narrow(X):
        return np.zeros_like(mean), spread
    return (mean if standard else low), spread


def _deviations(X: Any, mean: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Standard deviations as multiples of `unit`. Dividing by it first keeps the squares from overflowing."""
    if sparse.issparse(X):
        squares = np.bincount(X.indices, ((X.data - mean[X.indices]) / unit[X.indices]) ** 2, X.shape[1])
        squares = squares + (X.shape[0] - np.bincount(X.indices, minlength=X.shape[1])) * (mean / unit) ** 2
    else:
        centred = (X - mean) / unit
        squares = np.einsum("ij,ij->j", centred, centred)
    return np.sqrt(squares / X.shape[0])


def _spellings(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the column's distinct values, and those values as text."""
    is_coded = isinstance(column.dtype, pd.CategoricalDtype) and len(column.dtype.categories) <= len(column)
    codes, values = (column.array.codes, column.dtype.categories) if is_coded else pd.factorize(column)
    return np.add(codes, 1, dtype=np.intp), ["", *map(str, values.tolist())]


def _categories(column: pd.Series, as_spelt: bool) -> tuple[str, ...]:
    codes, values = _spellings(column)
    spelt = Counter(dict.fromkeys(values, 0))
    for value, count in zip(values, np.bincount(codes).tolist(), strict=False):
        spelt[value] += count
    counts = spelt if as_spelt else merged(spelt)
    needed = 2 if len(counts) > FEW_CATEGORIES else 1
    frequent = sorted((-count, plain(value), value) for value, count in counts.items() if count >= needed)
    return tuple(sorted((value for *_, value in frequent[:MOST_CATEGORIES]), key=plain))


def _codes(column: pd.Series, categories: tuple[str, ...]) -> np.ndarray:
    """Each row's position in `categories`, or -1."""
    codes, values = _spellings(column)
    return np.array(positions(values, categories), dtype=np.int32)[codes]


def _one_hot(codes: np.ndarray, size: int) -> sparse.csr_array:
    known = codes >= 0
    starts = np.r_[0, np.cumsum(known)].astype(np.int32)
    return sparse.csr_array((np.ones(starts[-1]), codes[known], starts), (len(codes), size))
