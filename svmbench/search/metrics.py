"""The metrics, as fractions. They run once for every cell and fold, so they check nothing.

Of two classes, the last is the positive one, though F1 may be that of either. With more, F1 and ROC AUC are
plain means over the classes, each against the rest.
"""

from typing import Literal, get_args

import numpy as np

Metric = Literal["accuracy", "balanced_accuracy", "f1", "mcc", "roc_auc"]
METRICS: tuple[Metric, ...] = get_args(Metric)
DEFAULT_METRIC: Metric = "accuracy"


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

    def score(self, metric: Metric, predictions: np.ndarray, decisions: np.ndarray | None) -> float | None:
        """None where the metric is undefined: ROC AUC on one class or without decision values."""
        if not self.weights.any():
            return None
        if metric == "roc_auc":
            return None if decisions is None else self._roc_auc(decisions)
        confusion = self._confusion(np.ravel(predictions))
        if metric == "f1":
            return float(_f1(confusion, np.r_[self.f1_classes, False]))
        if metric == "accuracy":
            return float(confusion.trace() / confusion.sum())
        return float(_mcc(confusion) if metric == "mcc" else _balanced_accuracy(confusion))

    def _confusion(self, predictions: np.ndarray) -> np.ndarray:
        """A last, extra class takes the predictions that are no label, such as a refusal to answer."""
        k = len(self.labels)
        nearest = np.minimum(np.searchsorted(self.labels, predictions), k - 1)
        predicted = np.where(self.labels[nearest] == predictions, nearest, k)
        return np.bincount(self.y * (k + 1) + predicted, self.weights, (k + 1) ** 2).reshape(k + 1, k + 1)

    def _roc_auc(self, decisions: np.ndarray) -> float | None:
        columns = decisions.reshape(len(decisions), -1).T
        labels = range(len(columns)) if len(columns) == len(self.labels) else self.known[-len(columns) :]
        areas = [
            _area(values, self.weights * (self.y == label), self.weights * (self.y != label))
            for label, values in zip(labels, columns, strict=True)
        ]
        defined = [area for area in areas if area is not None]
        return sum(defined) / len(defined) if defined else None


def _area(values: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float | None:
    """The weighted share of (positive, negative) pairs that are in order. A tie counts as half."""
    pairs = positive.sum() * negative.sum()
    if not pairs:
        return None
    level = np.unique(values, return_inverse=True)[1]
    below = np.bincount(level, negative)
    return float(np.bincount(level, positive) @ (np.cumsum(below) - below / 2) / pairs)


def _balanced_accuracy(confusion: np.ndarray) -> float:
    actual = confusion.sum(axis=1)
    return (confusion.diagonal()[actual > 0] / actual[actual > 0]).mean()


def _f1(confusion: np.ndarray, wanted: np.ndarray) -> float:
    both = confusion.sum(axis=0) + confusion.sum(axis=1)
    counted = wanted & (both > 0)
    return (2 * confusion.diagonal()[counted] / both[counted]).mean() if counted.any() else 0.0


def _mcc(confusion: np.ndarray) -> float:
    shares = confusion / confusion.sum()
    actual, predicted = shares.sum(axis=1), shares.sum(axis=0)
    if min(np.count_nonzero(actual), np.count_nonzero(predicted)) < 2:
        return 0.0
    spread = np.sqrt((1 - actual @ actual) * (1 - predicted @ predicted))
    return (shares.trace() - actual @ predicted) / spread
