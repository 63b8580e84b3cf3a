"""A search scores the estimator that it was given, on the rows that it was given."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from svmbench import TSVM, LinearSVM, SweepSearchCV
from svmbench.errors import InputError
from svmbench.estimators.contract import can_count_passes, can_sweep
from svmbench.methods import METHODS

X = np.random.default_rng(0).normal(size=(90, 2))
y = (X[:, 0] + X[:, 1] > 0).astype(int)
CV = StratifiedKFold(3, shuffle=True, random_state=0)
GAPS = np.c_[np.where(y, np.nan, X[:, 0] - X[:, 1]), np.arange(90) % 7]
TEXTS = [f"{'bad' if label else 'good'} w{i}" for i, label in enumerate(y)]
FRAME = pd.DataFrame({"n": np.arange(90), "kind": pd.Categorical(y), "gap": GAPS[:, 0]}).set_axis(X[:, 0])


class Contrary:
    def decision_function(self, X):
        return -super().decision_function(X)


class Mixed(Contrary, LinearSVM):
    pass


class Flipped(TSVM):
    def fit(self, X, y, sample_weight=None):
        return super().fit(X, 1 - y)


class Abstaining(LinearSVM):
    def predict(self, X):
        return np.where(abs(self.decision_function(X)) < 1, -1, super().predict(X))


class Grandchild(Flipped):
    pass


@pytest.mark.parametrize("kind", [Mixed, Flipped, Abstaining, Grandchild])
def test_a_subclass_gets_its_own_scores(kind):
    grid = {kind.path[0]: [0.1, 1]}
    ours, theirs = (search(kind(), grid, cv=CV).fit(X, y) for search in (SweepSearchCV, GridSearchCV))
    assert ours.cv_results_["mean_test_score"] == pytest.approx(theirs.cv_results_["mean_test_score"])
    assert ours.best_score_ < 0.9
    assert not can_count_passes(kind())


def test_a_sweep_is_kept_unless_the_model_is_changed_after_it():
    class Renamed(LinearSVM):
        def describe(self):
            return "mine"

    class SweptAgain(Flipped):
        def sweep(self, *arguments):
            yield []

    assert all(can_sweep(method.build()) for method in METHODS.values())
    assert can_sweep(Renamed()) and can_count_passes(Renamed()) and can_sweep(SweptAgain())


def by_dtype():
    return make_column_transformer((OneHotEncoder(), make_column_selector(dtype_include="category")))


RAW = {
    "gaps": (GAPS, lambda: SimpleImputer(add_indicator=True)),
    "list of text": (TEXTS, CountVectorizer),
    "series of text": (pd.Series(TEXTS, index=X[:, 0]), CountVectorizer),
    "array of text": (np.array(TEXTS), CountVectorizer),
    "dicts": ([{text[:3]: 1} for text in TEXTS], DictVectorizer),
    "frame": (FRAME, by_dtype),
    "objects": (FRAME.to_numpy(object), lambda: make_column_transformer((OneHotEncoder(), [1]))),
    "integers": (np.c_[y, 1 - y], lambda: FunctionTransformer(lambda rows: rows << 2)),
    "counts": (sparse.coo_matrix(np.c_[y, 1 - y]), lambda: FunctionTransformer(lambda m: m.toarray() << 2)),
}


@pytest.mark.parametrize("name", RAW)
def test_a_pipeline_gets_its_rows_untouched(name):
    rows, first = RAW[name]
    steps, grid = make_pipeline(first(), LinearSVM()), {"linearsvm__C": [1, 4]}
    ours, theirs = (search(steps, grid, cv=CV).fit(rows, y) for search in (SweepSearchCV, GridSearchCV))
    assert ours.best_score_ == theirs.best_score_ == 1
    assert ours.decision_function(rows) == pytest.approx(theirs.decision_function(rows))
    search = SweepSearchCV(steps, grid, cv=2).fit(rows, y, np.arange(90) % 3 + 1, np.arange(90) // 3)
    assert search.best_score_ == search.score(rows, y) == search.best_estimator_.score(rows, y) == 1


def test_a_pipeline_inside_a_meta_estimator_gets_them_too():
    vote = VotingClassifier([("words", make_pipeline(CountVectorizer(), LogisticRegression()))])
    assert SweepSearchCV(vote, {"words__logisticregression__C": [1, 4]}).fit(TEXTS, y).best_score_ == 1


def test_a_pipelines_weights_reach_its_last_step():
    weights = np.where(y, 100.0, 1.0)
    steps = make_pipeline(SimpleImputer(), LogisticRegression())
    fitted = SweepSearchCV(steps, {}).fit(X, y, weights).best_estimator_[-1]
    assert fitted.intercept_ == pytest.approx(LogisticRegression().fit(X, y, weights).intercept_)


def test_an_asked_scale_changes_a_pipelines_numbers_and_nothing_else():
    steps = make_pipeline(by_dtype(), LinearSVM())
    seen = SweepSearchCV(steps, {}, scale="minmax").fit(FRAME, y).model_.features(FRAME.iloc[:, ::-1])
    assert seen["n"].tolist() == pytest.approx(np.arange(90) / 89)
    assert seen["kind"].equals(FRAME["kind"]) and seen["gap"].isna().equals(FRAME["gap"].isna())


@pytest.mark.parametrize("scale", ["none", "standard"])
@pytest.mark.parametrize("rows", [GAPS, pd.DataFrame(GAPS, columns=["a", "b"]).assign(c="text")])
def test_an_estimator_that_takes_nan_sees_it(rows, scale):
    search = SweepSearchCV(DecisionTreeClassifier(), {"max_depth": [1]}, scale=scale).fit(rows, y)
    assert search.best_score_ == search.score(rows, y) == 1


def test_an_estimator_that_names_its_categorical_columns_finds_them():
    trees = HistGradientBoostingClassifier(max_iter=5, categorical_features=["kind"])
    assert SweepSearchCV(trees, {}).fit(FRAME[["kind", "n"]], y).best_score_ == 1


def test_roc_auc_on_groups_of_one_class_is_refused_by_its_cause():
    search = SweepSearchCV(LinearSVM(), {"C": [1, 4]}, scoring="roc_auc", cv=LeaveOneGroupOut())
    with pytest.raises(InputError, match="each held-out group has only one class, so ROC AUC has no value"):
        search.fit(X, y, groups=2 * y + np.arange(90) % 2)
