"""The semismooth Newton augmented Lagrangian method, for the problem of problem.py.

After Niu, Wang, Tang, Wang and Chen, "A sparse semismooth Newton based augmented Lagrangian method for
large-scale support vector machines" (2019). Around a dual point called the centre, with a step σ and row
weights v, let

    a(w) = centre + σ v (t − Xw), drawn towards zero by up to σ v ε, and clipped to β's box.

Newton steps solve w = Xᵀa(w); then the centre moves to a, and σ grows. A row is free if it is neither clipped
nor zero. Only free rows enter the Newton matrix, and only rows near them are visited between two passes over
all rows.

The duality gap has two parts. The Newton gap, ½‖w − Xᵀa‖², falls with each step. The smoothing gap is what a
finite σ leaves, and falls as σ grows.
"""

import copy

import numpy as np

from svmbench.linalg.jit import jit
from svmbench.solvers.linear.certificate import Certificate
from svmbench.solvers.linear.curvature import STEP_OVERHEAD, Curvature
from svmbench.solvers.problem import loss, settled

# σ is set through a width: the span of residuals over which a typical row is free. These constants were set
# by timing the grids of docs/performance.md.
WIDEST = 0.2
NARROWING = 3.0  # at most, from one σ to the next
GAP_EXPONENT = 0.7  # the width needed goes roughly as this power of the smoothing gap
SOLVED = 10.0  # a σ is left once the Newton gap is below this many times the smoothing gap
STEPS_BETWEEN_PASSES = 8
WORTH_SHRINKING = 300_000  # the cost of a pass, above which a working set pays

MOST_STEPS = 2000  # for one C; by then rounding is in the way
ALIGNED = 1e-16  # the Newton gap, as a share of the objective, at which w and Xᵀa agree to eight digits
ALIGNING_STEPS = 20


class Point:
    """w and a(w), on all rows or on a working set. Rows outside a working set keep their a."""

    PER_ROW = ("index", "targets", "low", "high", "weights", "centre", "a", "residuals")

    def __init__(
        self, certificate: Certificate, weights: np.ndarray, beta: np.ndarray, w: np.ndarray
    ) -> None:
        self.rows = certificate.rows
        self.free_bias = certificate.free_bias
        self.targets, self.low, self.high, self.tube = certificate.box
        self.weights = weights
        self.index = np.arange(len(beta))
        self.centre = beta.copy()
        self.a = beta.copy()
        self.w = w.copy()
        self.combined = w.copy()  # Xᵀa
        self.residuals = self.targets - self.rows.dot(w)
        self.sigma = 1.0
        self.free = self.lately_free = self.index[:0]

    def take(self, index: np.ndarray) -> "Point":
        part = copy.copy(self)
        part.rows = self.rows.take(index)
        part.w = self.w.copy()
        part.combined = self.combined.copy()
        for name in self.PER_ROW:
            setattr(part, name, getattr(self, name)[index])
        part.free = np.searchsorted(index, self.free)
        part.lately_free = np.searchsorted(index, self.lately_free)
        return part

    def project(self) -> None:
        """Bring a up to date, with the gradient and the two parts of the gap."""
        change, self.free, self.smoothing_gap = _project(self.state(), self.a)
        self.combined += self.rows.combine(change)
        self.gradient = self.combined - self.w
        if self.free_bias:
            # Nothing pulls a free bias to zero. Its 1 in the Newton matrix only damps its steps.
            self.gradient[-1] = self.combined[-1]
        self.newton_gap = self.gradient @ self.gradient / 2

    def wants_larger_sigma(self, allowed: float) -> bool:
        return self.smoothing_gap > 0.9 * allowed and self.newton_gap <= SOLVED * self.smoothing_gap

    def next_system(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows to treat as free in the next step, and the gradient if they are.

        A new σ or C clips many rows that will soon be free again, and Newton steps would win them back a
        few at a time. So the first step takes them to be free still.
        """
        kept = self.lately_free
        if not len(kept):
            return self.free, self.gradient
        clipped = np.zeros(len(self.a))
        beyond_tube = self.residuals[kept] - self.tube * np.sign(self.centre[kept])
        clipped[kept] = self.centre[kept] + self.sigma * self.weights[kept] * beyond_tube - self.a[kept]
        clipped[self.free] = 0
        return np.union1d(self.free, kept), self.gradient + self.rows.combine(clipped)

    def move(self, direction: np.ndarray, slopes: np.ndarray) -> float:
        """Go to the least point along a direction, given its product with each row."""
        length = _line_search(self.state(), self.a, slopes, self.gradient @ direction, direction @ direction)
        self.w += length * direction
        self.residuals -= length * slopes
        self.lately_free = self.index[:0]
        self.project()
        return length

    def state(self) -> tuple:
        return self.low, self.high, self.weights, self.centre, self.residuals, self.sigma, self.tube


class Newton:
    """Solves for one C after another, each from the last one's solution."""

    def __init__(self, start: Point, idle: np.ndarray, C: float) -> None:
        """`idle` is the part of β, at C = 1, that cancels between equal rows and so has no effect on w."""
        self.point = start
        self.idle = idle
        self.C = C
        self.curvature = Curvature(start.rows, start.weights)
        self.steps = 0
        self.last_step = np.inf
        self.typical = 1.0  # the size of a support row's β, for each unit of its weight
        self.width = WIDEST
        self.movement = self.trend = np.full(len(idle), np.inf)  # of each residual: lately, and over a C

    def solve(self, certificate: Certificate, tolerance: float, work: float) -> None:
        point = self.point
        stop = self.curvature.work + work
        last_step = min(self.steps + MOST_STEPS, self.last_step - 1)
        start = point.residuals.copy()
        centre, self.typical = _carry_over(point.state(), point.a, self.idle, self.C, certificate.C)
        self.C = certificate.C
        _, point.low, point.high, _ = certificate.box
        self.movement = self.trend
        self._recentre(np.clip(centre, point.low, point.high), min(WIDEST, NARROWING**2 * self.width))
        while certificate.offer(point.w, point.residuals, point.a, point.combined) > tolerance:
            if self.curvature.work > stop or self.steps > last_step:
                break
            allowed = tolerance * certificate.primal
            if point.wants_larger_sigma(allowed):
                # Aim at a smoothing gap of half of what is allowed.
                narrowing = min((2 * point.smoothing_gap / allowed) ** GAP_EXPONENT, NARROWING)
                self._recentre(point.a.copy(), self.width / narrowing)
            self._approach(allowed, stop)
        self.trend = start - point.residuals

    def aligned(self, certificate: Certificate, tolerance: float, work: float) -> Certificate:
        """The certificate of a point at which w and Σ βᵢxᵢ agree, for a caller who needs both."""
        point = self.point
        stop = self.curvature.work + work
        for tighter in (tolerance / 4, tolerance / 16, tolerance / 64):
            for _ in range(ALIGNING_STEPS):
                if point.newton_gap <= ALIGNED * certificate.primal or self.steps >= self.last_step:
                    break
                self._step(point)
            aligned = copy.copy(certificate)
            aligned.primal = np.inf
            if aligned.offer(point.w, point.residuals, point.a, point.combined) <= tolerance:
                return aligned
            self.solve(certificate, tighter, stop - self.curvature.work)
        return certificate

    def _recentre(self, centre: np.ndarray, width: float) -> None:
        self.width = width
        self.point.centre = centre
        self.point.sigma = self.typical / width
        self.point.lately_free = self.point.free
        self.point.project()

    def _approach(self, allowed: float, stop: float) -> None:
        """Take Newton steps on the rows that may change their state, and then bring in the others."""
        point = self.point
        near = point.index
        if point.rows.cost > WORTH_SHRINKING:
            near = _near(point.state(), self.movement, self.width, point.lately_free)
        if 2 * len(near) > len(point.a):
            self.movement = self._step(point)
            return
        part = point.take(near)
        self.curvature.work += part.rows.cost
        for _ in range(int(min(STEPS_BETWEEN_PASSES, self.last_step - self.steps))):
            self._step(part)
            solved = part.newton_gap + part.smoothing_gap <= 0.95 * allowed
            if solved or part.wants_larger_sigma(allowed) or self.curvature.work > stop:
                break
        direction = part.w - point.w
        self.movement = point.rows.dot(direction)
        point.move(direction, self.movement)
        self.curvature.work += point.rows.cost

    def _step(self, point: Point) -> np.ndarray:
        """Returns how far each row's decision value moved."""
        free, gradient = point.next_system()
        direction = self.curvature.solve(point.index[free], point.sigma, gradient)
        slopes = point.rows.dot(direction)
        self.steps += 1
        self.curvature.work += point.rows.cost + 10 * len(slopes) + 5 * STEP_OVERHEAD
        return point.move(direction, slopes) * slopes


@jit
def _carry_over(
    state: tuple, a: np.ndarray, idle: np.ndarray, old: float, new: float
) -> tuple[np.ndarray, float]:
    """A guess at β as C goes from `old` to `new`, and the typical size of the part of it that makes up w.

    Rows at a bound follow that bound. The others grow too, and the more so the more of β is at its bounds.
    """
    low, high, weights = state[:3]
    busy = a - idle * old
    at_bound = (a != 0) & ((a <= low) | (a >= high))
    held = total = support = 0.0
    for i in range(len(a)):
        total += abs(busy[i])
        held += abs(busy[i]) * at_bound[i]
        support += weights[i] * (busy[i] != 0)
    if total == 0:
        return idle * new, new
    ratio = new / old
    growth = min(ratio, ratio ** min(1.0, 2 * held / total))
    return np.where(at_bound, 2 * ratio * a, growth * busy + idle * new), growth * total / support


@jit
def _project(state: tuple, a: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Update a in place. Returns its change, the free rows and the smoothing gap."""
    low, high, weights, centre, residuals, sigma, tube = state
    change = np.empty(len(a))
    gap = 0.0
    for i in range(len(a)):
        step = sigma * weights[i]
        wanted = centre[i] + step * residuals[i]
        clipped = settled(wanted - step * tube, wanted + step * tube, low[i], high[i])
        change[i] = clipped - a[i]
        a[i] = clipped
        gap += loss(residuals[i], low[i], high[i], tube) - clipped * residuals[i] + tube * abs(clipped)
    free = np.empty(len(a), dtype=np.int64)
    n_free = 0
    for i in range(len(a)):
        free[n_free] = i
        n_free += (low[i] < a[i]) & (a[i] < high[i]) & (a[i] != 0)
    return change, free[:n_free], gap


@jit
def _line_search(
    state: tuple, a: np.ndarray, slopes: np.ndarray, descent: float, squared_length: float
) -> float:
    """The root of the derivative along the direction, which is piecewise linear and rising."""
    low, high, weights, centre, residuals, sigma, tube = state
    if descent <= 0:
        return 0.0
    shortest = 0.0
    longest = descent / squared_length
    length = min(1.0, longest)
    for _ in range(60):
        derivative = length * squared_length - descent
        bend = squared_length
        for i in range(len(a)):
            step = sigma * weights[i]
            wanted = centre[i] + step * (residuals[i] - length * slopes[i])
            clipped = settled(wanted - step * tube, wanted + step * tube, low[i], high[i])
            free = (low[i] < clipped) & (clipped < high[i]) & (clipped != 0)
            derivative -= (clipped - a[i]) * slopes[i]
            bend += step * slopes[i] * slopes[i] if free else 0.0
        if abs(derivative) <= 1e-3 * descent:
            break
        shortest, longest = (length, longest) if derivative < 0 else (shortest, length)
        length -= derivative / bend
        if not shortest < length < longest:
            length = (shortest + longest) / 2 if shortest > 0 else longest / 8
    return length


@jit
def _near(state: tuple, movement: np.ndarray, least: float, kept: np.ndarray) -> np.ndarray:
    """The rows that are free, or would be if their residuals moved as far again as they lately did."""
    low, high, weights, centre, residuals, sigma, tube = state
    radius = np.abs(movement) + (np.abs(movement).mean() + least)
    radius[kept] = np.inf
    near = np.empty(len(low), dtype=np.int64)
    n_near = 0
    for i in range(len(low)):
        step = sigma * weights[i]
        wanted = centre[i] + step * residuals[i]
        near[n_near] = i
        past_tube = abs(wanted) - step * tube
        past_bound = past_tube - (high[i] if wanted > 0 else -low[i])
        n_near += max(-past_tube, past_bound) <= step * radius[i]
    return near[:n_near]
