"""Dual coordinate descent with shrinking, for the problem of problem.py with no free bias.

Hsieh, Chang, Lin, Keerthi and Sundararajan, "A dual coordinate descent method for large-scale linear SVM",
ICML 2008. In random order, βᵢ ← clip(βᵢ + rᵢ / ‖xᵢ‖²) to its box, where rᵢ = tᵢ − w·xᵢ, and w follows.
A tube first draws βᵢ towards zero by ε / ‖xᵢ‖² (Ho and Lin, "Large-scale linear support vector regression",
JMLR 13, 2012).
"""

from typing import Any

import numpy as np

from svmbench.linalg.jit import jit
from svmbench.linalg.one_row import row_add, row_dot, row_prefetch
from svmbench.linalg.rows import Rows
from svmbench.solvers.linear.certificate import Certificate
from svmbench.solvers.problem import Problem, settled

LIBLINEAR_TOLERANCE = 0.1  # on the range of the projected gradient
PASS_OVERHEAD = 2000  # a round trip through Python, roughly, in multiplications


class Descent:
    """A dual point β and its w = Σ βᵢxᵢ, which move together."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.arrays = rows.own_arrays()
        self.norms = rows.squared_norms()
        self.beta = np.zeros(rows.shape[0])
        self.w = np.zeros(rows.shape[1])
        self.order = np.arange(rows.shape[0])
        self.passes = 0
        self.last_pass = np.inf
        self.work = 0.0

    def descend(self, box: tuple, spread: float, work: float, shuffle: bool = True) -> tuple[bool, bool]:
        """Make passes over ever fewer rows, until their projected gradients are within `spread`.

        Returns whether that happened within the given work, and whether no row had been set aside.
        """
        active = n_rows = len(self.order)
        limits = (-np.inf, np.inf)
        stop = self.work + work
        while self.work < stop and self.passes < self.last_pass:
            self.work += 2 * self.rows.cost * active / n_rows + PASS_OVERHEAD
            self.passes += 1
            if shuffle:
                _shuffle(self.order[:active], self.passes)
            active, least, most = _one_pass(
                self.arrays, box, self.norms, self.beta, self.w, self.order[:active], limits
            )
            if max(most, 0) - min(least, 0) <= spread:
                return True, active == n_rows
            limits = (least if least < 0 else -np.inf, most if most > 0 else np.inf)
        return False, False

    def solve(self, certificate: Certificate, tolerance: float, work: float) -> None:
        """Descend to an ever narrower spread, and check the gap after each, or after 20 passes' work."""
        stop = self.work + work
        spread = 1.0
        while True:
            self.descend(certificate.box, spread, min(stop - self.work, 40 * self.rows.cost + 1e6))
            self.work += self.rows.cost
            gap = certificate.offer(self.w, certificate.box[0] - self.rows.dot(self.w), self.beta, self.w)
            if gap <= tolerance or self.work >= stop or self.passes >= self.last_pass:
                return
            spread *= np.clip(tolerance / gap, 0.1, 0.6)


def count_passes(rows: Rows, problem: Problem, C: float, full_passes: float) -> tuple[int, bool]:
    """How many passes LIBLINEAR's stopping rule takes, and whether it was met within the cap on work."""
    descent = Descent(rows.among(problem.rows))
    box = problem.targets, C * problem.low, C * problem.high, float(problem.tube)
    cap = full_passes * (2 * descent.rows.cost + PASS_OVERHEAD)
    while True:
        met, on_all_rows = descent.descend(box, LIBLINEAR_TOLERANCE, cap - descent.work)
        if on_all_rows or not met:
            return descent.passes, met


@jit
def _shuffle(order: np.ndarray, seed: int) -> None:
    """Fisher and Yates's shuffle, on Knuth's 64-bit linear congruential generator."""
    state = np.uint64(seed)
    for k in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((state >> np.uint64(32)) * np.uint64(k + 1)) >> np.uint64(32)
        order[k], order[other] = order[other], order[k]


@jit
def _one_pass(
    rows: Any,
    box: tuple,
    norms: np.ndarray,
    beta: np.ndarray,
    w: np.ndarray,
    order: np.ndarray,
    limits: tuple,
) -> tuple[int, float, float]:
    """Visit the rows of `order`, and move those that stay active to its front.

    As in the paper, a gradient is that of α = |β|, so that a positive one presses a row towards zero.
    """
    targets, low, high, tube = box
    active = 0
    least = np.inf
    most = -np.inf
    for k in range(len(order)):
        i = order[k]
        row_prefetch(rows, order[min(k + 4, len(order) - 1)])
        residual = targets[i] - row_dot(rows, i, w)
        positive = beta[i] > 0 or low[i] == 0 or (beta[i] == 0 and high[i] > 0 and residual > 0)
        gradient = tube - residual if positive else tube + residual
        blocked = beta[i] == 0 if gradient > 0 else beta[i] >= high[i] if positive else beta[i] <= low[i]
        if blocked and not limits[0] <= gradient <= limits[1]:
            continue
        order[k] = order[active]
        order[active] = i
        active += 1
        gradient = 0.0 if blocked else gradient
        least = min(least, gradient)
        most = max(most, gradient)
        if gradient != 0:
            # Where ‖x‖² has underflowed, the step is infinite and β goes to its bound.
            above = beta[i] + (residual - tube) / norms[i]
            below = beta[i] + (residual + tube) / norms[i]
            moved = settled(above, below, low[i], high[i])
            row_add(rows, i, moved - beta[i], w)
            beta[i] = moved
    return active, least, most
