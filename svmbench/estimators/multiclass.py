"""From several classes to binary problems and back."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from svmbench.solvers.problem import Problem


def present(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The classes that have any weight."""
    return np.flatnonzero(np.bincount(codes, weights))


def binary_problems(codes: np.ndarray, weights: np.ndarray, scheme: str) -> Iterator[Problem]:
    """Of two classes, the later is the positive one."""
    classes = present(codes, weights)
    if scheme == "ovr" and len(classes) > 2:
        for positive in classes:
            yield Problem.of_signs(np.where(codes == positive, 1.0, -1.0), weights)
        return
    for negative, positive in combinations(classes, 2):
        yield Problem.of_signs(1.0 * (codes == positive) - (codes == negative), weights)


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


def with_absent_classes(scores: np.ndarray, present: np.ndarray, classes: int) -> np.ndarray:
    """A class that a split's training rows lack ranks last."""
    if len(present) == classes:
        return scores
    if len(present) == 2:
        scores = np.stack([-scores, scores], axis=-1)
    widened = np.full((*scores.shape[:-1], classes), scores.min() - 1)
    widened[..., present] = scores
    return widened
