"""The hinge problem on a sampled map of the Gaussian kernel: Nyström's, or random Fourier features."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from svmbench.estimators.classifier import Classifier
from svmbench.estimators.contract import Shape
from svmbench.estimators.footprint import data_bytes, linear_bytes
from svmbench.estimators.parameters import COUNT, POSITIVE, parameter, parameters
from svmbench.estimators.training.sampled_maps import Landmarks, SampledTrainer, Waves
from svmbench.estimators.training.trainer import Trainer
from svmbench.estimators.width import HasGamma
from svmbench.linalg.columns import nearest_origin
from svmbench.linalg.kernels import Gaussian


@parameters
class RBFApproximation(HasGamma, Classifier):
    """A method for the kernel exp(−γ‖x − z‖²) that trades exactness for time.

    Parameters
    ----------
    C : float, default=1.0
        The penalty on rows that fall short of their margin.
    """

    C: float = parameter(1.0, POSITIVE)


@parameters
class SampledSVM(RBFApproximation):
    """A linear SVM on a random map of the Gaussian kernel.

    Parameters
    ----------
    n_components : int, default=512
        The size of the map. One more coordinate, of value 1, gives the bias.
    random_state : int, RandomState or None, default=0
        Draws the map.
    """

    n_components: int = parameter(512, COUNT)
    random_state: Any = parameter(0, "random_state")

    def _mapped_bytes(self, shape: Shape, width: int) -> float:
        """The mapped rows, a fold's copy of them, and the solver's working set."""
        solver = linear_bytes(Shape(shape.rows, width, 0), width) + 8 * width * shape.classes**2
        return data_bytes(shape) + 24 * shape.rows * (width + 1) + solver


@parameters
class NystroemSVM(SampledSVM):
    """The Gaussian kernel, projected on the span of `n_components` landmarks drawn from the training rows.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from svmbench import NystroemSVM
    >>> X, y = make_moons(200, noise=0.2, random_state=0)
    >>> model = NystroemSVM(C=8, gamma=2, n_components=32).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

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
    """The Gaussian kernel through random Fourier features: a cosine and a sine for each random frequency.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from svmbench import FourierSVM
    >>> X, y = make_moons(200, noise=0.2, random_state=0)
    >>> model = FourierSVM(C=8, gamma=2, n_components=64).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        n_waves = (self.n_components + 1) // 2
        drawn = check_random_state(self.random_state).standard_normal((n_waves, X.shape[1]))
        frequencies = np.multiply(drawn.T, np.sqrt(2 * self._gamma(X, weights)) / (2 * np.pi), order="C")
        return SampledTrainer(X, Waves(frequencies, nearest_origin(X)))

    def memory_needed(self, shape: Shape) -> int:
        return int(self._mapped_bytes(shape, self.n_components) + 8 * shape.features * self.n_components)
