"""One plane of a twin SVM: near its own class's rows A, and far from the other rows B.

The plane is w·(x − m) + b, where m is A's mean. Nearness is ½ wᵀMw + ½ |A| b², for a matrix M that the
method chooses. Whitening turns that into ½‖u‖², and what is left is a problem on B's whitened rows.

TSVM, PTSVM and LPTSVM follow Hua and Ding, "Locality preserving twin support vector machines" (2014), and the
ratio is from Mangasarian and Wild's GEPSVM.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from svmbench.linalg.columns import divided, extremes, moved, nearest_origin
from svmbench.linalg.rows import DenseRows, as_stored
from svmbench.linalg.spaces import Features
from svmbench.linalg.whitening import NEGLIGIBLE, Factor, principal_axes, scatter, spread
from svmbench.solvers.budget import Budget
from svmbench.solvers.linear.path import LinearPath
from svmbench.solvers.problem import Problem, Solution
from svmbench.solvers.twin.locality import local_scatters


class Side:
    """The rows as one class sees them, and its planes. A solution's coefficients and bias give w·x + bias."""

    def __init__(self, space: Features, own: np.ndarray, weights: np.ndarray, free_bias: bool) -> None:
        self.X = space.rows
        self.measured = space.measured
        self.own = own
        self.own_weights = weights[own]
        self.other_weights = weights[~own]
        self.free_bias = free_bias
        rows = self.X[own]
        low, high = extremes(rows)
        # Averaging from a corner leaves a constant column exactly zero.
        corner = np.clip(0.0, low, high)
        self.mean = corner + self.own_weights @ moved(rows, corner) / self.own_weights.sum()
        self.is_point = bool((low == high).all())
        self.units = (
            _units(high - low, np.ptp(extremes(self.X), axis=0)) if space.has_units else np.ones(len(low))
        )
        self.axes: np.ndarray | None = None

    @cached_property
    def A(self) -> np.ndarray:
        return self._centred(self.own)

    @cached_property
    def B(self) -> np.ndarray:
        return self._centred(~self.own)

    def _centred(self, chosen: np.ndarray) -> np.ndarray:
        rows = as_stored(self.X[chosen]).dense()
        rows -= self.mean
        rows /= self.units
        return rows

    @property
    def _stays_sparse(self) -> bool:
        """Centring would fill the zeros in, so sparse rows are multiplied first and centred after."""
        return sparse.issparse(self.X) and self.axes is None

    def project(self, most: int | None) -> None:
        """Keep to A's principal directions from now on, in place of the ridge. A point has none."""
        if not self.is_point:
            self.axes = principal_axes(self.A, self.own_weights, most)
            self.A = self.A @ self.axes
            self.B = self.B @ self.axes

    def scatter(self) -> np.ndarray:
        if not self._stays_sparse:
            return scatter(self.A, self.own_weights)
        rows, mean = self._own_sparse_rows()
        return (rows.T @ (self.own_weights[:, None] * rows)).toarray() - np.outer(
            self.own_weights.sum() * mean, mean
        )

    def local_scatters(self, ts: Sequence[float], neighbors: int | None) -> list[np.ndarray]:
        if self.is_point:
            return [self.scatter() for _ in ts]
        rows = self._own_sparse_rows()[0] if self._stays_sparse else self.A
        return local_scatters(self.measured[self.own], rows, self.own_weights, ts, neighbors)

    def _own_sparse_rows(self) -> tuple[Any, np.ndarray]:
        """A, moved only as far as keeps it sparse, and its mean from there."""
        rows = self.X[self.own]
        corner = nearest_origin(rows)
        return divided(moved(rows, corner), self.units), (self.mean - corner) / self.units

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
        if self._stays_sparse:
            whitening = np.pad(factor.whiten(np.diag(1 / self.units)), [(0, 0), (0, int(self.free_bias))])
            Z = self.X[~self.own] @ whitening
            Z -= self.mean @ whitening
        else:
            Z = np.pad(factor.whiten(self.B), [(0, 0), (0, int(self.free_bias))])
        Z[:, len(factor.kept) :] = self._bias_feature
        return factor, Z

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


def _units(own: np.ndarray, both: np.ndarray) -> np.ndarray:
    """Each column's range over `both` classes, so that neither the ridge nor PCA depends on its unit.

    A stray value in B must not shrink a column until the ridge drowns it, so A's `own` range sets a limit.
    """
    varies = own > 1e-12 * both
    return np.where(varies, np.minimum(both, 100 * own), np.where(both > 0, both, 1.0))
