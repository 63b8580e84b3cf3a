"""The hard margin, the nearest points of two hulls, and the scaled hull of Tian, Liu and Liu (2007)."""

from typing import Any, ClassVar

import numpy as np
from scipy import linalg, sparse
from scipy.spatial import ConvexHull, QhullError

from svmbench.estimators.base import from_model
from svmbench.estimators.classifier import Classifier
from svmbench.estimators.contract import Shape
from svmbench.estimators.footprint import data_bytes
from svmbench.estimators.parameters import SHARE, choice, parameter, parameters
from svmbench.estimators.training.hull import MOST_DIMENSIONS, HullTrainer
from svmbench.estimators.training.trainer import Trainer


@parameters
class HullSVM(Classifier):
    """The hard-margin plane of two classes, each shrunk about its centroid (Tian, Liu and Liu 2007).

    The classes shrink by λ = shrink × min(1, λ*), where λ* is the factor at which their convex hulls touch.
    The paper's method section was not available, so the centroid, λ and the offset are our reading.

    Parameters
    ----------
    shrink : float, default=0.5
        In (0, 1]. At 1 nothing shrinks, and classes that overlap are refused.
    normal : {"margin", "difference"}, default="margin"
        The length of w. "margin" puts the hulls 2 apart, and "difference" joins their nearest points.
    offset : {"fitted", "midway"}, default="fitted"
        Where the plane lies along w. "fitted" makes the fewest errors on the unshrunken training rows, and
        "midway" is halfway between the shrunken hulls. They agree where nothing shrinks.

    Attributes
    ----------
    coef_ : ndarray of shape (n_machines, n_features)
        Each machine's w. Under "ovo" the machines are pairs of classes: (0, 1), (0, 2), ..., (1, 2), ...
    intercept_ : ndarray of shape (n_machines,)
        Each machine's bias.
    lambda_ : ndarray of shape (n_machines,)
        Each machine's λ.
    nearest_points_ : ndarray of shape (n_machines, 2, n_features)
        The nearest points of the shrunken hulls, the negative class's first.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from svmbench import HullSVM
    >>> X, y = make_blobs(200, centers=2, random_state=1)
    >>> model = HullSVM(shrink=0.5).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    shrink: float = parameter(0.5, SHARE)
    normal: str = choice("margin", "difference")
    offset: str = choice("fitted", "midway")

    path: ClassVar[tuple[str, ...]] = ("shrink",)

    coef_ = from_model("normals")
    intercept_ = from_model("biases")
    lambda_ = from_model("factors")
    nearest_points_ = from_model("nearest")

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        return HullTrainer(X, self.normal, self.offset)

    def memory_needed(self, shape: Shape) -> int:
        dimensions = min(shape.rows, shape.features, MOST_DIMENSIONS)
        programs = 400 * dimensions * min(shape.rows, 10 * dimensions)
        models = 40 * shape.features * shape.classes**2
        return int(data_bytes(shape) + 40 * shape.rows * dimensions + programs + models)

    def outlines(self, X: Any, y: np.ndarray) -> dict[str, list[list[float]]]:
        points = X.toarray() if sparse.issparse(X) else np.asarray(X, dtype=float)
        lines = {}
        for k, centroid in enumerate(self.model_.centroids[0]):
            hull = _closed_hull(points[np.asarray(y) == self.classes_[k]])
            lines[f"hull {k + 1}"] = hull
            lines[f"shrunken hull {k + 1}"] = centroid + self.lambda_[0] * (hull - centroid)
        w = self.coef_[0]
        along = w[::-1] * [1, -1] / linalg.norm(w)
        middle = self.nearest_points_[0].mean(axis=0)
        foot = middle - (w @ middle + self.intercept_[0]) / (w @ w) * w
        reach = (points - foot) @ along
        lines["plane 1"] = foot + np.outer([reach.min(), reach.max()], along)
        return {name: line.tolist() for name, line in lines.items()}


def _closed_hull(points: np.ndarray) -> np.ndarray:
    try:
        corners = ConvexHull(points).vertices
    except QhullError:  # the points lie on one line
        corners = np.lexsort(points.T)[[0, -1]]
    return points[np.r_[corners, corners[0]]]
