"""The core vector machine: the squared-loss SVM as a least enclosing ball."""

from typing import Any, ClassVar

import numpy as np

from svmbench.estimators.base import POSITIVE, parameters
from svmbench.estimators.contract import Shape
from svmbench.estimators.kernel import KernelSVM, KernelTrainer
from svmbench.estimators.sampled import GaussianSVM
from svmbench.estimators.trainer import Trainer
from svmbench.linalg.kernels import Gaussian
from svmbench.linalg.rows import as_rows
from svmbench.solvers.kernel.ball import BallPath


@parameters
class CoreVectorSVM(GaussianSVM):
    """The Gaussian-kernel SVM with a squared loss and a penalised bias. `tol` sets how approximate it is."""

    tol: float = 0.01
    cache_mb: float = 6000

    _parameter_constraints: ClassVar[dict] = {"cache_mb": [POSITIVE]}

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        kernel, memory = Gaussian(self._gamma(X, weights)), self.cache_mb * 2**20
        return KernelTrainer(X, kernel, lambda rows: BallPath(kernel, as_rows(rows), memory))

    def memory_needed(self, shape: Shape) -> int:
        return KernelSVM(cache_mb=self.cache_mb).memory_needed(shape)

    @property
    def core_vectors_(self) -> Any:
        return self.model_.support  # type: ignore[attr-defined]
