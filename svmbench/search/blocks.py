"""The scores of a block of cells: the unit of work of a search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from inspect import signature
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import get_config

from svmbench.data.sample import Sample, numeric_part, take_rows, text_columns
from svmbench.errors import InputError
from svmbench.estimators.contract import Split, can_sweep
from svmbench.search.calibration import cross_fitted
from svmbench.search.intake import acceptable, fit_intake, is_pairwise, needs_no_intake, prepares_rows
from svmbench.search.model import decisions_of, probabilities_of, unscaled
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps, once
from svmbench.search.preprocessing import Scale, target_scaling
from svmbench.search.refit import configured, fit_converges, gap_of
from svmbench.search.rungs import portion, slices
from svmbench.search.truth import Answers, Truth
from svmbench.search.work import Block, BlockScores, FoldScores, joined

FEW_VALUES = 2**20  # up to which SciPy's checks on a full sparse array cost more than the work; not tuned


class Answered(NamedTuple):
    """One cell's fit on one split."""

    answers: Answers
    gap: float | None
    converged: bool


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
    """Score the folds at these positions among the block's, each only when it is drawn."""
    objective.check(sample, splits)
    own = block_splits(sample, splits, objective, block, parts)
    cut = len(parts) < len(block.asked(len(splits)))
    answered = answer_folds(estimator, sample, own, scale, objective, block, cut, shelf)
    for (_, (train, held_out)), cells in zip(own, answered, strict=True):
        score = _scorer(objective, sample.take(held_out), sample.y[train], block.slices)
        scores = (score(cell.answers) for cell in cells)
        yield [
            (whole, cell.gap, cell.converged, in_slices)
            for cell, (whole, *in_slices) in zip(cells, scores, strict=True)
        ]


def block_splits(
    sample: Sample, splits: Sequence[Split], objective: Objective, block: Block, parts: Sequence[int]
) -> list[tuple[int, Split]]:
    """The numbers and rows of the folds at these positions among the block's."""
    asked = block.asked(len(splits))
    folds = [(asked[part], splits[asked[part]]) for part in parts]
    if block.train_rows is None:
        return folds
    strata = objective.strata(sample).y
    return [(fold, (train[portion(strata[train], block.train_rows)], held)) for fold, (train, held) in folds]


def answer_folds(
    estimator: Any,
    sample: Sample,
    folds: list[tuple[int, Split]],
    scale: Scale,
    objective: Objective,
    block: Block,
    cut: bool,
    shelf: Path | None,
) -> Iterator[list[Answered]]:
    """Each cell's answers on each fold's held-out rows. `cut` says that the block has other folds too.

    Blocks whose Pipelines differ only in the last step may share a `shelf`: the stem of the names of files
    that keep each fold's transformed rows.
    """
    estimator = configured(estimator, block.cells[0])
    splits = [split for _, split in folds]
    if not prepares_rows(estimator) and not text_columns(sample.X):
        sample = replace(sample, X=numeric_part(sample.X))
    steps = Steps.of(estimator)
    # Metadata routing may send the weights to any step, which only the Pipeline itself knows how to do.
    routed = sample.weights is not None and get_config()["enable_metadata_routing"]
    if steps.prefix and steps.sweeps() and not routed:
        files = [shelf and Path(f"{shelf}-{fold}-{block.train_rows}") for fold, _ in folds]
        prepared = map(partial(_through_steps, estimator, sample, scale), splits, files)
        estimator = steps.last
        block = block._replace(cells=[steps.own(cell) for cell in block.cells])
    elif block.train_rows:
        parted = (_alone(sample, split, is_pairwise(estimator)) for split in splits)
        prepared = (each for own in parted for each in _preprocessed(estimator, *own, scale))  # type: ignore[assignment]
    else:
        # Our sweep solves a lone split in another way, and stops at another point within the tolerance. So a
        # fold that was cut from others goes with a second split, whose answers are never drawn.
        padded = splits * 2 if cut and len(splits) == 1 else splits
        prepared = _preprocessed(estimator, sample, padded, scale)  # type: ignore[assignment]
    sweep = _sweep_scaled if objective.scale_target else _sweep
    sweeps = (
        cells for rows, shared in prepared for cells in sweep(estimator, rows, shared, block, objective)
    )
    return islice(sweeps, len(splits))


def _alone(sample: Sample, split: Split, pairwise: bool) -> tuple[Sample, Sequence[Split]]:
    """Only the rows that a split uses, so that no work is spent on the others."""
    both = np.concatenate(split)
    sample = sample.take(both)
    if pairwise:
        sample = replace(sample, X=sample.X[:, both])
    return sample, [(np.arange(len(split[0])), np.arange(len(split[0]), len(both)))]


def _scorer(
    objective: Objective, scored: Sample, train_y: np.ndarray, count: int
) -> Callable[[Answers], list[float | None]]:
    """It gives the score on all the rows, and then on each of `count` slices."""
    score = objective.scorer(scored, train_y)
    pieces = slices(objective.strata(scored).y, count) if count else []
    scorers = [(rows, objective.scorer(scored.take(rows), train_y)) for rows in pieces]
    truth = objective.truth(scored, train_y) if objective.about.needs == "probabilities" else None

    def scores(answers: Answers) -> list[float | None]:
        if isinstance(truth, Truth) and answers.probabilities is None and answers.decisions is not None:
            decisions = np.asarray(answers.decisions)
            codes = truth.columns(2 if decisions.ndim == 1 else decisions.shape[1])
            answers = answers._replace(probabilities=cross_fitted(decisions, codes, truth.weights))
        return [score(answers), *(of_slice(answers.take(rows)) for rows, of_slice in scorers)]

    return scores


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
    X = sample.X
    if (
        sparse.issparse(X)
        and X.shape[0] * X.shape[1] <= min(2 * X.nnz, FEW_VALUES)
        and not prepares_rows(estimator)
    ):
        sample = replace(sample, X=X.toarray())
    for split in splits:
        preprocessor = fit_intake(estimator, take_rows(sample.X, split[0]), scale)
        yield replace(sample, X=preprocessor.transform(sample.X)), [split]


def _sweep_scaled(
    estimator: Any, sample: Sample, splits: Sequence[Split], block: Block, objective: Objective
) -> Iterator[list[Answered]]:
    """Each split's training rows set the scale of its target, so splits share no sweep."""
    for train, held_out in splits:
        target = target_scaling(sample.y[train], None if sample.weights is None else sample.weights[train])
        scaled = replace(sample, y=(sample.y - target[0]) / target[1])
        for cells in _sweep(estimator, scaled, [(train, held_out)], block, objective):
            yield [
                cell._replace(answers=Answers(unscaled(cell.answers.predictions, target))) for cell in cells
            ]


def _sweep(
    estimator: Any, sample: Sample, splits: Sequence[Split], block: Block, objective: Objective
) -> Iterator[list[Answered]]:
    sample = replace(sample, X=acceptable(estimator, sample.X))
    if not can_sweep(estimator):
        for train, held_out in splits:
            rows = sample.take(train)
            X = take_rows(sample.X, held_out)
            yield [_cold(configured(estimator, cell), rows, X, objective) for cell in block.cells]
        return
    options = {"ranked": objective.ranked} if "ranked" in signature(estimator.sweep).parameters else {}
    arguments = sample.X, sample.y, splits, block.cells, sample.weights, block.capped
    for cells in estimator.sweep(*arguments, **options):
        yield [
            Answered(Answers(predictions, decisions), None if gap is None else float(gap), bool(converged))
            for _, (predictions, decisions, gap, converged) in zip(block.cells, cells, strict=True)
        ]


def _cold(estimator: Any, train: Sample, X: Any, objective: Objective) -> Answered:
    converged = fit_converges(estimator, train.X, train.y, train.weights)
    decisions = decisions_of(estimator, X) if objective.ranked else None
    if objective.ranked and decisions is None:
        raise InputError(
            f"{type(estimator).__name__} has no `decision_function` or `predict_proba`, "
            f"which {objective.about.heading} needs"
        )
    probabilities = probabilities_of(estimator, X) if objective.about.needs == "probabilities" else None
    return Answered(Answers(estimator.predict(X), decisions, probabilities), gap_of(estimator), converged)
