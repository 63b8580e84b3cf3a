"""The hinge problem on a sampled map of the Gaussian kernel: Nyström's, or random Fourier features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import blas, lapack
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from svmbench.estimators.base import POSITIVE, SVM, parameters
from svmbench.estimators.contract import Shape
from svmbench.estimators.engines import GAMMA
from svmbench.estimators.explicit import HingeTrainer, data_bytes, hinge_bytes
from svmbench.estimators.kernel import KernelModel
from svmbench.estimators.trainer import Model, Trainer
from svmbench.linalg.columns import mean_square, moved, nearest_origin
from svmbench.linalg.fourier import waves
from svmbench.linalg.kernels import Gaussian, batches
from svmbench.linalg.rows import DenseRows, Rows, as_rows, rows_like
from svmbench.solvers.solution import Solution

NEGLIGIBLE = 1e-10  # a landmark's squared distance from the span of the others
FAINTEST = 1e-30  # a smaller kernel value is dropped, since products of such become slow denormals


@parameters
class GaussianSVM(SVM):
    """A method for the kernel exp(−γ‖x − z‖²). `gamma="scale"` is 1 / mean ‖x − mean‖², as for KERNEL."""

    C: float = 1.0
    gamma: float | str = "scale"

    _parameter_constraints: ClassVar[dict] = {"C": [POSITIVE], "gamma": GAMMA}

    def _learns_from_rows(self) -> bool:
        return self.gamma == "scale"

    def _gamma(self, X: Any, weights: np.ndarray) -> float:
        return 1 / mean_square(X, weights, centred=True) if self.gamma == "scale" else float(self.gamma)


@parameters
class SampledSVM(GaussianSVM):
    """The map's last coordinate is 1, for the bias."""

    n_components: int = 512
    random_state: Any = 0

    _parameter_constraints: ClassVar[dict] = {
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def _mapped_bytes(self, shape: Shape, width: int) -> float:
        """The mapped rows, a fold's copy of them, and the solver's working set."""
        solver = hinge_bytes(Shape(shape.rows, width, 0), width) + 8 * width * shape.classes**2
        return data_bytes(shape) + 24 * shape.rows * (width + 1) + solver


@parameters
class NystroemSVM(SampledSVM):
    """Projects on the span of `n_components` landmarks, drawn from the training rows."""

    def _learns_from_rows(self) -> bool:
        return True

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        drawn = check_random_state(self.random_state).permutation(X.shape[0])[: self.n_components]
        return SampledTrainer(X, Landmarks.of(Gaussian(self._gamma(X, weights)), X[drawn]))

    def memory_needed(self, shape: Shape) -> int:
        width = min(self.n_components, shape.rows)
        return int(self._mapped_bytes(shape, width) + 32 * width**2)


@parameters
class FourierSVM(SampledSVM):
    """A cosine and a sine for each of `n_components` / 2 random frequencies, rounded up."""

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        drawn = check_random_state(self.random_state).standard_normal(
            (-(-self.n_components // 2), X.shape[1])
        )
        frequencies = np.multiply(drawn.T, np.sqrt(2 * self._gamma(X, weights)) / (2 * np.pi), order="C")
        return SampledTrainer(X, Waves(frequencies, nearest_origin(X)))

    def memory_needed(self, shape: Shape) -> int:
        return int(self._mapped_bytes(shape, self.n_components) + 8 * shape.features * self.n_components)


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
        points, mapped = as_rows(self.points), np.empty((X.shape[0], len(self.whitening)))
        fill, inputs = self.kernel.against(points, float), rows_like(points, X)
        for batch in batches(*mapped.shape):
            block, entries = mapped[batch[0] : batch[-1] + 1], np.empty((len(batch), points.shape[0]))
            fill(inputs.take(batch), entries)
            block[:, :-1], block[:, -1] = _kept(entries), 1
            blas.dtrmm(1.0, self.whitening.T, block.T, lower=True, overwrite_b=True)
        return DenseRows(mapped)

    def model(self, weights: np.ndarray) -> Model:
        """w folds into one coefficient for each landmark, so that prediction needs no map."""
        coefficients = self.whitening @ weights.T
        return KernelModel(self.kernel, self.points, coefficients[:-1], coefficients[-1])


@dataclass(frozen=True)
class Waves:
    """x ↦ (cos ωⱼ·x, sin ωⱼ·x) / √count, with ω ~ N(0, 2γI) (Rahimi and Recht, 2007)."""

    frequencies: np.ndarray  # one column for each ω, in turns
    origin: np.ndarray | None = None  # which turns every wave, and changes no inner product
    constant = -1

    def rows(self, X: Any) -> Rows:
        mapped = np.empty((X.shape[0], 2 * self.frequencies.shape[1] + 1))
        for batch, turns in self._turns(X):
            self._write(turns, mapped[batch])
        return DenseRows(mapped)

    def products(self, X: Any, weights: np.ndarray) -> np.ndarray:
        """The mapped rows times some w, a few rows at a time."""
        parts = [
            self._write(turns, np.empty((len(turns), weights.shape[1]))) @ weights.T
            for _, turns in self._turns(X)
        ]
        return np.concatenate(parts)

    def model(self, weights: np.ndarray) -> Model:
        return WavesModel(self, weights)

    def _turns(self, X: Any) -> Iterator[tuple[slice, np.ndarray]]:
        inputs = as_rows(moved(X, self.origin))
        for batch in batches(X.shape[0], 4 * self.frequencies.shape[1]):
            yield slice(batch[0], batch[-1] + 1), inputs.take(batch).stored() @ self.frequencies

    def _write(self, turns: np.ndarray, out: np.ndarray) -> np.ndarray:
        waves(turns, turns.shape[1] ** -0.5, out)
        out[:, -1] = 1
        return out


@dataclass(frozen=True)
class WavesModel:
    features: Waves
    weights: np.ndarray

    def decide(self, X: Any) -> np.ndarray:
        return self.features.products(X, self.weights)


class SampledTrainer(HingeTrainer):
    features: Landmarks | Waves

    def model(self, solutions: Sequence[Solution]) -> Model:
        return self.features.model(np.array([solution.coefficients for solution in solutions]))


def _kept(entries: np.ndarray) -> np.ndarray:
    entries[abs(entries) < FAINTEST] = 0
    return entries
