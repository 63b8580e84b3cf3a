import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import minmax_scale

from svmbench import HullSVM
from svmbench.data.sources import Catalogued, load
from svmbench.errors import InputError, TooLargeError
from svmbench.methods import METHODS
from svmbench.solvers.budget import Budget
from svmbench.solvers.hulls import Hulls


def clouds(distance, rows=300, features=4, seed=0):
    random = np.random.default_rng(seed)
    y = np.where(random.random(rows) < 0.3, 1.0, -1.0)
    return 5 + random.normal(size=(rows, features)) + distance * y[:, None], y


def hard_margin(X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    problem = cp.Problem(cp.Minimize(cp.sum_squares(w)), [cp.multiply(y, X @ w + b) >= 1])
    problem.solve(cp.CLARABEL)
    return w.value, b.value


def shrunken(X, y, factor):
    centroids = np.where(y[:, None] > 0, X[y > 0].mean(axis=0), X[y < 0].mean(axis=0))
    return centroids + factor * (X - centroids)


def limit(X, y):
    value, reached = Hulls(X, y, np.ones(len(y)), Budget()).limit()
    assert reached
    return value


@pytest.mark.parametrize("features", [2, 4, 60])
def test_nearest_points_give_the_hard_margin_plane(features):
    X, y = clouds(2.5, features=features)
    w, b = hard_margin(X, y)
    hard, nearest = (METHODS[name].build(tol=1e-9).fit(X, y) for name in ("hard_margin", "nearest_point"))
    assert np.r_[hard.coef_[0], hard.intercept_] == pytest.approx(np.r_[w, b], abs=1e-5)
    d, c = nearest.nearest_points_[0]
    assert c - d == pytest.approx(2 * w / (w @ w), rel=1e-3)
    assert nearest.coef_[0] == pytest.approx(c - d, rel=1e-5)
    assert nearest.intercept_[0] == pytest.approx(-(c - d) @ (c + d) / 2, rel=1e-6)


def test_a_margin_of_a_hundred_millionth_of_the_data_is_found():
    X, y = load_breast_cancer(return_X_y=True)
    model = HullSVM(shrink=1).fit(X, y)
    assert model.converged_
    assert ((2 * y - 1) * model.decision_function(X)).min() == pytest.approx(1)


def test_wide_sparse_rows():
    X = sparse.random_array((60, 5000), density=0.02, rng=0, format="csr")
    y = np.resize([1.0, -1.0], 60)
    w, b = hard_margin(X, y)
    model = HullSVM(shrink=1, tol=1e-9).fit(X, y)
    assert np.r_[model.coef_[0], model.intercept_] == pytest.approx(np.r_[w, b], abs=1e-6)


@pytest.mark.parametrize("shrink", [0.2, 0.95])
def test_scaled_hull_is_the_hard_margin_of_the_shrunken_points(shrink):
    X, y = clouds(0.5)
    plus, minus = X[y > 0].mean(axis=0), X[y < 0].mean(axis=0)
    w, s, t = cp.Variable(4), cp.Variable(), cp.Variable()
    constraints = [w @ (plus - minus) == 1, (plus - X[y > 0]) @ w <= s, (X[y < 0] - minus) @ w <= t]
    factor = shrink / cp.Problem(cp.Minimize(s + t), constraints).solve()
    model = HullSVM(shrink=shrink, offset="midway", tol=1e-9).fit(X, y)
    assert model.lambda_[0] == pytest.approx(factor, rel=1e-6)
    w, b = hard_margin(shrunken(X, y, factor), y)
    assert np.r_[model.coef_[0], model.intercept_] == pytest.approx(np.r_[w, b], rel=1e-4)


@pytest.mark.parametrize("normal", ["margin", "difference"])
@pytest.mark.parametrize("rare", [1, 10])
def test_no_other_offset_makes_fewer_errors_on_the_unshrunken_rows(normal, rare):
    X, y = clouds(0.5)
    fitted, midway = (
        HullSVM(normal=normal, offset=offset, class_weight={1: rare}).fit(X, y)
        for offset in ("fitted", "midway")
    )
    assert fitted.coef_ == pytest.approx(midway.coef_)
    values, weights = midway.decision_function(X), np.where(y > 0, rare, 1)
    least = min(weights @ ((values > cut) != (y > 0)) for cut in np.sort(values)[:-1])
    assert weights @ (fitted.predict(X) != y) == least < weights @ (midway.predict(X) != y)


def test_the_fitted_plane_lies_in_the_middle_of_a_gap_and_parts_no_level_rows():
    X = np.array([[0.0], [1], [2], [2 + 1e-13], [9], [30]])
    model = HullSVM().fit(X, [0, 0, 0, 1, 1, 1])
    assert -model.intercept_[0] / model.coef_[0, 0] == pytest.approx(5.5)


def test_the_smallest_hulls_give_the_nearest_centroid_rule():
    X, y = clouds(0.5)
    model = HullSVM(shrink=1e-9, normal="difference").fit(X, y)
    assert model.coef_[0] == pytest.approx(X[y > 0].mean(axis=0) - X[y < 0].mean(axis=0))


def test_the_limit_depends_on_neither_units_nor_origin():
    X, y = clouds(0.5)
    moved = np.c_[X * [1e-5, 1, 1e5, 1] + [0, 1e6, 0, 0], np.full(len(y), 0.1), X[:, 3]]
    assert limit(moved, y) == pytest.approx(limit(X, y), rel=1e-6)


@pytest.mark.parametrize(("name", "expected"), [("heart", 0.5118), ("bupa", 0.1945), ("parkinsons", 0.7913)])
def test_the_limit_on_real_data(name, expected, mirror, monkeypatch, tmp_path):
    monkeypatch.setenv("SVMBENCH_DATA", str(tmp_path))
    train = load(Catalogued(name=name), offline=True).train
    X, y = minmax_scale(train.X), 2.0 * train.y - 1
    assert limit(X, y) == pytest.approx(expected, abs=5e-5)
    assert HullSVM(shrink=1).fit(shrunken(X, y, 0.99 * expected), y).converged_
    with pytest.raises(InputError, match="overlap"):
        HullSVM(shrink=1).fit(shrunken(X, y, 1.01 * expected), y)


def test_a_sweep_solves_the_linear_program_once_and_equals_cold_fits(monkeypatch):
    (X, y), calls, original = clouds(0.5), [], Hulls.limit
    monkeypatch.setattr(Hulls, "limit", lambda hulls: calls.append(1) or original(hulls))
    cells = [{"shrink": shrink} for shrink in (0.1, 0.5, 0.9)]
    (answers,) = HullSVM(tol=1e-9).sweep(X, y, [(np.arange(200), np.arange(200, 300))], cells)
    assert len(calls) == 1
    for cell, answer in zip(cells, answers, strict=True):
        cold = HullSVM(tol=1e-9, **cell).fit(X[:200], y[:200])
        assert answer.decisions == pytest.approx(cold.decision_function(X[200:]))


@pytest.mark.parametrize("name", ["hard_margin", "nearest_point"])
@pytest.mark.parametrize("data", [clouds(0.5, rows=5000), ([[0.0], [1], [1], [2]], [0, 0, 1, 1])])
def test_classes_that_overlap_or_touch_are_refused(name, data):
    with pytest.raises(InputError, match=r"overlap.*scaled_hull.*soft margin"):
        METHODS[name].build().fit(*data)


@pytest.mark.parametrize("X", [[[0.1, 0.1], [0.7, 0.7], [0.1, 0.7], [0.7, 0.1]], np.zeros((4, 2))])
def test_equal_centroids_are_refused(X):
    with pytest.raises(InputError, match=r"equal centroids.*kernel"):
        HullSVM().fit(X, [0, 0, 1, 1])


def test_data_that_is_both_long_and_wide_is_refused():
    with pytest.raises(TooLargeError, match=r"at most 1,000.*soft margin"):
        HullSVM().fit(sparse.eye_array(1001, format="csr"), np.arange(1001) % 2)


def test_outlines():
    X, y = clouds(0.5, features=2)
    model = HullSVM().fit(X, y)
    lines = {name: np.array(line) for name, line in model.outlines(X, y).items()}
    assert model.decision_function(lines.pop("plane 1")) == pytest.approx([0, 0], abs=1e-9)
    assert set(lines) == {"hull 1", "hull 2", "shrunken hull 1", "shrunken hull 2"}
    assert all((line[0] == line[-1]).all() for line in lines.values())
    assert lines["hull 2"].max(axis=0) == pytest.approx(X[y > 0].max(axis=0))
    below, above = (model.decision_function(lines[f"shrunken hull {k}"]) for k in (1, 2))
    assert above.min() - below.max() == pytest.approx(2)


def test_outlines_of_flat_hulls():
    X, y = [[0, 0], [0, 1], [0, 2], [3, 1]], [0, 0, 0, 1]
    lines = HullSVM().fit(X, y).outlines(X, y)
    assert lines["hull 1"] == [[0, 0], [0, 2], [0, 0]]
    assert lines["hull 2"] == [[3, 1]] * 3
