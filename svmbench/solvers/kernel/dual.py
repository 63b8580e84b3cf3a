"""The dual of problem.py on kernel rows, improved on one block of violators after another.

A violator is a row whose residual points to an end of its box that its β has not reached. Taking hundreds at
a time follows Wen, Shi, Li, He and Chen, "ThunderSVM" (JMLR 19, 2018). Work is counted in kernel entries.
"""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np

from svmbench.linalg.cache import KernelCache
from svmbench.linalg.jit import jit
from svmbench.linalg.lazy_matrix import whole
from svmbench.solvers.kernel import smo
from svmbench.solvers.problem import may_move, primal_value, relative_gap, toll, worsened
from svmbench.solvers.ranking import TIGHTEST, is_noise, spread_of

# These were set by timing the grids of docs/performance.md.
BLOCK = 512  # rows; their matrix takes 1 MB in float32, and so stays in a core's own cache
SHRINK = 0.1  # a block is left once its worst violation has fallen to this share
STEPS_A_ROW = 4  # of a block
NEWTON_WORK = 8 * STEPS_A_ROW * BLOCK**2  # for a block on which SMO has stalled
STEP_OVERHEAD = 400_000  # of one block's round trip through Python
MOSTLY_HELD = 0.15  # the share of support rows at a bound, above which a larger C starts from a scaled β

AT_BOUND = 1 - 1e-9  # of its bound: a row that only rounding has left free must not set the bias


class Dual:
    """β and f = Kβ. A held-out row has an empty box, so its f is its prediction.

    With a `scale`, the kernel is scaleᵢ scaleⱼ Kᵢⱼ, f is kept without its own row's scale, and there is no
    bias. Without one, the bias is free.
    """

    name = "smo"
    PER_ROW: tuple[str, ...] = ("targets", "low", "high", "scale", "beta", "f")

    def __init__(
        self, cache: KernelCache, targets: np.ndarray, scale: np.ndarray | None, tube: float
    ) -> None:
        self.cache = cache
        self.targets = targets
        self.tube = tube
        self.free_bias = scale is None
        self.scale = np.ones(len(targets)) if scale is None else scale
        self.low, self.high, self.beta, self.f = np.zeros((4, len(targets)))
        self.block = BLOCK
        self.work = 0.0
        self.steps = 0
        self.last_step = np.inf
        self.updates = 0  # kernel rows added to f
        self.newest = np.zeros(0, dtype=np.int64)

    def take(self, index: np.ndarray, cache: KernelCache) -> Self:
        """The problem over some rows, with the others held still."""
        part = copy.copy(self)
        for name in self.PER_ROW:
            setattr(part, name, getattr(self, name)[index])
        part.cache = cache
        part.last_step = self.last_step - self.steps
        part.work = part.steps = part.updates = 0
        part.newest = self.newest[:0]
        part.measure()
        return part

    def enter(self, low: np.ndarray, high: np.ndarray, total: float) -> None:
        """Move to a larger box."""
        raise_box(self.beta, self.f, self.low, self.high, low, high, 1.0, total != 0)
        if total and not self.beta.any():
            self.assign(np.arange(len(low)), filled(high if total > 0 else low, total))
        self.measure()

    def measure(self) -> None:
        """Find the bias, the residuals, the dual value and the absolute gap."""
        self.residuals, self.bias, self.squared_norm, self.value, self.bias_term = measured(
            self.box, self.scale, self.beta, self.f, self.free_bias
        )
        primal, self.stretch = primal_value(self.box, self.beta, self.residuals, self.squared_norm)
        self.gap = abs(primal + self.stretch * self.bias_term - self.value)
        self.work += 20 * len(self.beta)

    @property
    def box(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        return self.targets, self.low, self.high, self.tube

    @property
    def relative_gap(self) -> float:
        return relative_gap(abs(self.value) + self.gap, abs(self.value))

    def gap_within(self, errors: np.ndarray) -> float:
        """The largest relative gap that these errors in the decision values could hide."""
        doubt = abs(self.beta) @ errors
        worst = worsened(self.box, self.residuals, errors)
        primal, stretch = primal_value(self.box, self.beta, worst, self.squared_norm + doubt)
        return max(self.relative_gap, relative_gap(primal + stretch * self.bias_term, self.value - doubt / 2))

    def spread(self) -> float:
        decisions = (self.scale * self.f + self.bias)[self.high > self.low]
        return spread_of(decisions, np.zeros(len(decisions)))

    def is_constant(self, value: float) -> bool:
        """Whether a constant decision value is no worse, and the present ones only add noise to it."""
        if not (value and self.free_bias and is_noise(self.relative_gap, self.spread())):
            return False
        primal, _ = primal_value(self.box, self.beta, self.targets - value, 0.0)
        return primal <= (self.value + self.gap) * (1 + TIGHTEST)

    def active(self, near: float) -> np.ndarray:
        """A mask of the rows that are free, or are violators, or nearly are."""
        return _active(self.box, self.beta, self.residuals, near)

    def violation(self) -> float:
        """How far a typical free row's residual is from where it belongs."""
        free = (self.low < self.beta) & (self.beta < self.high) & (self.beta != 0)
        return abs(abs(self.residuals[free]) - self.tube).mean() if free.any() else np.inf

    def assign(self, index: np.ndarray, beta: np.ndarray) -> None:
        change = beta - self.beta[index]
        moved = np.flatnonzero(change)
        self.beta[index] = beta
        self.work += self.cache.add(index[moved], (change * self.scale[index])[moved], self.f)
        self.updates += len(moved)
        self.measure()

    def step(self, matrix_of: Callable[[np.ndarray], np.ndarray]) -> bool:
        """Improve one block. False if nothing could be moved."""
        allowed = int(min(STEPS_A_ROW * self.block, self.last_step - self.steps))
        if not allowed:
            return False
        index = self._next_block()
        K = self._adjusted(matrix_of(index), index)
        block = K, self.residuals[index].astype(K.dtype), self.beta[index], self.low[index], self.high[index]
        if self.free_bias:
            steps, _ = smo.move_pairs(
                whole(K), *block[1:], self.tube, SHRINK, allowed * (len(K) + 150.0), 1.0
            )
        else:
            steps = smo.move_singles(*block, self.tube, SHRINK, allowed)
        if steps == STEPS_A_ROW * self.block and K.dtype == float:
            smo.move_free_rows(*block, self.tube, self.free_bias, NEWTON_WORK)
            self.work += NEWTON_WORK / 4
        self.steps += steps
        self.work += len(index) * (2 * steps + 8 * len(index)) + STEP_OVERHEAD
        self.assign(index, block[2])
        return steps > 0

    def _adjusted(self, K: np.ndarray, index: np.ndarray) -> np.ndarray:
        """A block of the cached matrix, as the dual's own."""
        if not self.free_bias:
            _scale_block(K, self.scale[index])
        return K

    def _next_block(self) -> np.ndarray:
        """The worst violators in each direction, and the last block's newcomers, which damps zigzags."""
        movable = self.high > self.low
        if np.count_nonzero(movable) <= self.block:
            return np.flatnonzero(movable)
        beta = self.beta[self.newest]
        free = (self.low[self.newest] < beta) & (beta < self.high[self.newest]) & (beta != 0)
        kept = self.newest[free][: self.block // 2]
        self.newest = _violators(self.box, self.beta, self.residuals, kept, (self.block - len(kept)) // 2)
        return np.sort(np.r_[kept, self.newest])


@jit
def lowering(sizes: np.ndarray, total: float) -> float:
    """How far to lower all targets where Σβ is held away from zero. That moves the bias and nothing else.

    One class that surrounds the origin has the optimum w = 0, and no gap is small beside an objective of 0.
    This adds a millionth of the objective that rows of these sizes would have if they all pointed one way.
    """
    return 1e-6 / 2 * total * sizes.mean() ** 2 if total else 0.0


@jit
def filled(ends: np.ndarray, total: float) -> np.ndarray:
    """The β that has this sum by taking the first rows to their ends."""
    beta = np.zeros(len(ends))
    for i in range(len(ends)):
        beta[i] = ends[i] if abs(ends[i]) < abs(total) else total
        total -= beta[i]
    return beta


@jit
def raise_box(
    beta: np.ndarray,
    f: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    new_low: np.ndarray,
    new_high: np.ndarray,
    C: float,
    always_grow: bool,
) -> None:
    """Move to C times a new box. If many rows are held by their bounds, β grows too, which costs no row."""
    held = support = 0
    ratio = 1.0
    for i in range(len(beta)):
        if beta[i] != 0:
            support += 1
            held += not low[i] < beta[i] < high[i]
            ratio = C * (new_high[i] - new_low[i]) / (high[i] - low[i])
    if not (always_grow or held > MOSTLY_HELD * support):
        ratio = 1.0
    for i in range(len(beta)):
        at_bound = ratio != 1 and not low[i] < beta[i] < high[i]
        low[i], high[i] = C * new_low[i], C * new_high[i]
        beta[i] = min(max((1 + at_bound) * ratio * beta[i], low[i]), high[i])
        f[i] *= ratio


@jit
def measured(
    box: tuple, scale: np.ndarray, beta: np.ndarray, f: np.ndarray, free_bias: bool
) -> tuple[np.ndarray, float, float, float, float]:
    """The residuals, the bias, ‖w‖², the dual value, and the bias times Σβ."""
    targets, _, _, tube = box
    r = targets - scale * f
    bias = _bias(box, beta, r) if free_bias else 0.0
    squared_norm = gain = total = 0.0
    for i in range(len(r)):
        r[i] -= bias
        squared_norm += beta[i] * scale[i] * f[i]
        gain += beta[i] * targets[i] - tube * abs(beta[i])
        total += beta[i]
    return r, bias, squared_norm, gain - squared_norm / 2, bias * total


@jit
def _bias(box: tuple, beta: np.ndarray, r: np.ndarray) -> float:
    """The free rows' mean residual. With none, midway between the rows that may rise and that may fall."""
    _, low, high, tube = box
    total = weight = 0.0
    for i in range(len(r)):
        free = (AT_BOUND * low[i] < beta[i]) & (beta[i] < AT_BOUND * high[i]) & (beta[i] != 0)
        total += (high[i] - low[i]) * free * (r[i] - np.copysign(tube, beta[i]))
        weight += (high[i] - low[i]) * free
    if weight > 0:
        return total / weight
    below = -np.inf
    above = np.inf
    for i in range(len(r)):
        if beta[i] < AT_BOUND * high[i]:
            below = max(below, r[i] - toll(beta[i], high[i], tube))
        if beta[i] > AT_BOUND * low[i]:
            above = min(above, r[i] + toll(-beta[i], -low[i], tube))
    if below == -np.inf or above == np.inf:
        return below if above == np.inf else above
    return (below + above) / 2


@jit
def _active(box: tuple, beta: np.ndarray, r: np.ndarray, near: float) -> np.ndarray:
    _, low, high, tube = box
    mask = np.empty(len(r), np.bool_)
    for i in range(len(r)):
        mask[i] = may_move(beta[i], r[i], low[i], high[i], tube, near)
    return mask


@jit
def _violators(box: tuple, beta: np.ndarray, r: np.ndarray, taken: np.ndarray, count: int) -> np.ndarray:
    """The `count` rows that most want to rise, and the `count` that most want to fall."""
    _, low, high, tube = box
    open_rows = np.ones(len(r), dtype=np.bool_)
    open_rows[taken] = False
    scores = np.empty(len(r))
    candidates = np.empty(len(r), dtype=np.int64)
    chosen = np.empty(2 * count, dtype=np.int64)
    found = 0
    for sign, ends in ((1.0, high), (-1.0, low)):
        for i in range(len(r)):
            gain = sign * r[i] - toll(sign * beta[i], sign * ends[i], tube)
            scores[i] = gain if open_rows[i] & (sign * beta[i] < sign * ends[i]) else -np.inf
        # A sample gives a cut-off that about twice `count` rows pass, so that few are left to sort.
        stride = max(1, min(count // 16, len(r) // (8 * count)))
        sample = scores[::stride]
        rank = max(len(sample) - 2 * count // stride, 0)
        cut = max(np.partition(sample, rank)[rank], -1e300)
        listed = 0
        for i in range(len(r)):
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
