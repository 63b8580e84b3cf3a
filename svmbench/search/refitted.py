"""The methods that a fitted `SweepSearchCV` passes on to its winner."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from svmbench.search.intake import takes_as_it_is
from svmbench.search.model import Model


def _winner_has(method: str | None) -> Any:
    def check(search: Any) -> bool:
        if not search.refit:
            raise AttributeError("a search with refit=False fits no final model: fit one from `best_params_`")
        winner = search.model_.estimator if hasattr(search, "model_") else search.estimator
        return method is None or hasattr(winner, method)

    return available_if(check)


def _passed_on(method: str) -> Any:
    def call(self: "Refitted", X: Any) -> Any:
        features = self._features(X)
        return getattr(self.model_.estimator, method)(features)

    call.__name__ = call.__qualname__ = method  # a scorer tells the methods apart by name
    call.__doc__ = f"The winner's `{method}`, behind any preprocessing."
    return _winner_has(method)(call)


class Refitted(ABC):
    model_: Model
    best_estimator_: Any
    scorer_: Any
    multimetric_: bool
    refit: Any

    predict = _passed_on("predict")
    decision_function = _passed_on("decision_function")
    predict_proba = _passed_on("predict_proba")
    predict_log_proba = _passed_on("predict_log_proba")
    score_samples = _passed_on("score_samples")
    transform = _passed_on("transform")

    @_winner_has("inverse_transform")
    def inverse_transform(self, X: Any) -> Any:
        """The winner's `inverse_transform`. Any preprocessing is not undone."""
        check_is_fitted(self)
        return self.model_.estimator.inverse_transform(X)

    @_winner_has(None)
    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The winner's score by `scoring`; of several scorers, by the one that `refit` names."""
        features = self._features(X)
        if self.multimetric_ and not isinstance(self.refit, str):
            raise ValueError("there are several scorers, and `refit` names none: call one of `scorer_`")
        scorer = self.scorer_[self.refit] if isinstance(self.scorer_, dict) else self.scorer_
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        score = scorer(self.model_.estimator, features, *([] if y is None else [y]), **weights)
        return score[self.refit] if isinstance(score, dict) else score

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.estimator.classes_

    @abstractmethod
    def _rows(self, X: Any, reset: bool = False) -> Any:
        """X, checked."""

    def _features(self, X: Any) -> Any:
        check_is_fitted(self)
        rows = self._rows(X)
        is_bare = self.best_estimator_ is not self.model_
        return (
            X
            if is_bare and takes_as_it_is(self.best_estimator_, rows, "none")
            else self.model_.features(rows)
        )
