"""The hinge problem of certificate.py along a path of C, by the solver that suits the rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmbench.linalg.duplicates import cancelling
from svmbench.linalg.rows import Rows, SparseRows
from svmbench.solvers.certificate import Certificate
from svmbench.solvers.linear.curvature import LARGEST_SCATTER
from svmbench.solvers.linear.dcd import Descent
from svmbench.solvers.linear.newton import Newton, Point
from svmbench.solvers.ranking import spread_of, tighten
from svmbench.solvers.solution import Budget, Solution

# Caps on a path's work, in passes over the rows for each C. Small problems get the work of a larger one.
CAPPED_PASSES, UNCAPPED_PASSES = 120, 30_000
RANKING_PASSES = 500  # for one C, beyond its tolerance
SMALLEST_PASS = 2e6
DESCENT_PASSES = 40  # before `auto` hands a slow descent over to Newton steps
LONGEST_STRIDE = 4.0  # between two values of C that Newton steps visit
PASSING_TOLERANCE = 0.03  # at a C that is visited only on the way to another


def hinge_path(
    rows: Rows,
    y: np.ndarray,
    weights: np.ndarray,
    Cs: Sequence[float],
    budget: Budget,
    *,
    solver: str = "auto",
    constant: np.ndarray | None = None,
    free_bias: bool = False,
    runs: np.ndarray | None = None,
) -> list[Solution]:
    """Minimise ½‖w‖² + C Σ weightᵢ max(0, 1 − yᵢ w·xᵢ) for each C, from the smallest up.

    y is ±1. Rows of zero weight take no part. Each solution's coefficients are its w. `constant` is the w
    of the best constant model. With `free_bias`, the last feature is a constant whose weight is not
    penalised, and a solution has its β too. `runs` marks equal rows, for speed.
    """
    runs = np.arange(len(y)) if runs is None else runs
    count, kept = len(y), np.flatnonzero(weights)
    if len(kept) < count:
        rows, y, weights, runs = rows.take(kept), y[kept], weights[kept], runs[kept]
    path = _Path(rows, y.astype(float), weights.astype(float), runs, solver, constant, free_bias)
    # The values of C share one cap: work on a C is wasted unless the one before it was solved.
    stop = (CAPPED_PASSES if budget.capped else UNCAPPED_PASSES) * path.one_pass * len(set(Cs))
    solutions = {C: path.solve(float(C), budget, stop) for C in sorted(set(Cs))}
    if free_bias:
        solutions = {C: replace(one, beta=np.bincount(kept, one.beta, count)) for C, one in solutions.items()}
    return [solutions[C] for C in Cs]


class _Path:
    def __init__(
        self,
        rows: Rows,
        y: np.ndarray,
        weights: np.ndarray,
        runs: np.ndarray,
        solver: str,
        constant: np.ndarray | None,
        free_bias: bool,
    ) -> None:
        self.rows, self.y, self.weights, self.free_bias = rows, y, weights, free_bias
        self.constant = np.zeros(rows.shape[1]) if constant is None else constant
        self.constant_decisions = rows.dot(self.constant) if self.constant.any() else np.zeros(len(y))
        self.idle = cancelling(runs, y, weights)
        self.one_pass = max(rows.cost, SMALLEST_PASS)
        self.descent = Descent(rows, y)
        self.radius = float(np.sqrt(self.descent.norms.max()))
        self.newton: Newton | None = None
        wide = isinstance(rows, SparseRows) and rows.shape[1] > LARGEST_SCATTER
        self.descends = solver == "dcd" or (solver == "auto" and wide and not free_bias)
        self.patience = np.inf if solver == "dcd" else DESCENT_PASSES * self.one_pass
        self.C = 0.0  # the last one visited

    @property
    def work(self) -> float:
        return self.descent.work + (self.newton.curvature.work if self.newton else 0)

    def solve(self, C: float, budget: Budget, stop: float) -> Solution:
        tolerance = budget.tolerance
        certificate = self._certificate(C)
        passes, steps = self.descent.passes, self.newton.steps if self.newton else 0
        gap = self._solve_to(C, certificate, tolerance, stop)
        if budget.ranked:
            stop = min(stop, self.work + RANKING_PASSES * self.one_pass)
            tighten(
                gap,
                tolerance,
                lambda: spread_of(certificate.decisions, self.constant_decisions),
                lambda wanted: self._solve_to(C, certificate, wanted, stop),
            )
        if self.free_bias and self.newton and gap <= tolerance and not budget.capped:
            certificate = self.newton.aligned(certificate, tolerance, stop - self.work)
        certificate.prefer_constant(self.constant, self.constant_decisions)
        iterations, name = (
            (self.newton.steps - steps, "newton") if self.newton else (self.descent.passes - passes, "dcd")
        )
        gap = certificate.gap
        return Solution(certificate.w, gap, gap <= tolerance, iterations, name, beta=certificate.beta)

    def _certificate(self, C: float) -> Certificate:
        return Certificate(self.rows, self.radius, self.y, C * self.weights, self.free_bias)

    def _solve_to(self, C: float, certificate: Certificate, tolerance: float, stop: float) -> float:
        if self.descends:
            self._raise_descent(C)
            self.descent.solve(certificate, tolerance, min(stop - self.work, self.patience))
            self.descends = certificate.gap <= tolerance or self.work >= stop
        if not self.descends:
            self._by_newton(C, certificate, tolerance, stop)
        return certificate.gap

    def _raise_descent(self, C: float) -> None:
        beta, bounds = self.descent.beta + (C - self.C) * self.idle, C * self.weights
        self.descent.beta, self.C = np.clip(beta, -bounds, bounds), C

    def _by_newton(self, C: float, certificate: Certificate, tolerance: float, stop: float) -> None:
        descent, weights = self.descent, self.weights
        if self.newton is None:
            if self.C == 0:
                # A few passes of descent nearly solve a C so small that no one row can move a margin far.
                self._raise_descent(min(C, 1 / max((weights * descent.norms).mean(), 1e-300)))
                # The rows come shuffled, and reading them in turn is several times quicker.
                descent.descend(self.C * weights, 0.1, 5 * self.rows.cost, shuffle=False)
            start = Point(self.rows, self.y, weights, self.C, descent.beta, descent.w, self.free_bias)
            self.newton = Newton(start, self.idle)
        while self.C * LONGEST_STRIDE < C:
            self.C *= LONGEST_STRIDE
            self.newton.solve(self._certificate(self.C), PASSING_TOLERANCE, stop - self.work)
        self.C = C
        self.newton.solve(certificate, tolerance, stop - self.work)
