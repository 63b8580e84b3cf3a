"""Sparse rows that come in runs with the same columns, as those of a table with a few categories do.

Within a run the rows are dense, so a product with them needs no index and works on whole SIMD registers.
"""

import numpy as np
from scipy import sparse

from svmbench.linalg.duplicates import row_hashes
from svmbench.linalg.jit import jit
from svmbench.linalg.threads import sum_of_parts

PART = 2**20  # entries for one thread at a time, about a third of a millisecond


def by_pattern(X: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """An order that brings rows with the same columns together, and in that order, which rows begin a run."""
    hashes = row_hashes(sparse.csr_array((np.ones(X.nnz), X.indices, X.indptr), X.shape))
    order = np.argsort(hashes, kind="stable")
    return order, np.r_[True, np.diff(hashes[order]) != 0]


def scatter_product(
    X: sparse.csr_array, begins: np.ndarray, weights: np.ndarray, v: np.ndarray
) -> np.ndarray:
    """Σ weightsᵢ (xᵢ·v) xᵢ."""

    def add(part: slice) -> np.ndarray:
        return _add_runs(
            X.indptr[part.start : part.stop + 1], X.indices, X.data, begins[part], weights[part], v
        )

    return sum_of_parts(add, len(weights), X.nnz / max(PART, 20 * len(v)), X.nnz)


@jit
def _add_runs(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    begins: np.ndarray,
    weights: np.ndarray,
    v: np.ndarray,
) -> np.ndarray:
    total = np.zeros(len(v))
    i = 0
    while i < len(weights):
        used = columns[starts[i] : starts[i + 1]]
        own = v[used]
        sums = np.zeros(len(used))
        first = i
        while i == first or (i < len(weights) and not begins[i]):
            row = values[starts[i] : starts[i + 1]]
            product = 0.0
            for k in range(len(row)):
                product += row[k] * own[k]
            product *= weights[i]
            for k in range(len(row)):
                sums[k] += product * row[k]
            i += 1
        total[used] += sums
    return total
