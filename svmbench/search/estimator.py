"""The search as a scikit-learn estimator."""

import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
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
from svmbench.estimators.contract import Shape, Split
from svmbench.linalg.rows import nonzeros
from svmbench.search.agenda import Job
from svmbench.search.blocks import score_folds
from svmbench.search.choice import Choice, Grid, drive
from svmbench.search.intake import needs_no_intake, prepares_rows
from svmbench.search.metrics import DEFAULT_METRIC, METRICS, Metric
from svmbench.search.objective import Objective
from svmbench.search.parallel import score_jobs
from svmbench.search.pipelines import Steps
from svmbench.search.preprocessing import Scale
from svmbench.search.refit import configured, fit_model
from svmbench.search.splits import folds
from svmbench.search.strategies import Strategy, begin_search
from svmbench.search.truth import Answers
from svmbench.search.work import Block


def _estimator_has(method: str) -> Any:
    return available_if(
        lambda search: hasattr(
            search.model_.estimator if hasattr(search, "model_") else search.estimator, method
        )
    )


class SweepSearchCV(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """A grid search that lets the estimator share work between cells and folds, as the command line does.

    Scaling, the imputation of missing values and the coding of a data frame's text columns are fitted inside
    each fold. A Pipeline gets its rows as they were given, but for any `scale`. If its last step has a
    `sweep`, the other steps are fitted once for each fold and each setting of their own parameters.

    Parameters
    ----------
    estimator : classifier
        Any scikit-learn classifier. One that has no `sweep` is fitted from cold for each cell and fold.
    param_grid : dict of str to list
        The values to search for each parameter. Ties go to the smaller C, then the smaller gamma.
    cv : int, splitter or iterable of splits, default=5
        A number gives stratified, shuffled folds that keep the copies of a row together. Anything else is
        followed as it is.
    scoring : {"accuracy", "balanced_accuracy", "f1", "mcc", "roc_auc"}, default="accuracy"
        What chooses the winner, as a fraction. F1 is that of the later of two classes, as in scikit-learn.
    scale : {"none", "minmax", "standard", "log", "log-minmax"}, default="none"
        The scaling of the numeric columns. The last two first take the logarithm of skewed columns.
    search : {"grid", "adaptive"}, default="grid"
        "grid" scores every cell on every split. "adaptive" starts wide on few rows, and follows the best
        cells within the grid as the rows grow.
    n_jobs : int, default=None
        The number of joblib workers. Scores do not depend on it.
    random_state : int, default=0
        Shuffles the folds, where `cv` is a number.

    Attributes
    ----------
    best_params_ : dict
        The winning cell.
    best_score_ : float
        Its mean score. As the best of a grid, it is optimistic.
    best_index_ : int
        Its position in `cv_results_`.
    best_estimator_ : classifier
        The winner, refitted on all rows. It takes the rows that `fit` took, so it is the bare estimator
        where those need no preprocessing, and otherwise `model_`.
    model_ : object
        The refitted `estimator` behind its `preprocessor`.
    cv_results_ : dict
        The parameters, scores and ranks of `GridSearchCV`, with each cell's `max_gap` and `converged`.
        `train_rows` says how many rows its fits took, about: 0 if it has no score. Cells rank first by that.
    n_splits_ : int
        The number of splits.
    refit_time_ : float
        The seconds of the refit, without compilation.
    classes_ : ndarray of shape (n_classes,)
        The labels.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from svmbench import KernelSVM, SweepSearchCV
    >>> X, y = load_wine(return_X_y=True)
    >>> grid = {"C": [1, 4, 16], "gamma": [0.01, 0.1]}
    >>> search = SweepSearchCV(KernelSVM(), grid, scale="standard").fit(X, y)
    >>> search.best_score_ > 0.95
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "estimator": [HasMethods(["fit", "predict"])],
        "param_grid": [Mapping],
        "cv": ["cv_object"],
        "scoring": [StrOptions(set(METRICS))],
        "scale": [StrOptions(set(get_args(Scale)))],
        "search": [StrOptions(set(get_args(Strategy)))],
        "n_jobs": [Integral, None],
        "random_state": [Interval(Integral, 0, None, closed="left")],
    }

    def __init__(
        self,
        estimator: Any,
        param_grid: Grid,
        *,
        cv: Any = 5,
        scoring: Metric = DEFAULT_METRIC,
        scale: Scale = "none",
        search: Strategy = "grid",
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.cv = cv
        self.scoring = scoring
        self.scale = scale
        self.search = search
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
        choice = self._search(sample, splits)
        if choice.winner is None:
            raise InputError(choice.failures[0].cause)
        winner = configured(self.estimator, choice.winner.params)
        self.model_, fit = fit_model(winner, sample, self.scale, reorder=not self._takes_any_rows())
        if choice.incomplete_note:
            warnings.warn(choice.incomplete_note, FitFailedWarning, stacklevel=2)
        if not fit["converged"]:
            warnings.warn("the final fit did not converge", ConvergenceWarning, stacklevel=2)
        self.n_splits_ = len(splits)
        self.cv_results_ = _results(choice, splits)
        self.best_index_ = next(i for i, cell in enumerate(choice.cells) if cell is choice.winner)
        self.best_params_ = choice.winner.params
        self.best_score_ = choice.winner.mean
        refitted = self.model_.estimator
        self.best_estimator_ = refitted if needs_no_intake(refitted, sample.X, self.scale) else self.model_
        self.classes_ = refitted.classes_
        self.refit_time_ = fit["train_seconds"]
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
        decisions = self.model_.decision_function(sample.X) if self._objective.ranked else None
        score = self._objective.scorer(sample, self.classes_)(
            Answers(self.model_.predict(sample.X), decisions)
        )
        return np.nan if score is None else score

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        if inner := get_tags(self.estimator).classifier_tags:
            tags.classifier_tags = replace(inner, multi_label=False)
        return tags

    @property
    def _objective(self) -> Objective:
        return Objective(self.scoring, full_marks=1)

    def _search(self, sample: Sample, splits: list[Split]) -> Choice:
        steps = Steps.of(self.estimator)
        shares_steps = steps.prefix and steps.sweeps(self.param_grid)
        settings: dict[str, int] = {}  # a number for each setting of the steps before the last

        @cache
        def shape() -> Shape:
            X = numeric_part(sample.X, text_columns(sample.X))
            return Shape(X.shape[0], X.shape[1], nonzeros(X))

        def job(block: Block, folder: str | None) -> Job:
            cell = block.cells[0]
            before = {name: _identity(cell[name]) for name in cell if not name.startswith(steps.prefix)}
            shelf = Path(folder, str(settings.setdefault(repr(before), len(settings)))) if folder else None
            arguments = self.estimator, sample, splits, self.scale, self._objective, block
            divisible = Steps.of(configured(self.estimator, cell)).divisible(shape)
            return Job(
                partial(score_folds, *arguments, shelf=shelf), len(block.asked(len(splits))), divisible
            )

        with TemporaryDirectory(prefix="svmbench-") if shares_steps else nullcontext() as folder:
            return drive(
                begin_search(self.search, self.estimator, self.param_grid, self._objective, sample, splits),
                lambda blocks: score_jobs(
                    [job(block, folder) for block in blocks], self.n_jobs, steps.is_ours and not steps.prefix
                ),
            )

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
            strata = self._objective.strata(with_copies(sample))
            return folds(strata, splitter.get_n_splits(), self.random_state, option="cv={}")
        rows = np.arange(len(sample.y))
        return [
            (rows[train], rows[test]) for train, test in splitter.split(sample.X, sample.y, sample.groups)
        ]


def _identity(value: Any) -> Any:
    """Of a grid's value. An object may be neither hashable nor comparable, but the grid keeps it alive."""
    return value if isinstance(value, Real | str) else [id(value)]


def _sample(X: Any, y: np.ndarray, weights: Any, groups: Any = None) -> Sample:
    check_consistent_length(X, y, groups)
    if weights is not None:
        weights = _check_sample_weight(weights, y, dtype=np.float64, ensure_non_negative=True)
        if not weights.any():
            raise InputError("every sample weight is zero")
    return Sample(X, y, None if groups is None else np.asarray(groups), weights)


def _results(choice: Choice, splits: list[Split]) -> dict[str, Any]:
    cells = choice.cells
    scores = np.full((len(cells), len(splits)), np.nan)
    for row, cell in zip(scores, cells, strict=True):
        row[list(cell.scored_folds)] = np.array(cell.scores, dtype=float)
    whole = round(np.mean([len(train) for train, _ in splits]))
    rows = np.array([(cell.rows or whole) if cell.defined else 0 for cell in cells])
    means = np.array([cell.mean if cell.defined else np.nan for cell in cells])
    by_mean = rankdata(np.nan_to_num(-means.round(11), nan=np.inf), "min")
    return {
        "params": [cell.params for cell in cells],
        **{f"param_{name}": [cell.params[name] for cell in cells] for name in cells[0].params},
        **{f"split{k}_test_score": scores[:, k] for k in range(len(splits))},
        "mean_test_score": means,
        "std_test_score": np.array([cell.std if cell.defined else np.nan for cell in cells]),
        "rank_test_score": rankdata(by_mean - rows * len(cells), "min").astype(int),
        "train_rows": rows,
        "max_gap": np.array(
            [max((gap for gap in cell.gaps if gap is not None), default=np.nan) for cell in cells]
        ),
        "converged": np.array([bool(cell.defined) and all(cell.converged) for cell in cells]),
    }
