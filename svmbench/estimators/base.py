"""What every estimator has in common: input checks, merging equal rows, and solving problems on them.

A family of methods supplies a `Trainer`. A head, such as `Classifier`, turns targets into problems and the
machines' decision values into answers.
"""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from svmbench.errors import InputError
from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.parameters import GAP, parameter, parameters
from svmbench.estimators.training.trainer import Ending, Trainer
from svmbench.linalg.duplicates import distinct_rows
from svmbench.linalg.products import NARROW
from svmbench.linalg.rows import DENSE_ABOVE
from svmbench.solvers.budget import TOLERANCE, Budget
from svmbench.solvers.problem import Problems

INPUT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64}

Pose = Callable[[np.ndarray, np.ndarray], Problems]  # from some rows' codes and weights
# Solves some cells, and returns what `Trainer.held_out` does, given its `reduce`.
Decide = Callable[[Pose, Sequence[Cell], Budget, Callable], tuple[np.ndarray, list[Ending]]]


class TrainingSet(NamedTuple):
    """The training rows, with those that are equal in features and target merged into one."""

    X: Any
    levels: np.ndarray  # the target's distinct values, in rising order
    codes: np.ndarray  # each row's target, as its position among those
    position: np.ndarray  # where each given row went
    given: np.ndarray  # each given row's weight
    unmerged: Any = None  # X as it was given, with its rows of no weight
    numbers: Any = None  # each merged row's first place in that

    def weights(self, among: Any = slice(None)) -> np.ndarray:
        """Each merged row's total weight, counting only some of the given rows."""
        return np.bincount(self.position[among], self.given[among], minlength=len(self.codes))

    def totals(self, weights: np.ndarray) -> np.ndarray:
        """For each level, the sum of these weights over the merged rows that have it."""
        return np.bincount(self.codes, weights, minlength=len(self.levels))


@parameters
class SVM(BaseEstimator, ABC):
    """The base of svmbench's estimators.

    Parameters
    ----------
    tol : float, default=0.001
        The relative duality gap, (primal − dual) / primal, at which a fit stops.

    Attributes
    ----------
    gap_ : float or None
        The worst machine's relative duality gap: its objective is within that share of the optimum. None for
        a solver that has no dual bound.
    converged_ : bool
        Whether every machine reached `tol`. If not, `fit` warns.
    n_iter_ : int
        The most iterations that any machine took.
    solver_ : str
        The name of the solver that was used.
    model_ : object
        The fitted machines.
    conversion_seconds_ : float
        The part of `fit` spent copying rows into an official engine's format.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X was a data frame.
    """

    tol: float = parameter(TOLERANCE, GAP)

    path: ClassVar[tuple[str, ...]] = ("C",)

    @abstractmethod
    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        """X is a float64 array or CSR array, in an order that is random but fixed by its content."""

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn reads the signature each time, which a search of a small table feels."""
        return super()._get_param_names()

    def folds_affect_each_other(self, shape: Shape) -> bool:
        """Whether a sweep's answers on one fold may depend, within `tol`, on the folds before it.

        That is so where folds share kernel rows that BLAS computes, since it rounds an entry by its batch.
        """
        # Half the usual share, since merging equal rows can leave the rest denser.
        dense = shape.nonzeros > DENSE_ABOVE / 2 * shape.rows * shape.features
        return dense and shape.features > NARROW and self._caches_kernel_rows(shape)

    def _caches_kernel_rows(self, shape: Shape) -> bool:
        return False

    def _learns_from_rows(self) -> bool:
        """Whether building the trainer fits anything. If not, one trainer serves every fold."""
        return False

    def _set_by(self, X: Any, among: Any = slice(None)) -> Self:
        """The estimator, with any parameter set that depends on some of the rows before they are merged."""
        return self

    def _budget(self, tolerance: float, capped: bool = False, ranked: bool = False) -> Budget:
        return Budget(tolerance, capped, ranked)

    def _after_fit(self, rows: TrainingSet) -> None:
        """Set or change fitted attributes, once the machines are fitted."""

    def _units(self) -> tuple[float, float]:
        """What a machine's 0 and 1 stand for: the offset and the factor of an answer."""
        return 0.0, 1.0

    def _merged(self, X: Any, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows to keep, and where among them each given row goes."""
        return distinct_rows(X, codes)

    def _training_set(self, X: Any, y: np.ndarray, sample_weight: Any, drop_weightless: bool) -> TrainingSet:
        X = unmerged = _canonical(X)
        given = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        if not given.any():
            raise InputError("every training row has a weight of zero")
        numbers = np.arange(len(y))
        if drop_weightless and not given.all():
            numbers = np.flatnonzero(given)
            X, y, given = X[numbers], y[numbers], given[numbers]
        levels, codes = np.unique(y, return_inverse=True)
        kept, position = self._merged(X, codes)
        firsts = numbers[kept]
        np.minimum.at(firsts, position, numbers)
        return TrainingSet(X[kept], levels, codes[kept], position, given, unmerged, firsts)

    def _fit_machines(self, rows: TrainingSet, weights: np.ndarray, pose: Pose, budget: Budget) -> None:
        trainer = self._set_by(rows.unmerged)._trainer(rows.X, weights)
        machines, ending = trainer.fit(pose(rows.codes, weights), self._path_values({}), budget)
        self.model_: Any = machines
        self.gap_, self.converged_, self.n_iter_, self.solver_ = ending
        self.conversion_seconds_ = trainer.conversion_seconds
        self._after_fit(rows)
        if not self.converged_:
            reached = "" if self.gap_ is None else f", with a duality gap of {self.gap_:.2g}"
            message = f"{self.solver_} did not converge{reached}. Scaling the features may help"
            if self.n_iter_ == getattr(self, "max_iter", None):
                message += ", or a larger max_iter"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _checked_data(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        if _is_plain(X, "d", 2) and _is_plain(y, "dl", 1) and len(X) == len(y):
            return validate_data(self, X, y, skip_check_array=True)
        return validate_data(self, X, y, **INPUT)

    def _checked_rows(self, X: Any) -> Any:
        unnamed = hasattr(self, "model_") and not hasattr(self, "feature_names_in_")
        if unnamed and _is_plain(X, "d", 2) and X.shape[1] == self.n_features_in_:
            return X
        check_is_fitted(self)
        return _canonical(validate_data(self, X, reset=False, **INPUT))

    def _with(self, cell: Cell) -> Self:
        """A copy that has these parameters. They are not checked."""
        method = copy.copy(self)
        method.__dict__ |= cell
        return method

    def _path_values(self, cell: Cell) -> Cell:
        return {name: cell.get(name, getattr(self, name)) for name in self.path}

    def _shared_trainer(self, rows: TrainingSet) -> Trainer | None:
        if self._learns_from_rows():
            return None
        return self._set_by(rows.unmerged)._trainer(rows.X, rows.weights())

    def _held_out(
        self,
        shared: Trainer | None,
        rows: TrainingSet,
        weights: np.ndarray,
        held: np.ndarray,
        train: Any = slice(None),
    ) -> Decide:
        """A function that trains on the merged rows that have weight, and decides the merged rows `held`.

        `train` lists the same training rows by their numbers before merging.
        """
        used = slice(None) if shared else np.flatnonzero(weights)
        trainer = shared or self._set_by(rows.unmerged, train)._trainer(rows.X[used], weights[used])
        scored = held if shared else rows.X[held]

        def decide(pose: Pose, cells: Sequence[Cell], budget: Budget, reduce: Callable) -> Any:
            problems = pose(rows.codes[used], weights[used])
            cells = [self._path_values(cell) for cell in cells]
            return trainer.held_out(problems, cells, budget, scored, reduce)

        return decide

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def from_model(name: str) -> Any:
    """An attribute of an estimator that is read from its fitted machines."""
    return property(lambda self: getattr(self.model_, name))


def _is_plain(values: Any, type_codes: str, ndim: int) -> bool:
    """Whether it would pass scikit-learn's checks, which take much of the time of a tiny fit or one row."""
    is_array = type(values) is np.ndarray and values.ndim == ndim and values.dtype.isnative
    return is_array and values.dtype.char in type_codes and values.size > 0 and np.isfinite(values).all()


def _canonical(X: Any) -> Any:
    """Sparse rows as a CSR array with sorted, distinct columns. The caller's matrix is left as it is."""
    if not sparse.issparse(X):
        return X
    X = sparse.csr_array(X, copy=not X.has_canonical_format)
    X.sum_duplicates()
    return X
