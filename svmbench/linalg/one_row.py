"""The operations on one row that compiled loops use, whether it is dense, sparse or mapped."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from svmbench.linalg.jit import INLINED, inlined
from svmbench.linalg.monomials import ONE, mapped_add, mapped_dot

PREFETCHED = 64  # entries; by then the processor has seen the pattern


class SparseArrays(NamedTuple):
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray


def row_dot(rows: Any, i: int, w: np.ndarray) -> float:
    """xᵢ·w, in compiled code."""
    raise TypeError("for compiled code only")


def row_add(rows: Any, i: int, step: float, w: np.ndarray) -> None:
    """w += step xᵢ, in compiled code."""
    raise TypeError("for compiled code only")


def row_distance(rows: Any, i: int, others: Any, j: int) -> float:
    """‖xᵢ − zⱼ‖² by differences, for rows that are both dense or both sparse, in compiled code."""
    raise TypeError("for compiled code only")


def row_prefetch(rows: Any, i: int) -> None:
    """Start to load xᵢ from memory, in compiled code."""
    raise TypeError("for compiled code only")


@intrinsic
def _prefetch(_: Any, array: Any, position: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # a read of data, to be kept

    return types.void(array, position), build


@inlined
def _dense_prefetch(rows: np.ndarray, i: int) -> None:
    for j in range(0, min(rows.shape[1], PREFETCHED), 8):
        _prefetch(rows, i * rows.shape[1] + j)  # type: ignore[call-arg]


@inlined
def _sparse_prefetch(rows: SparseArrays, i: int) -> None:
    for k in range(rows.starts[i], min(rows.starts[i + 1] + 7, rows.starts[i] + PREFETCHED), 8):
        _prefetch(rows.values, k)  # type: ignore[call-arg]
        _prefetch(rows.columns, k)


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
    total = 0.0
    k = np.uint64(rows.starts[i])
    end = np.uint64(rows.starts[i + 1])
    while k < end:
        total += rows.values[k] * w[np.uint32(rows.columns[k])]
        k += ONE
    return total


@inlined
def _sparse_add(rows: SparseArrays, i: int, step: float, w: np.ndarray) -> None:
    k = np.uint64(rows.starts[i])
    end = np.uint64(rows.starts[i + 1])
    while k < end:
        w[np.uint32(rows.columns[k])] += step * rows.values[k]
        k += ONE


@inlined
def _dense_distance(rows: np.ndarray, i: int, others: np.ndarray, j: int) -> float:
    total = 0.0
    for k in range(rows.shape[1]):
        total += (rows[i, k] - others[j, k]) ** 2
    return total


@inlined
def _sparse_distance(rows: SparseArrays, i: int, others: SparseArrays, j: int) -> float:
    total = 0.0
    a = rows.starts[i]
    a_end = rows.starts[i + 1]
    b = others.starts[j]
    b_end = others.starts[j + 1]
    while a < a_end or b < b_end:
        in_rows = b == b_end or (a < a_end and rows.columns[a] <= others.columns[b])
        in_others = a == a_end or (b < b_end and others.columns[b] <= rows.columns[a])
        total += ((rows.values[a] if in_rows else 0.0) - (others.values[b] if in_others else 0.0)) ** 2
        a += in_rows
        b += in_others
    return total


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


@overload(row_prefetch, jit_options=INLINED, strict=False)
def _row_prefetch(rows: Any, i: Any) -> Any:
    return _by_kind(rows, _dense_prefetch, _sparse_prefetch, _sparse_prefetch).py_func


@overload(row_distance, jit_options=INLINED, strict=False)
def _row_distance(rows: Any, i: Any, others: Any, j: Any) -> Any:
    return _by_kind(rows, _dense_distance, _sparse_distance, None).py_func
