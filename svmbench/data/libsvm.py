"""LIBSVM text: `label index:value index:value ...`, one row a line."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from svmbench.data.labels import Labels
from svmbench.data.scanner import MAX_INDEX, scan
from svmbench.data.text import fault, quote
from svmbench.errors import InputError

WIDE = 2**16  # past this width, a file that uses under half of its indices is taken to be hashed


def parse(path: Path, text: str, only: Sequence[str] = ()) -> tuple[csr_array, Labels]:
    """The rows, or those with a label in `only`. Column j holds the file's index j, stored zeros included."""
    content = text.encode() + b"\n"
    most_rows, most_values = content.count(b"\n"), content.count(b":")
    indptr, lines = np.zeros(most_rows + 1, np.int64), np.empty(most_rows, np.int64)
    indices, values = np.empty(most_values, np.int64), np.empty(most_values)
    labels, hard = np.empty((2, len(content)), np.uint8)  # pages that are never written cost nothing
    rows, label_bytes, hard_bytes, bad = scan(
        np.frombuffer(content, np.uint8), indptr, lines, indices, values, labels, hard
    )
    if bad >= 0:
        token = re.split(rb"[ \t\n]", content[bad : bad + 200])[0].decode(errors="replace")
        raise fault(path, content.count(b"\n", 0, bad) + 1, _why_not_a_pair(token))
    if not rows:
        raise fault(path, 1, "the file holds only comments")
    indptr, lines = indptr[: rows + 1], lines[:rows]
    indices, values = indices[: indptr[-1]], values[: indptr[-1]]
    if hard_bytes:
        values[np.isnan(values)] = np.fromstring(hard[:hard_bytes].tobytes(), sep="\n")
    X = csr_array((values, indices, indptr), shape=(rows, indices.max(initial=0) + 1))
    _sort_and_check(path, X, lines)
    spellings = labels[: label_bytes - 1].tobytes().decode().split("\n")
    if only:
        kept = np.flatnonzero(np.isin(spellings, only))
        X, spellings, lines = X[kept], [spellings[row] for row in kept], lines[kept]
    return (X, Labels.of(path, spellings, lines))


def _why_not_a_pair(token: str) -> str:
    index, colon, value = token.partition(":")
    if not colon:
        return f"expected index:value, found {quote(token)}. If this file is a table, set `format` to table"
    if not (index.isascii() and index.isdecimal()):
        return f"the index in {quote(token)} is not a whole number of 0 or more"
    if int(index) >= MAX_INDEX:
        return f"the index in {quote(token)} has more than 18 digits"
    hint = "; LIBSVM text takes a decimal point, and spaces between pairs" if "," in value else ""
    return f"the value in {quote(token)} is not a finite number{hint}"


def _sort_and_check(path: Path, X: csr_array, lines: np.ndarray) -> None:
    def refuse(entries: np.ndarray, cause: str) -> None:
        if len(entries):
            row = np.searchsorted(X.indptr, entries[0], side="right") - 1
            raise fault(path, lines[row], f"index {X.indices[entries[0]]} {cause}")

    if not X.has_canonical_format:
        X.sort_indices()
        repeats = np.flatnonzero(np.diff(X.indices) == 0) + 1
        refuse(np.setdiff1d(repeats, X.indptr), "appears twice")
    refuse(np.flatnonzero(np.isinf(X.data)), "has a value too large for a 64-bit float")


def layout_of(path: Path, by_index: csr_array) -> dict[str, Any]:
    """The columns that these training rows fix for every later file."""
    if not by_index.nnz:
        raise InputError(f"{path}: no row has an index:value pair")
    base = min(int(by_index.indices.min()), 1)
    width = int(by_index.indices.max()) + 1 - base
    if width > WIDE and len(used := np.unique(by_index.indices)) < width / 2:
        return {"format": "libsvm", "base": base, "width": len(used), "indices": used.tolist()}
    return {"format": "libsvm", "base": base, "width": width, "indices": None}


def arrange(by_index: csr_array, layout: dict[str, Any]) -> csr_array:
    """The rows in the layout's columns. Values at any other index are left out, and so are zeros."""
    values, indptr, width = by_index.data, by_index.indptr, layout["width"]
    if layout["indices"] is None:
        columns = by_index.indices - layout["base"]
        known = (columns >= 0) & (columns < width)
    else:
        used = np.array(layout["indices"])
        columns = np.searchsorted(used, by_index.indices).clip(max=width - 1)
        known = used[columns] == by_index.indices
    kept = known & (values != 0)
    if not kept.all():
        values, columns = values[kept], columns[kept]
        indptr = indptr - np.searchsorted(np.flatnonzero(~kept), indptr)
    return csr_array(
        (values, columns.astype(np.int32), indptr.astype(np.int32)), shape=(by_index.shape[0], width)
    )
