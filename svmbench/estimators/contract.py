"""What a classifier may offer the search beyond scikit-learn's interface. Every part is optional.

A fitted classifier may also carry `gap_` (its relative duality gap), `converged_`, `n_iter_`, `solver_`
and `conversion_seconds_` (the part of `fit` spent copying rows into another library's format).
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

Cell = dict[str, Any]  # one grid point, as parameter values
Split = tuple[np.ndarray, np.ndarray]  # the numbers of the training rows and of the held-out rows


class HeldOut(NamedTuple):
    """One cell's answer on one split's held-out rows."""

    predictions: np.ndarray
    decisions: np.ndarray | None = None  # as `decision_function` gives them
    gap: float | None = None
    converged: bool = True


class Shape(NamedTuple):
    """The size of a training set."""

    rows: int
    features: int
    nonzeros: int
    classes: int = 2


@runtime_checkable
class Sweeping(Protocol):
    """Solves many cells for less than the price of as many fits."""

    path: tuple[str, ...]  # the parameters that may differ between the cells of one sweep

    def sweep(
        self,
        X: Any,
        y: np.ndarray,
        splits: Sequence[Split],
        cells: Sequence[Cell],
        sample_weight: np.ndarray | None = None,
        capped: bool = False,
    ) -> Iterator[list[HeldOut]]:
        """Yield, for each split, one answer for each cell. Under `capped`, a hard cell may stop early."""


def can_sweep(estimator: Any) -> bool:
    return isinstance(estimator, Sweeping) and _stands_in_for_fits(estimator, "sweep")


@runtime_checkable
class Sized(Protocol):
    def memory_needed(self, shape: Shape) -> int:
        """Peak bytes of a fit or a sweep. Lowering a `cache_mb` parameter lowers it."""


def memory_advice(estimator: Any) -> str:
    """The end of a refusal for want of memory: the estimator's `memory_advice`, if it has one."""
    return f"; {estimator.memory_advice}" if hasattr(estimator, "memory_advice") else ""


@runtime_checkable
class Drawable(Protocol):
    def outlines(self, X: Any, y: np.ndarray) -> dict[str, list[list[float]]]:
        """Named polylines that explain a model fitted on these two-feature rows: planes, hulls."""


@runtime_checkable
class CountsPasses(Protocol):
    def count_passes(self, X: Any, y: np.ndarray) -> tuple[int, bool]:
        """Passes of our coordinate descent under LIBLINEAR's stopping rule, and whether it met the rule."""


def can_count_passes(estimator: Any) -> bool:
    return isinstance(estimator, CountsPasses) and _stands_in_for_fits(estimator, "count_passes")


def _stands_in_for_fits(estimator: Any, hook: str) -> bool:
    """False if a subclass or mixin overrides `fit` or a prediction but inherits the hook.

    The hook would then give the scores of the parent's model, and not of this one.
    """
    for ancestor in type(estimator).__mro__:
        if hook in vars(ancestor):
            return True
        if vars(ancestor).keys() & {"fit", "predict", "decision_function"}:
            return False
    return False
