import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from svmbench import GaussSVM, Poly2SVM
from svmbench.data import generators
from svmbench.linalg.gram import gram
from tests.oracles import gauss_map, hinge_objective, overlapping


def mapped(estimator, X):
    return estimator._map(X, np.ones(X.shape[0])).rows(X)


@given(seed=st.integers(0, 1000), order=st.integers(1, 5), zeros=st.sampled_from([0, 0.5, 0.9]))
def test_every_row_operation_agrees_with_the_definition(seed, order, zeros):
    X, y = overlapping(70, 4, seed, zeros)
    rows, expected = mapped(GaussSVM(gamma=0.3, order=order), X), gauss_map(X, 0.3, order)
    w = np.random.default_rng(seed).normal(size=expected.shape[1])
    assert rows.dense() == pytest.approx(expected)
    assert rows.dot(w) == pytest.approx(expected @ w)
    assert rows.dot_each([w])[:, 0] == pytest.approx(expected @ w)
    assert rows.combine(y) == pytest.approx(y @ expected)
    assert rows.squared().combine(y) == pytest.approx(y @ expected**2)
    assert rows.squared_norms() == pytest.approx((expected**2).sum(axis=1))
    assert gram(rows.take(np.arange(5)), rows) == pytest.approx(expected[:5] @ expected.T)


def test_inner_products_are_the_kernels():
    X, _ = overlapping(30, 5, zeros=0.3)
    products, factor = X @ X.T, np.exp(-0.2 * (X**2).sum(axis=1))
    kernels = [
        (Poly2SVM(gamma=0.2), (0.2 * products + 1) ** 2),
        (GaussSVM(gamma=0.2), np.outer(factor, factor) * (1 + 0.4 * products + 0.08 * products**2)),
        (
            GaussSVM(gamma=0.2, rho=[1, 2, 5]),
            np.outer(factor, factor) * (1 + products / 2 + products**2 / 10),
        ),
    ]
    for estimator, kernel in kernels:
        phi = mapped(estimator, sparse.csr_array(X)).dense()
        assert phi @ phi.T == pytest.approx(kernel)


@pytest.mark.parametrize("order", [1, 2, 3, 6])
def test_the_distance_to_the_gaussian_kernel_is_within_its_bound(order):
    X, _ = overlapping(40, 3)
    phi, t = mapped(GaussSVM(gamma=0.1, order=order), X).dense(), 0.2 * X @ X.T
    exact = np.exp(-0.1 * ((X[:, None] - X) ** 2).sum(axis=2))
    bound = abs(t) ** (order + 1) * np.exp(np.maximum(t, 0)) / math.factorial(order + 1)
    assert (abs(phi @ phi.T - exact) <= bound + 1e-14).all()


def test_zeros_stay_zeros():
    stored = mapped(GaussSVM(gamma=0.1), np.r_[np.ones(15), np.zeros(5)][None]).stored()
    assert (stored.shape[1], stored.nnz) == (231, 231 - 95)


@pytest.mark.parametrize("categories", [3, 200], ids=["runs", "no runs"])
def test_the_product_with_the_scatter_agrees_with_the_definition(categories):
    rng = np.random.default_rng(0)
    X = np.hstack([overlapping(200, 3)[0], np.eye(categories)[rng.integers(categories, size=200)][:, :12]])
    rows, expected = mapped(GaussSVM(gamma=0.3, order=3), X), gauss_map(X, 0.3, 3)
    weights, v = rng.random(200), rng.normal(size=expected.shape[1])
    assert rows.scatter_times(weights)(v) == pytest.approx((weights * (expected @ v)) @ expected)


def test_a_map_of_text_is_solved_by_descent_to_the_same_optimum():
    X, y = generators.sparse(np.random.default_rng(0), 5000, features=300, nonzeros=8)
    descent, kernel = (Poly2SVM(solver=solver).fit(X, y) for solver in ("auto", "smo"))
    objectives = [
        hinge_objective((m.model_.weights**2).sum(), m.decision_function(X), 2 * y - 1, np.ones(len(y)))
        for m in (descent, kernel)
    ]
    assert descent.solver_ == "dcd"
    assert objectives[0] == pytest.approx(objectives[1], rel=1e-3)
