"""From what a row's tasks gave to its record."""

from collections.abc import Iterator
from math import isfinite
from statistics import fmean, pstdev
from typing import Any

import numpy as np

from svmbench.data.readers.text import quote
from svmbench.experiment.fitting import Refit
from svmbench.experiment.plan import ACCURACY, Plan
from svmbench.experiment.protocol import Searched, Trial
from svmbench.results.records import Official, Outcome, Predictions
from svmbench.search.refit import Evaluation
from svmbench.search.work import Failure


def split_scores(refits: list[Refit], metric: str) -> list[float]:
    """The honest score of each split on which the metric is defined."""
    return [split["metrics"][metric] for split in evaluations(refits) if metric in split["metrics"]]


def evaluations(refits: list[Refit]) -> list[Evaluation]:
    return [refit["scored"] for refit in refits if "scored" in refit]


def outcome_of(trial: Trial) -> Outcome:
    plan = trial.plan
    fields: dict[str, Any] = {
        "dataset": plan.row.dataset,
        "method": plan.row.method,
        "protocol": plan.partition.protocol,
        "metric": plan.objective.metric,
        "params": plan.row.fixed | trial.params,
        "official": _official(trial),
    }
    notes = list(_notes(trial))
    if trial.searches:
        fields |= _search_fields(trial)
    if isinstance(trial.native, list):
        fields |= _refit_fields(plan, trial.native)
        if plan.settings.best_of_grid and not trial.searches and plan.partition.material.outer:
            scores = split_scores(trial.native, plan.shown.metric)
            fields |= _best_of_grid_fields(scores, fields["status"] == "ok") if scores else {}
        winners = [searched.choice.winner for searched in trial.searches]
        if not all(all(winner.converged) for winner in winners if winner):
            fields["status"] = "not_converged"
    for failure, note in _failures(trial):
        fields["status"] = failure.status
        notes.append(note.rstrip(".") + ".")
    return Outcome(**fields, notes=list(dict.fromkeys(notes)))


def _notes(trial: Trial) -> Iterator[str]:
    plan = trial.plan
    data = plan.partition.data
    yield from data.notes
    label = data.train.f1_class
    if label is not None and (label == 0 or plan.objective.metric == "f1"):
        yield f"F1 is that of {quote(data.classes[label])}."
    if trial.searches and (rows := trial.searches[0].scope.rows):
        total = plan.partition.training_rows(plan.partition.stages[0])
        yield f"Searched on a subsample of {rows:,} rows; refitted on all {total:,}."
    if plan.guide:
        yield f"Searched only next to the winner of {plan.guide.row.method}."
    if not trial.searches:
        return
    main = trial.searches[0]
    if main.choice.winner and (rows := main.choice.winner.rows):
        yield f"Searched adaptively, up to fits of {rows:,} rows."
    if any(searched.out_of_time for searched in trial.searches):
        yield "The search stopped when its time ran out."
    if main.refit_rows and isinstance(trial.native, list):
        reason = "Dropped from the race" if main.dropped else "Short of time"
        yield f"{reason}, and so refitted on only {trial.native[0]['rows']:,} rows."


def _failures(trial: Trial) -> Iterator[tuple[Failure, str]]:
    """Each failure with its footnote. The last sets the row's status, so the most serious comes last."""
    if broken := [(searched.choice, searched.failure) for searched in trial.searches if searched.failure]:
        choice, failure = max(broken, key=lambda pair: (pair[0].winner is None, len(pair[0].failures)))
        if choice.winner is None:
            yield failure, f"No grid cell has a score: {failure.cause}."
        elif note := choice.incomplete_note:
            yield failure, f"The winner comes from an {note}."
        else:
            yield failure, f"A capped cell near the best could not be finished: {failure.cause}."
    else:
        for name, extra in (("Best of grid", trial.best_of_grid), ("CV accuracy", trial.rescored)):
            if extra and extra.failure:
                yield extra.failure, f"{name} is incomplete: {extra.failure.cause}."
    if isinstance(trial.native, Failure):
        yield trial.native, f"The fit did not finish: {trial.native.cause}."


def _search_fields(trial: Trial) -> dict[str, Any]:
    plan = trial.plan
    fields: dict[str, Any] = {
        "search_seconds": sum(searched.seconds for searched in trial.searches) or None,
        "unconverged_cells": sum(searched.choice.unconverged_cells for searched in trial.searches),
        "cells": [cell for searched in trial.searches for cell in _cells(plan, searched)],
        "cv_score": _best_score(trial.searches[0]),
        "cv_accuracy": _best_score(trial.searches[0] if plan.objective == ACCURACY else trial.rescored),
    }
    if trial.best_of_grid and trial.best_of_grid.choice.winner:
        fields |= _best_of_grid(plan, trial.best_of_grid)
    return fields


def _best_score(searched: Searched | None) -> float | None:
    return searched.choice.winner.mean if searched and searched.choice.winner else None


def _best_of_grid(plan: Plan, searched: Searched) -> dict[str, Any]:
    """The papers choose on one round of folds, or on all their hold-out splits together."""
    partition = plan.partition
    rounds = 1 if partition.protocol == "holdout" else partition.design.repeats
    cells = [cell for cell in searched.choice.cells if cell.defined]
    merit = plan.shown.on(partition.data.train).merit
    scores: list[float] = []
    converged = True
    for folds in np.array_split(range(len(cells[0].defined)), rounds):
        part = slice(folds[0], folds[-1] + 1)
        merits = [merit(fmean(cell.defined[part])) for cell in cells]
        best = cells[np.argmax(merits)]
        scores += best.defined[part]
        converged &= all(best.converged[part])
    fields = _best_of_grid_fields(scores, converged)
    if searched.scope.rows:
        del fields["best_of_grid_splits"]  # no other row has a subsample's folds, so none can be compared
    return fields


def _best_of_grid_fields(scores: list[float], converged: bool) -> dict[str, Any]:
    return {
        "best_of_grid": fmean(scores),
        "best_of_grid_std": pstdev(scores) if len(scores) > 1 else None,
        "best_of_grid_splits": scores,
        "best_of_grid_converged": converged,
    }


def _cells(plan: Plan, searched: Searched) -> Iterator[dict[str, Any]]:
    """The fields of each `CellScore`."""
    scope = searched.scope
    n_splits = len(plan.partition.material.searches[scope].splits)
    for cell in searched.choice.cells:
        place = {"outer": scope.outer, "params": plan.row.fixed | cell.params, "train_rows": cell.rows}
        if cell.defined:
            results = zip(cell.scored_folds, cell.scores, cell.gaps, cell.converged, strict=True)
            for fold, score, gap, converged in results:
                status = "ok" if converged else "not_converged"
                yield dict(place, fold=fold, score=score, gap=gap, status=status)
        else:
            status = cell.failure.status if cell.failure else "skipped"
            for at in range(n_splits) if cell.rows is None else [None]:
                yield dict(place, fold=at, score=None, gap=None, status=status)


def _engine_fields(plan: Plan, refits: list[Refit]) -> dict[str, Any]:
    scores = split_scores(refits, plan.objective.metric)
    accuracies = split_scores(refits, ACCURACY.metric)
    return {
        "status": "ok" if all(refit["converged"] for refit in refits) else "not_converged",
        "accuracy": fmean(accuracies) if accuracies else None,
        "score": fmean(scores) if scores else None,
        "train_seconds": refits[0]["train_seconds"],
        "predict_seconds": fmean(split["seconds"] for split in evaluations(refits)),
        "iterations": refits[0]["iterations"],
    }


def _refit_fields(plan: Plan, refits: list[Refit]) -> dict[str, Any]:
    accuracies = split_scores(refits, ACCURACY.metric)
    names = dict.fromkeys(name for split in evaluations(refits) for name in split["metrics"])
    split_metrics = {name: split_scores(refits, name) for name in names}
    return _engine_fields(plan, refits) | {
        "accuracy_std": pstdev(accuracies) if len(accuracies) > 1 else None,
        "split_accuracies": accuracies,
        "refit_converged": refits[0]["converged"],
        "train_accuracy": refits[0].get("train_metrics", {}).get(ACCURACY.metric),
        "metrics": {name: fmean(scores) for name, scores in split_metrics.items()},
        "split_metrics": split_metrics,
        "predictions": _predictions(plan, refits),
        **{name: refits[0].get(name) for name in ("gap", "solver", "surface")},
    }


def _predictions(plan: Plan, refits: list[Refit]) -> Predictions:
    material = plan.partition.material
    labels = (material.test or material.train).y
    held_out = [rows for _, rows in material.outer] or [np.arange(len(labels))]
    columns: dict[str, list[Any]] = {name: [] for name in Predictions.model_fields}
    for fold, (rows, split) in enumerate(zip(held_out, evaluations(refits), strict=True)):
        order = np.argsort(rows).tolist()
        decisions = split["decisions"] or [np.nan] * len(rows)
        columns["row"] += rows[order].tolist()
        columns["fold"] += [fold] * len(rows)
        columns["label"] += labels[rows[order]].tolist()
        columns["prediction"] += [split["predictions"][i] for i in order]
        columns["decision"] += [decisions[i] if isfinite(decisions[i]) else None for i in order]
    return Predictions(**columns)


def _official(trial: Trial) -> Official | None:
    if not (refits := trial.official):
        return None
    fields: dict[str, Any]
    if isinstance(refits, Failure):
        fields = {"status": refits.status, "note": f"{refits.cause}."}
        if refits.status == "timeout":
            fields["train_seconds"] = trial.plan.settings.official_time_limit
    else:
        fields = _engine_fields(trial.plan, refits)
    if isinstance(trial.passes, Failure):
        uncounted = f"Our own passes were not counted: {trial.passes.cause}."
        fields["note"] = f"{fields.get('note', '')} {uncounted}".strip()
    elif trial.passes:
        fields["own_passes"], fields["own_passes_converged"] = trial.passes[0]
    return Official(**fields)
