"""The hinge problem of certificate.py along a path of C, by the solver that suits the rows."""

from collections.abc import Sequence

import numpy as np

from svmbench.solvers.certificate import Certificate
from svmbench.solvers.curvature import LARGEST_SCATTER
from svmbench.solvers.dcd import Descent
from svmbench.solvers.newton import Newton, P
from svmbench.solvers.rows import Rows, SparseRows
from svmbench.solvers.solution import TOLERANCE, Solution

# Caps on the work for one C, in passes over the rows. Small problems get the work of a larger one.
CAPPED_PASSES, UNCAPPED_PASSES = P("CAP",100), 100_000
SMALLEST_PASS = 1e6
DESCENT_PASSES = 200  # before `auto` hands a slow descent over to Newton steps
LONGEST_STRIDE = P("STRIDE",4.0)  # between two values of C that Newton steps visit
C0=P("C0",1); LOOSE=P("LOOSE",0.03); DP=P("DP",3)


def hinge_path(
    rows: Rows,
    y: np.ndarray,
    weights: np.ndarray,
    Cs: Sequence[float],
    *,
    tolerance: float = TOLERANCE,
    capped: bool = False,
    solver: str = "auto",
) -> list[Solution]:
    """Minimise ½‖w‖² + C Σ weightᵢ max(0, 1 − yᵢ w·xᵢ) for each C, from the smallest up.

    y is ±1. Rows of zero weight take no part. Each solution's coefficients are its w.
    """
    if not weights.all():
        kept = np.flatnonzero(weights)
        rows, y, weights = rows.take(kept), y[kept], weights[kept]
    path = _Path(rows, y.astype(float), weights.astype(float), solver)
    work = (CAPPED_PASSES if capped else UNCAPPED_PASSES) * max(rows.cost, SMALLEST_PASS)
    solutions = {C: path.solve(float(C), tolerance, work) for C in sorted(set(Cs))}
    return [solutions[C] for C in Cs]


class _Path:
    def __init__(self, rows: Rows, y: np.ndarray, weights: np.ndarray, solver: str) -> None:
        self.rows, self.y, self.weights = rows, y, weights
        self.descent = Descent(rows, y)
        self.newton: Newton | None = None
        wide = isinstance(rows, SparseRows) and rows.shape[1] > LARGEST_SCATTER
        self.descends = solver == "dcd" or (solver == "auto" and wide)
        self.patience = np.inf if solver == "dcd" else DESCENT_PASSES * max(rows.cost, SMALLEST_PASS)
        self.C = 0.0

    def solve(self, C: float, tolerance: float, work: float) -> Solution:
        certificate = Certificate(self.y, C * self.weights)
        if self.descends:
            before = self.descent.passes
            self.descent.solve(certificate, tolerance, min(work, self.patience))
            self.C, iterations, name = C, self.descent.passes - before, "dcd"
            self.descends = certificate.gap <= tolerance or work <= self.patience
        if not self.descends:
            iterations, name = self._by_newton(C, certificate, tolerance, work), "newton"
        return Solution(certificate.w, certificate.gap, certificate.gap <= tolerance, iterations, name)

    def _by_newton(self, C: float, certificate: Certificate, tolerance: float, work: float) -> int:
        if self.newton is None:
            if self.C == 0:
                # A few passes of descent nearly solve a C so small that no one row can move a margin far.
                self.C = min(C, C0 / max((self.weights * self.descent.norms).mean(), 1e-300))
                self.descent.descend(self.C * self.weights, 0.1, DP * 2 * self.rows.cost)
            self.newton = Newton(self.rows, self.y, self.weights, self.descent.beta, self.descent.w)
            self.newton.point.bounds = self.C * self.weights
        newton, before = self.newton, self.newton.steps
        while self.C * LONGEST_STRIDE < C:
            self.C *= LONGEST_STRIDE
            newton.solve(Certificate(self.y, self.C * self.weights), LOOSE, work / 4)
        self.C = C
        newton.solve(certificate, tolerance, work)
        return newton.steps - before
