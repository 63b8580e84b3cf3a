"""Solves (K_FF + D) m = b for a set of rows F that changes a little from one Newton step to the next.

One Cholesky factor L of a base set is kept. A row that has joined borders the base with its kernel column,
and a row that has left with a unit column, which pins its m to zero. The border's Schur complement is small.
"""

import numpy as np
from scipy.linalg import blas, lapack

from svmbench.linalg.gram import gram, gram_cost
from svmbench.linalg.rows import BLAS_GAIN, Rows


def factor_cost(size: int) -> float:
    return size**3 / 6 / (0.7 * BLAS_GAIN) + 3 * size**2


class RowFactor:
    """D is 1 / (σ · weight). Raises LinAlgError if rounding has made the matrix indefinite."""

    def __init__(self, rows: Rows, weights: np.ndarray, sigma: float, base: np.ndarray) -> None:
        self.rows = rows
        self.weights = weights
        self.sigma = sigma
        self.base = base
        self.base_rows = rows.take(base)
        self.lower, failed = lapack.dpotrf(
            self._matrix(self.base_rows, base).T, lower=True, overwrite_a=True, clean=False
        )
        if failed:
            raise np.linalg.LinAlgError
        self.solved: dict[int, np.ndarray] = {}  # L⁻¹ times a row's border column
        self.is_solved = np.zeros(rows.shape[0], bool)

    def cost(self, free: np.ndarray, sigma: float) -> float:
        """Of `solve`."""
        if sigma != self.sigma:
            return np.inf
        changed = np.concatenate(self._changes(free))
        size = len(self.base)
        new = len(changed) - np.count_nonzero(self.is_solved[changed])
        products = (new * size**2 + len(changed) ** 2 * size) / 2 / (0.8 * BLAS_GAIN)
        entries = size * (2 * new * gram_cost(self.rows) + size)
        return products + 2 * factor_cost(len(changed)) + entries + 300_000

    def solve(self, free: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """X_Fᵀ m, where b = X_F · vector."""
        forward = blas.dtrsv(self.lower, self.base_rows.dot(vector), lower=True)
        if np.array_equal(free, self.base):
            return self.base_rows.combine(blas.dtrsv(self.lower, forward, lower=True, trans=True))
        joined, left = self._changes(free)
        border = self._border(joined, left)
        joined_rows = self.rows.take(joined)
        count = len(joined)
        schur = -(border @ border.T)
        right = -(border @ forward)
        schur[:count, :count] += self._matrix(joined_rows, joined)
        right[:count] += joined_rows.dot(vector)
        extra = np.linalg.solve(schur, right)
        inner = blas.dtrsv(self.lower, forward - extra @ border, lower=True, trans=True)
        return self.base_rows.combine(inner) + joined_rows.combine(extra[:count])

    def _changes(self, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have joined, and those that have left. NumPy's set routines are slower."""
        in_base, is_free = np.zeros((2, self.rows.shape[0]), bool)
        in_base[self.base] = is_free[free] = True
        return free[~in_base[free]], self.base[~is_free[self.base]]

    def _matrix(self, rows: Rows, index: np.ndarray) -> np.ndarray:
        matrix = gram(rows, rows)
        matrix.flat[:: len(index) + 1] += 1 / (self.sigma * self.weights[index])
        return matrix

    def _border(self, joined: np.ndarray, left: np.ndarray) -> np.ndarray:
        new_joined, new_left = (rows[~self.is_solved[rows]] for rows in (joined, left))
        units = (new_left[:, None] == self.base).astype(float)
        columns = np.vstack([gram(self.rows.take(new_joined), self.base_rows), units])
        if len(columns):
            columns = blas.dtrsm(1.0, self.lower, columns.T, lower=True, overwrite_b=True).T
            self.solved.update(zip(np.r_[new_joined, new_left].tolist(), columns, strict=True))
            self.is_solved[new_joined] = self.is_solved[new_left] = True
        return np.array([self.solved[row] for row in np.r_[joined, left].tolist()])
