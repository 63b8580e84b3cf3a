"""`tune` with no labels: one detector, and how often it flags normal rows that it has not seen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmbench.data.dataset import Dataset
from svmbench.data.sample import Sample
from svmbench.estimators.contract import Split
from svmbench.estimators.kernel import OneClassSVM
from svmbench.experiment.wishes import Wishes
from svmbench.search import splits
from svmbench.search.balance import with_weight
from svmbench.search.model import Model
from svmbench.search.preprocessing import Scale
from svmbench.search.profile import Profile, suitable_scale
from svmbench.search.refit import Fit, fit_model

NU = 0.05  # the usual rate of false alarms in a statistical test; not tuned
# Judgements. On few rows of many features the usual γ flags several times ν of new rows.
TOLERATED = 2  # the multiple of ν that held-out rows may reach before the default γ is halved
MOST_HALVINGS = 4  # by then the kernel is nearly flat, and the region nearly a ball
FOLDS = 5
SCORED = 4000  # no further fold is fitted once so many rows are held out: a rate of 5% is then ±0.35%


class Flagged(NamedTuple):
    share: float  # by weight
    rows: int  # that were scored


class Detection(NamedTuple):
    model: Model
    fit: Fit
    scale: Scale
    halvings: int  # of the default γ
    held_out: Flagged  # of the training rows, each by a model that did not see it
    test: Flagged | None


def detect(data: Dataset, wishes: Wishes) -> Detection:
    train = with_weight(data.train)
    scale = wishes.scale or suitable_scale(train.X)
    nu = wishes.nu or NU
    gamma = wishes.gamma or 1 / Profile.of(train, scale).squared_spread
    one_bin = replace(train, binned=train.y)
    folds = splits.folds(one_bin, wishes.folds or FOLDS, wishes.seed, option="--folds {}")
    folds = folds[: np.searchsorted(np.cumsum([len(held) for _, held in folds]), SCORED) + 1]
    for halvings in range(1 if wishes.gamma else MOST_HALVINGS + 1):
        estimator = OneClassSVM(nu=nu, gamma=gamma / 2**halvings)
        held_out = _held_out(estimator, train, folds, scale)
        if held_out.share <= TOLERATED * nu:
            break
    model, fit = fit_model(estimator, train, scale)
    test = _flagged(model.predict(data.test.X), data.test) if data.test else None
    return Detection(model, fit, scale, halvings, held_out, test)


def _held_out(estimator: OneClassSVM, train: Sample, folds: list[Split], scale: Scale) -> Flagged:
    answers = [
        fit_model(estimator, train.take(rows), scale)[0].predict(train.take(held).X) for rows, held in folds
    ]
    return _flagged(np.concatenate(answers), train.take(np.concatenate([held for _, held in folds])))


def _flagged(answers: np.ndarray, scored: Sample) -> Flagged:
    return Flagged(float(np.average(answers < 0, weights=scored.weights)), len(answers))
