"""Coordinates in which a positive semidefinite matrix is the identity. No inverse is formed."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import blas, lapack

NEGLIGIBLE = 1e-8  # of a matrix's size: the ridge, and the eigenvalue that counts as zero


class Factor(NamedTuple):
    """M = LLᵀ on the coordinates that are kept. With u = Lᵀw, wᵀMw is ‖u‖² and w·x is u·L⁻¹x."""

    kept: np.ndarray
    lower: np.ndarray
    width: int

    @classmethod
    def of(cls, matrix: np.ndarray, tolerance: float | None = None) -> Self:
        """Cholesky with pivoting, which leaves out each coordinate that the others already span.

        `tolerance` is relative to the largest diagonal entry, and is the rounding error by default.
        The matrix is overwritten. It must not be zero.
        """
        floor = -1.0 if tolerance is None else tolerance * matrix.diagonal().max()
        lower, order, rank, _ = lapack.dpstrf(matrix.T, floor, lower=True, overwrite_a=True)
        return cls(order[:rank] - 1, np.asfortranarray(lower[:rank, :rank]), len(matrix))

    def whiten(self, X: np.ndarray) -> np.ndarray:
        """L⁻¹x for each row."""
        return blas.dtrsm(1.0, self.lower, X.take(self.kept, axis=1).T, lower=True, overwrite_b=True).T

    def restore(self, U: np.ndarray) -> np.ndarray:
        """w for each row u."""
        W = np.zeros((len(U), self.width))
        W[:, self.kept] = blas.dtrsm(1.0, self.lower, U.T, lower=True, trans_a=True).T
        return W


def scatter(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Σ vᵢ xᵢxᵢᵀ"""
    weighted = X * np.sqrt(weights)[:, None]
    return weighted.T @ weighted


def spread(X: np.ndarray, weights: np.ndarray) -> float:
    """The trace of the scatter."""
    return float(np.einsum("ij,ij->i", X, X) @ weights)


def principal_axes(X: np.ndarray, weights: np.ndarray, most: int | None) -> np.ndarray:
    """The scatter's leading eigenvectors, as columns, each of the length that makes its scatter 1."""
    weighted = X * np.sqrt(weights)[:, None]
    wide = X.shape[0] < X.shape[1]
    values, vectors = np.linalg.eigh(weighted @ weighted.T if wide else weighted.T @ weighted)
    leading = np.flatnonzero(values > NEGLIGIBLE * values[-1])[::-1][:most]
    values = values[leading]
    vectors = vectors[:, leading]
    return weighted.T @ (vectors / values) if wide else vectors / np.sqrt(values)
