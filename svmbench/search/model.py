"""A fitted estimator behind its preprocessing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmbench.search.intake import acceptable


@dataclass(frozen=True)
class Model:
    """A fitted estimator behind its preprocessing. It takes rows as they were read."""

    preprocessor: Any  # an Intake; in a model file, always a Preprocessor
    estimator: Any

    def features(self, X: Any) -> Any:
        """The rows as the estimator sees them."""
        return acceptable(self.estimator, self.preprocessor.transform(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator.predict(self.features(X))

    def decision_function(self, X: Any) -> np.ndarray | None:
        return decisions_of(self.estimator, self.features(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator.predict_proba(self.features(X))


def decisions_of(estimator: Any, X: Any) -> np.ndarray | None:
    """Decision values, or probabilities in their place. Of two classes, zero is the boundary."""
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X)
    if not hasattr(estimator, "predict_proba"):
        return None
    probabilities = estimator.predict_proba(X)
    return probabilities[:, 1] - 0.5 if probabilities.shape[1] == 2 else probabilities
