"""The hard margin, the nearest points of two hulls, and the scaled hull of Tian, Liu and Liu (2007)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy import linalg, sparse
from scipy.spatial import ConvexHull, QhullError
from sklearn.utils._param_validation import Interval, StrOptions

from svmbench.errors import InputError, TooLargeError
from svmbench.estimators.base import SVM, parameters
from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.explicit import data_bytes
from svmbench.estimators.trainer import Trainer
from svmbench.linalg.spaces import Features, Span
from svmbench.solvers.hulls import Hulls
from svmbench.solvers.solution import Budget, Solution

MOST_DIMENSIONS = 1000  # the smaller of the numbers of rows and of features in use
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


@parameters
class HullSVM(SVM):
    """The hard-margin plane of two classes, each shrunk about its centroid by λ = shrink × min(1, λ*).

    λ* is where their hulls touch. `shrink=1` shrinks nothing, and so refuses classes that overlap.
    `normal` sets the length of w: "margin" puts the hulls at ±1, and "difference" makes it c − d.
    """

    shrink: float = 0.5
    normal: str = "margin"
    class_weight: None = field(default=None, init=False)  # it would move neither a hull nor a centroid

    path: ClassVar[tuple[str, ...]] = ("shrink",)
    _parameter_constraints: ClassVar[dict] = {
        "shrink": [Interval(Real, 0, 1, closed="right")],
        "normal": [StrOptions({"margin", "difference"})],
    }

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        return HullTrainer(X, self.normal)

    def memory_needed(self, shape: Shape) -> int:
        dimensions = min(shape.rows, shape.features, MOST_DIMENSIONS)
        programs = 400 * dimensions * min(shape.rows, 10 * dimensions)
        models = 40 * shape.features * shape.classes**2
        return int(data_bytes(shape) + 40 * shape.rows * dimensions + programs + models)

    @property
    def coef_(self) -> np.ndarray:
        return self.model_.normals  # type: ignore[attr-defined]

    @property
    def intercept_(self) -> np.ndarray:
        return self.model_.biases  # type: ignore[attr-defined]

    @property
    def lambda_(self) -> np.ndarray:
        return self.model_.factors  # type: ignore[attr-defined]

    @property
    def nearest_points_(self) -> np.ndarray:
        return self.model_.nearest  # type: ignore[attr-defined]

    def outlines(self, X: Any, y: np.ndarray) -> dict[str, list[list[float]]]:
        points, lines = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float), {}
        for k, centroid in enumerate(self.model_.centroids[0]):  # type: ignore[attr-defined]
            hull = _closed_hull(points[np.asarray(y) == self.classes_[k]])
            lines[f"hull {k + 1}"] = hull
            lines[f"shrunken hull {k + 1}"] = centroid + self.lambda_[0] * (hull - centroid)
        along = self.coef_[0, ::-1] * [1, -1] / linalg.norm(self.coef_[0])
        foot = self.nearest_points_[0].mean(axis=0)
        reach = (points - foot) @ along
        lines["plane 1"] = foot + np.outer([reach.min(), reach.max()], along)
        return {name: line.tolist() for name, line in lines.items()}


class HullTrainer(Trainer):
    """A solution's coefficients are one machine's entries of a `HullModel`."""

    def __init__(self, X: Any, normal: str) -> None:
        super().__init__(X)
        self.normal = normal

    def solve(
        self, y: np.ndarray, weights: np.ndarray, cells: Sequence[Cell], budget: Budget
    ) -> list[Solution]:
        kept = np.flatnonzero(weights)
        X, y, weights = self.X[kept], y[kept], weights[kept]
        space = _dense_space(X)
        hulls, shrinks = (
            Hulls(space.rows, y, weights, budget.capped),
            [cell["shrink"] for cell in cells],
        )
        if hulls.concentric:
            raise InputError(
                "the classes have equal centroids, so their hulls overlap however far they shrink; "
                "use a non-linear method, such as kernel"
            )
        whole = hulls.nearest(1.0, budget.tolerance)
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
            found = whole if factor == 1 else hulls.nearest(factor, budget.tolerance)
            (w,) = space.pull_back(found.w[None])
            length = 1.0 if self.normal == "margin" else 2 / (w @ w)
            nearest = centroids + factor * (sides * found.alpha @ X - centroids)
            machine = length * w, length * (found.b - space.shift(w)), factor, centroids, nearest
            converged = reached and found.gap <= budget.tolerance
            solutions.append(Solution(machine, float(found.gap), bool(converged), found.rounds, "nnls"))
        return solutions

    def model(self, solutions: Sequence[Solution]) -> HullModel:
        return HullModel(*map(np.array, zip(*(solution.coefficients for solution in solutions), strict=True)))


class _Columns(Features):
    """The features that are in use."""

    def __init__(self, X: Any, used: np.ndarray) -> None:
        super().__init__(X[:, used])
        self.used, self.width = used, X.shape[1]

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


def _closed_hull(points: np.ndarray) -> np.ndarray:
    try:
        corners = ConvexHull(points).vertices
    except QhullError:  # the points lie on one line
        corners = np.lexsort(points.T)[[0, -1]]
    return points[np.r_[corners, corners[0]]]
