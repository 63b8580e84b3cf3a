"""The one problem that the solvers take, and what they return.

    dual    maximise  tᵀβ − ½ βᵀKβ   over  C·low ≤ β ≤ C·high
    primal  minimise  ½‖w‖² + C Σ max(highᵢ rᵢ, lowᵢ rᵢ),  where rᵢ = tᵢ − w·φ(xᵢ) and w = Σ βᵢ φ(xᵢ)

t holds the targets, r the residuals, and Kᵢⱼ = φ(xᵢ)·φ(xⱼ). A free bias b is subtracted from each residual.
It adds the constraint Σβ = C·total to the dual, and the term C·total·b to the primal.

To classify, t is ±1 and βᵢ lies between 0 and tᵢ times the row's weight, which makes the loss the hinge
(Cortes and Vapnik, "Support-vector networks", 1995). The solvers' tuning assumes targets of about that size.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from svmbench.errors import InputError
from svmbench.linalg.jit import jit


@dataclass(frozen=True)
class Problem:
    rows: np.ndarray  # which of the solver's rows take part, in rising order; the other arrays follow these
    targets: np.ndarray
    low: np.ndarray  # never above zero
    high: np.ndarray  # never below zero
    total: float = 0.0
    constant: float = 0.0  # the decision value of the best constant model, or 0 if that is not known

    @classmethod
    def of_signs(cls, signs: np.ndarray, weights: np.ndarray) -> Self:
        """The hinge problem of labels ±1. Rows of zero sign or weight take no part."""
        rows = np.flatnonzero(signs * weights)
        ends = (signs[rows] * weights[rows]).astype(float)
        return cls(rows, np.sign(ends), np.minimum(ends, 0), np.maximum(ends, 0), 0.0, np.sign(ends.sum()))

    @property
    def weights(self) -> np.ndarray:
        return self.high - self.low


@dataclass(frozen=True)
class Solution:
    coefficients: Any  # w, for a solver that keeps it
    gap: float | None  # None for a method that has no dual bound
    converged: bool
    iterations: int
    solver: str
    bias: float = 0.0
    rows: Any = None  # the problem's rows, and β on each, where the model is made of support vectors
    beta: Any = None
    decisions: Any = None  # on all the solver's rows, held-out ones too, where it has them for free


@jit
def primal_value(
    box: tuple, beta: np.ndarray, residuals: np.ndarray, squared_norm: float
) -> tuple[float, float]:
    """The primal value of s·w, and the stretch s. `box` is (t, C·low, C·high).

    At large C, a margin a hair under its target costs far more than stretching w until it reaches that
    target, so the better of w and the stretched w is taken. Stretching changes the sign of no decision.
    """
    targets, low, high = box
    loss = worst = 0.0
    for i in range(len(targets)):
        loss += max(high[i] * residuals[i], low[i] * residuals[i])
        may_move = beta[i] < high[i] if residuals[i] > 0 else beta[i] > low[i]
        worst = max(worst, residuals[i] / targets[i] if may_move else 0.0)
    plain = squared_norm / 2 + loss
    if not 0 < worst < 0.5:
        return plain, 1.0
    stretch = 1 / (1 - worst)
    stretched = stretch * stretch * squared_norm / 2
    for i in range(len(targets)):
        residual = targets[i] - stretch * (targets[i] - residuals[i])
        stretched += max(high[i] * residual, low[i] * residual)
    return (stretched, stretch) if stretched < plain else (plain, 1.0)


def relative_gap(primal: float, dual: float) -> float:
    """No dual value exceeds a primal one, so where one seems to, the excess is a measure of the rounding."""
    if not np.isfinite(primal - dual):
        return 1.0
    return float(min(abs(primal - dual) / max(abs(primal), abs(dual), 1e-300), 1.0))


def refuse_overflow(*squared_norms: float) -> None:
    if not all(norm < 1e150 for norm in squared_norms):
        raise InputError("the features are so large that their products overflow; scale them")
