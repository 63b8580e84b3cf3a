"""Inner products and Gaussians of a batch of rows with many fixed rows.

An entry's bits do not depend on the batch that it is computed in, as they would with BLAS. Neither, then, do
scores depend on the size of a cache, nor a row's prediction on its neighbours.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from svmbench.linalg.jit import in_order, inlined, inlined_in_order, jit
from svmbench.linalg.one_row import SparseArrays, row_add, row_distance
from svmbench.linalg.rows import BLAS_GAIN, DenseRows, Rows, SparseRows
from svmbench.linalg.threads import in_slices

BATCH = 24  # rows that share one walk over the fixed rows
TILE = 256  # fixed rows whose dense transpose stays in cache
TILES_UP_TO = 100  # times the size of the sparse rows; wider data goes through an inverted index
DOUBLE_UP_TO = 1000  # the size of an exponent's terms at which float64 keeps 13 digits of a Gaussian
NEGLIGIBLE_EXPONENT = -40  # beside 1, a smaller Gaussian is lost in float64

# Taylor coefficients of exp on ±ln 2 / 2, highest first, and the exponent below which the result is zero.
EXP: dict[Any, tuple[Any, Any]] = {
    np.dtype(kind): (tuple(kind(1 / math.factorial(k)) for k in range(terms, -1, -1)), kind(floor))
    for kind, terms, floor in [(np.float32, 7, -60), (np.float64, 12, -600)]
}


class Products:
    """X ↦ X (Z − centre)ᵀ. The result is a scratch array, good until the next call."""

    def __init__(self, Z: Rows, dtype: Any, centred: bool = False) -> None:
        self.count, width = Z.shape
        self.scratch, dense = np.empty(0, dtype), isinstance(Z, DenseRows)
        self.centre = np.zeros(width)
        self.multiply: Callable
        self.columns: Any
        if not dense and max(self.count, TILE) * width > TILES_UP_TO * max(Z.cost, 1e4):
            self.multiply, self.columns = _through_index, SparseRows(Z.stored().T.tocsr()).arrays
            return
        self.multiply = _dense_through_tiles if dense else _through_tiles
        self.columns = np.zeros((-(-self.count // TILE), -(-width // 3) * 3, TILE), dtype)
        if centred:
            self.centre = Z.combine(np.full(self.count, 1 / self.count))
        _fill_tiles(Z.arrays, self.count, self.centre, self.columns)

    def __call__(self, X: Rows) -> np.ndarray:
        height = X.shape[0]
        if self.scratch.size < height * self.count:
            self.scratch = np.empty(height * self.count, self.scratch.dtype)
        out = self.scratch[: height * self.count].reshape(height, self.count)
        cost = X.cost * self.count / BLAS_GAIN
        in_slices(lambda part: self.multiply(X.arrays, part.start, self.columns, out[part]), height, cost)
        return out


def gaussians(
    products: np.ndarray, factor: float, by_row: np.ndarray, by_column: np.ndarray, out: np.ndarray
) -> None:
    """out = exp(factor · products + by_row + by_column), in one pass."""
    kind = products.dtype
    by_row, by_column = by_row.astype(kind), by_column.astype(kind)

    def fill(part: slice) -> None:
        _gaussians(products[part], kind.type(factor), by_row[part], by_column, *EXP[kind], out[part])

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
    doubtful = (NEGLIGIBLE_EXPONENT if error < 1e-6 else EXP[np.dtype(float)][1]) - error
    exponents = 2 * gamma * products + by_row[:, None] + by_column
    _by_differences(X.arrays, Z.arrays, gamma, doubtful, exponents)
    gaussians(exponents, 1.0, np.zeros(len(by_row)), np.zeros(len(by_column)), out)


@jit
def _by_differences(X: Any, Z: Any, gamma: float, above: float, exponents: np.ndarray) -> None:
    for i in range(exponents.shape[0]):
        for j in range(exponents.shape[1]):
            if not exponents[i, j] < above:
                exponents[i, j] = -gamma * row_distance(X, i, Z, j)


@intrinsic
def _power_of_two(_: Any, exponent: Any) -> Any:
    """2 to a whole float, by writing the exponent's bits. Unlike a call to `exp`, it vectorises."""
    mantissa, bias = (23, 127) if exponent.bitwidth == 32 else (52, 1023)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = ir.IntType(exponent.bitwidth)
        biased = builder.add(builder.fptosi(arguments[0], ir.IntType(32)), ir.IntType(32)(bias))
        return builder.bitcast(builder.shl(builder.zext(biased, bits), bits(mantissa)), arguments[0].type)

    return exponent(exponent), build


@jit
def _gaussians(
    products: np.ndarray,
    factor: float,
    by_row: np.ndarray,
    by_column: np.ndarray,
    series: tuple,
    floor: float,
    out: np.ndarray,
) -> None:
    kind = products.dtype.type
    zero, log_two, inverse = kind(0), kind(math.log(2)), kind(1 / math.log(2))
    for i in range(products.shape[0]):
        shift = by_row[i]
        for j in range(products.shape[1]):
            x = min(factor * products[i, j] + shift + by_column[j], zero)
            whole = np.rint(max(x, floor) * inverse)
            rest, value = max(x, floor) - whole * log_two, zero
            for coefficient in series:
                value = value * rest + coefficient
            out[i, j] = value * _power_of_two(whole) if x > floor else zero  # type: ignore[call-arg]


@jit
def _fill_tiles(Z: Any, count: int, centre: np.ndarray, tiles: np.ndarray) -> None:
    rows = np.empty((16, len(centre)))
    for first in range(0, count, 16):
        height, tile, at = min(16, count - first), tiles[first // TILE], first % TILE
        for j in range(height):
            np.negative(centre, rows[j])
            row_add(Z, first + j, 1.0, rows[j])
        for k in range(len(centre)):
            for j in range(height):
                tile[k, at + j] = rows[j, k]


@in_order
def _dense_through_tiles(X: np.ndarray, first: int, tiles: np.ndarray, out: np.ndarray) -> None:
    """Four rows by three features at a time, which fills the registers and nears the speed of BLAS."""
    height, width = out.shape[0], tiles.shape[1]
    padded, sums = np.zeros((height + 3, width), tiles.dtype), np.empty(4 * TILE, tiles.dtype)
    padded[:height, : X.shape[1]] = X[first : first + height]
    for t in range(len(tiles)):
        flat, count = tiles[t].ravel(), min(TILE, out.shape[1] - t * TILE)
        for i in range(0, height, 4):
            sums[:] = 0
            for k in range(0, width, 3):
                _four_by_three(padded, i, k, flat[k * TILE :], sums, count)
            for row in range(min(4, height - i)):
                line, done = out[i + row][t * TILE :], sums[row * TILE :]
                for j in range(count):
                    line[j] = done[j]


@inlined_in_order
def _four_by_three(X: np.ndarray, i: int, k: int, z: np.ndarray, sums: np.ndarray, count: int) -> None:
    a, b = (X[i, k], X[i, k + 1], X[i, k + 2]), (X[i + 1, k], X[i + 1, k + 1], X[i + 1, k + 2])
    c, d = (X[i + 2, k], X[i + 2, k + 1], X[i + 2, k + 2]), (X[i + 3, k], X[i + 3, k + 1], X[i + 3, k + 2])
    for j in range((count + 31) & -32):  # whole vectors: a scalar tail would take registers
        p, q, r = z[j], z[j + TILE], z[j + 2 * TILE]
        sums[j] = sums[j] + a[0] * p + a[1] * q + a[2] * r
        sums[j + TILE] = sums[j + TILE] + b[0] * p + b[1] * q + b[2] * r
        sums[j + 2 * TILE] = sums[j + 2 * TILE] + c[0] * p + c[1] * q + c[2] * r
        sums[j + 3 * TILE] = sums[j + 3 * TILE] + d[0] * p + d[1] * q + d[2] * r


@inlined
def _row_by_tile(X: SparseArrays, i: int, tile: np.ndarray, line: np.ndarray) -> None:
    kind, k, end = tile.dtype.type, X.starts[i], X.starts[i + 1]
    for j in range(len(line)):
        line[j] = 0
    while k + 4 <= end:
        a, b, c, d = kind(X.values[k]), kind(X.values[k + 1]), kind(X.values[k + 2]), kind(X.values[k + 3])
        p, q, r, s = (
            tile[X.columns[k]],
            tile[X.columns[k + 1]],
            tile[X.columns[k + 2]],
            tile[X.columns[k + 3]],
        )
        for j in range(len(line)):
            line[j] += a * p[j] + b * q[j] + c * r[j] + d * s[j]
        k += 4
    while k < end:
        a, p = kind(X.values[k]), tile[X.columns[k]]
        for j in range(len(line)):
            line[j] += a * p[j]
        k += 1


@jit
def _through_tiles(X: SparseArrays, first: int, tiles: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(tiles)):
        for i in range(len(out)):
            _row_by_tile(X, first + i, tiles[t], out[i][t * TILE : (t + 1) * TILE])


@jit
def _through_index(X: SparseArrays, first: int, index: SparseArrays, out: np.ndarray) -> None:
    for i in range(len(out)):
        line = out[i]
        line[:] = 0
        for k in range(X.starts[first + i], X.starts[first + i + 1]):
            column, value = X.columns[k], X.values[k]
            for at in range(np.uint64(index.starts[column]), np.uint64(index.starts[column + 1])):
                line[np.uint32(index.columns[at])] += value * index.values[at]
