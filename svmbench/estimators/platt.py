"""Platt's sigmoid, from decision values to probabilities."""

import numpy as np
from scipy.special import log_expit, softmax
from sklearn.linear_model import LogisticRegression

from svmbench.errors import InputError
from svmbench.estimators.contract import Split

FOLDS = 5


def calibration_splits(labels: np.ndarray) -> list[Split]:
    """Deal each class's rows out to the folds in turn. The rows come shuffled."""
    if np.bincount(labels)[labels].min() < 2:
        raise InputError("probabilities need at least two distinct rows of each class, to hold one out")
    folds = np.argsort(np.argsort(labels, kind="stable")) % FOLDS
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]


def fit_sigmoids(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A slope and an offset for each column of held-out scores: one for two classes, else one a class."""
    if scores.ndim == 1:
        return np.array([_fit_sigmoid(scores, labels == 1, weights)])
    return np.array([_fit_sigmoid(column, labels == k, weights) for k, column in enumerate(scores.T)])


def probabilities(scores: np.ndarray, sigmoids: np.ndarray) -> np.ndarray:
    logits = scores.reshape(len(scores), -1) * sigmoids[:, 0] + sigmoids[:, 1]
    return softmax(log_expit(np.hstack([-logits, logits]) if scores.ndim == 1 else logits), axis=1)


def _fit_sigmoid(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    # Platt's targets stop short of 0 and 1, which keeps the slope finite on separable scores.
    targets = np.where(positive, 1 - 1 / (weights[positive].sum() + 2), 1 / (weights[~positive].sum() + 2))
    unit = abs(scores).mean() or 1.0
    fitted = LogisticRegression(C=1e12, solver="newton-cg", tol=1e-8).fit(
        np.tile(scores / unit, 2)[:, None],
        np.repeat([1, 0], len(scores)),
        sample_weight=np.r_[weights * targets, weights * (1 - targets)],
    )
    return fitted.coef_[0, 0] / unit, fitted.intercept_[0]
