"""What the methods with both a native and an official engine have in common."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.metaestimators import available_if

from svmbench.estimators.base import SVM
from svmbench.estimators.parameters import POSITIVE, parameters


@parameters
class TwoEngines(SVM):
    """A method that LIBLINEAR or LIBSVM can fit too.

    Parameters
    ----------
    C : float, default=1.0
        The penalty on rows that fall short of their margin, or in a regression lie outside the tube.
    engine : {"native", "official"}, default="native"
        Our solvers, or the papers' LIBLINEAR and LIBSVM, which give no gap and take no sample weights.
    cache_mb : float, default=6000
        The most memory for kernel rows, in MiB. It is taken only as rows are stored.
    """

    C: float = 1.0
    engine: str = "native"
    cache_mb: float = 6000

    _parameter_constraints: ClassVar[dict] = {
        "C": [POSITIVE],
        "engine": [StrOptions({"native", "official"})],
        "cache_mb": [POSITIVE],
    }

    @available_if(lambda self: self.engine == "official")
    def official_predict_seconds(self, X: Any) -> float:
        """The time that the library itself takes to predict these rows, less copying them to its format."""
        rows = self._checked_rows(X)
        return self._official_decisions(rows)[1]

    @abstractmethod
    def _official_decisions(self, X: Any) -> tuple[np.ndarray, float]:
        """What `model_.decide` gives, computed by the library; and the seconds that it took."""

    def _merged(self, X: Any, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.engine == "official":  # they get the rows as they came, as in the papers
            return np.arange(len(codes)), np.arange(len(codes))
        return super()._merged(X, codes)
