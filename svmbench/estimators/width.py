"""What the methods with a γ have in common: the rules that set it from the training rows."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils._param_validation import StrOptions

from svmbench.estimators.base import SVM
from svmbench.estimators.parameters import POSITIVE, parameter, parameters
from svmbench.linalg.columns import mean_square


@parameters
class HasGamma(SVM):
    """A method whose kernel has a γ.

    Parameters
    ----------
    gamma : float, "spread", "scale" or "auto", default="spread"
        The kernel's γ. "spread" is 1 / mean ‖x − mean‖² over the training rows. The others are
        scikit-learn's: "scale" is 1 / (n_features × X.var()), and "auto" is 1 / n_features.
    """

    gamma: float | str = parameter("spread", POSITIVE, StrOptions({"spread", "scale", "auto"}))

    def _learns_from_rows(self) -> bool:
        return self.gamma in ("spread", "scale")

    def _set_by(self, X: Any, among: Any = slice(None)) -> Self:
        """scikit-learn's rule counts each given row once, whatever its weight."""
        if self.gamma != "scale":
            return self
        X = X[among]
        variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
        return self._with({"gamma": 1 / (X.shape[1] * variance) if 0 < variance < np.inf else 1.0})

    def _gamma(self, X: Any, weights: np.ndarray, centred: bool = True) -> float:
        if self.gamma == "auto":
            return 1 / X.shape[1]
        return 1 / mean_square(X, weights, centred) if self.gamma == "spread" else float(self.gamma)
