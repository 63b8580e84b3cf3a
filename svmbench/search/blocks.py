"""A block of grid cells, and its scores on every split: the unit of work of a search."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple, TypedDict

import numpy as np

from svmbench.data.sample import Sample, numeric_part, take_rows, text_columns
from svmbench.errors import InputError
from svmbench.estimators.contract import Cell, HeldOut, Split, can_sweep
from svmbench.search.intake import acceptable, fit_intake, needs_no_intake, prepares_rows
from svmbench.search.metrics import Metric, Truth
from svmbench.search.model import configured, decisions_of, fit_converges, gap_of
from svmbench.search.preprocessing import Scale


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
    estimator = configured(estimator, block.cells[0])
    if metric == "roc_auc":
        _require_two_classes(sample, splits)
    if not prepares_rows(estimator) and not text_columns(sample.X):
        sample = replace(sample, X=numeric_part(sample.X))
    sweeps = (
        answers
        for rows, shared in _preprocessed(estimator, sample, splits, scale)
        for answers in _sweep(estimator, rows, shared, block, metric)
    )
    for (train, held_out), answers in zip(splits, sweeps, strict=True):
        weights = None if sample.weights is None else sample.weights[held_out]
        truth = Truth(sample.y[held_out], np.unique(sample.y[train]), weights, sample.f1_class)
        for i, answer in zip(range(len(block.cells)), answers, strict=True):
            scores["score"][i].append(truth.score(metric, answer.predictions, answer.decisions))
            scores["gap"][i].append(None if answer.gap is None else float(answer.gap))
            scores["converged"][i].append(bool(answer.converged))
    return scores


def _require_two_classes(sample: Sample, splits: Sequence[Split]) -> None:
    if all(len(np.unique(sample.y[held_out])) < 2 for _, held_out in splits):
        part = "fold" if sample.groups is None else "group"
        raise InputError(
            f"each held-out {part} has only one class, so ROC AUC has no value: "
            "hold out several classes at a time, or score by accuracy"
        )


def _preprocessed(
    estimator: Any, sample: Sample, splits: Sequence[Split], scale: Scale
) -> Iterator[tuple[Sample, Sequence[Split]]]:
    """Prepared rows, with the splits that may share them: all if nothing is fitted, or else one."""
    if needs_no_intake(estimator, sample.X, scale):
        yield sample, splits
        return
    for split in splits:
        preprocessor = fit_intake(estimator, take_rows(sample.X, split[0]), scale)
        yield replace(sample, X=preprocessor.transform(sample.X)), [split]


def _sweep(
    estimator: Any, sample: Sample, splits: Sequence[Split], block: Block, metric: Metric
) -> Iterator[list[HeldOut]]:
    sample = replace(sample, X=acceptable(estimator, sample.X))
    if can_sweep(estimator):
        asks = "ranked" in signature(estimator.sweep).parameters
        options = {"ranked": metric == "roc_auc"} if asks else {}
        yield from estimator.sweep(
            sample.X, sample.y, splits, block.cells, sample.weights, block.capped, **options
        )
        return
    for train, held_out in splits:
        rows, X = sample.take(train), take_rows(sample.X, held_out)
        yield [_cold(configured(estimator, cell), rows, X, metric) for cell in block.cells]


def _cold(estimator: Any, train: Sample, X: Any, metric: Metric) -> HeldOut:
    converged = fit_converges(estimator, train.X, train.y, train.weights)
    decisions = decisions_of(estimator, X) if metric == "roc_auc" else None
    if metric == "roc_auc" and decisions is None:
        raise InputError(
            f"{type(estimator).__name__} has no `decision_function` or `predict_proba`, which ROC AUC needs"
        )
    return HeldOut(estimator.predict(X), decisions, gap_of(estimator), converged)
