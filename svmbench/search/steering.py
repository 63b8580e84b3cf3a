"""A scikit-learn scorer as the objective that steers a strategy."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils import get_tags

from svmbench.data.sample import Sample
from svmbench.search.given import Given
from svmbench.search.objective import Objective
from svmbench.search.scorers import SINGLE, Scorer, StandIn
from svmbench.search.truth import Answers
from svmbench.search.validation import named


@dataclass(frozen=True)
class Steering(Objective):
    """Larger scores are better, in any units. Here `metric` says only how rows are split and drawn."""

    perfect: float = 1  # the score of the right answers
    span: float = 1  # the loss of score that counts as an error of 1
    guessed: float = -np.inf  # the score of always giving the same answer

    def probed(self, sample: Sample, score: Callable[[Answers], float]) -> Self:
        """With the scale that `score` shows on made-up answers. If it refuses them, it is a fraction."""
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            truth = self.truth(sample, sample.y)
            perfect = score(truth.right_answers())
            guessed = max(map(score, truth.guesses()))
            if 0 < perfect - guessed < np.inf:
                is_fraction = self.task == "classification" and np.isclose(perfect, 1)
                return replace(
                    self, perfect=perfect, span=1 if is_fraction else perfect - guessed, guessed=guessed
                )
        return self

    def on(self, sample: Sample) -> Self:
        return self

    def merit(self, score: float) -> float:
        error = (self.perfect - score) / self.span
        # As in the commands, a squared error counts by its root.
        return round(1 - (max(error, 0) ** 0.5 if self.metric == "r2" else error), 11)

    def guess(self, sample: Sample, rows: np.ndarray) -> float:
        return self.merit(self.guessed)


def steering(estimator: Any, given: Given, scorer: Scorer, name: str | None, adaptive: bool) -> Steering:
    """`name` picks the score, if the scorer gives a dict."""
    if given.has_classes:
        objective = Steering(scorer.shortcut.metric if scorer.shortcut else "balanced_accuracy")
    else:
        squared = scorer.shortcut and scorer.shortcut.name in ("r2", "neg_mean_squared_error")
        objective = Steering("r2" if squared else "rmse")
    # A grid of cold fits needs only the order of the scores, so a plain function sees only real models there.
    if not given.has_one_target or not (adaptive or scorer.asks(estimator)):
        return objective
    y = given.sample.y
    classes = None if given.task == "regression" else np.unique(y)
    score = scorer.on_answers(given.y, given.weights, classes)

    def probe(answers: Answers) -> float:
        scores = named(SINGLE, score(StandIn(answers, classes, get_tags(estimator)), given.X))
        return scores.get(name or SINGLE, next(iter(scores.values())))

    return objective.probed(given.sample, probe)
