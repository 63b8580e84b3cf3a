"""Rows that repeat: whether they are copies, which a split must not part, or equal by chance."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmbench.data.sample import Sample, coded, is_table
from svmbench.linalg.duplicates import row_hashes

# These are judgements, held against the tables of tests/search/test_copies.py.
# Repeats are put down to chance if it would give an equal row to this share of the rows that have one.
EXPLAINED = 2 / 3
# But not if chance would leave over this share of the rows unique, and under a quarter of those are.
LONE = 0.2
# A row that occurs this often, and that chance would repeat as often, is never counted as a copy.
COMMONPLACE = 5
# With fewer distinct rows than this share of all rows, equal rows of mixed labels are separate cases.
FEW_KINDS = 0.1
# The columns are divided into this many parts, and each border between parts is tried as a cut.
PARTS = 8


def with_copies(sample: Sample) -> Sample:
    """The sample, marked so that every split keeps the copies of a row on one side."""
    return replace(sample, copies=find_copies(sample.X, sample.y))


def count_copies(sample: Sample) -> int:
    """The rows that repeat an earlier one."""
    return 0 if sample.copies is None else len(sample.copies) - len(pd.unique(sample.copies))


def count_shared(train: Sample, test: Sample) -> int:
    """The test rows that are copies of a training row."""
    parts = [train.X, test.X]
    if is_table(train.X):
        both = pd.concat(parts)
        both.attrs = train.X.attrs
    else:
        both = sparse.vstack(parts, "csr") if sparse.issparse(train.X) else np.vstack(parts)
    if (copies := find_copies(both, np.r_[train.y, test.y])) is None:
        return 0
    return int(np.isin(copies[len(train.y) :], copies[: len(train.y)]).sum())


def find_copies(X: Any, y: np.ndarray) -> np.ndarray | None:
    """A number for each row that only its copies share, whatever their labels, or None if there are none."""
    X = coded(X)
    kind, hashes = pd.factorize(row_hashes(X))
    if len(hashes) == len(kind) or _are_categories(kind, y):
        return None
    counts = np.bincount(kind)
    example = np.empty(len(counts), dtype=np.intp)
    example[kind] = np.arange(len(kind))
    # A row of zeros is what sparse data has for "nothing", so many of them are no sign of copying.
    judged = np.where((hashes == 0) & (counts >= COMMONPLACE), 0, counts)
    expected = max(_expected_equals(X[example], counts), key=lambda equals: _with_an_equal(equals, judged))
    if _chance_explains(expected, judged):
        return None
    copied = (judged > 1) & (np.minimum(expected, counts) < COMMONPLACE)
    return np.where(copied[kind], kind, len(counts) + np.arange(len(kind))) if copied.any() else None


def _are_categories(kind: np.ndarray, y: np.ndarray) -> bool:
    """Whether there are few kinds of row, mostly of mixed labels, as when all columns describe a product."""
    if kind.max() + 1 > FEW_KINDS * len(kind):
        return False
    return bool((pd.Series(y).groupby(kind).transform("nunique") > 1).mean() > 0.5)


def _chance_explains(equals: np.ndarray, counts: np.ndarray) -> bool:
    rows = counts.sum()
    lone = (counts == 1).sum()
    lone_by_chance = rows - _with_an_equal(equals, counts)
    if lone_by_chance > LONE * rows and lone < lone_by_chance / 4:
        return False  # as when a file of few values was pasted twice
    return bool(rows - lone_by_chance >= EXPLAINED * (rows - lone))


def _with_an_equal(equals: np.ndarray, counts: np.ndarray) -> float:
    """How many rows would have an equal, if each has a Poisson number of them with these means."""
    return float(counts @ -np.expm1(-equals))


def _expected_equals(distinct: Any, counts: np.ndarray) -> Iterator[np.ndarray]:
    """Estimates of how many other rows would equal each distinct row by chance.

    The first takes the columns as independent, which is far too low for related ones, such as one-hot
    columns. The others take only the left and the right of one cut as independent. They look at near
    misses: chance makes many rows that agree on one side alone, and copying makes none.
    """
    yield _equals_of_independent_columns(distinct, counts)
    whole = row_hashes(distinct)
    borders = np.unique(np.linspace(0, distinct.shape[1], PARTS + 1).round().astype(int))
    left = np.zeros_like(whole)
    for start, stop in pairwise(borders[:-1]):
        left = left + row_hashes(_only_columns(distinct, start, stop))
        only_left = _sharing(left, counts) - counts
        only_right = _sharing(whole - left, counts) - counts  # a row's hash is a sum over its columns
        neither = counts.sum() - counts - only_left - only_right
        yield only_left * only_right / np.maximum(neither, 1)


def _equals_of_independent_columns(distinct: Any, counts: np.ndarray) -> np.ndarray:
    others = counts.sum() - 1

    def log_share(rows: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(rows - 1, 1e-9) / others)

    if not sparse.issparse(distinct):
        return others * np.exp(sum(log_share(_sharing(column, counts)) for column in distinct.T))
    entries = distinct.tocoo()
    entries.eliminate_zeros()
    repeats = counts[entries.row]
    values, known = pd.factorize(entries.data, use_na_sentinel=False)
    of_values = log_share(_sharing(entries.col.astype(np.int64) * len(known) + values, repeats))
    of_zeros = log_share(counts.sum() - np.bincount(entries.col, repeats, distinct.shape[1]))
    changes = np.bincount(entries.row, of_values - of_zeros[entries.col], len(counts))
    return others * np.exp(of_zeros.sum() + changes)


def _only_columns(X: Any, start: int, stop: int) -> Any:
    """X with zeros in the other columns."""
    if sparse.issparse(X):
        inside = (start <= X.indices) & (X.indices < stop)
        return sparse.csr_array((np.where(inside, X.data, 0), X.indices, X.indptr), shape=X.shape)
    part = np.zeros((len(X), stop))
    part[:, start:] = X[:, start:stop]
    return part


def _sharing(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each key, the total count of the keys that equal it."""
    codes = pd.factorize(keys, use_na_sentinel=False)[0]
    return np.bincount(codes, counts)[codes]
