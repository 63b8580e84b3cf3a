"""The solvers take any box, targets and sum, and not only those of a classifier."""

import cvxpy as cp
import numpy as np
import pytest

from svmbench.linalg.kernels import Series
from svmbench.linalg.rows import DenseRows
from svmbench.solvers.budget import Budget
from svmbench.solvers.kernel.path import KernelPath
from svmbench.solvers.linear.path import LinearPath
from svmbench.solvers.linear.pegasos import pegasos
from svmbench.solvers.problem import Problem

random = np.random.default_rng(0)
X = np.c_[random.normal(size=(80, 4)), np.ones(80)]
TARGETS = X[:, 0] + 0.5 + random.normal(size=80) / 3
LOW, HIGH = -random.choice([0, 0.3], 80), random.choice([0.5, 2], 80)
CS = [0.1, 1.0]


def check(solution, w, bias, C, total=None):
    """`total` is the sum of β, where the bias is free."""

    def primal(w, bias):
        r = TARGETS - X @ w - bias
        losses = cp.sum(cp.maximum(cp.multiply(HIGH, r), cp.multiply(LOW, r)))
        return cp.sum_squares(w) / 2 + C * (losses + (total or 0) * bias)

    optimum = cp.Problem(cp.Minimize(primal(cp.Variable(5), 0 if total is None else cp.Variable()))).solve()
    assert solution.converged
    assert -1e-6 <= (primal(w, bias).value - optimum) / abs(optimum) <= 1.01 * solution.gap + 1e-6


def problem(total=0.0):
    return Problem(np.arange(80), TARGETS, LOW, HIGH, total)


@pytest.mark.parametrize("solver", ["dcd", "newton"])
def test_the_linear_solvers(solver):
    for C, solution in zip(
        CS, LinearPath(DenseRows(X), problem(), solver=solver).solve(CS, Budget()), strict=True
    ):
        check(solution, solution.coefficients, 0, C)


def test_newton_steps_with_a_free_bias():
    (solution,) = LinearPath(DenseRows(X), problem(), free_bias=True).solve([1.0], Budget())
    check(solution, np.r_[solution.coefficients[:-1], 0], solution.coefficients[-1], 1.0, total=0)


def test_pegasos():
    solution = pegasos(DenseRows(X), problem(), 0.1, Budget(), np.zeros(5))
    check(solution, solution.coefficients, 0, 0.1)


@pytest.mark.parametrize("total", [None, 0, 20, -3])
def test_the_kernel_solver(total):
    path = KernelPath(Series((0.0, 1.0)), DenseRows(X), 1e8, np.ones(80) if total is None else None)
    for C, solution in zip(CS, path.solve(problem(total or 0), CS, Budget()), strict=True):
        check(solution, solution.beta @ X, solution.bias, C, total)
