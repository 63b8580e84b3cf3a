"""Users' files: a training file fixes a layout, and every later file is read by it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from svmbench.data.dataset import Dataset, Layout
from svmbench.data.readers import libsvm, numbering
from svmbench.data.readers.document import Categories, Document, LaterRows
from svmbench.data.readers.formats import format_of, read_document
from svmbench.data.readers.options import FOR_TABLES, ReadOptions
from svmbench.data.readers.targets import target_layout, targets, task_of
from svmbench.data.readers.text import fault, line_at, listing
from svmbench.data.sample import Sample
from svmbench.errors import InputError

BLANK_LINE = re.compile(rb"^[ \t]*\n(?=\s*\S)", re.MULTILINE)


def read_dataset(name: str, paths: Sequence[Path], options: ReadOptions) -> Dataset:
    """Read a training file and, if there is a second path, a test file."""
    document = read_document(paths[0], options)
    if document.kind or (options.format or format_of(document)) == "table":
        from svmbench.data.readers import tables  # pandas is slow to import

        train, layout = tables.read_training(document, document.applied_to(options))
    else:
        train, layout = _read_libsvm(document, options)
    layout["encoding"] = options.encoding
    test = None
    if len(paths) > 1:
        known = {column: train.X[column].dropna().unique().tolist() for column in layout.get("text", ())}
        rows = _read_by(paths[1], layout, options, known, scored=True)
        layout["notes"] += rows.remarks
        test = Sample(rows.X, targets(rows.labels, layout, rows.X.shape[0]), weights=rows.weights)
    scale: Any = "standard" if layout["format"] == "table" else "none"
    return Dataset(name, train, test, tuple(layout["classes"]), scale, layout, task=layout["task"])


def read_like(
    path: Path, layout: Layout, known: Categories | None = None, copy: Sequence[str] = (), **overrides: Any
) -> LaterRows:
    """Read a file to predict.

    `known` holds the model's categories, by column, and `copy` names columns to give back as they are spelt.
    `overrides` may give the file's `encoding`, `separator`, `decimal`, `skip` and `sheet`.
    """
    given = {name: value for name, value in overrides.items() if value is not None}
    options = ReadOptions(**{"encoding": layout["encoding"]} | given)
    rows = _read_by(Path(path), layout, options, known or {}, scored=False, copy=copy)
    if rows.labels is None or rows.labels.spellings == [""] or task_of(layout) == "novelty":
        return rows
    try:
        return replace(rows, y=targets(rows.labels, layout, rows.X.shape[0]))
    except InputError as error:  # files to predict often carry placeholders for labels
        return replace(rows, note=str(error))


def feature_names(layout: Layout) -> list[str]:
    if layout["format"] == "table":
        return list(layout["features"])
    base = layout.get("base", 1)
    return [f"x{index}" for index in layout.get("indices") or range(base, base + layout["width"])]


def describe(layout: Layout) -> list[str]:
    """How the training file was read, as lines to print."""
    if layout["format"] == "table":
        from svmbench.data.readers import tables

        lines = tables.describe(layout)
    else:
        kind = "the indices in use" if layout["indices"] else f"indices from {layout['base']}"
        lines = ["format: LIBSVM", f"features: {layout['width']:,} ({kind})"]
    classes = layout["classes"]
    positive = f" (positive: {listing(classes[1:])})" if len(classes) == 2 else ""
    lines.append(f"classes: {listing(classes)}{positive}" if classes else f"task: {task_of(layout)}")
    return [*lines, *layout.get("notes", ())]


def describe_briefly(layout: Layout) -> str:
    """`describe` on one line, for one of many files."""
    wordy = ("separator:", "decimal mark:", "missing:", "header: line")
    facts = (line for line in describe(layout) if not line.startswith(wordy))
    return "; ".join(re.sub(r"^(\w+ columns) \((.+?)\): .*", r"\1: \2", fact) for fact in facts)


def _read_libsvm(document: Document, options: ReadOptions) -> tuple[Sample, Layout]:
    path = document.path
    if unused := [name for name in FOR_TABLES if getattr(options, name) not in (None, ())]:
        raise InputError(
            f"{path}: `{unused[0]}` is for tables, and this file reads as LIBSVM text. "
            "If it is a table, set `format` to table"
        )
    pairs, labels = libsvm.parse(path, document.content)
    numbering.refuse_kernel_matrix(pairs)
    target = target_layout(labels, options)
    layout = libsvm.layout_of(pairs) | {"common": numbering.common_indices(pairs)} | target
    return Sample(libsvm.arrange(pairs, layout), targets(labels, layout, len(pairs.lines))), layout


def _read_by(
    path: Path,
    layout: Layout,
    options: ReadOptions,
    known: Categories,
    scored: bool,
    copy: Sequence[str] = (),
) -> LaterRows:
    document = read_document(path, options)
    if layout["format"] == "table":
        from svmbench.data.readers import later_tables

        return later_tables.read_by(document, layout, document.applied_to(options), known, scored, copy)
    if document.kind:
        raise InputError(f"{path}: this is a table ({document.kind}), and the training file was LIBSVM text")
    if copy:
        raise InputError(f"{path}: `--copy` names a column of a table, and this model reads LIBSVM text")
    content = document.content
    pairs, labels = libsvm.parse(path, content)
    if not len(pairs.indices) and (row := next((s for s in labels.spellings if re.search("[,;]", s)), None)):
        raise labels.fault(row, "this looks like a table, and the training file was LIBSVM text")
    if not scored and "" in labels.spellings and (blank := BLANK_LINE.search(content)):
        cause = "among rows with no label, a blank line may be a row of zeros. Remove it, or write 1:0 on it"
        raise fault(path, line_at(content, blank.start()), cause)
    numbering.refuse_another_base(pairs, layout)
    X = libsvm.arrange(pairs, layout)
    return LaterRows(X, labels, numbering.ignored_values(pairs, X.nnz))
