"""A cold, timed fit, and the scores of the model that it gives."""

import time
import warnings
from collections.abc import Callable
from inspect import signature
from typing import Any, TypedDict, TypeVar

import numpy as np
from numba.core import event
from sklearn import get_config
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from svmbench.data.sample import Sample
from svmbench.errors import InputError
from svmbench.estimators.contract import Cell
from svmbench.search.intake import fit_intake
from svmbench.search.metrics import METRICS
from svmbench.search.model import Model
from svmbench.search.objective import Objective
from svmbench.search.preprocessing import Scale
from svmbench.search.splits import content_order

Result = TypeVar("Result")


class Fit(TypedDict):
    """Plain JSON, under the names that a stored outcome uses."""

    train_seconds: float  # preprocessing and fitting; without compilation and `conversion_seconds_`
    converged: bool
    gap: float | None
    solver: str | None
    iterations: int | None


class Evaluation(TypedDict):
    """Plain JSON."""

    metrics: dict[str, float]  # every metric that is defined on these rows, as a percentage
    predictions: list[Any]
    decisions: list[float] | None  # one for each row; with more than two classes, the predicted class's
    seconds: float  # preprocessing and `predict`, without compilation


def fit_model(estimator: Any, sample: Sample, scale: Scale, reorder: bool = True) -> tuple[Model, Fit]:
    """Fit a fresh copy of `estimator`. Under `reorder`, the order of the rows cannot change the model."""
    if reorder:
        sample = sample.take(content_order(sample))
    estimator = clone(estimator)

    def fit() -> tuple[Model, bool]:
        model = Model(fit_intake(estimator, sample.X, scale), estimator)
        return model, fit_converges(estimator, model.features(sample.X), sample.y, sample.weights)

    (model, converged), seconds = timed(fit)
    iterations = getattr(estimator, "n_iter_", None)
    solver = getattr(estimator, "solver_", None)
    return model, Fit(
        train_seconds=seconds - getattr(estimator, "conversion_seconds_", 0.0),
        converged=converged,
        gap=gap_of(estimator),
        solver=None if solver is None else str(solver),
        iterations=None if iterations is None else int(np.max(iterations)),
    )


def evaluate(model: Model, sample: Sample) -> Evaluation:
    predictions, seconds = timed(lambda: model.predict(sample.X))
    decisions = model.decision_function(sample.X)
    classes = np.asarray(model.estimator.classes_)
    scores = {name: Objective(name).scorer(sample, classes)(predictions, decisions) for name in METRICS}
    if decisions is not None and decisions.ndim == 2:
        decisions = decisions[np.arange(len(decisions)), np.searchsorted(classes[:-1], predictions)]
    return Evaluation(
        metrics={name: score for name, score in scores.items() if score is not None},
        predictions=np.ravel(predictions).tolist(),
        decisions=None if decisions is None else np.asarray(decisions, float).tolist(),
        seconds=seconds,
    )


def configured(estimator: Any, params: Cell) -> Any:
    return clone(estimator).set_params(**clone(params, safe=False))


def fit_converges(estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray | None) -> bool:
    """Fit in place. Ours record their convergence in `converged_`; scikit-learn's warn."""
    arguments = {} if weights is None else {_weight_argument(estimator): weights}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        estimator.fit(X, y, **arguments)
    others = [warning for warning in caught if not issubclass(warning.category, ConvergenceWarning)]
    for warning in others:
        warnings.warn(warning.message, stacklevel=2)
    return len(others) == len(caught) and bool(getattr(estimator, "converged_", True))


def _weight_argument(estimator: Any) -> str:
    """A Pipeline's weights go to its last step, unless metadata routing is on and decides."""
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    parameters = signature(estimator.fit).parameters.values()
    if not any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
        raise InputError(f"{type(estimator).__name__} takes no sample weights")
    return "sample_weight"


def gap_of(estimator: Any) -> float | None:
    gap = getattr(estimator, "gap_", None)
    return None if gap is None else float(gap)


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """Numba holds its lock while it compiles or loads compiled code, and that time is left out."""
    compiling: list[float] = []
    with event.install_timer("numba:compiler_lock", compiling.append):
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
    return result, seconds - sum(compiling)
