"""The duality gap of the hinge problem, which every native solver stops on.

    primal  ½‖w‖² + Σ Cᵢ max(0, 1 − yᵢ fᵢ),  fᵢ = w·xᵢ (+ b)
    dual    Σ yᵢβᵢ − ½‖Σ βᵢxᵢ‖²,             βᵢ = yᵢαᵢ, 0 ≤ αᵢ ≤ Cᵢ

Solvers work with the signed β and the residual r = y − f, so that one copy of the rows serves any labels.
"""

import numpy as np

from svmbench.solvers.jit import jit


@jit
def primal_value(
    y: np.ndarray, bounds: np.ndarray, beta: np.ndarray, residuals: np.ndarray, squared_norm: float
) -> tuple[float, float]:
    """The primal value of t·w, and t.

    At large C, a margin a hair under 1 costs far more than stretching w until that margin is 1, so the
    better of w and the stretched w is taken. Stretching changes no prediction.
    """
    loss, worst = 0.0, 0.0
    for i in range(len(y)):
        slack = max(y[i] * residuals[i], 0.0)
        loss += bounds[i] * slack
        if slack > worst and abs(beta[i]) < bounds[i]:
            worst = slack
    plain = squared_norm / 2 + loss
    if not 0 < worst < 0.5:
        return plain, 1.0
    t = 1 / (1 - worst)
    stretched = t * t * squared_norm / 2
    for i in range(len(y)):
        stretched += bounds[i] * max(1 - t * (1 - y[i] * residuals[i]), 0.0)
    return (stretched, t) if stretched < plain else (plain, 1.0)


class Certificate:
    """The best primal point and the best dual value seen so far."""

    def __init__(self, y: np.ndarray, bounds: np.ndarray) -> None:
        self.y, self.bounds = y, bounds
        self.primal, self.dual, self.w = np.inf, 0.0, np.zeros(0)

    def offer(self, w: np.ndarray, residuals: np.ndarray, beta: np.ndarray, combined: np.ndarray) -> float:
        """Take in w with its residuals and β with its Σ βᵢxᵢ, and return the gap."""
        primal, stretch = primal_value(self.y, self.bounds, beta, residuals, w @ w)
        if primal < self.primal:
            self.primal, self.w = primal, stretch * w
        self.dual = max(self.dual, self.y @ beta - combined @ combined / 2)
        return self.gap

    @property
    def gap(self) -> float:
        return max(float(1 - self.dual / self.primal), 0.0)
