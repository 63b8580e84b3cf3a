"""Inner products and Gaussians of a batch of rows with many fixed rows.

An entry's bits do not depend on the batch that it is computed in. Neither, then, do scores depend on the
size of a cache, nor a row's prediction on its neighbours.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from svmbench.solvers.jit import inlined, jit
from svmbench.solvers.rows import DenseRows, Rows, SparseArrays, SparseRows

BATCH = 24  # a multiple of the heights in which BLAS libraries tile a product
TILE = 256  # fixed rows whose dense transpose stays in cache
TILES_UP_TO = 100  # times the size of the sparse rows; wider data goes through an inverted index

# Taylor coefficients of exp on ±ln 2 / 2, highest first, and the exponent below which the result is zero.
EXP: dict[Any, tuple[Any, Any]] = {
    np.dtype(kind): (tuple(kind(1 / math.factorial(k)) for k in range(terms, -1, -1)), kind(floor))
    for kind, terms, floor in [(np.float32, 7, -60), (np.float64, 12, -600)]
}


class Products:
    """X ↦ X (Z − centre)ᵀ. The result is a scratch array, good until the next call."""

    def __init__(self, Z: Rows, dtype: Any, centred: bool = False) -> None:
        self.count, width = Z.shape
        self.dtype, self.scratch = np.dtype(dtype), np.empty(0, dtype)
        self.dense = isinstance(Z, DenseRows)
        inverted = not self.dense and self.count * width > TILES_UP_TO * Z.cost
        self.centre = (
            Z.combine(np.full(self.count, 1 / self.count)) if centred and not inverted else np.zeros(width)
        )
        self.multiply: Callable = _through_index if inverted else _through_tiles
        self.columns: Any
        if self.dense:
            self.columns = np.ascontiguousarray((Z.arrays - self.centre).T, dtype)
        elif inverted:
            self.columns = SparseRows(Z.stored().T.tocsr()).arrays
        else:
            self.columns = np.empty((-(-self.count // TILE), width, min(TILE, self.count)), dtype)
            self.columns[:] = -self.centre[:, None]
            _fill_tiles(Z.arrays, self.centre, self.columns)

    def __call__(self, X: Rows) -> np.ndarray:
        height = -(-X.shape[0] // BATCH) * BATCH if self.dense else X.shape[0]
        if self.scratch.size < height * self.count:
            self.scratch = np.empty(height * self.count, self.dtype)
        out = self.scratch[: height * self.count].reshape(height, self.count)
        if self.dense:
            padded = np.zeros((height, X.shape[1]), self.dtype)
            padded[: X.shape[0]] = X.arrays
            np.matmul(padded, self.columns, out=out)
        else:
            self.multiply(X.arrays, self.columns, out)
        return out[: X.shape[0]]


def gaussians(
    products: np.ndarray, factor: float, by_row: np.ndarray, by_column: np.ndarray, out: np.ndarray
) -> None:
    """out = exp(factor · products + by_row + by_column), in one pass."""
    kind = products.dtype
    _gaussians(products, kind.type(factor), by_row.astype(kind), by_column.astype(kind), *EXP[kind], out)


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
def _fill_tiles(Z: SparseArrays, centre: np.ndarray, tiles: np.ndarray) -> None:
    for j in range(len(Z.starts) - 1):
        for k in range(Z.starts[j], Z.starts[j + 1]):
            tiles[j // TILE, Z.columns[k], j % TILE] = Z.values[k] - centre[Z.columns[k]]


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
def _through_tiles(X: SparseArrays, tiles: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(tiles)):
        for i in range(len(out)):
            _row_by_tile(X, i, tiles[t], out[i][t * TILE : (t + 1) * TILE])


@jit
def _through_index(X: SparseArrays, index: SparseArrays, out: np.ndarray) -> None:
    for i in range(len(out)):
        line = out[i]
        line[:] = 0
        for k in range(X.starts[i], X.starts[i + 1]):
            column, value = X.columns[k], X.values[k]
            for at in range(np.uint64(index.starts[column]), np.uint64(index.starts[column + 1])):
                line[np.uint32(index.columns[at])] += value * index.values[at]
