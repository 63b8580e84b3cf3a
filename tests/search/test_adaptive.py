from functools import partial

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from svmbench import KernelSVM, LinearSVM, SweepSearchCV
from svmbench.data.sample import Sample
from svmbench.methods import powers
from svmbench.search.adaptive import Ascent, search_adaptive
from svmbench.search.choice import drive
from svmbench.search.objective import Objective
from svmbench.search.rungs import ROWS_OF_A_CLASS, Rung, plan_rungs, portion
from svmbench.search.splits import folds
from svmbench.search.work import OUT_OF_TIME, Failure
from tests.search.whole_blocks import score_block

GRID = {"C": powers(2, 0, 10), "gamma": powers(2, -10, 5)}
RUNGS = [Rung(500 * 4**k, k == 3, (0,), 10, 0.5) for k in range(4)]


def board(rows, squares, seed=0):
    X = np.random.default_rng(seed).uniform(size=(rows, 2))
    return X, (X * squares).astype(int).sum(axis=1) % 2


def on_landscape(height, converges=lambda block: True):
    """`height(log2 C, log2 γ, rung)` gives a score, or a Failure for the whole block."""
    asked = []

    def answer(block):
        rung = [500, 2000, 8000, None].index(block.train_rows)
        scores = [height(np.log2(cell["C"]), np.log2(cell["gamma"]), rung) for cell in block.cells]
        asked.append(block)
        return next((score for score in scores if isinstance(score, Failure)), None) or [
            [(score, 0.0, converges(block), [score - 0.5, score + 0.5] * 5)] for score in scores
        ]

    return drive(search_adaptive(KernelSVM(), GRID, Objective(), RUNGS), partial(map, answer)), asked


def drifting(C, gamma, rung):
    return 80 + 3 * rung - 0.2 * (C - 2 - rung) ** 2 - 0.3 * (gamma + 4 - 2 * rung) ** 2


def test_it_follows_a_drifting_peak_and_spends_little_on_all_rows():
    choice, asked = on_landscape(drifting)
    assert choice.winner.params == {"C": 32, "gamma": 4}
    assert sum(len(block.cells) for block in asked if block.train_rows is None) < 30
    assert len(choice.cells) == 176
    assert {cell.rows for cell in choice.cells} == {0, 500, 2000, 8000, 32000}


def test_a_choice_that_has_settled_needs_no_last_rung():
    choice, asked = on_landscape(lambda C, gamma, rung: drifting(C, gamma, 0) + rung)
    assert (choice.winner.params, choice.winner.rows) == ({"C": 4, "gamma": 1 / 16}, 8000)
    assert all(block.train_rows for block in asked)


def test_a_far_cell_that_is_behind_but_gaining_is_kept():
    def two_peaks(C, gamma, rung):
        return max(70 - 3 * abs(gamma + 7), 52 + 8 * rung - 3 * abs(gamma - 3)) - 0.1 * abs(C - 3)

    assert on_landscape(two_peaks)[0].winner.params == {"C": 8, "gamma": 8}


@pytest.mark.parametrize(
    ("failure", "reported"), [(Failure("no room", "skipped"), True), (OUT_OF_TIME, False)]
)
def test_a_rung_that_fails_leaves_the_last_winner(failure, reported):
    choice, asked = on_landscape(lambda *at: failure if at[2] > 1 else drifting(*at))
    assert (choice.winner.params, choice.winner.rows) == ({"C": 8, "gamma": 0.25}, 2000)
    assert all(block.train_rows for block in asked)
    assert bool(choice.failures) == reported
    assert on_landscape(lambda *at: failure)[0].winner is None


def test_a_capped_winner_is_solved_to_the_end():
    choice, asked = on_landscape(drifting, converges=lambda block: not block.capped)
    assert choice.winner.converged == [True]
    assert [block.cells for block in asked if not block.capped] == [[choice.winner.params]]


def test_it_leaves_a_flat_start():
    X, y = board(8000, squares=64)
    grid = {"C": [1, 4], "gamma": powers(4, 0, 8)}
    search = SweepSearchCV(KernelSVM(), grid, search="adaptive", cv=3).fit(X, y)
    sample = Sample(X, y)
    splits = folds(sample, 3)
    ascent = Ascent(KernelSVM(), grid, Objective(), plan_rungs(sample, splits, Objective()), False)
    drive(
        ascent.next_rung(),
        partial(map, partial(score_block, KernelSVM(), sample, splits, "none", Objective())),
    )
    assert ascent.flat
    assert search.best_params_["gamma"] >= 4096
    assert search.score(*board(2000, 64, seed=1)) > 0.6


@pytest.mark.parametrize("open_ended", [False, True])
def test_it_crosses_an_edge_only_if_it_may(open_ended):
    sample = Sample(*board(2000, squares=6))
    splits = folds(sample, 3)
    grid = {"C": [1, 4], "gamma": [4, 8]}
    ascent = Ascent(KernelSVM(), grid, Objective(), plan_rungs(sample, splits, Objective()), open_ended)
    score = partial(map, partial(score_block, KernelSVM(), sample, splits, "none", Objective()))
    while ascent.rungs_left:
        drive(ascent.next_rung(), score)
    choice = ascent.choice()
    if open_ended:
        assert choice.winner.params["gamma"] > 8 and choice.winner.mean > 88
    else:
        assert len(choice.cells) == 4 and choice.winner.mean < 70


def test_it_keeps_a_rare_class():
    random = np.random.default_rng(0)
    y = (np.arange(8000) % 400 == 0).astype(int)
    X = random.normal(size=(8000, 2)) * np.where(y, 0.1, 1)[:, None] + 2 * y[:, None]
    assert y[portion(y, 400)].sum() == ROWS_OF_A_CLASS
    assert set(portion(y, 400)) < set(portion(y, 1600))
    grid = {"C": powers(4, -2, 2), "gamma": powers(4, -4, 1)}
    search = SweepSearchCV(KernelSVM(class_weight="balanced"), grid, search="adaptive", scoring="f1").fit(
        X, y
    )
    assert search.predict([[2, 2], [0, 0], [3, 3]]).tolist() == [1, 0, 0]
    assert not np.isnan(
        [search.cv_results_[f"split{k}_test_score"][search.best_index_] for k in range(5)]
    ).any()


def test_the_results_say_how_far_each_cell_got_whatever_the_jobs():
    X, y = board(2000, squares=3)
    grid = {"C": powers(2, 0, 7), "gamma": powers(2, -3, 8)}
    one, two = (SweepSearchCV(KernelSVM(), grid, search="adaptive", n_jobs=n).fit(X, y) for n in (1, 2))
    for name in (name for name in one.cv_results_ if not name.endswith("_time")):
        np.testing.assert_equal(one.cv_results_[name], two.cv_results_[name])
    results = one.cv_results_
    assert len(results["params"]) == 96 and set(results["train_rows"]) == {0, 400, 1600}
    assert (np.isnan(results["mean_test_score"]) == (results["train_rows"] == 0)).all()
    assert results["rank_test_score"][one.best_index_] == 1
    ranks = [results["rank_test_score"][results["train_rows"] == rows] for rows in (1600, 400, 0)]
    assert ranks[0].max() < ranks[1].min() <= ranks[1].max() < ranks[2].min()

    whole = SweepSearchCV(KernelSVM(), {name: [value] for name, value in one.best_params_.items()}).fit(X, y)
    assert one.best_score_ == pytest.approx(whole.best_score_, abs=0.002)


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (DecisionTreeClassifier(random_state=0), {"max_depth": range(1, 17), "class_weight": [None, {0: 9}]}),
        (
            make_pipeline(StandardScaler(), KernelSVM()),
            {"kernelsvm__C": [1, 9], "kernelsvm__gamma": [0.01, 3]},
        ),
    ],
)
@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_it_takes_other_estimators(estimator, grid, scoring):
    search = SweepSearchCV(estimator, grid, search="adaptive", scoring=scoring).fit(*board(2000, squares=3))
    assert search.score(*board(500, squares=3, seed=1)) > 0.9


def test_a_grid_of_one_cell_or_none_is_searched():
    X, y = board(2000, squares=2)
    for grid in ({}, {"C": [2]}):
        search = SweepSearchCV(LinearSVM(), grid, search="adaptive").fit(X, y)
        assert search.best_params_ == dict.fromkeys(grid, 2)
