"""Dual coordinate descent with shrinking, for the problem of certificate.py.

Hsieh, Chang, Lin, Keerthi and Sundararajan, "A dual coordinate descent method for large-scale linear SVM",
ICML 2008: αᵢ ← clip(αᵢ − (yᵢ w·xᵢ − 1) / ‖xᵢ‖², 0, Cᵢ), in random order.
"""

from typing import Any

import numpy as np

from svmbench.linalg.jit import jit
from svmbench.linalg.one_row import row_add, row_dot, row_prefetch
from svmbench.linalg.rows import Rows
from svmbench.solvers.certificate import Certificate

LIBLINEAR_TOLERANCE = 0.1  # on the spread of the projected gradient


class Descent:
    """A dual point β and its w = Σ βᵢxᵢ, which move together."""

    def __init__(self, rows: Rows, y: np.ndarray) -> None:
        self.rows, self.y, self.norms = rows, y, rows.squared_norms()
        self.beta, self.w = np.zeros(len(y)), np.zeros(rows.shape[1])
        self.order = np.arange(len(y))
        self.passes, self.work = 0, 0.0

    def descend(
        self, bounds: np.ndarray, spread: float, work: float, shuffle: bool = True
    ) -> tuple[bool, bool]:
        """Make passes over ever fewer rows, until their projected gradients are within `spread`.

        Returns whether that happened within the given work, and whether no row had been set aside.
        """
        rows, active, limits = self.rows, len(self.y), (-np.inf, np.inf)
        stop = self.work + work
        while self.work < stop:
            self.work += 2 * rows.cost * active / len(self.y) + 2000
            self.passes += 1
            if shuffle:
                _shuffle(self.order[:active], self.passes)
            active, low, high = _one_pass(
                rows.arrays, self.y, bounds, self.norms, self.beta, self.w, self.order[:active], limits
            )
            if max(high, 0) - min(low, 0) <= spread:
                return True, active == len(self.y)
            limits = (low if low < 0 else -np.inf, high if high > 0 else np.inf)
        return False, False

    def solve(self, certificate: Certificate, tolerance: float, work: float) -> None:
        stop, spread = self.work + work, 1.0
        while True:
            self.descend(certificate.bounds, spread, min(stop - self.work, 40 * self.rows.cost + 1e6))
            self.work += self.rows.cost
            gap = certificate.offer(self.w, self.y - self.rows.dot(self.w), self.beta, self.w)
            if gap <= tolerance or self.work >= stop:
                return
            spread *= np.clip(tolerance / gap, 0.1, 0.6)


def count_passes(rows: Rows, y: np.ndarray, bounds: np.ndarray, full_passes: float) -> tuple[int, bool]:
    """How many passes LIBLINEAR's stopping rule takes, and whether it was met within the cap on work."""
    descent, cap = Descent(rows, y), full_passes * (2 * rows.cost + 2000)
    while True:
        met, on_all_rows = descent.descend(bounds, LIBLINEAR_TOLERANCE, cap - descent.work)
        if on_all_rows or not met:
            return descent.passes, met


@jit
def _shuffle(order: np.ndarray, seed: int) -> None:
    state = np.uint64(seed)
    for k in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((state >> np.uint64(32)) * np.uint64(k + 1)) >> np.uint64(32)
        order[k], order[other] = order[other], order[k]


@jit
def _one_pass(
    rows: Any,
    y: np.ndarray,
    bounds: np.ndarray,
    norms: np.ndarray,
    beta: np.ndarray,
    w: np.ndarray,
    order: np.ndarray,
    limits: tuple[float, float],
) -> tuple[int, float, float]:
    """Visit the rows of `order`, and move those that stay active to its front."""
    active, low, high = 0, np.inf, -np.inf
    for k in range(len(order)):
        i = order[k]
        row_prefetch(rows, order[min(k + 4, len(order) - 1)])
        alpha, gradient = y[i] * beta[i], y[i] * row_dot(rows, i, w) - 1
        if (alpha == 0 and gradient > limits[1]) or (alpha == bounds[i] and gradient < limits[0]):
            continue
        order[k], order[active] = order[active], i
        active += 1
        if (alpha == 0 and gradient > 0) or (alpha == bounds[i] and gradient < 0):
            gradient = 0.0
        low, high = min(low, gradient), max(high, gradient)
        if gradient != 0:
            # Where ‖x‖² has underflowed, the step is infinite and α goes to its bound.
            moved = y[i] * min(max(alpha - gradient / norms[i], 0.0), bounds[i])
            row_add(rows, i, moved - beta[i], w)
            beta[i] = moved
    return active, low, high
