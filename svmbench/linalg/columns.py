"""The origin and the units of each column, for rows that are dense or sparse."""

from typing import Any

import numpy as np
from scipy import sparse

from svmbench.linalg.rows import as_rows


def extremes(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value."""
    if sparse.issparse(X):
        X = X.tocsc()
        return X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()
    return X.min(axis=0), X.max(axis=0)


def nearest_origin(X: Any) -> np.ndarray:
    """The point of the rows' bounding box that is nearest to zero.

    Products of rows that lie far from zero, such as timestamps, round their differences away. Moved to this
    point, a constant column is exactly zero, and sparse rows stay as sparse as they were.
    """
    return np.clip(0.0, *extremes(X))


def moved(X: Any, origin: np.ndarray | None) -> Any:
    """X − origin."""
    if origin is None or not origin.any():
        return X
    if sparse.issparse(X):
        return X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(origin[None])
    return X - origin


def divided(X: Any, units: np.ndarray) -> Any:
    """X with each column divided by its unit."""
    if sparse.issparse(X):
        return sparse.csr_array((X.data / units[X.indices], X.indices, X.indptr), X.shape)
    return X / units


def mean_square(X: Any, weights: np.ndarray, centred: bool = False) -> float:
    """The rows' mean ‖x‖², or mean ‖x − mean‖²; 1 if that is zero."""
    rows = as_rows(moved(X, nearest_origin(X)) if centred else X)
    shares = weights / weights.sum()
    if centred and isinstance(rows.arrays, np.ndarray):
        rows = as_rows(rows.arrays - shares @ rows.arrays)
    mean = rows.combine(shares) * centred
    return max(float(shares @ rows.squared_norms() - mean @ mean), 0.0) or 1.0
