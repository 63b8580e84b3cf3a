import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.datasets import load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from svmbench.errors import TooLargeError
from svmbench.methods import METHODS
from svmbench.search.estimator import SweepSearchCV

X, y = load_iris(return_X_y=True)
GRID = {"C": [0.1, 1, 10], "gamma": [0.01, 0.1]}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [RidgeClassifier(), Ridge()])
def test_passes_scikit_learns_checks(estimator):
    check_estimator(SweepSearchCV(estimator, {"alpha": [0.1, 1]}, cv=2), on_skip=None)


def test_agrees_with_grid_search_on_weighted_rows():
    cv, weights = StratifiedKFold(3, shuffle=True, random_state=0), np.arange(150) % 3 + 1.0
    with config_context(enable_metadata_routing=True):
        svc = SVC().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        theirs = GridSearchCV(svc, GRID, cv=cv).fit(X, y, sample_weight=weights)
    ours = SweepSearchCV(SVC(), GRID, cv=cv).fit(X, y, sample_weight=weights)
    assert ours.best_params_ == theirs.best_params_ == ours.cv_results_["params"][ours.best_index_]
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    for column in ("split1_test_score", "mean_test_score", "std_test_score", "rank_test_score", "param_C"):
        np.testing.assert_allclose(ours.cv_results_[column], theirs.cv_results_[column])
    assert (ours.best_estimator_.predict(X) == theirs.predict(X)).all()


def test_takes_a_frame_with_text_and_gaps_and_scores_alike_on_two_workers():
    table = pd.DataFrame({"size": np.where(np.arange(150) % 9, X[:, 3], np.nan), "tag": ["p", "q"] * 75})
    names = np.array(["x", "y", "z"])[y]
    one, two = (
        SweepSearchCV(SVC(), GRID, scale="standard", scoring="mcc", n_jobs=jobs).fit(table, names)
        for jobs in (1, 2)
    )
    untimed = (pd.DataFrame(search.cv_results_).filter(regex="(?<!_time)$") for search in (one, two))
    pd.testing.assert_frame_equal(*untimed)
    assert one.score(table, names) > 0.8
    assert (one.best_estimator_.predict(table) == one.predict(table)).all()


def test_groups_stop_repeated_subjects_from_leaking():
    random = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 4)
    rows, labels = random.normal(size=(60, 8))[subjects], subjects % 2
    rows += random.normal(0, 0.01, rows.shape)
    search = SweepSearchCV(METHODS["kernel"].build(), {"C": [10], "gamma": [1]})
    assert search.fit(rows, labels).best_score_ > 0.95
    assert search.fit(rows, labels, groups=subjects).best_score_ < 0.75


def test_a_refused_cell_is_reported_and_ranks_last():
    class Choosy(SVC):
        def fit(self, X, y):
            if self.C > 1:
                raise TooLargeError("it needs 9 GB")
            return super().fit(X, y)

    with pytest.warns(FitFailedWarning, match="1 of 2 cells failed .*it needs 9 GB"):
        search = SweepSearchCV(Choosy(), {"C": [1, 2]}).fit(X, y)
    assert search.cv_results_["rank_test_score"].tolist() == [1, 2]
