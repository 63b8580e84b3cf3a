"""The regression check: one folder's summary.csv against another's."""

import csv
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, FiniteFloat, ValidationError

from svmbench.errors import InputError
from svmbench.report.formats import Table, TableCell, to_markdown
from svmbench.report.scores import direction, heading, is_percent, named, spell
from svmbench.report.text import AXES, significant
from svmbench.results.records import FORMAT_VERSION, Status
from svmbench.search.metrics import Metric

_SEVERITY = {"ok": 0, "not_converged": 1, "timeout": 2, "skipped": 2, "unavailable": 2, "failed": 3}
_TIMES = {"search_seconds": "search", "train_seconds": "training", "predict_seconds": "prediction"}
_NOISE_SECONDS = 0.01  # a shorter baseline time counts as this; a judgement of where timing is mostly noise


class _Row(BaseModel):
    dataset: str
    method: str
    status: Status
    protocol: str | None
    metric: Metric
    accuracy: FiniteFloat | None
    score: FiniteFloat | None
    search_seconds: FiniteFloat | None
    train_seconds: FiniteFloat | None
    predict_seconds: FiniteFloat | None
    data_fingerprint: str | None
    splits_fingerprint: str | None
    format_version: int
    label_noise: FiniteFloat | None = None
    feature_noise: FiniteFloat | None = None
    train_rows: FiniteFloat | None = None


class Report(NamedTuple):
    markdown: str
    passed: bool


def _read_summary(folder: Path) -> dict[tuple[str, str], _Row]:
    path = folder / "summary.csv"
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file)
            lines = [(reader.line_num, fields) for fields in reader]
    except (OSError, UnicodeError, csv.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path}: {cause}. `svmbench run` and `svmbench report` write this file.") from None
    if not lines:
        raise InputError(f"{path}: there are no rows to compare")
    rows: dict[tuple[str, str], _Row] = {}
    for line, fields in lines:
        version = fields.get("format_version") or ""
        if version.isdecimal() and int(version) > FORMAT_VERSION:
            raise InputError(f"{path}, line {line}: format {version} needs a newer svmbench")
        try:
            row = _Row.model_validate({name: text or None for name, text in fields.items()})
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{path}, line {line}: column {fault['loc'][0]}: {fault['msg']}") from None
        if rows.setdefault((row.dataset, row.method), row) is not row:
            raise InputError(f"{path}, line {line}: a second row for {row.method} on {row.dataset}")
    return rows


def _refuse_unlike(old: _Row, new: _Row) -> None:
    """Only what both rows record is compared: protocol and metric need a score, and fingerprints data."""
    aspects = {"data_fingerprint": "data", "splits_fingerprint": "folds"}
    if old.score is not None and new.score is not None:
        aspects |= {"protocol": "protocols", "metric": "metrics"}
    for field, aspect in (AXES | aspects).items():
        before, after = (getattr(row, field) or (0 if field in AXES else None) for row in (old, new))
        if None not in (before, after) and before != after:
            raise InputError(
                f"the runs cannot be compared: they used different {aspect} on {old.dataset} "
                f"({before!s:.20} in the baseline, {after!s:.20} now). If that is meant, make a new baseline."
            )


def _worsening(metric: str, before: float, after: float, tolerance: float) -> str | None:
    """A score may fall by `tolerance` points. An error has no fixed scale, so may rise by that percentage."""
    if direction(metric) < 0:
        beyond = after > before * (1 + tolerance / 100) * (1 + 1e-9)
        return f"rose from {spell(metric, before)} to {spell(metric, after)}" if beyond else None
    points = (before - after) * (1 if is_percent(metric) else 100)
    return f"fell by {spell(metric, before - after)}" if round(points, 9) > tolerance else None


def _faults(old: _Row, new: _Row | None, tolerance: float, time_ratio: float | None) -> list[str]:
    if new is None:
        return ["the row is missing"]
    if _SEVERITY[new.status] > _SEVERITY[old.status]:
        return [f"the status went from {old.status} to {new.status}"]
    faults = []
    scores = {old.metric: (old.score, new.score), "accuracy": (old.accuracy, new.accuracy)}
    for metric, (before, after) in scores.items():
        if before is None:
            continue
        if how := "is missing" if after is None else _worsening(metric, before, after, tolerance):
            faults.append(f"{named(metric)} {how}")
    for field, name in _TIMES.items() if time_ratio else ():
        before = getattr(old, field)
        after = getattr(new, field)
        if before is not None and after is not None and after / max(before, _NOISE_SECONDS) > time_ratio:
            faults.append(f"{name} time rose from {significant(before)} s to {significant(after)} s")
    return faults


def _figures(row: _Row | None) -> tuple[TableCell, TableCell]:
    if row is None:
        return TableCell(), TableCell()
    score = row.status if row.score is None else spell(row.metric, row.score)
    return TableCell(score), TableCell("" if row.train_seconds is None else significant(row.train_seconds))


def compare_runs(baseline: Path, folder: Path, tolerance: float, time_ratio: float | None = None) -> Report:
    before = _read_summary(baseline)
    after = _read_summary(folder)
    if {dataset for dataset, _ in before}.isdisjoint(dataset for dataset, _ in after):
        raise InputError("the runs cannot be compared: they used different data, with no set in common")
    lines = []
    failures = 0
    for key in before | after:
        old = before.get(key)
        new = after.get(key)
        if old and new:
            _refuse_unlike(old, new)
        faults = _faults(old, new, tolerance, time_ratio) if old else []
        failures += bool(faults)
        result = TableCell("; ".join(faults), bold=True) if faults else TableCell("passed" if old else "new")
        metric = next((heading(row.metric) for row in (old, new) if row and row.score is not None), "")
        scores, times = zip(_figures(old), _figures(new), strict=True)
        lines.append([*map(TableCell, key), result, TableCell(metric), *scores, *times])
    title = f"Regression in {failures} of {len(before)} rows" if failures else "No regression"
    times_rule = "Times are not judged."
    if time_ratio:
        times_rule = f"A time may be {time_ratio:g} times the baseline's."
    rule = f"A score may fall by {tolerance:g} points"
    if any(direction(row.metric) < 0 for row in before.values()):
        rule += f", and an error or loss may rise by {tolerance:g}%"
    caption = f"{rule}. {times_rule}"
    headings = ["Data set", "Method", "Result", "Metric", "Score before", "now", "Training (s) before", "now"]
    return Report(to_markdown(Table(title, caption, headings, lines, text_columns=4)), not failures)
