"""What `SweepSearchCV.fit` is given: checked for the search, and kept as it came for the estimator."""

import warnings
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, check_array, check_consistent_length, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import _check_method_params, _check_sample_weight, _num_samples

from svmbench.data.copies import with_copies
from svmbench.data.dataset import TaskName
from svmbench.data.sample import Sample, as_pandas, is_table, numeric_part, take_rows, text_columns
from svmbench.errors import InputError
from svmbench.estimators.contract import Split
from svmbench.search.intake import Untouched, fit_intake, is_pairwise, takes_as_it_is
from svmbench.search.model import Model, task_of
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps
from svmbench.search.preprocessing import Scale
from svmbench.search.refit import fit_converges
from svmbench.search.splits import dealt_folds, folds


@dataclass(frozen=True)
class Given:
    X: Any
    y: Any
    params: dict[str, Any]  # the other arguments of the estimator's `fit`
    weights: np.ndarray | None  # that count in the scores
    sample: Sample  # its `y` is zeros unless there is one target, and its weights count in the fits
    task: TaskName  # "novelty" stands for all that neither classifies nor regresses
    has_one_target: bool
    scale: Scale

    @classmethod
    def of(cls, estimator: Any, X: Any, rows: Any, y: Any, params: dict[str, Any], scale: Scale) -> "Given":
        """`rows` is X as the search checked it. `params` includes `sample_weight` and `groups`."""
        params = dict(params)
        groups = params.pop("groups")
        weights = params.pop("sample_weight")
        X, y = indexable(X, y)
        check_consistent_length(rows, y, groups)
        if _num_samples(rows) == 1:
            raise InputError("X has only 1 sample, which cannot be split")
        target = _one_target(estimator, y)
        task = _task(estimator, target)
        if task == "classification" and target is not None:
            check_classification_targets(target)
        of_last_step = f"{Steps.of(estimator).prefix}sample_weight"
        fitted = params.pop(of_last_step, None) if weights is None else weights
        if fitted is not None:
            fitted = _check_sample_weight(fitted, rows, dtype=np.float64, ensure_non_negative=True)
            if not fitted.any():
                raise InputError("every sample weight is zero")
        groups = None if groups is None else np.asarray(groups)
        sample = Sample(rows, np.zeros(_num_samples(rows)) if target is None else target, groups, fitted)
        if task == "regression" and target is not None:
            Objective("rmse").check_target(sample)
        return cls(X, y, params, None if weights is None else fitted, sample, task, target is not None, scale)

    @property
    def has_classes(self) -> bool:
        return self.task == "classification" and self.has_one_target

    def splits(self, cv: Any, objective: Objective, seed: int) -> list[Split]:
        splitter = check_cv(cv, self.y, classifier=self.task == "classification")
        if cv is None or isinstance(cv, Integral):
            return self._folds(objective.strata(with_copies(self.sample)), splitter.get_n_splits(), seed)
        rows = np.arange(len(self.sample.y))
        selections = splitter.split(self.X, self.y, self.sample.groups)  # positions, or masks
        splits = [(rows[train], rows[test]) for train, test in selections]
        if not splits:
            raise InputError("`cv` gave no splits: an iterator can be used only once")
        return splits

    def target(self, rows: np.ndarray) -> tuple[Any, np.ndarray | None]:
        """What a scorer gets of some rows: y and the weights."""
        return _taken(self.y, rows), _taken(self.weights, rows)

    def seen_by(self, estimator: Any) -> "Given":
        """A copy for this estimator. Its X is None if fits must start from the sample and preprocess it."""
        if is_pairwise(estimator):
            return replace(self, X=check_array(self.X, "csr"))
        return self if takes_as_it_is(estimator, self.sample.X, self.scale) else replace(self, X=None)

    def fit(self, estimator: Any, train: np.ndarray | None = None) -> tuple[Model, bool]:
        """Fit in place, on some rows or all, and say whether that converged. Call `seen_by` first."""
        X = self.rows(estimator, train, train)
        y = _taken(self.y, train)
        weights = _taken(self.sample.weights, train)
        params = _check_method_params(self.sample.X, self.params, train)
        model = Model(Untouched() if self.X is not None else fit_intake(estimator, X, self.scale), estimator)
        return model, fit_converges(estimator, model.features(X), y, weights, **params)

    def rows(self, estimator: Any, rows: np.ndarray | None, train: np.ndarray | None) -> Any:
        """Of a kernel matrix, an estimator that was fitted on `train` takes only those columns."""
        X = _taken(self.sample.X if self.X is None else self.X, rows)
        return _safe_indexing(X, train, axis=1) if is_pairwise(estimator) else X

    def _folds(self, strata: Sample, count: int, seed: int) -> list[Split]:
        sizes = np.unique_counts(strata.y).counts
        if self.has_classes and strata.groups is None and sizes.min() < count <= sizes.max():
            message = f"a class has only {sizes.min()} rows, so some of the {count} folds lack it"
            warnings.warn(message, stacklevel=4)
            return [split for split in dealt_folds(strata, count, seed) if len(split[1])]
        return folds(strata, count, seed, option="cv={}")


def _taken(values: Any, rows: np.ndarray | None) -> Any:
    """None stands for all rows."""
    return values if values is None or rows is None else take_rows(values, rows)


def checked_rows(X: Any, owner: Any) -> Any:
    """X in one of the storages of a Sample."""
    X = as_pandas(X)
    if is_table(X):
        X = X.infer_objects()
        check_array(numeric_part(X, text_columns(X)), ensure_all_finite="allow-nan", ensure_min_features=0)
        return X
    X = check_array(X, "csr", dtype=np.float64, ensure_all_finite="allow-nan", estimator=owner)
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=not X.has_canonical_format)
        X.sum_duplicates()
    return X


def check_kernel_matrix(X: Any, scale: Scale) -> None:
    n_rows, n_columns = check_array(X, "csr").shape
    if n_rows != n_columns:
        raise InputError(
            f"a precomputed kernel must be a square matrix, with a column for each row, but X has {n_rows:,} "
            f"rows and {n_columns:,} columns"
        )
    if scale != "none":
        raise InputError(f"a precomputed kernel cannot be scaled: leave out scale={scale!r}")


def _one_target(estimator: Any, y: Any) -> np.ndarray | None:
    if y is None or sparse.issparse(y):
        return None
    y = np.asarray(y)
    if y.ndim > 1 and y.shape[1:] != (1,):
        return None
    if task_of(estimator) == "regression":
        return np.ravel(np.array(y.tolist()) if y.dtype == object else y)
    return check_array(y, ensure_2d=False, dtype=None, input_name="y").ravel()


def _task(estimator: Any, target: np.ndarray | None) -> TaskName:
    """An estimator that does not say what it is counts as a classifier if it predicts labels."""
    if is_classifier(estimator) or task_of(estimator) != "classification":
        return task_of(estimator)
    undeclared = get_tags(estimator).estimator_type is None and hasattr(estimator, "predict")
    labelled = target is not None and type_of_target(target) != "continuous"
    return "classification" if undeclared and labelled else "novelty"
