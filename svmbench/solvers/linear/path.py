"""The problem of problem.py along a path of C, keeping w, by the solver that suits the rows.

Each C starts from the solution of the one below it (Chu, Ho, Tsai, Lin and Lin, "Warm start for parameter
selection of linear classifiers", KDD 2015). Work is counted in multiplications of a sparse row.
"""

from collections.abc import Sequence

import numpy as np

from svmbench.linalg.duplicates import cancelling
from svmbench.linalg.rows import Rows, SparseRows
from svmbench.linalg.threads import blas_on_one_thread
from svmbench.solvers.budget import RANKING, Budget
from svmbench.solvers.linear.certificate import Certificate
from svmbench.solvers.linear.curvature import LARGEST_SCATTER
from svmbench.solvers.linear.dcd import Descent
from svmbench.solvers.linear.newton import Newton, Point
from svmbench.solvers.problem import Problem, Solution
from svmbench.solvers.ranking import spread_of, tighten

# These were set by timing the grids of docs/performance.md.
SEARCH_PASSES = 120  # over the rows, for each C of a search
SMALLEST_PASS = 2e6  # a smaller problem is allowed the work of one this large
DESCENT_PASSES = 40  # before `auto` hands a slow descent over to Newton steps
FEATURES_A_ROW = 8  # of a map; descent gained nothing at 1, on w8a, and 25 times at 67, on generated text
EASY = 2.0  # descent took 5 to 20 passes up to 1, and hundreds from 20 on
LONGEST_STRIDE = 4.0  # the largest ratio between two values of C that Newton steps visit
PASSING_TOLERANCE = 0.03  # at a C that is visited only on the way to another


def is_easy(problem: Problem, squared_norms: np.ndarray, C: float) -> bool:
    """Whether this is a regression in which no one row can move its own value far. Descent then ends soon."""
    return problem.is_two_sided and bool(C * (problem.weights * squared_norms).mean() <= EASY)


class LinearPath:
    """One problem on `rows`.

    `constant` is the w of the best constant model. With `free_bias`, the last feature is a constant whose
    weight is not penalised. `runs` numbers the rows, with one number for equal ones, which only adds speed.
    """

    def __init__(
        self,
        rows: Rows,
        problem: Problem,
        *,
        solver: str = "auto",
        constant: np.ndarray | None = None,
        free_bias: bool = False,
        runs: np.ndarray | None = None,
    ) -> None:
        assert problem.total == 0, "another sum needs the kernel solver"
        rows = rows.among(problem.rows)
        self.rows = rows
        self.problem = problem
        self.free_bias = free_bias
        self.constant = np.zeros(rows.shape[1]) if constant is None else constant
        self.constant_decisions = rows.dot(self.constant) if self.constant.any() else np.zeros(rows.shape[0])
        self.idle = cancelling(
            problem.rows if runs is None else runs[problem.rows], problem.low, problem.high
        )
        self.one_pass = max(rows.cost, SMALLEST_PASS)
        self.descent = Descent(rows)
        self.radius = float(np.sqrt(self.descent.norms.max()))
        self.newton: Newton | None = None
        # Descent is quick where rows share few features: text, or a map with far more features than rows.
        scattered = isinstance(rows, SparseRows) or rows.shape[1] > FEATURES_A_ROW * rows.shape[0]
        wide = scattered and rows.shape[1] > LARGEST_SCATTER
        self.may_descend = solver == "auto" and not free_bias
        self.descends = solver == "dcd" or (self.may_descend and wide)
        self.patience = np.inf if solver == "dcd" else DESCENT_PASSES * self.one_pass
        self.C = 0.0  # the last one visited

    @blas_on_one_thread()
    def solve(self, Cs: Sequence[float], budget: Budget) -> list[Solution]:
        """The values of C share one cap, since work on a C is wasted unless the one below it was solved."""
        self.descends |= self.may_descend and is_easy(self.problem, self.descent.norms, max(Cs))
        stop = budget.work(SEARCH_PASSES * self.one_pass) * len(set(Cs))
        solutions = {C: self._solution(float(C), budget, stop) for C in sorted(set(Cs))}
        return [solutions[C] for C in Cs]

    @property
    def work(self) -> float:
        return self.descent.work + (self.newton.curvature.work if self.newton else 0)

    def _solution(self, C: float, budget: Budget, stop: float) -> Solution:
        certificate = self._certificate(C)
        passes = self.descent.passes
        steps = self.newton.steps if self.newton else 0
        self.descent.last_pass = passes + budget.iterations
        self.last_step = steps + budget.iterations
        gap = self._solve_to(certificate, budget.tolerance, stop)
        if budget.ranked:
            stop = min(stop, self.work + RANKING * SEARCH_PASSES * self.one_pass)
            tighten(
                gap,
                budget.tolerance,
                lambda: spread_of(certificate.decisions, self.constant_decisions),
                lambda wanted: self._solve_to(certificate, wanted, stop),
            )
        if self.free_bias and self.newton and gap <= budget.tolerance and not budget.capped:
            certificate = self.newton.aligned(certificate, budget.tolerance, stop - self.work)
        certificate.prefer_constant(self.constant, self.constant_decisions)
        gap = certificate.gap
        ending = (
            (self.newton.steps - steps, "newton") if self.newton else (self.descent.passes - passes, "dcd")
        )
        return Solution(
            certificate.w,
            gap,
            gap <= budget.tolerance,
            *ending,
            rows=self.problem.rows,
            beta=certificate.beta,
        )

    def _certificate(self, C: float) -> Certificate:
        return Certificate(self.rows, self.radius, self.problem, C, self.free_bias)

    def _solve_to(self, certificate: Certificate, tolerance: float, stop: float) -> float:
        if self.descends:
            self._raise_descent(certificate)
            self.descent.solve(certificate, tolerance, min(stop - self.work, self.patience))
            self.descends = certificate.gap <= tolerance or self.work >= stop or self.patience == np.inf
        if not self.descends:
            self.newton = self.newton or self._start_newton(certificate.C)
            self.newton.last_step = self.last_step
            while self.C * LONGEST_STRIDE < certificate.C:
                self.C *= LONGEST_STRIDE
                self.newton.solve(self._certificate(self.C), PASSING_TOLERANCE, stop - self.work)
            self.C = certificate.C
            self.newton.solve(certificate, tolerance, stop - self.work)
        return certificate.gap

    def _raise_descent(self, certificate: Certificate) -> None:
        beta = self.descent.beta + (certificate.C - self.C) * self.idle
        self.descent.beta = np.clip(beta, *certificate.box[1:3])
        self.C = certificate.C

    def _start_newton(self, C: float) -> Newton:
        descent = self.descent
        if self.C == 0:
            # A few passes of descent nearly solve a C so small that no one row can move a margin far.
            small = self._certificate(min(C, 1 / max((self.problem.weights * descent.norms).mean(), 1e-300)))
            self._raise_descent(small)
            # The rows come shuffled, and reading them in turn is several times quicker.
            descent.descend(small.box, 0.1, 5 * self.rows.cost, shuffle=False)
        start = Point(self._certificate(self.C), self.problem.weights, descent.beta, descent.w)
        return Newton(start, self.idle, self.C)
