"""Sampled maps of the Gaussian kernel: Nyström's, and random Fourier features. The last coordinate is 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from svmbench.estimators.training.kernel import KernelModel
from svmbench.estimators.training.trainer import Machines
from svmbench.estimators.training.weights import LinearTrainer
from svmbench.linalg.columns import moved
from svmbench.linalg.fourier import waves
from svmbench.linalg.kernels import Gaussian, batches
from svmbench.linalg.rows import DenseRows, Rows, as_rows, rows_like

NEGLIGIBLE = 1e-10  # a landmark's squared distance from the span of the others, a little above rounding
FAINTEST = 1e-30  # a smaller kernel value is dropped, since products of such become slow denormals


@dataclass(frozen=True)
class Landmarks:
    """x ↦ U⁻ᵀ k(landmarks, x), where UᵀU is the landmarks' kernel matrix."""

    kernel: Gaussian
    points: Any
    whitening: np.ndarray  # U⁻¹, with one more row and column, of the identity, for the bias
    constant = -1

    @classmethod
    def of(cls, kernel: Gaussian, points: Any) -> "Landmarks":
        """Pivoting leaves out the landmarks that add nothing, and a triangle halves the cost of mapping."""
        factor, pivots, rank, _ = lapack.dpstrf(_kept(kernel.matrix(points, points)), tol=NEGLIGIBLE)
        whitening = np.eye(rank + 1)
        whitening[:rank, :rank] = _kept(np.triu(lapack.dtrtri(factor[:rank, :rank])[0]))
        return cls(kernel, points[pivots[:rank] - 1], whitening)

    def rows(self, X: Any) -> Rows:
        points = as_rows(self.points)
        mapped = np.empty((X.shape[0], len(self.whitening)))
        fill = self.kernel.against(points, float)
        inputs = rows_like(points, X)
        for batch in batches(*mapped.shape):
            block = mapped[batch[0] : batch[-1] + 1]
            entries = np.empty((len(batch), points.shape[0]))
            fill(inputs.take(batch), entries)
            block[:, :-1] = _kept(entries)
            block[:, -1] = 1
            blas.dtrmm(1.0, self.whitening.T, block.T, lower=True, overwrite_b=True)
        return DenseRows(mapped)

    def machines(self, weights: np.ndarray) -> Machines:
        """w folds into one coefficient for each landmark, so that prediction needs no map."""
        coefficients = self.whitening @ weights.T
        return KernelModel(self.kernel, self.points, coefficients[:-1], coefficients[-1])


@dataclass(frozen=True)
class Waves:
    """x ↦ (cos ωⱼ·x, sin ωⱼ·x) / √count, with ω ~ N(0, 2γI) (Rahimi and Recht, 2007)."""

    frequencies: np.ndarray  # one column for each ω, in turns
    origin: np.ndarray | None = None  # moving the rows here shifts each phase, and no inner product
    constant = -1

    def rows(self, X: Any) -> Rows:
        mapped = np.empty((X.shape[0], 2 * self.frequencies.shape[1] + 1))
        for batch, turns in self.turns(X):
            _write_waves(turns, mapped[batch])
        return DenseRows(mapped)

    def machines(self, weights: np.ndarray) -> Machines:
        return WavesModel(self, weights)

    def turns(self, X: Any) -> Iterator[tuple[slice, np.ndarray]]:
        """A few rows at a time, their places in X and each ωⱼ·x."""
        inputs = as_rows(moved(X, self.origin))
        for batch in batches(X.shape[0], 4 * self.frequencies.shape[1]):
            yield slice(batch[0], batch[-1] + 1), inputs.take(batch).stored() @ self.frequencies


@dataclass(frozen=True)
class WavesModel:
    features: Waves
    weights: np.ndarray

    def decide(self, X: Any) -> np.ndarray:
        width = self.weights.shape[1]
        mapped = (_write_waves(turns, np.empty((len(turns), width))) for _, turns in self.features.turns(X))
        return np.concatenate([part @ self.weights.T for part in mapped])


class SampledTrainer(LinearTrainer):
    features: Landmarks | Waves

    def of_weights(self, W: np.ndarray) -> Machines:
        return self.features.machines(W)


def _write_waves(turns: np.ndarray, out: np.ndarray) -> np.ndarray:
    waves(turns, turns.shape[1] ** -0.5, out)
    out[:, -1] = 1
    return out


def _kept(entries: np.ndarray) -> np.ndarray:
    entries[abs(entries) < FAINTEST] = 0
    return entries
