"""Pegasos, for the problem of certificate.py.

Shalev-Shwartz, Singer and Srebro, "Pegasos: primal estimated sub-gradient solver for SVM", ICML 2007: with
λ = 1 / (Cn), step t sets w ← (1 − 1/t) w + yx / (λt), the last term only if y w·x < 1. So w is always the sum
of the violators so far, over λt, and only that sum is kept.

C times the share of some epochs in which a row was a violator is a feasible αᵢ. That gives a duality gap.
"""

from typing import Any

import numpy as np

from svmbench.linalg.jit import jit
from svmbench.linalg.one_row import row_add, row_dot
from svmbench.linalg.rows import Rows
from svmbench.solvers.certificate import Certificate
from svmbench.solvers.solution import Budget, Solution

# Caps on the work, in epochs. Small problems get the work of a larger one.
CAPPED_EPOCHS, UNCAPPED_EPOCHS = 100, 5000
SMALLEST_EPOCH = 2e5
STRETCH = 0.4  # the epochs between two checks of the gap, as a share of those before
LONGEST_CALL = 1e8  # in multiplications, between two returns to Python


def pegasos(rows: Rows, y: np.ndarray, bounds: np.ndarray, budget: Budget, constant: np.ndarray) -> Solution:
    """Visit the rows in their order, epoch after epoch. `bounds` is C times each row's weight.

    `constant` is the w of the best constant model.
    """
    count, certificate = len(y), Certificate(rows, float(np.sqrt(rows.squared_norms().max())), y, bounds)
    cost = rows.cost + 4 * count
    cap = int((CAPPED_EPOCHS if budget.capped else UNCAPPED_EPOCHS) * max(SMALLEST_EPOCH / cost, 1))
    total, steps, epochs = np.zeros(rows.shape[1]), y * bounds, 0
    while epochs < cap:
        length = min(int(STRETCH * epochs) + 2, cap - epochs)
        first, before = epochs * count, total.copy()
        epochs += length
        last, area, violations = epochs * count, length * count * total, np.zeros(count)
        stride = count * max(int(LONGEST_CALL / cost), 1)
        for t in range(first, last, stride):
            _descend(rows.arrays, steps, bounds, total, area, violations, t, min(t + stride, last), last)
        # The stretch's iterates, averaged with weights t, are far steadier than the last one.
        w = area / (length * (first + last + 1) / 2)
        beta, combined = steps * violations / length, (total - before) / length
        if certificate.offer(w, y - rows.dot(w), beta, combined) <= budget.tolerance:
            break
    certificate.prefer_constant(constant, rows.dot(constant))
    return Solution(certificate.w, certificate.gap, certificate.gap <= budget.tolerance, epochs, "pegasos")


@jit
def _descend(
    rows: Any,
    steps: np.ndarray,
    bounds: np.ndarray,
    total: np.ndarray,
    area: np.ndarray,
    violations: np.ndarray,
    start: int,
    stop: int,
    last: int,
) -> None:
    """Whole epochs, in which w = total × n / t. `area` sums `total` over the steps up to `last`."""
    count = len(steps)
    for t in range(start, stop, count):
        for i in range(count):
            if count * steps[i] * row_dot(rows, i, total) < bounds[i] * max(t + i, 1):
                row_add(rows, i, steps[i], total)
                row_add(rows, i, steps[i] * (last - t - i), area)
                violations[i] += 1
