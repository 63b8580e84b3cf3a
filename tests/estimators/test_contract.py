"""What every line of the method table must do."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import svmbench
from svmbench.estimators.contract import Shape
from svmbench.methods import METHODS

X, CODES = make_blobs(90, centers=[[4, 0, 1], [0, 4, 1], [-3, -3, 2]], cluster_std=0.7, random_state=0)
X, NAMES = X / 4, np.array(["ash", "birch", "cedar"])[CODES]
ESTIMATORS = sorted({method.estimator for method in METHODS.values()}, key=str)

every_method = pytest.mark.parametrize("name", METHODS)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scikit_learns_checks(estimator):
    assert getattr(svmbench, estimator.__name__) is estimator
    assert estimator.__name__ in svmbench.__all__
    check_estimator(estimator())


@pytest.mark.filterwarnings("ignore")
def test_the_search_passes_them_around_our_estimator():
    check_estimator(svmbench.SweepSearchCV(svmbench.LinearSVM(), {"C": [1, 4]}, cv=2))


@every_method
def test_storage_and_row_order_change_nothing(name):
    order = np.random.default_rng(0).permutation(len(X))
    expected = METHODS[name].build().fit(X, NAMES).decision_function(X)
    for store in (sparse.csr_matrix, lambda rows: pd.DataFrame(rows, columns=list("uvw"))):
        fitted = METHODS[name].build().fit(store(X[order]), NAMES[order])
        assert fitted.decision_function(store(X)) == pytest.approx(expected, abs=1e-4)


@every_method
@pytest.mark.parametrize("scheme", ["ovo", "ovr"])
def test_a_sweep_gives_what_cold_fits_give(name, scheme):
    """By their decision values, on classes that overlap wherever the method allows it."""
    estimator, grid = METHODS[name].build(tol=1e-3 if name == "pegasos" else 1e-8), METHODS[name].grid
    rows = X + np.random.default_rng(0).normal(0, 0.4 * bool(grid), X.shape)
    options = {"multiclass": scheme, "class_weight": "balanced"}
    estimator.set_params(**{key: value for key, value in options.items() if key in estimator.get_params()})
    fixed = {key: values[1 if key == "C" else len(values) // 2] for key, values in grid.items()}
    moving = [key for key in estimator.set_params(**fixed).path if key in grid]
    cells = [fixed, fixed | {key: grid[key][len(grid[key]) // 2 + 1] for key in moving}]
    splits = list(StratifiedKFold(3).split(X, NAMES))
    for (train, held), answers in zip(splits, estimator.sweep(rows, NAMES, splits, cells), strict=True):
        for cell, answer in zip(cells, answers, strict=True):
            cold = clone(estimator).set_params(**cell).fit(rows[train], NAMES[train])
            assert answer.converged and cold.converged_
            assert answer.decisions == pytest.approx(cold.decision_function(rows[held]), abs=2e-3)
            assert (answer.predictions == cold.predict(rows[held])).all()
        assert not moving or not np.allclose(answers[0].decisions, answers[1].decisions, atol=2e-3)


@every_method
def test_held_out_rows_do_not_shape_a_sweep(name):
    estimator, (train, held) = METHODS[name].build(), (np.arange(60), np.arange(60, 90))
    spoilt, labels = X.copy(), NAMES.copy()
    spoilt[75:], labels[60:] = 3 * X[75:] + 1, "ash"
    (plain,), _ = estimator.sweep(X, NAMES, [(train, held)] * 2, [{}])
    (other,), _ = estimator.sweep(spoilt, labels, [(train, held)] * 2, [{}])
    assert other.decisions[:15] == pytest.approx(plain.decisions[:15], abs=1e-4)


@every_method
def test_in_a_pipeline_in_a_grid_search_with_probabilities(name):
    estimator = METHODS[name].build(probability=True)
    pipeline = make_pipeline(StandardScaler(), estimator)
    grid = {f"{pipeline.steps[-1][0]}__tol": [0.01, 0.02]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, NAMES)
    assert search.best_score_ > 0.9
    assert search.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert np.mean(search.predict_proba(X).argmax(axis=1) == CODES) > 0.9


@every_method
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("density", [1, 0.1])
def test_a_fit_stays_within_its_memory_estimate(name, density):
    random = np.random.default_rng(0)
    y = np.arange(3000) % 3
    rows = random.random((len(y), 30)) * (random.random((len(y), 30)) < density)
    rows[:, :3] += np.eye(3)[y] * (0.5 if METHODS[name].grid else 5)
    shape = Shape(*rows.shape, np.count_nonzero(rows), classes=3)
    rows = rows if density == 1 else sparse.csr_array(rows)
    estimator = METHODS[name].build().fit(rows, y)  # compiling takes memory of its own
    tracemalloc.start()
    estimator.fit(rows, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < estimator.memory_needed(shape) < 1e9


def test_a_class_missing_from_a_splits_training_rows_ranks_last():
    train, held = np.flatnonzero(CODES != 1), np.arange(len(X))
    ((answer,),) = svmbench.LinearSVM().sweep(X, NAMES, [(train, held)], [{}])
    assert set(answer.predictions) == {"ash", "cedar"}
    assert (answer.predictions[train] == NAMES[train]).all()
