"""The search as a scikit-learn estimator."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from numbers import Integral, Real
from typing import Any, ClassVar, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.model_selection import ParameterGrid
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import validate_data

from svmbench.data.sample import as_pandas
from svmbench.errors import InputError
from svmbench.estimators.contract import Cell
from svmbench.search.choice import Grid
from svmbench.search.cv_results import Ledger, identity
from svmbench.search.given import Given, check_kernel_matrix, checked_rows
from svmbench.search.grids import GridSearches
from svmbench.search.intake import fit_intake, is_pairwise, prepares_rows
from svmbench.search.model import Model
from svmbench.search.preprocessing import Scale
from svmbench.search.refit import configured, timed
from svmbench.search.refitted import Refitted
from svmbench.search.scorers import SINGLE, Scorer, is_several, scorers_of
from svmbench.search.steering import steering
from svmbench.search.strategies import Strategy
from svmbench.search.validation import Validation


class SweepSearchCV(Refitted, MetaEstimatorMixin, BaseEstimator):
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

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "estimator": [HasMethods(["fit"])],
        "param_grid": [Mapping, list, tuple],
        "scoring": [str, callable, list, tuple, set, dict, None],
        "n_jobs": [Integral, None],
        "refit": ["boolean", str, callable],
        "cv": ["cv_object"],
        "verbose": ["verbose"],
        "pre_dispatch": [Integral, str],
        "error_score": [StrOptions({"raise"}), Real],
        "return_train_score": ["boolean"],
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
        scorers = self._scorers(given)
        ledger, in_order = self._search(given, scorers, grids, len(cells))
        results = ledger.table(cells, self.return_train_score)
        _check_failures(ledger, results)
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = deepcopy(get_tags(self.estimator))
        for name in (
            "estimator_type",
            "target_tags",
            "classifier_tags",
            "regressor_tags",
            "transformer_tags",
        ):
            setattr(tags, name, getattr(inner, name))
        tags.input_tags.pairwise = inner.input_tags.pairwise
        tags.input_tags.allow_nan = not inner.input_tags.pairwise
        tags.input_tags.sparse = inner.input_tags.sparse or not inner.input_tags.pairwise
        return tags

    def _grids(self) -> list[Grid]:
        grids = ParameterGrid(self.param_grid).param_grid  # refuses a value that is not a list of values
        return [{name: list(values) for name, values in grid.items()} for grid in grids]

    def _rows(self, X: Any, reset: bool = False) -> Any:
        searched = (value for grid in self._grids() for values in grid.values() for value in values)
        if not any(map(prepares_rows, (self.estimator, *searched))):
            return validate_data(self, checked_rows(X, self), reset=reset, skip_check_array=True)
        X = X if self.scale == "none" else as_pandas(X)
        return validate_data(self, indexable(X)[0], skip_check_array=True) if reset else X

    def _scorers(self, given: Given) -> dict[str, Scorer]:
        target = given.sample.y if given.has_one_target else None
        scorers = scorers_of(self.estimator, self.scoring, given.task, target)
        if is_several(self.scoring):
            self._check_refit(list(scorers))
        for scorer in scorers.values():
            if given.weights is not None and not scorer.takes_weights:
                message = f"{scorer.function} takes no sample_weight, so its scores are not weighted"
                warnings.warn(message, stacklevel=3)
        return scorers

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


def _check_failures(ledger: Ledger, results: dict[str, Any]) -> None:
    causes = [
        next((measured.error for measured in entry.folds.values() if measured.error), None)
        for entry in ledger.entries.values()
    ]
    failed = list(filter(None, causes))
    if all(np.isnan(results[f"mean_test_{name}"]).all() for name in ledger.names):
        raise InputError(f"no cell has a score: {failed[0] if failed else 'the metric is undefined'}")
    if failed:
        message = f"incomplete grid: {len(failed)} of {len(results['params'])} cells failed ({failed[0]})"
        warnings.warn(message, FitFailedWarning, stacklevel=3)
