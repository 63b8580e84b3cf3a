"""From several classes to binary problems and back."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np


def binary_problems(
    labels: np.ndarray, weights: np.ndarray, classes: np.ndarray, scheme: str
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each problem's signs and weights. Of two classes, the later is the positive one."""
    if scheme == "ovr" and len(classes) > 2:
        for positive in classes:
            yield np.where(labels == positive, 1.0, -1.0), weights
        return
    for negative, positive in combinations(classes, 2):
        yield np.where(labels == positive, 1.0, -1.0), weights * ((labels == positive) | (labels == negative))


def class_scores(decisions: np.ndarray, classes: int, scheme: str) -> np.ndarray:
    """Turn the last axis from machines into classes; for two classes, drop it."""
    if classes == 2:
        return decisions[..., 0]
    if scheme == "ovr":
        return decisions
    negative, positive = np.triu_indices(classes, 1)
    signs = (np.eye(classes)[positive] - np.eye(classes)[negative]).astype(decisions.dtype)
    flat = decisions.reshape(-1, len(signs))
    votes, confidence = (flat > 0) @ signs + (signs < 0).sum(axis=0), flat @ signs
    # Confidence stays within a third of a vote, so it only breaks ties.
    return (votes + confidence / (3 * (1 + abs(confidence)))).reshape(*decisions.shape[:-1], classes)


def winners(scores: np.ndarray) -> np.ndarray:
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)
