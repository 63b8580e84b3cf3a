"""Reading a training table as a frame of float64 and text columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from svmbench.data import categories
from svmbench.data.dataset import Layout
from svmbench.data.readers import numerals, roles, spellings
from svmbench.data.readers.asides import refuse_asides
from svmbench.data.readers.columns import Column, decimal_mark
from svmbench.data.readers.document import Document
from svmbench.data.readers.header import tidy
from svmbench.data.readers.options import SEPARATORS, ReadOptions
from svmbench.data.readers.raw_table import RawTable, survey
from svmbench.data.readers.targets import target_layout, targets
from svmbench.data.readers.text import listing, quote
from svmbench.data.sample import Sample
from svmbench.errors import InputError

MIXED = ". Correct it, or list it in `missing`, or name the column in `text` or `drop`"
FREE_TEXT = (
    "Add a column of numbers or of categories that repeat. "
    "Free text must be made numbers first, such as word counts"
)


def read_training(document: Document, options: ReadOptions) -> tuple[Sample, Layout]:
    """The rows of a training table, and its layout."""
    named = [options.target, options.group, options.weight, *options.drop, *options.keep, *options.text]
    expected = {name for name in named if name and not numerals.is_number(name)}
    table = survey(document, options, expected)
    if table.width < 2 and not (options.task == "novelty" and numerals.is_number(table.head[0][0])):
        raise table.top.fault(
            "found only one column" + ("" if document.kind else ". Set `separator`, or `format`")
        )
    names = table.names
    given = roles.assign(table, options)
    place = {role: at for at, role in given.items()}
    target = place.get("target")
    group = place.get("group")
    weight = place.get("weight")

    as_text = {at for at in given if given[at] in ("target", "group", "text")}
    as_text |= set(document.categories) - {weight}
    as_numbers = [at for at in range(table.width) if given.get(at) in (None, "keep", "weight")]
    if target is not None and roles.could_be_quantity(table, target, options.task):
        as_numbers.append(target)
    usual = [marker for marker in numerals.MISSING if marker not in document.literal]
    missing = list(
        dict.fromkeys(["", *(usual if options.missing is None else options.missing), *document.markers])
    )
    mark = options.decimal or decimal_mark(table, as_numbers)
    columns = parse_columns(table, dict(enumerate(names)), as_text, mark, missing)
    for at, listed in document.categories.items():
        if listed and given.get(at) != "drop":
            _refuse_undeclared(columns[at], listed)

    labels = None if target is None else columns[target].labels()
    if options.task is None and target in document.categories:
        options = options.model_copy(update={"task": "classification"})
    target_name = "" if target is None else names[target]
    about_target = target_layout(labels, options, target_name, target in document.numbers)
    notes = about_target["notes"]
    if about_target["task"] == "regression" and not (options.target or document.outputs):
        notes += roles.note_on_default(target_name)

    features = {}
    dropped = {names[at]: document.unused.get(at, "as asked") for at in given if given[at] == "drop"}
    advice = FREE_TEXT
    kept = [names[roles.find_column(table, names, wanted, "keep")] for wanted in options.keep]
    kept += [names[at] for at, values in document.categories.items() if _differ_only_in_form(values)]
    for at in [at for at in range(table.width) if given.get(at) in (None, "keep", "text")]:
        column = columns[at]
        is_id = at not in given and roles.has_id_name(table, at) and column.series.dtype.kind != "f"
        is_numeric = at not in as_text and not is_id and (at in document.numbers or column.is_numeric())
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
        raise InputError(
            f"{table.document.path}: no column is left as a feature. Left out: {_reasons(dropped)}. {advice}"
        )
    groups = None
    if group is not None:
        groups, remarks = _groups(columns[group])
        notes += remarks

    layout = {
        "format": "table",
        "kind": document.kind,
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
        **{role: names[place[role]] if role in place else None for role in ("target", "group", "weight")},
        **about_target,
        "notes": notes,
    }
    weights = None if weight is None else read_weights(columns[weight])
    X = as_frame(features)
    X.attrs[categories.AS_SPELT] = kept
    return Sample(X, targets(labels, layout, len(X)), groups, weights), layout


def describe(layout: Layout) -> list[str]:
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
    if kind := layout.get("kind"):
        as_written = ("separator", "decimal mark", *([] if kind.startswith("workbook") else ["header"]))
        facts = {"format": kind} | {name: fact for name, fact in facts.items() if name not in as_written}
    return [f"{name}: {fact}" for name, fact in facts.items() if fact]


def _reasons(dropped: dict[str, str]) -> str:
    return ", ".join(f"{quote(name)} ({reason})" for name, reason in dropped.items())


def _refuse_undeclared(column: Column, declared: Sequence[str]) -> None:
    cells = column.categorical()
    found = categories.positions(cells.categories, [tidy(value) for value in declared])
    if -1 in found:
        stranger = cells.categories[found.index(-1)]
        raise column.fault(
            cells == stranger, f"{quote(stranger)} is not one of its declared values, {listing(declared)}"
        )


def _differ_only_in_form(declared: Sequence[str]) -> bool:
    return len(set(map(categories.plain, declared))) < len(set(declared))


def parse_columns(
    table: RawTable, names: dict[int, str], as_text: set[int], mark: str | None, missing: list[str]
) -> list[Column]:
    frame = table.parse(as_text, mark, missing)
    columns = [Column(table, names.get(at, ""), series, mark, missing) for at, series in frame.items()]
    refuse_asides(columns)
    return columns


def as_frame(features: Layout) -> pd.DataFrame:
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


def read_weights(column: Column) -> np.ndarray:
    weights = column.numbers()
    if (bad := ~(weights >= 0)).any() or not weights.any():
        raise column.fault(bad, "weights must be numbers of 0 or more, and not all 0")
    return weights
