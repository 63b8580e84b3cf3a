"""Awkward and oversized input to the twin SVMs, and their configs and manual."""

import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from svmbench import GEPSVM, LPTSVM, LSTSVM, PTSVM, TSVM
from svmbench.errors import InputError, TooLargeError
from svmbench.estimators.contract import Shape

ROOT = Path(__file__).parents[2]
KINDS = [TSVM, PTSVM, LPTSVM, GEPSVM, LSTSVM]
LINEAR = [kind() for kind in KINDS] + [LPTSVM(neighbors=3)]
PROJECTED = [PTSVM(singular="pca"), LPTSVM(singular="pca")]
MAPPED = [kind(kernel="rbf", sigma=4) for kind in KINDS]

rng = np.random.default_rng(0)
y = np.arange(60) % 2
X = rng.normal(size=(60, 3)) + 4 * y[:, None]
EXTRA_COLUMNS = {
    "constant": np.c_[X, np.full(60, 0.1)],
    "one-hot": np.c_[X, np.eye(4)[rng.integers(4, size=60)]],
    "collinear near 1e6": np.c_[X, 2 * X[:, 0]] + 1e6,
}
DEGENERATE = {
    "wide": (rng.normal(size=(20, 200)) + y[:20, None], y[:20]),
    "wide and sparse": (sparse.random_array((60, 50_000), density=1e-3, format="csr", rng=0), y),
    "a class of two rows": (X[(y == 0) | (np.arange(60) < 4)], y[(y == 0) | (np.arange(60) < 4)]),
    "a class of one row": (X[(y == 0) | (np.arange(60) < 2)], y[(y == 0) | (np.arange(60) < 2)]),
}

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", EXTRA_COLUMNS)
@pytest.mark.parametrize("method", LINEAR + PROJECTED + MAPPED, ids=repr)
def test_redundant_columns_give_a_good_model(method, name):
    assert clone(method).fit(EXTRA_COLUMNS[name], y).score(EXTRA_COLUMNS[name], y) > 0.9


@pytest.mark.parametrize("name", DEGENERATE)
@pytest.mark.parametrize("method", LINEAR + PROJECTED + MAPPED, ids=repr)
def test_too_few_rows_give_a_model(method, name):
    rows, labels = DEGENERATE[name]
    fitted = clone(method).fit(rows, labels)
    assert fitted.converged_
    assert np.isfinite(fitted.decision_function(rows)).all()
    assert method not in LINEAR or fitted.score(rows, labels) > 0.9


@pytest.mark.parametrize("features", [3, 30])
@pytest.mark.parametrize("method", LINEAR + PROJECTED + MAPPED, ids=repr)
def test_rows_that_are_all_alike_give_a_model(method, features):
    rows = np.ones((10, features))
    assert np.isfinite(clone(method).fit(rows, y[:10]).decision_function(rows)).all()


@pytest.mark.parametrize("method", [TSVM(), *PROJECTED, LPTSVM(kernel="rbf")], ids=repr)
def test_no_grid_point_is_dropped(method):
    rows = np.hstack(list(EXTRA_COLUMNS.values()))
    cells = [{"C1": C, "C2": 1 / C} for C in 10.0 ** np.arange(-3, 4)]
    train = np.flatnonzero((y == 0) | (np.arange(60) < 4))
    (answers,) = method.sweep(rows, y, [(train, np.arange(60))], cells)
    assert [answer.converged and np.isfinite(answer.decisions).all() for answer in answers] == [True] * 7


@pytest.mark.parametrize("neighbors", [None, 3])
def test_a_graph_that_underflows_names_its_cause(neighbors):
    with pytest.raises(InputError, match=r"all underflow at t = 0\.5.*Scale the features, or raise t"):
        LPTSVM(t=0.5, neighbors=neighbors).fit(1e4 * X, y)


def test_features_that_overflow_are_refused():
    with pytest.raises(InputError, match="overflow; scale them"):
        TSVM().fit(1e200 * X, y)


def test_oversized_work_is_refused_with_the_way_out():
    rows, labels = rng.random((500_000, 2)), np.arange(500_000) % 2
    with pytest.raises(TooLargeError, match="`neighbors`"):
        LPTSVM().fit(rows, labels)
    with pytest.raises(TooLargeError, match=r"GB.*`landmarks`"):
        TSVM(kernel="rbf").fit(rows, labels)


@pytest.mark.parametrize(
    ("method", "rows"),
    [(TSVM(), 20_000), (LPTSVM(), 12_000), (LPTSVM(kernel="rbf"), 600), (TSVM(kernel="rbf"), 600)],
    ids=repr,
)
def test_a_fit_stays_within_its_estimate(method, rows):
    """In particular W, which would take 288 MB for each class of 6,000, is never stored."""
    features, labels = np.random.default_rng(0).random((rows, 16)), np.arange(rows) % 2
    features[:, 0] += labels
    method.fit(features[:100], labels[:100])
    tracemalloc.start()
    method.fit(features, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < method.memory_needed(Shape(rows, 16, 16 * rows)) < 100e6


def test_the_cross_planes_study_runs(svmbench, tmp_path):
    only = "--datasets", "crossplanes", "--methods", "tsvm,ptsvm"
    ended = svmbench("run", ROOT / "configs/crossplanes.yaml", "-o", "out", "-j", 1, *only)
    assert ended.returncode == 0, ended.stderr
    assert pd.read_csv(tmp_path / "out/summary.csv").accuracy.tolist() == [100, 100]


def test_the_manuals_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/twin.md").read_text("utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["search"].score(names["X"], names["y"]) > 0.9


@pytest.mark.parametrize("sigma", [1e-60, 1e-9, 1e9, 1e60])
@pytest.mark.parametrize("kind", KINDS)
def test_any_sigma_gives_a_model(kind, sigma):
    assert np.isfinite(kind(kernel="rbf", sigma=sigma).fit(X, y).decision_function(X)).all()
