"""The plane between two hulls, in the features of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmbench.errors import InputError, TooLargeError
from svmbench.estimators.contract import Cell
from svmbench.estimators.training.trainer import Trainer
from svmbench.linalg.spaces import Features, Span
from svmbench.solvers.budget import Budget
from svmbench.solvers.hulls import Hulls, fewest_errors
from svmbench.solvers.problem import Problem, Solution

# The most for the smaller of the numbers of rows and of features in use. The solvers' matrices are dense.
MOST_DIMENSIONS = 1000
SOFT_MARGIN = "a soft margin (linear, or kernel)"


@dataclass(frozen=True)
class HullModel:
    """Every array has one entry for each machine. Of a pair of points, the negative class's is first."""

    normals: np.ndarray
    biases: np.ndarray
    factors: np.ndarray  # λ
    centroids: np.ndarray
    nearest: np.ndarray

    def decide(self, X: Any) -> np.ndarray:
        return X @ self.normals.T + self.biases


@dataclass
class HullTrainer(Trainer):
    """A solution's coefficients are one machine's entries of a `HullModel`."""

    normal: str
    offset: str

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        X = self.X[problem.rows]
        y = problem.targets
        weights = problem.weights
        space = _dense_space(X)
        hulls = Hulls(space.rows, y, weights, budget)
        shrinks = [cell["shrink"] for cell in cells]
        if hulls.concentric:
            raise InputError(
                "the classes have equal centroids, so their hulls overlap however far they shrink; "
                "use a non-linear method, such as kernel"
            )
        whole = hulls.nearest(1.0)
        if whole.touching and 1 in shrinks:
            raise InputError(
                "the classes overlap, so no plane separates them and there is no hard margin; "
                f"use scaled_hull with shrink below 1, or {SOFT_MARGIN}"
            )
        limit, reached = (1.0, True) if whole.gap < 1 or min(shrinks) == 1 else hulls.limit()
        sides = np.array([y < 0, y > 0])
        centroids = sides * weights / (sides @ weights)[:, None] @ X
        solutions = []
        for shrink in shrinks:
            factor = shrink * min(limit, 1.0)
            found = whole if factor == 1 else hulls.nearest(factor)
            (w,) = space.pull_back(found.w[None])
            length = 1.0 if self.normal == "margin" else 2 / (w @ w)
            nearest = centroids + factor * (sides * found.alpha @ X - centroids)
            bias = found.b
            if self.offset == "fitted" and factor < 1:
                bias -= fewest_errors(space.rows @ found.w + found.b, y, weights)
            machine = length * w, length * (bias - space.shift(w)), factor, centroids, nearest
            converged = reached and found.gap <= budget.tolerance
            solutions.append(Solution(machine, float(found.gap), bool(converged), found.rounds, "nnls"))
        return solutions

    def machines(self, solutions: Sequence[Solution]) -> HullModel:
        return HullModel(*map(np.array, zip(*(solution.coefficients for solution in solutions), strict=True)))


class _Columns(Features):
    """The features that are in use."""

    def __init__(self, X: Any, used: np.ndarray) -> None:
        super().__init__(X[:, used])
        self.used = used
        self.width = X.shape[1]

    def pull_back(self, W: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(self.used, w, self.width) for w in W])


def _dense_space(X: Any) -> Features:
    """Dense coordinates that keep the rows' distances."""
    used = np.flatnonzero((X != 0).sum(axis=0))
    if min(X.shape[0], len(used)) > MOST_DIMENSIONS:
        raise TooLargeError(
            f"the hull methods take at most {MOST_DIMENSIONS:,} features or at most {MOST_DIMENSIONS:,} "
            f"rows, not {len(used):,} and {X.shape[0]:,}; use {SOFT_MARGIN}"
        )
    return _Columns(X, used) if len(used) <= MOST_DIMENSIONS else Span(X, np.arange(X.shape[0]))
