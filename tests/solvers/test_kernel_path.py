import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from svmbench.linalg import cache as caches
from svmbench.linalg.cache import MIRRORED_FROM, KernelCache
from svmbench.linalg.islands import islands
from svmbench.linalg.kernels import Gaussian, Series
from svmbench.linalg.rows import as_rows
from svmbench.solvers.budget import Budget
from svmbench.solvers.kernel.path import KernelPath
from svmbench.solvers.problem import Problem
from tests.oracles import assert_certified, hinge_objective, kernel_optimum, overlapping


def gaussian(X, Z, gamma):
    return np.exp(-gamma * cdist(X, Z, "sqeuclidean"))


def objective_of(solution, K, y, bounds):
    f = K[:, solution.rows] @ solution.beta
    return hinge_objective(solution.beta @ f[solution.rows], f + solution.bias, y, bounds)


def with_categories(rows):
    X, y = overlapping(rows, 3)
    return np.hstack([X / 8, np.eye(12)[np.random.default_rng(0).integers(12, size=rows)]]), y


@pytest.mark.parametrize(("features", "zeros"), [(6, 0), (40, 0.9), (3000, 0.998)])
def test_gaussian_entries_in_each_storage(features, zeros):
    X, _ = overlapping(300, features, zeros=zeros)
    stored = sparse.csr_array(X)
    assert Gaussian(0.3).matrix(stored[:50], stored) == pytest.approx(gaussian(X[:50], X, 0.3), abs=1e-12)


def test_far_from_the_origin_nothing_cancels():
    X, _ = overlapping()
    assert Gaussian(1.0).matrix(X + 1e7, X + 1e7) == pytest.approx(gaussian(X, X, 1.0), abs=1e-7)


@pytest.mark.parametrize("free_bias", [True, False])
def test_the_objective_is_the_optimum_and_held_out_rows_are_predicted(free_bias):
    X, y = overlapping()
    weights, scale = np.random.default_rng(1).choice([0.0, 1.0, 3.0], len(y)), np.linspace(0.5, 1, len(y))
    K = gaussian(X, X, 0.2) * (1 if free_bias else np.outer(scale, scale))
    path, Cs = KernelPath(Gaussian(0.2), as_rows(X), 1e8, None if free_bias else scale), [0.01, 1, 3, 500]
    for C, solution in zip(Cs, path.solve(Problem.of_signs(y, weights), Cs, Budget()), strict=True):
        optimum = kernel_optimum(K, y, C * weights, free_bias)
        assert_certified(objective_of(solution, K, y, C * weights), optimum, solution.gap)
        assert solution.decisions == pytest.approx(K[:, solution.rows] @ solution.beta + solution.bias)
        assert weights[solution.rows].all()


@pytest.mark.parametrize(
    ("X", "y", "gamma"),
    [(*overlapping(2500, 4), 0.5), (*with_categories(2500), 20.0)],
    ids=["one", "islands"],
)
def test_float32_rows_and_active_sets_reach_libsvms_objective(X, y, gamma):
    K, Cs = gaussian(X, X, gamma), [1.0, 8.0, 64.0]
    solutions = KernelPath(Gaussian(gamma), as_rows(X), 1e9).solve(
        Problem.of_signs(y, np.ones(len(y))), Cs, Budget()
    )
    for C, solution in zip(Cs, solutions, strict=True):
        peer = SVC(C=C, kernel="precomputed", tol=1e-5).fit(K, y)
        beta = peer.dual_coef_[0]
        optimum = abs(beta).sum() - beta @ K[np.ix_(peer.support_, peer.support_)] @ beta / 2
        assert solution.converged
        assert optimum <= objective_of(solution, K, y, C) <= optimum * 1.0011


def test_islands_are_out_of_each_others_reach():
    X, _ = with_categories(2500)
    order, edges = islands(as_rows(X), 0.9)
    parts = np.split(X[order], edges[1:-1])
    assert len(parts) > 4
    assert min(cdist(part, np.vstack(parts[:k])).min() for k, part in enumerate(parts) if k) >= 0.9


@pytest.mark.parametrize(
    ("sample", "gamma"),
    [(overlapping(9000, 12), 0.1), (overlapping(9000, 12, zeros=0.8), 0.1), (with_categories(9000), 20)],
    ids=["dense", "sparse", "islands"],
)
def test_neither_memory_nor_threads_change_a_bit(sample, gamma):
    X, y = sample
    answers = []
    for memory, threads in [(1e9, 1), (2e7, 1), (1e9, 2)]:
        with threadpool_limits(threads):
            path = KernelPath(Gaussian(gamma), as_rows(sparse.csr_array(X)), memory)
            answers.append(path.solve(Problem.of_signs(y, np.ones(len(y))), [1.0, 4.0], Budget())[-1].beta)
    assert all(np.array_equal(answers[0], other) for other in answers[1:])


@pytest.mark.parametrize(
    ("sample", "gamma", "recomputes"),
    [
        (overlapping(3000, 64), 0.02, True),
        (overlapping(3000, 65), 0.02, False),
        (overlapping(3000, 90, zeros=0.9), 0.1, True),
        (with_categories(3000), 20, True),
    ],
    ids=["dense", "wide", "sparse", "islands"],
)
def test_slow_memory_makes_a_fit_store_fewer_rows_and_changes_no_bit(sample, gamma, recomputes, monkeypatch):
    X, y = sample

    def fit(touching_seconds):
        def seconds(work, *arguments):
            work(*arguments)
            return touching_seconds if work is caches._touch else 1.0

        monkeypatch.setattr(caches, "_seconds", seconds)
        path = KernelPath(Gaussian(gamma), as_rows(sparse.csr_array(X)), 1e9)
        return path.solve(Problem.of_signs(y, np.ones(len(y))), [4.0], Budget())[0].beta, path.cache

    (beta, quick), (same, slow) = fit(0.0), fit(100.0)
    assert np.array_equal(beta, same)
    assert (slow.computed > quick.computed) == (slow.used < quick.used) == recomputes


def test_float32_is_given_up_where_it_cannot_hold_the_margins():
    X, y = overlapping(1200, 3)
    X = X + 300
    path = KernelPath(Series((0.0, 1.0)), as_rows(X), 1e9)
    assert path.cache.store.dtype == np.float32
    (solution,) = path.solve(Problem.of_signs(y, np.ones(len(y))), [1.0], Budget())
    assert path.cache.store.dtype == np.float64
    K = X @ X.T
    assert_certified(objective_of(solution, K, y, 1.0), kernel_optimum(K, y, np.ones(len(y))), solution.gap)


@pytest.mark.parametrize("size", [1e8, 4 * 100 * 1200], ids=["roomy", "full"])
def test_wide_rows_take_entries_from_the_stored_rows(size):
    X, _ = overlapping(1200, MIRRORED_FROM)
    gamma = 1 / MIRRORED_FROM
    K = Gaussian(gamma).matrix(X, X)
    cache = KernelCache.of_kernel(Gaussian(gamma), as_rows(X), np.array([0, len(X)]), np.float32, size)
    rng = np.random.default_rng(0)
    for count in (80, 300, 60, 700):
        index, total = np.sort(rng.choice(len(X), count, replace=False)), np.zeros(len(X))
        coefficients = rng.normal(size=count)
        cache.add(index, coefficients, total)
        assert total == pytest.approx(K[:, index] @ coefficients, abs=1e-4)
        cache.make_room(rng.random(len(X)) < 0.3)
