"""One plane of a twin SVM: near its own class's rows A, and far from the other rows B.

The plane is w·(x − m) + b, where m is A's mean. Nearness is ½ wᵀMw + ½ |A| b², for a matrix M that the
method chooses. Whitening turns that into ½‖u‖², and what is left is a problem on B's whitened rows.

TSVM, PTSVM and LPTSVM follow Hua and Ding, "Locality preserving twin support vector machines" (2014), and the
ratio is from Mangasarian and Wild's GEPSVM.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from scipy.linalg import eigh

from svmbench.linalg.rows import DenseRows
from svmbench.linalg.whitening import NEGLIGIBLE, Factor, principal_axes, scatter, spread
from svmbench.solvers.budget import Budget
from svmbench.solvers.linear.path import LinearPath
from svmbench.solvers.problem import Problem, Solution
from svmbench.solvers.twin.locality import local_scatters


class Space(Protocol):
    rows: np.ndarray  # in the coordinates of the planes
    has_units: bool  # whether those are the user's own columns, whose units are arbitrary
    measured: Any  # in the coordinates that distances between rows are taken in


class Side:
    """The rows as one class sees them, and its planes. A solution's coefficients and bias give w·x + bias."""

    def __init__(self, space: Space, own: np.ndarray, weights: np.ndarray, free_bias: bool) -> None:
        X = space.rows
        self.measured = space.measured
        self.own = own
        self.A, self.own_weights = X[own], weights[own]
        self.B, self.other_weights = X[~own], weights[~own]
        self.free_bias = free_bias
        # Averaging about one of the rows leaves a constant column exactly zero.
        self.mean = self.A[0] + self.own_weights @ (self.A - self.A[0]) / self.own_weights.sum()
        self.A -= self.mean
        self.B -= self.mean
        self.is_point = spread(self.A, self.own_weights) == 0
        self.units = _units(self.A, self.B) if space.has_units else np.ones(X.shape[1])
        self.A /= self.units
        self.B /= self.units
        self.axes: np.ndarray | None = None
        self.projected = self.A

    def project(self, most: int | None) -> None:
        """Keep to A's principal directions from now on, in place of the ridge. A point has none."""
        if not self.is_point:
            self.axes = principal_axes(self.A, self.own_weights, most)
            self.projected, self.B = self.A @ self.axes, self.B @ self.axes

    def scatter(self) -> np.ndarray:
        return scatter(self.projected, self.own_weights)

    def local_scatters(self, ts: Sequence[float], neighbors: int | None) -> list[np.ndarray]:
        if self.is_point:
            return [self.scatter() for _ in ts]
        return local_scatters(self.measured[self.own], self.projected, self.own_weights, ts, neighbors)

    def by_hinge(self, M: np.ndarray, Cs: Sequence[float], budget: Budget) -> list[Solution]:
        """Nearness + C Σ_B max(0, 1 + f(x)), for each C."""
        factor, Z = self._whitened(M)
        problem = Problem.of_signs(np.full(len(Z), -1.0), self.other_weights)
        # Where classes overlap, the optimum can be w = 0, with b = −1 if it is free.
        constant = np.zeros(Z.shape[1])
        constant[-1] = -1 / self._bias_feature if self.free_bias else 0
        # All of B on the margin is a good plane, and not a sign of a weak ranking.
        budget = budget._replace(ranked=False)
        solutions = LinearPath(DenseRows(Z), problem, constant=constant).solve(Cs, budget)
        return self._restored(factor, solutions)

    def by_least_squares(self, Cs: Sequence[float]) -> list[Solution]:
        """Nearness + ½ C Σ_B (1 + f(x))², for each C."""
        factor, Z = self._whitened(self.scatter())
        values, vectors = np.linalg.eigh(scatter(Z, self.other_weights))
        pull = self.other_weights @ Z @ vectors
        planes = [vectors @ (-pull / (1 / C + np.maximum(values, 0))) for C in Cs]
        return self._restored(factor, [Solution(u, None, True, 1, "eigh") for u in planes])

    def by_ratio(self, delta: float) -> Solution:
        """The least (Σ_A f(x)² + δ‖w‖²) / Σ_B f(x)²."""
        factor, Z = self._whitened(self.scatter(), delta / self.units**2)
        _, vectors = eigh(scatter(Z, self.other_weights), subset_by_index=[Z.shape[1] - 1] * 2)
        return self._restored(factor, [Solution(vectors[:, 0], None, True, 1, "eigh")])[0]

    def _whitened(self, M: np.ndarray, penalties: np.ndarray | float = 0.0) -> tuple[Factor, np.ndarray]:
        if self.axes is None:
            ridge = NEGLIGIBLE * (M.trace() or spread(self.B, self.other_weights) or 1.0)
            M.flat[:: len(M) + 1] += ridge + penalties
        factor = Factor.of(M, 0.0 if self.axes is None else NEGLIGIBLE)
        Z = factor.whiten(self.B)
        return factor, np.hstack([Z, np.full((len(Z), 1), self._bias_feature)]) if self.free_bias else Z

    def _restored(self, factor: Factor, solutions: Sequence[Solution]) -> list[Solution]:
        U = np.array([solution.coefficients for solution in solutions])
        W = factor.restore(U[:, : len(factor.kept)])
        W = W if self.axes is None else W @ self.axes.T
        W /= self.units
        biases = (U[:, -1] * self._bias_feature if self.free_bias else 0) - W @ self.mean
        return [replace(one, coefficients=w, bias=b) for one, w, b in zip(solutions, W, biases, strict=True)]

    @property
    def _bias_feature(self) -> float:
        return float(self.own_weights.sum() ** -0.5)


def _units(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Each column's range, so that neither the ridge nor PCA depends on the unit that it came in.

    A stray value in B must not shrink a column until the ridge drowns it, so A's own range sets a limit.
    """
    own = np.ptp(A, axis=0)
    both = np.maximum(A.max(axis=0), B.max(axis=0)) - np.minimum(A.min(axis=0), B.min(axis=0))
    varies = own > 1e-12 * both
    return np.where(varies, np.minimum(both, 100 * own), np.where(both > 0, both, 1.0))
