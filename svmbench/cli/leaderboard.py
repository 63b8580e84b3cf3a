"""What `tune` prints."""

from typing import Any

import numpy as np
from tabulate import tabulate

from svmbench.cli import class_report
from svmbench.data.dataset import Dataset
from svmbench.data.readers.text import quote
from svmbench.report.text import parameters, significant
from svmbench.search.balance import RARE, class_shares, smallest_class
from svmbench.search.tuning import Comparison, Entry

HEADINGS = {"test": "test", "nested_cv": "nested CV", "holdout": "held-out"}


def plan(comparison: Comparison, data: Dataset) -> str:
    stage = comparison.main
    searched, rows = len(stage.searched.y), len(stage.train.y)
    where = f"a subsample of {searched:,} of {rows:,}" if searched < rows else f"{rows:,}"
    scored = f"{len(stage.test.y):,} {HEADINGS[comparison.protocol]} rows" if stage.test else None
    how = f"on {scored}" if scored else f"by nested cross-validation, {len(comparison.outer)} outer folds"
    metric: str = comparison.settings.metric
    if metric == "f1" and data.train.f1_class is not None:
        metric += f" of {quote(data.classes[data.train.f1_class])}"
    lines = [
        f"scale: {stage.scale}",
        f"search: {len(stage.splits)}-fold cross-validation on {where} rows",
        f"score: {metric} {how}",
    ]
    if stage.class_weights != [None]:
        searched_too = ", whichever the search finds best" if len(stage.class_weights) > 1 else ""
        lines.append(f"class weights: {' or '.join(map(_weighting, stage.class_weights))}{searched_too}")
    if (rare := smallest_class(comparison.train, RARE)) is not None:
        unit = "rows" if comparison.train.weights is None else "weight"
        lines.append(
            f"Class {quote(data.classes[rare])} is rare, with {class_shares(comparison.train)[rare]:.2%} of "
            f"the {unit}. The metric and the class weights are chosen for that,\n"
            "unless --metric or --class-weight sets them."
        )
    return "\n".join(lines)


def render(comparison: Comparison, data: Dataset, entries: list[Entry], left_out: list[str]) -> str:
    honest = HEADINGS[comparison.protocol]
    headings = ["method", f"{honest} %", "search CV %", "train s", "predict µs/row", "parameters"]
    align = ["left", "right", "right", "right", "right", "left"]
    table = tabulate(map(_row, entries), headings, disable_numparse=True, colalign=align)
    notes = [
        f"Search CV sets the order, but as the best of a grid it is optimistic: quote the {honest} score.",
        *(f"{entry.candidate.name}: {note}" for entry in entries for note in _notes(entry)),
        *left_out,
    ]
    largest = max(class_shares(comparison.train).values())
    if comparison.settings.metric == "accuracy" and smallest_class(comparison.train, RARE) is not None:
        notes.append(f"Always guessing the largest class scores {largest:.2%}.")
    return "\n".join(["", table, "", *notes, "", _by_class(comparison, data, entries[0]), ""])


def _by_class(comparison: Comparison, data: Dataset, entry: Entry) -> str:
    parts = comparison.scored
    y = np.concatenate([part.y for part in parts])
    weights = [part.weights for part in parts if part.weights is not None]
    report = class_report.render(
        data.classes, y, entry.predictions, np.concatenate(weights) if weights else None
    )
    honest = HEADINGS[comparison.protocol]
    return f"{entry.candidate.name}, on the {len(y):,} rows of its {honest} score:\n\n{report}"


def _weighting(class_weight: Any) -> str:
    return "halfway" if isinstance(class_weight, dict) else class_weight or "none"


def _row(entry: Entry) -> list[str]:
    assert entry.choice.winner
    params = dict(entry.choice.winner.params)
    if class_weight := params.pop("class_weight", None):
        params["class_weight"] = _weighting(class_weight)
    score = "undefined" if entry.score is None else f"{entry.score:.2f}"
    return [
        entry.candidate.name,
        score if entry.score_std is None else f"{score} ± {entry.score_std:.2f}",
        f"{entry.cv_score:.2f}",
        significant(entry.fit.seconds),
        significant(entry.seconds_per_prediction * 1e6),
        parameters(params),
    ]


def _notes(entry: Entry) -> list[str]:
    choice = entry.choice
    notes = [choice.edge_note, choice.incomplete_note]
    if choice.unconverged_cells:
        notes.append(f"{choice.unconverged_cells} of {len(choice.cells)} cells stopped before converging")
    if not entry.fit.converged:
        notes.append("the winner's fit did not converge")
    return [note for note in notes if note]
