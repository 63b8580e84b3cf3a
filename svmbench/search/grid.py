"""A grid as a lattice of points, which have neighbours and are scored a sweep at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from math import isclose, log
from numbers import Real
from statistics import median
from typing import Any

from svmbench.estimators.contract import Cell
from svmbench.search.choice import Choice, Grid, Scored
from svmbench.search.pipelines import Steps
from svmbench.search.work import Asking, Block

Point = tuple[int, ...]  # a position on each axis, since a value need not be hashable

COARSE = 4  # the factor between the values of a wide pass, as in the usual advice for C and γ
REACH = 2.0**20  # the factor by which an open axis can go past either end; it only has to end a runaway


@dataclass(frozen=True)
class Tie:
    """The one value on the axis of a parameter that always equals another."""

    leader: str


@dataclass(frozen=True)
class Axis:
    name: str
    values: list[Any]
    given: range  # the positions of the grid's own values
    stride: int  # the positions in one coarse step; 0 where the values have no order
    on_path: bool  # whether one sweep can take several values

    @classmethod
    def of(cls, name: str, values: list[Any], on_path: bool, open_ended: bool) -> "Axis":
        """Numbers are sorted, and taken once each. Other values keep their order."""
        numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
        values = sorted(set(values)) if numeric else values
        given = range(len(values))
        if len(values) < 2 or not numeric:
            return cls(name, values, given, 0, on_path)
        stride = len(values) // 4  # a wide pass takes at least four values
        ratios = [high / low for low, high in pairwise(values)] if values[0] > 0 else []
        if ratios and median(ratios) > 1:
            stride = min(stride, round(log(COARSE, median(ratios))))
            if open_ended and isclose(min(ratios), max(ratios)):
                factors = [ratios[0] ** k for k in range(1, round(log(REACH, ratios[0])) + 1)]
                below = [values[0] / factor for factor in reversed(factors)]
                above = [values[-1] * factor for factor in factors]
                given = range(len(below), len(below) + len(values))
                values = below + values + above
        return cls(name, values, given, max(stride, 1), on_path)

    def within(self, at: int, steps: int) -> range:
        return range(max(at - steps, 0), min(at + steps + 1, len(self.values)))


class Lattice:
    """Points are ordered as ties are broken: by C, then by gamma, then by the other parameters' names.

    Under `open_ended`, an axis whose values rise by a constant factor goes on past both ends.
    """

    def __init__(self, estimator: Any, grid: Grid, open_ended: bool = False) -> None:
        steps = Steps.of(estimator)
        sweeps = steps.sweeps(grid)
        path = {steps.prefix + name for name in steps.last.path} if sweeps else set()
        # A leader whose follower cannot vary within a sweep cannot either.
        ties = {name: values[0] for name, values in grid.items() if isinstance(values[0], Tie)}
        path -= {tie.leader for name, tie in ties.items() if name not in path}
        names = sorted(grid, key=lambda name: (name != "C", name != "gamma", name))
        self.axes = [Axis.of(name, list(grid[name]), name in path, open_ended) for name in names]
        # The official engines ignore our cap on work, so a second sweep would only repeat the first.
        self.can_cap = sweeps and getattr(steps.last, "engine", None) != "official"

    def cell(self, point: Point) -> Cell:
        cell = {axis.name: axis.values[at] for axis, at in zip(self.axes, point, strict=True)}
        return {name: cell[value.leader] if isinstance(value, Tie) else value for name, value in cell.items()}

    def score(self, points: Iterable[Point], like: Block) -> Asking[dict[Point, Scored]]:
        """Ask for a block for each sweep among the points. Each is `like`, with that sweep's cells."""
        lines: dict[Point, set[Point]] = {}
        for point in points:
            lines.setdefault(self.line(point), set()).add(point)
        sweeps = list(map(sorted, lines.values()))
        if not sweeps:
            return {}
        results = yield [like._replace(cells=list(map(self.cell, sweep))) for sweep in sweeps]
        return {
            point: Scored.of(self.cell(point), result, i)
            for sweep, result in zip(sweeps, results, strict=True)
            for i, point in enumerate(sweep)
        }

    def choice(self, cells: dict[Point, Scored], winner: Point | None) -> Choice:
        in_order = [cells[point] for point in sorted(cells)]
        if winner is None:
            return Choice(in_order, None, {})
        edges = {
            axis.name: "largest" if at else "smallest"
            for axis, at in zip(self.axes, winner, strict=True)
            if axis.stride and len(axis.values) > 2 and at in (0, len(axis.values) - 1)
        }
        return Choice(in_order, cells[winner], edges)

    def given(self) -> list[Point]:
        return list(product(*(axis.given for axis in self.axes)))

    def coarse(self, halved: bool) -> list[Point]:
        """The points of a wide pass: whole sweeps, a coarse step apart.

        Under `halved`, every other sweep along a long axis, and each without its costliest quarter.
        """
        spans = [axis.given if axis.on_path else axis.given[:: -max(axis.stride, 1)] for axis in self.axes]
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
