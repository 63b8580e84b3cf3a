"""Whatever the columns' origins and units, a fit that says it converged is as near the optimum as it says.

The objectives are recomputed from each model's public attributes, with kernels by differences, and the optima
come from cvxpy on rows that it can handle.
"""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from svmbench import (
    LPTSVM,
    PTSVM,
    TSVM,
    CoreVectorSVM,
    FourierSVM,
    GaussSVM,
    HullSVM,
    KernelSVM,
    LinearSVM,
    NystroemSVM,
    PegasosSVM,
    Poly2SVM,
    WestonWatkinsSVM,
)
from svmbench.solvers.problem import relative_gap
from tests.oracles import gauss_map, hinge_objective, kernel_optimum, overlapping

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@st.composite
def awkward(draw, largest=12):
    """Rows with one more column, of any origin and unit, some copies, weights, and a way to store them."""
    random = np.random.default_rng(draw(st.integers(0, 999)))
    X, y = overlapping(50, 2, random.integers(1000))
    origin = draw(st.sampled_from([0, 1.7e3, 1.7e6, 1.7 * 10.0**largest]))
    unit = draw(st.sampled_from([0, 1e-6, 1, 1e4, 2.6 * 10.0 ** (largest - 3)]))
    X = np.c_[X, origin + unit * random.integers(0, 4, len(y))]
    copies = random.integers(len(y), size=draw(st.sampled_from([0, 20])))
    X, y = np.r_[X, X[copies]], np.r_[y, y[copies] * random.choice([1, 1, -1], len(copies))]
    weights = random.choice([0.01, 1, 30], len(y)) if draw(st.booleans()) else np.ones(len(y))
    padded = lambda rows: sparse.csr_array(np.pad(rows, [(0, 0), (0, 12)]))  # noqa: E731
    return X, y, weights, draw(st.sampled_from([np.asarray, padded]))


def assert_truthful(model, objective, optimum, must_converge=True):
    assert model.converged_ or not must_converge
    assert model.converged_ == (model.gap_ <= model.tol)
    assert 1 - optimum / objective <= model.gap_ + 1e-6


def dense(X):
    return X.toarray()[:, :3] if sparse.issparse(X) else X


def linear_optimum(features, y, bounds, free_bias=False):
    """In coordinates that suit the oracle. Any w is an upper bound, so an inexact one only weakens a test."""
    moved = features - features.min(axis=0) * free_bias
    system = np.vstack([moved, np.eye(moved.shape[1])])
    units = np.linalg.norm(system, axis=0)
    basis = np.linalg.pinv(np.linalg.qr(system / units, mode="r"), rtol=1e-13) / units[:, None]
    u, bias = cp.Variable(basis.shape[1]), cp.Variable() if free_bias else 0
    losses = bounds @ cp.pos(1 - cp.multiply(y, moved @ basis @ u + bias))
    cp.Problem(cp.Minimize(cp.sum_squares(basis @ u) / 2 + losses)).solve(cp.CLARABEL)
    w = basis @ u.value
    return hinge_objective(w @ w, moved @ w + (bias.value if free_bias else 0), y, bounds)


KERNELS = {
    "rbf": lambda X, Z: np.exp(-0.5 * cdist(X, Z, "sqeuclidean")),
    "laplacian": lambda X, Z: np.exp(-0.5 * cdist(X, Z, "cityblock")),
}


@pytest.mark.parametrize("kernel", KERNELS)
@settings(max_examples=15)
@given(awkward())
def test_kernels_of_differences(kernel, case):
    X, y, weights, store = case
    model = KernelSVM(kernel=kernel, gamma=0.5, C=4).fit(store(X), y, weights)
    support, (beta,) = dense(model.support_vectors_), sparse.csr_array(model.dual_coef_).toarray()
    decisions = KERNELS[kernel](X, support) @ beta + model.intercept_
    assert model.decision_function(store(X)) == pytest.approx(decisions, abs=1e-8)
    objective = hinge_objective(beta @ KERNELS[kernel](support, support) @ beta, decisions, y, 4 * weights)
    assert_truthful(model, objective, kernel_optimum(KERNELS[kernel](X, X), y, 4 * weights))


@settings(max_examples=25)
@given(awkward())
def test_the_linear_kernel(case):
    X, y, weights, store = case
    model = KernelSVM(kernel="linear").fit(store(X), y, weights)
    w = (dense(model.support_vectors_) - X.min(axis=0)).T @ sparse.csr_array(model.dual_coef_).toarray()[0]
    objective = hinge_objective(w @ w, model.decision_function(store(X)), y, weights)
    assert_truthful(model, objective, linear_optimum(X, y, weights, free_bias=True))


@pytest.mark.parametrize(
    "method",
    [LinearSVM(solver="newton"), LinearSVM(solver="dcd"), PegasosSVM(), WestonWatkinsSVM(C=0.5)],
    ids=repr,
)
@settings(max_examples=8)
@given(awkward(largest=9))
def test_planes(method, case):
    X, y, weights, store = case
    with pytest.MonkeyPatch.context() as patch:  # first-order methods would spend long on these units
        patch.setattr("svmbench.solvers.budget.UNCAPPED", 0.1)
        model = clone(method).fit(store(X), y, weights)
    planes = np.c_[model.coef_[:, :3], model.intercept_]
    w, features = planes[-1] - planes[:-1].sum(axis=0), np.c_[X, np.ones(len(y))]
    objective = hinge_objective(w @ w, features @ w, y, weights)
    optimum = linear_optimum(features, y, weights)
    assert_truthful(model, objective, optimum, must_converge=model.solver_ == "newton" and len(planes) == 1)


@pytest.mark.parametrize(
    "method",
    [
        KernelSVM(kernel="poly", degree=2, gamma=1, coef0=1),
        Poly2SVM(gamma=1),
        Poly2SVM(gamma=1, solver="smo"),
    ],
    ids=repr,
)
@settings(max_examples=8)
@given(awkward(largest=9))
def test_polynomials_converge_only_where_their_numbers_survive(method, case):
    X, y, weights, store = case
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("svmbench.solvers.budget.UNCAPPED", 0.1)
        model = clone(method).fit(store(X), y, weights)
    # Without the last column the optimum can only be higher, and without ‖w‖ the objective only lower.
    features = gauss_map(X[:, :2], 1, 2) * np.exp((X[:, :2] ** 2).sum(axis=1))[:, None] / np.sqrt(2)
    loss = hinge_objective(0, model.decision_function(store(X)), y, weights)
    assert_truthful(model, loss, linear_optimum(features, y, weights), must_converge=abs(X).max() < 10)


@pytest.mark.parametrize("solver", ["dcd", "newton", "smo"])
@settings(max_examples=8)
@given(awkward())
def test_taylor_maps(solver, case):
    X, y, weights, store = case
    gamma = 1 / (X**2).sum(axis=1).mean()
    model = GaussSVM(gamma=gamma, solver=solver).fit(store(X), y, weights)
    features = gauss_map(X, gamma, 2)
    loss = hinge_objective(0, model.decision_function(store(X)), y, weights)
    assert_truthful(model, loss, linear_optimum(features, y, weights))


@settings(max_examples=10)
@given(awkward())
def test_the_core_vector_machine(case):
    X, y, weights, store = case
    model = CoreVectorSVM(gamma=0.5).fit(store(X), y, weights)
    core, beta = dense(model.core_vectors_), model.model_.coefficients[:, 0]
    slack = np.maximum(1 - y * ((KERNELS["rbf"](X, core) + 1) @ beta), 0)
    objective = (beta @ (KERNELS["rbf"](core, core) + 1) @ beta + weights @ slack**2) / 2
    alpha, K = cp.Variable(len(y), nonneg=True), np.outer(y, y) * (KERNELS["rbf"](X, X) + 1)
    dual = cp.sum(alpha) - cp.quad_form(alpha, cp.psd_wrap(K + np.diag(1 / weights))) / 2
    assert_truthful(model, objective, cp.Problem(cp.Maximize(dual)).solve(cp.CLARABEL))


@settings(max_examples=10)
@given(awkward())
def test_sampled_maps(case):
    X, y, weights, store = case
    model = NystroemSVM(gamma=0.5).fit(store(X), y, weights)  # every row is a landmark
    points, beta = dense(model.model_.support), model.model_.coefficients[:, 0]
    norm = beta @ KERNELS["rbf"](points, points) @ beta + model.model_.biases[0] ** 2
    objective = hinge_objective(norm, model.decision_function(store(X)), y, weights)
    assert_truthful(model, objective, kernel_optimum(KERNELS["rbf"](X, X) + 1, y, weights, free_bias=False))

    model = FourierSVM(gamma=0.5, n_components=20).fit(store(X), y, weights)
    features, (w,) = model.model_.features.rows(store(X)).dense(), model.model_.weights
    objective = hinge_objective(w @ w, model.decision_function(store(X)), y, weights)
    assert_truthful(model, objective, linear_optimum(features, y, weights))


@pytest.mark.parametrize("kind", [TSVM, PTSVM])
@settings(max_examples=10)
@given(awkward(largest=9))
def test_twin_planes(kind, case):
    X, y, weights, store = case
    model = kind().fit(store(X), y, weights)
    near, far = y > 0, y < 0
    even = (X - X.min(axis=0)) / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    even -= np.average(even[near], 0, weights[near])

    def objective(f):
        return weights[near] @ cp.square(f[near]) / 2 + weights[far] @ cp.pos(1 + f[far])

    optimum = cp.Problem(cp.Minimize(objective(even @ cp.Variable(3) + (kind is TSVM) * cp.Variable())))
    found = objective(model.model_.values(store(X))[:, 0]).value
    assert_truthful(model, found, optimum.solve(cp.CLARABEL))


@settings(max_examples=15)
@given(awkward(), st.booleans())
def test_hulls(case, wide):
    X, y, weights, store = case
    X = X + np.outer(y, [6, 6, 0])
    extra = sparse.random_array((len(y), 1500 * wide), density=0.05, rng=0).toarray()
    model = HullSVM(shrink=1).fit(store(np.c_[X, extra]), y, weights)
    (w,), margins = model.coef_, y * model.decision_function(store(np.c_[X, extra]))
    # A hard margin is a hinge loss with a C so large that no row is let in.
    K = np.c_[X[:, :2], extra] @ np.c_[X[:, :2], extra].T
    assert_truthful(model, w @ w / 2 / margins.min() ** 2, kernel_optimum(K, y, np.full(len(y), 100.0)))
    assert margins.min() == pytest.approx(1, abs=1e-3)


def stamped(rows, store):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 2))
    X = np.c_[X, 1.7e12 + 2.592e9 * random.integers(0, 4, rows), np.full(rows, 1.7e9), np.zeros((rows, 16))]
    return store(X), X[:, 0] * X[:, 1] > 0, X[:, 0] + X[:, 1] > 0


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rows", [800, 3000], ids=["float64", "float32"])
def test_timestamps_and_constants_cost_no_accuracy(rows, store):
    X, crossed, sided = stamped(rows, store)
    half = rows // 2
    for method, y in [
        (KernelSVM(C=10, gamma=0.5), crossed),
        (CoreVectorSVM(C=10, gamma=0.5), crossed),
        (NystroemSVM(C=10, gamma=0.5, n_components=200), crossed),
        (KernelSVM(kernel="linear"), sided),
        (LinearSVM(), sided),
    ]:
        assert method.fit(X[:half], y[:half]).converged_, method
        assert method.score(X[half:], y[half:]) > 0.9, method


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "method",
    [
        KernelSVM(),
        KernelSVM(kernel="linear"),
        KernelSVM(kernel="rbf + 0.5 * linear"),
        LPTSVM(),
        LPTSVM(neighbors=5),
        TSVM(kernel="rbf", sigma=3),
    ],
    ids=repr,
)
def test_a_constant_column_changes_no_decision(method, store):
    X, y = overlapping(200, 20, zeros=0.8)
    beside = store(np.c_[X, np.full(len(y), 1.7e9)])
    method = clone(method).set_params(tol=1e-8)
    expected = method.fit(store(X), y).decision_function(store(X))
    assert method.fit(beside, y).decision_function(beside) == pytest.approx(expected, abs=2e-3)


def test_the_intercept_goes_with_the_support_vectors_as_they_were_given():
    X, y = overlapping()
    X += 30
    for kernel, matrix in [("linear", X @ X.T), ("0.5 * linear + rbf", X @ X.T / 2 + KERNELS["rbf"](X, X))]:
        model = KernelSVM(kernel=kernel, gamma=0.5).fit(X, y)
        support = cdist(model.support_vectors_, X).argmin(axis=1)
        expected = matrix[:, support] @ sparse.csr_array(model.dual_coef_).toarray()[0] + model.intercept_
        assert model.decision_function(X) == pytest.approx(expected, abs=1e-4)


def test_lost_numbers_are_not_converged():
    X, y = overlapping()
    with pytest.warns(ConvergenceWarning):
        model = KernelSVM(kernel="poly", gamma=1).fit(np.c_[X, np.full(len(y), 1.7e9)], y)
    assert not model.converged_


def test_a_dual_above_the_primal_is_no_certificate():
    assert relative_gap(1.0, 2.0) == 0.5
    assert relative_gap(np.nan, 1.0) == 1
