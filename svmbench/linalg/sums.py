"""Σ βᵢ k(zᵢ, x) + b for many machines, on support vectors that are prepared once."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.linalg.exponential import decay
from svmbench.linalg.jit import OPTIONS, jit
from svmbench.linalg.kernels import SINGLE_UP_TO, Gaussian, Kernel
from svmbench.linalg.one_row import SparseArrays, by_kind
from svmbench.linalg.products import DOUBLE_UP_TO, suits_blas, suits_tiles
from svmbench.linalg.rows import DenseRows, Rows, as_rows, as_stored, rows_like, sparse_rows
from svmbench.linalg.threads import in_slices
from svmbench.linalg.tiles import STRIP, TILE, aligned_zeros, fill_tile, row_by_tile

EXACT_UP_TO = 512  # support vectors, below which float32 would save no time worth having
MOST_IN_SINGLE = 1000  # machines, among more of which most rows would have some sign in doubt
LONGEST_CALL = 2**31  # multiplications between two returns to Python, where Ctrl-C is heard


class KernelSums:
    """Float32 does the bulk, and float64 any row on which a machine's sign is in doubt, or all if `exact`."""

    def __init__(
        self, kernel: Kernel, support: Any, coefficients: Any, biases: np.ndarray, exact: bool = False
    ) -> None:
        self.kernel = kernel
        self.support = as_rows(support)
        self.coefficients = coefficients
        self.biases = biases
        self.prepared: dict[Any, Callable] = {}
        self.doubts = np.zeros(len(biases))
        if not exact and self.support.shape[0] > EXACT_UP_TO and len(biases) <= MOST_IN_SINGLE:
            doubts = kernel.rounding(self.support) * np.sqrt((coefficients * coefficients).sum(axis=0))
            self.doubts = doubts if doubts.max() < 0.5 else self.doubts

    def __call__(self, X: Any) -> np.ndarray:
        if not self.doubts.any():
            return self._in(np.float64, X)
        values = self._in(np.float32, X)
        if len(unsure := _unsure(values, self.doubts)):
            values[unsure] = self._in(np.float64, X[unsure])
        return values

    def _in(self, dtype: Any, X: Any) -> np.ndarray:
        if dtype not in self.prepared:
            self.prepared[dtype] = self._prepare(dtype)
        return self.prepared[dtype](X)

    def _prepare(self, dtype: Any) -> Callable:
        Z = self.support
        kernel = self.kernel
        if not Z.shape[0]:
            return lambda X: np.tile(self.biases, (X.shape[0], 1))
        limit = SINGLE_UP_TO if dtype is np.float32 else DOUBLE_UP_TO
        tiled = isinstance(Z, DenseRows) or suits_tiles(Z)
        if isinstance(kernel, Gaussian) and tiled and kernel.magnitude(Z) <= limit:
            return partial(_in_tiles, _centred(kernel.gamma, Z, dtype), self._by_row(), self.biases)
        fill = kernel.against(Z, dtype)
        return lambda X: kernel.sums(rows_like(Z, X), Z, self.coefficients, dtype, fill) + self.biases

    def _by_row(self) -> SparseArrays:
        if sparse.issparse(self.coefficients):
            return sparse_rows(self.coefficients).arrays
        rows, machines = self.coefficients.shape
        columns = np.tile(np.arange(machines, dtype=np.int32), rows)
        return SparseArrays(machines * np.arange(rows + 1), columns, np.array(self.coefficients).ravel())


def _centred(gamma: float, Z: Rows, dtype: Any) -> tuple:
    """The vectors, γ, their centre, what dense ones were moved by, and −γ‖z − centre‖². See `Gaussian`."""
    centre = Z.combine(np.full(Z.shape[0], 1 / Z.shape[0]))
    if isinstance(Z, DenseRows):
        near = DenseRows(Z.arrays - centre)
        vectors = near.arrays.astype(dtype) if suits_blas(Z) else sparse_rows(near.arrays).arrays
        return vectors, gamma, centre, 0 * centre, (-gamma * near.squared_norms()).astype(dtype)
    norms = Z.squared_norms() - 2 * Z.dot(centre) + centre @ centre
    return Z.arrays, gamma, centre, centre, (-gamma * norms).astype(dtype)


def _in_tiles(vectors: tuple, coefficients: SparseArrays, biases: np.ndarray, X: Any) -> np.ndarray:
    """SIMD lanes run over the rows to decide, so sparse support vectors and β cost only their non-zeros."""
    rows = as_stored(X).arrays
    values = np.empty((X.shape[0], len(biases)))
    # A tile's rows, and the entries that are computed at a time. BLAS copies its operands, so it wants more.
    widest, entries = (2 * TILE, 2**18) if isinstance(vectors[0], np.ndarray) else (TILE, 2**12)
    width = min(2**17 // len(biases) // STRIP * STRIP or 16, widest)  # the machines' sums stay in cache
    cost = len(vectors[-1]) * (len(vectors[2]) + 20) + len(coefficients.values)
    step = width * max(LONGEST_CALL // (cost * width) // 16 * 16, 16)
    for start in range(0, len(values), step):
        count = min(step, len(values) - start)

        def work(tiles: slice, start: int = start, count: int = count) -> None:
            first = start + tiles.start * width
            last = start + min(tiles.stop * width, count)
            _decide(rows, first, last, width, entries, vectors, coefficients, biases, values)

        in_slices(work, -(-count // width), cost * count / 50)
    return values


@jit
def _multiply_dense(Z: np.ndarray, first: int, tile: np.ndarray, block: np.ndarray) -> None:
    np.dot(Z[first : first + len(block)], tile, block)


@jit
def _multiply_sparse(Z: SparseArrays, first: int, tile: np.ndarray, block: np.ndarray) -> None:
    for i in range(len(block)):
        row_by_tile(Z, first + i, tile, block[i])


# block = Z[first:][: len(block)] @ tile. BLAS needs the reference counting that inlined code lacks.
_multiply = by_kind(_multiply_dense, _multiply_sparse, options=OPTIONS)


@jit
def _decide(
    X: Any,
    start: int,
    stop: int,
    width: int,
    entries: int,
    vectors: tuple,
    beta: SparseArrays,
    biases: np.ndarray,
    out: np.ndarray,
) -> None:
    Z, gamma, centre, offset, by_vector = vectors
    kind = by_vector.dtype.type
    factor = kind(2 * gamma)
    for first in range(start, stop, width):
        count = min(width, stop - first)
        tile = aligned_zeros(len(centre) * count, by_vector).reshape(len(centre), count)
        fill_tile(X, first, count, centre, tile)
        by_row = np.zeros(count)
        for k in range(len(centre)):
            for j in range(count):
                by_row[j] -= gamma * tile[k, j] * (tile[k, j] + 2 * offset[k])
        shifts = by_row.astype(kind)
        sums = np.zeros((len(biases), count))
        height = min(entries // count, len(by_vector))
        room = aligned_zeros(height * count, by_vector).reshape(height, count)
        for chunk in range(0, len(by_vector), len(room)):
            block = room[: len(by_vector) - chunk]
            _multiply(Z, chunk, tile, block)
            _add_gaussians(block, factor, by_vector[chunk:], shifts, beta.starts[chunk:], beta, sums)
        for j in range(count):
            for machine in range(len(biases)):
                out[first + j, machine] = sums[machine, j] + biases[machine]


@jit
def _add_gaussians(
    block: np.ndarray,
    factor: float,
    by_vector: np.ndarray,
    by_row: np.ndarray,
    starts: np.ndarray,
    beta: SparseArrays,
    sums: np.ndarray,
) -> None:
    height, count = block.shape
    flat = block.ravel()
    for i in range(height):
        shift = by_vector[i]
        for j in range(count):
            block[i, j] = factor * block[i, j] + shift + by_row[j]
    for at in range(len(flat)):
        flat[at] = decay(flat[at])
    for i in range(height):
        for at in range(starts[i], starts[i + 1]):
            machine = np.uint32(beta.columns[at])
            value = beta.values[at]
            for j in range(count):
                sums[machine, j] += value * block[i, j]


@jit
def _unsure(values: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    counts = np.zeros(len(values), np.int64)
    for i in range(len(values)):
        for k in range(len(doubts)):
            counts[i] += not abs(values[i, k]) >= doubts[k]
    return np.flatnonzero(counts)
