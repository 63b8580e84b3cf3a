"""Sequential minimal optimisation on a block of the kernel matrix that fits in the processor's cache.

Maximise rᵀΔ − ε Σ|βᵢ + Δᵢ| − ½ ΔᵀKΔ over low ≤ β + Δ ≤ high. With Σ Δ = 0 a step moves a pair, chosen by the
second-order rule of Fan, Chen and Lin (JMLR 6, 2005); without it, a step moves the one coordinate that gains
most. A row with no bounds at all is outside the sum that ε multiplies.
"""

import numpy as np
from scipy.linalg import lapack

from svmbench.linalg.jit import inlined, jit
from svmbench.linalg.lazy_matrix import LazyMatrix, compute_row
from svmbench.solvers.problem import settled, toll

MOST_ROWS = 4096  # a row's number takes 12 of a key's 32 bits, which leaves its score three digits
FLAT = 1e-12  # stands in for a curvature that is zero or negative, so that the step runs to a bound


@inlined
def _key(score: float, k: int) -> np.int32:
    """An integer that sorts as the score does, with k in its low bits. Max vectorises; argmax does not."""
    bits = np.float32(score).view(np.int32)
    ordered = np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))
    return np.int32((ordered & -MOST_ROWS) | k)


@inlined
def _tolls(beta: float, low: float, high: float, tube: float) -> tuple[float, float]:
    """Of rising, and of falling."""
    tube = tube if high < np.inf else 0.0
    return toll(beta, high, tube), toll(-beta, -low, tube)


@jit
def move_pairs(
    K: LazyMatrix,
    r: np.ndarray,
    beta: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    tube: float,
    shrink: float,
    work: float,
    relaxation: float,
) -> tuple[int, float]:
    """Step until the worst violation has fallen by `shrink`, or `work` is spent. Changes r and β.

    A step is `relaxation` times the best one. Any factor below 2 still gains, and one above 1 damps zigzags.
    Returns the steps taken and the work done, counted as the entries of one step or of one kernel row.
    """
    kind = r.dtype.type
    count = len(r)
    zero = kind(0)
    flat = kind(FLAT)
    store = K.store
    slots = K.slots
    diagonal = K.diagonal
    size = kind(1)  # keeps the gains of a huge K within the range of the keys
    rise_toll, fall_toll = np.empty(count, r.dtype), np.empty(count, r.dtype)
    for k in range(count):
        size = max(size, diagonal[k])
        rise_toll[k], fall_toll[k] = _tolls(beta[k], low[k], high[k], tube)
    step_cost = count + 150.0
    row_cost = count * (2 + len(K.columns) / 4)
    best = np.int32(-(2**31))
    for k in range(count):
        best = max(best, _key(r[k] - rise_toll[k], k))
    steps = 0
    spent = 0.0
    enough = zero
    while spent < work:
        i = int(best & (MOST_ROWS - 1))
        if slots[i] < 0:
            compute_row(K, i)
            spent += row_cost
        first = np.uint64(slots[i])
        top = r[i] - rise_toll[i]
        own = diagonal[i]
        best = np.int32(0)
        worst = np.int32(0)
        for k in range(count):
            violation = max(top - r[k] - fall_toll[k], zero)
            bend = max(own + diagonal[k] - store[first, k] - store[first, k], flat)
            best = max(best, _key(size * violation * violation / bend, k))
            worst = max(worst, np.float32(violation).view(np.int32))
        j = int(best & (MOST_ROWS - 1))
        violation = np.int32(worst).view(np.float32)
        if steps == 0:
            enough = kind(shrink * violation)
        if violation <= enough or best < MOST_ROWS:
            break
        if slots[j] < 0:
            compute_row(K, j)
            spent += row_cost
        # Where the toll changes at zero, a step stops there.
        ceiling = 0.0 if rise_toll[i] < 0 else high[i]
        floor = 0.0 if fall_toll[j] < 0 else low[j]
        rise = ceiling - beta[i]
        fall = beta[j] - floor
        curvature = max(own + diagonal[j] - 2 * store[first, j], FLAT)
        moved = min(relaxation * (top - r[j] - fall_toll[j]) / curvature, rise, fall)
        beta[i] = ceiling if moved == rise else beta[i] + moved
        beta[j] = floor if moved == fall else beta[j] - moved
        for k in (i, j):
            rise_toll[k], fall_toll[k] = _tolls(beta[k], low[k], high[k], tube)
        second = np.uint64(slots[j])
        length = kind(moved)
        best = np.int32(-(2**31))
        for k in range(count):
            # Only differences of r matter, and the keys are sharpest near zero.
            r[k] -= length * (store[first, k] - store[second, k]) + top
            best = max(best, _key(r[k] - rise_toll[k], k))
        steps += 1
        spent += step_cost
    return steps, spent


@jit
def move_singles(
    K: np.ndarray,
    r: np.ndarray,
    beta: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    tube: float,
    shrink: float,
    steps: int,
) -> int:
    """As `move_pairs`, where there is no bias and so no equality to keep."""
    kind = K.dtype.type
    count = len(r)
    zero = kind(0)
    diagonal = np.maximum(np.diag(K), FLAT)
    reach = np.sqrt(diagonal.max() / diagonal).astype(K.dtype)
    rise_toll, fall_toll = np.empty(count, K.dtype), np.empty(count, K.dtype)
    for k in range(count):
        rise_toll[k], fall_toll[k] = _tolls(beta[k], low[k], high[k], tube)
    i = 0
    length = zero
    enough = 0.0
    for step in range(steps):
        row = K[i]
        best = np.int32(0)
        for k in range(count):
            r[k] -= length * row[k]
            best = max(best, _key(reach[k] * max(r[k] - rise_toll[k], -r[k] - fall_toll[k]), k))
        i = int(best & (MOST_ROWS - 1))
        violation = max(r[i] - rise_toll[i], -r[i] - fall_toll[i])
        if step == 0:
            enough = shrink * violation
        if violation <= enough or best < MOST_ROWS:
            return step
        own = np.float64(K[i, i])
        moved = settled(beta[i] + (r[i] - tube) / own, beta[i] + (r[i] + tube) / own, low[i], high[i])
        length = kind(moved - beta[i])
        beta[i] = moved
        rise_toll[i], fall_toll[i] = _tolls(moved, low[i], high[i], tube)
    return steps


def move_free_rows(
    K: np.ndarray,
    r: np.ndarray,
    beta: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    tube: float,
    has_bias: bool,
    work: float,
) -> None:
    """Newton steps on the free rows, each until one meets its bound. They end the zigzags of a flat K."""
    if tube:  # each β keeps to its side of zero
        r = r - tube * np.sign(beta)
        low = low * (beta < 0)
        high = high * (beta > 0)
    while work > 0 and len(free := np.flatnonzero((low < beta) & (beta < high))) > has_bias:
        block = K[np.ix_(free, free)]
        ridge = 1e-12 * np.trace(block) * np.eye(len(free))
        _, solved, failed = lapack.dposv(block + ridge, np.c_[r[free], np.ones(len(free))])
        if failed:
            return
        direction, level = solved.T
        if has_bias:
            direction = direction - level * direction.sum() / level.sum()
            direction -= direction.mean()
        rise = r[free] @ direction
        bend = direction @ block @ direction
        if not rise > 0:
            return
        ends = np.where(direction > 0, high[free], low[free])
        with np.errstate(divide="ignore"):
            room = abs((ends - beta[free]) / direction)
        length = min(room.min(), rise / bend if bend > 0 else np.inf)
        beta[free] = np.where(room <= length, ends, beta[free] + length * direction)
        r -= length * direction @ K[free]
        if length < room.min():
            return
        work -= len(free) ** 3 / 20 + 200_000
