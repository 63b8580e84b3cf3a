"""The duality gap of the hinge problem, which every native solver stops on.

    primal  ½‖w‖² + Σ Cᵢ max(0, 1 − yᵢ fᵢ),  fᵢ = w·xᵢ (+ b)
    dual    Σ yᵢβᵢ − ½‖Σ βᵢxᵢ‖²,             βᵢ = yᵢαᵢ, 0 ≤ αᵢ ≤ Cᵢ

Solvers work with the signed β and the residual r = y − f, so that one copy of the rows serves any labels.
"""

import numpy as np

from svmbench.linalg.jit import jit
from svmbench.linalg.rows import Rows
from svmbench.solvers.ranking import TIGHTEST, is_noise, spread_of

EPSILON = float(np.finfo(float).eps)
# The rounding that a solver's running sums may gather, as a share of their terms, and the error in the gap
# below which it is ignored. Both are generous guesses: they only decide when to compute the sums afresh.
DRIFT = 1000 * EPSILON
IGNORED = 1e-8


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


def relative_gap(primal: float, dual: float) -> float:
    """No dual value exceeds a primal one, so where one seems to, the excess is a measure of the rounding."""
    if not np.isfinite(primal - dual):
        return 1.0
    return float(min(abs(primal - dual) / max(primal, abs(dual), np.finfo(float).tiny), 1.0))


class Certificate:
    """The best primal point and the best dual value seen so far.

    `radius` is the greatest ‖xᵢ‖. With `free_bias`, the rows' last feature is a constant whose weight is not
    penalised, and the dual needs Σ βᵢ = 0.
    """

    def __init__(
        self, rows: Rows, radius: float, y: np.ndarray, bounds: np.ndarray, free_bias: bool = False
    ) -> None:
        self.rows, self.radius, self.y, self.bounds = rows, radius, y, bounds
        self.free_bias = free_bias
        self.primal, self.dual = np.inf, 0.0
        self.w = self.beta = self.decisions = np.zeros(0)

    def offer(self, w: np.ndarray, residuals: np.ndarray, beta: np.ndarray, combined: np.ndarray) -> float:
        """Take in w with its residuals and β with its Σ βᵢxᵢ, and return the gap.

        Where rounding could matter, `residuals` and `combined` are computed afresh, in place.
        """
        total, error = self.y @ beta, DRIFT * self.radius
        worst_residuals, worst_combined = residuals, combined
        if error * np.sqrt(w @ w) + error * error * total > IGNORED:
            worst_residuals, worst_combined = self._within_rounding(w, residuals, beta, combined)
        penalised = slice(-1 if self.free_bias else None)
        primal, stretch = primal_value(
            self.y, self.bounds, beta, worst_residuals, w[penalised] @ w[penalised]
        )
        if primal < self.primal or not len(self.w):
            self.primal, self.w, self.decisions = primal, stretch * w, self.y - residuals
            if self.free_bias:
                self.beta = stretch * beta
        # Taking any excess of Σ βᵢ from the heavier class moves Σ βᵢxᵢ by at most excess × radius.
        excess = abs(beta.sum()) if self.free_bias else 0.0
        length = np.linalg.norm(worst_combined[penalised]) + excess * self.radius
        self.dual = max(self.dual, total - excess - length * length / 2)
        return self.gap

    @property
    def gap(self) -> float:
        return relative_gap(self.primal, self.dual)

    def prefer_constant(self, constant: np.ndarray, decisions: np.ndarray) -> None:
        """Take the w of a constant model, if it is no worse and the present one only adds noise to it."""
        if constant.any() and is_noise(self.gap, spread_of(self.decisions, decisions)):
            loss = self.bounds @ np.maximum(1 - self.y * decisions, 0)
            primal = loss + (0 if self.free_bias else constant @ constant / 2)
            if primal <= self.primal * (1 + TIGHTEST):
                self.primal, self.w, self.beta = primal, constant, np.zeros(len(self.y))

    def _within_rounding(
        self, w: np.ndarray, residuals: np.ndarray, beta: np.ndarray, combined: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Refresh both sums, and return them as bad as their own rounding could leave them."""
        combined[:] = self.rows.combine(beta)
        residuals[:] = self.y - self.rows.dot(w)
        squared = self.rows.squared()
        return (
            residuals + self.y * 4 * EPSILON * np.sqrt(squared.dot(w * w)),
            abs(combined) + 4 * EPSILON * np.sqrt(squared.combine(beta * beta)),
        )
