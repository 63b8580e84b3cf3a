"""The one search on a continuous target, under the log loss, and with an outlier detector."""

from functools import partial
from typing import get_args

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR, OneClassSVM

from svmbench import LinearSVM
from svmbench.data.sample import Sample
from svmbench.data.sampling import stratified
from svmbench.errors import InputError
from svmbench.search.choice import drive
from svmbench.search.metrics import METRICS, Metric, check_metric
from svmbench.search.objective import Objective
from svmbench.search.refit import evaluate, fit_model, with_probabilities
from svmbench.search.splits import folds, holdouts, inner_folds, subsample
from svmbench.search.strategies import begin_search
from svmbench.search.work import Block
from tests.search.whole_blocks import score_block, scored_cells

X, y = make_friedman1(120, 5, noise=1, random_state=0)
RMSE = Objective("rmse", scale_target=True)
ONE_CELL = Block([{}], capped=False)


def test_a_metric_of_another_task_is_refused_by_its_cause():
    assert tuple(METRICS) == get_args(Metric)
    with pytest.raises(
        InputError, match="f1 is a metric of classification, but this is a regression: use rmse"
    ):
        check_metric("f1", "regression")


@pytest.mark.parametrize(
    ("target", "cause"), [(0 * y + 3, "constant, 3"), (y.astype(str), "not numeric"), (y * np.nan, "missing")]
)
def test_a_target_that_cannot_be_learnt_is_refused(target, cause):
    with pytest.raises(InputError, match=cause):
        RMSE.check_target(Sample(X, target))


def test_the_target_is_scaled_inside_each_fold_and_scored_in_its_own_units():
    sample = Sample(X, 1000 * y + 5e4)
    splits = folds(RMSE.strata(sample), 3)
    oracle = TransformedTargetRegressor(make_pipeline(StandardScaler(), SVR()), transformer=StandardScaler())
    expected = -cross_val_score(oracle, X, sample.y, cv=splits, scoring="neg_root_mean_squared_error")
    [cell] = scored_cells(SVR(), sample, splits, "standard", RMSE, ONE_CELL)
    assert cell.scores == pytest.approx(expected, rel=1e-3)
    model, _ = fit_model(SVR(), sample, "standard", scale_target=True)
    assert model.predict(X) == pytest.approx(oracle.fit(X, sample.y).predict(X), rel=1e-3)
    measured = evaluate(model, sample)["metrics"]
    assert list(measured) == ["rmse", "mae", "r2"]
    assert measured["r2"] == pytest.approx(model.score(X, sample.y))


@pytest.mark.parametrize("metric", ["rmse", "mae", "r2"])
def test_an_adaptive_search_does_not_depend_on_the_targets_units(metric):
    rows, target = make_friedman1(7200, 5, noise=1, random_state=0)
    objective, grid = Objective(metric, scale_target=True), {"alpha": [4.0**k for k in range(-2, 8)]}

    def course(values):
        sample = Sample(rows, values)
        splits = folds(objective.strata(sample), 3)
        score = partial(score_block, Ridge(), sample, splits, "none", objective)
        choice = drive(
            begin_search("adaptive", Ridge(), grid, objective, sample, splits), partial(map, score)
        )
        assert objective.on(sample).guess(sample, np.arange(7200)) == pytest.approx(0, abs=1e-5)
        return choice.winner.params, [cell.rows for cell in choice.cells]

    winner, reached = course(target)
    assert (winner, reached) == course(1e-9 * target) == course(1e6 * target + 1e9)
    assert winner["alpha"] <= 4 and len(set(reached)) > 1


def test_splits_share_out_the_quantiles_whatever_the_order_of_the_rows():
    rows = np.round(X[:, :1] * 2)
    order = np.random.default_rng(0).permutation(120)
    splits = folds(RMSE.strata(Sample(rows, y)), 5)
    assert [(y[held] > np.median(y)).sum() for _, held in splits] == [12] * 5
    shuffled = folds(RMSE.strata(Sample(rows[order], y[order])), 5)
    assert [set(held) for _, held in splits] == [set(order[held]) for _, held in shuffled]
    assert len(subsample(RMSE.strata(Sample(X, y)), 24)) == 24
    assert (y[stratified(y, 24, 0)] > np.median(y)).sum() == 12


def test_groups_that_follow_the_target_are_split_and_never_parted():
    groups = np.argsort(np.argsort(y)) // 20
    strata = RMSE.strata(Sample(X, y, groups))
    splits = [*folds(strata, 5), *inner_folds(strata, 10), *holdouts(strata, 0.7)]
    assert len(splits) == 5 + 6 + 1
    assert all(len(held) and set(groups[train]).isdisjoint(groups[held]) for train, held in splits)
    with pytest.raises(InputError, match="the data has only 6 groups, too few for 7 folds"):
        folds(strata, 7)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_log_loss_of_a_sweep_is_near_that_of_true_probabilities_and_cannot_learn_noise(classes):
    rows, labels = make_classification(900, 6, n_informative=4, n_classes=classes, random_state=0)
    splits = folds(Sample(rows, labels), 3)

    def loss(estimator, rows):
        arguments = Sample(rows, labels), splits, "none", Objective("log_loss"), ONE_CELL._replace(slices=2)
        [cell] = scored_cells(estimator, *arguments)
        assert np.mean(cell.slices) == pytest.approx(cell.mean)
        return cell.mean

    logistic = -cross_val_score(LogisticRegression(), rows, labels, cv=splits, scoring="neg_log_loss").mean()
    assert loss(LogisticRegression(), rows) == pytest.approx(logistic)
    assert loss(LinearSVM(), rows) == pytest.approx(logistic, rel=0.1)
    assert loss(LinearSVM(), np.random.default_rng(0).normal(size=rows.shape)) > 0.995 * np.log(classes)
    model, _ = fit_model(with_probabilities(LinearSVM()), Sample(rows, labels), "none")
    measured = evaluate(model, Sample(rows, labels))["metrics"]["log_loss"]
    assert measured == pytest.approx(log_loss(labels, model.predict_proba(rows)))


def test_an_outlier_detector_needs_no_labels_and_is_scored_only_on_its_own():
    unlabelled = Sample(X, np.zeros(120))
    model, _ = fit_model(OneClassSVM(nu=0.1), unlabelled, "standard")
    evaluation = evaluate(model, unlabelled)
    assert evaluation["metrics"] == {} and set(evaluation["predictions"]) == {-1, 1}
    assert evaluate(model, Sample(np.r_[X, X + 9], np.repeat([1, -1], 120)))["metrics"]["roc_auc"] == 100
