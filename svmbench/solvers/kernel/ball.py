"""The core vector machine of Tsang, Kwok and Cheung (JMLR 6, 2005).

    primal  ½‖w‖² + ½b² + ½ Σ Cᵢ max(0, 1 − yᵢ fᵢ)²,  fᵢ = w·φ(xᵢ) + b
    dual    Σ αᵢ − ½ αᵀK̃α over α ≥ 0,                  K̃ᵢⱼ = yᵢyⱼ (k(xᵢ, xⱼ) + 1) + δᵢⱼ / Cᵢ

α / Σα is the centre of the least ball around the rows in K̃'s space, and a row lies outside the current
ball by as much as it falls short of its margin. The ball of a core set is found, the rows furthest outside
it join that set, and so on. As elsewhere, β = yα.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmbench.linalg.cache import KernelCache
from svmbench.linalg.jit import jit
from svmbench.linalg.kernels import Kernel
from svmbench.linalg.rows import Rows
from svmbench.solvers.kernel.smo import move_singles
from svmbench.solvers.solution import Budget, Solution

# Caps on the work for one C, in passes over the kernel matrix. Small problems get the work of a larger one.
CAPPED_PASSES, UNCAPPED_PASSES = 5, 500
SMALLEST_PASS = 5e7
DOUBLE_UP_TO = 1024  # rows, up to which the matrix is kept in float64
CORE_SHARE = 0.3  # of the memory, for the core set's own matrix
BLOCK = 512
SHRINK = 0.1  # of the core set's gap in one round, and of a block's worst violation in one visit
GROWTH = 0.5  # of the core set, in one round
FIRST_CORE = 64
STEP_OVERHEAD = 400_000  # of one round trip through Python, in kernel entries


@dataclass
class Ball:
    """β, and f = (K + 1)β."""

    cache: KernelCache
    y: np.ndarray
    penalties: np.ndarray  # zero for a held-out row, whose f is then its prediction
    beta: np.ndarray
    f: np.ndarray
    work: float = 0.0

    def measure(self) -> None:
        self.excess, self.gap, self.value = _measure(self.y, self.penalties, self.beta, self.f)
        self.work += 20 * len(self.y)

    def assign(self, index: np.ndarray, beta: np.ndarray) -> None:
        change = beta - self.beta[index]
        moved = np.flatnonzero(change)
        self.beta[index] = beta
        self.work += self.cache.add(index[moved], change[moved], self.f)
        self.f += change.sum()
        self.measure()

    def tighten(self, gap: float, work: float) -> None:
        """Move the centre, by coordinate steps on one block of rows after another."""
        random = np.random.default_rng(0)
        while self.gap > gap and self.work < work:
            # Drawn in proportion to their excess. The very worst rows are neighbours, and zigzag together.
            index = np.sort(_largest(abs(self.excess) / random.exponential(size=len(self.y)), BLOCK))
            y, beta, ridge = self.y[index], self.beta[index], 1 / self.penalties[index]
            K = self.cache.block(index)
            K += 1
            K.flat[:: len(index) + 1] += ridge
            residuals = (y - self.f[index] - ridge * beta).astype(K.dtype)
            low, high = np.where(y > 0, 0, -np.inf), np.where(y > 0, np.inf, 0)
            steps = move_singles(K, residuals, beta, low, high, SHRINK, 4 * BLOCK)
            self.work += len(index) * (steps + 8 * len(index)) + STEP_OVERHEAD
            self.assign(index, beta)


class BallPath:
    """Kernel rows are shared by every fold and every C, and each C starts from the last one's core set."""

    def __init__(self, kernel: Kernel, rows: Rows, memory: float) -> None:
        self.kernel, self.rows, self.memory = kernel, rows, memory
        count = rows.shape[0]
        dtype = float if count <= DOUBLE_UP_TO else np.float32
        self.cache = KernelCache.of_kernel(
            kernel, rows, np.array([0, count]), dtype, (1 - CORE_SHARE) * memory
        )
        self.rounding = 0.0 if dtype is float else kernel.rounding(rows)

    def solve(
        self, y: np.ndarray, weights: np.ndarray, Cs: Sequence[float], budget: Budget
    ) -> list[Solution]:
        tolerance = budget.tolerance
        ball, solutions = Ball(self.cache, y, weights, np.zeros(len(y)), np.zeros(len(y))), {}
        one_pass = max(float(np.count_nonzero(weights)) ** 2, SMALLEST_PASS)
        work = (CAPPED_PASSES if budget.capped else UNCAPPED_PASSES) * one_pass
        for C in sorted(set(Cs)):
            ball.penalties, ball.work, rounds = C * weights, 0.0, 0
            ball.measure()
            while _relative_gap(ball) > tolerance and ball.work < work:
                self._grow(ball, tolerance, work)
                rounds += 1
                if _relative_gap(ball) <= tolerance:
                    self._correct_rounding(ball, tolerance)
            gap = _relative_gap(ball)
            solutions[C] = Solution(
                ball.beta.copy(), gap, gap <= tolerance, rounds, "cvm", ball.beta.sum(), ball.f.copy()
            )
        return [solutions[C] for C in Cs]

    def _grow(self, ball: Ball, tolerance: float, work: float) -> None:
        """Add the rows furthest outside the ball to those that hold it up, and find their ball."""
        members = ball.beta != 0
        outside = np.flatnonzero(~members & (ball.excess > 0))
        newcomers = max(int(GROWTH * np.count_nonzero(members)), FIRST_CORE)
        members[outside[_largest(ball.excess[outside], newcomers)]] = True
        index = np.flatnonzero(members)
        self.cache.make_room(members)
        y, penalties, beta, f = (part[index] for part in (ball.y, ball.penalties, ball.beta, ball.f))
        core = Ball(self.cache.subset(index, CORE_SHARE * self.memory), y, penalties, beta, f)
        core.measure()
        core.tighten(max(SHRINK * core.gap, min(tolerance * ball.value, core.gap) / 2), work - ball.work)
        ball.work += core.work + STEP_OVERHEAD
        ball.assign(index, core.beta)

    def _correct_rounding(self, ball: Ball, tolerance: float) -> None:
        """Recompute f in float64, if the error of float32 could matter to the gap."""
        core = np.flatnonzero(ball.beta)
        error = self.rounding * np.linalg.norm(ball.beta)
        if ball.penalties[core].sum() * error**2 > 0.01 * tolerance * ball.value:
            ball.f = (
                self.kernel.sums(self.rows, self.rows.take(core), ball.beta[core, None])[:, 0]
                + ball.beta.sum()
            )
            ball.work += 4 * len(core) * len(ball.y)
            ball.measure()


def _relative_gap(ball: Ball) -> float:
    return ball.gap / (ball.value + ball.gap)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(-values, min(count, len(values)) - 1)[:count]


@jit
def _measure(
    y: np.ndarray, penalties: np.ndarray, beta: np.ndarray, f: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """How far each row is outside the ball (or a core row inside), the absolute gap, and the dual value."""
    excess, gap, value = np.zeros(len(y)), 0.0, 0.0
    for i in range(len(y)):
        if penalties[i] > 0:
            alpha, shortfall = y[i] * beta[i], 1 - y[i] * f[i]
            slack = alpha / penalties[i]
            excess[i] = max(shortfall - slack, 0.0 if alpha == 0 else -np.inf)
            gap += penalties[i] * (max(shortfall, 0.0) - slack) ** 2 / 2 - alpha * min(shortfall, 0.0)
            value += alpha * (1 + shortfall - slack) / 2
    return excess, gap, value
