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
from svmbench.search.metrics import metrics_of
from svmbench.search.model import Model, decisions_of, probabilities_of, task_of
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps
from svmbench.search.preprocessing import Scale, target_scaling
from svmbench.search.splits import content_order
from svmbench.search.truth import Answers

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

    metrics: dict[str, float]  # every metric that is defined on these rows, as the commands show it
    predictions: list[Any]
    decisions: list[float] | None  # one for each row; with more than two classes, the predicted class's
    seconds: float  # preprocessing and `predict`, without compilation


def fit_model(estimator: Any, sample: Sample, scale: Scale, scale_target: bool = False) -> tuple[Model, Fit]:
    """Fit a fresh copy of `estimator`. The order of the rows cannot change the model.

    Under `scale_target`, a regressor learns the standardised target, and the model predicts in its units.
    """
    sample = sample.take(content_order(sample))
    estimator = clone(estimator)

    def fit() -> tuple[Model, bool]:
        target = target_scaling(sample.y, sample.weights) if scale_target else None
        y = sample.y if target is None else (sample.y - target[0]) / target[1]
        model = Model(fit_intake(estimator, sample.X, scale), estimator, target=target)
        return model, fit_converges(estimator, model.features(sample.X), y, sample.weights)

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
    """An outlier detector has metrics only on rows that are labelled as it answers, with both −1 and 1."""
    estimator = model.estimator
    task = task_of(estimator)
    predictions, seconds = timed(lambda: model.predict(sample.X))
    features = model.features(sample.X)
    decisions = decisions_of(estimator, features)
    answers = Answers(predictions, decisions, probabilities_of(estimator, features))
    classes = np.asarray(estimator.classes_ if task == "classification" else [-1, 1])
    if task == "novelty" and np.array_equal(np.unique(sample.y), classes):
        task = "classification"
    scores = {name: Objective(name).scorer(sample, classes)(answers) for name in metrics_of(task)}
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


def with_probabilities(estimator: Any) -> Any:
    """An estimator whose fits have `predict_proba`, which `evaluate` needs for the log loss."""
    switch = Steps.of(estimator).prefix + "probability"
    if hasattr(estimator, "predict_proba"):
        return estimator
    if switch not in estimator.get_params():
        raise InputError(f"{type(estimator).__name__} has no `predict_proba`, which the log loss needs")
    return configured(estimator, {switch: True})


def fit_converges(estimator: Any, X: Any, y: Any, weights: np.ndarray | None, /, **params: Any) -> bool:
    """Fit in place. Ours record their convergence in `converged_`; scikit-learn's warn."""
    arguments = {} if weights is None else {_weight_argument(estimator): weights}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        estimator.fit(X, y, **arguments, **params)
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
