"""The explicit map of a kernel Σₖ cₖ (x·z)ᵏ, which is never stored.

It has one coordinate for each multi-index a with |a| ≤ m: φₐ(x) = √(cₖ k! / a!) xᵃ, where k = |a|.
The monomials form a tree. The children of x_i x_j (i ≤ j) are x_i x_j x_l for l ≥ j, and they lie side
by side in w, so a row is handled as a short list of parents with one run over its non-zeros for each.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from svmbench.linalg.jit import inlined, jit

ONE, FOUR = np.uint64(1), np.uint64(4)  # unsigned indices spare the compiled loops a check for negative ones


class Parent(NamedTuple):
    """A row's non-zero monomial below the top order."""

    children: int  # child j's coordinate, less j
    start: Any  # unsigned: where in the row its last factor stands
    value: float  # xᵃ / √a!
    power: int  # of the last factor
    degree: int


# Only parents of parents are written down. The far more numerous others stay in registers.
LISTED = np.dtype(list(zip(Parent._fields, ["i8", "u8", "f8", "i8", "i8"], strict=True)))


class MappedArrays(NamedTuple):
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    scale: np.ndarray  # a factor for each row
    lead: np.ndarray  # √(cₖ k!)
    children: np.ndarray  # for each monomial below the top order
    repeat: np.ndarray  # 1 / √(power + 1)
    listed: np.ndarray  # scratch


def count(features: float, order: int) -> float:
    """C(n + m, m): how many monomials n features have up to order m. It takes arrays too."""
    return math.prod((features + k) / k for k in range(1, order + 1))


class Tree:
    """The numbering of the monomials."""

    def __init__(self, features: int, order: int) -> None:
        levels = [np.zeros(1, dtype=np.int64)]
        for _ in range(order - 1):
            sizes = features - levels[-1]
            levels.append(np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - features, sizes))
        last = np.concatenate(levels)
        self.first_child = 1 + np.cumsum(features - last) - (features - last)
        self.children = self.first_child - last
        self.size = math.comb(features + order, order)

    def powers(self, coordinate: int) -> Counter[int]:
        """The multi-index at a coordinate, as each feature's power."""
        factors = []
        while coordinate:
            parent = int(np.searchsorted(self.first_child, coordinate, side="right")) - 1
            factors.append(coordinate - int(self.children[parent]))
            coordinate = parent
        return Counter(reversed(factors))


def leads(series: Sequence[float]) -> np.ndarray:
    return np.sqrt([c * math.factorial(k) for k, c in enumerate(series)])


@inlined
def _root(rows: MappedArrays, i: int) -> Parent:
    return Parent(1, np.uint64(rows.starts[i]), rows.scale[i], 0, 0)


@inlined
def _child(rows: MappedArrays, parent: Any, k: int) -> Parent:
    power = parent.power if k == parent.start else 0
    children = rows.children[np.uint64(parent.children + rows.columns[k])]
    value = parent.value * rows.values[k] * rows.repeat[np.uint64(power)]
    return Parent(children, k, value, power + 1, parent.degree + 1)


@inlined
def _list_grandparents(rows: MappedArrays, root: Parent, end: np.uint64) -> int:
    """Fill the scratch list. The root and these monomials' children are all of a row's parents."""
    listed = rows.listed
    order = len(rows.lead) - 1
    done = 0
    count = 1
    _note(listed[0], root)
    while done < count and listed[done].degree < order - 2:
        for k in range(listed[done].start, end):
            _note(listed[count], _child(rows, listed[done], k))
            count += 1
        done += 1
    return count if order > 1 else 0


@inlined
def _note(record: Any, parent: Parent) -> None:
    record.children, record.start, record.value, record.power, record.degree = parent


@inlined
def _dot_children(rows: MappedArrays, parent: Parent, end: np.uint64, w: np.ndarray) -> float:
    columns = rows.columns
    values = rows.values
    base = parent.children
    k = parent.start
    run = w[np.uint64(base + columns[k])] * values[k] * rows.repeat[np.uint64(parent.power)]
    k += ONE
    while k < end:
        run += w[np.uint64(base + columns[k])] * values[k]
        k += ONE
    return run * parent.value * rows.lead[np.uint64(parent.degree + 1)]


@inlined
def _dot_grandchildren(rows: MappedArrays, elder: Any, end: np.uint64, w: np.ndarray) -> float:
    """Four siblings share each run over the row, which spares most of its loads and mispredicted ends."""
    columns = rows.columns
    values = rows.values
    total = 0.0
    k = elder.start
    while k + FOUR <= end:
        a = _child(rows, elder, k)
        b = _child(rows, elder, k + ONE)
        c = _child(rows, elder, k + ONE + ONE)
        d = _child(rows, elder, k + FOUR - ONE)
        k += FOUR
        total += _dot_children(rows, a, k, w) + _dot_children(rows, b, k, w)
        total += _dot_children(rows, c, k, w) + _dot_children(rows, d, k, w)
        run = 0.0
        j = k
        while j < end:
            at = columns[j]
            run += values[j] * (
                a.value * w[np.uint64(a.children + at)]
                + b.value * w[np.uint64(b.children + at)]
                + c.value * w[np.uint64(c.children + at)]
                + d.value * w[np.uint64(d.children + at)]
            )
            j += ONE
        total += run * rows.lead[np.uint64(a.degree + 1)]
    while k < end:
        total += _dot_children(rows, _child(rows, elder, k), end, w)
        k += ONE
    return total


@inlined
def _add_children(rows: MappedArrays, parent: Parent, end: np.uint64, step: float, w: np.ndarray) -> None:
    columns = rows.columns
    values = rows.values
    base = parent.children
    k = parent.start
    factor = step * parent.value * rows.lead[np.uint64(parent.degree + 1)]
    w[np.uint64(base + columns[k])] += factor * values[k] * rows.repeat[np.uint64(parent.power)]
    k += ONE
    while k < end:
        w[np.uint64(base + columns[k])] += factor * values[k]
        k += ONE


@inlined
def mapped_dot(rows: MappedArrays, i: int, w: np.ndarray) -> float:
    root = _root(rows, i)
    end = np.uint64(rows.starts[i + 1])
    total = w[0] * rows.lead[0] * root.value
    if root.start < end:
        total += _dot_children(rows, root, end, w)
        for t in range(_list_grandparents(rows, root, end)):
            total += _dot_grandchildren(rows, rows.listed[t], end, w)
    return total


@inlined
def mapped_add(rows: MappedArrays, i: int, step: float, w: np.ndarray) -> None:
    root = _root(rows, i)
    end = np.uint64(rows.starts[i + 1])
    w[0] += step * rows.lead[0] * root.value
    if root.start < end:
        _add_children(rows, root, end, step, w)
        for t in range(_list_grandparents(rows, root, end)):
            for k in range(rows.listed[t].start, end):
                _add_children(rows, _child(rows, rows.listed[t], k), end, step, w)


@jit
def write_out(rows: MappedArrays, coordinates: np.ndarray, entries: np.ndarray) -> None:
    """Store φ of every row, one after the other, in rising order of coordinate."""

    def write_children(parent: Parent, end: np.uint64, at: int) -> int:
        factor = parent.value * rows.lead[parent.degree + 1]
        first = at
        for k in range(parent.start, end):
            coordinates[at] = parent.children + rows.columns[k]
            entries[at] = factor * rows.values[k]
            at += 1
        entries[first] *= rows.repeat[parent.power]
        return at

    at = 0
    for i in range(len(rows.scale)):
        root = _root(rows, i)
        end = np.uint64(rows.starts[i + 1])
        coordinates[at] = 0
        entries[at] = rows.lead[0] * root.value
        at += 1
        if root.start < end:
            at = write_children(root, end, at)
            for t in range(_list_grandparents(rows, root, end)):
                for k in range(rows.listed[t].start, end):
                    at = write_children(_child(rows, rows.listed[t], k), end, at)
