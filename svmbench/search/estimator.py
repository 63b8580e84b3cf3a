"""The search as a scikit-learn estimator."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, get_args

import numpy as np
from scipy import sparse
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d, get_tags, indexable
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from svmbench.data.copies import with_copies
from svmbench.data.sample import Sample, is_table, numeric_part, text_columns
from svmbench.errors import InputError
from svmbench.estimators.contract import Split
from svmbench.search.choice import Choice, Grid
from svmbench.search.intake import needs_no_intake, prepares_rows
from svmbench.search.local import search_locally
from svmbench.search.metrics import METRICS, Metric
from svmbench.search.model import evaluate, fit_model
from svmbench.search.preprocessing import Scale
from svmbench.search.splits import folds


def _estimator_has(method: str) -> Any:
    return available_if(
        lambda search: hasattr(
            search.model_.estimator if hasattr(search, "model_") else search.estimator, method
        )
    )


class SweepSearchCV(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """A grid search that lets the estimator share work between cells and folds, as the command line does.

    `param_grid` maps names to lists of values. `cv` is a number of stratified folds, shuffled by
    `random_state`, that keep the copies of a row together; or any scikit-learn splitter, which is followed
    as it is. Scaling, the imputation of missing values and the coding of a data frame's text columns are
    fitted inside each fold. A Pipeline gets its rows as they were given, but for any `scale`. Scores are
    fractions, and F1 is that of the later of two classes, as in scikit-learn.

    After `fit`: `best_params_`, `best_score_`, `best_index_`, `cv_results_`, `refit_time_`, and `model_`,
    the refitted estimator behind its preprocessing. `best_estimator_` takes the rows that `fit` took: it is
    the bare estimator where those need no preprocessing, and otherwise `model_`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "estimator": [HasMethods(["fit", "predict"])],
        "param_grid": [Mapping],
        "cv": ["cv_object"],
        "scoring": [StrOptions(set(METRICS))],
        "scale": [StrOptions(set(get_args(Scale)))],
        "n_jobs": [Integral, None],
        "random_state": [Interval(Integral, 0, None, closed="left")],
    }

    def __init__(
        self,
        estimator: Any,
        param_grid: Grid,
        *,
        cv: Any = 5,
        scoring: Metric = "accuracy",
        scale: Scale = "none",
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.cv = cv
        self.scoring = scoring
        self.scale = scale
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "SweepSearchCV":
        """Weights count in the fits and in the scores. A group's rows stay in one fold."""
        self._validate_params()
        ParameterGrid(dict(self.param_grid))  # refuses a value that is not a list of values
        y = validate_data(self, y=y)
        sample = _sample(self._rows(X, reset=True), y, sample_weight, groups)
        check_classification_targets(y)
        splits = self._splits(sample)
        choice = search_locally(
            self.estimator, self.param_grid, sample, splits, self.scale, self.scoring, self.n_jobs
        )
        assert choice.winner
        fit = fit_model(self.estimator, choice.winner.params, sample, self.scale, not self._takes_any_rows())
        if choice.incomplete_note:
            warnings.warn(choice.incomplete_note, FitFailedWarning, stacklevel=2)
        if not fit.converged:
            warnings.warn("the final fit did not converge", ConvergenceWarning, stacklevel=2)
        self.n_splits_ = len(splits)
        self.cv_results_ = _results(choice, len(splits))
        self.best_index_ = next(i for i, cell in enumerate(choice.cells) if cell is choice.winner)
        self.best_params_ = choice.winner.params
        self.best_score_ = choice.winner.mean / 100
        self.model_ = fit.model
        bare = needs_no_intake(fit.model.estimator, sample.X, self.scale)
        self.best_estimator_ = fit.model.estimator if bare else fit.model
        self.classes_ = fit.model.estimator.classes_
        self.refit_time_ = fit.seconds
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._rows(X)
        return self.model_.predict(X)

    @_estimator_has("decision_function")
    def decision_function(self, X: Any) -> np.ndarray | None:
        X = self._rows(X)
        return self.model_.decision_function(X)

    @_estimator_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._rows(X)
        return self.model_.predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The metric that `scoring` names."""
        sample = _sample(self._rows(X), column_or_1d(y), sample_weight)
        return evaluate(self.model_, sample).metrics.get(self.scoring, np.nan) / 100

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        if inner := get_tags(self.estimator).classifier_tags:
            tags.classifier_tags = replace(inner, multi_label=False)
        return tags

    def _takes_any_rows(self) -> bool:
        searched = (value for values in self.param_grid.values() for value in values)
        return any(map(prepares_rows, (self.estimator, *searched)))

    def _rows(self, X: Any, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self)
        if self._takes_any_rows():
            return validate_data(self, indexable(X)[0], skip_check_array=True) if reset else X
        if is_table(X):
            X = X.infer_objects()
            numbers = numeric_part(X, text_columns(X))
            check_array(numbers, ensure_all_finite="allow-nan", ensure_min_features=0)
        else:
            X = check_array(X, "csr", dtype=np.float64, ensure_all_finite="allow-nan", estimator=self)
            if sparse.issparse(X):
                X = sparse.csr_array(X, copy=not X.has_canonical_format)
                X.sum_duplicates()
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _splits(self, sample: Sample) -> list[Split]:
        splitter = check_cv(self.cv, sample.y, classifier=True)
        if self.cv is None or isinstance(self.cv, Integral):
            return folds(with_copies(sample), splitter.get_n_splits(), self.random_state, option="cv={}")
        rows = np.arange(len(sample.y))
        return [
            (rows[train], rows[test]) for train, test in splitter.split(sample.X, sample.y, sample.groups)
        ]


def _sample(X: Any, y: np.ndarray, weights: Any, groups: Any = None) -> Sample:
    check_consistent_length(X, y, groups)
    if weights is not None:
        weights = _check_sample_weight(weights, y, dtype=np.float64, ensure_non_negative=True)
        if not weights.any():
            raise InputError("every sample weight is zero")
    return Sample(X, y, None if groups is None else np.asarray(groups), weights)


def _results(choice: Choice, splits: int) -> dict[str, Any]:
    cells = choice.cells
    scores = np.array([cell.scores or [None] * splits for cell in cells], dtype=float) / 100
    means = np.array([cell.mean if cell.defined else np.nan for cell in cells]) / 100
    return {
        "params": [cell.params for cell in cells],
        **{f"param_{name}": [cell.params[name] for cell in cells] for name in cells[0].params},
        **{f"split{k}_test_score": scores[:, k] for k in range(splits)},
        "mean_test_score": means,
        "std_test_score": np.array([cell.std if cell.defined else np.nan for cell in cells]) / 100,
        "rank_test_score": rankdata(np.nan_to_num(-means.round(11), nan=np.inf), "min").astype(int),
        "max_gap": np.array(
            [max((gap for gap in cell.gaps if gap is not None), default=np.nan) for cell in cells]
        ),
        "converged": np.array([not cell.failure and all(cell.converged) for cell in cells]),
    }
