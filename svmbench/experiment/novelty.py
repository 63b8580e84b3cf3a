"""`tune` with no labels: one detector, and how often it flags normal rows that it has not seen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmbench.data.dataset import Dataset
from svmbench.data.sample import Sample
from svmbench.estimators.kernel import OneClassSVM
from svmbench.experiment.wishes import Wishes
from svmbench.search import splits
from svmbench.search.balance import with_weight
from svmbench.search.model import Model
from svmbench.search.preprocessing import Scale
from svmbench.search.profile import suitable_scale
from svmbench.search.refit import Fit, fit_model

NU = 0.05  # the usual rate of false alarms in a statistical test; not tuned
FOLDS = 5
SCORED = 4000  # held-out rows after which no further fold is fitted: they give 5% to a third of a point


class Flagged(NamedTuple):
    share: float  # by weight
    rows: int  # that were scored


class Detection(NamedTuple):
    model: Model
    fit: Fit
    scale: Scale
    held_out: Flagged  # of the training rows, each by a model that did not see it
    test: Flagged | None


def detect(data: Dataset, wishes: Wishes) -> Detection:
    train = with_weight(data.train)
    scale = wishes.scale or suitable_scale(train.X)
    estimator = OneClassSVM(nu=wishes.nu or NU, gamma=wishes.gamma or "spread")
    one_bin = replace(train, binned=train.y)
    held: list[np.ndarray] = []
    answers = []
    for fitted, scored in splits.folds(one_bin, wishes.folds or FOLDS, wishes.seed, option="--folds {}"):
        if sum(map(len, held)) < SCORED:
            held.append(scored)
            answers.append(fit_model(estimator, train.take(fitted), scale)[0].predict(train.take(scored).X))
    held_out = _flagged(np.concatenate(answers), train.take(np.concatenate(held)))
    model, fit = fit_model(estimator, train, scale)
    test = _flagged(model.predict(data.test.X), data.test) if data.test else None
    return Detection(model, fit, scale, held_out, test)


def _flagged(answers: np.ndarray, scored: Sample) -> Flagged:
    return Flagged(float(np.average(answers < 0, weights=scored.weights)), len(answers))
