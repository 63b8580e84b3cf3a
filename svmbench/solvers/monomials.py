"""The explicit map of a kernel Σₖ cₖ (x·z)ᵏ, which is never stored.

It has one coordinate for each multi-index a with |a| ≤ m: φₐ(x) = √(cₖ k! / a!) xᵃ, where k = |a|.
The monomials form a tree. The children of x_i x_j (i ≤ j) are x_i x_j x_l for l ≥ j, and they lie side
by side in w, so a row is handled as a short list of parents with one run over its non-zeros for each.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmbench.solvers.jit import inlined, jit

ONE = np.uint64(1)  # unsigned indices spare the compiled loops a check for negative ones

PARENT = np.dtype(
    [
        ("children", np.int64),  # child j's coordinate, less j
        ("start", np.uint64),  # where in the row this monomial's last factor stands
        ("value", np.float64),  # xᵃ / √a!
        ("power", np.int32),  # of the last factor
        ("degree", np.int32),
    ]
)


class MappedArrays(NamedTuple):
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    scale: np.ndarray  # a factor for each row
    lead: np.ndarray  # √(cₖ k!)
    children: np.ndarray  # for each monomial below the top order
    repeat: np.ndarray  # 1 / √(power + 1)
    parents: np.ndarray  # scratch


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
def _list_parents(rows: MappedArrays, i: int) -> int:
    """Fill the scratch list with row i's non-zero monomials below the top order."""
    begin, end = np.uint64(rows.starts[i]), np.uint64(rows.starts[i + 1])
    if begin == end:
        return 0
    parents = rows.parents
    root = parents[0]
    root.children, root.start, root.value, root.power, root.degree = 1, begin, rows.scale[i], 0, 0
    done, listed = np.uint64(0), ONE
    while parents[done].degree < len(rows.lead) - 2:
        parent = parents[done]
        for k in range(parent.start, end):
            child = parents[listed]
            power = parent.power if k == parent.start else 0
            child.children = rows.children[np.uint64(parent.children + rows.columns[k])]
            child.value = parent.value * rows.values[k] * rows.repeat[np.uint64(power)]
            child.start, child.power, child.degree = k, power + 1, parent.degree + 1
            listed += ONE
        done += ONE
    return np.int64(listed)  # type: ignore[return-value]


@inlined
def mapped_dot(rows: MappedArrays, i: int, w: np.ndarray) -> float:
    columns, values, end = rows.columns, rows.values, np.uint64(rows.starts[i + 1])
    total = w[0] * rows.lead[0] * rows.scale[i]
    for t in range(_list_parents(rows, i)):
        parent = rows.parents[t]
        base, k = parent.children, parent.start
        run = w[np.uint64(base + columns[k])] * values[k] * rows.repeat[np.uint64(parent.power)]
        k += ONE
        while k < end:
            run += w[np.uint64(base + columns[k])] * values[k]
            k += ONE
        total += run * parent.value * rows.lead[np.uint64(parent.degree + 1)]
    return total


@inlined
def mapped_add(rows: MappedArrays, i: int, step: float, w: np.ndarray) -> None:
    columns, values, end = rows.columns, rows.values, np.uint64(rows.starts[i + 1])
    w[0] += step * rows.lead[0] * rows.scale[i]
    for t in range(_list_parents(rows, i)):
        parent = rows.parents[t]
        base, k = parent.children, parent.start
        factor = step * parent.value * rows.lead[np.uint64(parent.degree + 1)]
        w[np.uint64(base + columns[k])] += factor * values[k] * rows.repeat[np.uint64(parent.power)]
        k += ONE
        while k < end:
            w[np.uint64(base + columns[k])] += factor * values[k]
            k += ONE


@jit
def write_out(rows: MappedArrays, coordinates: np.ndarray, entries: np.ndarray) -> None:
    """Store φ of every row, one after the other, in rising order of coordinate."""
    at = 0
    for i in range(len(rows.scale)):
        coordinates[at], entries[at] = 0, rows.lead[0] * rows.scale[i]
        at += 1
        for t in range(_list_parents(rows, i)):
            parent = rows.parents[t]
            factor, first = parent.value * rows.lead[parent.degree + 1], at
            for k in range(parent.start, np.uint64(rows.starts[i + 1])):
                coordinates[at], entries[at] = parent.children + rows.columns[k], factor * rows.values[k]
                at += 1
            entries[first] *= rows.repeat[parent.power]
