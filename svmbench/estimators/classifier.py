"""The head that classifies: labels, class weights, many classes and probabilities."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_array
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from svmbench.errors import InputError
from svmbench.estimators import multiclass, platt
from svmbench.estimators.base import INPUT, SVM, TrainingSet
from svmbench.estimators.contract import Cell, HeldOut, Split
from svmbench.estimators.parameters import choice, parameter, parameters
from svmbench.estimators.training.trainer import in_batches
from svmbench.solvers.problem import Problems


@parameters
class Classifier(ClassifierMixin, SVM):
    """An estimator whose machines each part two classes, or one class from the rest.

    Parameters
    ----------
    multiclass : {"ovo", "ovr"}, default="ovo"
        One machine for each pair of classes, which vote, or one for each class against the rest.
    class_weight : dict, "balanced" or None, default=None
        A factor on the weights of each class's rows. "balanced" gives every class the same total.
    probability : bool, default=False
        Whether to fit Platt's sigmoids for `predict_proba`, which takes five more fits.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in sorted order. Of two classes, the later is the positive one.
    sigmoids_ : ndarray of shape (n_sigmoids, 2)
        With `probability`, each sigmoid's slope and offset.
    coupled_ : bool
        With `probability`, whether the sigmoids belong to pairs of classes.
    """

    multiclass: str = choice("ovo", "ovr")
    class_weight: dict | str | None = parameter(None, dict, StrOptions({"balanced"}), None)
    probability: bool = parameter(False, "boolean")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on dense or sparse rows. A sample weight of 2 gives the same model as a repeated row."""
        self._validate_params()
        X, y = self._checked_data(X, y)
        if not (y.dtype.kind in "biu" and y.max() < 10):  # plainly labels; the check would slow a small fit
            check_classification_targets(y)
        rows = self._training_set(X, y, sample_weight, drop_weightless=True)
        self.classes_ = rows.levels
        weights = self._weighed(rows, rows.weights())
        self._fit_machines(rows, weights, self._problems, self._budget(self.tol, ranked=True))
        if self.probability:
            self._calibrate(rows)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Of two classes, a value for each row, above zero for the later. Of more, a score for each class."""
        return np.concatenate([self._shaped(part) for part in self._decisions(X)])

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class."""
        scores = self.decision_function(X)
        if getattr(self, "decision_function_shape", None) == "ovo" and scores.ndim > 1:
            scores = self._scores(-scores, len(self.classes_))
        winners = self._winners(scores)
        return self.classes_[winners]

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability of each of `classes_`."""
        check_is_fitted(self, "sigmoids_")
        if not self.coupled_:
            return platt.normalised(self.decision_function(X), self.sigmoids_)
        parts = [platt.coupled(part, self.sigmoids_, len(self.classes_)) for part in self._decisions(X)]
        return np.concatenate(parts)

    @available_if(lambda self: self.probability)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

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
        method = self._with(cells[0])
        method._validate_params()
        rows = method._training_set(check_array(X, **INPUT), y, sample_weight, drop_weightless=False)
        classes = rows.levels
        shared = method._shared_trainer(rows) if len(splits) > 1 else None
        # Under "ovr", a class that no plane parts from the rest gets w ≈ 0. Small differences in its decision
        # values then choose the winner, so they have to be resolved.
        ranked = ranked or (method.multiclass == "ovr" and len(classes) > 2)
        budget = method._budget(method.tol, capped, ranked)
        for train, held in splits:
            weights = method._weighed(rows, rows.weights(train))
            present = multiclass.present(rows.codes, weights)
            reduce = partial(method._scores, n_classes=len(present))
            decide = method._held_out(shared, rows, weights, rows.position[held], train)
            scores, endings = decide(method._problems, cells, budget, reduce)
            scores = multiclass.with_absent_classes(scores, present, len(classes))
            yield [
                HeldOut(classes[method._winners(scores[:, k])], scores[:, k], ending.gap, ending.converged)
                for k, ending in enumerate(endings)
            ]

    def _problems(self, codes: np.ndarray, weights: np.ndarray) -> Problems:
        return multiclass.binary_problems(codes, weights, self.multiclass)

    def _scores(self, decisions: np.ndarray, n_classes: int) -> np.ndarray:
        return multiclass.class_scores(decisions, n_classes, self.multiclass)

    def _shaped(self, decisions: np.ndarray) -> np.ndarray:
        """The machines' values as `decision_function` gives them."""
        return self._scores(decisions, len(self.classes_))

    def _winners(self, scores: np.ndarray) -> np.ndarray:
        return multiclass.winners(scores)

    def _fold_seed(self) -> Any:
        """The seed that deals the folds of `probability`. With None, the rows' content decides them."""
        return None

    def _decisions(self, X: Any) -> Iterator[np.ndarray]:
        """The machines' decision values, in batches, since one-against-one has many for each row."""
        rows = self._checked_rows(X)
        return map(self.model_.decide, in_batches(rows, len(self.classes_) ** 2 // 2))

    def _weighed(self, rows: TrainingSet, weights: np.ndarray) -> np.ndarray:
        """The rows' weights times their classes'."""
        classes = rows.levels.tolist()
        totals = rows.totals(weights)
        present = np.flatnonzero(totals)
        if len(present) < 2:
            raise InputError("the training rows hold only one class with any weight; at least two are needed")
        factors = np.ones(len(classes))
        if self.class_weight == "balanced":
            factors[present] = totals.sum() / (len(present) * totals[present])
        elif isinstance(self.class_weight, dict):
            factors[:] = [self.class_weight.get(label, 1.0) for label in classes]
            misspelt = set(self.class_weight) - set(classes) and set(classes) - set(self.class_weight)
            if misspelt or not (factors > 0).all():
                raise InputError(f"class_weight must give weights above zero to classes among {classes}")
        return weights * factors[rows.codes]

    def _calibrate(self, rows: TrainingSet) -> None:
        """Fit the sigmoids on held-out decision values, without class weights, which would skew them."""
        n_classes = len(self.classes_)
        self.coupled_ = self.multiclass == "ovo" and n_classes > 2
        shared = self._shared_trainer(rows)
        budget = self._budget(self.tol, ranked=True)
        # A weight counts as that many rows. Weights that average below 1 are first scaled to average 1.
        counts = rows.weights() / min(rows.given.mean(), 1.0)
        problems = multiclass.binary_problems(rows.codes, counts, "ovo" if self.coupled_ else "ovr")
        reduce = np.asarray if self.coupled_ else partial(self._scores, n_classes=n_classes)
        values = np.empty((len(rows.codes), len(problems.sizes)))
        for kept, held in platt.calibration_folds(rows.codes, rows.weights(), self._fold_seed()):
            decide = self._held_out(shared, rows, self._weighed(rows, kept), held)
            scores, _ = decide(self._problems, [{}], budget, reduce)
            values[held] = scores.reshape(len(held), -1)
        self.sigmoids_ = np.empty((len(problems.sizes), 2))
        for k, one in enumerate(problems.each()):
            self.sigmoids_[k] = platt.fit_sigmoid(values[one.rows, k], one.targets > 0, one.weights)
