"""The scores of a block of cells: the unit of work of a search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from inspect import signature
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import get_config

from svmbench.data.sample import Sample, numeric_part, take_rows, text_columns
from svmbench.errors import InputError
from svmbench.estimators.contract import HeldOut, Split, can_sweep
from svmbench.search.intake import acceptable, fit_intake, needs_no_intake, prepares_rows
from svmbench.search.model import decisions_of
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps, once
from svmbench.search.preprocessing import Scale
from svmbench.search.refit import configured, fit_converges, gap_of
from svmbench.search.rungs import portion, slices
from svmbench.search.work import Block, BlockScores, FoldScores, joined


def score_block(
    estimator: Any, sample: Sample, splits: Sequence[Split], scale: Scale, objective: Objective, block: Block
) -> BlockScores:
    """A pure function of its arguments. `estimator` is unfitted, and holds the parameters that are fixed."""
    parts = range(len(block.asked(len(splits))))
    return joined(list(score_folds(estimator, sample, splits, scale, objective, block, parts)))


def score_folds(
    estimator: Any,
    sample: Sample,
    splits: Sequence[Split],
    scale: Scale,
    objective: Objective,
    block: Block,
    parts: Sequence[int],
    shelf: Path | None = None,
) -> Iterator[FoldScores]:
    """Score the folds at these positions among the block's, each only when it is drawn.

    Blocks whose Pipelines differ only in the last step may share a `shelf`: the stem of the names of files
    that keep each fold's transformed rows.
    """
    estimator = configured(estimator, block.cells[0])
    objective.check(sample, splits)
    asked = block.asked(len(splits))
    folds = [asked[part] for part in parts]
    splits = [_thinned(splits[fold], objective.strata(sample), block.train_rows) for fold in folds]
    if not prepares_rows(estimator) and not text_columns(sample.X):
        sample = replace(sample, X=numeric_part(sample.X))
    steps = Steps.of(estimator)
    # Metadata routing may send the weights to any step, which only the Pipeline itself knows how to do.
    routed = sample.weights is not None and get_config()["enable_metadata_routing"]
    if steps.prefix and steps.sweeps() and not routed:
        files = [shelf and Path(f"{shelf}-{fold}-{block.train_rows}") for fold in folds]
        prepared = map(partial(_through_steps, estimator, sample, scale), splits, files)
        estimator = steps.last
        block = block._replace(cells=[steps.own(cell) for cell in block.cells])
    elif block.train_rows:
        parted = (_alone(sample, split) for split in splits)
        prepared = (each for own in parted for each in _preprocessed(estimator, *own, scale))  # type: ignore[assignment]
    else:
        # Our sweep solves a lone split in another way, and stops at another point within the tolerance. So a
        # fold that was cut from others goes with a second split, whose answers are never drawn.
        padded = splits * 2 if len(splits) == 1 < len(asked) else splits
        prepared = _preprocessed(estimator, sample, padded, scale)  # type: ignore[assignment]
    sweeps = (
        answers
        for rows, shared in prepared
        for answers in _sweep(estimator, rows, shared, block, objective.ranked)
    )
    for (train, held_out), answers in zip(splits, islice(sweeps, len(splits)), strict=True):
        scored = sample.take(held_out)
        score = objective.scorer(scored, sample.y[train])
        in_slices = _slice_scorer(objective, scored, sample.y[train], block.slices)
        yield [
            (
                score(predictions, decisions),
                None if gap is None else float(gap),
                bool(converged),
                in_slices(predictions, decisions),
            )
            for _, (predictions, decisions, gap, converged) in zip(block.cells, answers, strict=True)
        ]


def _thinned(split: Split, strata: Sample, rows: int | None) -> Split:
    train, held_out = split
    return split if rows is None else (train[portion(strata.y[train], rows)], held_out)


def _alone(sample: Sample, split: Split) -> tuple[Sample, Sequence[Split]]:
    """Only the rows that a split uses, so that no work is spent on the others."""
    both = np.concatenate(split)
    return sample.take(both), [(np.arange(len(split[0])), np.arange(len(split[0]), len(both)))]


def _slice_scorer(
    objective: Objective, scored: Sample, train_y: np.ndarray, count: int
) -> Callable[[np.ndarray, np.ndarray | None], list[float | None]]:
    pieces = slices(objective.strata(scored).y, count)
    scorers = [objective.scorer(scored.take(rows), train_y) for rows in pieces]
    return lambda predictions, decisions: [
        score(np.ravel(predictions)[rows], None if decisions is None else np.asarray(decisions)[rows])
        for rows, score in zip(pieces, scorers, strict=True)
    ]


def _through_steps(
    pipeline: Any, sample: Sample, scale: Scale, split: Split, file: Path | None
) -> tuple[Sample, Sequence[Split]]:
    """One split's rows as the last step sees them. The other steps are fitted on its training rows alone."""
    train, held_out = split

    def transform() -> Any:
        rows = [take_rows(sample.X, part) for part in split]
        intake = fit_intake(pipeline, rows[0], scale)
        fitted, scored = map(intake.transform, rows)
        return Steps.of(pipeline).transformed(fitted, sample.y[train], scored)

    both = np.concatenate([train, held_out])
    weights = None if sample.weights is None else sample.weights[both]
    rows = Sample(once(file, transform) if file else transform(), sample.y[both], weights=weights)
    return rows, [(np.arange(len(train)), np.arange(len(train), len(both)))]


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
