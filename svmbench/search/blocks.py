"""A block of grid cells, and its scores on every split: the unit of work of a search."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypedDict

import numpy as np

from svmbench.estimators.contract import Cell, HeldOut, Split, Sweeping
from svmbench.search.metrics import Metric, Truth
from svmbench.search.model import acceptable, configured, decisions_of, fit_converges, gap_of
from svmbench.search.preprocessing import Preprocessor, Scale, learns_nothing
from svmbench.search.sample import Sample, numeric_part, text_columns


class Block(NamedTuple):
    """Cells that differ only in the estimator's `path` parameters, in ascending order."""

    cells: list[Cell]
    capped: bool


class BlockScores(TypedDict):
    """Plain JSON. Each entry is indexed [cell][split]."""

    score: list[list[float | None]]  # a percentage; None where the metric is undefined on that split
    gap: list[list[float | None]]
    converged: list[list[bool]]


def score_block(
    estimator: Any, sample: Sample, splits: Sequence[Split], scale: Scale, metric: Metric, block: Block
) -> BlockScores:
    """A pure function of its arguments. `estimator` is unfitted, and holds the parameters that are fixed."""
    scores = BlockScores(
        score=[[] for _ in block.cells], gap=[[] for _ in block.cells], converged=[[] for _ in block.cells]
    )
    if not text_columns(sample.X):
        sample = replace(sample, X=numeric_part(sample.X))
    sweeps = (
        answers
        for rows, shared in _preprocessed(sample, splits, scale)
        for answers in _sweep(estimator, rows, shared, block, metric)
    )
    for (train, held_out), answers in zip(splits, sweeps, strict=True):
        weights = None if sample.weights is None else sample.weights[held_out]
        truth = Truth(sample.y[held_out], np.unique(sample.y[train]), weights)
        for i, answer in zip(range(len(block.cells)), answers, strict=True):
            scores["score"][i].append(truth.score(metric, answer.predictions, answer.decisions))
            scores["gap"][i].append(None if answer.gap is None else float(answer.gap))
            scores["converged"][i].append(bool(answer.converged))
    return scores


def _preprocessed(
    sample: Sample, splits: Sequence[Split], scale: Scale
) -> Iterator[tuple[Sample, Sequence[Split]]]:
    """Numeric rows, with the splits that may share them: all if nothing is fitted, or else one."""
    if learns_nothing(sample.X, scale):
        yield sample, splits
        return
    for split in splits:
        preprocessor = Preprocessor.fit(sample.take(split[0]).X, scale)
        yield replace(sample, X=preprocessor.transform(sample.X)), [split]


def _sweep(
    estimator: Any, sample: Sample, splits: Sequence[Split], block: Block, metric: Metric
) -> Iterator[list[HeldOut]]:
    sample = replace(sample, X=acceptable(estimator, sample.X))
    if isinstance(estimator, Sweeping):
        sweeper = configured(estimator, block.cells[0])
        yield from sweeper.sweep(sample.X, sample.y, splits, block.cells, sample.weights, block.capped)
        return
    for train, held_out in splits:
        rows, X = sample.take(train), sample.X[held_out]
        yield [_cold(configured(estimator, cell), rows, X, metric) for cell in block.cells]


def _cold(estimator: Any, train: Sample, X: Any, metric: Metric) -> HeldOut:
    converged = fit_converges(estimator, train.X, train.y, train.weights)
    decisions = decisions_of(estimator, X) if metric == "roc_auc" else None
    return HeldOut(estimator.predict(X), decisions, gap_of(estimator), converged)
