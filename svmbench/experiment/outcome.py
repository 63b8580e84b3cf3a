"""From what a row's tasks gave to its record."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isfinite
from statistics import fmean, pstdev
from typing import Any, NamedTuple

import numpy as np

from svmbench.data.readers.text import quote
from svmbench.estimators.contract import Cell
from svmbench.execution.tasks import Done
from svmbench.experiment.fitting import Refit
from svmbench.experiment.material import Scope
from svmbench.experiment.plan import ACCURACY, Plan
from svmbench.results.records import Official, Outcome, Predictions
from svmbench.search.choice import Choice, Scored
from svmbench.search.refit import Evaluation
from svmbench.search.work import Failure


class Searched(NamedTuple):
    choice: Choice
    seconds: float
    failure: Failure | None  # the first, if any task or cell failed
    out_of_time: bool = False
    dropped: bool = False  # from a race between methods
    refit_rows: int | None = None  # where the winner is not to be refitted on all rows


@dataclass
class Findings:
    """What a row's tasks gave. Searches and refits are in the order of the partition's stages."""

    searches: dict[Scope, Searched]  # those that choose a winner
    best_of_grid: Searched | None = None
    rescored: Searched | None = None  # the winner under the tables' metric, where another metric chose it
    winner: Cell | None = None
    native: list[Refit] | Failure | None = None
    official: list[Refit] | Failure | None = None
    passes: Done | Failure | None = None

    @property
    def main(self) -> Searched:
        return next(iter(self.searches.values()))


def split_scores(refits: list[Refit], metric: str) -> list[float]:
    """The honest score of each split on which the metric is defined."""
    return [split["metrics"][metric] for split in evaluations(refits) if metric in split["metrics"]]


def evaluations(refits: list[Refit]) -> list[Evaluation]:
    return [refit["scored"] for refit in refits if "scored" in refit]


def outcome_of(plan: Plan, findings: Findings) -> Outcome:
    fields: dict[str, Any] = {
        "dataset": plan.row.dataset,
        "method": plan.row.method,
        "protocol": plan.partition.protocol,
        "metric": plan.objective.metric,
        "params": plan.row.fixed | (findings.winner or {}),
        "official": _official(plan, findings),
    }
    notes = list(_notes(plan))
    if findings.searches:
        notes += _search_notes(findings)
        fields |= _search_fields(plan, findings)
    if isinstance(findings.native, list):
        fields |= _refit_fields(plan, findings.native)
        if plan.settings.best_of_grid and not findings.searches and plan.partition.material.outer:
            scores = split_scores(findings.native, plan.shown.metric)
            fields |= _best_of_grid_fields(scores, fields["status"] == "ok") if scores else {}
        winners = [searched.choice.winner for searched in findings.searches.values()]
        if not all(all(winner.converged) for winner in winners if winner):
            fields["status"] = "not_converged"
    for failure, note in _failures(findings):
        fields["status"] = failure.status
        notes.append(note.rstrip(".") + ".")
    return Outcome(**fields, notes=list(dict.fromkeys(notes)))


def _notes(plan: Plan) -> Iterator[str]:
    data = plan.partition.data
    yield from data.notes
    label = data.train.f1_class
    if label is not None and (label == 0 or plan.objective.metric == "f1"):
        yield f"F1 is that of {quote(data.classes[label])}."
    if plan.honest_scopes and (rows := plan.honest_scopes[0].rows):
        total = plan.partition.training_rows(plan.partition.stages[0])
        yield f"Searched on a subsample of {rows:,} rows; refitted on all {total:,}."
    if plan.guide:
        yield f"Searched only next to the winner of {plan.guide.row.method}."


def _search_notes(findings: Findings) -> Iterator[str]:
    winner = findings.main.choice.winner
    if winner and winner.rows:
        yield f"Searched adaptively, up to fits of {winner.rows:,} rows."
    if any(searched.out_of_time for searched in findings.searches.values()):
        yield "The search stopped when its time ran out."
    if findings.main.refit_rows and isinstance(findings.native, list):
        reason = "Dropped from the race" if findings.main.dropped else "Short of time"
        yield f"{reason}, and so refitted on only {findings.native[0]['rows']:,} rows."


def _failures(findings: Findings) -> Iterator[tuple[Failure, str]]:
    """Each failure with its footnote. The last sets the row's status, so the most serious comes last."""
    for name, extra in (("Best of grid", findings.best_of_grid), ("CV accuracy", findings.rescored)):
        if extra and extra.failure and not any(searched.failure for searched in findings.searches.values()):
            yield extra.failure, f"{name} is incomplete: {extra.failure.cause}."
    if broken := [searched for searched in findings.searches.values() if searched.failure]:
        worst = max(
            broken, key=lambda searched: (searched.choice.winner is None, len(searched.choice.failures))
        )
        failure = worst.failure or Failure("")
        if worst.choice.winner is None:
            yield failure, f"No grid cell has a score: {failure.cause}."
        elif note := worst.choice.incomplete_note:
            yield failure, f"The winner comes from an {note}."
        else:
            yield failure, f"A capped cell near the best could not be finished: {failure.cause}."
    if isinstance(findings.native, Failure):
        yield findings.native, f"The fit did not finish: {findings.native.cause}."


def _search_fields(plan: Plan, findings: Findings) -> dict[str, Any]:
    searches = list(findings.searches.values())
    fields: dict[str, Any] = {
        "search_seconds": sum(searched.seconds for searched in searches) or None,
        "unconverged_cells": sum(searched.choice.unconverged_cells for searched in searches),
        "cells": [
            cell for scope, found in findings.searches.items() for cell in _cells(plan, scope, found.choice)
        ],
    }
    if winner := findings.main.choice.winner:
        fields["cv_score"] = winner.mean
    tabulated = findings.main if plan.objective == ACCURACY else findings.rescored
    if tabulated and (winner := tabulated.choice.winner):
        fields["cv_accuracy"] = winner.mean
    if findings.best_of_grid and findings.best_of_grid.choice.winner:
        fields |= _best_of_grid(plan, findings.best_of_grid.choice.cells)
    return fields


def _best_of_grid(plan: Plan, cells: list[Scored]) -> dict[str, Any]:
    """The papers choose on one round of folds, or on all their hold-out splits together."""
    partition = plan.partition
    rounds = 1 if partition.protocol == "holdout" else partition.design.repeats
    cells = [cell for cell in cells if cell.defined]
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
    if plan.best_of_grid_scope and plan.best_of_grid_scope.rows:
        del fields["best_of_grid_splits"]  # a subsample's folds pair with no other row's
    return fields


def _best_of_grid_fields(scores: list[float], converged: bool) -> dict[str, Any]:
    return {
        "best_of_grid": fmean(scores),
        "best_of_grid_std": pstdev(scores) if len(scores) > 1 else None,
        "best_of_grid_splits": scores,
        "best_of_grid_converged": converged,
    }


def _cells(plan: Plan, scope: Scope, choice: Choice) -> Iterator[dict[str, Any]]:
    for cell in choice.cells:
        place = {"outer": scope.outer, "params": plan.row.fixed | cell.params}
        if cell.defined:
            for fold, score, gap, converged in zip(
                cell.scored_folds, cell.scores, cell.gaps, cell.converged, strict=True
            ):
                status = "ok" if converged else "not_converged"
                yield dict(place, fold=fold, score=score, gap=gap, status=status, train_rows=cell.rows)
            continue
        status = cell.failure.status if cell.failure else "skipped"
        n_splits = len(plan.partition.material.searches[scope].splits)
        for at in range(n_splits) if cell.rows is None else [None]:
            yield dict(place, fold=at, score=None, gap=None, status=status, train_rows=cell.rows)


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


def _official(plan: Plan, findings: Findings) -> Official | None:
    if not (refits := findings.official):
        return None
    fields: dict[str, Any]
    if isinstance(refits, Failure):
        fields = {"status": refits.status, "note": f"{refits.cause}."}
        if refits.status == "timeout":
            fields["train_seconds"] = plan.settings.official_time_limit
    else:
        fields = _engine_fields(plan, refits)
    if isinstance(findings.passes, Done):
        fields["own_passes"], fields["own_passes_converged"] = findings.passes.value
    elif findings.passes:
        uncounted = f"Our own passes were not counted: {findings.passes.cause}."
        fields["note"] = f"{fields.get('note', '')} {uncounted}".strip()
    return Official(**fields)
