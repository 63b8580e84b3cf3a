import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from svmbench.data.sample import Sample
from svmbench.errors import InputError
from svmbench.estimators.contract import HeldOut
from svmbench.methods import METHODS
from svmbench.search.choice import Scored
from svmbench.search.objective import Objective
from svmbench.search.refit import evaluate, fit_model
from svmbench.search.splits import folds
from svmbench.search.work import Block
from tests.search.whole_blocks import score_block, scored_cells

X, y = load_wine(return_X_y=True)
WINE = Sample(X, y)
ONE_CELL = Block([{}], capped=False)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("name", ["linear", "gauss2", "kernel"])
def test_a_sweep_under_standard_scaling_scores_as_cold_pipelines_do(name, store):
    estimator = METHODS[name].build(tol=1e-6, **({} if name == "linear" else {"gamma": 0.05}))
    sample = Sample(X[:, :4], y)
    splits, cells = folds(sample, 3), [{"C": 0.1}, {"C": 4.0}]
    stored = Sample(store(sample.X), y)
    scores = score_block(estimator, stored, splits, "standard", Objective("f1"), Block(cells, False))
    scores = json.loads(json.dumps(scores))
    for i, cell in enumerate(cells):
        swept = Scored.of(cell, scores, i).scores
        pipeline = make_pipeline(StandardScaler(), estimator.set_params(**cell))
        assert swept == pytest.approx(
            100 * cross_val_score(pipeline, sample.X, y, cv=splits, scoring="f1_macro")
        )


@pytest.mark.parametrize(("scale", "expected"), [("none", [3]), ("standard", [1, 1, 1])])
def test_folds_share_a_sweep_only_when_nothing_is_fitted(scale, expected):
    calls = []

    class Spy(GaussianNB):
        path = ()

        def sweep(self, X, y, splits, cells, sample_weight=None, capped=False):
            calls.append(len(splits))
            for train, held in splits:
                assert np.allclose(X[train].mean(axis=0), 0) == (scale == "standard")
                yield [HeldOut(y[held])]

    assert scored_cells(Spy(), WINE, folds(WINE, 3), scale, Objective(), ONE_CELL)[0].scores == [100] * 3
    assert calls == expected


def test_a_block_may_ask_for_some_folds_and_fewer_training_rows():
    seen = []

    class Spy(GaussianNB):
        path = ()

        def sweep(self, X, y, splits, cells, sample_weight=None, capped=False):
            seen.extend((X[train], y[train], X[held]) for train, held in splits)
            return ([HeldOut(y[held])] for _, held in splits)

    splits = folds(WINE, 3)
    block = Block([{}], capped=False, folds=(2,), train_rows=60)
    assert scored_cells(Spy(), WINE, splits, "none", Objective(), block)[0].scores == [100]
    [(train, labels, held)] = seen
    assert set(map(tuple, train)) < set(map(tuple, WINE.X[splits[2][0]]))
    assert (held == WINE.X[splits[2][1]]).all()
    assert np.bincount(labels) == pytest.approx(60 * np.bincount(y) / len(y), abs=1)


def test_a_classifier_with_only_probabilities_and_no_sparse_input_is_scored():
    splits = folds(WINE, 3)
    [cell] = scored_cells(
        GaussianNB(), Sample(sparse.csr_array(X), y), splits, "none", Objective("roc_auc"), ONE_CELL
    )
    expected = cross_val_score(GaussianNB(), X, y, cv=splits, scoring="roc_auc_ovr")
    assert cell.scores == pytest.approx(100 * expected)


def test_a_convergence_warning_marks_the_cell_and_the_fit():
    estimator = LogisticRegression(max_iter=1)
    [cell] = scored_cells(estimator, WINE, folds(WINE, 2), "none", Objective(), ONE_CELL)
    assert cell.converged == [False, False]
    assert not fit_model(estimator, WINE, "none")[1]["converged"]


def test_the_final_fit_is_a_fresh_copy_behind_its_preprocessing():
    estimator = LogisticRegression(C=0.01)
    model, fit = fit_model(estimator, WINE, "standard")
    oracle = make_pipeline(StandardScaler(), LogisticRegression(C=0.01)).fit(X, y)
    evaluation = evaluate(model, WINE)
    assert fit["converged"] and not hasattr(estimator, "coef_")
    assert evaluation["metrics"]["accuracy"] == pytest.approx(100 * oracle.score(X, y))
    np.testing.assert_allclose(evaluation["decisions"], oracle.decision_function(X).max(axis=1), atol=1e-6)


def test_weights_are_never_dropped_in_silence():
    with pytest.raises(InputError, match="takes no sample weights"):
        fit_model(KNeighborsClassifier(), Sample(X, y, weights=np.ones(len(y))), "none")
