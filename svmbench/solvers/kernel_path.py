"""The hinge problem in a kernel's space, along a path of C, on rows shared by every fold and every C."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmbench.solvers.cache import KernelCache
from svmbench.solvers.islands import islands
from svmbench.solvers.kernels import Kernel
from svmbench.solvers.newton import P
from svmbench.solvers.rows import Rows
from svmbench.solvers.solution import TOLERANCE, Solution
from svmbench.solvers.working_set import BLOCK, Dual

# Caps on the work for one C, in passes over the kernel matrix. Small problems get the work of a larger one.
CAPPED_PASSES, UNCAPPED_PASSES = P("KCAP", 3), 300
SMALLEST_PASS = 1e8
DOUBLE_UP_TO = 1024  # rows, up to which the matrix is kept in float64
ACTIVE_SHARE = 0.25  # of the memory, for the matrix of the active rows
NEAR = P("NEAR", 0.1)  # the distance from the margin within which a row counts as active
PROBES = 16
RENT = P("RENT", 2)


class KernelPath:
    """With a `scale`, the kernel is scaleᵢ scaleⱼ k(xᵢ, xⱼ) and there is no bias; without, the bias is free."""

    def __init__(self, kernel: Kernel, rows: Rows, memory: float, scale: np.ndarray | None = None) -> None:
        self.kernel, self.memory, self.has_bias = kernel, memory, scale is None
        count = rows.shape[0]
        self.order, edges = islands(rows, kernel.reach if count > DOUBLE_UP_TO else np.inf)
        self.rows = rows if len(edges) == 2 else rows.take(self.order)
        self.scale = np.ones(count) if scale is None else scale[self.order]
        self._open_cache(edges, float if count <= DOUBLE_UP_TO else np.float32)

    def _open_cache(self, edges: np.ndarray, dtype: Any) -> None:
        self.cache = KernelCache.of_kernel(self.kernel, self.rows, edges, dtype, (1 - ACTIVE_SHARE) * self.memory)

    def solve(
        self,
        y: np.ndarray,
        weights: np.ndarray,
        Cs: Sequence[float],
        *,
        tolerance: float = TOLERANCE,
        capped: bool = False,
    ) -> list[Solution]:
        """Each solution's coefficients are its β, and its decisions cover the rows of zero weight too."""
        y, weights, back = y[self.order], weights[self.order], np.argsort(self.order)
        dual = Dual(self.cache, y, weights, self.scale, self.has_bias, np.zeros(len(y)), np.zeros(len(y)))
        # Rows far from every island's edge still cost a step each, so a pass is never counted as less than this.
        one_pass = max(np.maximum(self.cache.length, 20 * BLOCK)[weights > 0].sum(), SMALLEST_PASS)
        work = (CAPPED_PASSES if capped else UNCAPPED_PASSES) * one_pass
        solutions, self.repeats = {}, 0.0
        for C in sorted(set(Cs)):
            steps, stop = dual.steps, dual.work + work
            self._ascend(dual, self._enter(dual, C * weights), tolerance, stop)
            while dual.work < stop and self._correct_rounding(dual, tolerance, thorough=not capped):
                self._ascend(dual, None, 0.8 * tolerance, stop)
            gap, t = _relative_gap(dual), dual.stretch
            decisions = t * (dual.scale * dual.f + dual.bias)
            solutions[C] = Solution(
                t * dual.beta[back], gap, gap <= tolerance, dual.steps - steps, "smo", t * dual.bias, decisions[back]
            )
        return [solutions[C] for C in Cs]

    def _enter(self, dual: Dual, bounds: np.ndarray) -> np.ndarray | None:
        """Move to larger bounds with β scaled, which costs no kernel row. Returns the rows likely to move."""
        active = None
        if dual.beta.any():
            active = _active(dual, 3 * NEAR)
            size, ratio = abs(dual.beta), bounds.max() / dual.bounds.max()
            held = size >= dual.bounds
            if size[held].sum() > P("HELD", 0.3) * size.sum():
                dual.beta = np.where(held, dual.y * bounds, ratio * dual.beta)
                dual.f *= ratio
        dual.bounds = bounds
        dual.measure()
        return active

    def _ascend(self, dual: Dual, active: np.ndarray | None, tolerance: float, stop: float) -> None:
        """Step on all rows, or on the active rows alone once the same rows keep coming back."""
        updates, moving = dual.updates, True
        while _relative_gap(dual) > tolerance and dual.work < stop and moving:
            active = _active(dual, NEAR) if active is None else active
            count = np.count_nonzero(active)
            dual.cache.make_room(active)
            repeats = max(self.repeats, (dual.updates - updates) / max(count, 1))
            if BLOCK < len(active) and 2 * count < len(active) and repeats > RENT:
                moving = self._ascend_active(dual, np.flatnonzero(active), tolerance, stop) or dual.step()
            else:
                moving = dual.step()
            active = None
        if dual.updates > updates:
            self.repeats = (dual.updates - updates) / max(count, 1) / 2

    def _ascend_active(self, dual: Dual, index: np.ndarray, tolerance: float, stop: float) -> bool:
        part = dual.take(index, ACTIVE_SHARE * self.memory)
        part.measure()
        start, floor = part.value, P("FLOOR", 0.01) * dual.gap
        while part.gap > max(0.7 * tolerance * abs(dual.value), floor) and dual.work + part.work < stop:
            if not part.step():
                break
        dual.work += part.work + dual.cache.length[index].sum()
        dual.steps, dual.updates = dual.steps + part.steps, dual.updates + part.updates
        dual.assign(index, part.beta)
        return part.steps > 0

    def _correct_rounding(self, dual: Dual, tolerance: float, thorough: bool) -> bool:
        """Recompute in float64 the margins on which the gap rests. True if that calls for more steps.

        Unless `thorough`, a few probes come first, and nothing more is done if their error cannot matter.
        """
        if dual.cache.store.dtype == float or _relative_gap(dual) > tolerance:
            return False
        support = np.flatnonzero(dual.beta)
        vectors, coefficients = self.rows.take(support), (dual.beta * dual.scale)[support, None]
        probes = support[:: -(-len(support) // PROBES)]
        entries = np.empty((len(support), len(probes)))
        self.kernel.against(self.rows.take(probes), float)(vectors, entries)
        error = abs(dual.scale[probes] * (coefficients[:, 0] @ entries - dual.f[probes])).max()
        on_margin = (dual.bounds > 0) & (abs(dual.residuals) <= 10 * error)
        at_stake = min(dual.bounds[on_margin].sum() / abs(dual.value), 8)
        if error < 0.02 and error * at_stake < (0.01 if thorough else 0.1) * tolerance:
            return False
        doubtful = np.flatnonzero(_active(dual, 10 * error))
        if error >= 0.02:
            self._open_cache(np.array([0, len(dual.y)]), float)
            dual.cache, doubtful = self.cache, np.arange(len(dual.y))
        dual.f[doubtful] = self.kernel.sums(self.rows.take(doubtful), vectors, coefficients)[:, 0]
        dual.work += len(doubtful) * len(support)
        dual.measure()
        return _relative_gap(dual) > tolerance


def _relative_gap(dual: Dual) -> float:
    return dual.gap / (abs(dual.value) + dual.gap)


def _active(dual: Dual, near: float) -> np.ndarray:
    """The rows that are free, or violate their bound's condition, or nearly do."""
    slack, size = dual.y * dual.residuals, abs(dual.beta)
    return ((size > 0) | (slack > -near)) & ((size < dual.bounds) | (slack < near)) & (dual.bounds > 0)
