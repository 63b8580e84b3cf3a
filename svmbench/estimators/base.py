"""All that the methods have in common: input checks, labels, weights, many classes, probabilities, sweeps."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from svmbench.errors import InputError
from svmbench.estimators import multiclass, platt
from svmbench.estimators.contract import Cell, HeldOut, Split
from svmbench.estimators.trainer import Trainer
from svmbench.linalg.duplicates import distinct_rows
from svmbench.solvers.solution import TOLERANCE, Budget, Solution

POSITIVE = Interval(Real, 0, None, closed="neither")
INPUT: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64}


@dataclass_transform(eq_default=False, kw_only_default=True)
def parameters(cls: Any) -> Any:
    """Write an estimator's `__init__` from its annotated fields, and add its constraints to its parents'."""
    cls._parameter_constraints = {
        name: allowed
        for ancestor in reversed(cls.__mro__)
        for name, allowed in vars(ancestor).get("_parameter_constraints", {}).items()
    }
    return dataclass(eq=False, repr=False, kw_only=True)(cls)


class Distinct(NamedTuple):
    """Training rows, each labelled row once. `position` says where each given row went."""

    X: Any
    labels: np.ndarray
    position: np.ndarray

    def total(self, weights: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        return np.bincount(self.position[rows], weights[rows], minlength=len(self.labels))


@parameters
class SVM(ClassifierMixin, BaseEstimator, ABC):
    """A method names its `path` and builds a `Trainer`; the rest is done here."""

    tol: float = TOLERANCE
    multiclass: str = "ovo"
    class_weight: dict | str | None = None
    probability: bool = False

    path: ClassVar[tuple[str, ...]] = ("C",)
    _parameter_constraints: ClassVar[dict] = {
        "tol": [Interval(Real, 0, 1, closed="neither")],
        "multiclass": [StrOptions({"ovo", "ovr"})],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "probability": ["boolean"],
    }

    @abstractmethod
    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        """X is a float64 array or CSR array, in an order that is random but fixed by its content."""

    def _learns_from_rows(self) -> bool:
        """Whether building the trainer fits anything. If not, one trainer serves every fold."""
        return False

    def _problems(self, labels: np.ndarray, weights: np.ndarray, classes: np.ndarray) -> Iterator[tuple]:
        return multiclass.binary_problems(labels, weights, classes, self.multiclass)

    def _scores(self, decisions: np.ndarray, classes: int) -> np.ndarray:
        return multiclass.class_scores(decisions, classes, self.multiclass)

    def _distinct(self, X: Any, labels: np.ndarray) -> Distinct:
        rows, position = distinct_rows(X, labels)
        return Distinct(X[rows], labels[rows], position)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, **INPUT)
        check_classification_targets(y)
        X, given = (
            _canonical(X),
            _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True),
        )
        if not given.all():
            X, y, given = X[given > 0], y[given > 0], given[given > 0]
        self.classes_, labels = np.unique(y, return_inverse=True)
        rows = self._distinct(X, labels)
        # Weights of 1 and more count as so many rows. Smaller ones can only be shares.
        one_row = min(given.mean(), 1.0)
        given = rows.total(given)
        weights, present = self._weigh(rows.labels, given, self.classes_)
        trainer = self._trainer(rows.X, weights)
        solutions = [
            trainer.solve(signs, shares, [self._path_values({})], Budget(self.tol, ranked=True))[0]
            for signs, shares in self._problems(rows.labels, weights, present)
        ]
        self.model_ = trainer.model(solutions)
        self.gap_, self.converged_ = _worst(solutions)
        self.n_iter_ = max(solution.iterations for solution in solutions)
        self.solver_ = "+".join(sorted({solution.solver for solution in solutions}))
        self.conversion_seconds_ = trainer.conversion_seconds
        if not self.converged_:
            reached = "" if self.gap_ is None else f", with a duality gap of {self.gap_:.2g}"
            warnings.warn(
                f"{self.solver_} did not converge{reached}. Scaling the features may help",
                ConvergenceWarning,
                stacklevel=2,
            )
        if self.probability:
            del trainer
            self._calibrate(rows, given, one_row)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return np.concatenate([self._scores(part, len(self.classes_)) for part in self._machine_decisions(X)])

    def _machine_decisions(self, X: Any) -> Iterator[np.ndarray]:
        """In batches, since one-against-one has many machines for each row."""
        X = _canonical(validate_data(self, X, reset=False, **INPUT))
        step = max(2**24 // len(self.classes_) ** 2, 1)
        parts = [X] if X.shape[0] <= step else (X[at : at + step] for at in range(0, X.shape[0], step))
        return map(self.model_.decide, parts)

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[multiclass.winners(scores)]

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "sigmoids_")
        if not getattr(self, "coupled_", False):
            return platt.normalised(self.decision_function(X), self.sigmoids_)
        parts = self._machine_decisions(X)
        return np.concatenate([platt.coupled(part, self.sigmoids_, len(self.classes_)) for part in parts])

    def sweep(
        self,
        X: Any,
        y: np.ndarray,
        splits: Sequence[Split],
        cells: Sequence[Cell],
        sample_weight: np.ndarray | None = None,
        capped: bool = False,
        ranked: bool = True,
    ) -> Iterator[list[HeldOut]]:
        """Yield each split's held-out answers for cells that differ only in the `path` parameters.

        Without `ranked`, no work is spent on the order of decision values that differ only slightly.
        """
        method = copy.copy(self)
        method.__dict__ |= cells[0]
        method._validate_params()
        cells = [method._path_values(cell) for cell in cells]
        X = _canonical(check_array(X, **INPUT))
        given = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        classes, labels = np.unique(y, return_inverse=True)
        rows = method._distinct(X, labels)
        shared = method._shared_trainer(rows, rows.total(given)) if len(splits) > 1 else None
        # Against the rest, a class that no plane parts gets w ≈ 0, and a small remainder sets its rank.
        budget = Budget(method.tol, capped, ranked or (method.multiclass == "ovr" and len(classes) > 2))
        for train, held in splits:
            weights, present = method._weigh(rows.labels, rows.total(given, train), classes)
            decisions, solutions = method._held_out(
                shared, rows, weights, present, rows.position[held], cells, budget
            )
            scores = method._scores(decisions, len(present))
            if len(present) < len(classes):
                scores = _with_absent_classes(scores, present, len(classes))
            yield [
                HeldOut(classes[multiclass.winners(scores[:, k])], scores[:, k], *_worst(solutions[k]))
                for k in range(len(cells))
            ]

    def _shared_trainer(self, rows: Distinct, weights: np.ndarray) -> Trainer | None:
        return None if self._learns_from_rows() else self._trainer(rows.X, weights)

    def _held_out(
        self,
        shared: Trainer | None,
        rows: Distinct,
        weights: np.ndarray,
        classes: np.ndarray,
        held: np.ndarray,
        cells: Sequence[Cell],
        budget: Budget,
    ) -> tuple[np.ndarray, list[list[Solution]]]:
        """Decision values by row, cell and machine, and how each cell's problems ended."""
        used = slice(None) if shared else np.flatnonzero(weights)
        trainer = shared or self._trainer(rows.X[used], weights[used])
        unseen = None if shared else rows.X[held]
        decisions, endings = [], [[] for _ in cells]  # type: ignore[var-annotated]
        for signs, shares in self._problems(rows.labels[used], weights[used], classes):
            solutions = trainer.solve(signs, shares, cells, budget)
            values = trainer.decide(solutions, held) if shared else trainer.model(solutions).decide(unseen)
            decisions.append(values.reshape(len(held), len(cells), -1))
            for ending, solution in zip(endings, solutions, strict=True):
                ending.append(Solution(None, solution.gap, solution.converged, 0, ""))
        return np.concatenate(decisions, axis=2), endings

    def _path_values(self, cell: Cell) -> Cell:
        return {name: cell.get(name, getattr(self, name)) for name in self.path}

    def _weigh(
        self, labels: np.ndarray, given: np.ndarray, classes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows' weights times their classes', and the classes that have any weight."""
        totals = np.bincount(labels, given, minlength=len(classes))
        present = np.flatnonzero(totals)
        if len(present) < 2:
            raise InputError("the training rows hold only one class with any weight; at least two are needed")
        factors = np.ones(len(classes))
        if self.class_weight == "balanced":
            factors[present] = totals.sum() / (len(present) * totals[present])
        elif isinstance(self.class_weight, dict):
            factors[:] = [self.class_weight.get(label, 1.0) for label in classes.tolist()]
            unknown = set(self.class_weight) - set(classes.tolist())
            if (unknown and set(classes.tolist()) - set(self.class_weight)) or not (factors > 0).all():
                raise InputError(
                    f"class_weight must give weights above zero to classes among {classes.tolist()}"
                )
        return given * factors[labels], present

    def _calibrate(self, rows: Distinct, given: np.ndarray, one_row: float) -> None:
        """Fit the sigmoids on held-out decision values. Class weights stay out, so the chances are true."""
        shared, classes = self._shared_trainer(rows, given), len(self.classes_)
        self.coupled_ = self.multiclass == "ovo" and classes > 2
        cells, budget = [self._path_values({})], Budget(self.tol, ranked=True)
        parts, order = [], []
        for kept, held in platt.calibration_folds(rows.labels, given):
            weights, present = self._weigh(rows.labels, kept, self.classes_)
            decisions = self._held_out(shared, rows, weights, present, held, cells, budget)[0][:, 0]
            parts.append(
                decisions if self.coupled_ else self._scores(decisions, classes).reshape(len(held), -1)
            )
            order.append(held)
        held = np.concatenate(order)
        problems = multiclass.binary_problems(
            rows.labels[held], given[held] / one_row, np.arange(classes), "ovo" if self.coupled_ else "ovr"
        )
        self.sigmoids_ = np.array(
            [
                platt.fit_sigmoid(values[counts > 0], signs[counts > 0] > 0, counts[counts > 0])
                for values, (signs, counts) in zip(np.concatenate(parts).T, problems, strict=True)
            ]
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _canonical(X: Any) -> Any:
    """Sparse rows as a CSR array with sorted, distinct columns. The caller's matrix is left as it is."""
    if not sparse.issparse(X):
        return X
    if X.has_canonical_format:
        return sparse.csr_array(X)
    X = sparse.csr_array(X, copy=True)
    X.sum_duplicates()
    return X


def _worst(solutions: Sequence[Solution]) -> tuple[float | None, bool]:
    gaps = [solution.gap for solution in solutions if solution.gap is not None]
    return max(gaps, default=None), all(solution.converged for solution in solutions)


def _with_absent_classes(scores: np.ndarray, present: np.ndarray, classes: int) -> np.ndarray:
    """A class that a split's training rows lack ranks last."""
    if len(present) == 2:
        scores = np.stack([-scores, scores], axis=-1)
    widened = np.full((*scores.shape[:-1], classes), scores.min() - 1)
    widened[..., present] = scores
    return widened
