"""scikit-learn's scorers, as `SweepSearchCV` applies them to a fitted estimator or to a sweep's answers."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import check_scoring, get_scorer, r2_score
from sklearn.metrics._scorer import _check_multimetric_scoring, _Scorer
from sklearn.utils import Tags, get_tags

from svmbench.data.dataset import TaskName
from svmbench.data.sample import Sample
from svmbench.errors import InputError
from svmbench.search.given import Given
from svmbench.search.metrics import METRICS
from svmbench.search.model import decisions_of
from svmbench.search.objective import Gauge, Objective
from svmbench.search.pipelines import Steps
from svmbench.search.truth import Answers, Truth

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

Scores = dict[str, float]  # by name; one that is absent has failed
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
        scored = Sample(None, y, weights=weights, f1_class=self.positive)
        truth = Objective(self.metric).truth(scored, y if classes is None else classes)
        measure, _, average = self.name.partition("_")

        def score(estimator: Any, X: Any) -> float:
            if not truth.weights.any():
                return np.nan
            predictions = estimator.predict(X)
            if isinstance(truth, Truth) and self.name in AVERAGED:
                return float(truth.averaged(measure, average, predictions))
            decisions = decisions_of(estimator, X) if about.needs == "decisions" else None
            value = truth.score(self.metric, Answers(predictions, decisions))
            if value is None:  # scikit-learn has its own conventions for the R² of a constant target
                return r2_score(y, predictions, sample_weight=weights) if self.name == "r2" else np.nan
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
    def of(cls, estimator: Any, scoring: Any, given: Given) -> "Scorer":
        task = given.task
        if scoring is None and task == "classification" and not hasattr(estimator, "score"):
            scoring = "accuracy"
        if scoring is None:
            default = {"classification": OwnScorer("accuracy"), "regression": OwnScorer("r2")}.get(task)
            return cls(check_scoring(estimator), default if given.has_one_target else None, is_default=True)
        if not isinstance(scoring, str):
            return cls(check_scoring(estimator, scoring))
        _check_name(scoring, task)
        about = METRICS.get(METRIC_OF.get(scoring, ""))
        # An outlier detector's labels are two classes.
        if not given.has_one_target or not about or (about.task == "regression") != (task == "regression"):
            return cls(check_scoring(estimator, scoring))
        classes = np.unique(given.sample.y).tolist()
        has_label_1 = len(classes) == 2 and 1 in classes  # scikit-learn takes it for the positive class
        if scoring in ("precision", "recall") and not has_label_1:
            return cls(get_scorer(scoring))
        of_label_1 = has_label_1 and scoring in ("precision", "recall", "f1", "average_precision")
        own = OwnScorer(scoring, 1 if of_label_1 else None)
        only_ours = {"mcc", "gmean"}
        if not has_label_1:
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


def named(name: str, value: Any) -> Scores:
    """The only scorer may give several scores, in a dict."""
    scores = value if name == SINGLE and isinstance(value, Mapping) else {name: value}
    return {key: float(score) for key, score in scores.items()}


def steering(estimator: Any, given: Given, scorer: Scorer, name: str | None, adaptive: bool) -> Objective:
    """The objective by which a strategy follows this scorer. Its metric says only how rows are split.

    The gauge comes from the scores of made-up answers. A scorer that refuses those is taken to give
    fractions. `name` picks the score, if the scorer gives a dict.
    """
    if given.has_classes:
        metric = scorer.shortcut.metric if scorer.shortcut else "balanced_accuracy"
    else:
        squared = scorer.shortcut and scorer.shortcut.name in ("r2", "neg_mean_squared_error")
        metric = "r2" if squared else "rmse"  # as in the commands, a squared error counts by its root
    objective = Objective(metric, gauge=Gauge(guessed=-np.inf))
    # A grid of cold fits needs only the order of the scores, so a plain function sees only real models there.
    if not given.has_one_target or not (adaptive or scorer.asks(estimator)):
        return objective
    y = given.sample.y
    classes = None if given.task == "regression" else np.unique(y)
    score = scorer.on_answers(given.y, given.weights, classes)

    def probe(answers: Answers) -> float:
        scores = named(SINGLE, score(StandIn(answers, classes, get_tags(estimator)), given.X))
        return scores.get(name or SINGLE, next(iter(scores.values())))

    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        truth = objective.truth(given.sample, y)
        perfect = probe(truth.right_answers())
        guessed = max(map(probe, truth.guesses()))
        if 0 < perfect - guessed < np.inf:
            span = 1 if given.has_classes and np.isclose(perfect, 1) else perfect - guessed
            return Objective(metric, gauge=Gauge(perfect, span, guessed))
    return objective


def scorers_of(estimator: Any, scoring: Any, given: Given) -> dict[str, Scorer]:
    if not is_several(scoring):
        scoring = {SINGLE: scoring}
    elif not isinstance(scoring, Mapping):
        if not all(isinstance(name, str) for name in scoring):
            raise InputError(
                "a list of scorers holds only names: give callables in a dict, each under a name"
            )
        scoring = {name: name for name in scoring}
    scorers = {name: Scorer.of(estimator, each, given) for name, each in scoring.items()}
    _check_multimetric_scoring(estimator, {name: scorer.function for name, scorer in scorers.items()})
    for scorer in scorers.values():
        if given.weights is not None and not scorer.takes_weights:
            message = f"{scorer.function} takes no sample_weight, so its scores are not weighted"
            warnings.warn(message, stacklevel=3)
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
