"""The right answers, and how near others come. This runs for every cell and fold, so it checks nothing.

Of two classes, the last is the positive one, though F1 and average precision may be those of either. With
more, F1, ROC AUC and average precision are plain means over the classes, each against the rest.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Answers(NamedTuple):
    """One model's, on some rows, and how its fit ended."""

    predictions: np.ndarray
    decisions: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    gap: float | None = None
    converged: bool = True

    def take(self, rows: np.ndarray) -> "Answers":
        others = (self.decisions, self.probabilities)
        decisions, probabilities = (None if part is None else np.asarray(part)[rows] for part in others)
        return Answers(np.ravel(self.predictions)[rows], decisions, probabilities)


class Target:
    """The right values of some rows, ready to score many predictions."""

    def __init__(self, y: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.y = np.asarray(y, float)
        self.weights = np.ones(len(y)) if weights is None else weights

    def score(self, metric: str, answers: Answers) -> float | None:
        """None for the R² of a constant target."""
        errors = np.ravel(answers.predictions) - self.y
        if metric == "mae":
            return self._mean(abs(errors))
        if metric == "rmse":
            return self._mean(errors**2) ** 0.5
        if not np.ptp(self.y[self.weights > 0]):
            return None
        return 1 - self._mean(errors**2) / self._mean((self.y - self._mean(self.y)) ** 2)

    def guesses(self) -> list[Answers]:
        """Always the mean."""
        return [Answers(np.full(len(self.y), self._mean(self.y)))]

    def right_answers(self) -> Answers:
        return Answers(self.y)

    def _mean(self, values: np.ndarray) -> float:
        return float((self.weights * values).sum() / self.weights.sum())


class Truth:
    """The right labels of some rows, ready to score many answers of models that know `classes`."""

    def __init__(
        self,
        y: np.ndarray,
        classes: np.ndarray,
        weights: np.ndarray | None = None,
        f1_class: int | None = None,
    ) -> None:
        self.labels = np.union1d(classes, y)
        self.known = np.searchsorted(self.labels, classes)
        self.y = np.searchsorted(self.labels, y)
        self.weights = np.ones(len(y)) if weights is None else weights
        if f1_class is not None:
            self.f1_classes = self.labels == f1_class
        else:
            self.f1_classes = np.array([False, True] if len(self.labels) == 2 else [True] * len(self.labels))

    def score(self, metric: str, answers: Answers) -> float | None:
        """A fraction, or a loss. None without the answers that it needs, and for a ranking of one class."""
        predictions, decisions, probabilities, *_ = answers
        if metric == "log_loss":
            return None if probabilities is None else self._log_loss(probabilities)
        if metric == "roc_auc":
            return None if decisions is None else self._ranking(_area, decisions)
        if metric == "average_precision":
            return None if decisions is None else self._ranking(_average_precision, decisions)
        confusion = self._confusion(self._codes(np.ravel(predictions)))
        if metric == "f1":
            return _f1(confusion, np.r_[self.f1_classes, False])
        if metric == "accuracy":
            return confusion.trace() / confusion.sum()
        if metric == "mcc":
            return _mcc(confusion)
        recalls = _recalls(confusion)
        return (recalls ** (1 / len(recalls))).prod() if metric == "gmean" else recalls.mean()

    def averaged(self, measure: str, average: str, predictions: np.ndarray) -> float:
        """scikit-learn's precision, recall or F1: a "macro" or "weighted" mean, or for "" of one class."""
        predicted = self._codes(predictions)
        confusion = self._confusion(predicted)
        actual = confusion.sum(axis=1)
        claimed = confusion.sum(axis=0)
        totals = {"precision": claimed, "recall": actual, "f1": (actual + claimed) / 2}[measure]
        present = np.bincount(np.r_[self.y, predicted], minlength=len(actual)) > 0
        shares = {"macro": present, "weighted": actual, "": np.r_[self.f1_classes, False]}[average]
        return shares @ (confusion.diagonal() / np.where(totals, totals, 1)) / shares.sum()

    def guesses(self) -> list[Answers]:
        """Always the commonest class, or else the rarest, with the classes' shares as probabilities."""
        n_samples = len(self.y)
        shares = np.bincount(self.y, self.weights) / self.weights.sum()
        ties = np.zeros(n_samples if len(shares) == 2 else (n_samples, len(shares)))
        chances = np.broadcast_to(shares, (n_samples, len(shares)))
        labels = self.labels[[shares.argmax(), shares.argmin()]]
        return [Answers(np.repeat(label, n_samples), ties, chances) for label in labels]

    def right_answers(self) -> Answers:
        chances = np.eye(len(self.labels))[self.y]
        return Answers(self.labels[self.y], 2.0 * self.y - 1 if len(self.labels) == 2 else chances, chances)

    def columns(self, width: int) -> np.ndarray:
        """Each row's class among `width` columns of answers, or −1. A sweep has a column for every class."""
        if width == len(self.labels):
            return self.y
        return np.where(np.isin(self.y, self.known), np.searchsorted(self.known, self.y), -1)

    def _codes(self, predictions: np.ndarray) -> np.ndarray:
        """A last, extra class takes the predictions that are no label, such as a refusal to answer."""
        k = len(self.labels)
        nearest = np.minimum(np.searchsorted(self.labels, predictions), k - 1)
        return np.where(self.labels[nearest] == predictions, nearest, k)

    def _confusion(self, predicted: np.ndarray) -> np.ndarray:
        k = len(self.labels)
        return np.bincount(self.y * (k + 1) + predicted, self.weights, (k + 1) ** 2).reshape(k + 1, k + 1)

    def _ranking(self, measure: Callable[..., float | None], decisions: np.ndarray) -> float | None:
        values = decisions.reshape(len(decisions), -1).T
        columns = self.columns(max(len(values), 2))
        if len(values) > 1:
            sides = list(enumerate(values))
        else:
            sides = [(0, -values[0]) if self.f1_classes.tolist() == [True, False] else (1, values[0])]
        areas = [
            measure(side, self.weights * (columns == column), self.weights * (columns != column))
            for column, side in sides
        ]
        defined = [area for area in areas if area is not None]
        return sum(defined) / len(defined) if defined else None

    def _log_loss(self, probabilities: np.ndarray) -> float:
        """In nats. As in scikit-learn, no probability counts as less than a float's precision."""
        columns = self.columns(probabilities.shape[1])
        chances = np.where(columns < 0, 0, probabilities[np.arange(len(columns)), columns])
        return -np.average(np.log(chances.clip(np.finfo(float).eps)), weights=self.weights)


def _area(values: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float | None:
    """The weighted share of (positive, negative) pairs that are in order. A tie counts as half."""
    pairs = positive.sum() * negative.sum()
    if not pairs:
        return None
    level = np.unique(values, return_inverse=True)[1]
    below = np.bincount(level, negative)
    return float(np.bincount(level, positive) @ (np.cumsum(below) - below / 2) / pairs)


def _average_precision(values: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float | None:
    """The mean, over the positive rows, of the precision among the rows that rank at least as high."""
    if not (positive.any() and negative.any()):
        return None
    level = np.unique(-values, return_inverse=True)[1]
    hits = np.bincount(level, positive)
    reached = np.bincount(level, positive + negative).cumsum()
    return np.average(hits.cumsum()[hits > 0] / reached[hits > 0], weights=hits[hits > 0])


def _recalls(confusion: np.ndarray) -> np.ndarray:
    actual = confusion.sum(axis=1)
    return confusion.diagonal()[actual > 0] / actual[actual > 0]


def _f1(confusion: np.ndarray, wanted: np.ndarray) -> float:
    both = confusion.sum(axis=0) + confusion.sum(axis=1)
    counted = wanted & (both > 0)
    return (2 * confusion.diagonal()[counted] / both[counted]).mean() if counted.any() else 0.0


def _mcc(confusion: np.ndarray) -> float:
    shares = confusion / confusion.sum()
    actual = shares.sum(axis=1)
    predicted = shares.sum(axis=0)
    if min(np.count_nonzero(actual), np.count_nonzero(predicted)) < 2:
        return 0.0
    spread = np.sqrt((1 - actual @ actual) * (1 - predicted @ predicted))
    return (shares.trace() - actual @ predicted) / spread
