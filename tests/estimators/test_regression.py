"""ε-regression, against cvxpy's optimum and LIBSVM's predictions."""

import tracemalloc

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import check_estimator

from svmbench import GaussSVR, KernelSVR, LinearSVR, OneClassSVM, Poly2SVR, load_model, save_model
from svmbench.errors import InputError
from svmbench.estimators.contract import Shape
from tests.oracles import assert_certified, gauss_map

X, Y = make_friedman1(90, 5, noise=1, random_state=0)
X[60:] = X[:30]  # equal rows with other targets
WEIGHTS = np.random.default_rng(0).choice([0, 0.5, 1, 3], len(Y))
KINDS = [KernelSVR, LinearSVR, Poly2SVR, GaussSVR]

every_kind = pytest.mark.parametrize("kind", KINDS)


def optimum(features, y, bounds, epsilon, free_bias):
    w, bias = cp.Variable(features.shape[1]), cp.Variable() if free_bias else 0
    losses = bounds @ cp.pos(cp.abs(y - features @ w - bias) - epsilon)
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + losses)).solve(cp.CLARABEL)


def losses(model, rows, y, weights=1):
    return model.C * np.sum(weights * np.maximum(abs(y - model.predict(rows)) - model.epsilon, 0))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [*KINDS, OneClassSVM])
def test_scikit_learns_checks(kind):
    check_estimator(kind())


@pytest.mark.parametrize(("C", "epsilon"), [(0.1, 0.1), (10, 0), (1000, 1)])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_kernels_objective_is_the_optimum(kernel, C, epsilon):
    K = rbf_kernel(X, gamma=1) if kernel == "rbf" else X @ X.T
    values, vectors = np.linalg.eigh(K)
    features = vectors[:, values > 1e-10] * np.sqrt(values[values > 1e-10])
    model = KernelSVR(kernel=kernel, gamma=1, C=C, epsilon=epsilon).fit(X, Y, WEIGHTS)
    (beta,), support = model.dual_coef_, model.support_
    assert model.predict(X) == pytest.approx(K[:, support] @ beta + model.intercept_, abs=1e-4)
    reached = beta @ K[np.ix_(support, support)] @ beta / 2 + losses(model, X, Y, WEIGHTS)
    assert_certified(reached, optimum(features, Y, C * WEIGHTS, epsilon, True), model.gap_)


@pytest.mark.parametrize("rows", [150, 1100], ids=["float64", "float32"])
def test_a_target_without_noise_is_solved_at_a_vast_C(rows):
    X, y = make_friedman1(rows, 5, random_state=1)
    model = KernelSVR(C=1e5, gamma=0.1, epsilon=0.001).fit(X, y)
    K = rbf_kernel(X[model.support_], gamma=0.1)
    (beta,) = model.dual_coef_
    primal = beta @ K @ beta / 2 + losses(model, X, y)
    dual = y[model.support_] @ beta - model.epsilon * abs(beta).sum() - beta @ K @ beta / 2
    assert abs(beta).max() <= model.C and abs(beta.sum()) < 1e-6
    assert model.converged_ and 0 <= primal - dual <= model.tol * primal
    assert model.n_iter_ < 200 * rows  # SMO alone takes thousands of steps a row


@pytest.mark.parametrize(("C", "epsilon"), [(0.1, 0.1), (10, 0), (100, 1)])
@pytest.mark.parametrize("solver", ["auto", "dcd", "newton", "smo"])
def test_a_maps_objective_is_the_optimum(solver, C, epsilon):
    model = GaussSVR(gamma=0.3, C=C, epsilon=epsilon, solver=solver).fit(X, Y, WEIGHTS)
    reached = ((model.unit_ * model.model_.weights) ** 2).sum() / 2 + losses(model, X, Y, WEIGHTS)
    best = optimum(gauss_map(X, 0.3, 2), Y - model.centre_, C * WEIGHTS, epsilon, False)
    assert_certified(reached, best, model.gap_)


def test_with_no_bias_the_plane_goes_through_the_origin():
    model = LinearSVR(fit_intercept=False).fit(X, Y)
    assert model.intercept_ == 0 and model.predict(X) == pytest.approx(X @ model.coef_)
    reached = model.coef_ @ model.coef_ / 2 + losses(model, X, Y)
    assert_certified(reached, optimum(X, Y, np.ones(len(Y)), 0, False), model.gap_)


@pytest.mark.parametrize("rows", [200, 4500])  # in a batch, and in blocks
def test_predictions_are_libsvms(rows):
    features, y = make_friedman1(rows, 5, noise=1, random_state=1)
    expected = SVR(C=2, epsilon=1).fit(features, y).predict(features[:200])
    ours = KernelSVR(C=2, epsilon=1, gamma="scale", tol=1e-5).fit(features, y)
    assert ours.converged_ and ours.predict(features[:200]) == pytest.approx(expected, abs=0.02)


@every_kind
def test_the_official_engine_solves_the_same_problem(kind):
    pytest.importorskip("libsvm")
    native, official = (kind(engine=engine).fit(X, Y + 1000).predict(X) for engine in ("native", "official"))
    assert (
        abs(native - official).mean() < (0.02 if kind is KernelSVR else 0.15) * Y.std()
    )  # LIBLINEAR is loose
    with pytest.raises(InputError, match="not single rows"):
        kind(engine="official").fit(X, Y, WEIGHTS)


@every_kind
@pytest.mark.parametrize(("factor", "offset"), [(1e-12, 0), (1e12, 0), (1, 1.7e9), (-3, 5)])
def test_the_targets_units_change_nothing(kind, factor, offset):
    expected = kind(C=10, epsilon=0.5, tol=1e-8).fit(X, Y).predict(X)
    moved = kind(C=10 * abs(factor), epsilon=0.5 * abs(factor), tol=1e-8).fit(X, factor * Y + offset)
    assert (moved.predict(X) - offset) / factor == pytest.approx(expected, abs=0.01)


@every_kind
def test_one_vast_target_does_not_excuse_a_loose_fit(kind):
    mild, vast = (kind(C=10).fit(X, np.r_[value, Y[1:]]) for value in (100, 1e7))
    assert vast.converged_ and abs(vast.predict(X) - mild.predict(X)).mean() < 0.05 * Y.std()


@every_kind
@pytest.mark.parametrize("rows", [90, 4200])
def test_targets_that_all_fit_in_the_tube_give_their_middle(kind, rows):
    features, y = make_friedman1(rows, 5, random_state=0)
    for targets, epsilon in (y, 0.6 * np.ptp(y)), (y, 1e300), (np.full(rows, 0.3), 0):
        model = kind(epsilon=epsilon).fit(features, targets)
        assert model.converged_ and model.gap_ == 0
        assert model.predict(X) == pytest.approx((targets.min() + targets.max()) / 2)


@every_kind
def test_a_sweep_gives_what_cold_fits_give_and_ignores_held_out_targets(kind):
    estimator = kind(tol=1e-8) if kind is LinearSVR else kind(tol=1e-8, gamma=0.5)
    cells = [{"C": 8, "epsilon": 1.0}, {"C": 1, "epsilon": 0.0}, {"C": 1, "epsilon": 1.0}]
    splits = list(KFold(3).split(X))
    for (train, held), answers in zip(splits, estimator.sweep(X, Y, splits, cells, WEIGHTS), strict=True):
        for cell, answer in zip(cells, answers, strict=True):
            cold = clone(estimator).set_params(**cell).fit(X[train], Y[train], WEIGHTS[train])
            assert answer.converged and answer.predictions == pytest.approx(cold.predict(X[held]), abs=0.01)
    spoilt, *_ = estimator.sweep(X, np.r_[Y[:60], 1e6 * Y[60:]], splits[::-1], cells, WEIGHTS)
    assert spoilt[0].predictions == pytest.approx(answers[0].predictions, abs=0.01)


@pytest.mark.parametrize("kind", [*KINDS, OneClassSVM])
def test_a_model_reads_back_and_its_fit_stays_within_the_estimate(kind, tmp_path):
    features, y = make_friedman1(2000, 8, random_state=0)
    rows = sparse.csr_array(features * (features > 0.7))
    model = kind().fit(rows, y)
    tracemalloc.start()
    model.fit(rows, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < model.memory_needed(Shape(*rows.shape, rows.nnz))
    save_model(model, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert (loaded.predict(rows) == model.predict(rows)).all()
    assert vars(loaded).keys() == vars(model).keys()


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (["1", "two", "3"], "target of numbers.*two"),
        ([1, None, 3], "missing.*position 1"),
        (pd.Series([1, 2, None], dtype="Int64"), "missing.*position 2"),
        ([np.inf, 2, 3], "infinity"),
    ],
)
def test_a_bad_target_is_named(y, cause):
    with pytest.raises(InputError, match=cause):
        KernelSVR().fit(X[:3], y)
