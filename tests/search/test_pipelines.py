"""A Pipeline's last step is swept, and its other steps are fitted once for each fold and setting."""

import tempfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler, TargetEncoder
from sklearn.svm import SVC

from svmbench import KernelSVM, LinearSVM, SweepSearchCV

X, y = make_classification(120, 6, n_informative=4, flip_y=0.1, random_state=0)
CV = StratifiedKFold(3, shuffle=True, random_state=0)
GRID = {"svm__C": [0.5, 4], "svm__gamma": [0.05, 0.5]}
TEXTS = [" ".join(f"w{j}{value > 0}" for j, value in enumerate(row)) for row in X]
FRAME = pd.DataFrame(X, columns=list("abcdef"), index=X[:, 0]).assign(tag=[f"t{i % 9}" for i in range(120)])


def svm():
    return "svm", KernelSVM(tol=1e-7)


class Logged(TransformerMixin, BaseEstimator):
    """Writes down the rows of each fit. Like many a user's step, it has no fitted attribute."""

    def __init__(self, log, factor=1):
        self.log, self.factor = log, factor

    def fit(self, X, y):
        with self.log.open("a") as log:
            print(self.factor, sorted(X[:, 0].tolist()), file=log)
        return self

    def transform(self, X):
        return self.factor * X


class Resampling(Pipeline):
    def fit(self, X, y):
        return super().fit(X[::3], y[::3])


def scores(search):
    results = search.cv_results_
    splits = np.transpose([results[f"split{k}_test_score"] for k in range(3)]).round(9).tolist()
    return {str(sorted(cell.items())): row for cell, row in zip(results["params"], splits, strict=True)}


def encoder():
    takes_splitters = "cv_object" in TargetEncoder._parameter_constraints["cv"]  # not in scikit-learn 1.7
    step = TargetEncoder(cv=CV) if takes_splitters else TargetEncoder(cv=3, random_state=0)
    columns = make_column_transformer((step, ["tag"]), remainder="passthrough")
    return columns.set_output(transform="pandas")


CASES = {
    "own parameters": (X, Pipeline([("pca", PCA()), svm()]), GRID | {"pca__n_components": [2, 4]}),
    "nested": (
        X,
        Pipeline([("scale", StandardScaler()), ("rest", Pipeline([("pca", PCA(3)), ("no", None), svm()]))]),
        {f"rest__{name}": values for name, values in GRID.items()} | {"rest__pca__whiten": [False, True]},
    ),
    "alone": (X, Pipeline([svm()]), GRID),
    "text": (TEXTS, Pipeline([("words", TfidfVectorizer()), svm()]), GRID),
    "cross-fitted frame": (FRAME, Pipeline([("code", encoder()), svm()]), GRID),
    "swapped step": (
        X,
        Pipeline([("scale", None), svm()]),
        GRID | {"scale": [StandardScaler(), MinMaxScaler(), "passthrough"]},
    ),
    "swapped last step": (X, Pipeline([svm()]), {"svm": [LinearSVM(tol=1e-7), SVC()], "svm__C": [0.5, 4]}),
    "resampling": (X, Resampling([("scale", StandardScaler()), svm()]), GRID),
}


@pytest.mark.parametrize("name", CASES)
def test_the_scores_are_those_of_cold_fits(name):
    rows, pipeline, grid = CASES[name]
    ours, theirs = (search(pipeline, grid, cv=CV).fit(rows, y) for search in (SweepSearchCV, GridSearchCV))
    assert scores(ours) == scores(theirs)


def test_weights_go_to_the_last_step_or_where_they_are_routed():
    weights = np.where(X[:, 0] > 0, 20.0, 1.0)
    with config_context(enable_metadata_routing=True):
        for scaler_is_weighted in (True, False):
            scaler = StandardScaler().set_fit_request(sample_weight=scaler_is_weighted)
            last = svm()[1].set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
            pipeline = Pipeline([("scale", scaler), ("svm", last)])
            if hasattr(pipeline, "set_score_request"):  # GridSearchCV needs it in scikit-learn 1.7
                pipeline.set_score_request(sample_weight=True)
            theirs = scores(GridSearchCV(pipeline, GRID, cv=CV).fit(X, y, sample_weight=weights))
            assert scores(SweepSearchCV(pipeline, GRID, cv=CV).fit(X, y, weights)) == theirs
    assert scores(SweepSearchCV(pipeline, GRID, cv=CV).fit(X, y, weights)) == theirs


def test_other_steps_are_fitted_once_on_each_folds_training_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    fits = []
    monkeypatch.setattr(
        KernelSVM, "_fit_machines", lambda *_, fit=KernelSVM._fit_machines: fits.append(fit(*_))
    )
    log = tmp_path / "log"
    pipeline = Pipeline([("first", Logged(log)), svm()])
    SweepSearchCV(pipeline, GRID | {"first__factor": [1, 2]}, cv=CV).fit(X, y)
    *searched, _refit = log.read_text().splitlines()
    folds = [sorted(X[train, 0].tolist()) for train, _ in CV.split(X, y)]
    assert Counter(searched) == Counter(f"{factor} {rows}" for factor in (1, 2) for rows in folds)
    assert len(fits) == 1
    assert list(tmp_path.iterdir()) == [log]
