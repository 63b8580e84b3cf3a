"""The hinge problem in a kernel's space, along a path of C, on rows shared by every fold and every C."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from svmbench.linalg.cache import KernelCache
from svmbench.linalg.islands import islands
from svmbench.linalg.kernels import Kernel
from svmbench.linalg.rows import Rows
from svmbench.solvers.certificate import EPSILON
from svmbench.solvers.kernel.working_set import BLOCK, Dual
from svmbench.solvers.ranking import TIGHTEST, is_noise, tighten
from svmbench.solvers.solution import Budget, Solution, refuse_overflow

# Caps on the work for one C, in passes over the kernel matrix. Small problems get the work of a larger one.
CAPPED_PASSES, UNCAPPED_PASSES = 40, 4000
SMALLEST_PASS = 1e7
RANKING_PASSES = 300  # for one C, beyond its tolerance
DOUBLE_UP_TO = 1024  # rows, up to which the matrix is kept in float64
ACTIVE_SHARE = 0.25  # of the memory, for the matrix of the active rows
NEAR = 0.1  # the distance from the margin within which a row counts as active
READ_COST = 0.3  # of one cached entry, in sparse multiplications
PROBES = 16
HOPELESS_ERROR = 0.02  # in a margin; float32 is given up beyond it


class KernelPath:
    """With a `scale`, the kernel is scaleᵢ scaleⱼ k(xᵢ, xⱼ) and has no bias; without, the bias is free."""

    def __init__(self, kernel: Kernel, rows: Rows, memory: float, scale: np.ndarray | None = None) -> None:
        self.kernel, self.memory, self.has_bias = kernel, memory, scale is None
        count = rows.shape[0]
        self.order, edges = islands(rows, kernel.reach if count > DOUBLE_UP_TO else np.inf)
        self.rows = rows if len(edges) == 2 else rows.take(self.order)
        self.scale = np.ones(count) if scale is None else scale[self.order]
        longest, largest = rows.take(np.array([rows.squared_norms().argmax()])), np.empty((1, 1))
        with np.errstate(all="ignore"):
            kernel.against(longest, float)(longest, largest)
        refuse_overflow(abs(largest[0, 0]), longest.squared_norms()[0])
        self.sizes = self.scale * kernel.sizes(self.rows)
        self._open_cache(edges, float if count <= DOUBLE_UP_TO or abs(largest[0, 0]) > 1e12 else np.float32)

    def _open_cache(self, edges: np.ndarray, dtype: Any) -> None:
        self.cache = KernelCache.of_kernel(
            self.kernel, self.rows, edges, dtype, (1 - ACTIVE_SHARE) * self.memory
        )
        # Up to this many entries of a row are quicker to compute afresh than to pick out of the cached row.
        self.few = READ_COST * self.cache.length.mean() / self.kernel.cost(self.rows)

    def solve(
        self, y: np.ndarray, weights: np.ndarray, Cs: Sequence[float], budget: Budget
    ) -> list[Solution]:
        """Each solution's coefficients are its β, and its decisions cover the rows of zero weight too."""
        tolerance, capped, ranked = budget
        y, weights, back = y[self.order], weights[self.order], np.argsort(self.order)
        dual = Dual(self.cache, y, weights, self.scale, self.has_bias, np.zeros(len(y)), np.zeros(len(y)))
        # However short a row is, it costs its share of a block's steps.
        one_pass = max(np.maximum(self.cache.length, 4 * BLOCK)[weights > 0].sum(), SMALLEST_PASS)
        work = (CAPPED_PASSES if capped else UNCAPPED_PASSES) * one_pass
        final = len(Cs) == 1 and not capped
        solutions, self.repeats = {}, 0.0
        for C in sorted(set(Cs)):
            steps, stop = dual.steps, dual.work + work
            gap = self._solve_to(dual, _enter(dual, C * weights), final, stop, tolerance, tolerance)
            if ranked:
                stop = min(stop, dual.work + RANKING_PASSES * one_pass)
                tighten(
                    gap, tolerance, dual.spread, partial(self._solve_to, dual, None, final, stop, tolerance)
                )
            solutions[C] = self._solution(dual, back, tolerance, dual.steps - steps)
        return [solutions[C] for C in Cs]

    def _solve_to(
        self, dual: Dual, active: np.ndarray | None, final: bool, stop: float, usual: float, tolerance: float
    ) -> float:
        """Margins must be sharper by as much as the tolerance is below the `usual` one."""
        self.repeats = self._ascend(dual, active, self.repeats, tolerance, stop)
        hopeless = HOPELESS_ERROR * tolerance / usual
        while dual.work < stop and self._correct_rounding(dual, tolerance, final, hopeless):
            self._ascend(dual, None, self.repeats, 0.8 * tolerance, stop)
        return dual.relative_gap

    def _solution(self, dual: Dual, back: np.ndarray, tolerance: float, steps: int) -> Solution:
        t = dual.stretch
        beta, bias, decisions = t * dual.beta, t * dual.bias, t * (dual.scale * dual.f + dual.bias)
        # A margin is a sum of terms βⱼ k(xᵢ, xⱼ), each rounded. The primal and the dual both rest on margins.
        errors = EPSILON * self.sizes * (abs(dual.beta) @ self.sizes)
        gap = dual.gap_within(errors)
        if self.has_bias and is_noise(gap, dual.spread()):
            side = 1.0 if dual.y @ dual.bounds > 0 else -1.0
            if dual.bounds @ (1 - side * dual.y) <= (dual.value + dual.gap) * (1 + TIGHTEST):
                beta, bias, decisions = np.zeros(len(beta)), side, np.full(len(beta), side)
        return Solution(beta[back], gap, gap <= tolerance, steps, "smo", bias, decisions[back])

    def _ascend(
        self, dual: Dual, active: np.ndarray | None, repeats: float, tolerance: float, stop: float
    ) -> float:
        """Step on all rows, or on the active rows alone once the same rows keep coming back.

        `repeats` is how often an active row is expected to be updated. The figure for the next C is returned.
        """
        updates, total, seen, moving = dual.updates, len(dual.y), 0.0, True
        if not dual.beta.any() and total > 16 * BLOCK:
            # The first violators are arbitrary, and most would get a long row for nothing. The rows come
            # shuffled, so a solved sample is a far better guide.
            self._ascend_among(dual, np.flatnonzero(dual.bounds)[::16], tolerance, stop)
        while dual.relative_gap > tolerance and dual.work < stop and moving:
            active = dual.active(NEAR) if active is None else active
            index = np.flatnonzero(active)
            dual.cache.make_room(active)
            apart = total > max(BLOCK, 2 * len(index)) and max(repeats, seen) > 2
            moving = (apart and self._ascend_among(dual, index, tolerance, stop)) or dual.step(self._block)
            active, seen = None, (dual.updates - updates) / max(len(index), 1)
        return seen / 2

    def _ascend_among(self, dual: Dual, index: np.ndarray, tolerance: float, stop: float) -> bool:
        """Solve over some rows, whose kernel rows among themselves are short, then update the others."""
        part = dual.take(index, self._cache_of(index))
        enough = min(max(0.7 * tolerance * abs(dual.value), part.gap / 10), part.gap / 2)
        while part.gap > enough and dual.work + part.work < stop and part.step(part.cache.block):
            pass
        dual.work += part.work + 6 * part.cache.length.sum()
        dual.steps, dual.updates = dual.steps + part.steps, dual.updates + part.updates
        dual.assign(index, part.beta)
        return part.steps > 0

    def _cache_of(self, index: np.ndarray) -> KernelCache:
        cache, size = self.cache, ACTIVE_SHARE * self.memory
        if len(index) * cache.length.mean() > self.few * len(cache.length):
            return cache.subset(index, size)
        edges = np.searchsorted(index, cache.edges)
        return KernelCache.of_kernel(self.kernel, self.rows.take(index), edges, cache.store.dtype, size)

    def _block(self, index: np.ndarray) -> np.ndarray:
        if len(index) > self.few:
            return self.cache.block(index)
        rows, K = self.rows.take(index), np.empty((len(index), len(index)), self.cache.store.dtype)
        self.kernel.against(rows, K.dtype)(rows, K)
        return K

    def _correct_rounding(self, dual: Dual, tolerance: float, final: bool, hopeless: float) -> bool:
        """Recompute in float64 the margins on which the gap rests. True if that calls for more steps.

        A few probes come first, and nothing more is done if their error could not move the gap by a tenth
        of the tolerance, or a hundredth in a final fit.
        """
        if dual.cache.store.dtype == float or not dual.beta.any():
            return False
        support = np.flatnonzero(dual.beta)
        vectors, coefficients = self.rows.take(support), (dual.beta * dual.scale)[support, None]
        probes = support[:: -(-len(support) // PROBES)]
        entries = np.empty((len(support), len(probes)))
        self.kernel.against(self.rows.take(probes), float)(vectors, entries)
        error = abs(dual.scale[probes] * (coefficients[:, 0] @ entries - dual.f[probes])).max()
        on_margin = abs(dual.residuals) <= 10 * error
        at_stake = min(dual.bounds[on_margin].sum() / abs(dual.value), 8)  # stretching w costs about this
        if error < hopeless and error * at_stake < (0.01 if final else 0.1) * tolerance:
            return False
        doubtful = np.flatnonzero(dual.active(10 * error))
        if not error < hopeless:
            self._open_cache(np.array([0, len(dual.y)]), float)
            dual.cache, doubtful = self.cache, np.arange(len(dual.y))
        dual.f[doubtful] = self.kernel.sums(self.rows.take(doubtful), vectors, coefficients)[:, 0]
        dual.work += len(doubtful) * len(support)
        dual.measure()
        return dual.relative_gap > tolerance


def _enter(dual: Dual, bounds: np.ndarray) -> np.ndarray | None:
    """Move to larger bounds, and return the rows that are likely to move.

    If many rows are held by their bounds, β grows with them, which costs no kernel row.
    """
    active, size = None, abs(dual.beta)
    if size.any():
        active, held, ratio = dual.active(3 * NEAR), size >= dual.bounds, bounds.max() / dual.bounds.max()
        if np.count_nonzero(size[held]) > 0.15 * np.count_nonzero(size):
            dual.beta = np.where(held, dual.y * bounds, np.clip(ratio * dual.beta, -bounds, bounds))
            dual.f *= ratio
    dual.bounds = bounds
    dual.measure()
    return active
