"""Reading a test file, or a file to predict, as its training table was read."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmbench.data.dataset import Layout
from svmbench.data.readers import roles, spellings
from svmbench.data.readers.columns import Column, decimal_mark
from svmbench.data.readers.document import AS_STORED, Categories, Document, LaterRows
from svmbench.data.readers.header import loosely
from svmbench.data.readers.options import ReadOptions
from svmbench.data.readers.raw_table import RawTable, survey
from svmbench.data.readers.tables import as_frame, parse_columns, read_weights
from svmbench.data.readers.targets import task_of
from svmbench.data.readers.text import fault, line_at, listing

NULL_ROW = "<row of nulls>"  # a missing value, which keeps its row from being skipped as empty


def read_by(
    document: Document,
    layout: Layout,
    options: ReadOptions,
    known: Categories,
    scored: bool,
    copy: Sequence[str],
) -> LaterRows:
    """A `scored` file is a test file, which must have labels. In others, text is categorical, for speed."""
    if document.kind == "Parquet" and not scored:  # a row of nulls must get a prediction too
        content = re.sub(rb"\n(?=,*\n)", f"\n{NULL_ROW}".encode(), document.content)
        document = replace(document, content=content, markers=[NULL_ROW])
    table, places = (_by_name if layout["header"] else _by_position)(document, layout, options)
    target = None if task_of(layout) == "novelty" else layout["target"]
    weight = layout["weight"] if scored else None
    needed = layout["features"] + ([target] if scored and target else [])
    if absent := [name for name in needed if name not in places]:
        raise table.top.fault(f"lacks the training file's column {listing(absent)}")
    if table.width + table.padding == 1 and "skip" not in document.settled and table.gaps:
        _refuse_blank_rows(table)

    names = {places[name]: name for name in (*layout["features"], target, weight) if name in places}
    text_names = {*layout["text"], target}
    as_text = {at for at, name in names.items() if name in text_names}
    usual = layout["decimal"] if table.separator == layout["separator"] and not document.kind else None
    quantity = target if task_of(layout) == "regression" else None
    numeric = [at for at, name in names.items() if at not in as_text or name == quantity]
    mark = options.decimal or usual or decimal_mark(table, numeric)
    missing = [*layout["missing"], *document.markers]
    columns = {column.name: column for column in parse_columns(table, names, as_text, mark, missing)}
    spelt = Column.text if scored else Column.categorical
    X = as_frame(
        {n: spelt(columns[n]) if n in text_names else columns[n].numbers() for n in layout["features"]}
    )
    labels = columns[target].labels() if target in columns else None
    weights = read_weights(columns[weight]) if weight in columns else None
    copied = _copied(table, places, copy) if copy else {}
    return LaterRows(X, labels, spellings.remarks(document.path, X, known), weights, copied)


def _refuse_blank_rows(table: RawTable) -> None:
    """Blank lines after the last row do no harm."""
    start, end = table.gaps[0]
    if any(table.rows(end)):
        cause = "in a table of one column, a blank line may be a missing value. Remove it, or write ? on it"
        raise fault(table.document.path, line_at(table.document.content, start), cause)


def _copied(table: RawTable, places: dict[str, int], wanted: Sequence[str]) -> dict[str, np.ndarray]:
    """The cells of some columns as the file spells them, under the file's names for them."""
    names = table.names if table.has_header else list(places)
    wanted = [part.strip() for name in wanted for part in ([name] if name in names else name.split(","))]
    chosen = [roles.find_column(table, names, name, "--copy") for name in wanted]
    frame = table.parse(chosen, None, missing=())
    copied = {}
    for at in chosen:
        codes, cells = frame[at].factorize()
        if table.document.kind:
            cells = ["" if cell == NULL_ROW else cell.translate(AS_STORED) for cell in cells]
        copied[names[at]] = np.array([*cells, ""], object)[codes]
    return copied


def _by_name(document: Document, layout: Layout, options: ReadOptions) -> tuple[RawTable, dict[str, int]]:
    options = options.model_copy(update={"header": True})
    table = survey(document, options, layout["features"], layout["separator"])
    places = {name: at for at, name in enumerate(table.names)}
    known = set(layout["columns"])
    others = {loosely(name): at for name, at in places.items() if name not in known}
    return table, {name: others[loosely(name)] for name in known if loosely(name) in others} | places


def _by_position(document: Document, layout: Layout, options: ReadOptions) -> tuple[RawTable, dict[str, int]]:
    """With no header, a file has all the training columns, or all but the target, or the features alone."""
    columns = layout["columns"]
    features = layout["features"]
    same = layout["separator"].encode() in document.content or len(features) == 1
    separator = options.separator or (layout["separator"] if same else None)
    options = options.model_copy(update={"header": "header" in document.settled, "separator": separator})
    table = survey(document, options)
    unlabelled = [name for name in columns if name != layout["target"]]
    shapes = {len(names): names for names in (columns, unlabelled, features)}
    cells = table.width + table.padding
    for width in (cells - layout["padding"], cells, table.width):
        if width in shapes and width >= table.width:
            return table, {name: at for at, name in enumerate(shapes[width])}
    raise table.top.fault(f"expected {' or '.join(map(str, shapes))} cells, found {cells}")
