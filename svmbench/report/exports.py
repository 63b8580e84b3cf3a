"""The CSV files that scripts read: a row for each result, each grid cell and each prediction."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, repeat
from typing import Any

from svmbench.report.index import IndexedRun, base_name
from svmbench.report.scores import spread_of
from svmbench.report.text import AXES, spreadsheet
from svmbench.results.records import FORMAT_VERSION, Official

_OUTCOME_COLUMNS = (
    *("dataset", "method", "status", "protocol", "accuracy", "accuracy_std", "cv_accuracy", "params"),
    *("search_seconds", "train_seconds", "predict_seconds", "gap", "unconverged_cells"),
    *("best_of_grid", "best_of_grid_std", "train_accuracy", "metric", "score", "cv_score"),
    *("solver", "iterations"),
)
_OFFICIAL_COLUMNS = {
    name: name if name.startswith("own_") else f"official_{name}" for name in Official.model_fields
}


def params_json(params: dict[str, Any]) -> str:
    return json.dumps(params, ensure_ascii=False)


def summary_rows(run: IndexedRun) -> Iterator[list[Any]]:
    metrics = list(dict.fromkeys(name for row in run.outcomes for name in row.metrics if name != "accuracy"))
    identity = ["data_fingerprint", "splits_fingerprint", "format_version"]
    study = ["score_std", "task", "base_dataset", *AXES]
    yield [*_OUTCOME_COLUMNS, *metrics, *_OFFICIAL_COLUMNS.values(), "notes", *identity, *study]
    for outcome in run.outcomes:
        fields = dict(outcome) | {"params": params_json(outcome.params)}
        official = dict(outcome.official or {})
        info = run.datasets[outcome.dataset]
        yield [
            *(fields[name] for name in _OUTCOME_COLUMNS),
            *(outcome.metrics.get(name) for name in metrics),
            *(official.get(name) for name in _OFFICIAL_COLUMNS),
            " ".join(outcome.notes),
            *(info.fingerprint, info.splits_fingerprint, FORMAT_VERSION),
            *(spread_of(outcome, outcome.metric), info.task, base_name(info), *map(info.level.get, AXES)),
        ]


def cell_rows(run: IndexedRun) -> Iterator[Sequence[Any]]:
    """There can be millions of these and of predictions, so each name is made safe here, once."""
    yield "dataset", "method", "outer", "fold", "params", "metric", "score", "gap", "status", "train_rows"
    for outcome in run.outcomes:
        names = spreadsheet(outcome.dataset), spreadsheet(outcome.method)
        for params, cells in groupby(outcome.cells, key=lambda cell: cell.params):
            point = params_json(params), outcome.metric
            for c in cells:
                yield *names, c.outer, c.fold, *point, c.score, c.gap, c.status, c.train_rows


def prediction_rows(run: IndexedRun) -> Iterator[Sequence[Any]]:
    yield "dataset", "method", "row", "fold", "label", "prediction", "decision"
    for outcome in run.outcomes:
        if answers := outcome.predictions:
            classes = [spreadsheet(name) for name in run.datasets[outcome.dataset].classes]
            spell: Callable[[Any], Any] = classes.__getitem__ if classes else float
            names = repeat(spreadsheet(outcome.dataset)), repeat(spreadsheet(outcome.method))
            labels = map(spell, answers.label), map(spell, answers.prediction)
            yield from zip(*names, answers.row, answers.fold, *labels, answers.decision, strict=False)
