"""A tile is the dense transpose of a few rows. A sparse row times a tile costs only the row's non-zeros."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from svmbench.linalg.jit import inlined, jit
from svmbench.linalg.one_row import SparseArrays, row_add

# These were set by timing kernel rows of 22 to 780 columns.
TILE = 128  # rows, whose transpose stays in a core's own cache
STRIP = 64  # of a tile's rows, whose sums stay in registers
CACHE_LINE = 64  # bytes


@jit
def aligned_zeros(size: int, like: np.ndarray) -> np.ndarray:
    """A load that straddles two cache lines costs twice, so the array starts where a line does."""
    room = np.zeros(size + CACHE_LINE, like.dtype)
    return room[(CACHE_LINE - np.int64(room.ctypes.data) % CACHE_LINE) // room.itemsize :][:size]


@jit
def fill_tile(Z: Any, start: int, count: int, centre: np.ndarray, tile: np.ndarray) -> None:
    """The transpose of `count` rows from `start` on, less the centre."""
    rows = np.empty((16, len(centre)))
    for first in range(0, count, 16):
        height = min(16, count - first)
        for j in range(height):
            for k in range(len(centre)):
                rows[j, k] = -centre[k]
            row_add(Z, start + first + j, 1.0, rows[j])
        for k in range(len(centre)):
            for j in range(height):
                tile[k, first + j] = rows[j, k]


@inlined
def row_by_tile(X: SparseArrays, i: int, tile: np.ndarray, line: np.ndarray) -> None:
    """line = xᵢ @ tile. Its bits do not depend on the other rows of X."""
    start = X.starts[i]
    stop = X.starts[i + 1]
    whole = len(line) // STRIP * STRIP
    for first in range(0, whole, STRIP):
        _strip(X.values, X.columns, start, stop, tile, first, line)  # type: ignore[call-arg]
    for j in range(whole, len(line)):
        total = tile.dtype.type(0)
        for k in range(np.uint64(start), np.uint64(stop)):
            total += tile.dtype.type(X.values[k]) * tile[np.uint32(X.columns[k]), np.uint64(j)]
        line[j] = total


@intrinsic
def _strip(_: Any, values: Any, columns: Any, start: Any, stop: Any, tile: Any, first: Any, line: Any) -> Any:
    """line[first:][:STRIP] = Σ values[k] · tile[columns[k], first:][:STRIP], for k from start to stop.

    Numba would keep such sums in memory. As one vector value they stay in registers, at twice the speed.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(context.get_value_type(tile.dtype), STRIP)
        zeros = ir.Constant(vector, None)
        given = dict(
            zip(["values", "columns", "start", "stop", "tile", "first", "line"], arguments, strict=True)
        )

        def address(name: str, kind: Any, *index: Any) -> Any:
            array = context.make_array(kind)(context, builder, given[name])
            return cgutils.get_item_pointer(context, builder, kind, array, index)

        total = cgutils.alloca_once_value(builder, zeros)
        with cgutils.for_range(builder, given["stop"], start=given["start"]) as loop:
            value = builder.load(address("values", values, loop.index))
            column = builder.zext(builder.load(address("columns", columns, loop.index)), cgutils.intp_t)
            entries = builder.bitcast(address("tile", tile, column, given["first"]), vector.as_pointer())
            in_one_lane = builder.insert_element(
                zeros, context.cast(builder, value, values.dtype, tile.dtype), cgutils.int32_t(0)
            )
            in_each_lane = builder.shuffle_vector(
                in_one_lane, zeros, ir.VectorType(cgutils.int32_t, STRIP)(None)
            )
            terms = builder.fmul(in_each_lane, builder.load(entries, align=4), flags=["contract"])
            builder.store(builder.fadd(builder.load(total), terms, flags=["contract"]), total)
        out = builder.bitcast(address("line", line, given["first"]), vector.as_pointer())
        builder.store(builder.load(total), out, align=4)

    return types.void(values, columns, start, stop, tile, first, line), build
