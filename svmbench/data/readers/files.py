"""Users' files: a training file fixes a layout, and every later file is read by it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from svmbench.data.dataset import Dataset
from svmbench.data.readers import libsvm, numbering
from svmbench.data.readers.document import LaterRows
from svmbench.data.readers.formats import format_of, read_document
from svmbench.data.readers.options import ReadOptions
from svmbench.data.readers.targets import describe_target, target_layout, targets, task_of
from svmbench.data.readers.text import fault, line_at
from svmbench.data.sample import Sample
from svmbench.errors import InputError

Layout = dict[str, Any]
Categories = Mapping[str, Sequence[str]]

BLANK_LINE = re.compile(rb"^[ \t]*\n(?=\s*\S)", re.MULTILINE)


@dataclass(frozen=True)
class FileToPredict:
    """The rows of a file to predict, and what its user should be told."""

    X: Any
    y: np.ndarray | None  # as in training, if every row has one of its classes or, in a regression, a number
    note: str | None = None  # why the file's labels cannot be scored
    remarks: Sequence[str] = ()  # on values that the model cannot use
    copied: Mapping[str, np.ndarray] = field(default_factory=dict)  # columns of text, as the file spells them


def read_dataset(name: str, paths: Sequence[Path], options: ReadOptions, only: Sequence[str] = ()) -> Dataset:
    """Read a training file and, if there is a second path, a test file. `only` keeps some LIBSVM classes."""
    document = read_document(paths[0], options)
    settled = document.applied_to(options)
    if (settled.format or format_of(document)) == "table":
        from svmbench.data.readers import tables  # pandas is slow to import

        train, layout = tables.read_training(document, settled)
    else:
        train, layout = _read_libsvm(paths[0], document.content, options, only)
    layout["encoding"] = options.encoding
    test = None
    if len(paths) > 1:
        X, labels, weights, remarks, _ = _read_by(paths[1], layout, options, scored=True, only=only)
        known = {column: train.X[column].dropna().unique().tolist() for column in layout.get("text", ())}
        layout["notes"] += [*remarks, *_new_categories(paths[1], X, known)]
        test = Sample(X, targets(labels, layout, X.shape[0]), weights=weights)
    scale: Any = "standard" if layout["format"] == "table" else "none"
    return Dataset(name, train, test, tuple(layout["classes"]), scale, layout, task=layout["task"])


def read_like(
    path: Path, layout: Layout, known: Categories | None = None, copy: Sequence[str] = (), **overrides: Any
) -> FileToPredict:
    """Read a file to predict.

    `known` holds the model's categories, by column, and `copy` names columns to give back as they are spelt.
    `overrides` may give the file's `encoding`, `separator`, `decimal`, `skip` and `sheet`.
    """
    given = {name: value for name, value in overrides.items() if value is not None}
    options = ReadOptions(**{"encoding": layout["encoding"]} | given)
    X, labels, _, remarks, copied = _read_by(Path(path), layout, options, scored=False, copy=copy)
    rows = FileToPredict(X, None, remarks=remarks + _new_categories(path, X, known), copied=copied)
    if labels is None or labels.spellings == [""] or task_of(layout) == "novelty":
        return rows
    try:
        return replace(rows, y=targets(labels, layout, X.shape[0]))
    except InputError as error:  # files to predict often carry placeholders for labels
        return replace(rows, note=str(error))


def feature_names(layout: Layout) -> list[str]:
    if layout["format"] == "table":
        return list(layout["features"])
    base = layout.get("base", 1)
    return [f"x{index}" for index in layout.get("indices") or range(base, base + layout["width"])]


def describe(layout: Layout) -> list[str]:
    """How the training file was read, as lines to print."""
    if layout["format"] == "array":
        return [f"features: {layout['width']:,}"]
    if layout["format"] == "table":
        from svmbench.data.readers import tables

        lines = tables.describe(layout)
    else:
        kind = "the indices in use" if layout["indices"] else f"indices from {layout['base']}"
        lines = ["format: LIBSVM", f"features: {layout['width']:,} ({kind})"]
    return [*lines, describe_target(layout), *layout.get("notes", ())]


def describe_briefly(layout: Layout) -> str:
    """`describe` on one line, for one of many files."""
    wordy = ("separator:", "decimal mark:", "missing:", "header: line")
    facts = (line for line in describe(layout) if not line.startswith(wordy))
    return "; ".join(re.sub(r"^(\w+ columns) \((.+?)\): .*", r"\1: \2", fact) for fact in facts)


def _read_libsvm(
    path: Path, content: bytes, options: ReadOptions, only: Sequence[str]
) -> tuple[Sample, Layout]:
    if unused := options.for_tables():
        raise InputError(
            f"{path}: `{unused[0]}` is for tables, and this file reads as LIBSVM text. "
            "If it is a table, set `format` to table"
        )
    pairs, labels = libsvm.parse(path, content, only)
    numbering.refuse_kernel_matrix(path, pairs)
    target = target_layout(labels, options)
    layout = libsvm.layout_of(path, pairs) | {"common": numbering.common_indices(pairs)} | target
    return Sample(libsvm.arrange(pairs, layout), targets(labels, layout, len(pairs.lines))), layout


def _read_by(
    path: Path,
    layout: Layout,
    options: ReadOptions,
    scored: bool,
    only: Sequence[str] = (),
    copy: Sequence[str] = (),
) -> LaterRows:
    document = read_document(path, options)
    if layout["format"] == "table":
        from svmbench.data.readers import later_tables

        return later_tables.read_by(document, layout, document.applied_to(options), scored, copy)
    if document.kind:
        raise InputError(f"{path}: this is a table ({document.kind}), and the training file was LIBSVM text")
    if copy:
        raise InputError(f"{path}: `--copy` names a column of a table, and this model reads LIBSVM text")
    content = document.content
    pairs, labels = libsvm.parse(path, content, only)
    if not len(pairs.indices) and (row := next((s for s in labels.spellings if re.search("[,;]", s)), None)):
        raise labels.fault(row, "this looks like a table, and the training file was LIBSVM text")
    if not scored and "" in labels.spellings and (blank := BLANK_LINE.search(content)):
        cause = "among rows with no label, a blank line may be a row of zeros. Remove it, or write 1:0 on it"
        raise fault(path, line_at(content, blank.start()), cause)
    numbering.refuse_another_base(path, pairs, layout)
    X = libsvm.arrange(pairs, layout)
    return LaterRows(X, labels, None, numbering.ignored_values(path, pairs, X.nnz), {})


def _new_categories(path: Path, X: Any, known: Categories | None) -> list[str]:
    if not known:
        return []
    from svmbench.data.readers import spellings  # pandas is slow to import

    return spellings.new_categories(path, X, known)
