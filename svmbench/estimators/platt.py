"""From decision values to probabilities.

Platt, "Probabilistic outputs for support vector machines" (1999), gives each binary machine a sigmoid.
Wu, Lin and Weng (JMLR 5, 2004) couple the sigmoids of all pairs of classes; theirs is the second method.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.utils import check_random_state

from svmbench.linalg.jit import jit

FOLDS = 5
SUREST = 1e-7  # how near a pair's probability may come to 0 or 1, as in LIBSVM


def calibration_folds(
    labels: np.ndarray, weights: np.ndarray, seed: Any = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each fold's training weights and held-out rows. The rows come shuffled, and are dealt out in turn.

    Each class keeps its whole weight, so that a fold's machines have the bias and the scale of the final
    ones. The only row of a class has to stay in training while it is scored.
    """
    turns = check_random_state(seed).permutation(len(labels)) if seed else np.arange(len(labels))
    folds = np.argsort(np.lexsort([turns, labels])) % FOLDS
    alone = np.bincount(labels)[labels] == 1
    for fold in np.unique(folds):
        kept = weights * ((folds != fold) | alone)
        growth = np.bincount(labels, weights) / np.bincount(labels, kept)
        yield kept * growth[labels], np.flatnonzero(folds == fold)


def fit_sigmoid(decisions: np.ndarray, positive: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The slope, which is never negative, and the offset. `counts` says how many rows each stands for."""
    # Platt's targets stop short of 0 and 1, which keeps the slope finite where the classes are apart.
    targets = np.where(positive, 1 - 1 / (counts[positive].sum() + 2), 1 / (counts[~positive].sum() + 2))
    shares = counts / counts.sum()
    centre = shares @ decisions
    unit = shares @ abs(decisions - centre)
    if not unit > 1e-12 * abs(centre):
        unit = np.inf
    slope, offset = _likeliest((decisions - centre) / unit, targets, shares)
    return slope / unit, offset - slope * centre / unit


def normalised(decisions: np.ndarray, sigmoids: np.ndarray) -> np.ndarray:
    """From one sigmoid for two classes, or else one for each class against the rest."""
    logits = decisions.reshape(len(decisions), -1) * sigmoids[:, 0] + sigmoids[:, 1]
    return softmax(log_expit(np.hstack([-logits, logits]) if decisions.ndim == 1 else logits), axis=1)


def coupled(decisions: np.ndarray, sigmoids: np.ndarray, classes: int) -> np.ndarray:
    """The p that sum to 1 and minimise Σ (rⱼᵢ pᵢ − rᵢⱼ pⱼ)², where rᵢⱼ is the chance of i against j."""
    later_wins = expit(decisions * sigmoids[:, 0] + sigmoids[:, 1]).clip(SUREST, 1 - SUREST)
    earlier, later = np.triu_indices(classes, 1)
    r = np.zeros((len(decisions), classes, classes))
    r[:, later, earlier] = later_wins
    r[:, earlier, later] = 1 - later_wins
    Q = -r * r.transpose(0, 2, 1)
    Q[:, range(classes), range(classes)] = (r * r).sum(axis=1)
    # On Σp = 1, adding 1 to every entry moves no optimum, and it makes Q regular.
    p = np.linalg.solve(Q + 1, np.ones((classes, 1)))[..., 0].clip(0)
    return p / p.sum(axis=1, keepdims=True)


@jit
def _likeliest(x: np.ndarray, targets: np.ndarray, shares: np.ndarray) -> tuple[float, float]:
    """Logistic regression on one feature of mean zero, by Newton steps that are halved until they gain."""
    mean = (shares * targets).sum()
    slope = 0.0
    offset = np.log(mean / (1 - mean))
    if not (shares * targets * x).sum() > 0:
        return slope, offset
    loss = _log_loss(slope * x + offset, targets, shares)
    for _ in range(100):
        p = 1 / (1 + np.exp(-slope * x - offset))
        errors = shares * (p - targets)
        bends = shares * p * (1 - p)
        centre = (bends * x).sum() / bends.sum()
        slope_step = (errors * (x - centre)).sum() / (bends * (x - centre) ** 2).sum()
        offset_step = errors.sum() / bends.sum() - centre * slope_step
        for _ in range(30):
            trial = _log_loss((slope - slope_step) * x + offset - offset_step, targets, shares)
            if trial <= loss:
                break
            slope_step /= 2
            offset_step /= 2
        else:
            break
        slope -= slope_step
        offset -= offset_step
        if loss - trial < 1e-14:
            break
        loss = trial
    return max(slope, 0.0), offset


@jit
def _log_loss(logits: np.ndarray, targets: np.ndarray, shares: np.ndarray) -> float:
    return (shares * (np.logaddexp(0, logits) - targets * logits)).sum()
