"""The dual of problem.py along a path of C, on kernel rows that every fold and every C share.

Each C starts from the last one's β (DeCoste and Wagstaff, "Alpha seeding for support vector machines",
KDD 2000). Once the same rows keep moving, they are solved among themselves, as in the shrinking of Joachims,
"Making large-scale SVM learning practical" (1999). Those are called the active rows.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from svmbench.linalg.cache import KernelCache
from svmbench.linalg.islands import islands
from svmbench.linalg.kernels import Gaussian, Kernel
from svmbench.linalg.products import suits_blas
from svmbench.linalg.rows import Rows
from svmbench.linalg.threads import blas_on_one_thread, even_slices
from svmbench.solvers.budget import RANKING, Budget
from svmbench.solvers.kernel.dual import BLOCK, Dual, lowering
from svmbench.solvers.kernel.factored import Factored
from svmbench.solvers.problem import Problem, Solution, can_stretch, refuse_overflow
from svmbench.solvers.ranking import tighten

# These were set by timing the grids of docs/performance.md.
SEARCH_PASSES = 40  # over the kernel matrix, for each C of a search
SMALLEST_PASS = 1e7  # a smaller problem is allowed the work of one this large
DOUBLE_UP_TO = 1024  # rows, up to which the matrix is kept in float64
ACTIVE_SHARE = 0.25  # of the memory, for the matrix of the active rows
NEAR = 0.1  # the residual within which a row counts as active
READ_COST = 0.3  # of one cached entry, in sparse multiplications

# A regression's residuals may all be small, so its rows are near within this many typical violations. Of 2, 5
# and no such limit, 2 was the quickest or level on two sets of 7,000 and 8,000 rows.
NEAR_VIOLATIONS = 2

# Steps a row, after which a regression's blocks are doubled. That saved a fifth of the time of hard fits on
# three sets, and cost easy ones more.
HARD_STEPS = 4
PROBES = 16  # rows whose float32 decision values are checked in float64
HOPELESS_ERROR = 0.02  # in a decision value, a fifth of NEAR; float32 is given up beyond it


class KernelPath:
    """With a `scale`, the kernel is scaleᵢ scaleⱼ k(xᵢ, xⱼ) and has no bias; without, the bias is free."""

    def __init__(
        self,
        kernel: Kernel,
        rows: Rows,
        memory: float,
        scale: np.ndarray | None = None,
        dual: type[Dual] = Dual,
        shrinking: bool = True,
    ) -> None:
        n_rows = rows.shape[0]
        self.kernel = kernel
        self.memory = memory
        self.dual_kind = dual
        self.shrinking = shrinking
        self.order, edges = islands(rows, kernel.reach if n_rows > DOUBLE_UP_TO else np.inf)
        self.place = np.argsort(self.order)  # where each given row went
        self.rows = rows if len(edges) == 2 else rows.take(self.order)
        self.scale = None if scale is None else scale[self.order]
        with np.errstate(all="ignore"):
            self.sizes = kernel.sizes(self.rows)
            refuse_overflow(self.sizes.max() ** 2, rows.squared_norms().max())
        self.edges = edges
        self.dtype: Any = float if n_rows <= DOUBLE_UP_TO or self.sizes.max() > 1e6 else np.float32
        self._open_cache(edges, self.dtype)

    @blas_on_one_thread()
    def solve(self, problem: Problem, Cs: Sequence[float], budget: Budget) -> list[Solution]:
        """A solution's decisions cover the rows outside the problem too."""
        if problem.total and self.kernel.slope != 0:  # w may cancel to nothing, and leave only the rounding
            self.dtype = float
        if self.cache.store.dtype != self.dtype:  # an earlier problem gave float32 up
            self._open_cache(self.edges, self.dtype)
        box = np.zeros((3, len(self.order)))
        box[:, self.place[problem.rows]] = problem.targets, problem.low, problem.high
        targets, low, high = box
        lowered = lowering(self.sizes, float(min(Cs) * problem.total))
        dual = self.dual_kind(self.cache, targets - lowered, self.scale, float(problem.tube))
        # However short a row is, it costs its share of a block's steps.
        work = SEARCH_PASSES * max(np.maximum(self.cache.length, 4 * BLOCK)[high > low].sum(), SMALLEST_PASS)
        self.repeats = 0.0
        self.final = len(Cs) == 1 and not budget.capped
        # A sweep uses its rows again. And timings may choose the batches only where that changes no bit.
        self.cache.patient = self.final and isinstance(self.kernel, Gaussian) and not suits_blas(self.rows)
        factored = Factored(self.kernel, self.rows, replace(problem, rows=self.place[problem.rows]))
        may_factor = problem.is_two_sided and self.scale is None and budget.iterations == np.inf
        solutions = {}
        for C in sorted(set(Cs)):
            steps = dual.steps
            dual.last_step = steps + budget.iterations
            stop = dual.work + budget.work(work)
            likely = dual.active(3 * NEAR) if dual.beta.any() else None
            dual.enter(C * low, C * high, C * problem.total)
            if may_factor and dual.work + factored.patience < stop:
                self._ascend(dual, likely, budget.tolerance, dual.work + factored.patience)
                if dual.relative_gap > budget.tolerance:
                    self._restart(dual, factored.beta(C, budget.tolerance))
                likely = None
            gap = self._solve_to(dual, likely, stop, budget.tolerance, budget.tolerance)
            if budget.ranked:
                stop = min(stop, dual.work + RANKING * work)
                tighten(
                    gap,
                    budget.tolerance,
                    dual.spread,
                    partial(self._solve_to, dual, None, stop, budget.tolerance),
                )
            solutions[C] = self._solution(dual, problem, budget.tolerance, dual.steps - steps, lowered)
        return [solutions[C] for C in Cs]

    def _solution(
        self, dual: Dual, problem: Problem, tolerance: float, steps: int, lowered: float
    ) -> Solution:
        # A decision value is a sum of terms βⱼ k(xᵢ, xⱼ), each of which is rounded.
        sizes = self.sizes * dual.scale
        gap = dual.gap_within(np.finfo(float).eps * sizes * (abs(dual.beta) @ sizes))
        stretch = dual.stretch
        bias = dual.stretch * dual.bias + lowered
        if dual.is_constant(problem.constant):
            stretch = 0.0
            bias = problem.constant
        beta = stretch * dual.beta[self.place[problem.rows]]
        decisions = (stretch * dual.scale * dual.f + bias)[self.place]
        return Solution(None, gap, gap <= tolerance, steps, dual.name, bias, problem.rows, beta, decisions)

    def _restart(self, dual: Dual, beta: np.ndarray) -> None:
        """Go on in float64 from another β, whose large terms cancel."""
        if dual.cache.store.dtype != float:
            self._open_cache(np.array([0, len(beta)]), float)
            dual.cache = self.cache
        dual.beta[:] = dual.f[:] = 0
        dual.assign(np.arange(len(beta)), beta)

    def _open_cache(self, edges: np.ndarray, dtype: Any) -> None:
        size = (1 - ACTIVE_SHARE) * self.memory
        self.cache = KernelCache.of_kernel(self.kernel, self.rows, edges, dtype, size)
        # Up to this many entries of a row are quicker to compute afresh than to pick out of the cached row.
        self.few = READ_COST * self.cache.length.mean() / self.kernel.cost(self.rows)

    def _solve_to(
        self, dual: Dual, active: np.ndarray | None, stop: float, usual: float, tolerance: float
    ) -> float:
        """Decision values must be sharper by as much as the tolerance is below the `usual` one."""
        self._ascend(dual, active, tolerance, stop)
        hopeless = HOPELESS_ERROR * tolerance / usual
        while dual.work < stop and self._correct_rounding(dual, tolerance, hopeless):
            if dual.steps >= dual.last_step:
                break
            self._ascend(dual, None, 0.8 * tolerance, stop)  # with room for the next correction
        return dual.relative_gap

    def _ascend(self, dual: Dual, active: np.ndarray | None, tolerance: float, stop: float) -> None:
        """Step on all rows, or on the active rows alone once each is updated over twice, on average.

        `self.repeats` carries half of that average over to the next C.
        """
        updates = dual.updates
        n_rows = len(dual.beta)
        seen = 0.0
        moving = True
        regresses = (dual.low < 0).any() and ((dual.low < 0) == (dual.high > 0)).all()
        if not dual.beta.any() and n_rows > 16 * BLOCK:
            # The first violators are arbitrary, and most would get a long row for nothing. The rows come
            # shuffled, so a solved sample is a far better guide.
            self._ascend_among(dual, np.flatnonzero(dual.high > dual.low)[::16], tolerance, stop)
        while dual.relative_gap > tolerance and dual.work < stop and moving:
            if regresses and dual.steps > HARD_STEPS * n_rows:
                dual.block = 2 * BLOCK
            if active is None:
                active = dual.active(min(NEAR, NEAR_VIOLATIONS * dual.violation()) if regresses else NEAR)
            index = np.flatnonzero(active)
            dual.cache.make_room(active)
            apart = self.shrinking and n_rows > max(BLOCK, 2 * len(index)) and max(self.repeats, seen) > 2
            moving = (apart and self._ascend_among(dual, index, tolerance, stop)) or dual.step(self._block)
            active = None
            seen = (dual.updates - updates) / max(len(index), 1)
        self.repeats = seen / 2

    def _ascend_among(self, dual: Dual, index: np.ndarray, tolerance: float, stop: float) -> bool:
        """Solve over some rows, whose kernel rows among themselves are short, then update the others."""
        part = dual.take(index, self._cache_of(index))
        # Other rows will join, so stop at a tenth of the gap, or somewhat below what is allowed.
        enough = min(max(0.7 * tolerance * abs(dual.value), part.gap / 10), part.gap / 2)
        while part.gap > enough and dual.work + part.work < stop and part.step(part.cache.block):
            pass
        dual.work += part.work + 6 * part.cache.length.sum()
        dual.steps += part.steps
        dual.updates += part.updates
        dual.assign(index, part.beta)
        return part.steps > 0

    def _cache_of(self, index: np.ndarray) -> KernelCache:
        cache = self.cache
        size = ACTIVE_SHARE * self.memory
        if len(index) * cache.length.mean() > self.few * len(cache.length):
            return cache.subset(index, size)
        edges = np.searchsorted(index, cache.edges)
        return KernelCache.of_kernel(self.kernel, self.rows.take(index), edges, cache.store.dtype, size)

    def _block(self, index: np.ndarray) -> np.ndarray:
        if len(index) > self.few:
            return self.cache.block(index)
        rows = self.rows.take(index)
        K = np.empty((len(index), len(index)), self.cache.store.dtype)
        self.kernel.against(rows, K.dtype)(rows, K)
        return K

    def _correct_rounding(self, dual: Dual, tolerance: float, hopeless: float) -> bool:
        """Recompute in float64 the decision values on which the gap rests. True if that calls for more steps.

        A few probes come first, and nothing more is done if their error could not move the gap by a tenth
        of the tolerance, or a hundredth in a final fit.
        """
        if dual.cache.store.dtype == float or not dual.beta.any():
            return False
        support = np.flatnonzero(dual.beta)
        coefficients = dual.beta * dual.scale
        probes = support[:: -(-len(support) // PROBES)]
        entries = np.empty((len(support), len(probes)))
        fill = self.kernel.against(self.rows.take(probes), float)
        for part in even_slices(len(support), self.rows.cost / 2**18):  # so as not to copy them all
            fill(self.rows.take(support[part]), entries[part])
        error = abs(dual.scale[probes] * (coefficients[support] @ entries - dual.f[probes])).max()
        # An error costs its rows' losses, or else about 8 times itself, by stretching w to cover it.
        on_edge = abs(abs(dual.residuals) - dual.tube) <= 10 * error
        at_stake = (dual.high - dual.low)[on_edge].sum() / abs(dual.value)
        at_stake = min(at_stake, 8) if can_stretch(dual.box) else at_stake
        if error < hopeless and error * at_stake < (0.01 if self.final else 0.1) * tolerance:
            return False
        doubtful = np.flatnonzero(dual.active(10 * error))
        if not error < hopeless:
            self._open_cache(np.array([0, len(dual.beta)]), float)
            dual.cache = self.cache
            doubtful = np.arange(len(dual.beta))
        sums = self.kernel.sums(
            self.rows.take(doubtful), self.rows.take(support), coefficients[support, None]
        )
        dual.f[doubtful] = sums[:, 0]
        dual.work += len(doubtful) * len(support)
        dual.measure()
        return dual.relative_gap > tolerance
