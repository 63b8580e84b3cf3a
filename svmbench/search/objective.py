"""What a search aims at: how rows are split, how answers are scored, and which score is the better."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from svmbench.data.sample import Sample
from svmbench.errors import InputError
from svmbench.estimators.contract import Split
from svmbench.search.metrics import DEFAULT_METRIC, Metric, Truth

Scorer = Callable[[np.ndarray, np.ndarray | None], float | None]  # of predictions and decision values


@dataclass(frozen=True)
class Objective:
    """Classification by one metric. Strategies and drivers know nothing else about the kind of problem."""

    metric: Metric = DEFAULT_METRIC
    full_marks: float = 100  # the commands score in percentages, and the Python API in fractions of 1

    @property
    def ranked(self) -> bool:
        """Whether the score depends on the order of the decision values."""
        return self.metric == "roc_auc"

    @property
    def heeds_rare_classes(self) -> bool:
        """Whether a few rows of a rare class can decide the score."""
        return self.metric != "accuracy"

    def strata(self, sample: Sample) -> Sample:
        """The sample, with the labels whose proportions every split keeps as its `y`."""
        return sample

    def merit(self, score: float) -> float:
        """Larger is better, and 0.01 is one point. Scores that differ only by rounding have equal merit."""
        return round(score / self.full_marks, 11)

    def scorer(self, scored: Sample, train_y: np.ndarray) -> Scorer:
        """Scores the answers on `scored` of models fitted on the labels `train_y`; None if undefined."""
        truth = Truth(scored.y, np.unique(train_y), scored.weights, scored.f1_class)

        def score(predictions: np.ndarray, decisions: np.ndarray | None) -> float | None:
            fraction = truth.score(self.metric, predictions, decisions)
            return None if fraction is None else self.full_marks * fraction

        return score

    def guess(self, sample: Sample, rows: np.ndarray) -> float:
        """The merit, on some rows, of always answering with the commonest class or else the rarest."""
        scored = sample.take(rows)
        classes, codes = np.unique(scored.y, return_inverse=True)
        totals = np.bincount(codes, scored.weights)
        score = self.scorer(scored, classes)
        ties = np.zeros((len(rows), len(classes)))
        guesses = (np.repeat(classes[at], len(rows)) for at in (totals.argmax(), totals.argmin()))
        return max(self.merit(score(guess, ties) or 0) for guess in guesses)

    def check(self, sample: Sample, splits: Sequence[Split]) -> None:
        """Refuse splits of which none can be scored."""
        if self.ranked and all(len(np.unique(sample.y[held_out])) < 2 for _, held_out in splits):
            part = "fold" if sample.groups is None else "group"
            raise InputError(
                f"each held-out {part} has only one class, so ROC AUC has no value: "
                f"hold out several classes at a time, or score by {DEFAULT_METRIC}"
            )
