import numpy as np
import pytest
from scipy import sparse

from svmbench.linalg.duplicates import runs_of_equal_rows
from svmbench.linalg.mapped_rows import MappedRows
from svmbench.linalg.rows import DenseRows, sparse_rows
from svmbench.solvers.budget import Budget
from svmbench.solvers.linear import curvature, newton, path
from svmbench.solvers.linear.path import LinearPath
from svmbench.solvers.linear.row_factor import RowFactor
from svmbench.solvers.problem import Problem
from tests.oracles import assert_certified, gauss_map, hinge_objective, hinge_optimum, overlapping

X, Y = overlapping(150, 8, zeros=0.4)
WEIGHTS = np.random.default_rng(1).choice([0.0, 1.0, 2.5], len(Y))
CS = [0.01, 1.0, 2.0, 100.0]
KINDS = {
    "dense": (DenseRows(X), X),
    "sparse": (sparse_rows(X), X),
    "mapped": (
        MappedRows(sparse_rows(X), [1, 0.2, 0.02], np.exp(-0.1 * (X**2).sum(axis=1))),
        gauss_map(X, 0.1, 2),
    ),
}


def check_path(rows, features, y=Y, weights=WEIGHTS, Cs=CS, **options):
    solutions = LinearPath(rows, Problem.of_signs(y, weights), **options).solve(Cs, Budget())
    for C, solution in zip(Cs, solutions, strict=True):
        w = solution.coefficients
        objective = hinge_objective(w @ w, features @ w, y, C * weights)
        assert_certified(objective, hinge_optimum(features, y, C * weights), solution.gap)
    return solutions


@pytest.mark.parametrize("solver", ["dcd", "newton"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_objective_is_the_optimum(kind, solver):
    assert {solution.solver for solution in check_path(*KINDS[kind], solver=solver)} == {solver}


@pytest.mark.parametrize(
    ("settings", "systems"),
    [
        ({"LARGEST_FACTOR": 0, "LARGEST_SCATTER": 0}, {"conjugate_gradients"}),
        ({"LARGEST_FACTOR": 0}, {"_in_column_space"}),
        ({"LARGEST_SCATTER": 0, "SMALL_FACTOR": 0}, {"_in_row_space"}),
    ],
)
def test_each_newton_system_gives_the_optimum_on_working_sets(monkeypatch, settings, systems):
    called = set()

    def spy(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: called.add(name) or original(*arguments))

    spy(curvature, "conjugate_gradients")
    spy(curvature.Curvature, "_in_column_space")
    spy(curvature.Curvature, "_in_row_space")
    spy(newton.Point, "take")
    monkeypatch.setattr(newton, "WORTH_SHRINKING", 0)
    for name, value in settings.items():
        monkeypatch.setattr(curvature, name, value)
    check_path(*KINDS["mapped"])
    assert called == systems | {"take"}


def test_a_bordered_factor_solves_the_changed_system():
    rows, features = KINDS["mapped"]
    factor, vector = RowFactor(rows, WEIGHTS + 1, 50.0, np.arange(10, 60)), np.arange(45.0)
    for free in (np.arange(20, 70), np.arange(15, 50), np.arange(5, 75), np.arange(10, 60)):
        Z = features[free]
        expected = Z.T @ np.linalg.solve(Z @ Z.T + np.diag(1 / (50 * (WEIGHTS[free] + 1))), Z @ vector)
        assert factor.solve(free, vector) == pytest.approx(expected)


def test_wide_sparse_rows_get_coordinate_descent():
    wide = sparse.random_array((100, 4000), density=0.005, format="csr", rng=0)
    solutions = check_path(sparse_rows(wide), wide, Y[:100], np.ones(100), [1.0, 8.0])
    assert {solution.solver for solution in solutions} == {"dcd"}


def test_badly_scaled_and_nearly_separable_rows():
    skewed = X * np.logspace(-2, 4, 8)
    check_path(DenseRows(skewed), skewed, Cs=[1000.0])
    check_path(DenseRows(X), X, np.sign(X @ np.arange(1.0, 9) + 1e-9), Cs=[1e4])


@pytest.mark.parametrize("solver", ["dcd", "newton"])
def test_equal_rows_of_opposite_labels_cost_no_steps_once_the_plane_has_settled(solver):
    rng = np.random.default_rng(0)
    rows, y = np.repeat(rng.normal(size=(20, 40)), 2, axis=0), rng.choice([-1.0, 1.0], 40)
    weights, runs = rng.choice([0.0, 1.0, 3.0], 40), runs_of_equal_rows(rows)
    solutions = check_path(DenseRows(rows), rows, y, weights, [10.0, 20.0, 40.0], solver=solver, runs=runs)
    assert solutions[-1].iterations <= 3


def test_a_path_spends_its_cap_on_the_smallest_C_first(monkeypatch):
    rows, _ = KINDS["mapped"]
    Cs = [2.0**k for k in range(11)]
    whole = LinearPath(rows, Problem.of_signs(Y, WEIGHTS)).solve(Cs, Budget())
    monkeypatch.setattr(path, "SEARCH_PASSES", 0.15)
    capped = LinearPath(rows, Problem.of_signs(Y, WEIGHTS)).solve(Cs, Budget(capped=True))
    solved = [solution.converged for solution in capped].index(False)
    assert solved > 0
    assert [one.gap for one in capped[:solved]] == [one.gap for one in whole[:solved]]
    assert not any(solution.iterations for solution in capped[solved + 1 :])


def test_a_capped_cell_says_so_and_its_gap_still_holds(monkeypatch):
    monkeypatch.setattr(path, "SEARCH_PASSES", 1e-4)
    rows, features = KINDS["mapped"]
    (solution,) = LinearPath(rows, Problem.of_signs(Y, WEIGHTS)).solve([100.0], Budget(capped=True))
    w = solution.coefficients
    objective = hinge_objective(w @ w, features @ w, Y, 100 * WEIGHTS)
    assert not solution.converged
    assert objective * (1 - solution.gap) <= hinge_optimum(features, Y, 100 * WEIGHTS) < objective
