"""The core vector machine: the squared-loss SVM as a least enclosing ball."""

from typing import Any

import numpy as np

from svmbench.estimators.base import from_model
from svmbench.estimators.contract import Shape
from svmbench.estimators.footprint import kernel_bytes
from svmbench.estimators.parameters import GAP, POSITIVE, parameter, parameters
from svmbench.estimators.sampled import RBFApproximation
from svmbench.estimators.training.kernel import KernelTrainer
from svmbench.estimators.training.trainer import Trainer
from svmbench.linalg.kernels import Gaussian
from svmbench.linalg.rows import as_rows
from svmbench.solvers.kernel.ball import Ball
from svmbench.solvers.kernel.path import KernelPath


@parameters
class CoreVectorSVM(RBFApproximation):
    """The core vector machine: the Gaussian-kernel SVM with a squared loss and a penalised bias.

    Parameters
    ----------
    tol : float, default=0.01
        The relative duality gap at which a fit stops. It sets how approximate the enclosing ball is.
    cache_mb : float, default=6000
        The most memory for kernel rows, in MiB.

    Attributes
    ----------
    core_vectors_ : array or sparse array of shape (n_core, n_features)
        The distinct training rows that any machine rests on.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from svmbench import CoreVectorSVM
    >>> X, y = make_moons(200, noise=0.2, random_state=0)
    >>> model = CoreVectorSVM(C=8, gamma=2).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    tol: float = parameter(0.01, GAP)
    cache_mb: float = parameter(6000, POSITIVE)

    core_vectors_ = from_model("support")

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        return BallTrainer(X, Gaussian(self._gamma(X, weights)), self.cache_mb * 2**20)

    def _caches_kernel_rows(self, shape: Shape) -> bool:
        return True

    def memory_needed(self, shape: Shape) -> int:
        return int(kernel_bytes(shape, self.cache_mb) + 8 * shape.rows * shape.classes**2)


class BallTrainer(KernelTrainer):
    batched = False

    def path_on(self, X: Any) -> KernelPath:
        return KernelPath(self.kernel, as_rows(X), self.memory, np.ones(X.shape[0]), Ball)
