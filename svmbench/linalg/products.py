"""Inner products and Gaussians of a batch of rows with many fixed rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmbench.linalg.exponential import PRECISIONS, decay
from svmbench.linalg.jit import inlined, jit
from svmbench.linalg.one_row import SparseArrays, row_distance
from svmbench.linalg.rows import BLAS_GAIN, DenseRows, Rows, sparse_rows
from svmbench.linalg.threads import in_slices
from svmbench.linalg.tiles import STRIP, TILE, aligned_zeros, fill_tile, row_by_tile

PANEL = 1024  # fixed rows in one call of BLAS, enough to repay its copying of the batch
NARROW = 64  # dense columns, up to which our tiles keep up with BLAS, whose last bits depend on the batch
TILES_UP_TO = 100  # times the size of the sparse rows; wider data goes through an inverted index
DOUBLE_UP_TO = 1000  # the size of an exponent's terms at which float64 keeps 13 digits of a Gaussian
NEGLIGIBLE_EXPONENT = -40  # beside 1, a smaller Gaussian is lost in float64


def suits_blas(Z: Rows) -> bool:
    return isinstance(Z, DenseRows) and Z.shape[1] > NARROW


def suits_tiles(Z: Rows) -> bool:
    """Whether sparse rows are narrow enough to be multiplied with dense tiles."""
    return max(Z.shape[0], TILE) * Z.shape[1] <= TILES_UP_TO * max(Z.cost, 1e4)


class Products:
    """X ↦ X (Z − centre)ᵀ. With `centred`, the centre is Z's mean, unless Z is too sparse for that."""

    def __init__(self, Z: Rows, dtype: Any, centred: bool = False) -> None:
        self.count, width = Z.shape
        self.dtype = np.dtype(dtype)
        self.centre = np.zeros(width)
        self.multiply: Callable
        self.columns: Any
        self.order = np.arange(self.count)  # which of Z's rows each of BLAS's is
        if centred and isinstance(Z, DenseRows):
            self.centre = Z.arrays.mean(axis=0)
        elif centred and suits_tiles(Z):
            self.centre = Z.combine(np.full(self.count, 1 / self.count))
        if suits_blas(Z):
            self.multiply = _through_blas
            self.columns = np.subtract(Z.arrays, self.centre, out=np.empty(Z.shape, dtype))
        elif isinstance(Z, DenseRows) or suits_tiles(Z):
            self.multiply = _through_tiles
            tiles = -(-self.count // TILE)
            self.columns = aligned_zeros(tiles * width * TILE, np.empty(0, dtype)).reshape(tiles, width, TILE)
            for first, tile in zip(range(0, self.count, TILE), self.columns, strict=True):
                fill_tile(Z.arrays, first, min(TILE, self.count - first), self.centre, tile)
        else:
            self.multiply = _through_index
            self.columns = sparse_rows(Z.stored().T).arrays

    def __call__(
        self,
        X: Rows,
        out: np.ndarray | None = None,
        exponent: tuple = (0, (), ()),
        known: np.ndarray | None = None,
    ) -> np.ndarray:
        """Given an `exponent`, (factor, by_row, by_column), the result is exp(factor · products + both).

        The columns of the mask `known` may be left unwritten.
        """
        out = np.empty((X.shape[0], self.count), self.dtype) if out is None else out
        terms = self.dtype.type(exponent[0]), *(np.asarray(part, self.dtype) for part in exponent[1:])
        columns = self.columns
        if self.multiply is _through_blas:
            rows = X.arrays.astype(self.dtype, copy=False)
            wanted = self.order if known is None else self._put_last(known)
            columns = columns[: len(wanted)], wanted
            parts = -(-len(wanted) // PANEL)
        else:
            rows = (sparse_rows(X.arrays) if isinstance(X, DenseRows) else X).arrays
            parts = len(columns) if self.multiply is _through_tiles else X.shape[0]
        cost = X.cost * self.count / BLAS_GAIN + out.size
        in_slices(lambda part: self.multiply(rows, columns, terms, out, part.start, part.stop), parts, cost)
        return out

    def _put_last(self, mask: np.ndarray) -> np.ndarray:
        """Swap the masked rows of Z to the end, since BLAS needs the others side by side. Returns those."""
        others = self.count - np.count_nonzero(mask)
        early = np.flatnonzero(mask[self.order[:others]])
        late = others + np.flatnonzero(~mask[self.order[others:]])
        for array in (self.columns, self.order):
            array[np.r_[early, late]] = array[np.r_[late, early]]
        return self.order[:others]


def gaussians(
    products: np.ndarray, factor: float, by_row: np.ndarray, by_column: np.ndarray, out: np.ndarray
) -> None:
    """out = exp(factor · products + by_row + by_column), in one pass."""
    kind = products.dtype
    by_row = by_row.astype(kind)
    by_column = by_column.astype(kind)

    def fill(part: slice) -> None:
        _gaussians(products[part], (kind.type(factor), by_row[part], by_column), out[part])

    in_slices(fill, len(products), products.size)


def exact_gaussians(
    products: np.ndarray,
    gamma: float,
    by_row: np.ndarray,
    by_column: np.ndarray,
    X: Rows,
    Z: Rows,
    magnitude: float,
    out: np.ndarray,
) -> None:
    """out = exp(−γ‖x − z‖²), where the exponent is 2γ · products + by_row + by_column.

    Terms of a large `magnitude` cancel, and leave mostly rounding. They then serve only to tell which pairs
    are too far apart to matter, and the distances of the others are found by differences.
    """
    if magnitude <= DOUBLE_UP_TO:
        gaussians(products, 2 * gamma, by_row, by_column, out)
        return
    # Far below 1, a Gaussian needs only a few digits, which the products give unless they are vast.
    error = 1e-14 * magnitude
    doubtful = (NEGLIGIBLE_EXPONENT if error < 1e-6 else PRECISIONS[64][2]) - error
    exponents = np.empty(products.shape)
    _by_differences(X.arrays, Z.arrays, products, (gamma, by_row, by_column), doubtful, exponents)
    gaussians(exponents, 1.0, np.zeros(len(by_row)), np.zeros(len(by_column)), out)


@jit
def _by_differences(
    X: Any, Z: Any, products: np.ndarray, terms: tuple, above: float, out: np.ndarray
) -> None:
    gamma, by_row, by_column = terms
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            exponent = 2 * gamma * products[i, j] + by_row[i] + by_column[j]
            out[i, j] = exponent if exponent < above else -gamma * row_distance(X, i, Z, j)


@inlined
def _finish(products: np.ndarray, terms: tuple, i: int, first: int, out: np.ndarray) -> None:
    """Part of row i, from column `first` on: its Gaussians, or with no terms, the products as they are."""
    factor, by_row, by_column = terms
    if len(by_row):
        shift = by_row[i]
        shifts = by_column[first:]
        for j in range(len(products)):
            out[j] = decay(factor * products[j] + shift + shifts[j])
    else:
        for j in range(len(products)):
            out[j] = products[j]


@jit
def _gaussians(products: np.ndarray, terms: tuple, out: np.ndarray) -> None:
    for i in range(len(products)):
        _finish(products[i], terms, i, 0, out[i])


@jit
def _through_blas(X: np.ndarray, fixed: tuple, terms: tuple, out: np.ndarray, start: int, stop: int) -> None:
    Z, order = fixed
    factor, by_row, by_column = terms
    room = np.empty(len(X) * min(PANEL, len(Z)), X.dtype)
    for first in range(start * PANEL, stop * PANEL, PANEL):
        part = Z[first : first + PANEL]
        places = order[first : first + PANEL]
        own_terms = factor, by_row, by_column[places] if len(by_row) else by_column
        in_place = (places == np.arange(first, first + len(part))).all()
        block = room[: len(X) * len(part)].reshape(len(X), len(part))
        line = np.empty(len(part), out.dtype)
        np.dot(X, part.T, block)
        for i in range(len(X)):
            _finish(block[i], own_terms, i, 0, out[i][first:] if in_place else line)
            for j in range(0 if in_place else len(line)):
                out[i, np.uint64(places[j])] = line[j]


@jit
def _through_tiles(
    X: SparseArrays, tiles: np.ndarray, terms: tuple, out: np.ndarray, start: int, stop: int
) -> None:
    line = aligned_zeros(TILE, out)
    for t in range(start, stop):
        tile = tiles[t]
        used = line[: out.shape[1] - t * TILE]
        strips = line[: -(-len(used) // STRIP) * STRIP]
        for i in range(len(out)):
            row_by_tile(X, i, tile, strips)
            _finish(used, terms, i, t * TILE, out[i][t * TILE :])


@jit
def _through_index(
    X: SparseArrays, index: SparseArrays, terms: tuple, out: np.ndarray, start: int, stop: int
) -> None:
    line = np.empty(out.shape[1], out.dtype)
    for i in range(start, min(stop, len(out))):
        line[:] = 0
        for k in range(X.starts[i], X.starts[i + 1]):
            column = X.columns[k]
            value = X.values[k]
            for at in range(np.uint64(index.starts[column]), np.uint64(index.starts[column + 1])):
                line[np.uint32(index.columns[at])] += value * index.values[at]
        _finish(line, terms, i, 0, out[i])
