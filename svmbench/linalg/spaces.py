"""The coordinates that twin planes are found in: the features, or an empirical kernel map."""

from typing import Any

import numpy as np
from scipy import sparse

from svmbench.linalg.columns import divided, extremes, moved, nearest_origin
from svmbench.linalg.kernels import Gaussian
from svmbench.linalg.rows import BLAS_GAIN, nonzeros, to_dense
from svmbench.linalg.whitening import Factor

FEW_COLUMNS = 100  # below which dense products take no time worth saving
WIDE_COLUMN = 1000  # times the typical range, which costs the others six of their sixteen digits


class Features:
    """The rows as they are: sparse, if that makes their products quicker.

    `rows` are in the planes' coordinates, and `measured` in those that distances between rows are taken in.
    `has_units` says whether the planes' coordinates are the user's own columns, whose units are arbitrary.
    """

    has_units = True

    def __init__(self, X: Any) -> None:
        thin = X.shape[1] >= FEW_COLUMNS and nonzeros(X) * BLAS_GAIN < X.shape[0] * X.shape[1]
        self.rows = sparse.csr_array(X) if thin else to_dense(X)
        self.measured = X

    def pull_back(self, W: np.ndarray) -> np.ndarray:
        """Each row w as the model keeps it."""
        return W

    def shift(self, normal: np.ndarray) -> float:
        """What a plane loses from its bias when it is pulled back."""
        return 0.0


class KernelMap(Features):
    """x ↦ L⁻¹ k(landmarks, x), where LLᵀ is the landmarks' kernel matrix.

    This is Λ^(−½) Pᵀ k(landmarks, x) for K = PΛPᵀ, turned by a rotation that no plane depends on, and at a
    tenth of the cost. Landmarks that add nothing above rounding are left out.
    """

    has_units = False

    def __init__(self, X: Any, kernel: Gaussian, landmarks: np.ndarray) -> None:
        columns = kernel.matrix(X, X[landmarks])
        self.factor = Factor.of(columns[landmarks])
        self.rows = self.measured = self.factor.whiten(columns)

    def pull_back(self, W: np.ndarray) -> np.ndarray:
        """As coefficients of k(landmarks, x)."""
        return self.factor.restore(W)


class Span(Features):
    """The same map for the linear kernel. With more features than rows, w lies in the rows' span.

    Distances are kept, unless `even` asks that each column first be divided by its range. A column far wider
    than the rest would round them away in the inner products, so it stays a coordinate of its own.
    """

    def __init__(self, X: Any, landmarks: np.ndarray, even: bool = False) -> None:
        low, high = extremes(X)
        self.has_units = not even
        self.measured = X
        self.origin = nearest_origin(X)
        self.units = np.where(even & (high > low), high - low, 1.0)
        X = divided(moved(X, self.origin), self.units)
        ranges = (high - low) / self.units
        typical = np.median(ranges[ranges > 0]) if ranges.any() else 0.0
        self.wide = np.flatnonzero(ranges > WIDE_COLUMN * typical)
        rest = divided(X, np.where(ranges > WIDE_COLUMN * typical, np.inf, 1.0))
        self.landmarks = rest[landmarks]
        columns = to_dense(rest @ self.landmarks.T)
        self.factor = Factor.of(columns[landmarks] if columns[landmarks].any() else np.eye(len(landmarks)))
        self.rows = np.hstack([to_dense(X[:, self.wide]), self.factor.whiten(columns)])

    def pull_back(self, W: np.ndarray) -> np.ndarray:
        normals = self.factor.restore(W[:, len(self.wide) :]) @ self.landmarks
        normals[:, self.wide] = W[:, : len(self.wide)]
        return normals / self.units

    def shift(self, normal: np.ndarray) -> float:
        return normal @ self.origin


def choose_landmarks(positive: np.ndarray, count: int | None) -> np.ndarray:
    """The first rows of each class in turn. The rows come shuffled."""
    turn = np.where(positive, np.cumsum(positive), np.cumsum(~positive))
    return np.sort(np.argsort(turn, kind="stable")[:count])
