"""From what a row's tasks gave to its record."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isfinite
from statistics import fmean, pstdev
from typing import Any, NamedTuple

import numpy as np

from svmbench.data.readers.text import quote
from svmbench.estimators.contract import Cell
from svmbench.execution.tasks import Done, Failed
from svmbench.experiment.material import Scope
from svmbench.experiment.plan import Plan
from svmbench.results.records import Official, Outcome, Predictions
from svmbench.search.choice import Choice


class Searched(NamedTuple):
    choice: Choice
    seconds: float
    failures: list[Failed]  # of tasks

    @property
    def failure(self) -> Failed | None:
        return next((Failed(*failure) for failure in (*self.failures, *self.choice.failures)), None)


class Refits:
    """The winner's fit on all training rows, then those of the outer splits' winners."""

    def __init__(self, results: list[Done | Failed]) -> None:
        self.failure = next((result for result in results if isinstance(result, Failed)), None)
        self.fits: list[dict[str, Any]] = [result.value for result in results if isinstance(result, Done)]
        self.scored: list[dict[str, Any]] = [fit["scored"] for fit in self.fits if "scored" in fit]
        self.converged = all(fit["converged"] for fit in self.fits)

    def each(self, metric: str) -> list[float]:
        return [split["metrics"][metric] for split in self.scored if metric in split["metrics"]]

    def common_fields(self) -> dict[str, Any]:
        return {
            "status": "ok" if self.converged else "not_converged",
            "accuracy": fmean(self.each("accuracy")),
            "train_seconds": self.fits[0]["seconds"],
            "predict_seconds": fmean(split["seconds"] for split in self.scored),
            "iterations": self.fits[0]["iterations"],
        }


@dataclass
class Findings:
    searches: dict[Scope, Searched]  # those that choose; the one on all training rows is first
    best_of_grid: Searched | None = None
    by_accuracy: Searched | None = None  # the winner's accuracy, where another metric chose it
    winner: Cell | None = None
    native: Refits | None = None
    official: Refits | None = None
    passes: Done | Failed | None = None


def outcome_of(plan: Plan, findings: Findings) -> Outcome:
    fields: dict[str, Any] = {
        "dataset": plan.row.dataset,
        "method": plan.row.method,
        "protocol": plan.partition.protocol,
        "metric": plan.settings.metric,
        "params": plan.row.fixed | (findings.winner or {}),
        "official": _official(plan, findings),
    }
    notes = list(_notes(plan))
    if findings.searches:
        fields |= _search_fields(plan, findings)
    if (refits := findings.native) and not refits.failure:
        fields |= _refit_fields(plan, refits)
        if plan.settings.best_of_grid and not findings.searches and plan.partition.outers:
            fields |= {"best_of_grid": fields["accuracy"], "best_of_grid_std": fields["accuracy_std"]}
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
    if label is not None and (label == 0 or plan.settings.metric == "f1"):
        yield f"F1 is that of {quote(data.classes[label])}."
    if plan.honest_scopes and (rows := plan.honest_scopes[0].rows):
        total = plan.partition.training_rows(None)
        yield f"Searched on a subsample of {rows:,} rows; refitted on all {total:,}."
    if plan.guide:
        yield f"Searched only next to the winner of {plan.guide.row.method}."


def _failures(findings: Findings) -> Iterator[tuple[Failed, str]]:
    """The one that says most about the row comes last."""
    for name, extra in (("Best of grid", findings.best_of_grid), ("CV accuracy", findings.by_accuracy)):
        if extra and extra.failure and not any(searched.failure for searched in findings.searches.values()):
            yield extra.failure, f"{name} is incomplete: {extra.failure.cause}."
    if broken := [searched for searched in findings.searches.values() if searched.failure]:
        worst = max(
            broken, key=lambda searched: (searched.choice.winner is None, len(searched.choice.failures))
        )
        failure = worst.failure or Failed("")
        if worst.choice.winner is None:
            yield failure, f"No grid cell has a score: {failure.cause}."
        elif note := worst.choice.incomplete_note:
            yield failure, f"The winner comes from an {note}."
        else:
            yield failure, f"A capped cell near the best could not be finished: {failure.cause}."
    if findings.native and findings.native.failure:
        yield findings.native.failure, f"The fit did not finish: {findings.native.failure.cause}."


def _search_fields(plan: Plan, findings: Findings) -> dict[str, Any]:
    searches = list(findings.searches.values())
    fields: dict[str, Any] = {
        "search_seconds": sum(searched.seconds for searched in searches) or None,
        "unconverged_cells": sum(searched.choice.unconverged_cells for searched in searches),
        "cells": [
            cell for scope, found in findings.searches.items() for cell in _cells(plan, scope, found.choice)
        ],
    }
    if winner := searches[0].choice.winner:
        fields["cv_score"] = winner.mean
    if winner := (findings.by_accuracy or searches[0]).choice.winner:
        fields["cv_accuracy"] = (
            winner.mean if findings.by_accuracy or plan.settings.metric == "accuracy" else None
        )
    if findings.best_of_grid and (winner := findings.best_of_grid.choice.winner):
        fields |= {"best_of_grid": winner.mean, "best_of_grid_std": winner.std}
    return fields


def _cells(plan: Plan, scope: Scope, choice: Choice) -> Iterator[dict[str, Any]]:
    for cell in choice.cells:
        place = {"outer": scope.outer, "params": plan.row.fixed | cell.params}
        for fold in range(len(plan.partition.material.searches[scope].splits)):
            if cell.failure:
                yield place | {"fold": fold, "score": None, "gap": None, "status": cell.failure.status}
            else:
                status = "ok" if cell.converged[fold] else "not_converged"
                yield place | {
                    "fold": fold,
                    "score": cell.scores[fold],
                    "gap": cell.gaps[fold],
                    "status": status,
                }


def _refit_fields(plan: Plan, refits: Refits) -> dict[str, Any]:
    final, accuracies = refits.fits[0], refits.each("accuracy")
    metrics = {name: fmean(refits.each(name)) for split in refits.scored for name in split["metrics"]}
    return refits.common_fields() | {
        "accuracy_std": pstdev(accuracies) if len(accuracies) > 1 else None,
        "split_accuracies": accuracies,
        "metrics": metrics,
        "score": metrics.get(plan.settings.metric),
        "predictions": _predictions(plan, refits),
        **{name: final.get(name) for name in ("gap", "solver", "train_accuracy", "surface")},
    }


def _predictions(plan: Plan, refits: Refits) -> Predictions:
    material = plan.partition.material
    labels = (material.test or material.train).y
    held_out = [rows for _, rows in material.outer] or [np.arange(len(labels))]
    columns: dict[str, list[Any]] = {name: [] for name in Predictions.model_fields}
    for fold, (rows, split) in enumerate(zip(held_out, refits.scored, strict=True)):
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
    if failure := refits.failure:
        fields = {"status": failure.status, "note": f"{failure.cause}."}
        if failure.status == "timeout":
            fields["train_seconds"] = plan.settings.official_time_limit
    else:
        fields = refits.common_fields()
    if isinstance(findings.passes, Done):
        fields["own_passes"], fields["own_passes_converged"] = findings.passes.value
    elif findings.passes:
        fields["note"] = (
            f"{fields.get('note', '')} Our own passes were not counted: {findings.passes.cause}.".strip()
        )
    return Official(**fields)
