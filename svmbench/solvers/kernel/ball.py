"""The core vector machine of Tsang, Kwok and Cheung (JMLR 6, 2005).

    primal  ½‖w‖² + ½b² + ½ Σ Cᵢ max(0, 1 − tᵢ (w·φ(xᵢ) + b))²,  with tᵢ = ±1 and Cᵢ = C × the row's weight
    dual    tᵀβ − ½ βᵀK̃β over tᵢβᵢ ≥ 0,                          with K̃ᵢⱼ = k(xᵢ, xⱼ) + 1 + δᵢⱼ / Cᵢ

That is the dual of problem.py, with another matrix and boxes that are open at one end. |β| / Σ|β| is the
centre of the least ball around the rows in K̃'s space, and a violator is a row outside the present ball.
The active rows of path.py are the core set.
"""

from typing import Self

import numpy as np

from svmbench.linalg.cache import KernelCache
from svmbench.linalg.jit import jit
from svmbench.solvers.kernel.dual import Dual


class Ball(Dual):
    name = "cvm"
    PER_ROW = (*Dual.PER_ROW, "penalties")
    outside = 0.0  # the sum of β over the rows that a part of the problem holds still

    def take(self, index: np.ndarray, cache: KernelCache) -> Self:
        part = super().take(index, cache)
        part.outside = self.bias - part.beta.sum()
        part.measure()
        return part

    def enter(self, low: np.ndarray, high: np.ndarray, total: float) -> None:
        self.penalties = high - low
        self.low = np.where(low < 0, -np.inf, 0)
        self.high = np.where(high > 0, np.inf, 0)
        self.measure()

    def measure(self) -> None:
        self.bias = self.outside + self.beta.sum()
        self.stretch = 1.0
        self.residuals, self.gap, self.value = _measure(
            self.targets, self.penalties, self.beta, self.f + self.bias
        )
        self.work += 20 * len(self.beta)

    def gap_within(self, errors: np.ndarray) -> float:
        """The gap is a sum of squared residuals, so rounding counts only in the second order."""
        return self.relative_gap

    def spread(self) -> float:
        """A squared loss follows every row, so its ranking never rests on a small remainder."""
        return 1.0

    def _adjusted(self, K: np.ndarray, index: np.ndarray) -> np.ndarray:
        K += 1
        K.flat[:: len(index) + 1] += 1 / self.penalties[index]
        return K


@jit
def _measure(
    targets: np.ndarray, penalties: np.ndarray, beta: np.ndarray, decisions: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """The residuals under K̃, the absolute gap, and the dual value."""
    residuals = np.zeros(len(beta))
    gap = value = 0.0
    for i in range(len(beta)):
        if penalties[i] > 0:
            alpha = targets[i] * beta[i]
            shortfall = 1 - targets[i] * decisions[i]
            slack = alpha / penalties[i]
            residuals[i] = targets[i] * (shortfall - slack)
            gap += penalties[i] * (max(shortfall, 0.0) - slack) ** 2 / 2 - alpha * min(shortfall, 0.0)
            value += alpha * (1 + shortfall - slack) / 2
    return residuals, gap, value
