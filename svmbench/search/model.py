"""A fitted estimator behind its preprocessing."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_outlier_detector, is_regressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, get_tags

from svmbench.data.dataset import TaskName
from svmbench.data.sample import as_pandas
from svmbench.search.intake import Untouched, acceptable


@dataclass(frozen=True)
class Model:
    """A fitted estimator behind its preprocessing. It takes rows as they were read."""

    preprocessor: Any  # an Intake; in a model file, always a Preprocessor
    estimator: Any
    # The shift and spread of a target that was scaled: the estimator learnt (y − shift) / spread.
    target: tuple[float, float] | None = field(default=None, kw_only=True)

    def features(self, X: Any) -> Any:
        """The rows as the estimator sees them."""
        if isinstance(self.preprocessor, Untouched):
            return X
        return self._as_fitted(self.preprocessor.transform(as_pandas(X)))

    def _as_fitted(self, features: Any) -> Any:
        """Preprocessed rows, in the form that the estimator was fitted on."""
        features = acceptable(self.estimator, features)
        if hasattr(self.estimator, "feature_names_in_") and isinstance(features, np.ndarray):
            return pd.DataFrame(features, columns=self.estimator.feature_names_in_, copy=False)
        return features

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator.classes_

    def predict(self, X: Any) -> np.ndarray:
        return unscaled(self.estimator.predict(self.features(X)), self.target)

    def decision_function(self, X: Any) -> np.ndarray | None:
        return decisions_of(self.estimator, self.features(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator.predict_proba(self.features(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² for a regressor, and otherwise the accuracy, as a fraction."""
        measure = r2_score if is_regressor(self.estimator) else accuracy_score
        return float(measure(y, self.predict(X), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Tags:
        """So that a scikit-learn scorer takes it."""
        return get_tags(self.estimator)


def task_of(estimator: Any) -> TaskName:
    if is_regressor(estimator):
        return "regression"
    return "novelty" if is_outlier_detector(estimator) else "classification"


def unscaled(predictions: np.ndarray, target: tuple[float, float] | None) -> np.ndarray:
    """In the target's own units."""
    return predictions if target is None else target[0] + target[1] * predictions


def probabilities_of(estimator: Any, X: Any) -> np.ndarray | None:
    return estimator.predict_proba(X) if hasattr(estimator, "predict_proba") else None


def decisions_of(estimator: Any, X: Any) -> np.ndarray | None:
    """Decision values, or probabilities in their place. Of two classes, zero is the boundary."""
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X)
    if not hasattr(estimator, "predict_proba"):
        return None
    probabilities = estimator.predict_proba(X)
    return probabilities[:, 1] - 0.5 if probabilities.shape[1] == 2 else probabilities
