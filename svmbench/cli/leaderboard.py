"""What `tune` prints."""

import numpy as np
from tabulate import tabulate

from svmbench.report.text import parameters, significant
from svmbench.search.tuning import Comparison, Entry

HEADINGS = {"test": "test", "nested_cv": "nested CV", "holdout": "held-out"}
MOSTLY_ONE_CLASS = 0.9


def plan(comparison: Comparison) -> str:
    stage = comparison.main
    searched, rows = len(stage.searched.y), len(stage.train.y)
    where = f"a subsample of {searched:,} of {rows:,}" if searched < rows else f"{rows:,}"
    scored = f"{len(stage.test.y):,} {HEADINGS[comparison.protocol]} rows" if stage.test else None
    return (
        f"scale: {stage.scale}\n"
        f"search: {len(stage.splits)}-fold cross-validation on {where} rows\n"
        f"score: {comparison.settings.metric} "
        + (f"on {scored}" if scored else f"by nested cross-validation, {len(comparison.outer)} outer folds")
    )


def render(comparison: Comparison, entries: list[Entry], left_out: list[str]) -> str:
    honest = HEADINGS[comparison.protocol]
    headings = ["method", f"{honest} %", "search CV %", "train s", "predict µs/row", "parameters"]
    align = ["left", "right", "right", "right", "right", "left"]
    table = tabulate(map(_row, entries), headings, disable_numparse=True, colalign=align)
    notes = [
        f"Search CV sets the order, but as the best of a grid it is optimistic: quote the {honest} score.",
        *(f"{entry.candidate.name}: {note}" for entry in entries for note in _notes(entry)),
        *left_out,
    ]
    largest = np.bincount(comparison.train.y).max() / len(comparison.train.y)
    if comparison.settings.metric == "accuracy" and largest >= MOSTLY_ONE_CLASS:
        notes.append(
            f"Always guessing the largest class scores {largest:.2%}: "
            "consider --metric balanced_accuracy and --class-weight balanced."
        )
    return "\n".join(["", table, "", *notes])


def _row(entry: Entry) -> list[str]:
    assert entry.choice.winner
    score = "undefined" if entry.score is None else f"{entry.score:.2f}"
    return [
        entry.candidate.name,
        score if entry.score_std is None else f"{score} ± {entry.score_std:.2f}",
        f"{entry.cv_score:.2f}",
        significant(entry.fit.seconds),
        significant(entry.seconds_per_prediction * 1e6),
        parameters(entry.choice.winner.params),
    ]


def _notes(entry: Entry) -> list[str]:
    choice = entry.choice
    notes = [choice.edge_note, choice.incomplete_note]
    if choice.unconverged_cells:
        notes.append(f"{choice.unconverged_cells} of {len(choice.cells)} cells stopped before converging")
    if not entry.fit.converged:
        notes.append("the winner's fit did not converge")
    return [note for note in notes if note]
