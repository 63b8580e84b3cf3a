"""Pegasos, for the problem of problem.py with no free bias.

Shalev-Shwartz, Singer and Srebro, "Pegasos: primal estimated sub-gradient solver for SVM", ICML 2007. With n
rows, step k takes one row and sets w ← (1 − 1/k) w + n βx / k, where β is the end of the row's box that its
residual points to. So w is always n / k times the sum of the βx so far, and only that sum is kept.

A row's mean β over some epochs lies in its box, and that gives a duality gap.
"""

from typing import Any

import numpy as np

from svmbench.linalg.jit import jit
from svmbench.linalg.one_row import row_add, row_dot
from svmbench.linalg.rows import Rows
from svmbench.solvers.budget import Budget
from svmbench.solvers.linear.certificate import Certificate
from svmbench.solvers.problem import Problem, Solution

SEARCH_EPOCHS = 50  # a judgement: a C that needs more is better left to the other linear solvers
SMALLEST_EPOCH = 2e5  # in multiplications; a smaller problem is allowed the work of one this large
STRETCH = 0.4  # the epochs between two checks of the gap, as a share of those before
LONGEST_CALL = 1e8  # multiplications between two returns to Python, where Ctrl-C is heard


def pegasos(rows: Rows, problem: Problem, C: float, budget: Budget, constant: np.ndarray) -> Solution:
    """Visit the problem's own rows in their order, epoch after epoch. `constant` is a constant model's w."""
    n_rows = rows.shape[0]
    certificate = Certificate(rows, float(np.sqrt(rows.squared_norms().max())), problem, C)
    cost = rows.cost + 4 * n_rows
    cap = int(budget.work(SEARCH_EPOCHS * max(SMALLEST_EPOCH / cost, 1)))
    stride = n_rows * max(int(LONGEST_CALL / cost), 1)
    total = np.zeros(rows.shape[1])
    epochs = 0
    while epochs < cap and certificate.gap > budget.tolerance:
        length = min(int(STRETCH * epochs) + 2, cap - epochs)
        first = epochs * n_rows
        last = (epochs + length) * n_rows
        before = total.copy()
        area = length * n_rows * total
        betas = np.zeros(n_rows)
        for k in range(first, last, stride):
            _descend(rows.arrays, certificate.box, total, area, betas, k, min(k + stride, last), last)
        # The stretch's iterates, averaged with weights k, are far steadier than the last one.
        w = area / (length * (first + last + 1) / 2)
        certificate.offer(w, problem.targets - rows.dot(w), betas / length, (total - before) / length)
        epochs += length
    certificate.prefer_constant(constant, rows.dot(constant))
    return Solution(certificate.w, certificate.gap, certificate.gap <= budget.tolerance, epochs, "pegasos")


@jit
def _descend(
    rows: Any,
    box: tuple,
    total: np.ndarray,
    area: np.ndarray,
    betas: np.ndarray,
    start: int,
    stop: int,
    last: int,
) -> None:
    """Whole epochs. `area` sums `total` over the steps up to `last`, and `betas` sums each row's β."""
    targets, low, high, _ = box
    n_rows = len(targets)
    for k in range(start, stop, n_rows):
        for i in range(n_rows):
            beta = high[i] if n_rows * row_dot(rows, i, total) < targets[i] * max(k + i, 1) else low[i]
            if beta != 0:
                row_add(rows, i, beta, total)
                row_add(rows, i, beta * (last - k - i), area)
                betas[i] += beta
