"""What the twin SVMs share: a plane for each class, of which the nearer wins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.estimators.training.trainer import Ending, Trainer
from svmbench.linalg.columns import moved, nearest_origin
from svmbench.linalg.kernels import Gaussian
from svmbench.linalg.rows import as_rows, rows_like
from svmbench.linalg.spaces import Features, KernelMap, Span, choose_landmarks
from svmbench.solvers.budget import Budget
from svmbench.solvers.problem import Problem, Solution
from svmbench.solvers.twin.side import Side

SHORTEST = 1e-30  # stands for the length of w = 0, whose plane is at infinity

Taken = tuple[list[Solution], list[int]]  # distinct planes, and which of them each cell takes


@dataclass(frozen=True)
class TwinModel:
    """Planes w·(x − origin) + b, or with a kernel Σ wᵢ k(supportᵢ, x) + b. Machines may share a plane."""

    kernel: Gaussian | None
    support: Any
    normals: np.ndarray  # one row for each plane
    biases: np.ndarray
    units: np.ndarray  # what a plane's value is divided by, to give a distance
    pairs: np.ndarray  # each machine's plane 1, of its positive class, and plane 2
    origin: np.ndarray | None = None

    def values(self, X: Any) -> np.ndarray:
        if self.kernel is None:
            return moved(X, self.origin) @ self.normals.T + self.biases
        support = as_rows(self.support)
        return self.kernel.sums(rows_like(support, X), support, self.normals.T) + self.biases

    def decide(self, X: Any) -> np.ndarray:
        distances = abs(self.values(X)) / self.units
        return distances[:, self.pairs[:, 1]] - distances[:, self.pairs[:, 0]]


@dataclass(frozen=True, eq=False)
class TwinPlane:
    normal: np.ndarray
    bias: float
    unit: float
    support: np.ndarray  # the trainer's rows that a kernel plane's normal runs over
    solution: Solution  # that it was made from, for how the solver ended


@dataclass
class TwinTrainer(Trainer):
    """Its solutions' coefficients are pairs of `TwinPlane`. The map takes only a problem's own rows."""

    planes: Callable[[Side, int, Sequence[Cell], Budget], Taken]  # solves for plane 1 or 2 in some cells
    refuse: Callable[[Any, np.ndarray], None]  # raises if these rows and classes are too many
    free_bias: bool  # if not, a plane passes through its class's mean
    perpendicular: bool  # whether a plane's value is divided by ‖w‖
    penalises_w: bool  # whether ‖w‖ is in the objective, so that the columns must keep their units
    kernel: Gaussian | None
    landmarks: int | None

    @cached_property
    def origin(self) -> np.ndarray | None:
        return None if self.kernel else nearest_origin(self.X)

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        X = self.X if len(problem.rows) == self.X.shape[0] else self.X[problem.rows]
        positive = problem.targets > 0
        self.refuse(X, positive)
        landmarks = choose_landmarks(positive, self.landmarks)
        space = self._space(moved(X, self.origin), landmarks)
        support = problem.rows[landmarks]
        sides = []
        for number, own in ((1, positive), (2, ~positive)):
            side = Side(space, own, problem.weights, self.free_bias)
            solved, taken = self.planes(side, number, cells, budget)
            del side  # it holds copies of the rows
            W = np.array([one.coefficients for one in solved])
            normals = space.pull_back(W)
            lengths = np.linalg.norm(W if self.kernel else normals, axis=1)
            lengths = lengths if self.perpendicular else np.ones(len(W))
            planes = [
                TwinPlane(normal, one.bias - space.shift(normal), length or SHORTEST, support, one)
                for normal, one, length in zip(normals, solved, lengths, strict=True)
            ]
            sides.append([planes[k] for k in taken])
        return list(map(_joined, *sides))

    def _space(self, X: Any, landmarks: np.ndarray) -> Features:
        if self.kernel:
            return KernelMap(X, self.kernel, landmarks)
        if X.shape[1] > len(landmarks):
            return Span(X, landmarks, even=not self.penalises_w)
        return Features(X)

    def machines(self, solutions: Sequence[Solution]) -> TwinModel:
        numbers: dict[TwinPlane, int] = {}
        pairs = [[numbers.setdefault(plane, len(numbers)) for plane in one.coefficients] for one in solutions]
        if self.kernel is None:
            support = None
            normals = np.array([plane.normal for plane in numbers])
        else:
            normals = np.zeros((len(numbers), self.X.shape[0]))
            for normal, plane in zip(normals, numbers, strict=True):
                normal[plane.support] = plane.normal
            needed = np.flatnonzero(normals.any(axis=0)) if normals.any() else [0]
            support = self.X[needed]
            normals = normals[:, needed]
        biases, units = np.array([(plane.bias, plane.unit) for plane in numbers]).T.copy()
        return TwinModel(self.kernel, support, normals, biases, units, np.array(pairs), self.origin)


def _joined(first: TwinPlane, second: TwinPlane) -> Solution:
    return Solution((first, second), *Ending.worst(Ending(iterations=1), first.solution, second.solution))
