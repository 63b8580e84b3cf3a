"""What the methods with both a native and an official engine have in common."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions

from svmbench.estimators.base import POSITIVE, SVM, Distinct, parameters
from svmbench.estimators.contract import Shape
from svmbench.estimators.explicit import data_bytes
from svmbench.linalg.cache import CHUNK
from svmbench.linalg.products import TILES_UP_TO

GAMMA = [POSITIVE, StrOptions({"scale"})]


@parameters
class TwoEngines(SVM):
    C: float = 1.0
    engine: str = "native"
    cache_mb: float = 6000  # for kernel rows. Memory is touched only as rows are stored.

    _parameter_constraints: ClassVar[dict] = {
        "C": [POSITIVE],
        "engine": [StrOptions({"native", "official"})],
        "cache_mb": [POSITIVE],
    }

    def _distinct(self, X: Any, labels: np.ndarray) -> Distinct:
        if self.engine == "official":  # they get the rows as they came, as in the papers
            return Distinct(X, labels, np.arange(len(labels)))
        return super()._distinct(X, labels)

    def _kernel_bytes(self, shape: Shape) -> float:
        tiles = 8 * min(shape.rows * shape.features, TILES_UP_TO * (shape.nonzeros + 4 * shape.rows))
        return (
            data_bytes(shape)
            + tiles
            + 24 * CHUNK * shape.rows
            + min(self.cache_mb * 2**20, 6 * shape.rows**2)
        )
