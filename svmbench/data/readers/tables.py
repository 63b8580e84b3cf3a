"""Reading CSV and its relatives as a frame of float64 and text columns, for training and for later files."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from svmbench.data import categories
from svmbench.data.readers import numerals, roles, spellings
from svmbench.data.readers.asides import refuse_asides
from svmbench.data.readers.columns import Column, decimal_mark
from svmbench.data.readers.header import loosely
from svmbench.data.readers.labels import Labels
from svmbench.data.readers.options import SEPARATORS, ReadOptions
from svmbench.data.readers.raw_table import RawTable, survey
from svmbench.data.readers.targets import target_layout, targets, task_of
from svmbench.data.readers.text import fault, listing, quote
from svmbench.data.sample import Sample
from svmbench.errors import InputError

COMPATIBLE = (("keep", "text"), ("drop", "group"), ("drop", "weight"))  # roles that one column may share
MIXED = ". Correct it, or list it in `missing`, or name the column in `text` or `drop`"
FREE_TEXT = (
    "Add a column of numbers or of categories that repeat. "
    "Free text must be made numbers first, such as word counts"
)


def read_training(path: Path, content: bytes, options: ReadOptions) -> tuple[Sample, dict[str, Any]]:
    """The rows of a training table, and its layout."""
    named = [options.target, options.group, options.weight, *options.drop, *options.keep, *options.text]
    table = survey(path, content, options, {name for name in named if name and not numerals.is_number(name)})
    if table.width < 2 and not (options.task == "novelty" and numerals.is_number(table.head[0][0])):
        raise table.fault("found only one column. Set `separator`, or `format`")
    names = roles.column_names(table)
    given = _given_roles(table, names, options)
    free = [at for at in range(table.width) if at not in given]
    if not free:
        raise InputError(f"{path}: no column is left as a feature")
    if options.target is None and (at := roles.default_target(table, names, free, options.task)) is not None:
        given[at] = "target"
    place = {role: at for at, role in given.items()}
    target = place.get("target")
    group = place.get("group")
    weight = place.get("weight")

    candidates = [at for at in range(table.width) if given.get(at) in (None, "keep", "text")]
    as_text = {at for at in given if given[at] in ("target", "group", "text")}
    as_numbers = [at for at in range(table.width) if given.get(at) in (None, "keep", "weight")]
    if target is not None and roles.could_be_quantity(table, target, options.task):
        as_numbers.append(target)
    missing = ["", *(numerals.MISSING[1:] if options.missing is None else options.missing)]
    mark = options.decimal or decimal_mark(table, as_numbers)
    columns = _columns(table, dict(enumerate(names)), as_text, mark, missing)

    labels = None if target is None else columns[target].labels()
    about_target = target_layout(labels, options, "" if target is None else names[target])

    features = {}
    dropped = {names[at]: "as asked" for at in given if given[at] == "drop"}
    notes = about_target["notes"]
    if about_target["task"] == "regression" and options.target is None and target is not None:
        notes += roles.note_on_default(names[target])
    advice = FREE_TEXT
    kept = [names[roles.find_column(table, names, wanted, "keep")] for wanted in options.keep]
    for at in candidates:
        column = columns[at]
        is_id = at not in given and roles.has_id_name(table, at) and column.series.dtype.kind != "f"
        is_numeric = at not in as_text and not is_id and column.is_numeric()
        values = column.numbers(MIXED) if is_numeric else column.text()
        if at not in given and (reason := roles.why_unused(table, at, names[at], values, group is not None)):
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
        "separator": table.separator,
        "decimal": mark,
        "header": table.has_header,
        "first_line": table.top.line,
        "padding": table.padding,
        "missing": missing,
        "columns": names,
        "features": list(features),
        "text": [name for name, values in features.items() if values.dtype == object],
        "dropped": dropped,
        "target": None if target is None else names[target],
        "group": None if group is None else names[group],
        "weight": None if weight is None else names[weight],
        **about_target,
        "notes": notes,
    }
    weights = None if weight is None else _weights(columns[weight])
    X = _frame(features)
    X.attrs[categories.AS_SPELT] = kept
    return Sample(X, targets(labels, layout, len(X)), groups, weights), layout


def read_by(
    path: Path, content: bytes, layout: dict[str, Any], options: ReadOptions, scored: bool
) -> tuple[pd.DataFrame, Labels | None, np.ndarray | None, list[str]]:
    """The features, labels and weights of a later file, and remarks on it.

    A `scored` file is a test file, which must have labels. In any other, text is categorical, for speed.
    """
    table, places = (_by_name if layout["header"] else _by_position)(path, content, layout, options)
    target = None if task_of(layout) == "novelty" else layout["target"]
    weight = layout["weight"] if scored else None
    needed = layout["features"] + ([target] if scored and target else [])
    if absent := [name for name in needed if name not in places]:
        raise table.fault(f"lacks the training file's column {listing(absent)}")
    if table.width + table.padding == 1 and (line := _blank_line(table)):
        cause = "in a table of one column, a blank line may be a missing value. Remove it, or write ? on it"
        raise fault(path, line, cause)

    names = {places[name]: name for name in (*layout["features"], target, weight) if name in places}
    text_names = {*layout["text"], target}
    as_text = {at for at, name in names.items() if name in text_names}
    usual = layout["decimal"] if table.separator == layout["separator"] else None
    quantity = target if task_of(layout) == "regression" else None
    numeric = [at for at, name in names.items() if at not in as_text or name == quantity]
    mark = options.decimal or usual or decimal_mark(table, numeric)
    columns = {column.name: column for column in _columns(table, names, as_text, mark, layout["missing"])}
    spelt = Column.text if scored else Column.categorical
    X = _frame(
        {n: spelt(columns[n]) if n in text_names else columns[n].numbers() for n in layout["features"]}
    )
    labels = columns[target].labels() if target in columns else None
    weights = _weights(columns[weight]) if weight in columns else None
    return X, labels, weights, spellings.empty_columns(path, X)


def describe(layout: dict[str, Any]) -> list[str]:
    named = {mark: name for name, mark in SEPARATORS.items()}
    start = layout["first_line"]
    text = set(layout["text"])
    numeric = [name for name in layout["features"] if name not in text]
    facts = {
        "separator": named.get(layout["separator"], repr(layout["separator"])),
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


def _given_roles(table: RawTable, names: list[str], options: ReadOptions) -> dict[int, str]:
    given: dict[int, str] = {}
    for role in ("drop", "keep", "text", "group", "weight", "target"):
        value = getattr(options, role)
        for wanted in [value] if isinstance(value, str) else value or ():
            at = roles.find_column(table, names, wanted, role)
            if (earlier := given.get(at, role)) != role and (earlier, role) not in COMPATIBLE:
                cause = f"column {quote(names[at])} is in both `{earlier}` and `{role}`"
                raise InputError(f"{table.path}: {cause}")
            given[at] = role
    return given


def _by_name(
    path: Path, content: bytes, layout: dict[str, Any], options: ReadOptions
) -> tuple[RawTable, dict[str, int]]:
    options = options.model_copy(update={"header": True})
    table = survey(path, content, options, layout["features"], layout["separator"])
    names = roles.column_names(table)
    places = {name: at for at, name in enumerate(names)}
    known = set(layout["columns"])
    others = {loosely(name): at for name, at in places.items() if name not in known}
    return table, {name: others[loosely(name)] for name in known if loosely(name) in others} | places


def _by_position(
    path: Path, content: bytes, layout: dict[str, Any], options: ReadOptions
) -> tuple[RawTable, dict[str, int]]:
    """With no header, a file has all the training columns, or all but the target, or the features alone."""
    columns = layout["columns"]
    features = layout["features"]
    same = layout["separator"].encode() in content or len(features) == 1
    separator = options.separator or (layout["separator"] if same else None)
    table = survey(path, content, options.model_copy(update={"header": False, "separator": separator}))
    unlabelled = [name for name in columns if name != layout["target"]]
    shapes = {len(names): names for names in (columns, unlabelled, features)}
    cells = table.width + table.padding
    for width in (cells - layout["padding"], cells, table.width):
        if width in shapes and width >= table.width:
            return table, {name: at for at, name in enumerate(shapes[width])}
    raise table.fault(f"expected {' or '.join(map(str, shapes))} cells, found {cells}")


def _blank_line(table: RawTable) -> int | None:
    """The first line that was skipped between two rows."""
    return next((row.line + 1 for row, after in pairwise(table.rows()) if after.line > row.line + 1), None)


def _columns(
    table: RawTable, names: dict[int, str], as_text: set[int], mark: str | None, missing: list[str]
) -> list[Column]:
    frame = table.parse(as_text, mark, missing)
    columns = [Column(table, names.get(at, ""), series, mark, missing) for at, series in frame.items()]
    refuse_asides(columns)
    return columns


def _frame(features: dict[str, Any]) -> pd.DataFrame:
    # Left to itself, pandas would give text a dtype that depends on its version and on the values.
    typed = {name: pd.Series(v, dtype=object) if v.dtype == object else v for name, v in features.items()}
    return pd.DataFrame(typed)


def _groups(column: Column) -> tuple[np.ndarray, list[str]]:
    """Spellings that might be one group, such as `007` and `7`, are merged, since merging cannot leak."""
    if column.blank.any():
        raise column.fault(
            column.blank, "this row has no group. If the cell holds a real value, set `missing`"
        )
    cells, notes = spellings.unified(column.name, column.text(), "rename them", categories.value)
    return pd.factorize(cells, sort=True)[0], notes


def _weights(column: Column) -> np.ndarray:
    weights = column.numbers()
    if (bad := ~(weights >= 0)).any() or not weights.any():
        raise column.fault(bad, "weights must be numbers of 0 or more, and not all 0")
    return weights
