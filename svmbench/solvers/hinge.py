"""The hinge problem of certificate.py along a path of C, by the solver that suits the rows."""

from collections.abc import Sequence

import numpy as np

from svmbench.solvers.certificate import Certificate
from svmbench.solvers.curvature import LARGEST_SCATTER
from svmbench.solvers.dcd import Descent
from svmbench.solvers.duplicates import cancelling
from svmbench.solvers.newton import Newton, Point
from svmbench.solvers.rows import Rows, SparseRows
from svmbench.solvers.solution import TOLERANCE, Solution

# Caps on a path's work, in passes over the rows for each C. Small problems get the work of a larger one.
CAPPED_PASSES, UNCAPPED_PASSES = 120, 30_000
POLISH_PASSES = 60
SMALLEST_PASS = 2e6
DESCENT_PASSES = 40  # before `auto` hands a slow descent over to Newton steps
LONGEST_STRIDE = 4.0  # between two values of C that Newton steps visit
PASSING_TOLERANCE = 0.03  # at a C that is visited only on the way to another


def hinge_path(
    rows: Rows,
    y: np.ndarray,
    weights: np.ndarray,
    Cs: Sequence[float],
    *,
    tolerance: float = TOLERANCE,
    capped: bool = False,
    solver: str = "auto",
    polish: bool = False,
    runs: np.ndarray | None = None,
) -> list[Solution]:
    """Minimise ½‖w‖² + C Σ weightᵢ max(0, 1 − yᵢ w·xᵢ) for each C, from the smallest up.

    y is ±1. Rows of zero weight take no part. Each solution's coefficients are its w. With `polish`, Newton
    steps go on a little further, towards a far smaller gap. `runs` marks equal rows, for speed.
    """
    runs = np.arange(len(y)) if runs is None else runs
    if not weights.all():
        kept = np.flatnonzero(weights)
        rows, y, weights, runs = rows.take(kept), y[kept], weights[kept], runs[kept]
    path = _Path(rows, y.astype(float), weights.astype(float), runs, solver, polish)
    # The values of C share one cap: work on a C is wasted unless the one before it was solved.
    stop = (CAPPED_PASSES if capped else UNCAPPED_PASSES) * path.one_pass * len(set(Cs))
    solutions = {C: path.solve(float(C), tolerance, stop) for C in sorted(set(Cs))}
    return [solutions[C] for C in Cs]


class _Path:
    def __init__(
        self, rows: Rows, y: np.ndarray, weights: np.ndarray, runs: np.ndarray, solver: str, polish: bool
    ) -> None:
        self.rows, self.y, self.weights, self.polish = rows, y, weights, polish
        self.idle = cancelling(runs, y, weights)
        self.one_pass = max(rows.cost, SMALLEST_PASS)
        self.descent = Descent(rows, y)
        self.newton: Newton | None = None
        wide = isinstance(rows, SparseRows) and rows.shape[1] > LARGEST_SCATTER
        self.descends = solver == "dcd" or (solver == "auto" and wide)
        self.patience = np.inf if solver == "dcd" else DESCENT_PASSES * self.one_pass
        self.C = 0.0  # the last one visited

    @property
    def work(self) -> float:
        return self.descent.work + (self.newton.curvature.work if self.newton else 0)

    def solve(self, C: float, tolerance: float, stop: float) -> Solution:
        certificate = Certificate(self.y, C * self.weights)
        if self.descends:
            before = self.descent.passes
            self._raise_descent(C)
            self.descent.solve(certificate, tolerance, min(stop - self.work, self.patience))
            iterations, name = self.descent.passes - before, "dcd"
            self.descends = certificate.gap <= tolerance or self.work >= stop
        if not self.descends:
            iterations, name = self._by_newton(C, certificate, tolerance, stop), "newton"
        return Solution(certificate.w, certificate.gap, certificate.gap <= tolerance, iterations, name)

    def _raise_descent(self, C: float) -> None:
        beta, bounds = self.descent.beta + (C - self.C) * self.idle, C * self.weights
        self.descent.beta, self.C = np.clip(beta, -bounds, bounds), C

    def _by_newton(self, C: float, certificate: Certificate, tolerance: float, stop: float) -> int:
        descent, weights = self.descent, self.weights
        if self.newton is None:
            if self.C == 0:
                # A few passes of descent nearly solve a C so small that no one row can move a margin far.
                self._raise_descent(min(C, 1 / max((weights * descent.norms).mean(), 1e-300)))
                # The rows come shuffled, and reading them in turn is several times quicker.
                descent.descend(self.C * weights, 0.1, 5 * self.rows.cost, shuffle=False)
            start = Point(self.rows, self.y, weights, self.C, descent.beta, descent.w)
            self.newton = Newton(start, self.idle)
        before = self.newton.steps
        while self.C * LONGEST_STRIDE < C:
            self.C *= LONGEST_STRIDE
            self.newton.solve(Certificate(self.y, self.C * weights), PASSING_TOLERANCE, stop - self.work)
        self.C = C
        self.newton.solve(certificate, tolerance, stop - self.work)
        if self.polish and certificate.gap <= tolerance:
            self.newton.solve(certificate, tolerance / 1000, POLISH_PASSES * self.one_pass)
        return self.newton.steps - before
