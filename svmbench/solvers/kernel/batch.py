"""Many small problems of problem.py, solved from start to finish in compiled code.

A pair among many classes takes less time to solve than a few calls from Python do. This is the plain SMO of
smo.py on all of a problem's rows, with the certificate of dual.py. A problem that stalls, or whose answer
rounding could touch, is reported as unsolved, and is left to the solvers that can handle that.

With no free bias, one more row is added, with φ = 0 and an unbounded β. It takes up the sum of the others,
so a step on a pair can also be a step on one row.
"""

from typing import NamedTuple

import numpy as np

from svmbench.linalg.jit import inlined, jit
from svmbench.linalg.lazy_matrix import LazyMatrix, Source, Sources, compute_row, open_matrix
from svmbench.solvers.budget import Budget
from svmbench.solvers.kernel.dual import filled, lowering, measured, raise_box
from svmbench.solvers.kernel.smo import MOST_ROWS, move_pairs
from svmbench.solvers.problem import Pack, can_stretch, may_move, primal_value
from svmbench.solvers.ranking import ranking_tolerance, spread_of

LARGEST = MOST_ROWS - 1  # rows of one problem
SOLVED, STALLED, ROUNDED = range(3)
SINGLE_DOWN_TO = 1e-4  # the tolerance below which float32's seven digits are not worth a try
# A regression's steps are lengthened, and the more once it has taken LATE_AFTER for each row. On 16 problems
# from four sets, 1.6 saved up to half the steps of the hard ones, and took up to thrice as many on easy ones.
EARLY, LATE, LATE_AFTER = 1.25, 1.6, 3


class Batch(NamedTuple):
    """Indexed by C, then by the problems' rows or by the problems."""

    beta: np.ndarray
    biases: np.ndarray
    gaps: np.ndarray
    steps: np.ndarray
    states: np.ndarray  # of each problem


def solve_batch(
    sources: Sources, scale: np.ndarray | None, pack: Pack, Cs: np.ndarray, budget: Budget, work: np.ndarray
) -> Batch:
    """`Cs` rise, and `scale` is as in dual.py. `work` caps each problem's work for each C, as in smo.py.

    Float32 comes first, and float64 where its rounding is in the way. Where w cannot be stretched, that is
    usual at large C, so float64 goes on from float32's answers. An unsolved problem has zeros.
    """
    sizes = np.diff(pack.starts)
    shape = len(Cs), len(sizes)
    states = np.where(sizes <= LARGEST, ROUNDED, STALLED)
    batch = Batch(np.zeros((len(Cs), len(pack.rows))), *np.zeros((3, *shape)), states)  # type: ignore[call-arg]
    arrays = (
        pack.starts,
        pack.rows,
        pack.targets,
        pack.low,
        pack.high,
        float(pack.total),
        float(pack.tube),
        work,
    )
    # A sum that is held away from zero makes the objective that much larger beside its rounding.
    single = budget.tolerance * max(abs(pack.total), 1) >= SINGLE_DOWN_TO
    for dtype in (np.float32, np.float64) if single else (np.float64,):
        if (states == ROUNDED).any():
            source, epsilon = sources.get(dtype)
            room = np.empty((min(sizes.max(), LARGEST) + 1) ** 2, dtype)
            limits = float(budget.tolerance), bool(budget.ranked), float(epsilon), float(budget.iterations)
            if epsilon < SINGLE_DOWN_TO:
                _solve_all(source, np.zeros(0) if scale is None else scale, arrays, Cs, limits, room, batch)
    return batch


@jit
def _solve_all(
    source: Source,
    scale: np.ndarray,
    problems: tuple,
    Cs: np.ndarray,
    limits: tuple,
    room: np.ndarray,
    batch: Batch,
) -> None:
    starts, rows, targets, low, high, total, tube, work = problems
    extra = int(len(scale) > 0)
    for p in range(len(starts) - 1):
        if batch.states[p] != ROUNDED:
            continue
        start = starts[p]
        stop = starts[p + 1]
        size = stop - start
        index = np.full(size + extra, rows[start])
        own_scale = np.zeros((size + 1) * extra, room.dtype)
        for j in range(size):
            index[j] = rows[start + j]
            if extra:
                own_scale[j] = scale[index[j]]
        K = open_matrix(source, index, own_scale, room)
        beta = np.zeros(size + extra)
        f = np.zeros(size + extra)
        lows = np.full(size + extra, -np.inf)
        highs = np.full(size + extra, np.inf)
        lowered = lowering(np.sqrt(np.abs(K.diagonal)), Cs[0] * total) if total else 0.0
        box = targets[start:stop] - lowered if total else targets[start:stop], lows[:size], highs[:size], tube
        resumed = room.itemsize == 8 and batch.beta[:, start:stop].any()
        batch.states[p] = SOLVED
        for c in range(len(Cs)):
            if resumed and batch.gaps[c, p] < np.inf:
                continue
            raise_box(beta[:size], f, box[1], box[2], low[start:stop], high[start:stop], Cs[c], total != 0)
            if resumed or (total and c == 0):
                before = beta[:size].copy()
                ends = highs if total > 0 else lows
                first = batch.beta[c, start:stop] if resumed else filled(ends, Cs[c] * total)
                for j in range(size):
                    beta[j] = first[j]
                _follow(K, before, beta, f)
            state, stretch, bias, gap, steps = _ascend(
                K, box, lows, highs, beta, f, limits, work[p], batch.steps[c, p]
            )
            if state != SOLVED:
                batch.states[p] = state
            if state == STALLED or (state == ROUNDED and (room.itemsize == 8 or can_stretch(box))):
                batch.beta[:, start:stop] = batch.biases[:, p] = batch.gaps[:, p] = batch.steps[:, p] = 0
                break
            batch.biases[c, p] = stretch * bias + lowered
            batch.gaps[c, p] = gap if state == SOLVED else np.inf
            batch.steps[c, p] = steps
            for j in range(size):
                batch.beta[c, start + j] = stretch * beta[j]


@jit
def _ascend(
    K: LazyMatrix,
    box: tuple,
    low: np.ndarray,
    high: np.ndarray,
    beta: np.ndarray,
    f: np.ndarray,
    limits: tuple,
    work: float,
    earlier_steps: float,
) -> tuple[int, float, float, float, int]:
    """Rounds of steps in the matrix's precision, with f and the gap in float64 between them."""
    tolerance, ranked, epsilon, most_steps = limits
    size = len(box[0])
    ones = np.ones(size)
    r = np.zeros(len(f), K.store.dtype)
    before = np.empty(len(f))
    steps = int(earlier_steps)
    moved = 1
    while True:
        residuals, bias, squared_norm, value, bias_term = measured(
            box, ones, beta[:size], f[:size], size == len(f)
        )
        primal, stretch = primal_value(box, beta[:size], residuals, squared_norm)
        primal += stretch * bias_term
        objective = max(abs(primal), abs(value), 1e-300)
        gap = abs(primal - value) / objective
        wanted = tolerance
        if ranked and gap <= tolerance:
            wanted = ranking_tolerance(tolerance, spread_of(f[:size] + bias, ones))
        if steps > most_steps:
            return STALLED, stretch, bias, gap, steps
        if gap <= wanted:
            doubt = _doubt(K.diagonal, box, beta, residuals, epsilon) / objective
            if gap + doubt <= wanted:
                return SOLVED, stretch, bias, gap + doubt, steps
            if not doubt < wanted / 2:
                return ROUNDED, stretch, bias, gap, steps
        if work <= 0 or not moved or not np.isfinite(gap):
            return STALLED, stretch, bias, gap, steps
        r[-1] = 0
        for j in range(size):
            r[j] = residuals[j]
        for j in range(len(f)):
            before[j] = beta[j]
        # The gap falls roughly as the worst violation does.
        shrink = min(max(4 * wanted / gap if steps == 0 else 0.7 * wanted / gap, 0.02), 0.5)
        regresses = low[0] < 0 < high[0]
        relaxation = 1.0 if not regresses else EARLY if steps < LATE_AFTER * size else LATE
        moved, spent = move_pairs(K, r, beta, low, high, box[3], shrink, work, relaxation)
        work -= spent
        steps += moved
        _follow(K, before[:size], beta, f)


@inlined
def _follow(K: LazyMatrix, before: np.ndarray, beta: np.ndarray, f: np.ndarray) -> None:
    """Bring f = Kβ up to date."""
    for i in range(len(before)):
        if beta[i] != before[i]:
            if K.slots[i] < 0:
                compute_row(K, i)
            change = beta[i] - before[i]
            line = K.store[K.slots[i]]
            for j in range(len(before)):
                f[j] += change * line[j]


@jit
def _doubt(
    diagonal: np.ndarray, box: tuple, beta: np.ndarray, residuals: np.ndarray, epsilon: float
) -> float:
    """How much of the gap the rounding of the entries could hide. Their errors add up as a random walk."""
    _, low, high, tube = box
    squares = largest = 0.0
    for j in range(len(residuals)):
        squares += beta[j] * beta[j] * abs(diagonal[j])
        largest = max(largest, abs(diagonal[j]))
    error = 2 * epsilon * np.sqrt(squares * largest)
    if not error < 0.02:
        return np.inf
    # An error costs the losses of the rows that may move, or else what stretching w to cover it costs.
    losses = total = 0.0
    for j in range(len(residuals)):
        losses += max(high[j], -low[j]) * may_move(beta[j], residuals[j], low[j], high[j], tube, 3 * error)
        total += abs(beta[j])
    return error * (min(losses, 3 * total) if can_stretch(box) else losses)
