"""The duality gap of problem.py, for the solvers that keep w."""

import numpy as np

from svmbench.linalg.rows import Rows
from svmbench.solvers.problem import Problem, primal_value, relative_gap, worsened
from svmbench.solvers.ranking import TIGHTEST, is_noise, spread_of

EPSILON = float(np.finfo(float).eps)
# The rounding that a solver's running sums may gather, as a share of their terms, and the error in the gap
# below which it is ignored. Both are generous guesses: they only decide when to compute the sums afresh.
DRIFT = 1000 * EPSILON
IGNORED = 1e-8


class Certificate:
    """The best primal point and the best dual value seen so far, at one C.

    `radius` is the greatest ‖xᵢ‖. With `free_bias`, the rows' last feature is a constant whose weight is not
    penalised.
    """

    def __init__(
        self, rows: Rows, radius: float, problem: Problem, C: float, free_bias: bool = False
    ) -> None:
        self.rows = rows
        self.radius = radius
        self.C = C
        self.free_bias = free_bias
        self.box = problem.targets, C * problem.low, C * problem.high, float(problem.tube)
        self.primal = np.inf
        self.dual = 0.0
        self.w = self.beta = self.decisions = np.zeros(0)

    @property
    def gap(self) -> float:
        return relative_gap(self.primal, self.dual)

    def offer(self, w: np.ndarray, residuals: np.ndarray, beta: np.ndarray, combined: np.ndarray) -> float:
        """Take in w with its residuals and β with its Σ βᵢxᵢ, and return the gap.

        Where rounding could matter, `residuals` and `combined` are computed afresh, in place.
        """
        targets, _, _, tube = self.box
        gain = targets @ beta - (tube and tube * abs(beta).sum())
        error = DRIFT * self.radius
        worst_residuals, worst_combined = residuals, combined
        if error * np.sqrt(w @ w) + error * error * gain > IGNORED:
            worst_residuals, worst_combined = self._within_rounding(w, residuals, beta, combined)
        penalised = slice(-1 if self.free_bias else None)
        primal, stretch = primal_value(self.box, beta, worst_residuals, w[penalised] @ w[penalised])
        if primal < self.primal or not len(self.w):
            self.primal = primal
            self.w = stretch * w
            self.decisions = targets - residuals
            if self.free_bias:
                self.beta = stretch * beta
        # Shrinking the βᵢ of one sign until all sum to zero moves Σ βᵢxᵢ by at most excess × radius.
        excess = abs(beta.sum()) if self.free_bias else 0.0
        length = np.linalg.norm(worst_combined[penalised]) + excess * self.radius
        self.dual = max(self.dual, gain - (excess and excess * abs(targets).max()) - length * length / 2)
        return self.gap

    def prefer_constant(self, constant: np.ndarray, decisions: np.ndarray) -> None:
        """Take the w of a constant model, if it is no worse and the present one only adds noise to it."""
        if constant.any() and is_noise(self.gap, spread_of(self.decisions, decisions)):
            nothing = np.zeros(len(decisions))
            norm = 0.0 if self.free_bias else constant @ constant
            primal, _ = primal_value(self.box, nothing, self.box[0] - decisions, norm)
            if primal <= self.primal * (1 + TIGHTEST):
                self.primal = primal
                self.w = constant
                self.beta = nothing

    def _within_rounding(
        self, w: np.ndarray, residuals: np.ndarray, beta: np.ndarray, combined: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Refresh both sums, and return them as bad as their own rounding could leave them."""
        combined[:] = self.rows.combine(beta)
        residuals[:] = self.box[0] - self.rows.dot(w)
        squared = self.rows.squared()
        return (
            worsened(self.box, residuals, 4 * EPSILON * np.sqrt(squared.dot(w * w))),
            abs(combined) + 4 * EPSILON * np.sqrt(squared.combine(beta * beta)),
        )
