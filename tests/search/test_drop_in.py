"""`SweepSearchCV` in the place of `GridSearchCV`, on the same splits."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_friedman1
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import confusion_matrix, fbeta_score, get_scorer, hinge_loss, make_scorer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from svmbench import KernelSVM, KernelSVR, LinearSVM, OneClassSVM, SweepSearchCV, load_model, save_model
from svmbench.errors import InputError
from svmbench.estimators.base import SVM as Base

X, y = make_classification(90, 5, n_informative=4, n_redundant=0, flip_y=0.15, random_state=0)
THREE = y + (X[:, 0] > 1)
TARGET = 50 * X[:, 0] + 9 * X[:, 1] ** 2
WEIGHTS = np.arange(90) % 4 + 0.5
CV = KFold(3, shuffle=True, random_state=0)
GRID = {"C": [4, 0.5], "gamma": [0.05, 0.5]}
SVM = KernelSVM(tol=1e-9)
HINGE = make_scorer(hinge_loss, response_method="decision_function", greater_is_better=False)


@pytest.fixture
def fits(monkeypatch):
    """One entry for each cold fit of our estimators."""
    calls = []
    fit = Base._fit_machines
    monkeypatch.setattr(Base, "_fit_machines", lambda *given: calls.append(fit(*given)))
    return calls


def agreed(estimator, grid, *data, fit=None, fits=None, **options):
    """Our search, once its results are seen to be those of scikit-learn's."""
    theirs = GridSearchCV(estimator, grid, cv=CV, **options).fit(*data, **fit or {})
    if fits:
        fits.clear()
    ours = SweepSearchCV(estimator, grid, cv=CV, **options).fit(*data, **fit or {})
    assert list(ours.cv_results_) == [*theirs.cv_results_, "train_rows", "max_gap", "converged"]
    for name, expected in theirs.cv_results_.items():
        found = ours.cv_results_[name]
        if name.startswith("param_"):
            assert (found.tolist(), found.dtype) == (expected.tolist(), expected.dtype)
        elif name.endswith("_time"):
            assert (found >= 0).all()
        elif name == "params":
            assert found == expected
        elif not name.startswith("rank"):
            np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4, err_msg=name)
    fitted = {name for name in dir(theirs) if name[0] != "_" and hasattr(theirs, name)}
    assert {name for name in fitted if not hasattr(ours, name)} <= {"set_callbacks", "score"}
    assert ours.multimetric_ == theirs.multimetric_
    if hasattr(theirs, "best_score_"):
        assert ours.best_score_ == pytest.approx(theirs.best_score_, rel=1e-3)
        if ours.refit and ours.best_params_ == theirs.best_params_:
            assert ours.score(*data) == pytest.approx(theirs.score(*data))
    return ours


COMMON = [
    *("accuracy", "balanced_accuracy", "f1", "f1_macro", "f1_weighted", "precision", "recall"),
    *("roc_auc", "matthews_corrcoef", "neg_mean_absolute_error"),
]


@pytest.mark.parametrize("labels", [y, y + 1, y == 1], ids=["0 and 1", "1 and 2", "truth values"])
def test_the_common_scorers_take_no_cold_fit(labels, fits):
    scoring = {name: name for name in COMMON[: 9 if labels.dtype == bool else None]}
    scoring["f2"] = make_scorer(fbeta_score, beta=2)
    options = {"scoring": scoring, "refit": "f1", "return_train_score": True}
    search = agreed(SVM, {"C": [4, 0.5]}, X, labels, fit={"sample_weight": WEIGHTS}, fits=fits, **options)
    assert len(fits) == 1 and list(search.scorer_) == list(scoring)
    # Alone: beside ROC AUC, scikit-learn 1.9 reuses the decision values of the other positive class.
    agreed(SVM, {"C": [4, 0.5]}, X, labels, scoring="average_precision", fits=fits)
    assert len(fits) == 1


@pytest.mark.parametrize("scoring", [None, "f1_macro", "average_precision", "top_k_accuracy", HINGE])
def test_three_named_classes(scoring, fits):
    # scikit-learn 1.7 has no average precision of three classes that are text.
    names = np.array([0, 1, 2] if scoring == "average_precision" else ["x", "y", "z"])
    agreed(SVM, GRID, X, pd.Series(names[THREE]), scoring=scoring, fits=fits)
    assert len(fits) == 1


@pytest.mark.filterwarnings("ignore:.* is ill-defined")
def test_means_over_classes_count_one_that_is_never_predicted_or_has_no_weight():
    scoring = [f"{name}_{mean}" for name in ("precision", "recall", "f1") for mean in ("macro", "weighted")]
    for weights in (WEIGHTS, WEIGHTS * (THREE < 2)):
        options = {"scoring": scoring, "refit": False, "fit": {"sample_weight": weights}}
        agreed(SVM, {"C": [0.01, 4]}, X, THREE, **options)


def test_names_that_scikit_learn_refuses_on_these_labels_have_a_meaning():
    names = np.array(["no", "yes"])[y]
    ours = SweepSearchCV(SVM, GRID, cv=CV, scoring=["f1", "mcc", "gmean"], refit="f1").fit(X, names)
    theirs = GridSearchCV(SVM, GRID, cv=CV, scoring="f1").fit(X, y)
    assert ours.cv_results_["mean_test_f1"] == pytest.approx(theirs.cv_results_["mean_test_score"])
    assert ours.score(X, names) == pytest.approx(theirs.score(X, y))


def counts(estimator, X, y):
    (_, false), (_, true) = confusion_matrix(y, estimator.predict(X))
    return {"true": true, "false": -false, "rows": X.index[0] + y.index[0]}


def test_probabilities_and_plain_functions_get_real_models_and_the_users_rows(fits):
    search = agreed(KernelSVM(probability=True), {"C": [1, 4]}, X, y, scoring="neg_log_loss", fits=fits)
    assert len(fits) == 7 and search.predict_proba(X).shape == (90, 2)
    frame = pd.DataFrame(X, columns=list("abcde"))
    search = agreed(SVM, GRID, frame, pd.Series(y), scoring=counts, refit="true")
    assert list(search.best_estimator_.feature_names_in_) == list("abcde")
    agreed(SVC(), GRID, X, y, scoring=lambda svc, X, y: -len(svc.support_))


def test_an_estimators_own_score_is_the_default():
    class Strict(KernelSVM):
        def score(self, X, y):
            return super().score(X, y) - self.C

    assert agreed(Strict(), GRID, X, y).best_params_["C"] == 0.5


def test_refit_may_be_off_or_a_callable_and_must_be_clear():
    search = agreed(SVM, GRID, X, y, refit=False)
    assert search.best_params_ and not hasattr(search, "predict") and not hasattr(search, "best_estimator_")
    several = {"scoring": ["accuracy", "recall"]}
    assert not hasattr(agreed(SVM, GRID, X, y, refit=False, **several), "best_params_")
    search = agreed(SVM, GRID, X, y, refit=lambda results: results["rank_test_recall"].argmax(), **several)
    assert search.best_index_ == search.cv_results_["rank_test_recall"].argmax()
    assert not hasattr(search.set_params(refit=False).fit(X, y), "best_estimator_")
    with pytest.raises(InputError, match="`refit` must be the name"):
        SweepSearchCV(SVM, GRID, **several).fit(X, y)


def test_a_list_of_grids(capsys):
    grids = [{"kernel": ["linear"], "C": np.array([3.0, 1.0, 3.0])}, {}, GRID]
    search = agreed(SVM, grids, X, y)
    assert capsys.readouterr().out == ""
    search.set_params(verbose=2).fit(X, y)
    first, *lines = capsys.readouterr().out.splitlines()
    assert "3 folds for each of 8 candidates" in first and len(lines) == 3 * 7


def test_a_count_and_a_share_of_one_are_two_cells():
    agreed(DecisionTreeClassifier(random_state=0), {"max_features": [1, 1.0]}, X, y)


def test_adaptive_winners_of_several_grids_meet_on_equal_rows():
    rows, target = make_friedman1(7200, 5, noise=1, random_state=0)
    grids = [{"alpha": [0.01]}, {"alpha": [100.0 * 4**k for k in range(6)]}]
    search = SweepSearchCV(Ridge(), grids, search="adaptive", cv=3, scoring="neg_median_absolute_error")
    for unit in (1, 1e-9):
        reached = search.fit(rows, unit * target).cv_results_["train_rows"]
        assert search.best_params_ == {"alpha": 0.01}
        assert reached[0] == reached[1] == reached.max() > reached[-1]


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
@pytest.mark.parametrize("error_score", [np.nan, 0])
def test_a_cell_that_fails_spoils_no_other(error_score):
    with pytest.warns(FitFailedWarning):
        search = agreed(SVM, {"C": [1, -1, 4]}, X, y, error_score=error_score)
    assert search.cv_results_["rank_test_score"][1] == 3
    with pytest.raises(ValueError, match="'C' parameter"):
        search.set_params(error_score="raise").fit(X, y)
    with pytest.raises(ValueError, match=r"no cell has a score.*'C' parameter"):
        search.set_params(error_score=error_score, param_grid={"C": [-1]}).fit(X, y)
    with pytest.raises(ValueError, match="Invalid parameter 'c'"):
        search.set_params(param_grid={"c": [1]}).fit(X, y)


def test_fit_parameters_reach_their_steps_and_not_the_scores(fits):
    steps = Pipeline([("scale", StandardScaler()), ("svm", SVM)])
    grid = {"svm__C": [0.5, 4]}
    agreed(steps, grid, X, y, fit={"svm__sample_weight": WEIGHTS}, fits=fits, return_train_score=True)
    assert len(fits) == 1
    agreed(steps, grid, X, y, fit={"svm__sample_weight": WEIGHTS, "scale__sample_weight": list(WEIGHTS**3)})


def test_regressors_outlier_detectors_and_the_rest(fits):
    scoring = ["r2", "neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error"]
    options = {"scoring": [*scoring, "explained_variance"], "refit": "r2", "return_train_score": True}
    grid = GRID | {"epsilon": [5, 0.1]}
    agreed(KernelSVR(tol=1e-9), grid, X, TARGET, fit={"sample_weight": WEIGHTS}, fits=fits, **options)
    assert len(fits) == 1
    agreed(MultiOutputRegressor(SVR()), {"estimator__C": [1, 9]}, X, np.c_[TARGET, y])
    inliers = np.where(abs(X).max(axis=1) > 2.5, -1, 1)
    search = agreed(OneClassSVM(), {"nu": [0.1, 0.3]}, X, inliers, scoring=["f1", "roc_auc"], refit="f1")
    assert search.score_samples(X) == pytest.approx(search.best_estimator_.score_samples(X))
    agreed(KernelDensity(), {"bandwidth": [0.5, 1]}, X)
    assert SweepSearchCV(KernelDensity(), {"bandwidth": [0.01, 1]}).fit(X).best_params_ == {"bandwidth": 1}


@pytest.mark.parametrize(
    ("estimator", "data", "options", "cause"),
    [
        (
            SVR(),
            (X, TARGET),
            {"scoring": "f1_macro"},
            "metric of classification, but the estimator is a regr",
        ),
        (SVR(), (X, TARGET), {"scoring": "rmse"}, "use 'neg_root_mean_squared_error'"),
        (SVR(), (X, 0 * TARGET), {}, "the target is constant"),
        (SVR(), (X, np.where(y, TARGET, np.nan)), {}, "the target is missing"),
        (SVR(), (X, pd.Series(["a", "b"] * 45)), {}, "the target is not numeric"),
        (SVC(kernel="precomputed"), (X, y), {}, "square matrix.*90 rows and 5 columns"),
        (SVC(kernel="precomputed"), (X @ X.T, y), {"scale": "minmax"}, "cannot be scaled"),
        (SVM, (X, y), {"scoring": "neg_log_loss"}, "predict_proba"),
    ],
)
def test_bad_input_is_refused_by_its_cause(estimator, data, options, cause):
    with pytest.raises(InputError, match=cause):
        SweepSearchCV(estimator, {"C": [1]}, **options).fit(*data)


@pytest.mark.parametrize("kind", [SVC, KernelSVM])
def test_a_kernel_matrix_is_cut_by_rows_and_columns(kind):
    rows, labels = make_classification(1800, 5, random_state=0)
    grid = {"C": [1e-4, 1]}
    search = SweepSearchCV(kind(kernel="precomputed"), grid, cv=3, search="adaptive")
    assert search.fit(rbf_kernel(rows), labels).best_score_ > 0.85
    kernel = rbf_kernel(X)
    search = agreed(kind(kernel="precomputed", tol=1e-9), {"C": [0.5, 4]}, kernel, y, return_train_score=True)
    assert search.predict(kernel[:3]).shape == (3,)
    assert cross_val_score(search, kernel, y, cv=2).min() > 0.5


def test_polars_frames_give_what_pandas_frames_give(tmp_path):
    columns = {"a": X[:, 0], "b": [None, *X[1:, 1]], "flag": X[:, 2] > 0, "tag": [None, *"pq" * 44, "p"]}
    search = SweepSearchCV(SVM, GRID, scale="standard")
    expected = search.fit(pd.DataFrame(columns), y).decision_function(pd.DataFrame(columns))
    frame = pl.DataFrame(columns, schema_overrides={"tag": pl.Categorical})
    assert search.fit(frame, pl.Series(y)).decision_function(frame) == pytest.approx(expected)
    assert get_scorer("roc_auc")(search.best_estimator_, frame, y) > 0.5
    first = make_column_transformer((OneHotEncoder(), ["flag"]), (StandardScaler(), ["a"]))
    agreed(make_pipeline(first, SVM), {"kernelsvm__C": [1, 4]}, frame, pl.Series(y))
    numbers = pl.DataFrame(X)
    search = agreed(SVM, GRID, numbers, y)
    save_model(search, tmp_path / "model")
    assert load_model(tmp_path / "model").score(numbers, y) == search.score(numbers, y)


def test_it_nests_and_pickles():
    ours, theirs = (
        make_pipeline(StandardScaler(), search(SVM, {"C": [0.1, 4]}, cv=CV, scoring="roc_auc"))
        for search in (SweepSearchCV, GridSearchCV)
    )
    for scoring in (None, "average_precision"):
        scores = (cross_val_score(steps, X, y, cv=2, scoring=scoring) for steps in (ours, theirs))
        np.testing.assert_allclose(*scores)
    assert pickle.loads(pickle.dumps(ours.fit(X, y))).score(X, y) == ours.score(X, y)


def test_a_class_with_fewer_rows_than_folds_gets_a_warning():
    with pytest.warns(UserWarning, match="a class has only 2 rows"):
        assert SweepSearchCV(LinearSVM(), {"C": [1]}).fit(X, np.r_[2, 2, y[2:]]).n_splits_ == 5
