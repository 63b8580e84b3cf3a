"""The few operations that the hinge solvers need of their rows, for dense, sparse and mapped rows."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload
from scipy import sparse

from svmbench.solvers import monomials
from svmbench.solvers.jit import INLINED, inlined, jit
from svmbench.solvers.monomials import ONE, MappedArrays, mapped_add, mapped_dot
from svmbench.solvers.threads import in_slices

DENSE_ABOVE = 0.3  # the share of non-zeros above which dense arithmetic wins
SMALL_STORE = 2**23  # entries
BLAS_GAIN = 20  # a matrix product does about this many multiplications in the time of one sparse one


class SparseArrays(NamedTuple):
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray


class Rows(ABC):
    shape: tuple[int, int]
    arrays: Any  # what `row_dot` and `row_add` take in compiled code
    cost: float  # of one pass, in sparse multiplications

    def dot(self, w: np.ndarray) -> np.ndarray:
        products = np.empty(self.shape[0])
        in_slices(
            lambda part: _dot(self._own_arrays(), part.start, w, products[part]), len(products), self.cost
        )
        return products

    def _own_arrays(self) -> Any:
        """The arrays, with any scratch space private to the caller's thread."""
        return self.arrays

    def dot_each(self, vectors: Any) -> np.ndarray:
        """One column of products for each vector."""
        return np.column_stack([self.dot(np.require(w, float, "W")) for w in vectors])

    def combine(self, coefficients: np.ndarray) -> np.ndarray:
        """Σ cᵢ xᵢ, at the cost of the rows whose coefficient is not zero."""
        total = np.zeros(self.shape[1])
        _combine(self.arrays, coefficients, total)
        return total

    @abstractmethod
    def take(self, index: np.ndarray) -> "Rows": ...

    @abstractmethod
    def squared(self) -> "Rows":
        """Each entry squared."""

    @abstractmethod
    def squared_norms(self) -> np.ndarray: ...

    @abstractmethod
    def gram(self, other: Any = None) -> np.ndarray:
        """Inner products with other rows of the same kind, or else among these."""

    @property
    @abstractmethod
    def gram_cost(self) -> float:
        """Of one entry of the Gram matrix."""

    @abstractmethod
    def stored(self) -> Any:
        """The rows as an array or a CSR array."""

    def quickest(self) -> "Rows":
        """The same rows, written out if that is small and makes them quicker."""
        return self

    def dense(self) -> np.ndarray:
        X = self.stored()
        return X.toarray() if sparse.issparse(X) else X


def nonzeros(X: Any) -> int:
    return int(np.count_nonzero(X.data if sparse.issparse(X) else X))


def as_rows(X: Any) -> Rows:
    """X in the form that is quicker for its density, however it was stored."""
    return _in_form(X, dense=nonzeros(X) > DENSE_ABOVE * X.shape[0] * X.shape[1])


def rows_like(other: Rows, X: Any) -> Rows:
    """X in the same form as other rows."""
    return _in_form(X, dense=isinstance(other, DenseRows))


def _in_form(X: Any, dense: bool) -> Rows:
    if dense:
        return DenseRows(X.toarray() if sparse.issparse(X) else X)
    return SparseRows(sparse.csr_array(X))


class DenseRows(Rows):
    def __init__(self, X: np.ndarray) -> None:
        self.arrays = np.require(X, np.float64, ["C", "W"])
        self.shape, self.cost = X.shape, X.size / 3

    def dot(self, w: np.ndarray) -> np.ndarray:
        return self.arrays @ w

    def dot_each(self, vectors: Any) -> np.ndarray:
        return self.arrays @ np.transpose(vectors)

    def take(self, index: np.ndarray) -> Rows:
        return DenseRows(self.arrays.take(index, axis=0))

    def squared(self) -> Rows:
        return DenseRows(self.arrays**2)

    def squared_norms(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.arrays, self.arrays)

    def gram(self, other: Any = None) -> np.ndarray:
        return self.arrays @ (other or self).arrays.T

    @property
    def gram_cost(self) -> float:
        return self.shape[1] / BLAS_GAIN / 2

    def stored(self) -> np.ndarray:
        return self.arrays


class SparseRows(Rows):
    def __init__(self, X: Any, arrays: SparseArrays | None = None) -> None:
        """From a CSR array, or from its parts and its shape."""
        self.shape = X if arrays else X.shape
        self.arrays = arrays or SparseArrays(
            X.indptr.astype(np.int64), np.require(X.indices, np.int32, "W"), np.require(X.data, float, "W")
        )
        self.cost = len(self.arrays.values) + 4.0 * self.shape[0]

    def take(self, index: np.ndarray) -> "SparseRows":
        return SparseRows((len(index), self.shape[1]), SparseArrays(*_take(self.arrays, index)))

    def squared(self) -> Rows:
        return SparseRows(self.shape, self.arrays._replace(values=self.arrays.values**2))

    def squared_norms(self) -> np.ndarray:
        return _squared_norms(self.arrays)

    def gram(self, other: Any = None) -> np.ndarray:
        other = other or self
        if self.shape[1] / BLAS_GAIN / 2 > other.gram_cost:
            return (self.stored() @ other.stored().T).toarray()
        X = self.dense()
        return X @ (X if other is self else other.dense()).T

    @property
    def gram_cost(self) -> float:
        return min(self.shape[1] / BLAS_GAIN / 2, 10 + self.cost / max(self.shape[0], 1) / 4)

    def stored(self) -> Any:
        starts, columns, values = self.arrays
        return sparse.csr_array(
            (values, columns, starts.astype(np.int32) if starts[-1] < 2**31 else starts), self.shape
        )


class MappedRows(Rows):
    """The rows scaleᵢ φ(xᵢ), where φ is the map of the kernel Σₖ seriesₖ (x·z)ᵏ."""

    def __init__(
        self,
        inputs: SparseRows,
        series: Sequence[float],
        scale: np.ndarray,
        tree: monomials.Tree | None = None,
    ) -> None:
        order = len(series) - 1
        self.inputs, self.series, self.scale = inputs, series, scale
        self.tree = tree or monomials.Tree(inputs.shape[1], order)
        self.shape = (inputs.shape[0], self.tree.size)
        lengths = np.diff(inputs.arrays.starts)
        listed = np.empty(round(monomials.count(lengths.max(initial=0), order - 2)), monomials.LISTED)
        repeat = 1 / np.sqrt(np.arange(1, order + 2))
        lead = monomials.leads(series)
        starts, columns, values = inputs.arrays
        self.arrays = MappedArrays(starts, columns, values, scale, lead, self.tree.children, repeat, listed)

    def _own_arrays(self) -> MappedArrays:
        return self.arrays._replace(listed=np.empty_like(self.arrays.listed))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.rint(monomials.count(np.diff(self.inputs.arrays.starts), len(self.series) - 1))

    @cached_property
    def cost(self) -> float:  # type: ignore[override]
        return float(self.lengths.sum())

    def dot_each(self, vectors: Any) -> np.ndarray:
        count, features = self.inputs.shape
        if len(vectors) >= 4 and len(vectors) * self.shape[1] <= SMALL_STORE:
            # Writing φ out, a few rows at a time, costs about two products and makes each further one cheap.
            weights = np.ascontiguousarray(np.transpose(vectors))
            batches = np.array_split(np.arange(count), 1 + int(self.cost) // 2**18)
            return np.vstack([self.take(batch).quickest().stored() @ weights for batch in batches])
        if (
            len(self.series) == 3
            and count >= 64
            and count * features * (features + 100) < BLAS_GAIN * self.cost
        ):
            return self._quadratic_forms(vectors)
        return super().dot_each(vectors)

    def quickest(self) -> Rows:
        size = self.shape[0] * self.shape[1]
        return DenseRows(self.dense()) if 0.6 * size < self.cost <= SMALL_STORE else self

    def _quadratic_forms(self, vectors: Any) -> np.ndarray:
        """At order 2, w·φ(x) is a quadratic form: a matrix product, unless the rows are very sparse."""
        count, features = self.inputs.shape
        lead, products = self.arrays.lead, np.empty((count, len(vectors)))
        form, upper = np.zeros((features, features)), np.triu_indices(features)
        for k, w in enumerate(vectors):
            form[upper] = lead[2] * w[features + 1 :]
            form.flat[:: features + 1] /= np.sqrt(2)
            for batch in np.array_split(np.arange(count), -(-count * features // 2**17)):
                X = self.inputs.take(batch).dense()
                products[batch, k] = (
                    np.einsum("ij,ij->i", X @ form + lead[1] * w[1 : features + 1], X) + lead[0] * w[0]
                )
        return products * self.scale[:, None]

    def take(self, index: np.ndarray) -> Rows:
        return MappedRows(self.inputs.take(index), self.series, self.scale[index], self.tree)

    def squared(self) -> Rows:
        rows, factors = copy.copy(self), ("values", "scale", "lead", "repeat")
        rows.arrays = self.arrays._replace(**{name: getattr(self.arrays, name) ** 2 for name in factors})
        return rows

    def squared_norms(self) -> np.ndarray:
        return np.polynomial.polynomial.polyval(self.inputs.squared_norms(), self.series) * self.scale**2

    def gram(self, other: Any = None) -> np.ndarray:
        other = other or self
        products = self.inputs.gram(other.inputs)
        apply_series(products, np.asarray(self.series, dtype=float), products)
        products *= other.scale
        products *= self.scale[:, None]
        return products

    @property
    def gram_cost(self) -> float:
        return self.inputs.gram_cost + 1

    def stored(self) -> Any:
        kind = np.int32 if max(self.cost, self.shape[1]) < 2**31 else np.int64
        starts = np.r_[0, np.cumsum(self.lengths)].astype(kind)
        coordinates, entries = np.empty(starts[-1], kind), np.empty(starts[-1])
        monomials.write_out(self.arrays, coordinates, entries)
        return sparse.csr_array((entries, coordinates, starts), self.shape)


def row_dot(rows: Any, i: int, w: np.ndarray) -> float:
    """xᵢ·w, in compiled code."""
    raise TypeError("for compiled code only")


def row_add(rows: Any, i: int, step: float, w: np.ndarray) -> None:
    """w += step xᵢ, in compiled code."""
    raise TypeError("for compiled code only")


@inlined
def _dense_dot(rows: np.ndarray, i: int, w: np.ndarray) -> float:
    total = 0.0
    for j in range(rows.shape[1]):
        total += rows[i, j] * w[j]
    return total


@inlined
def _dense_add(rows: np.ndarray, i: int, step: float, w: np.ndarray) -> None:
    for j in range(rows.shape[1]):
        w[j] += step * rows[i, j]


@inlined
def _sparse_dot(rows: SparseArrays, i: int, w: np.ndarray) -> float:
    total, k, end = 0.0, np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1])
    while k < end:
        total += rows.values[k] * w[np.uint32(rows.columns[k])]
        k += ONE
    return total


@inlined
def _sparse_add(rows: SparseArrays, i: int, step: float, w: np.ndarray) -> None:
    k, end = np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1])
    while k < end:
        w[np.uint32(rows.columns[k])] += step * rows.values[k]
        k += ONE


def _by_kind(rows: Any, dense: Any, stored: Any, mapped: Any) -> Any:
    if isinstance(rows, types.Array):
        return dense
    return stored if rows.instance_class is SparseArrays else mapped


@overload(row_dot, jit_options=INLINED, strict=False)
def _row_dot(rows: Any, i: Any, w: Any) -> Any:
    return _by_kind(rows, _dense_dot, _sparse_dot, mapped_dot).py_func


@overload(row_add, jit_options=INLINED, strict=False)
def _row_add(rows: Any, i: Any, step: Any, w: Any) -> Any:
    return _by_kind(rows, _dense_add, _sparse_add, mapped_add).py_func


@jit
def _dot(rows: Any, first: int, w: np.ndarray, products: np.ndarray) -> None:
    for i in range(len(products)):
        products[i] = row_dot(rows, first + i, w)


@jit
def _combine(rows: Any, coefficients: np.ndarray, total: np.ndarray) -> None:
    for i in range(len(coefficients)):
        if coefficients[i] != 0:
            row_add(rows, i, coefficients[i], total)


@jit
def _take(rows: SparseArrays, index: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts = np.zeros(len(index) + 1, dtype=np.int64)
    for at, i in enumerate(index):
        starts[at + 1] = starts[at] + rows.starts[i + 1] - rows.starts[i]
    columns, values = np.empty(starts[-1], dtype=np.int32), np.empty(starts[-1])
    to = np.uint64(0)
    for i in index:
        for k in range(np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1])):
            columns[to], values[to] = rows.columns[k], rows.values[k]
            to += ONE
    return starts, columns, values


@jit
def _squared_norms(rows: SparseArrays) -> np.ndarray:
    norms = np.zeros(len(rows.starts) - 1)
    for i in range(len(norms)):
        for k in range(rows.starts[i], rows.starts[i + 1]):
            norms[i] += rows.values[k] ** 2
    return norms


@jit
def apply_series(products: np.ndarray, series: np.ndarray, out: np.ndarray) -> None:
    """out = Σₖ seriesₖ productsᵏ, entry by entry."""
    total = np.empty(products.shape[1])
    for i in range(len(products)):
        total[:] = series[-1]
        for k in range(len(series) - 2, -1, -1):
            for j in range(len(total)):
                total[j] = total[j] * products[i, j] + series[k]
        for j in range(len(total)):
            out[i, j] = total[j]
