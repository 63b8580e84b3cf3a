"""The twin SVMs against their definitions, written out plainly."""

from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from scipy import linalg, sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from benchmarks import twin_means
from svmbench import GEPSVM, LPTSVM, LSTSVM, PTSVM, TSVM, HullSVM
from svmbench.data.generators import crossplanes, dense, moons
from svmbench.estimators.training import twin as twin_trainer
from svmbench.linalg.kernels import Gaussian
from svmbench.linalg.spaces import KernelMap
from svmbench.solvers.twin import locality
from svmbench.solvers.twin import side as planes
from tests.oracles import overlapping

EXACT = {"C1": 0.3, "C2": 2.0, "tol": 1e-7}


def clouds(rows=60, features=4, classes=2):
    X, y = dense(np.random.default_rng(0), rows, features=features, classes=classes)
    return X / np.sqrt(features), y


def rbf(X, Z, sigma):
    return np.exp(-cdist(X, Z, "sqeuclidean") / (2 * sigma**2))


def laplacian(A, t, neighbors=None):
    distances = cdist(A, A, "sqeuclidean")
    W = np.exp(-distances / t)
    if neighbors:
        near = distances.argsort(axis=1).argsort(axis=1) <= neighbors
        W *= near | near.T
    np.fill_diagonal(W, 0)
    return np.diag(W.sum(axis=1)) - W


class Primal:
    """One plane's problem, in the basis that the method allows w."""

    def __init__(self, method, A, B, C):
        self.mean, self.C, self.free_bias = A.mean(axis=0), C, isinstance(method, TSVM)
        self.count, A, self.B = len(A), A - self.mean, B - self.mean
        self.M = A.T @ (laplacian(A, method.t, method.neighbors) @ A if isinstance(method, LPTSVM) else A)
        # The ridge and PCA take each of the user's columns in units of its range.
        ranges = np.ptp(np.r_[A, self.B], axis=0)
        units = np.where((ranges > 0) & (method.kernel == "linear"), ranges, 1)
        A, self.M = A / units, self.M / np.outer(units, units)
        singular = getattr(method, "singular", "ridge")
        if singular == "pca" or (singular == "auto" and method.kernel == "rbf"):
            values, vectors = np.linalg.eigh(A.T @ A)
            most = method.components or (len(A) - 2 if method.kernel == "rbf" else None)
            leading = np.flatnonzero(values > 1e-8 * values[-1])[::-1][:most]
            self.basis = vectors[:, leading] / np.sqrt(values[leading])
        else:
            self.M = self.M + 1e-8 * np.trace(self.M) * np.eye(len(self.M))
            values, vectors = np.linalg.eigh(self.M)
            self.basis = vectors / np.sqrt(values)
        self.basis, self.M = self.basis / units[:, None], self.M * np.outer(units, units)

    def solve(self):
        """w, the bias, and the optimum."""
        u, b = cp.Variable(self.basis.shape[1]), cp.Variable()
        M = self.basis.T @ self.M @ self.basis
        near = cp.quad_form(u, cp.psd_wrap((M + M.T) / 2)) + self.count * b**2
        far = cp.sum(cp.pos(1 + self.B @ self.basis @ u + b))
        optimum, constraints = 1.0, [] if self.free_bias else [b == 0]
        for _ in range(2):  # the optimum can be below the oracle's tolerance, so it becomes the unit
            objective = cp.Minimize((near / 2 + self.C * far) / optimum)
            optimum *= cp.Problem(objective, constraints).solve("CLARABEL")
        w = self.basis @ u.value
        return w, b.value - w @ self.mean, optimum

    def value(self, w, bias):
        b = bias + w @ self.mean
        return (w @ self.M @ w + self.count * b**2) / 2 + self.C * np.maximum(1 + self.B @ w + b, 0).sum()


def primals(method, X, y):
    return Primal(method, X[y == 1], X[y == 0], method.C1), Primal(method, X[y == 0], X[y == 1], method.C2)


LINEAR = [
    TSVM(**EXACT),
    TSVM(singular="pca", **EXACT),
    PTSVM(**EXACT),
    PTSVM(singular="pca", **EXACT),
    PTSVM(singular="pca", components=2, **EXACT),
    LPTSVM(t=1.5, **EXACT),
    LPTSVM(singular="pca", **EXACT),
    LPTSVM(neighbors=3, **EXACT),
]


@pytest.mark.parametrize("shape", ["regular", "singular", "wide", "crossing"])
@pytest.mark.parametrize("method", LINEAR, ids=repr)
def test_each_linear_plane_solves_its_primal(method, shape):
    X, y = clouds(20, 30) if shape == "wide" else clouds()
    if shape == "crossing":
        X, y = crossplanes(np.random.default_rng(0), 60)
    if shape == "singular":
        X = np.c_[X, X[:, 0] - X[:, 1], np.ones(len(X)), np.where(y == 1, 0.2, X[:, 2] ** 2)]
    fitted = clone(method).fit(X, y)
    for primal, w, bias in zip(primals(method, X, y), fitted.coef_[0], fitted.intercept_[0], strict=True):
        assert primal.value(w, bias) == pytest.approx(primal.solve()[2], rel=1e-4)
        assert primal.basis @ np.linalg.lstsq(primal.basis, w)[0] == pytest.approx(w, abs=1e-6)
        assert primal.free_bias or w @ primal.mean + bias == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    "method",
    [
        TSVM(),
        TSVM(distance="perpendicular"),
        TSVM(singular="ridge"),
        PTSVM(),
        PTSVM(singular="ridge"),
        PTSVM(components=6),
        LPTSVM(t=0.5),
        LPTSVM(neighbors=4),
    ],
    ids=repr,
)
def test_kernel_planes_are_the_linear_ones_on_the_papers_map(method):
    X, y = clouds(70)
    (X, unseen), y = np.split(X, [40]), y[:40]
    method = clone(method).set_params(kernel="rbf", sigma=1.5, **EXACT)
    values, vectors = np.linalg.eigh(rbf(X, X, 1.5))
    mapped, probes = (rbf(rows, X, 1.5) @ vectors / np.sqrt(values) for rows in (X, unseen))
    solved = [primal.solve() for primal in primals(method, mapped, y)]
    first, second = (
        abs(probes @ w + b) / (np.linalg.norm(w) if method.distance == "perpendicular" else 1)
        for w, b, _ in solved
    )
    assert method.fit(X, y).decision_function(unseen) == pytest.approx(
        second - first, abs=3e-3 * second.max()
    )


@pytest.mark.parametrize("singular", ["pca", "ridge"])
def test_linear_tsvms_best_of_grid_score_is_cvxpys(singular):
    X, y = overlapping(90, 4)
    X = np.c_[X, np.where(y > 0, 1.0, X[:, 0] > 0)]  # one class does not vary here
    y = (y > 0).astype(int)
    study = X, y, list(StratifiedKFold(3).split(X, y)), [0.01, 1, 100], singular
    assert twin_means.by_svmbench(*study) == pytest.approx(twin_means.by_cvxpy(*study))


def test_the_gap_is_the_worse_planes():
    X, y = clouds(200)
    method = TSVM(C1=1e-6, C2=3, tol=0.05).fit(X, y)
    excess = [
        1 - primal.solve()[2] / primal.value(w, bias)
        for primal, w, bias in zip(primals(method, X, y), method.coef_[0], method.intercept_[0], strict=True)
    ]
    assert max(excess) <= method.gap_ <= 0.05
    assert excess[1] > 100 * abs(excess[0])


def test_lstsvm_and_gepsvm_match_their_closed_forms():
    X, y = clouds()
    squares, ratio = LSTSVM(C1=0.3, C2=2).fit(X, y), GEPSVM(delta=0.1).fit(X, y)
    for k, C in enumerate([0.3, 2]):
        H, G = (np.c_[X, np.ones(len(X))][rows] for rows in (y == 1 - k, y == k))
        plane = -np.linalg.solve(H.T @ H / C + G.T @ G, G.sum(axis=0))
        assert np.r_[squares.coef_[0, k], squares.intercept_[0, k]] == pytest.approx(plane, abs=1e-6)
        least = linalg.eigh(H.T @ H + np.diag([0.1] * 4 + [0]), G.T @ G)[1][:, 0]
        ours = np.r_[ratio.coef_[0, k], ratio.intercept_[0, k]]
        assert ours / ours[0] == pytest.approx(least / least[0], rel=1e-5)


@pytest.mark.parametrize("sigma", [0.05, 1, 32])
@pytest.mark.parametrize("landmarks", [80, 15])
def test_mapped_inner_products_are_the_kernel(sigma, landmarks):
    X, _ = clouds(80)
    rows = KernelMap(X, Gaussian(0.5 / sigma**2), np.arange(landmarks)).rows
    assert rows @ rows[:landmarks].T == pytest.approx(rbf(X, X[:landmarks], sigma), abs=1e-9)


@pytest.mark.parametrize("neighbors", [None, 5])
def test_the_graph_in_tiles_is_the_whole_graph(neighbors, monkeypatch):
    monkeypatch.setattr(locality, "TILE", 16)
    X, _ = clouds(50)
    X -= X.mean(axis=0)
    found = locality.local_scatters(X, X, np.ones(50), [0.5, 2], neighbors)
    assert np.allclose(found, [X.T @ laplacian(X, t, neighbors) @ X for t in (0.5, 2)], rtol=1e-10)


def test_faint_weights_keep_their_proportions():
    X = 8 * np.linalg.qr(clouds(5, 5)[0])[0] * [1, 1.01, 1.02, 1.03, 1.04]
    (found,), wanted = locality.local_scatters(X, X, np.ones(5), [1], None), X.T @ laplacian(X, 1) @ X
    assert wanted.trace() < 1e-50
    assert found / found.trace() == pytest.approx(wanted / wanted.trace(), abs=1e-9)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("kind", [TSVM, PTSVM, LPTSVM, GEPSVM, LSTSVM])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_sweep_equals_cold_fits(kind, kernel, classes):
    X, y = clouds(72, classes=classes)
    method = kind(kernel=kernel, tol=1e-8)
    cells = [
        dict(zip(method.path, values, strict=True)) for values in product([2, 0.1], repeat=len(method.path))
    ]
    splits = [(np.arange(50), np.arange(50, 72)), (np.arange(22, 72), np.arange(22))]
    for (train, held), answers in zip(splits, method.sweep(X, y, splits, cells), strict=True):
        for cell, answer in zip(cells, answers, strict=True):
            cold = clone(method).set_params(**cell).fit(X[train], y[train]).decision_function(X[held])
            assert answer.decisions == pytest.approx(cold, abs=2e-3 * abs(cold).max())


def test_a_sweep_shares_its_work(monkeypatch):
    calls = {}

    def record(module, name):
        original = getattr(module, name)

        def recorded(*arguments, **keywords):
            calls.setdefault(name, []).append(original(*arguments, **keywords))
            return calls[name][-1]

        monkeypatch.setattr(module, name, recorded)

    for name in ("principal_axes", "local_scatters"):
        record(planes, name)
    record(planes.LinearPath, "solve")
    record(twin_trainer, "KernelMap")
    record(twin_trainer, "TwinModel")
    X, y = clouds()
    Cs = 10.0 ** np.arange(-3, 4)
    cells = [{"C1": C1, "C2": C2, "t": t} for C1, C2, t in product(Cs, Cs, [1, 2])]
    (answers,) = LPTSVM(kernel="rbf").sweep(X, y, [(np.arange(45), np.arange(45, 60))], cells)
    assert len(answers) == 2 * 49
    assert [len(calls[name]) for name in ("KernelMap", "principal_axes", "local_scatters")] == [1, 2, 2]
    assert sum(map(len, calls["solve"])) == len(calls["TwinModel"][0].normals) == 2 * 14


@pytest.mark.parametrize("kind", [TSVM, PTSVM, LPTSVM, GEPSVM, LSTSVM])
def test_noiseless_cross_planes_are_found(kind):
    X, y = crossplanes(np.random.default_rng(0), 100)
    method = (kind() if kind is GEPSVM else kind(C1=1e-3, C2=1e-3)).fit(X, y)
    assert method.score(X, y) == 1
    lines = method.outlines(X, y)
    for name, slope in (("plane 1", -0.6), ("plane 2", 0.8)):
        across, up = np.transpose(lines[name]) - 1
        assert len(across) == 2
        assert up == pytest.approx(slope * across, abs=0.02)
    assert kind(kernel="rbf").fit(X, y).outlines(X, y) == {}


def test_a_plane_with_no_direction_is_exactly_that():
    """B surrounds A, so plane 1's optimum is w = 0, and no solver noise may pass for a normal."""
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = np.linalg.norm(X, axis=1) < 1.2
    method = TSVM(C1=100, C2=0.01, distance="perpendicular").fit(X, y)
    assert not method.coef_[0, 0].any()
    assert method.intercept_[0, 0] == pytest.approx(-1)
    assert not method.predict(X).any()


@pytest.mark.parametrize("kind", [TSVM, PTSVM, LPTSVM])
def test_landmarks_bound_the_model(kind):
    X, y = moons(np.random.default_rng(0), 3000)
    method = kind(kernel="rbf", sigma=0.7, landmarks=30).fit(X[:2000], y[:2000])
    assert len(method.model_.support) <= 30
    assert method.score(X[2000:], y[2000:]) > 0.98


@pytest.mark.parametrize("method", [*LINEAR, LPTSVM(kernel="rbf", **EXACT), GEPSVM(), LSTSVM()], ids=repr)
@pytest.mark.parametrize("features", [4, 50])
def test_sparse_rows_and_a_moved_origin_change_nothing(method, features):
    X, y = clouds(40, features)
    X[abs(X) < 0.1] = 0
    plain = clone(method).fit(X, y).decision_function(X + 0.05)
    for same in (sparse.csr_array, lambda rows: rows + 1e4):
        found = clone(method).fit(same(X), y).decision_function(same(X + 0.05))
        assert found == pytest.approx(plain, abs=3e-3 * abs(plain).max())


def test_row_weights_enter_the_mean_the_graph_and_the_loss():
    X, y = clouds()
    counts = 1 + np.arange(len(y)) % 3
    method = LPTSVM(**EXACT).fit(X, y, sample_weight=counts)
    repeated = primals(method, X.repeat(counts, axis=0), y.repeat(counts))
    for primal, w, bias in zip(repeated, method.coef_[0], method.intercept_[0], strict=True):
        assert primal.value(w, bias) == pytest.approx(primal.solve()[2], rel=1e-5)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("features", [4, 60])
@pytest.mark.parametrize("method", [*LINEAR[:5], LSTSVM()], ids=repr)
def test_a_columns_unit_changes_no_decision(method, features, store):
    X, y = clouds(80, features)
    units = 10.0 ** np.random.default_rng(0).integers(-9, 10, features)
    plain = clone(method).fit(X[:40], y[:40]).decision_function(X[40:])
    found = clone(method).fit(store(X[:40] * units), y[:40]).decision_function(store(X[40:] * units))
    assert found == pytest.approx(plain, abs=3e-3 * abs(plain).max())


@pytest.mark.parametrize("features", [2, 300])
@pytest.mark.parametrize("method", [TSVM(), PTSVM(singular="pca"), LSTSVM(), GEPSVM(), HullSVM()], ids=repr)
def test_a_column_of_timestamps_drowns_no_other(method, features):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 2)) @ random.normal(size=(2, features))
    y = X[:, 0] > 0
    X += random.normal(0, 0.01, X.shape)
    stamped = np.c_[X, 1.7e12 + random.uniform(0, 3e10, len(y))]
    plain, beside = (
        clone(method).fit(rows[:200], y[:200]).score(rows[200:], y[200:]) for rows in (X, stamped)
    )
    assert beside > plain - 0.04


def test_a_stray_value_in_the_other_class_drowns_no_column():
    X, y = crossplanes(np.random.default_rng(0), 100)
    X[np.argmax(y == 0), 0] = 999_999_999
    normal = PTSVM(C1=1e-3).fit(X, y).coef_[0, 0]
    assert normal[0] / normal[1] == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize(
    "method",
    [
        TSVM(tol=1e-7),
        PTSVM(tol=1e-7),
        LPTSVM(t=9, tol=1e-7),
        LPTSVM(t=9, neighbors=5, tol=1e-7),
        LSTSVM(),
        GEPSVM(),
    ],
    ids=repr,
)
def test_rows_that_stay_sparse_give_the_dense_planes(method, monkeypatch):
    X, y = overlapping(900, 110, zeros=0.975)
    X[:, 1] = 1.7e9 + 1e4 * (np.arange(len(y)) % 7)
    X[:, 2] = np.where(y > 0, 3.0, X[:, 2])
    if isinstance(method, LPTSVM):
        X[:, 1] /= 1e4
    thin = method.fit(sparse.csr_array(X), y).decision_function(X)
    monkeypatch.setattr("svmbench.linalg.spaces.FEW_COLUMNS", 1000)
    assert thin == pytest.approx(method.fit(X, y).decision_function(X), abs=0.01 * thin.std())
