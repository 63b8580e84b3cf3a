"""A grid as points that have neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from math import isclose, log
from statistics import median
from typing import Any

from svmbench.estimators.contract import Cell
from svmbench.search.choice import Grid
from svmbench.search.grid import edges, is_numeric, sorted_axes

Point = tuple[int, ...]  # a position on each axis, since a value need not be hashable

COARSE = 4  # the factor between the values of a wide pass, as in the usual advice for C and γ
REACH = 2.0**20  # the factor by which an open axis can go past either end; it only has to end a runaway


@dataclass(frozen=True)
class Axis:
    name: str
    values: list[Any]
    given: range  # the positions of the grid's own values
    stride: int  # the positions in one coarse step; 0 where the values have no order
    on_path: bool  # whether one sweep can take several values

    @classmethod
    def of(cls, name: str, values: list[Any], on_path: bool, open_ended: bool) -> "Axis":
        given = range(len(values))
        if len(values) < 2 or not is_numeric(values):
            return cls(name, values, given, 0, on_path)
        stride = len(values) // 4  # a wide pass takes at least four values
        ratios = [high / low for low, high in pairwise(values)] if values[0] > 0 else []
        if ratios:
            stride = min(stride, round(log(COARSE, median(ratios))))
        if open_ended and ratios and isclose(min(ratios), max(ratios)):
            factors = [ratios[0] ** k for k in range(1, round(log(REACH, ratios[0])) + 1)]
            given = range(len(factors), len(factors) + len(values))
            values = [
                *(values[0] / f for f in reversed(factors)),
                *values,
                *(values[-1] * f for f in factors),
            ]
        return cls(name, values, given, max(stride, 1), on_path)

    @property
    def coarse(self) -> range:
        return self.given if self.on_path else self.given[:: -max(self.stride, 1)]

    def within(self, at: int, steps: int) -> range:
        return range(max(at - steps, 0), min(at + steps + 1, len(self.values)))


class Lattice:
    """Under `open_ended`, an axis whose values rise by a constant factor goes on past both ends."""

    def __init__(self, grid: Grid, path: tuple[str, ...], open_ended: bool) -> None:
        self.axes = [
            Axis.of(name, values, name in path, open_ended) for name, values in sorted_axes(grid).items()
        ]

    def cell(self, point: Point) -> Cell:
        return {axis.name: axis.values[at] for axis, at in zip(self.axes, point, strict=True)}

    def edges(self, point: Point) -> dict[str, str]:
        return edges({axis.name: axis.values for axis in self.axes}, self.cell(point))

    def given(self) -> list[Point]:
        return list(product(*(axis.given for axis in self.axes)))

    def coarse(self, halved: bool) -> list[Point]:
        """Under `halved`, every other sweep along a long axis, and each without its costliest quarter."""
        spans = [axis.coarse for axis in self.axes]
        if halved:
            for k, axis in enumerate(self.axes):
                if axis.stride and (length := len(spans[k])) >= 4:
                    spans[k] = spans[k][: -(length // 4)] if axis.on_path else spans[k][::2]
        return list(product(*spans))

    def is_given(self, point: Point) -> bool:
        return all(at in axis.given for axis, at in zip(self.axes, point, strict=True))

    def line(self, point: Point) -> Point:
        """What the points of one sweep have in common."""
        return tuple(at for axis, at in zip(self.axes, point, strict=True) if not axis.on_path)

    def window(self, point: Point, coarse: bool = True) -> list[Point]:
        """The points of its sweep within a coarse step, or else within one position."""
        spans = [
            axis.within(at, axis.stride if coarse else min(axis.stride, 1)) if axis.on_path else [at]
            for axis, at in zip(self.axes, point, strict=True)
        ]
        return list(product(*spans))

    def beside(self, point: Point, behind: Point | None = None) -> Iterator[Point]:
        """The neighbours in other sweeps, at half a coarse step, a quarter, and so on.

        With `behind`, only those that lie onward from it, or upward on an axis where the two agree.
        """
        for k, axis in enumerate(self.axes):
            if axis.on_path or not axis.stride:
                continue
            signs = (-1, 1) if behind is None else (-1,) if point[k] < behind[k] else (1,)
            for sign, halvings in product(signs, range(1, max(axis.stride.bit_length(), 2))):
                at = point[k] + sign * max(axis.stride >> halvings, 1)
                if 0 <= at < len(axis.values):
                    yield (*point[:k], at, *point[k + 1 :])
