"""Labelled rows in memory."""

import hashlib
import pickle
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.data.categories import AS_SPELT, plain


@dataclass(frozen=True)
class Sample:
    # A float64 csr_array (LIBSVM text), a float64 array, or a DataFrame of float64 and text columns
    # (tables). A missing value is NaN. For a Pipeline, whatever its user gave.
    X: Any
    y: np.ndarray  # in a Dataset, positions in its classes, or floats for a regression
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None
    copies: np.ndarray | None = None  # a number for each row, which its copies share
    f1_class: int | None = None  # of two classes, the one whose F1 counts; by default the later
    binned: np.ndarray | None = None  # a continuous target, if `y` holds its bins for a split to go by

    def take(self, rows: np.ndarray) -> "Sample":
        columns = {name: getattr(self, name) for name in ("y", "groups", "weights", "copies", "binned")}
        taken = {name: values[rows] for name, values in columns.items() if values is not None}
        return replace(self, X=take_rows(self.X, rows), **taken)


def take_rows(X: Any, rows: np.ndarray) -> Any:
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return X[rows]
    from sklearn.utils import _safe_indexing  # slow to import

    return _safe_indexing(X, rows)


def is_table(X: Any) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2


def as_pandas(X: Any) -> Any:
    """A polars frame as one of pandas, without the pyarrow that `to_pandas` needs. Any other X stays."""
    if not hasattr(X, "get_columns"):
        return X
    import pandas as pd  # slow to import

    return pd.DataFrame({column.name: _values(column) for column in X.get_columns()})


def _values(column: Any) -> np.ndarray:
    """NumPy would hold decimals, and truth values with gaps, as objects, which count as text."""
    numeric = column.dtype.is_numeric() or column.dtype.to_python() is bool
    return (column.cast(float) if numeric else column).to_numpy()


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


def comparable(X: Any) -> Any:
    """Whatever a Pipeline may be given, as one of the three storages of a Sample, with equal rows equal."""
    import pandas as pd  # slow to import

    X = as_pandas(X)
    if sparse.issparse(X):
        return sparse.csr_array(X, dtype=np.float64)
    if is_table(X):
        return X.infer_objects()
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return np.asarray(X, dtype=np.float64).reshape(len(X), -1)
    cells = np.asarray(X, dtype=object)
    if cells.ndim == 1:
        return pd.DataFrame([row if np.isscalar(row) else _fingerprint(row) for row in cells])
    return pd.DataFrame(cells.reshape(len(cells), -1)).infer_objects()


def _fingerprint(row: Any) -> str:
    return hashlib.sha256(pickle.dumps(row)).hexdigest()


def coded(X: Any) -> Any:
    """The rows as numbers, over the columns in use, so that a file's index base and width do not count."""
    import pandas as pd

    table = comparable(X)
    text = text_columns(table)
    X = numeric_part(table, text)
    if sparse.issparse(X):
        stored = X.data != 0
        used = np.sort(pd.unique(X.indices[stored]))
        columns = np.where(stored, np.searchsorted(used, X.indices), 0)
        return sparse.csr_array((X.data, columns, X.indptr), shape=(X.shape[0], max(len(used), 1)))
    as_spelt = table.attrs.get(AS_SPELT, ()) if text else ()
    codes = [_category_codes(table.iloc[:, j], table.columns[j] in as_spelt) for j in text]
    X = np.column_stack([np.where(np.isnan(X), np.nan, X), *codes])  # NaN has many bit patterns
    return X[:, X.any(axis=0)]


def _category_codes(column: Any, as_spelt: bool) -> np.ndarray:
    """Each row's category by its place in the alphabet, or -1 where it is missing."""
    codes, spellings = column.astype("string").factorize()
    categories = np.array([*(spellings if as_spelt else map(plain, spellings))], dtype=object)
    return np.r_[np.unique(categories, return_inverse=True)[1], -1][codes]
