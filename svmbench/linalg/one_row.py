"""The operations on one row that compiled loops use, whether it is dense, sparse or mapped."""

from collections.abc import Callable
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


def by_kind(dense: Any, stored: Any, mapped: Any = None, options: Any = INLINED) -> Callable[..., Any]:
    """A function for compiled code, which is one of these three, as suits the rows that it takes first."""

    def operation(*arguments: Any) -> Any:
        raise TypeError("for compiled code only")

    @overload(operation, jit_options=options, strict=False)
    def choose(*arguments: Any) -> Any:
        if isinstance(arguments[0], types.Array):
            return dense.py_func
        return (stored if arguments[0].instance_class is SparseArrays else mapped).py_func

    return operation


row_dot = by_kind(_dense_dot, _sparse_dot, mapped_dot)  # xᵢ·w
row_add = by_kind(_dense_add, _sparse_add, mapped_add)  # w += step xᵢ
row_prefetch = by_kind(_dense_prefetch, _sparse_prefetch, _sparse_prefetch)  # start to load xᵢ from memory
row_distance = by_kind(_dense_distance, _sparse_distance)  # ‖xᵢ − zⱼ‖² by differences, for rows of one kind
