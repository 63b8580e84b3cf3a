"""The dual of certificate.py on kernel rows, by SMO on one block of violators after another."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from svmbench.linalg.cache import KernelCache
from svmbench.linalg.jit import jit
from svmbench.solvers.certificate import primal_value, relative_gap
from svmbench.solvers.kernel import smo
from svmbench.solvers.ranking import spread_of

BLOCK = 512
SHRINK = 0.1  # a block is left once its worst violation has fallen to this share
STEPS = 4 * BLOCK
NEWTON_WORK = 8 * STEPS * BLOCK  # for a block on which SMO has stalled
AT_BOUND = 1 - 1e-9  # of its bound: a row that only rounding has left free must not set the bias
STEP_OVERHEAD = 400_000  # of one block's round trip through Python, in kernel entries


@dataclass
class Dual:
    """β and f = Kβ. The kernel is scaleᵢ scaleⱼ Kᵢⱼ, and f is kept without its own row's scale."""

    cache: KernelCache
    y: np.ndarray
    bounds: np.ndarray  # zero for a held-out row, whose f is then its prediction
    scale: np.ndarray
    has_bias: bool
    beta: np.ndarray
    f: np.ndarray
    work: float = 0.0
    steps: int = 0
    updates: int = 0  # kernel rows added to f
    newest: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    def take(self, index: np.ndarray, cache: KernelCache) -> "Dual":
        """The problem over some rows, with the others held still."""
        y, bounds, scale, beta, f = (
            part[index] for part in (self.y, self.bounds, self.scale, self.beta, self.f)
        )
        part = Dual(cache, y, bounds, scale, self.has_bias, beta, f)
        part.measure()
        return part

    def measure(self) -> None:
        """Find the bias, the residuals, the dual value and the absolute gap."""
        self.residuals, self.bias, squared_norm, total = _residuals(
            self.y, self.bounds, self.scale, self.beta, self.f, self.has_bias
        )
        primal, self.stretch = primal_value(self.y, self.bounds, self.beta, self.residuals, squared_norm)
        self.value = total - squared_norm / 2
        self.gap = abs(primal - self.value)
        self.work += 20 * len(self.y)

    @property
    def relative_gap(self) -> float:
        return relative_gap(abs(self.value) + self.gap, abs(self.value))

    def gap_within(self, errors: np.ndarray) -> float:
        """The largest relative gap that these errors in the margins could hide."""
        doubt = abs(self.beta) @ errors
        squared_norm = self.beta @ (self.y - self.residuals)
        primal, _ = primal_value(
            self.y, self.bounds, self.beta, self.residuals + self.y * errors, squared_norm + doubt
        )
        return max(self.relative_gap, relative_gap(primal, self.value - doubt / 2))

    def spread(self) -> float:
        return spread_of((self.y - self.residuals)[self.bounds > 0])

    def active(self, near: float) -> np.ndarray:
        """A mask of the rows that are free, or violate their bound's condition, or nearly do."""
        slack, size = self.y * self.residuals, abs(self.beta)
        return ((size > 0) | (slack > -near)) & ((size < self.bounds) | (slack < near)) & (self.bounds > 0)

    def assign(self, index: np.ndarray, beta: np.ndarray) -> None:
        change = beta - self.beta[index]
        moved = np.flatnonzero(change)
        self.beta[index] = beta
        self.work += self.cache.add(index[moved], (change * self.scale[index])[moved], self.f)
        self.updates += len(moved)
        self.measure()

    def step(self, matrix_of: Callable[[np.ndarray], np.ndarray]) -> bool:
        """Improve one block. False if nothing could be moved."""
        index = self._next_block()
        K, y, bounds, beta = matrix_of(index), self.y[index], self.bounds[index], self.beta[index]
        if not self.has_bias:
            _scale_block(K, self.scale[index])
        move = smo.move_pairs if self.has_bias else smo.move_singles
        low, high = np.minimum(y * bounds, 0), np.maximum(y * bounds, 0)
        residuals = self.residuals[index].astype(K.dtype)
        steps = move(K, residuals, beta, low, high, SHRINK, STEPS)
        if steps == STEPS and K.dtype == float:
            smo.move_free_rows(K, residuals, beta, low, high, self.has_bias, NEWTON_WORK)
            self.work += NEWTON_WORK / 4
        self.steps += steps
        self.work += len(index) * (2 * steps + 8 * len(index)) + STEP_OVERHEAD
        self.assign(index, beta)
        return steps > 0

    def _next_block(self) -> np.ndarray:
        """The worst violators in each direction, and the last block's newcomers, which damps zigzags."""
        movable = self.bounds > 0
        if np.count_nonzero(movable) <= BLOCK:
            return np.flatnonzero(movable)
        kept = self.newest[
            (self.beta[self.newest] != 0) & (abs(self.beta[self.newest]) < self.bounds[self.newest])
        ]
        kept = kept[: BLOCK // 2]
        self.newest = _violators(
            self.y, self.bounds, self.beta, self.residuals, kept, (BLOCK - len(kept)) // 2
        )
        return np.sort(np.r_[kept, self.newest])


@jit
def _residuals(
    y: np.ndarray, bounds: np.ndarray, scale: np.ndarray, beta: np.ndarray, f: np.ndarray, has_bias: bool
) -> tuple[np.ndarray, float, float, float]:
    r, bias = y - scale * f, 0.0
    if has_bias:
        total, weight = 0.0, 0.0
        for i in range(len(y)):
            free = bounds[i] if (beta[i] != 0) & (abs(beta[i]) < AT_BOUND * bounds[i]) else 0.0
            total, weight = total + free * r[i], weight + free
        bias = total / weight if weight > 0 else _middle(y, bounds, beta, r)
    squared_norm, total = 0.0, 0.0
    for i in range(len(y)):
        r[i] -= bias
        squared_norm += beta[i] * (y[i] - r[i])
        total += beta[i] * y[i]
    return r, bias, squared_norm, total


@jit
def _middle(y: np.ndarray, bounds: np.ndarray, beta: np.ndarray, r: np.ndarray) -> float:
    """With no free row, the bias lies between the residuals of the rows that may rise and that may fall."""
    below, above = -np.inf, np.inf
    for i in range(len(y)):
        if beta[i] < max(AT_BOUND * y[i] * bounds[i], 0):
            below = max(below, r[i])
        if beta[i] > min(AT_BOUND * y[i] * bounds[i], 0):
            above = min(above, r[i])
    if below == -np.inf or above == np.inf:
        return below if above == np.inf else above
    return (below + above) / 2


@jit
def _violators(
    y: np.ndarray, bounds: np.ndarray, beta: np.ndarray, r: np.ndarray, taken: np.ndarray, count: int
) -> np.ndarray:
    """The `count` rows that most want to rise, and the `count` that most want to fall."""
    open_rows, scores = bounds > 0, np.empty(len(y))
    open_rows[taken] = False
    chosen, found = np.empty(2 * count, dtype=np.int64), 0
    candidates = np.empty(len(y), dtype=np.int64)
    for sign in (1.0, -1.0):
        for i in range(len(y)):
            may_move = open_rows[i] & (sign * beta[i] < max(sign * y[i] * bounds[i], 0.0))
            scores[i] = sign * r[i] if may_move else -np.inf
        # The cut-off of a sample leaves few rows to sort.
        stride = max(1, min(count // 16, len(y) // (8 * count)))
        sample = scores[::stride]
        rank = max(len(sample) - 2 * count // stride, 0)
        cut, listed = max(np.partition(sample, rank)[rank], -1e300), 0
        for i in range(len(y)):
            candidates[listed] = i
            listed += scores[i] >= cut
        best = candidates[:listed]
        if listed > count:
            best = best[np.argpartition(-scores[best], count)[:count]]
        open_rows[best] = False
        chosen[found : found + len(best)] = best
        found += len(best)
    return chosen[:found]


@jit
def _scale_block(K: np.ndarray, scale: np.ndarray) -> None:
    for i in range(len(scale)):
        for j in range(len(scale)):
            entry = K[i, j] * scale[i] * scale[j]
            K[i, j] = entry if abs(entry) > 1e-25 else 0.0  # denormals are slow
