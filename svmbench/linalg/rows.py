"""The few operations that the linear solvers need of their rows, and the dense and sparse rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.linalg.jit import jit
from svmbench.linalg.monomials import ONE
from svmbench.linalg.one_row import SparseArrays, row_add, row_dot
from svmbench.linalg.threads import WORTH_A_THREAD, in_slices, sum_of_parts

# Rough ratios of speed on an x86-64 core with AVX2. They only choose between ways to the same result.
DENSE_ABOVE = 0.3  # the share of non-zeros above which dense arithmetic wins
BLAS_GAIN = 20  # a matrix product does about this many multiplications in the time of one sparse one
PARTIAL_SUM = 2 * WORTH_A_THREAD  # the least multiplications in one part of a sum of rows


class Rows(ABC):
    shape: tuple[int, int]
    arrays: Any  # what `row_dot` and `row_add` take in compiled code
    cost: float  # of one pass, in sparse multiplications

    def dot(self, w: np.ndarray) -> np.ndarray:
        products = np.empty(self.shape[0])
        in_slices(
            lambda part: _dot(self.own_arrays(), part.start, w, products[part]), len(products), self.cost
        )
        return products

    def own_arrays(self) -> Any:
        """The arrays, with any scratch space private to the caller's thread."""
        return self.arrays

    def dot_each(self, vectors: Any) -> np.ndarray:
        """One column of products for each vector."""
        return np.column_stack([self.dot(np.require(w, float, "W")) for w in vectors])

    def combine(self, coefficients: np.ndarray) -> np.ndarray:
        """Σ cᵢ xᵢ, at the cost of the rows whose coefficient is not zero."""

        def add(part: slice) -> np.ndarray:
            total = np.zeros(self.shape[1])
            _combine(self.own_arrays(), part.start, coefficients[part], total)
            return total

        if self.cost > 2 * PARTIAL_SUM:
            cost = self.cost * np.count_nonzero(coefficients) / len(coefficients)
            parts = min(cost / max(PARTIAL_SUM, 20 * self.shape[1]), 32)
            return sum_of_parts(add, len(coefficients), parts, cost)
        return add(slice(0, None))

    def scatter_times(self, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """v ↦ Σ weightsᵢ (xᵢ·v) xᵢ, to be called many times."""
        return lambda v: self.combine(weights * self.dot(v))

    def combine_each(
        self, index: np.ndarray, owners: np.ndarray, values: np.ndarray, count: int
    ) -> np.ndarray:
        """`count` sums of rows. Each entry adds its value times a row to its owner's sum."""
        totals = np.zeros((count, self.shape[1]))
        _combine_each(self.arrays, index, owners, values, totals)
        return totals

    @abstractmethod
    def take(self, index: np.ndarray) -> "Rows": ...

    @abstractmethod
    def squared(self) -> "Rows":
        """Each entry squared."""

    @abstractmethod
    def squared_norms(self) -> np.ndarray: ...

    @abstractmethod
    def stored(self) -> Any:
        """The rows as an array or a CSR array."""

    def among(self, index: np.ndarray) -> "Rows":
        """`take` for a rising index, with no copy if that holds every row."""
        return self if len(index) == self.shape[0] else self.take(index)

    def quickest(self) -> "Rows":
        """The same rows, written out if that is small and makes them quicker."""
        return self

    def dense(self) -> np.ndarray:
        return to_dense(self.stored())


def to_dense(X: Any) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def nonzeros(X: Any) -> int:
    return int(np.count_nonzero(X.data if sparse.issparse(X) else X))


def as_rows(X: Any) -> Rows:
    """X in the form that is quicker for its density, however it was stored."""
    return DenseRows(to_dense(X)) if nonzeros(X) > DENSE_ABOVE * X.shape[0] * X.shape[1] else sparse_rows(X)


def as_stored(X: Any) -> Rows:
    """X as it is, for one pass, which would not repay a conversion."""
    return sparse_rows(X) if sparse.issparse(X) else DenseRows(X)


def rows_like(other: Rows, X: Any) -> Rows:
    """X in the same form as other rows."""
    return DenseRows(to_dense(X)) if isinstance(other, DenseRows) else sparse_rows(X)


def sparse_rows(X: Any) -> "SparseRows":
    if not sparse.issparse(X):  # SciPy's own conversion takes several times as long as a small fit's step
        return SparseRows(X.shape, SparseArrays(*_compress(DenseRows(X).arrays)))
    X = X.tocsr()
    arrays = X.indptr.astype(np.int64), np.require(X.indices, np.int32, "W"), np.require(X.data, float, "W")
    return SparseRows(X.shape, SparseArrays(*arrays))


class DenseRows(Rows):
    def __init__(self, X: np.ndarray) -> None:
        self.arrays = np.require(X, np.float64, ["C", "W"])
        self.shape = X.shape
        self.cost = X.size / 3

    def dot_each(self, vectors: Any) -> np.ndarray:
        return self.arrays @ np.transpose(vectors)

    def take(self, index: np.ndarray) -> Rows:
        return DenseRows(self.arrays.take(index, axis=0))

    def squared(self) -> Rows:
        return DenseRows(self.arrays**2)

    def squared_norms(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.arrays, self.arrays)

    def stored(self) -> np.ndarray:
        return self.arrays


class SparseRows(Rows):
    def __init__(self, shape: tuple[int, int], arrays: SparseArrays) -> None:
        self.shape = shape
        self.arrays = arrays
        self.cost = len(self.arrays.values) + 4.0 * self.shape[0]

    def take(self, index: np.ndarray) -> "SparseRows":
        return SparseRows((len(index), self.shape[1]), SparseArrays(*_take(self.arrays, index)))

    def squared(self) -> Rows:
        return SparseRows(self.shape, self.arrays._replace(values=self.arrays.values**2))

    def squared_norms(self) -> np.ndarray:
        return _squared_norms(self.arrays)

    def stored(self) -> Any:
        starts, columns, values = self.arrays
        return sparse.csr_array(
            (values, columns, starts.astype(np.int32) if starts[-1] < 2**31 else starts), self.shape
        )


@jit
def _dot(rows: Any, first: int, w: np.ndarray, products: np.ndarray) -> None:
    for i in range(len(products)):
        products[i] = row_dot(rows, first + i, w)


@jit
def _combine(rows: Any, first: int, coefficients: np.ndarray, total: np.ndarray) -> None:
    for i in range(len(coefficients)):
        if coefficients[i] != 0:
            row_add(rows, first + i, coefficients[i], total)


@jit
def _combine_each(
    rows: Any, index: np.ndarray, owners: np.ndarray, values: np.ndarray, totals: np.ndarray
) -> None:
    for k in range(len(index)):
        row_add(rows, index[k], values[k], totals[owners[k]])


@jit
def _take(rows: SparseArrays, index: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts = np.zeros(len(index) + 1, dtype=np.int64)
    for at, i in enumerate(index):
        starts[at + 1] = starts[at] + rows.starts[i + 1] - rows.starts[i]
    columns = np.empty(starts[-1], dtype=np.int32)
    values = np.empty(starts[-1])
    to = np.uint64(0)
    for i in index:
        for k in range(np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1])):
            columns[to] = rows.columns[k]
            values[to] = rows.values[k]
            to += ONE
    return starts, columns, values


@jit
def _compress(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = np.count_nonzero(X)
    starts = np.zeros(len(X) + 1, dtype=np.int64)
    columns = np.empty(size + 1, dtype=np.int32)
    values = np.empty(size + 1)
    to = np.uint64(0)
    for i in range(len(X)):
        for j in range(X.shape[1]):
            columns[to] = j
            values[to] = X[i, j]
            to += np.uint64(X[i, j] != 0)
        starts[i + 1] = to
    return starts, columns[:size], values[:size]


@jit
def _squared_norms(rows: SparseArrays) -> np.ndarray:
    norms = np.empty(len(rows.starts) - 1)
    for i in range(len(norms)):
        total = 0.0
        for k in range(np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1])):
            total += rows.values[k] * rows.values[k]
        norms[i] = total
    return norms
