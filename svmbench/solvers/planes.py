"""One plane of a twin SVM: near its own class's rows A, and far from the other rows B.

The plane is w·(x − m) + b, where m is A's mean. Nearness is ½ wᵀMw + ½ |A| b², for a matrix M that the
method chooses. Whitening turns that into ½‖u‖², and what is left is a problem on B's whitened rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from svmbench.solvers.hinge import hinge_path
from svmbench.solvers.locality import local_scatters
from svmbench.solvers.rows import DenseRows
from svmbench.solvers.solution import Solution
from svmbench.solvers.whitening import NEGLIGIBLE, Factor, principal_axes, scatter, spread


class Side:
    """The rows as one class sees them, and its planes. A solution's coefficients and bias give w·x + bias."""

    def __init__(self, X: np.ndarray, own: np.ndarray, weights: np.ndarray, free_bias: bool) -> None:
        self.A, self.own_weights = X[own], weights[own]
        self.B, self.other_weights = X[~own], weights[~own]
        self.free_bias = free_bias
        # Averaging about one of the rows leaves a constant column exactly zero.
        self.mean = self.A[0] + self.own_weights @ (self.A - self.A[0]) / self.own_weights.sum()
        self.A -= self.mean
        self.B -= self.mean
        self.is_point = spread(self.A, self.own_weights) == 0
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
        return local_scatters(self.A, self.projected, self.own_weights, ts, neighbors)

    def by_hinge(self, M: np.ndarray, Cs: Sequence[float], tolerance: float, capped: bool) -> list[Solution]:
        """Nearness + C Σ_B max(0, 1 + f(x)), for each C."""
        factor, Z = self._whitened(M)
        below = np.full(len(Z), -1.0)
        solutions = hinge_path(
            DenseRows(Z), below, self.other_weights, Cs, tolerance=tolerance, capped=capped
        )
        if self.free_bias:
            solutions = [self._or_level(one, Z, C) for one, C in zip(solutions, Cs, strict=True)]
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
        M = self.scatter()
        M.flat[:: len(M) + 1] += delta
        factor, Z = self._whitened(M)
        _, vectors = eigh(scatter(Z, self.other_weights), subset_by_index=[Z.shape[1] - 1] * 2)
        return self._restored(factor, [Solution(vectors[:, 0], None, True, 1, "eigh")])[0]

    def _or_level(self, solution: Solution, Z: np.ndarray, C: float) -> Solution:
        """Where classes overlap, the optimum can be w = 0, b = −1. A solver only comes near it, and the
        direction of its tiny w is noise, so the exact point is taken whenever it is no worse."""
        u, level = solution.coefficients, np.zeros(Z.shape[1])
        level[-1] = -1 / self._bias_feature
        objective = u @ u / 2 + C * (self.other_weights @ np.maximum(1 + Z @ u, 0))
        return replace(solution, coefficients=level) if level[-1] ** 2 / 2 <= objective else solution

    def _whitened(self, M: np.ndarray) -> tuple[Factor, np.ndarray]:
        if self.axes is None:
            M.flat[:: len(M) + 1] += NEGLIGIBLE * (M.trace() or spread(self.B, self.other_weights) or 1.0)
        factor = Factor.of(M, None if self.axes is None else NEGLIGIBLE)
        Z = factor.whiten(self.B)
        return factor, np.hstack([Z, np.full((len(Z), 1), self._bias_feature)]) if self.free_bias else Z

    def _restored(self, factor: Factor, solutions: Sequence[Solution]) -> list[Solution]:
        U = np.array([solution.coefficients for solution in solutions])
        W = factor.restore(U[:, : len(factor.kept)])
        W = W if self.axes is None else W @ self.axes.T
        biases = (U[:, -1] * self._bias_feature if self.free_bias else 0) - W @ self.mean
        return [replace(one, coefficients=w, bias=b) for one, w, b in zip(solutions, W, biases, strict=True)]

    @property
    def _bias_feature(self) -> float:
        return float(self.own_weights.sum() ** -0.5)
