"""Groups of rows that lie far from all others, between which a local kernel is zero."""

import numpy as np
from scipy import sparse

from svmbench.linalg.columns import extremes
from svmbench.linalg.duplicates import row_hashes
from svmbench.linalg.rows import Rows

SMALLEST = 256  # rows; smaller islands are joined, since each costs a call from Python. A judgement


def islands(rows: Rows, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """An order of the rows, and the edges at which to cut it, so that parts are at least `reach` apart.

    Rows are that far apart if some column has an empty stretch of that length between their values, as
    a category's column has once γ is large.
    """
    count = rows.shape[0]
    whole = np.arange(count), np.array([0, count])
    if count < 4 * SMALLEST or reach == np.inf:
        return whole
    X = rows.stored()
    low, high = extremes(X)
    wide = np.flatnonzero(high - low >= reach)
    if not 0 < len(wide) <= 4096:
        return whole
    sides = sparse.csc_array(X[:, wide])
    for column in range(len(wide)):
        values = sides.data[sides.indptr[column] : sides.indptr[column + 1]]
        levels = np.unique(values if len(values) == count else np.r_[values, 0])
        cuts = levels[1:][np.diff(levels) >= reach]
        values[:] = np.searchsorted(cuts, values, side="right") - np.searchsorted(cuts, 0, side="right")
    keys = row_hashes(sides)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(keys[order[1:]] != keys[order[:-1]]) + 1
    _, firsts = np.unique(starts // SMALLEST, return_index=True)
    return order, np.r_[0, starts[firsts], count]
