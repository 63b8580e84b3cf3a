"""The scores of a block of cells: the unit of work of a search."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from inspect import signature
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config

from svmbench.data.sample import Sample, numeric_part, take_rows, text_columns
from svmbench.errors import InputError
from svmbench.estimators.contract import Split, can_sweep
from svmbench.search.calibration import calibrated
from svmbench.search.intake import acceptable, fit_intake, is_pairwise, needs_no_intake, prepares_rows
from svmbench.search.model import decisions_of, probabilities_of, unscaled
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps, once
from svmbench.search.preprocessing import Scale, target_scaling
from svmbench.search.refit import configured, fit_converges, gap_of
from svmbench.search.rungs import portion, slices
from svmbench.search.truth import Answers, Truth
from svmbench.search.work import Block, FoldScores, SplitScore

FEW_VALUES = 2**20  # up to which SciPy's checks on a full sparse array cost more than the work; not tuned

Folds = dict[int, Split]  # by their numbers in the search
Prepared = tuple[Sample, Sequence[Split]]  # rows as an estimator takes them, and the splits that share them


def score_folds(
    estimator: Any,
    sample: Sample,
    splits: Sequence[Split],
    scale: Scale,
    objective: Objective,
    block: Block,
    parts: Sequence[int],
) -> Iterator[FoldScores]:
    """Score the folds at these positions among the block's, each only when it is drawn.

    It is a pure function of its arguments. `estimator` is unfitted, and holds the parameters that are fixed.
    """
    objective.check(sample, splits)
    folds = block_folds(sample, splits, objective, block, parts)
    cut = len(parts) < len(block.asked(len(splits)))
    answered = answer_folds(estimator, sample, folds, scale, objective, block, cut)
    for (train, held_out), cells in zip(folds.values(), answered, strict=True):
        yield list(_scores(cells, objective, sample.take(held_out), sample.y[train], block.slices))


def _scores(
    cells: list[Answers], objective: Objective, scored: Sample, train_y: np.ndarray, n_slices: int
) -> Iterator[SplitScore]:
    score = objective.scorer(scored, train_y)
    pieces = slices(objective.strata(scored).y, n_slices) if n_slices else []
    scorers = [(rows, objective.scorer(scored.take(rows), train_y)) for rows in pieces]
    for answers in cells:
        if objective.about.needs == "probabilities":
            answers = calibrated(answers, Truth(scored.y, np.unique(train_y), scored.weights))
        in_slices = [of_slice(answers.take(rows)) for rows, of_slice in scorers]
        yield score(answers), answers.gap, answers.converged, in_slices


def block_folds(
    sample: Sample, splits: Sequence[Split], objective: Objective, block: Block, parts: Sequence[int]
) -> Folds:
    """The folds at these positions among the block's, with as many training rows as it asks for."""
    asked = block.asked(len(splits))
    folds = {asked[part]: splits[asked[part]] for part in parts}
    if block.train_rows is None:
        return folds
    strata = objective.strata(sample).y
    return {k: (train[portion(strata[train], block.train_rows)], held) for k, (train, held) in folds.items()}


def answer_folds(
    estimator: Any,
    sample: Sample,
    folds: Folds,
    scale: Scale,
    objective: Objective,
    block: Block,
    cut: bool,
    shelf: Path | None = None,
) -> Iterator[list[Answers]]:
    """Each cell's answers on each fold's held-out rows. `cut` says that the block has other folds too.

    Blocks whose Pipelines differ only in the last step may share a `shelf`: the stem of the names of files
    that keep each fold's transformed rows.
    """
    estimator = configured(estimator, block.cells[0])
    splits = list(folds.values())
    if not prepares_rows(estimator) and not text_columns(sample.X):
        sample = replace(sample, X=numeric_part(sample.X))
    steps = Steps.of(estimator)
    prepared: Iterator[Prepared]
    if steps.prefix and steps.sweeps() and not is_routed(sample):
        files = [shelf and Path(f"{shelf}-{fold}-{block.train_rows}") for fold in folds]
        prepared = map(partial(_through_steps, estimator, sample, scale), splits, files)
        estimator = steps.last
        block = block._replace(cells=[steps.own(cell) for cell in block.cells])
    elif block.train_rows:
        parted = (_alone(sample, split, is_pairwise(estimator)) for split in splits)
        prepared = chain.from_iterable(_preprocessed(estimator, *own, scale) for own in parted)
    else:
        # Our sweep solves a lone split in another way, and stops at another point within the tolerance. So a
        # fold that was cut from others goes with a second split, whose answers are never drawn.
        padded = splits * 2 if cut and len(splits) == 1 else splits
        prepared = _preprocessed(estimator, sample, padded, scale)
    sweep = _sweep_scaled if objective.scale_target else _sweep
    sweeps = (sweep(estimator, rows, shared, block, objective) for rows, shared in prepared)
    return islice(chain.from_iterable(sweeps), len(splits))


def is_routed(sample: Sample) -> bool:
    """Whether metadata routing may send weights to any step, which only a Pipeline's own `fit` can do."""
    return sample.weights is not None and get_config()["enable_metadata_routing"]


def _alone(sample: Sample, split: Split, pairwise: bool) -> Prepared:
    """Only the rows that a split uses, so that no work is spent on the others."""
    both = np.concatenate(split)
    X = take_rows(sample.X, both)
    return _stacked(X[:, both] if pairwise else X, sample, split)


def _stacked(X: Any, sample: Sample, split: Split) -> Prepared:
    """`X` holds a split's training rows, and below them its held-out rows."""
    both = np.concatenate(split)
    rows = Sample(X, sample.y[both], weights=None if sample.weights is None else sample.weights[both])
    return rows, [(np.arange(len(split[0])), np.arange(len(split[0]), len(both)))]


def _through_steps(pipeline: Any, sample: Sample, scale: Scale, split: Split, file: Path | None) -> Prepared:
    """One split's rows as the last step sees them. The other steps are fitted on its training rows alone."""

    def transform() -> Any:
        rows = [take_rows(sample.X, part) for part in split]
        fitted, scored = map(fit_intake(pipeline, rows[0], scale).transform, rows)
        return Steps.of(pipeline).transformed(fitted, sample.y[split[0]], scored)

    return _stacked(once(file, transform) if file else transform(), sample, split)


def _preprocessed(
    estimator: Any, sample: Sample, splits: Sequence[Split], scale: Scale
) -> Iterator[Prepared]:
    """All splits share the rows if nothing is fitted on them. Otherwise each has its own."""
    if needs_no_intake(estimator, sample.X, scale):
        yield sample, splits
        return
    X = sample.X
    small_and_full = sparse.issparse(X) and X.shape[0] * X.shape[1] <= min(2 * X.nnz, FEW_VALUES)
    if small_and_full and not prepares_rows(estimator):
        sample = replace(sample, X=X.toarray())
    for split in splits:
        preprocessor = fit_intake(estimator, take_rows(sample.X, split[0]), scale)
        yield replace(sample, X=preprocessor.transform(sample.X)), [split]


def _sweep_scaled(
    estimator: Any, sample: Sample, splits: Sequence[Split], block: Block, objective: Objective
) -> Iterator[list[Answers]]:
    """Each split's training rows set the scale of its target, so splits share no sweep."""
    for train, held_out in splits:
        target = target_scaling(sample.y[train], None if sample.weights is None else sample.weights[train])
        scaled = replace(sample, y=(sample.y - target[0]) / target[1])
        for cells in _sweep(estimator, scaled, [(train, held_out)], block, objective):
            yield [cell._replace(predictions=unscaled(cell.predictions, target)) for cell in cells]


def _sweep(
    estimator: Any, sample: Sample, splits: Sequence[Split], block: Block, objective: Objective
) -> Iterator[list[Answers]]:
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
            Answers(predictions, decisions, None, None if gap is None else float(gap), bool(converged))
            for _, (predictions, decisions, gap, converged) in zip(block.cells, cells, strict=True)
        ]


def _cold(estimator: Any, train: Sample, X: Any, objective: Objective) -> Answers:
    converged = fit_converges(estimator, train.X, train.y, train.weights)
    decisions = decisions_of(estimator, X) if objective.ranked else None
    if objective.ranked and decisions is None:
        raise InputError(
            f"{type(estimator).__name__} has no `decision_function` or `predict_proba`, "
            f"which {objective.about.heading} needs"
        )
    probabilities = probabilities_of(estimator, X) if objective.about.needs == "probabilities" else None
    return Answers(estimator.predict(X), decisions, probabilities, gap_of(estimator), converged)
