"""The dense coordinates that twin planes are found in: the features, or an empirical kernel map."""

from typing import Any

import numpy as np
from scipy import sparse

from svmbench.solvers.kernels import Gaussian
from svmbench.solvers.whitening import Factor


class Features:
    """The rows as they are."""

    def __init__(self, X: Any) -> None:
        self.rows = _dense(X)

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

    def __init__(self, X: Any, kernel: Gaussian, landmarks: np.ndarray) -> None:
        columns = kernel.matrix(X, X[landmarks])
        columns[landmarks, np.arange(len(landmarks))] = 1  # which a very small σ can round away
        self.factor = Factor.of(columns[landmarks])
        self.rows = self.factor.whiten(columns)

    def pull_back(self, W: np.ndarray) -> np.ndarray:
        """As coefficients of k(landmarks, x)."""
        return self.factor.restore(W)


class Span(Features):
    """The same map for the linear kernel. With more features than rows, w lies in the rows' span."""

    def __init__(self, X: Any, landmarks: np.ndarray) -> None:
        # Products of rows far from the origin would round their differences away.
        self.origin = np.zeros(X.shape[1]) if sparse.issparse(X) else X.mean(axis=0)
        X = X if sparse.issparse(X) else X - self.origin
        self.landmarks = X[landmarks]
        columns = _dense(X @ self.landmarks.T)
        self.factor = Factor.of(columns[landmarks] if columns[landmarks].any() else np.eye(len(landmarks)))
        self.rows = self.factor.whiten(columns)

    def pull_back(self, W: np.ndarray) -> np.ndarray:
        return self.factor.restore(W) @ self.landmarks

    def shift(self, normal: np.ndarray) -> float:
        return normal @ self.origin


def choose_landmarks(positive: np.ndarray, count: int | None) -> np.ndarray:
    """The first rows of each class in turn. The rows come shuffled."""
    turn = np.where(positive, np.cumsum(positive), np.cumsum(~positive))
    return np.sort(np.argsort(turn, kind="stable")[:count])


def _dense(X: Any) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X
