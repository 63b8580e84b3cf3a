"""The tasks that fit one cell from cold, as a worker runs them."""

from typing import Any

import numpy as np

from svmbench.errors import InputError
from svmbench.experiment.material import Material, Setup
from svmbench.experiment.surface import surface
from svmbench.search.model import Model, evaluate, fit_model
from svmbench.search.preprocessing import Preprocessor
from svmbench.search.splits import content_order

WARM_UP_ROWS = 20  # of each class
SMALL = 5000  # rows up to which scoring the training rows is cheap


def warm_up(setup: Setup, material: Material) -> None:
    """Compile, and let every library do what it does on first use, before anything is timed."""
    y = material.train.y
    few = material.train.take(
        np.concatenate([np.flatnonzero(y == c)[:WARM_UP_ROWS] for c in np.unique(y)[:3]])
    )
    few = setup.stored(few)
    evaluate(fit_model(setup.build(), {}, few, setup.scale).model, few)


def fit(setup: Setup, outer: int | None, material: Material) -> dict[str, Any]:
    """On an outer split's training rows, or on all of them."""
    train, scored = material.fitted_and_scored(outer)
    train = setup.stored(train)
    fitted = fit_model(setup.build(), {}, train, setup.scale)
    record = fitted._asdict()
    model = record.pop("model")
    if scored is not None:
        result = evaluate(model, setup.stored(scored))
        if strangers := np.setdiff1d(result.predictions, train.y).tolist():
            raise InputError(
                f"`predict` gave {strangers[0]!r}, which is not among the labels that `fit` was given"
            )
        record["scored"] = result._asdict() | {
            "predictions": np.ravel(result.predictions).astype(int).tolist(),
            "decisions": None if result.decisions is None else np.asarray(result.decisions, float).tolist(),
        }
    if outer is None:
        record["surface"] = surface(model, train, setup.scale)
        if len(train.y) <= SMALL:
            record["train_accuracy"] = evaluate(model, train).metrics["accuracy"]
    return record


def count_passes(setup: Setup, material: Material) -> tuple[int, bool]:
    train = material.train.take(content_order(material.train))
    model = Model(Preprocessor.fit(train.X, setup.scale), setup.build())
    passes, converged = model.estimator.count_passes(model.features(train.X), train.y)
    return int(passes), bool(converged)
