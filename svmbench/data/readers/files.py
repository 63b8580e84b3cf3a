"""Users' files: a training file fixes a layout, and every later file is read by it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from svmbench.data.dataset import Dataset
from svmbench.data.readers import libsvm, numbering
from svmbench.data.readers.labels import Labels
from svmbench.data.readers.options import ReadOptions
from svmbench.data.readers.targets import describe_target, target_layout, targets, task_of
from svmbench.data.readers.text import OPENERS, fault, line_at, read_utf8
from svmbench.data.sample import Sample
from svmbench.errors import InputError

Layout = dict[str, Any]
Categories = Mapping[str, Sequence[str]]

FIRST_PAIR = re.compile(r"^[ \t]*([^\s#]\S*[ \t]+)?(qid:\S+[ \t]+)?-?\d+:", re.MULTILINE)
BLANK_LINE = re.compile(rb"^[ \t]*\n(?=\s*\S)", re.MULTILINE)
ONLY_PAIRS = re.compile(r"\s*[^\s,;]+( +\w+:[^\s,;:]+)+ *$", re.MULTILINE)


@dataclass(frozen=True)
class FileToPredict:
    """The rows of a file to predict, and what its user should be told."""

    X: Any
    y: np.ndarray | None  # as in training, if every row has one of its classes or, in a regression, a number
    note: str | None = None  # why the file's labels cannot be scored
    remarks: Sequence[str] = ()  # on values that the model cannot use


def read_dataset(name: str, paths: Sequence[Path], options: ReadOptions, only: Sequence[str] = ()) -> Dataset:
    """Read a training file and, if there is a second path, a test file. `only` keeps some LIBSVM classes."""
    content = read_utf8(paths[0], options.encoding)
    if (options.format or _format_of(paths[0], content)) == "table":
        from svmbench.data.readers import tables  # pandas is slow to import

        train, layout = tables.read_training(paths[0], content, options)
    else:
        train, layout = _read_libsvm(paths[0], content, options, only)
    layout["encoding"] = options.encoding
    test = None
    if len(paths) > 1:
        X, labels, weights, remarks = _read_by(paths[1], layout, options, scored=True, only=only)
        known = {column: train.X[column].dropna().unique().tolist() for column in layout.get("text", ())}
        layout["notes"] = [*layout.get("notes", ()), *remarks, *_new_categories(paths[1], X, known)]
        test = Sample(X, targets(labels, layout, X.shape[0]), weights=weights)
    scale: Any = "standard" if layout["format"] == "table" else "none"
    return Dataset(name, train, test, tuple(layout["classes"]), scale, layout, task=layout["task"])


def read_like(path: Path, layout: Layout, known: Categories | None = None, **overrides: Any) -> FileToPredict:
    """Read a file to predict.

    `known` holds the model's categories, by column.
    `overrides` may give the file's `encoding`, `separator`, `decimal` and `skip`.
    """
    given = {name: value for name, value in overrides.items() if value is not None}
    options = ReadOptions(**{"encoding": layout["encoding"]} | given)
    X, labels, _, remarks = _read_by(Path(path), layout, options, scored=False)
    remarks += _new_categories(path, X, known)
    if labels is None or labels.spellings == [""] or task_of(layout) == "novelty":
        return FileToPredict(X, None, remarks=remarks)
    try:
        return FileToPredict(X, targets(labels, layout, X.shape[0]), remarks=remarks)
    except InputError as error:  # files to predict often carry placeholders for labels
        return FileToPredict(X, None, str(error), remarks)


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


def _format_of(path: Path, content: bytes) -> str:
    suffix = Path(path.stem if path.suffix.lower() in OPENERS else path.name).suffix.lower()
    head = content[:100_000].decode(errors="ignore")
    if suffix in (".csv", ".tsv"):
        return "libsvm" if ONLY_PAIRS.match(head) else "table"
    # A doubtful file goes to the LIBSVM reader, which refuses a table. The table reader would accept
    # LIBSVM text, and take its pairs for categories.
    return "libsvm" if suffix in (".svm", ".libsvm", ".svmlight") or FIRST_PAIR.search(head) else "table"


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
    path: Path, layout: Layout, options: ReadOptions, scored: bool, only: Sequence[str] = ()
) -> tuple[Any, Labels | None, np.ndarray | None, list[str]]:
    """The features, labels and weights of a later file, and remarks on it."""
    content = read_utf8(path, options.encoding)
    if layout["format"] == "table":
        from svmbench.data.readers import tables

        return tables.read_by(path, content, layout, options, scored)
    pairs, labels = libsvm.parse(path, content, only)
    if not len(pairs.indices) and (row := next((s for s in labels.spellings if re.search("[,;]", s)), None)):
        raise labels.fault(row, "this looks like a table, and the training file was LIBSVM text")
    if not scored and "" in labels.spellings and (blank := BLANK_LINE.search(content)):
        cause = "among rows with no label, a blank line may be a row of zeros. Remove it, or write 1:0 on it"
        raise fault(path, line_at(content, blank.start()), cause)
    numbering.refuse_another_base(path, pairs, layout)
    X = libsvm.arrange(pairs, layout)
    return X, labels, None, numbering.ignored_values(path, pairs, X.nnz)


def _new_categories(path: Path, X: Any, known: Categories | None) -> list[str]:
    if not known:
        return []
    from svmbench.data.readers import spellings  # pandas is slow to import

    return spellings.new_categories(path, X, known)
