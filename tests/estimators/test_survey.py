"""Pegasos, the sampled maps, the core vector machine and Weston-Watkins, each against its own problem."""

import re
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.linalg import lapack
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from svmbench import CoreVectorSVM, FourierSVM, LinearSVM, NystroemSVM, PegasosSVM, WestonWatkinsSVM
from svmbench.linalg.rows import DenseRows
from svmbench.solvers.budget import Budget
from svmbench.solvers.linear import pegasos
from svmbench.solvers.problem import Problem

X, LABELS = make_moons(150, noise=0.3, random_state=0)
Y = 2.0 * LABELS - 1
WEIGHTS = np.random.default_rng(0).integers(1, 4, len(Y)).astype(float)


def optimum(objective):
    return cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)


def hinge(mapped, w, C):
    return cp.sum_squares(w) / 2 + C * WEIGHTS @ cp.pos(1 - cp.multiply(Y, mapped @ w))


def assert_certified(model, value, best):
    """The model's objective is above the optimum by no more than its gap says."""
    assert model.converged_
    assert -1e-6 <= 1 - best / value <= model.gap_ + 1e-6


def root(K):
    values, vectors = np.linalg.eigh(K)
    return (vectors * np.sqrt(abs(values)))[:, values > 1e-12]


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("tol", [0.02, 1e-3])
def test_pegasos_reaches_the_hinge_optimum(bias, tol):
    model = PegasosSVM(bias=bias, tol=tol).fit(X, Y, WEIGHTS)
    mapped, w = np.c_[X, np.full(len(Y), bias)], np.r_[model.coef_[0], model.intercept_]
    assert_certified(model, hinge(mapped, w, 1).value, optimum(hinge(mapped, cp.Variable(3), 1)))


def test_pegasos_takes_the_published_steps():
    C, w, iterates = 0.7, np.zeros(2), []
    for t in range(1, 2 * len(Y) + 1):
        x, y = X[(t - 1) % len(Y)], Y[(t - 1) % len(Y)]
        w = (1 - 1 / t) * w + (y * (w @ x) < 1) * y * x * C * len(Y) / t
        iterates.append(w)
    solution = pegasos.pegasos(
        DenseRows(X), Problem.of_signs(Y, np.ones(len(Y))), C, Budget(tolerance=0.999), np.zeros(2)
    )
    averaged = np.average(iterates, 0, np.arange(1, len(iterates) + 1))
    assert solution.coefficients / solution.coefficients[0] == pytest.approx(averaged / averaged[0])


def test_pegasos_says_when_it_stops_short(monkeypatch):
    monkeypatch.setattr(pegasos, "SEARCH_EPOCHS", 0.01)
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        model = PegasosSVM(C=1000).fit(X, Y)
    assert not model.converged_
    assert model.gap_ > model.tol


def test_nystroem_falls_to_the_exact_kernel_as_its_rank_grows():
    exact = root(rbf_kernel(X, gamma=4) + 1)
    best, values = optimum(hinge(exact, cp.Variable(exact.shape[1]), 2)), []
    for rank in (5, 20, 60, 1000):
        model = NystroemSVM(C=2, gamma=4, n_components=rank, tol=1e-6).fit(X, Y, WEIGHTS)
        beta, (bias,) = model.model_.coefficients[:, 0], model.model_.biases
        norm = beta @ rbf_kernel(model.model_.support, gamma=4) @ beta + bias**2
        values.append(norm / 2 + 2 * WEIGHTS @ np.maximum(1 - Y * model.decision_function(X), 0))
    assert values == sorted(values, reverse=True)
    assert values[0] > 1.1 * best
    assert values[-1] == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("method", [NystroemSVM, FourierSVM])
@pytest.mark.parametrize("gamma", [2, "spread", "scale"])
def test_held_out_rows_do_not_shape_a_map(method, gamma):
    model, rows = method(gamma=gamma, n_components=10, tol=1e-9), np.arange(len(Y))
    splits = [(rows[:100], rows[100:]), (rows[50:], rows[:50])]
    for (train, held), (answer,) in zip(splits, model.sweep(X, Y, splits, [{}]), strict=True):
        cold = model.fit(X[train], Y[train]).decision_function(X[held])
        assert answer.decisions == pytest.approx(cold, abs=1e-3)


def test_the_error_of_random_features_falls_as_one_over_root_d():
    def error(size, seed):
        model = FourierSVM(gamma=2, n_components=size, random_state=seed).fit(X[:10], Y[:10])
        mapped = model.model_.features.rows(X).dense()
        return np.mean((mapped @ mapped.T - 1 - rbf_kernel(X, gamma=2)) ** 2)

    sizes = np.array([16, 256, 4096])
    errors = np.sqrt([np.mean([error(size, seed) for seed in range(10)]) for size in sizes])
    # An entry's variance is (1 − k²)² / D.
    expected = np.sqrt(np.mean((1 - rbf_kernel(X, gamma=2) ** 2) ** 2) / sizes)
    assert errors == pytest.approx(expected, rel=0.2)


def test_rff_solves_the_hinge_problem_on_its_map():
    model = FourierSVM(C=2, gamma=30, n_components=40).fit(X, Y, WEIGHTS)
    angles, (w,) = 2 * np.pi * X @ model.model_.features.frequencies, model.model_.weights
    mapped = np.c_[np.cos(angles) / 20**0.5, np.sin(angles) / 20**0.5, np.ones(len(Y))]
    assert model.decision_function(X) == pytest.approx(mapped @ w, abs=1e-9)
    assert_certified(model, hinge(mapped, w, 2).value, optimum(hinge(mapped, cp.Variable(41), 2)))


@pytest.mark.parametrize("method", [NystroemSVM, FourierSVM, CoreVectorSVM])
@pytest.mark.parametrize("gamma", [1e-9, 1e6])
def test_extreme_widths_give_finite_converged_models(method, gamma):
    model = method(gamma=gamma).fit(X, Y)
    assert model.converged_
    assert np.isfinite(model.decision_function(X + 0.01)).all()


def squared_loss(model, X, y, penalties, gamma):
    beta, (bias,) = model.model_.coefficients[:, 0], model.model_.biases
    norm = beta @ rbf_kernel(model.core_vectors_, gamma=gamma) @ beta + bias**2
    return (norm + penalties @ np.maximum(1 - y * model.decision_function(X), 0) ** 2) / 2


@pytest.mark.parametrize(("C", "tol"), [(0.1, 1e-6), (30, 1e-6), (30, 0.1)])
def test_cvm_finds_the_least_enclosing_ball(C, tol):
    alpha, tilde = cp.Variable(len(Y), nonneg=True), np.outer(Y, Y) * (rbf_kernel(X, gamma=2) + 1)
    objective = 1000 * cp.quad_form(alpha, cp.psd_wrap(tilde + np.diag(1 / (C * WEIGHTS))))
    least = cp.Problem(cp.Minimize(objective), [cp.sum(alpha) == 1]).solve(cp.CLARABEL) / 1000
    model = CoreVectorSVM(C=C, gamma=2, tol=tol).fit(X, Y, WEIGHTS)
    assert_certified(model, squared_loss(model, X, Y, C * WEIGHTS, 2), 1 / (2 * least))


def test_cvm_on_more_rows_than_a_block_or_its_cache_holds():
    X, labels = make_moons(1500, noise=0.3, random_state=1)
    factor, pivots, rank, _ = lapack.dpstrf(rbf_kernel(X, gamma=0.5) + 1, tol=1e-12)
    y, mapped = 2.0 * labels - 1, np.triu(factor[:rank]).T[np.argsort(pivots)]

    def value_and_gradient(w):
        slack = np.maximum(1 - y * (mapped @ w), 0)
        return (w @ w + 4 * slack @ slack) / 2, w - 4 * (y * slack) @ mapped

    best = optimize.minimize(value_and_gradient, np.zeros(mapped.shape[1]), jac=True).fun
    roomy, tight = (CoreVectorSVM(C=4, gamma=0.5, cache_mb=size).fit(X, y) for size in (100, 1))
    assert_certified(roomy, squared_loss(roomy, X, y, np.full(len(y), 4), 0.5), best)
    assert 512 < len(roomy.core_vectors_) < len(y)
    assert (tight.decision_function(X) == roomy.decision_function(X)).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("C", [0.1, 50])
def test_weston_watkins_solves_its_joint_problem(form, C):
    X, labels = make_blobs(len(WEIGHTS), 12, centers=4, cluster_std=8, random_state=0)
    X *= np.random.default_rng(0).random(X.shape) < 0.2
    own, mapped = np.eye(4)[labels], np.c_[X, np.ones(len(X))]

    def objective(W):
        scores = mapped @ W
        leads = cp.sum(cp.multiply(own, scores), axis=1, keepdims=True) @ np.ones((1, 4)) - scores
        return cp.sum_squares(W) / 2 + C * cp.sum(WEIGHTS @ cp.multiply(1 - own, cp.pos(1 - leads)))

    model = WestonWatkinsSVM(C=C).fit(form(X), labels, WEIGHTS)
    W = np.c_[model.coef_, model.intercept_].T
    assert_certified(model, objective(W).value, optimum(objective(cp.Variable((13, 4)))))
    assert (model.predict(form(X)) == (mapped @ W).argmax(axis=1)).all()


def test_weston_watkins_on_two_classes_is_the_linear_svm_at_twice_the_c():
    joint, linear = WestonWatkinsSVM(C=1, tol=1e-9).fit(X, Y), LinearSVM(C=2, tol=1e-9).fit(X, Y)
    assert joint.decision_function(X) == pytest.approx(linear.decision_function(X), abs=1e-3)


def test_weston_watkins_sweeps_a_split_that_lacks_a_class():
    X, labels = make_blobs(90, centers=4, random_state=0)
    rows, cells = np.arange(90), [{"C": 0.1}, {"C": 2}]
    splits = [(rows[labels != 1], rows), (rows[labels > 1], rows), (rows, rows)]
    sweep = WestonWatkinsSVM(tol=1e-9).sweep(X, labels, splits, cells)
    for (train, _), answers in zip(splits, sweep, strict=True):
        for cell, answer in zip(cells, answers, strict=True):
            cold = WestonWatkinsSVM(tol=1e-9, **cell).fit(X[train], labels[train])
            assert (answer.predictions == cold.predict(X)).all()


def test_the_example_in_the_docs_runs():
    text = (Path(__file__).parents[2] / "docs" / "survey.md").read_text(encoding="utf-8")
    (example,), names = re.findall(r"```python\n(.*?)```", text, re.DOTALL), {}
    exec(example, names)
    assert names["search"].best_score_ > 0.85
    assert 0 < names["hull"].lambda_[0] < 0.5
