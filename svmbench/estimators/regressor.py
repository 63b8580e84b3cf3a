"""The head that regresses: the ε-insensitive loss, on targets that are brought to the solvers' size."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from svmbench.errors import InputError
from svmbench.estimators.base import INPUT, SVM, TrainingSet
from svmbench.estimators.contract import Cell, HeldOut, Split
from svmbench.estimators.parameters import NON_NEGATIVE, parameter, parameters
from svmbench.solvers.problem import Problem, Problems
from svmbench.solvers.ranking import TIGHTEST

# A target is an outlier beyond this many times the distance from the centre that 90% keep within. That is
# eight standard deviations of a normal target, and is a judgement.
OUTLYING = 5


class Frame(NamedTuple):
    """The units in which a regression is solved.

    Dividing the targets, ε and C by one unit divides the solution by it, and a power of two does so exactly.
    """

    centre: float  # the best constant prediction
    unit: float
    targets: np.ndarray  # the target's distinct values, in this frame
    tube: float
    tolerance: float

    @classmethod
    def about(
        cls, centre: float, levels: np.ndarray, weights: np.ndarray, epsilon: float, tolerance: float
    ) -> Self:
        """`levels` are the target's distinct values, in rising order, and `weights` their totals."""
        distances = abs(levels - centre)
        shares = weights / weights.sum()
        usual = shares @ np.minimum(distances, OUTLYING * _quantile(distances, shares, 0.9) or np.inf)
        unit = 2.0 ** np.round(np.log2(usual)) if usual else 1.0
        # Outliers add much the same large loss to every model, which makes a relative gap too easy to reach.
        strictness = min(2 * usual / (shares @ distances), 1) if usual else 1.0
        tolerance = max(tolerance * strictness, min(tolerance, TIGHTEST))
        return cls(centre, unit, (levels - centre) / unit, epsilon / unit, float(tolerance))

    def problems(self, codes: np.ndarray, weights: np.ndarray) -> Problems:
        rows = np.flatnonzero(weights)
        bounds = weights[rows] / self.unit
        problem = Problem(rows, self.targets[codes[rows]], -bounds, bounds, tube=self.tube)
        return Problems.of(lambda: [problem], [len(rows)])


def _quantile(values: np.ndarray, shares: np.ndarray, level: float) -> float:
    """Midway between two values, where the level falls between them."""
    order = np.argsort(values, kind="stable")
    first, last = np.searchsorted(shares[order].cumsum(), [level - 1e-10, level + 1e-10])
    return float(values[order[first]] / 2 + values[order[last]] / 2)


@parameters
class Regressor(RegressorMixin, SVM):
    """An estimator that minimises ½‖w‖² + C Σ max(0, |yᵢ − f(xᵢ)| − ε).

    Parameters
    ----------
    epsilon : float, default=0.1
        The error that costs nothing, in the target's units.

    Attributes
    ----------
    centre_ : float
        The best constant prediction. The machine is fitted to the targets less this.
    unit_ : float
        The size of the targets about `centre_`. A prediction is centre_ + unit_ × the machine's value.
    """

    epsilon: float = parameter(0.1, NON_NEGATIVE)

    path: ClassVar[tuple[str, ...]] = ("C", "epsilon")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on dense or sparse rows. A sample weight of 2 gives the same model as a repeated row."""
        self._validate_params()
        X, y = self._checked_data(X, y if y is None else _numbers(y))
        rows = self._training_set(X, y, sample_weight, drop_weightless=True)
        weights = rows.weights()
        frame = self._frame(rows, weights, self.epsilon)
        self.centre_ = frame.centre
        self.unit_ = frame.unit
        self._fit_machines(rows, weights, frame.problems, self._budget(frame.tolerance))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's value, in the target's units."""
        rows = self._checked_rows(X)
        return self.centre_ + self.unit_ * self.model_.decide(rows)[:, 0]

    def sweep(
        self,
        X: Any,
        y: np.ndarray,
        splits: Sequence[Split],
        cells: Sequence[Cell],
        sample_weight: np.ndarray | None = None,
        capped: bool = False,
    ) -> Iterator[list[HeldOut]]:
        """Yield each split's held-out predictions for cells that differ only in C and ε."""
        method = self._with(cells[0])
        method._validate_params()
        epsilons = np.array([cell.get("epsilon", self.epsilon) for cell in cells], dtype=float)
        self._with({"epsilon": epsilons.min()})._validate_params()  # refuses one below zero
        X = check_array(X, **INPUT)
        rows = method._training_set(X, _numbers(y), sample_weight, drop_weightless=False)
        shared = method._shared_trainer(rows) if len(splits) > 1 else None
        for train, held in splits:
            weights = rows.weights(train)
            decide = method._held_out(shared, rows, weights, rows.position[held], train)
            answers = {}
            for epsilon in np.unique(epsilons):
                places = np.flatnonzero(epsilons == epsilon).tolist()
                frame = method._frame(rows, weights, epsilon)
                budget = method._budget(frame.tolerance, capped)
                values, endings = decide(frame.problems, [cells[k] for k in places], budget, np.asarray)
                values = frame.centre + frame.unit * values[:, :, 0].T
                for k, predictions, ending in zip(places, values, endings, strict=True):
                    answers[k] = HeldOut(predictions, None, ending.gap, ending.converged)
            yield [answers[k] for k in range(len(cells))]

    def _frame(self, rows: TrainingSet, weights: np.ndarray, epsilon: float) -> Frame:
        totals = rows.totals(weights)
        if not totals.any():
            raise InputError("every training row of a split has a weight of zero")
        centre = 0.0
        if self._has_bias():
            present = rows.levels[totals > 0]
            shares = totals[totals > 0] / totals.sum()
            epsilon = min(float(epsilon), present[-1] - present[0])  # a wider tube changes nothing
            centre = _quantile(np.r_[present - epsilon, present + epsilon], np.r_[shares, shares] / 2, 0.5)
        return Frame.about(centre, rows.levels, totals, float(epsilon), self.tol)

    def _has_bias(self) -> bool:
        return True

    def _units(self) -> tuple[float, float]:
        return self.centre_, self.unit_


def _numbers(y: Any) -> np.ndarray:
    try:
        if type(y) is not np.ndarray or y.dtype != np.float64:  # the check would slow a small fit
            y = check_array(
                y, ensure_2d=False, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=0
            )
    except (TypeError, ValueError) as error:
        raise InputError(f"a regression needs a target of numbers: {error}") from None
    if len(bad := np.flatnonzero(~np.isfinite(y))):
        kind = "missing (NaN)" if np.isnan(y.flat[bad[0]]) else "infinity"
        raise InputError(
            f"the target y is {kind} at position {bad[0]}; {len(bad)} of its values are not finite"
        )
    return y
