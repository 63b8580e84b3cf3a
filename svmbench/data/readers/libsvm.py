"""LIBSVM text: `label index:value index:value ...`, one row a line."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from svmbench.data.dataset import Layout
from svmbench.data.readers.labels import Labels
from svmbench.data.readers.scanner import MAX_INDEX, scan
from svmbench.data.readers.text import fault, line_at, quote
from svmbench.errors import InputError

# Past this width, a file that uses under half of its indices is taken to be hashed.
# It is a round number, below which unused columns cost a weight vector at most half a megabyte.
WIDE = 2**16


class Pairs(NamedTuple):
    """A file's rows, laid out as in a CSR array. Stored zeros are included."""

    path: Path
    values: np.ndarray
    indices: np.ndarray  # unsigned, since hashes take all 64 bits
    indptr: np.ndarray
    lines: np.ndarray

    def row(self, at: int) -> dict[int, float]:
        entries = slice(self.indptr[at], self.indptr[at + 1])
        return dict(zip(self.indices[entries].tolist(), self.values[entries].tolist(), strict=True))

    def fault(self, cause: str, entry: int | None = None) -> InputError:
        """An error at the line of an entry, or else at the first row."""
        row = 0 if entry is None else np.searchsorted(self.indptr, entry, side="right") - 1
        return fault(self.path, self.lines[row], cause)


def parse(path: Path, content: bytes) -> tuple[Pairs, Labels]:
    """The rows, each in order of index."""
    lines = np.empty(content.count(b"\n"), np.int64)
    indptr = np.zeros(len(lines) + 1, np.int64)
    values = np.empty(content.count(b":"))
    indices = np.empty(len(values), np.uint64)
    labels = np.empty(len(content), np.uint8)  # pages that are never written cost nothing
    hard = np.empty_like(labels)
    rows, label_bytes, hard_bytes, bad = scan(
        np.frombuffer(content, np.uint8), indptr, lines, indices, values, labels, hard
    )
    if bad >= 0:
        token = re.split(rb"[ \t\n]", content[bad : bad + 200])[0].decode(errors="replace")
        raise fault(path, line_at(content, bad), _why_not_a_pair(token))
    if not rows:
        raise fault(path, 1, "the file holds only comments")
    values = values[: indptr[rows]]
    if hard_bytes:
        values[np.isnan(values)] = np.fromstring(hard[:hard_bytes].tobytes(), sep="\n")
    pairs = _sorted(Pairs(path, values, indices[: len(values)], indptr[: rows + 1], lines[:rows]))
    spellings = labels[: label_bytes - 1].tobytes().decode().split("\n")
    positions = {spelling: at for at, spelling in enumerate(dict.fromkeys(spellings))}
    codes = np.fromiter(map(positions.__getitem__, spellings), np.int64, len(spellings))
    return pairs, Labels(path, list(positions), codes, pairs.lines.item)


def _why_not_a_pair(token: str) -> str:
    index, colon, value = token.partition(":")
    if not colon:
        return f"expected index:value, found {quote(token)}. If this file is a table, set `format` to table"
    if not (index.isascii() and index.isdecimal()):
        return f"the index in {quote(token)} is not a whole number of 0 or more"
    if int(index) > MAX_INDEX:
        return f"the index in {quote(token)} does not fit in 64 bits"
    hint = "; LIBSVM text takes a decimal point, and spaces between pairs" if "," in value else ""
    return f"the value in {quote(token)} is not a finite number{hint}"


def _sorted(pairs: Pairs) -> Pairs:
    def refuse(entries: np.ndarray, cause: str) -> None:
        if len(entries):
            raise pairs.fault(f"index {pairs.indices[entries[0]]} {cause}", entries[0])

    def out_of_order() -> np.ndarray:
        return np.setdiff1d(np.flatnonzero(pairs.indices[1:] <= pairs.indices[:-1]) + 1, pairs.indptr)

    if len(out_of_order()):
        rows = np.repeat(pairs.lines, np.diff(pairs.indptr))
        order = np.lexsort((pairs.indices, rows))
        pairs = pairs._replace(values=pairs.values[order], indices=pairs.indices[order])
        refuse(out_of_order(), "appears twice")
    refuse(np.flatnonzero(np.isinf(pairs.values)), "has a value too large for a 64-bit float")
    return pairs


def layout_of(pairs: Pairs) -> Layout:
    """The columns that these training rows fix for every later file."""
    if not len(pairs.indices):
        raise InputError(f"{pairs.path}: no row has an index:value pair")
    base = min(int(pairs.indices.min()), 1)
    width = int(pairs.indices.max()) + 1 - base
    if width > WIDE and len(used := np.unique(pairs.indices)) < width / 2:
        return {"format": "libsvm", "base": base, "width": len(used), "indices": used.tolist()}
    return {"format": "libsvm", "base": base, "width": width, "indices": None}


def arrange(pairs: Pairs, layout: Layout) -> csr_array:
    """The rows in the layout's columns. Values at any other index are left out, and so are zeros."""
    _, values, _, indptr, lines = pairs
    width = layout["width"]
    if layout["indices"] is None:
        columns = pairs.indices - np.uint64(layout["base"])
        known = columns < width
    else:
        used = np.array(layout["indices"], np.uint64)
        columns = np.searchsorted(used, pairs.indices).clip(max=width - 1)
        known = used[columns] == pairs.indices
    kept = known & (values != 0)
    if not kept.all():
        values = values[kept]
        columns = columns[kept]
        indptr = indptr - np.searchsorted(np.flatnonzero(~kept), indptr)
    return csr_array((values, columns.astype(np.int32), indptr.astype(np.int32)), shape=(len(lines), width))
