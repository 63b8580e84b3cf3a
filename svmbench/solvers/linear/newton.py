"""The semismooth Newton augmented Lagrangian method, for the problem of certificate.py.

Around a dual point β, with a step σ and row weights v, let a(w) = clip(β + σ v (y − Xw)) to β's box.
Newton steps solve w = Xᵀa(w); then β ← a and σ grows. Only the free rows, those that are not clipped,
enter the Newton matrix, and only the rows near them are visited between two passes over all rows.
"""

import copy

import numpy as np

from svmbench.linalg.jit import jit
from svmbench.linalg.rows import Rows
from svmbench.solvers.certificate import Certificate
from svmbench.solvers.linear.curvature import STEP_OVERHEAD, Curvature

# σ is set through a width: the span of margins over which a typical row is free.
WIDEST = 0.2
NARROWING = 3.0  # at most, from one σ to the next
SOLVED = 10.0  # a σ is left once the Newton gap is below this many times the smoothing gap
STEPS_BETWEEN_PASSES = 8
MOST_STEPS = 2000  # for one C; by then rounding is in the way
ALIGNED = 1e-16  # ½‖w − Σ βᵢxᵢ‖² as a share of the objective, at which the two agree to eight digits
ALIGNING_STEPS = 20
WORTH_SHRINKING = 300_000  # the cost of a pass, above which a working set pays


class Point:
    """w and a(w), on all rows or on a working set. Rows outside a working set keep their a."""

    PER_ROW = ("index", "y", "bounds", "weights", "centre", "a", "residuals")

    def __init__(
        self,
        rows: Rows,
        y: np.ndarray,
        weights: np.ndarray,
        C: float,
        beta: np.ndarray,
        w: np.ndarray,
        free_bias: bool,
    ) -> None:
        self.free_bias = free_bias
        self.rows, self.y, self.weights, self.bounds = rows, y, weights, C * weights
        self.index = np.arange(len(y))
        self.centre, self.a, self.combined = beta.copy(), beta.copy(), w.copy()
        self.w, self.residuals = w.copy(), y - rows.dot(w)
        self.sigma, self.free, self.lately_free = 1.0, self.index[:0], self.index[:0]

    def take(self, index: np.ndarray) -> "Point":
        part = copy.copy(self)
        part.rows, part.w, part.combined = self.rows.take(index), self.w.copy(), self.combined.copy()
        for name in self.PER_ROW:
            setattr(part, name, getattr(self, name)[index])
        part.free, part.lately_free = (
            np.searchsorted(index, self.free),
            np.searchsorted(index, self.lately_free),
        )
        return part

    def project(self) -> None:
        """Bring a up to date, with the two parts of the gap: the one that σ leaves, and ½‖w − Xᵀa‖²."""
        change, self.free, self.smoothing_gap = _project(self.state(), self.a)
        self.combined += self.rows.combine(change)
        self.gradient = self.combined - self.w
        if self.free_bias:
            # Nothing pulls a free bias to zero. Its 1 in the Newton matrix only damps its steps.
            self.gradient[-1] = self.combined[-1]
        self.newton_gap = self.gradient @ self.gradient / 2

    def wants_larger_sigma(self, allowed: float) -> bool:
        return self.smoothing_gap > 0.9 * allowed and self.newton_gap <= SOLVED * self.smoothing_gap

    def model(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows to treat as free in the next step, and the gradient if they are.

        A new σ or C clips many rows that will soon be free again, and Newton steps would win them back a
        few at a time. So the first step takes them to be free still.
        """
        if not len(self.lately_free):
            return self.free, self.gradient
        kept, excess = self.lately_free, np.zeros(len(self.y))
        excess[kept] = (
            self.centre[kept] + self.sigma * self.weights[kept] * self.residuals[kept] - self.a[kept]
        )
        excess[self.free] = 0
        return np.union1d(self.free, kept), self.gradient + self.rows.combine(excess)

    def move(self, direction: np.ndarray, slopes: np.ndarray) -> float:
        """Go to the least point along a direction, given its product with each row."""
        length = _line_search(self.state(), self.a, slopes, self.gradient @ direction, direction @ direction)
        self.w += length * direction
        self.residuals -= length * slopes
        self.lately_free = self.index[:0]
        self.project()
        return length

    def state(self) -> tuple:
        return self.y, self.bounds, self.weights, self.centre, self.residuals, self.sigma


class Newton:
    """Solves for one C after another, each from the last one's solution."""

    def __init__(self, start: Point, idle: np.ndarray) -> None:
        """`idle` is the part of β, at C = 1, that has no effect on w."""
        self.point, self.idle_share = start, idle / start.weights
        self.curvature = Curvature(start.rows, start.weights)
        self.steps, self.typical, self.width = 0, 1.0, WIDEST
        self.movement = self.trend = np.full(len(idle), np.inf)  # of each margin: lately, and over a C

    def solve(self, certificate: Certificate, tolerance: float, work: float) -> None:
        point, stop = self.point, self.curvature.work + work
        start, last_step = point.residuals.copy(), self.steps + MOST_STEPS
        centre, self.typical = _carry_over(
            point.a, self.idle_share, point.bounds, certificate.bounds, point.weights
        )
        point.bounds, self.movement = certificate.bounds, self.trend
        self._recentre(centre, min(WIDEST, NARROWING**2 * self.width))
        while certificate.offer(point.w, point.residuals, point.a, point.combined) > tolerance:
            if self.curvature.work > stop or self.steps > last_step:
                break
            allowed = tolerance * certificate.primal
            if point.wants_larger_sigma(allowed):
                # The smoothing gap falls a little faster than the width. Aim at half of what is allowed.
                narrowing = min((2 * point.smoothing_gap / allowed) ** 0.7, NARROWING)
                self._recentre(point.a.copy(), self.width / narrowing)
            self._approach(allowed, stop)
        self.trend = start - point.residuals

    def aligned(self, certificate: Certificate, tolerance: float, work: float) -> Certificate:
        """The certificate of a point at which w and Σ βᵢxᵢ agree, for a caller who needs both."""
        point, stop = self.point, self.curvature.work + work
        for tighter in (tolerance / 4, tolerance / 16, tolerance / 64):
            for _ in range(ALIGNING_STEPS):
                if point.newton_gap <= ALIGNED * certificate.primal:
                    break
                self._step(point)
            aligned = copy.copy(certificate)
            aligned.primal = np.inf
            if aligned.offer(point.w, point.residuals, point.a, point.combined) <= tolerance:
                return aligned
            self.solve(certificate, tighter, stop - self.curvature.work)
        return certificate

    def _recentre(self, centre: np.ndarray, width: float) -> None:
        point = self.point
        point.centre, point.sigma, self.width = centre, self.typical / width, width
        point.lately_free = point.free
        point.project()

    def _approach(self, allowed: float, stop: float) -> None:
        """Take Newton steps on the rows that may change their state, and then bring in the others."""
        point, near = self.point, self.point.index
        if point.rows.cost > WORTH_SHRINKING:
            near = _near(point.state(), self.movement, self.width, point.lately_free)
        if 2 * len(near) > len(point.y):
            self.movement = self._step(point)
            return
        part = point.take(near)
        self.curvature.work += part.rows.cost
        for _ in range(STEPS_BETWEEN_PASSES):
            self._step(part)
            solved = part.newton_gap + part.smoothing_gap <= 0.95 * allowed
            if solved or part.wants_larger_sigma(allowed) or self.curvature.work > stop:
                break
        direction = part.w - point.w
        self.movement = point.rows.dot(direction)
        point.move(direction, self.movement)
        self.curvature.work += point.rows.cost

    def _step(self, point: Point) -> np.ndarray:
        free, gradient = point.model()
        direction = self.curvature.solve(point.index[free], point.sigma, gradient)
        slopes = point.rows.dot(direction)
        self.steps += 1
        self.curvature.work += point.rows.cost + 10 * len(slopes) + 5 * STEP_OVERHEAD
        return point.move(direction, slopes) * slopes


@jit
def _carry_over(
    a: np.ndarray, idle_share: np.ndarray, old: np.ndarray, new: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, float]:
    """β for new bounds, and its typical size, its idle part aside.

    The more of it was held by its bounds, the more it grows.
    """
    held, total, support, busy = 0.0, 0.0, 0.0, a - idle_share * old
    for i in range(len(a)):
        total += abs(busy[i])
        held += abs(busy[i]) * (abs(a[i]) >= old[i])
        support += weights[i] * (busy[i] != 0)
    if total == 0:
        return idle_share * new, new[0] / weights[0]
    ratio = new[0] / old[0]
    growth = min(ratio, ratio ** min(1.0, 2 * held / total))
    centre = np.where(np.abs(a) >= old, np.sign(a) * new, growth * busy + idle_share * new)
    return centre, growth * total / support


@jit
def _project(state: tuple, a: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    y, bounds, weights, centre, residuals, sigma = state
    change, gap = np.empty(len(y)), 0.0
    for i in range(len(y)):
        alpha = min(max(y[i] * (centre[i] + sigma * weights[i] * residuals[i]), 0.0), bounds[i])
        change[i], a[i] = y[i] * alpha - a[i], y[i] * alpha
        gap += bounds[i] * max(y[i] * residuals[i], 0.0) - a[i] * residuals[i]
    free, count = np.empty(len(y), dtype=np.int64), 0
    for i in range(len(y)):
        free[count] = i
        count += (a[i] != 0) & (abs(a[i]) < bounds[i])
    return change, free[:count], gap


@jit
def _line_search(
    state: tuple, a: np.ndarray, slopes: np.ndarray, descent: float, squared_length: float
) -> float:
    """The root of the derivative along the direction, which is piecewise linear and rising."""
    y, bounds, weights, centre, residuals, sigma = state
    if descent <= 0:
        return 0.0
    low, high = 0.0, descent / squared_length
    t = min(1.0, high)
    for _ in range(60):
        derivative, bend = t * squared_length - descent, squared_length
        for i in range(len(y)):
            wanted = y[i] * (centre[i] + sigma * weights[i] * (residuals[i] - t * slopes[i]))
            alpha = min(max(wanted, 0.0), bounds[i])
            derivative -= (y[i] * alpha - a[i]) * slopes[i]
            bend += sigma * weights[i] * slopes[i] * slopes[i] if alpha == wanted else 0.0
        if abs(derivative) <= 1e-3 * descent:
            break
        low, high = (t, high) if derivative < 0 else (low, t)
        t -= derivative / bend
        if not low < t < high:
            t = (low + high) / 2 if low > 0 else high / 8
    return t


@jit
def _near(state: tuple, movement: np.ndarray, least: float, kept: np.ndarray) -> np.ndarray:
    """The rows that are free, or would be if their margins moved as far again as they lately did."""
    y, bounds, weights, centre, residuals, sigma = state
    typical = np.abs(movement).mean() + least
    radius = np.abs(movement) + typical
    radius[kept] = np.inf
    near, count = np.empty(len(y), dtype=np.int64), 0
    for i in range(len(y)):
        step = sigma * weights[i]
        wanted = y[i] * (centre[i] + step * residuals[i])
        near[count] = i
        count += max(-wanted, wanted - bounds[i]) <= step * radius[i]
    return near[:count]
