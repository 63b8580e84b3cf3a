"""What `tune` prints."""

from statistics import fmean, pstdev
from typing import Any

import numpy as np
from tabulate import tabulate

from svmbench.cli import class_report
from svmbench.data.readers.text import quote
from svmbench.experiment.outcome import evaluations, split_scores
from svmbench.experiment.partition import Partition
from svmbench.experiment.tuning import Standing, Tuning
from svmbench.report.scores import is_percent, named, spell
from svmbench.report.text import parameters, significant
from svmbench.search.balance import RARE, class_shares, smallest_class
from svmbench.search.metrics import DEFAULT_METRIC, metrics_of
from svmbench.search.objective import Objective
from svmbench.search.truth import Answers

HEADINGS = {"test": "test", "nested_cv": "nested CV", "holdout": "held-out"}
# A judgement: if the usual target is under this many standard deviations in size, a few must be far out.
OUTLYING = 0.2


def plan(tuning: Tuning) -> str:
    """How the search and the scoring will go, for printing before any work."""
    partition = tuning.partition
    data = partition.data
    scope = next(iter(tuning.plans.values())).honest_scopes[0]
    subsample, splits = partition.material.searches[scope]
    where = f"{partition.training_rows(scope.outer):,}"
    if scope.rows and subsample is not None:
        where = f"a subsample of {len(subsample):,} of {where}"
    if partition.protocol == "nested_cv":
        how = f"by nested cross-validation, {len(partition.material.outer)} outer folds"
    else:
        scored = data.test.y if data.test else partition.material.outer[0][1]
        how = f"on {len(scored):,} {HEADINGS[partition.protocol]} rows"
    metric: str = partition.objective.metric
    if metric in ("f1", "average_precision") and data.train.f1_class is not None:
        metric += f" of {quote(data.classes[data.train.f1_class])}"
    lines = [
        f"scale: {' or '.join(partition.main.profiles)}",
        f"search: adaptive, by {len(splits)}-fold cross-validation on {where} rows",
        f"score: {metric} {how}",
    ]
    if data.task == "regression":
        return "\n".join(lines)
    if (class_weights := partition.main.class_weights) != [None]:
        searched_too = ", whichever the search finds best" if len(class_weights) > 1 else ""
        lines.append(f"class weights: {' or '.join(map(_weighting, class_weights))}{searched_too}")
    if (rare := smallest_class(data.train, RARE)) is not None:
        unit = "rows" if data.train.weights is None else "weight"
        lines.append(
            f"Class {quote(data.classes[rare])} is rare, with {class_shares(data.train)[rare]:.2%} of "
            f"the {unit}. The metric and the class weights are chosen for that,\n"
            "unless --metric or --class-weight sets them."
        )
    return "\n".join(lines)


def render(tuning: Tuning) -> str:
    """The leaderboard and its notes, with the best classifier's results by class."""
    partition = tuning.partition
    train = partition.data.train
    metric = partition.objective.metric
    honest = HEADINGS[partition.protocol]
    regression = partition.data.task == "regression"
    metrics = list(dict.fromkeys([metric, *metrics_of("regression")])) if regression else [metric]
    unit = "%" if is_percent(metric) else named(metric)
    scores = [f"{honest} {unit}", *map(named, metrics[1:]), f"search CV {unit}"]
    headings = ["method", *scores, "train s", "predict µs/row", "parameters"]
    rows = [_row(standing, metrics) for standing in tuning.standings]
    if regression:
        rows.append(
            ["the mean", *(_score(name, _guessed(partition, name), name == metric) for name in metrics)]
        )
    align = ["left", *["right"] * (len(headings) - 2), "left"]
    table = tabulate(rows, headings, disable_numparse=True, colalign=align)
    notes = [
        f"Search CV sets the order, but as the best of many it is optimistic: quote the {honest} score.",
        *(f"{standing.outcome.method}: {note}" for standing in tuning.standings for note in _notes(standing)),
        *left_out(tuning),
    ]
    if regression:
        return "\n".join(["", table, "", *notes, *_regression_notes(tuning), ""])
    if metric == DEFAULT_METRIC and smallest_class(train, RARE) is not None:
        notes.append(f"Always guessing the largest class scores {max(class_shares(train).values()):.2%}.")
    return "\n".join(["", table, "", *notes, "", _by_class(tuning, honest), ""])


def _score(metric: str, scores: list[float], with_spread: bool) -> str:
    if not scores:
        return "undefined"
    return spell(metric, fmean(scores), pstdev(scores) if with_spread and len(scores) > 1 else None)


def _guessed(partition: Partition, metric: str) -> list[float]:
    """On each split, the score of always answering with the mean of its training rows."""
    scores = []
    for outer in partition.stages:
        train, scored = partition.material.fitted_and_scored(outer)
        if scored:
            guess = np.full(len(scored.y), np.average(train.y, weights=train.weights))
            scores.append(Objective(metric).scorer(scored, train.y)(Answers(guess)))
    return [score for score in scores if score is not None]


def _regression_notes(tuning: Tuning) -> list[str]:
    best = tuning.standings[0].outcome
    notes = ["RMSE and MAE are in the target's units. C and epsilon are for the standardised target."]
    if best.metric != "mae" and tuning.partition.main.profile.usual_target < OUTLYING:
        notes.append(
            f"A few far targets decide the {named(best.metric)}, and so the choice. "
            "If they are errors, --metric mae fits the other rows better."
        )
    guessed = _guessed(tuning.partition, best.metric)
    if best.score is not None and guessed and tuning.merit(best.score) <= tuning.merit(fmean(guessed)):
        notes.append(f"{best.method} does no better than always guessing the mean.")
    return notes


def left_out(tuning: Tuning) -> list[str]:
    causes = tuning.left_out
    return [f"{name}: left out: {causes[name].cause}" for _, name in tuning.chosen if name in causes]


def _by_class(tuning: Tuning, honest: str) -> str:
    data = tuning.partition.data
    best = tuning.standings[0].outcome
    assert best.predictions
    scored = (data.test or data.train).take(np.array(best.predictions.row))
    predictions = np.array(best.predictions.prediction)
    report = class_report.render(data.classes, scored.y, predictions, scored.weights)
    return f"{best.method}, on the {len(scored.y):,} rows of its {honest} score:\n\n{report}"


def _weighting(class_weight: Any) -> str:
    return "halfway" if isinstance(class_weight, dict) else class_weight or "none"


def _row(standing: Standing, metrics: list[str]) -> list[str]:
    outcome, searched, refits = standing
    choice = searched.choice
    assert choice.winner
    params = dict(choice.winner.params)
    if class_weight := params.pop("class_weight", None):
        params["class_weight"] = _weighting(class_weight)
    seconds = sum(split["seconds"] for split in evaluations(refits))
    rows = sum(len(split["predictions"]) for split in evaluations(refits))
    return [
        outcome.method,
        *(_score(metric, split_scores(refits, metric), metric == outcome.metric) for metric in metrics),
        spell(outcome.metric, outcome.cv_score or 0),
        significant(refits[0]["train_seconds"]),
        significant(1e6 * seconds / rows),
        parameters(params),
    ]


def _notes(standing: Standing) -> list[str]:
    searched = standing.searched
    choice = searched.choice
    notes = [choice.edge_note, choice.incomplete_note]
    fitted = f"its score and times are those of a fit on {standing.refits[0]['rows']:,} rows"
    if searched.dropped:
        notes.append(f"dropped, as it was not on course to win; {fitted}")
    elif searched.out_of_time or searched.refit_rows:
        notes.append(f"cut short by --time; {fitted}")
    if choice.unconverged_cells:
        scored = sum(bool(cell.defined) for cell in choice.cells)
        notes.append(f"{choice.unconverged_cells} of {scored} cells stopped before converging")
    if not standing.refits[0]["converged"]:
        notes.append("the winner's fit did not converge")
    return [note for note in notes if note]
