"""The head that has no target: it finds a region that holds most of the training rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import validate_data

from svmbench.estimators.base import INPUT, SVM
from svmbench.estimators.parameters import SHARE, parameter, parameters
from svmbench.solvers.problem import Problem, Problems


@parameters
class NoveltyDetector(OutlierMixin, SVM):
    """An estimator that minimises ½‖w‖² + Σ max(0, ρ − w·φ(xᵢ)) − νnρ, which is LIBSVM's scaling.

    Parameters
    ----------
    nu : float, default=0.5
        In (0, 1]. At most this share of the training rows lies outside the region, and at least this share
        are support vectors.

    Attributes
    ----------
    offset_ : ndarray of shape (1,)
        ρ, so that `decision_function` is `score_samples` less this.
    """

    nu: float = parameter(0.5, SHARE)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit on dense or sparse rows; y is ignored. A weight of 2 gives the same model as a repeated row."""
        self._validate_params()
        X = validate_data(self, X, **INPUT)
        rows = self._training_set(X, np.zeros(X.shape[0]), sample_weight, drop_weightless=True)
        self._fit_machines(rows, rows.weights(), self._problems, self._budget(self.tol))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """A value for each row, below zero for one outside the region."""
        rows = self._checked_rows(X)
        return self.model_.decide(rows)[:, 0]

    def score_samples(self, X: Any) -> np.ndarray:
        """w·φ(x) for each row. The lower, the more novel."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """1 for a row inside the region, and −1 for one outside."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    @property
    def offset_(self) -> np.ndarray:
        return -self.model_.intercepts

    def _problems(self, codes: np.ndarray, weights: np.ndarray) -> Problems:
        zeros = np.zeros(len(weights))
        problem = Problem(np.arange(len(weights)), zeros, zeros, weights, self.nu * weights.sum())
        return Problems.of(lambda: [problem], [len(weights)])
