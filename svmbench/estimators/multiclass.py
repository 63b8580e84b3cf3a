"""From several classes to binary problems and back."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.linalg.jit import jit
from svmbench.solvers.problem import Pack, Problem, Problems

# Rows in one pack of problems: enough that a call from Python costs little beside solving them, and few
# enough that ten classes make work for two threads.
PACK_ROWS = 2**13


def present(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The classes that have any weight."""
    return np.flatnonzero(np.bincount(codes, weights))


def binary_problems(codes: np.ndarray, weights: np.ndarray, scheme: str) -> Problems:
    """Of two classes, the later is the positive one."""
    classes = present(codes, weights)
    if scheme == "ovr" or len(classes) == 2:
        positives = classes[1:] if len(classes) == 2 else classes
        problems = lambda: (Problem.of_signs(2.0 * (codes == k) - 1, weights) for k in positives)  # noqa: E731
        return Problems.of(problems, [np.count_nonzero(weights)] * len(positives))
    members = np.flatnonzero(weights)
    members = members[np.argsort(codes[members], kind="stable")]
    edges = np.append(np.searchsorted(codes[members], classes), len(members))
    pairs = np.column_stack(np.triu_indices(len(classes), 1))
    sizes = np.diff(edges)[pairs].sum(axis=1)
    return Problems(sizes, partial(_packs_of_pairs, members, edges, pairs, sizes, weights))


def _packs_of_pairs(
    members: np.ndarray, edges: np.ndarray, pairs: np.ndarray, sizes: np.ndarray, weights: np.ndarray
) -> Iterator[Pack]:
    starts = np.append(0, np.cumsum(sizes))
    firsts = np.flatnonzero(np.diff(starts[:-1] // PACK_ROWS, prepend=-1)).tolist()
    for first, last in zip(firsts, [*firsts[1:], len(pairs)], strict=True):
        rows, signs = _rows_of_pairs(members, edges, pairs[first:last], starts[last] - starts[first])
        ends = signs * weights[rows]
        own = starts[first : last + 1] - starts[first]
        constants = np.sign(np.add.reduceat(ends, own[:-1]))
        yield Pack(first, own, rows, signs, np.minimum(ends, 0), np.maximum(ends, 0), constants)


@jit
def _rows_of_pairs(
    members: np.ndarray, edges: np.ndarray, pairs: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's rows, in rising order, and their signs."""
    rows = np.empty(size, np.int64)
    signs = np.empty(size)
    at = 0
    for p in range(len(pairs)):
        a = edges[pairs[p, 0]]
        a_end = edges[pairs[p, 0] + 1]
        b = edges[pairs[p, 1]]
        b_end = edges[pairs[p, 1] + 1]
        while a < a_end or b < b_end:
            later = a == a_end or (b < b_end and members[b] < members[a])
            rows[at] = members[b if later else a]
            signs[at] = 2.0 * later - 1
            a = a + (not later)
            b = b + later
            at = at + 1
    return rows, signs


def class_scores(decisions: np.ndarray, classes: int, scheme: str) -> np.ndarray:
    """Turn the last axis from machines into classes; for two classes, drop it."""
    if classes == 2:
        return decisions[..., 0]
    if scheme == "ovr":
        return decisions
    flat = np.ascontiguousarray(decisions.reshape(-1, decisions.shape[-1]))
    return _votes(flat, classes).reshape(*decisions.shape[:-1], classes)


@jit
def _votes(decisions: np.ndarray, classes: int) -> np.ndarray:
    votes = np.zeros((len(decisions), classes))
    confidence = np.empty(classes)
    for i in range(len(decisions)):
        confidence[:] = 0
        first = 0
        for earlier in range(classes - 1):
            values = decisions[i, first:]
            wins = votes[i, earlier + 1 :]
            sums = confidence[earlier + 1 :]
            lost = 0.0
            against = 0.0
            for k in range(len(wins)):
                wins[k] += values[k] > 0
                sums[k] += values[k]
                lost += values[k] > 0
                against += values[k]
            votes[i, earlier] += len(wins) - lost
            confidence[earlier] -= against
            first += len(wins)
        for k in range(classes):
            # Confidence stays within a third of a vote, so it only breaks ties.
            votes[i, k] += confidence[k] / (3 * (1 + abs(confidence[k])))
    return votes


def by_other_class(beta: Any) -> tuple[np.ndarray, np.ndarray]:
    """LIBSVM's layout of the pairs' β, which come by support vector and pair.

    Returns each vector's class, and a column for each vector with its β against each other class in turn.
    """
    beta = sparse.coo_array(beta)
    n_classes = math.isqrt(2 * beta.shape[1]) + 1
    earlier, later = (side[beta.col] for side in np.triu_indices(n_classes, 1))
    classes = np.zeros(beta.shape[0], int)
    classes[beta.row] = np.where(beta.data > 0, later, earlier)
    coefficients = np.zeros((n_classes - 1, beta.shape[0]))
    coefficients[np.where(beta.data > 0, earlier, later - 1), beta.row] = beta.data
    return classes, coefficients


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
