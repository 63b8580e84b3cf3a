"""scikit-learn's scorers, as `SweepSearchCV` applies them to a fitted estimator or to a sweep's answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import check_scoring, get_scorer
from sklearn.metrics._scorer import _check_multimetric_scoring, _Scorer
from sklearn.utils import Tags

from svmbench.data.dataset import TaskName
from svmbench.errors import InputError
from svmbench.search.metrics import METRICS
from svmbench.search.model import decisions_of
from svmbench.search.pipelines import Steps
from svmbench.search.truth import Answers, Target, Truth

SINGLE = "score"  # the name of the only scorer, as in `mean_test_score`
LOSSES = {"rmse": "neg_root_mean_squared_error", "mae": "neg_mean_absolute_error", "log_loss": "neg_log_loss"}
AVERAGED = [
    "precision",
    "recall",
    *(f"{name}_{mean}" for name in ("precision", "recall", "f1") for mean in ("macro", "weighted")),
]
# The scorers that truth.py computes too. scikit-learn's checks can cost more than a cell of a small sweep.
METRIC_OF = {
    **{name: name for name in METRICS if name not in LOSSES},
    "matthews_corrcoef": "mcc",
    **dict.fromkeys(AVERAGED, "f1"),
    "neg_mean_squared_error": "rmse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}

Score = Callable[[Any, Any], Any]  # of an estimator and some rows, whose target it knows


@dataclass(frozen=True)
class StandIn:
    """What a scorer sees of a model that was never built. It gives the same answers for any rows."""

    answers: Answers
    classes_: np.ndarray | None
    tags: Tags

    def predict(self, X: Any) -> np.ndarray:
        return self.answers.predictions

    def decision_function(self, X: Any) -> np.ndarray | None:
        return self.answers.decisions

    def predict_proba(self, X: Any) -> np.ndarray | None:
        return self.answers.probabilities

    def __sklearn_tags__(self) -> Tags:
        return self.tags


@dataclass(frozen=True)
class OwnScorer:
    """A scorer that truth.py computes."""

    name: str
    positive: Any = None  # of two classes; by default the later

    @property
    def metric(self) -> str:
        return METRIC_OF[self.name]

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return self.on(y, weights, getattr(estimator, "classes_", None))(estimator, X)

    def on(self, y: Any, weights: np.ndarray | None, classes: np.ndarray | None) -> Score:
        about = METRICS[self.metric]
        y = np.ravel(y)
        measure, _, average = self.name.partition("_")
        truth: Target | Truth = (
            Target(y, weights)
            if about.task == "regression"
            else Truth(y, np.unique(y) if classes is None else classes, weights, self.positive)
        )

        def score(estimator: Any, X: Any) -> float:
            if not truth.weights.any():
                return np.nan
            predictions = estimator.predict(X)
            if isinstance(truth, Truth) and self.name in AVERAGED:
                return float(truth.averaged(measure, average, predictions))
            decisions = decisions_of(estimator, X) if about.needs == "decisions" else None
            value = truth.score(self.metric, Answers(predictions, decisions))
            if value is None:  # scikit-learn has its own conventions for the R² of a constant target
                return (
                    get_scorer("r2")(estimator, X, y, sample_weight=weights) if self.name == "r2" else np.nan
                )
            value = value**2 if self.name == "neg_mean_squared_error" else value
            return float(value if about.larger_is_better else -value)

        return score


@dataclass(frozen=True)
class Scorer:
    """One entry of `scoring`."""

    function: Any  # takes an estimator, X and y
    shortcut: OwnScorer | None = None  # gives the same number sooner
    is_default: bool = False  # whether it is the estimator's own `score`

    @classmethod
    def of(cls, estimator: Any, scoring: Any, task: TaskName, y: np.ndarray | None) -> "Scorer":
        """`y` is None unless there is one target."""
        if scoring is None and task == "classification" and not hasattr(estimator, "score"):
            scoring = "accuracy"
        if scoring is None:
            default = {"classification": OwnScorer("accuracy"), "regression": OwnScorer("r2")}.get(task)
            return cls(check_scoring(estimator), None if y is None else default, is_default=True)
        if not isinstance(scoring, str):
            return cls(check_scoring(estimator, scoring))
        _check_name(scoring, task)
        about = METRICS.get(METRIC_OF.get(scoring, ""))
        # An outlier detector's labels are two classes.
        if y is None or about is None or (about.task == "regression") != (task == "regression"):
            return cls(check_scoring(estimator, scoring))
        classes = np.unique(y).tolist()
        has_one = len(classes) == 2 and 1 in classes  # scikit-learn's positive class is the label 1
        if scoring in ("precision", "recall") and not has_one:
            return cls(get_scorer(scoring))
        of_one = has_one and scoring in ("precision", "recall", "f1", "average_precision")
        own = OwnScorer(scoring, 1 if of_one else None)
        only_ours = {"mcc", "gmean"}
        if not has_one:
            only_ours |= {"f1", "average_precision", "roc_auc"}
        return cls(own if scoring in only_ours else get_scorer(scoring), own)

    @property
    def takes_weights(self) -> bool:
        if hasattr(self.function, "_accept_sample_weight"):
            return self.function._accept_sample_weight()
        return "sample_weight" in signature(self.function).parameters

    def asks(self, estimator: Any) -> str | None:
        """The one method of the estimator that it calls, or None if it may do anything."""
        if self.is_default:
            usual = type(Steps.of(estimator).last).score in (ClassifierMixin.score, RegressorMixin.score)
            return "predict" if usual and self.shortcut else None
        if self.shortcut:
            return "predict" if METRICS[self.shortcut.metric].needs == "predictions" else "decision_function"
        if type(self.function) is not _Scorer:
            return None
        wanted = np.ravel(self.function._response_method).tolist()
        return next((method for method in wanted if hasattr(estimator, method)), None)

    def on(self, y: Any, weights: np.ndarray | None) -> Score:
        target = {} if weights is None or not self.takes_weights else {"sample_weight": weights}
        function = partial(self.function, **target)
        return function if y is None else lambda estimator, X: function(estimator, X, y)

    def on_answers(self, y: Any, weights: np.ndarray | None, classes: np.ndarray | None) -> Score:
        """For a `StandIn`."""
        return self.shortcut.on(y, weights, classes) if self.shortcut else self.on(y, weights)


def scorers_of(estimator: Any, scoring: Any, task: TaskName, y: np.ndarray | None) -> dict[str, Scorer]:
    if not is_several(scoring):
        return {SINGLE: Scorer.of(estimator, scoring, task, y)}
    if not isinstance(scoring, Mapping):
        if not all(isinstance(name, str) for name in scoring):
            raise InputError(
                "a list of scorers holds only names: give callables in a dict, each under a name"
            )
        scoring = {name: name for name in scoring}
    scorers = {name: Scorer.of(estimator, each, task, y) for name, each in scoring.items()}
    _check_multimetric_scoring(estimator, {name: scorer.function for name, scorer in scorers.items()})
    return scorers


def is_several(scoring: Any) -> bool:
    return isinstance(scoring, list | tuple | set | Mapping)


def _check_name(name: str, task: TaskName) -> None:
    if name in LOSSES:
        raise InputError(f"a larger score must be better: use {LOSSES[name]!r} in place of {name!r}")
    home = "._classification" if name in ("mcc", "gmean") else get_scorer(name)._score_func.__module__
    if task == "regression" and home.endswith(("._classification", "._ranking")):
        raise InputError(
            f"{name} is a metric of classification, but the estimator is a regressor: "
            f"use a scorer such as 'r2' or {LOSSES['rmse']!r}"
        )
