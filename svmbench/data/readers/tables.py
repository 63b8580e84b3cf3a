"""CSV and its relatives, as a frame of float64 and text columns."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from svmbench.data import categories
from svmbench.data.dataset import Sample
from svmbench.data.readers import numerals, roles, spellings
from svmbench.data.readers.asides import refuse_asides
from svmbench.data.readers.cells import Column, decimal_mark
from svmbench.data.readers.grid import Grid, survey
from svmbench.data.readers.header import loosely
from svmbench.data.readers.labels import Labels
from svmbench.data.readers.options import SEPARATORS, ReadOptions
from svmbench.data.readers.text import fault, listing, quote
from svmbench.errors import InputError

MIXED = ". Correct it, or list it in `missing`, or name the column in `text` or `drop`"
FREE_TEXT = (
    "Add a column of numbers or of categories that repeat. "
    "Free text must be made numbers first, such as word counts"
)


def read_training(path: Path, text: str, options: ReadOptions) -> tuple[Sample, dict[str, Any]]:
    named = [options.target, options.group, options.weight, *options.drop, *options.keep, *options.text]
    grid = survey(path, text, options, {name for name in named if name and not numerals.is_number(name)})
    if grid.width < 2:
        raise fault(path, grid.first_line, "found only one column. Set `separator`, or `format`")
    names = roles.column_names(grid)
    given = _given_roles(grid, names, options)
    free = [at for at in range(grid.width) if at not in given]
    if not free:
        raise InputError(f"{path}: no column is left as a feature")
    if options.target is None:
        given[roles.default_target(grid, names, free)] = "target"
    target, group, weight = (
        next((at for at in given if given[at] == role), None) for role in ("target", "group", "weight")
    )
    assert target is not None

    candidates = [at for at in range(grid.width) if given.get(at) in (None, "keep", "text")]
    as_text = {at for at in given if given[at] in ("target", "group", "text")}
    read = [at for at in range(grid.width) if given.get(at) != "drop"]
    missing = ["", *(numerals.MISSING[1:] if options.missing is None else options.missing)]
    mark = options.decimal or decimal_mark(grid, set(read) - as_text)
    columns = _columns(grid, {at: names[at] for at in read}, as_text, mark, missing)

    labels = _labels(columns[target])
    _require(columns[target], "this row has no label")
    classes = labels.classes(
        options.positive, f". They are from column {quote(names[target])}; `target` names another"
    )

    features, dropped = {}, {names[at]: "as asked" for at in given if given[at] == "drop"}
    notes: list[str] = []
    advice = FREE_TEXT
    kept = [names[roles.find_column(grid, names, wanted, "keep")] for wanted in options.keep]
    for at in candidates:
        column = columns[at]
        is_id = at not in given and roles.has_id_name(grid, at) and column.series.dtype.kind != "f"
        values = (
            column.numbers(MIXED)
            if at not in as_text and not is_id and column.is_numeric()
            else column.text()
        )
        if at not in given and (reason := roles.why_unused(grid, at, names[at], values, group is not None)):
            dropped[names[at]] = reason
            if roles.could_be_kept(values):
                advice = f"Name {quote(names[at])} in `keep` to use it"
        elif values.dtype == object and names[at] not in kept:
            features[names[at]], remarks = spellings.unified(names[at], values, "name the column in `keep`")
            notes += remarks
        else:
            features[names[at]] = values
    if not features:
        raise InputError(f"{path}: no column is left as a feature. Left out: {_reasons(dropped)}. {advice}")
    groups = None
    if group is not None:
        groups, remarks = _groups(columns[group])
        notes += remarks

    layout = {
        "format": "table",
        "separator": grid.separator,
        "decimal": mark,
        "header": grid.header is not None,
        "first_line": grid.first_line,
        "padding": grid.padding,
        "missing": missing,
        "columns": names,
        "features": list(features),
        "text": [name for name, values in features.items() if values.dtype == object],
        "dropped": dropped,
        "target": names[target],
        "group": None if group is None else names[group],
        "weight": None if weight is None else names[weight],
        "classes": list(classes),
        "label_values": labels.values(classes),
        "notes": notes,
    }
    weights = None if weight is None else _weights(columns[weight])
    X = _frame(features)
    X.attrs[categories.AS_SPELT] = kept
    return Sample(X, labels.positions(classes), groups, weights), layout


def read_by(
    path: Path, text: str, layout: dict[str, Any], options: ReadOptions, scored: bool
) -> tuple[pd.DataFrame, Labels | None, np.ndarray | None]:
    """The features, labels and weights of a later file. If it is `scored`, it must have labels."""
    grid, places = (_by_name if layout["header"] else _by_position)(path, text, layout, options)
    target, weight = layout["target"], layout["weight"] if scored else None
    needed = layout["features"] + [target] * scored
    if absent := [name for name in needed if name not in places]:
        raise fault(path, grid.first_line, f"lacks the training file's column {listing(absent)}")
    if grid.width + grid.padding == 1 and (gaps := np.flatnonzero(np.diff(grid.lines) > 1)).size:
        cause = "in a table of one column, a blank line may be a missing value. Remove it, or write ? on it"
        raise fault(path, grid.lines[gaps[0]] + 1, cause)

    names = {places[name]: name for name in (*layout["features"], target, weight) if name in places}
    text_names = {*layout["text"], target}
    as_text = {at for at, name in names.items() if name in text_names}
    usual = layout["decimal"] if grid.separator == layout["separator"] else None
    mark = options.decimal or usual or decimal_mark(grid, set(names) - as_text)
    columns = {
        column.name: column for column in _columns(grid, names, as_text, mark, layout["missing"]).values()
    }
    features = {
        name: columns[name].text() if name in text_names else columns[name].numbers()
        for name in layout["features"]
    }
    labels = _labels(columns[target]) if target in columns else None
    return _frame(features), labels, _weights(columns[weight]) if weight in columns else None


def describe(layout: dict[str, Any]) -> list[str]:
    separator = {mark: name for name, mark in SEPARATORS.items()}.get(
        layout["separator"], repr(layout["separator"])
    )
    start, text = layout["first_line"], set(layout["text"])
    numeric = [name for name in layout["features"] if name not in text]
    facts = {
        "separator": separator,
        "decimal mark": "comma" if layout["decimal"] == "," else "point",
        "header": f"line {start}" if layout["header"] else f"none; rows start on line {start}",
        "missing": "empty cells" + "".join(f", {quote(marker)}" for marker in layout["missing"][1:]),
        **{role: quote(layout[role]) for role in ("target", "group", "weight") if layout[role]},
        f"numeric columns ({len(numeric):,})": listing(numeric),
        f"text columns ({len(text):,})": listing(layout["text"]),
        "left out": _reasons(layout["dropped"]),
    }
    return [f"{name}: {fact}" for name, fact in facts.items() if fact]


def _reasons(dropped: dict[str, str]) -> str:
    return ", ".join(f"{quote(name)} ({reason})" for name, reason in dropped.items())


def _given_roles(grid: Grid, names: list[str], options: ReadOptions) -> dict[int, str]:
    given: dict[int, str] = {}
    for role in ("drop", "keep", "text", "group", "weight", "target"):
        value = getattr(options, role)
        for wanted in [value] if isinstance(value, str) else value or ():
            at = roles.find_column(grid, names, wanted, role)
            if (given.get(at, role), role) not in (
                (role, role),
                ("keep", "text"),
                ("drop", "group"),
                ("drop", "weight"),
            ):
                raise InputError(
                    f"{grid.path}: column {quote(names[at])} is in both `{given[at]}` and `{role}`"
                )
            given[at] = role
    return given


def _by_name(
    path: Path, text: str, layout: dict[str, Any], options: ReadOptions
) -> tuple[Grid, dict[str, int]]:
    grid = survey(
        path, text, options.model_copy(update={"header": True}), layout["features"], layout["separator"]
    )
    names = roles.column_names(grid)
    places = {name: at for at, name in enumerate(names)}
    known = set(layout["columns"])
    others = {loosely(name): at for name, at in places.items() if name not in known}
    return grid, {name: others[loosely(name)] for name in known if loosely(name) in others} | places


def _by_position(
    path: Path, text: str, layout: dict[str, Any], options: ReadOptions
) -> tuple[Grid, dict[str, int]]:
    """With no header, a file has all the training columns, or all but the target, or the features alone."""
    columns, features = layout["columns"], layout["features"]
    same = layout["separator"] in text or len(features) == 1
    separator = options.separator or (layout["separator"] if same else None)
    grid = survey(path, text, options.model_copy(update={"header": False, "separator": separator}))
    shapes = {
        len(names): names for names in (columns, [c for c in columns if c != layout["target"]], features)
    }
    cells = grid.width + grid.padding
    for width in (cells - layout["padding"], cells, grid.width):
        if width in shapes and width >= grid.width:
            return grid, {name: at for at, name in enumerate(shapes[width])}
    raise fault(path, grid.first_line, f"expected {' or '.join(map(str, shapes))} cells, found {cells}")


def _columns(
    grid: Grid, names: dict[int, str], as_text: set[int], mark: str | None, missing: list[str]
) -> dict[int, Column]:
    every = sorted({*range(grid.width), *names})
    frame = grid.read(every, as_text, mark, missing)
    columns = {at: Column(grid, names.get(at, ""), frame[at], mark, missing) for at in every}
    refuse_asides(list(columns.values()))
    return {at: columns[at] for at in names}


def _frame(features: dict[str, np.ndarray]) -> pd.DataFrame:
    # Left to itself, pandas would give text a dtype that depends on its version and on the values.
    return pd.DataFrame(
        {name: pd.Series(v, dtype=object) if v.dtype == object else v for name, v in features.items()}
    )


def _labels(column: Column) -> Labels:
    cells = column.text()
    cells[pd.isna(cells)] = ""
    return Labels.of(column.grid.path, cells.tolist(), column.grid.lines, column.mark or ".")


def _require(column: Column, cause: str) -> None:
    if (absent := pd.isna(column.text())).any():
        raise column.fault(absent, f"{cause}. If the cell holds a real value, set `missing`")


def _groups(column: Column) -> tuple[np.ndarray, list[str]]:
    """In doubt, as with `007` and `7`, two groups are one: that can leak nothing."""
    _require(column, "this row has no group")
    cells, notes = spellings.unified(column.name, column.text(), "rename them", categories.value)
    return pd.factorize(cells, sort=True)[0], notes


def _weights(column: Column) -> np.ndarray:
    weights = column.numbers()
    if (bad := ~(weights >= 0)).any() or not weights.any():
        raise column.fault(bad, "weights must be numbers of 0 or more, and not all 0")
    return weights
