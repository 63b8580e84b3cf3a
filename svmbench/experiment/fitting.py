"""The tasks that fit one cell from cold, as a worker runs them."""

from typing import Any

import numpy as np
from numba.core.event import trigger_event

from svmbench.data.sample import Sample
from svmbench.errors import InputError
from svmbench.execution.tasks import UNTIMED
from svmbench.experiment.material import Material, Setup
from svmbench.experiment.surface import surface
from svmbench.search.model import Model
from svmbench.search.objective import Objective
from svmbench.search.preprocessing import Preprocessor
from svmbench.search.refit import Evaluation, Fit, evaluate, fit_model, timed, with_probabilities
from svmbench.search.splits import content_order, subsample

WARM_UP_ROWS = 20  # of each class
SMALL = 5000  # rows up to which scoring the training rows is cheap; a judgement


class Refit(Fit, total=False):
    """What the task of a cold fit gives."""

    rows: int  # that it was fitted on
    scored: Evaluation  # on the rows that its split holds out, or on the test rows
    train_metrics: dict[str, float]
    surface: dict[str, Any] | None
    model: Model  # never stored


def warm_up(setup: Setup, material: Material) -> None:
    """Compile, and let every library do what it does on first use, before anything is timed."""
    y = setup.objective.strata(material.train).y
    rows = np.concatenate([np.flatnonzero(y == label)[:WARM_UP_ROWS] for label in np.unique(y)[:3]])
    few = setup.stored(material.train.take(rows))
    estimator = setup.build(setup.cells[0])
    model, _ = fit_model(estimator, few, setup.scale, scale_target=setup.objective.scale_target)
    _evaluate(model, few)


def fit(
    outer: int | None, rows: int | None, detailed: bool, keep_model: bool, setup: Setup, material: Material
) -> Refit:
    """On an outer split's training rows, or on all of them; with `rows`, on a subsample of those."""
    objective = setup.objective
    train, scored = material.fitted_and_scored(outer)
    if rows:
        train = train.take(subsample(objective.strata(train), rows))
    train = setup.stored(train)
    estimator = setup.build(setup.cells[0])
    if objective.about.needs == "probabilities":
        estimator = with_probabilities(estimator)
    model, fitted = fit_model(estimator, train, setup.scale, scale_target=objective.scale_target)
    refit = Refit(**fitted, rows=len(train.y))
    if scored is not None:
        refit["scored"] = _evaluate(model, setup.stored(scored))
        _check_predictions(refit["scored"]["predictions"], train.y, objective)
    if detailed and objective.task == "classification":
        refit["surface"] = surface(model, train, setup.scale)
        if len(train.y) <= SMALL:
            refit["train_metrics"] = evaluate(model, train)["metrics"]
    if keep_model:
        refit["model"] = model
    return refit


def _evaluate(model: Model, sample: Sample) -> Evaluation:
    """An official engine's prediction time is its library's, and not that of our predictor on its model."""
    scored = evaluate(model, sample)
    if hasattr(model.estimator, "official_predict_seconds"):
        features, preparing = timed(lambda: model.features(sample.X))
        with trigger_event(UNTIMED):  # a timeout is recorded as training time, so this must not count
            scored["seconds"] = preparing + model.estimator.official_predict_seconds(features)
    return scored


def _check_predictions(predictions: list[Any], y: np.ndarray, objective: Objective) -> None:
    if objective.task == "regression":
        if not np.isfinite(predictions).all():
            raise InputError("`predict` gave a value that is not a finite number")
    elif strangers := np.setdiff1d(predictions, y).tolist():
        raise InputError(
            f"`predict` gave {strangers[0]!r}, which is not among the labels that `fit` was given"
        )


def count_passes(setup: Setup, material: Material) -> tuple[int, bool]:
    train, _ = material.fitted_and_scored(None)
    train = train.take(content_order(train))
    model = Model(Preprocessor.fit(train.X, setup.scale), setup.build(setup.cells[0]))
    passes, converged = model.estimator.count_passes(model.features(train.X), train.y)
    return int(passes), bool(converged)
