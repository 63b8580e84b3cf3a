"""A cold, timed fit, the model that it gives, and that model's scores."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba.core import event
from sklearn import get_config
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from svmbench.data.sample import Sample
from svmbench.errors import InputError
from svmbench.estimators.contract import Cell
from svmbench.search.intake import Intake, acceptable, fit_intake
from svmbench.search.metrics import METRICS, Truth
from svmbench.search.preprocessing import Scale
from svmbench.search.splits import content_order

Result = TypeVar("Result")


@dataclass(frozen=True)
class Model:
    """A fitted estimator behind its preprocessing. It takes rows as they were read."""

    preprocessor: Any  # an Intake; in a model file, always a Preprocessor
    estimator: Any

    def features(self, X: Any) -> Any:
        """The rows as the estimator sees them."""
        return acceptable(self.estimator, self.preprocessor.transform(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator.predict(self.features(X))

    def decision_function(self, X: Any) -> np.ndarray | None:
        return decisions_of(self.estimator, self.features(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator.predict_proba(self.features(X))


class Fit(NamedTuple):
    model: Model
    seconds: float  # preprocessing and fitting; without compilation and `conversion_seconds_`
    converged: bool
    gap: float | None
    solver: str | None
    iterations: int | None


class Evaluation(NamedTuple):
    metrics: dict[str, float]  # every metric that is defined on these rows, as a percentage
    predictions: np.ndarray
    decisions: np.ndarray | None  # one for each row; with more than two classes, the predicted class's
    seconds: float  # preprocessing and `predict`, without compilation


def fit_model(estimator: Any, params: Cell, sample: Sample, scale: Scale, reorder: bool = True) -> Fit:
    """Fit a fresh copy of `estimator`, with `params` set, on all of `sample`.

    Under `reorder`, the order of a file's rows cannot change the model.
    """
    if reorder:
        sample = sample.take(content_order(sample))
    estimator = configured(estimator, params)

    def fit() -> tuple[Intake, bool]:
        preprocessor = fit_intake(estimator, sample.X, scale)
        X = acceptable(estimator, preprocessor.transform(sample.X))
        return preprocessor, fit_converges(estimator, X, sample.y, sample.weights)

    (preprocessor, converged), seconds = timed(fit)
    iterations, solver = getattr(estimator, "n_iter_", None), getattr(estimator, "solver_", None)
    return Fit(
        Model(preprocessor, estimator),
        seconds - getattr(estimator, "conversion_seconds_", 0.0),
        converged,
        gap_of(estimator),
        None if solver is None else str(solver),
        None if iterations is None else int(np.max(iterations)),
    )


def evaluate(model: Model, sample: Sample) -> Evaluation:
    predictions, seconds = timed(lambda: model.predict(sample.X))
    decisions = model.decision_function(sample.X)
    classes = np.asarray(model.estimator.classes_)
    truth = Truth(sample.y, classes, sample.weights, sample.f1_class)
    scores = {metric: truth.score(metric, predictions, decisions) for metric in METRICS}
    if decisions is not None and decisions.ndim == 2:
        decisions = decisions[np.arange(len(decisions)), np.searchsorted(classes[:-1], predictions)]
    metrics: dict[str, float] = {metric: score for metric, score in scores.items() if score is not None}
    return Evaluation(metrics, predictions, decisions, seconds)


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


def decisions_of(estimator: Any, X: Any) -> np.ndarray | None:
    """Decision values, or probabilities in their place. Of two classes, zero is the boundary."""
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X)
    if not hasattr(estimator, "predict_proba"):
        return None
    probabilities = estimator.predict_proba(X)
    return probabilities[:, 1] - 0.5 if probabilities.shape[1] == 2 else probabilities


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """Numba holds its lock while it compiles or loads compiled code, and that time is left out."""
    compiling: list[float] = []
    with event.install_timer("numba:compiler_lock", compiling.append):
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
    return result, seconds - sum(compiling)
