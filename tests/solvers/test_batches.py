"""Small problems are solved in compiled batches, and large work is shared between threads."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.svm import SVC

from svmbench import GaussSVM, KernelSVM, LinearSVM
from svmbench.estimators.training.feature_maps import Monomials
from svmbench.linalg import threads
from svmbench.linalg.kernels import Gaussian
from svmbench.linalg.sums import KernelSums
from tests.oracles import (
    assert_certified,
    gauss_map,
    hinge_objective,
    hinge_optimum,
    kernel_optimum,
    overlapping,
)


def classes(n_rows, n_features, n_classes):
    return make_classification(
        n_rows, n_features, n_informative=5, n_redundant=0, n_classes=n_classes, random_state=0
    )


def pairs(y):
    for k, (first, second) in enumerate(combinations(np.unique(y), 2)):
        rows = np.flatnonzero((y == first) | (y == second))
        yield k, rows, np.where(y[rows] == second, 1.0, -1.0)


@pytest.mark.parametrize("C", [0.1, 300])
def test_each_pair_of_a_kernel_reaches_its_optimum(C):
    X, y = classes(120, 6, 4)
    weights = np.random.default_rng(0).choice([0.2, 1, 5], len(y))
    model = KernelSVM(C=C, gamma=0.2).fit(X, y, weights)
    gaussians = lambda A, B: np.exp(-0.2 * cdist(A, B, "sqeuclidean"))  # noqa: E731
    support = model.support_vectors_
    for k, rows, signs in pairs(y):
        beta, bounds = sparse.csr_array(model.model_.coefficients).toarray()[:, k], C * weights[rows]
        decisions = gaussians(X[rows], support) @ beta + model.model_.biases[k]
        objective = hinge_objective(beta @ gaussians(support, support) @ beta, decisions, signs, bounds)
        assert_certified(objective, kernel_optimum(gaussians(X[rows], X[rows]), signs, bounds), model.gap_)


@pytest.mark.parametrize(
    ("method", "features"),
    [
        (LinearSVM(C=3), lambda X: np.c_[X, np.ones(len(X))]),
        (GaussSVM(C=3, gamma=0.05), lambda X: gauss_map(X, 0.05, 2)),
    ],
    ids=["linear", "gauss2"],
)
def test_each_pair_of_a_map_reaches_its_optimum(method, features):
    X, y = classes(120, 6, 4)
    model = method.fit(X, y)
    assert "smo" in model.solver_
    for k, rows, signs in pairs(y):
        w, mapped = model.model_.weights[k], features(X[rows])
        objective = hinge_objective(w @ w, mapped @ w, signs, 3)
        assert_certified(objective, hinge_optimum(mapped, signs, 3), model.gap_)


def test_a_hundred_classes_vote_as_in_scikit_learn():
    random = np.random.default_rng(0)
    y = np.repeat(np.arange(100), 8)
    X = random.normal(size=(100, 6))[y] + 0.3 * random.normal(size=(len(y), 6))
    ours, theirs = (kind(C=4, gamma=0.3).fit(X[::2], y[::2]).predict(X[1::2]) for kind in (KernelSVM, SVC))
    assert np.mean(ours == theirs) > 0.98


@pytest.mark.parametrize(("n_features", "zeros"), [(5, 0), (40, 0.9), (100, 0), (3000, 0.998)])
@pytest.mark.parametrize("n_rows", [1, 70, 300])
def test_sums_over_support_vectors(n_features, zeros, n_rows):
    Z, _ = overlapping(700, n_features, zeros=zeros)
    X, _ = overlapping(n_rows, n_features, seed=1, zeros=zeros)
    gamma = 1 / (n_features * (1 - zeros))
    beta = np.random.default_rng(0).normal(size=(len(Z), 3))
    exact = np.exp(-gamma * cdist(X, Z, "sqeuclidean")) @ beta + 0.5
    for store in (np.asarray, sparse.csr_array):
        sums = KernelSums(Gaussian(gamma), store(Z), store(beta), np.full(3, 0.5))(store(X))
        assert sums == pytest.approx(exact, abs=1e-4)
        assert np.array_equal(sums > 0, exact > 0)


@pytest.mark.parametrize(
    ("method", "shape"),
    [
        (KernelSVM(gamma=0.1), (3000, 8, 8)),
        (KernelSVM(gamma=0.01), (4200, 100, 2)),
        (GaussSVM(gamma=0.01), (30_000, 12, 2)),
        (LinearSVM(C=30), (12_000, 10, 4)),
        (GaussSVM(gamma=0.01, multiclass="ovr"), (7000, 50, 6)),
    ],
    ids=["pairs", "wide", "map", "pairs of planes", "maps against the rest"],
)
def test_threads_change_no_bit(method, shape):
    X, y = classes(*shape)
    alone = method.fit(X, y).decision_function(X[:500])
    with threads.borrowing(lambda: 3):
        assert np.array_equal(method.fit(X, y).decision_function(X[:500]), alone)


@pytest.mark.parametrize("n_features", [4, 60])
def test_sums_of_mapped_rows(n_features):
    X, _ = overlapping(400, n_features)
    values = np.random.default_rng(0).normal(size=len(X))
    index, owners = np.arange(len(X)), np.arange(len(X)) % 2
    totals = Monomials((1.0, 0.02, 0.0002), 0.01).rows(X).combine_each(index, owners, values, 2)
    mapped = values[:, None] * gauss_map(X, 0.01, 2)
    assert totals == pytest.approx(np.array([mapped[::2].sum(axis=0), mapped[1::2].sum(axis=0)]))
