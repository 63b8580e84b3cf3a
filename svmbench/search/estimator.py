"""The search as a scikit-learn estimator."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.utils import InputTags, Tags, get_tags, indexable
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from svmbench.data.sample import as_pandas
from svmbench.errors import InputError
from svmbench.estimators.contract import Cell
from svmbench.search.choice import Grid
from svmbench.search.cv_results import Ledger, identity
from svmbench.search.given import Given, check_kernel_matrix, checked_rows
from svmbench.search.grids import GridSearches
from svmbench.search.intake import fit_intake, is_pairwise, prepares_rows, takes_as_it_is
from svmbench.search.model import Model
from svmbench.search.preprocessing import Scale
from svmbench.search.refit import configured, timed
from svmbench.search.scorers import SINGLE, Scorer, is_several, scorers_of, steering
from svmbench.search.strategies import Strategy
from svmbench.search.validation import Validation


def _winner_has(method: str | None) -> Any:
    def check(search: Any) -> bool:
        if not search.refit:
            raise AttributeError("a search with refit=False fits no final model: fit one from `best_params_`")
        winner = search.model_.estimator if hasattr(search, "model_") else search.estimator
        return method is None or hasattr(winner, method)

    return available_if(check)


def _passed_on(method: str) -> Any:
    def call(self: "SweepSearchCV", X: Any) -> Any:
        features = self._features(X)
        return getattr(self.model_.estimator, method)(features)

    call.__name__ = call.__qualname__ = method  # a scorer tells the methods apart by name
    call.__doc__ = f"The winner's `{method}`, behind any preprocessing."
    return _winner_has(method)(call)


class SweepSearchCV(MetaEstimatorMixin, BaseEstimator):
    """A `GridSearchCV` that lets the estimator share work between cells and folds, as the commands do.

    Scaling, the imputation of missing values and the coding of a data frame's text columns are fitted inside
    each fold. A Pipeline gets its rows as they were given, but for any `scale`. If its last step has a
    `sweep`, the other steps are fitted once for each fold and each setting of their own parameters.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn estimator. One that has no `sweep` is fitted from cold for each cell and fold.
    param_grid : dict of str to list, or a list of such dicts
        The values to search for each parameter. Ties go to the earlier grid, then the smaller C, then the
        smaller gamma.
    scoring : str, callable, list, dict or None, default=None
        As in `GridSearchCV`, and also "mcc" and "gmean". None is the estimator's own `score`. A scorer that
        needs probabilities, or is a plain function of the estimator, takes a cold fit of each cell.
    n_jobs : int, default=None
        The number of joblib workers. Scores do not depend on it.
    refit : bool, str or callable, default=True
        Whether to fit the winner on all rows. Of several scorers, it names the one that chooses. A callable
        takes `cv_results_` and gives the winner's position.
    cv : int, splitter or iterable of splits, default=5
        A number gives shuffled folds that keep the copies of a row together, stratified by class or by the
        target's quantiles. Anything else is followed as it is.
    verbose : int, default=0
        1 prints the size of the search, and 2 or more also each cell's scores on each fold.
    pre_dispatch : int or str, default="2*n_jobs"
        Passed to joblib. On its default backend no work is dispatched ahead, whatever the value.
    error_score : "raise" or float, default=np.nan
        The score of a fit or a scorer that fails, with a warning. If all fail, `fit` raises.
    return_train_score : bool, default=False
        Whether `cv_results_` also has the scores on each fold's training rows.
    scale : {"none", "minmax", "standard", "log", "log-minmax"}, default="none"
        The scaling of the numeric columns. The last two first take the logarithm of skewed columns.
    search : {"grid", "adaptive"}, default="grid"
        "grid" scores every cell on every split. "adaptive" starts wide on few rows, and follows the best
        cells within the grid as the rows grow.
    random_state : int, default=0
        Shuffles the folds, where `cv` is a number.

    Attributes
    ----------
    best_params_ : dict
        The winning cell. Several scorers with `refit=False` choose none.
    best_score_ : float
        Its mean score, unless `refit` is a callable. As the best of a grid, it is optimistic.
    best_index_ : int
        Its position in `cv_results_`.
    best_estimator_ : estimator
        The winner, refitted on all rows. It takes the rows that `fit` took, so it is the bare estimator
        where those need no preprocessing, and otherwise `model_`.
    model_ : object
        The refitted `estimator` behind its `preprocessor`.
    cv_results_ : dict
        That of `GridSearchCV`, with each cell's `max_gap` and `converged`. `train_rows` says how many rows
        its fits took, about: 0 if it has no score. Cells rank first by that.
    scorer_ : callable or dict
        The scorer, or each by its name.
    multimetric_ : bool
        Whether there are several scores.
    n_splits_ : int
        The number of splits.
    refit_time_ : float
        The seconds of the refit, without compilation.
    classes_ : ndarray of shape (n_classes,)
        A classifier's labels.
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
    >>> bool(search.best_score_ > 0.95)
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = GridSearchCV._parameter_constraints | {
        "param_grid": [Mapping, list, tuple],
        "scoring": [str, callable, list, tuple, set, dict, None],
        "scale": [StrOptions(set(get_args(Scale)))],
        "search": [StrOptions(set(get_args(Strategy)))],
        "random_state": [Interval(Integral, 0, None, closed="left")],
    }

    def __init__(
        self,
        estimator: Any,
        param_grid: Grid | Sequence[Grid],
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        cv: Any = 5,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        scale: Scale = "none",
        search: Strategy = "grid",
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.refit = refit
        self.cv = cv
        self.verbose = verbose
        self.pre_dispatch = pre_dispatch
        self.error_score = error_score
        self.return_train_score = return_train_score
        self.scale = scale
        self.search = search
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None, **params: Any
    ) -> Self:
        """Weights count in the fits and in the scores. A group's rows stay in one fold.

        Other `params` go to the estimator's `fit` alone, cut to a fold's rows if they have a value for each.
        """
        self._validate_params()
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # with another `refit`, an earlier winner would stay
        grids = self._grids()
        cells = list(ParameterGrid(grids))
        if not cells:
            raise InputError("`param_grid` is an empty list: give at least one dict")
        if y is None:
            validate_data(self, y=y, X=X, skip_check_array=True)  # refuses that where a target is needed
        rows = self._rows(X, reset=True)
        if any(is_pairwise(configured(self.estimator, next(iter(ParameterGrid(grid))))) for grid in grids):
            check_kernel_matrix(X, self.scale)
        params |= {"sample_weight": sample_weight, "groups": groups}
        given = Given.of(self.estimator, X, rows, y, params, self.scale)
        scorers = scorers_of(self.estimator, self.scoring, given)
        if is_several(self.scoring):
            self._check_refit(list(scorers))
        ledger, in_order = self._search(given, scorers, grids, len(cells))
        results = ledger.table(cells, self.return_train_score)
        ledger.report_failures(results)
        self.n_splits_ = ledger.n_splits
        self.multimetric_ = is_several(self.scoring) or ledger.names != [SINGLE]
        functions = {name: scorer.function for name, scorer in scorers.items()}
        self.scorer_ = functions if is_several(self.scoring) else functions[SINGLE]
        self.cv_results_ = results
        if self.multimetric_:
            self._check_refit(ledger.names)
        if self.refit or not self.multimetric_:
            self._choose(in_order)
        if self.refit:
            self._refit(given)
        return self

    predict = _passed_on("predict")
    decision_function = _passed_on("decision_function")
    predict_proba = _passed_on("predict_proba")
    predict_log_proba = _passed_on("predict_log_proba")
    score_samples = _passed_on("score_samples")
    transform = _passed_on("transform")

    @_winner_has("inverse_transform")
    def inverse_transform(self, X: Any) -> Any:
        """The winner's `inverse_transform`. Any preprocessing is not undone."""
        check_is_fitted(self)
        return self.model_.estimator.inverse_transform(X)

    @_winner_has(None)
    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The winner's score by `scoring`; of several scorers, by the one that `refit` names."""
        features = self._features(X)
        if self.multimetric_ and not isinstance(self.refit, str):
            raise ValueError("there are several scorers, and `refit` names none: call one of `scorer_`")
        scorer = self.scorer_[str(self.refit)] if isinstance(self.scorer_, dict) else self.scorer_
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        score = scorer(self.model_.estimator, features, *([] if y is None else [y]), **weights)
        return score[self.refit] if isinstance(score, dict) else score

    @property
    def classes_(self) -> np.ndarray:
        return self.model_.estimator.classes_

    def __sklearn_tags__(self) -> Tags:
        """The estimator's, but for the rows: preprocessing takes gaps and sparse rows, except in a kernel."""
        inner = deepcopy(get_tags(self.estimator))
        pairwise = inner.input_tags.pairwise
        sparse = inner.input_tags.sparse or not pairwise
        takes = InputTags(pairwise=pairwise, allow_nan=not pairwise, sparse=sparse)
        return replace(inner, input_tags=takes, requires_fit=True, array_api_support=False)

    def _grids(self) -> list[Grid]:
        grids = ParameterGrid(self.param_grid).param_grid  # refuses a value that is not a list of values
        return [{name: list(values) for name, values in grid.items()} for grid in grids]

    def _rows(self, X: Any, reset: bool = False) -> Any:
        searched = (value for grid in self._grids() for values in grid.values() for value in values)
        if not any(map(prepares_rows, (self.estimator, *searched))):
            return validate_data(self, checked_rows(X, self), reset=reset, skip_check_array=True)
        X = X if self.scale == "none" else as_pandas(X)
        return validate_data(self, indexable(X)[0], skip_check_array=True) if reset else X

    def _features(self, X: Any) -> Any:
        """New rows, as the winner takes them."""
        check_is_fitted(self)
        rows = self._rows(X)
        if self.best_estimator_ is not self.model_ and takes_as_it_is(self.best_estimator_, rows, "none"):
            return X
        return self.model_.features(rows)

    def _check_refit(self, names: list[str]) -> None:
        if self.refit and not callable(self.refit) and self.refit not in names:
            raise InputError(
                f"with several scorers, `refit` must be the name of the one that chooses, among {names}, or "
                f"a callable, or False. It is {self.refit!r}"
            )

    def _search(
        self, given: Given, scorers: dict[str, Scorer], grids: list[Grid], n_cells: int
    ) -> tuple[Ledger, list[Cell]]:
        leading = self.refit if isinstance(self.refit, str) else None
        scorer = scorers.get(leading or "", next(iter(scorers.values())))
        objective = steering(self.estimator, given, scorer, leading, self.search == "adaptive")
        splits = given.splits(self.cv, objective, self.random_state)
        if objective.ranked:
            objective.check(given.sample, splits)
        if self.verbose:
            print(f"Fitting {len(splits)} folds for each of {n_cells} candidates, by {self.search} search")
        raises = self.error_score == "raise"
        validation = Validation(
            self.estimator, given, splits, objective, scorers, self.return_train_score, raises, self.verbose
        )
        ledger = Ledger(splits, np.nan if raises else float(self.error_score), leading)
        may_cap = len(scorers) == 1 and not callable(self.refit)
        searches = GridSearches(validation, ledger, may_cap, self.n_jobs, self.pre_dispatch)
        return ledger, searches.run(self.search, grids)

    def _choose(self, in_order: list[Cell]) -> None:
        results = self.cv_results_
        cells = results["params"]
        if callable(self.refit):
            best = self.refit(results)
            if not isinstance(best, int | np.integer):
                raise TypeError(f"`refit` must give a position in `cv_results_`, and gave {best!r}")
            if not 0 <= best < len(cells):
                raise IndexError(f"`refit` gave {best}, but there are {len(cells)} cells")
        else:
            name = self.refit if self.multimetric_ else SINGLE
            order = list(map(identity, in_order))
            tied = np.flatnonzero(results[f"rank_test_{name}"] == 1).tolist()
            best = min(tied, key=lambda at: order.index(identity(cells[at])))
            self.best_score_ = results[f"mean_test_{name}"][best]
        self.best_index_ = int(best)
        self.best_params_ = cells[best]

    def _refit(self, given: Given) -> None:
        winner = configured(self.estimator, self.best_params_)
        given = given.seen_by(winner)
        (model, converged), self.refit_time_ = timed(lambda: given.fit(winner))
        if not converged:
            warnings.warn("the final fit did not converge", ConvergenceWarning, stacklevel=3)
        is_bare = given.X is not None
        # New rows may have gaps where these had none, so a bare winner too is kept behind an imputation.
        self.model_ = Model(fit_intake(winner, given.sample.X, "none"), winner) if is_bare else model
        self.best_estimator_ = winner if is_bare else model
