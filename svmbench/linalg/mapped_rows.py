"""The rows of a polynomial map, computed from the inputs whenever they are needed."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.linalg import monomials
from svmbench.linalg.jit import jit
from svmbench.linalg.monomials import MappedArrays
from svmbench.linalg.patterns import by_pattern, scatter_product
from svmbench.linalg.rows import BLAS_GAIN, DenseRows, Rows, SparseRows

SMALL_STORE = 2**23  # entries
LARGEST_STORE = 2**24  # entries that are written out for a while, in 200 MB
SHORTEST_RUN = 8  # rows with the same columns, on average; a run's own overhead is that of two or three rows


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
        self.inputs = inputs
        self.series = series
        self.scale = scale
        self.tree = tree or monomials.Tree(inputs.shape[1], order)
        self.shape = (inputs.shape[0], self.tree.size)
        # Up to order 2, only the root is listed.
        longest = np.diff(inputs.arrays.starts).max(initial=0) if order > 2 else 0
        listed = np.empty(round(monomials.count(longest, order - 2)), monomials.LISTED)
        repeat = 1 / np.sqrt(np.arange(1, order + 2))
        lead = monomials.leads(series)
        starts, columns, values = inputs.arrays
        self.arrays = MappedArrays(starts, columns, values, scale, lead, self.tree.children, repeat, listed)

    def own_arrays(self) -> MappedArrays:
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

    def combine_each(
        self, index: np.ndarray, owners: np.ndarray, values: np.ndarray, count: int
    ) -> np.ndarray:
        features = self.inputs.shape[1]
        by_blas = (len(index) / BLAS_GAIN + 4 * count) * features**2 + 50_000 * count
        if len(self.series) != 3 or by_blas > len(index) * self.cost / self.shape[0]:
            return super().combine_each(index, owners, values, count)
        # At order 2, Σ cᵢ φ(xᵢ) is the upper triangle of the matrix Σ cᵢ xᵢxᵢᵀ.
        lead = self.arrays.lead
        upper = ~np.tri(features, k=-1, dtype=bool)
        totals = np.empty((count, self.shape[1]))
        for owner, total in enumerate(totals):
            own = index[owners == owner]
            X = self.inputs.take(own).dense()
            coefficients = values[owners == owner] * self.scale[own]
            form = (lead[2] * coefficients * X.T) @ X
            form.flat[:: features + 1] /= np.sqrt(2)
            total[0] = lead[0] * coefficients.sum()
            total[1 : features + 1] = lead[1] * coefficients @ X
            total[features + 1 :] = form[upper]
        return totals

    def scatter_times(self, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        if self.cost <= LARGEST_STORE:
            order, begins = by_pattern(self.inputs.stored())
            if SHORTEST_RUN * begins.sum() <= len(order):
                return partial(scatter_product, self.take(order).stored(), begins, weights[order])
        return super().scatter_times(weights)

    def quickest(self) -> Rows:
        size = self.shape[0] * self.shape[1]
        return DenseRows(self.dense()) if 0.6 * size < self.cost <= SMALL_STORE else self

    def _quadratic_forms(self, vectors: Any) -> np.ndarray:
        """At order 2, w·φ(x) is a quadratic form: a matrix product, unless the rows are very sparse."""
        count, features = self.inputs.shape
        lead = self.arrays.lead
        products = np.empty((count, len(vectors)))
        form = np.zeros((features, features))
        upper = np.triu_indices(features)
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
        rows = copy.copy(self)
        factors = ("values", "scale", "lead", "repeat")
        rows.arrays = self.arrays._replace(**{name: getattr(self.arrays, name) ** 2 for name in factors})
        return rows

    def squared_norms(self) -> np.ndarray:
        return np.polynomial.polynomial.polyval(self.inputs.squared_norms(), self.series) * self.scale**2

    def stored(self) -> Any:
        kind = np.int32 if max(self.cost, self.shape[1]) < 2**31 else np.int64
        starts = np.r_[0, np.cumsum(self.lengths)].astype(kind)
        coordinates = np.empty(starts[-1], kind)
        entries = np.empty(starts[-1])
        monomials.write_out(self.own_arrays(), coordinates, entries)
        return sparse.csr_array((entries, coordinates, starts), self.shape)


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
