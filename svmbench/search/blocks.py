"""The scores of a block of cells: the unit of work of a search."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any

from svmbench.data.sample import Sample, numeric_part, take_rows, text_columns
from svmbench.errors import InputError
from svmbench.estimators.contract import HeldOut, Split, can_sweep
from svmbench.search.intake import acceptable, fit_intake, needs_no_intake, prepares_rows
from svmbench.search.model import decisions_of
from svmbench.search.objective import Objective
from svmbench.search.preprocessing import Scale
from svmbench.search.refit import configured, fit_converges, gap_of
from svmbench.search.splits import subsample
from svmbench.search.work import Block, BlockScores


def score_block(
    estimator: Any, sample: Sample, splits: Sequence[Split], scale: Scale, objective: Objective, block: Block
) -> BlockScores:
    """A pure function of its arguments. `estimator` is unfitted, and holds the parameters that are fixed."""
    scores = BlockScores(
        score=[[] for _ in block.cells], gap=[[] for _ in block.cells], converged=[[] for _ in block.cells]
    )
    estimator = configured(estimator, block.cells[0])
    objective.check(sample, splits)
    splits = _asked_for(block, objective.strata(sample), splits)
    if not prepares_rows(estimator) and not text_columns(sample.X):
        sample = replace(sample, X=numeric_part(sample.X))
    sweeps = (
        answers
        for rows, shared in _preprocessed(estimator, sample, splits, scale)
        for answers in _sweep(estimator, rows, shared, block, objective.ranked)
    )
    for (train, held_out), answers in zip(splits, sweeps, strict=True):
        score = objective.scorer(sample.take(held_out), sample.y[train])
        for i, answer in zip(range(len(block.cells)), answers, strict=True):
            scores["score"][i].append(score(answer.predictions, answer.decisions))
            scores["gap"][i].append(None if answer.gap is None else float(answer.gap))
            scores["converged"][i].append(bool(answer.converged))
    return scores


def _asked_for(block: Block, strata: Sample, splits: Sequence[Split]) -> Sequence[Split]:
    if block.folds is not None:
        splits = [splits[k] for k in block.folds]
    if block.train_rows is None:
        return splits
    return [(train[subsample(strata.take(train), block.train_rows)], held_out) for train, held_out in splits]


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
    estimator: Any, sample: Sample, splits: Sequence[Split], block: Block, ranked: bool
) -> Iterator[list[HeldOut]]:
    sample = replace(sample, X=acceptable(estimator, sample.X))
    if can_sweep(estimator):
        asks = "ranked" in signature(estimator.sweep).parameters
        options = {"ranked": ranked} if asks else {}
        yield from estimator.sweep(
            sample.X, sample.y, splits, block.cells, sample.weights, block.capped, **options
        )
        return
    for train, held_out in splits:
        rows, X = sample.take(train), take_rows(sample.X, held_out)
        yield [_cold(configured(estimator, cell), rows, X, ranked) for cell in block.cells]


def _cold(estimator: Any, train: Sample, X: Any, ranked: bool) -> HeldOut:
    converged = fit_converges(estimator, train.X, train.y, train.weights)
    decisions = decisions_of(estimator, X) if ranked else None
    if ranked and decisions is None:
        raise InputError(
            f"{type(estimator).__name__} has no `decision_function` or `predict_proba`, which ROC AUC needs"
        )
    return HeldOut(estimator.predict(X), decisions, gap_of(estimator), converged)
