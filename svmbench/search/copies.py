"""Rows that repeat: whether they are copies, which a split must not part, or equal by chance."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmbench.search.sample import Sample, coded, is_table
from svmbench.solvers.duplicates import row_hashes

# The three are judgements, held against the tables of tests/search/test_copies.py.
EXPLAINED = 2 / 3  # chance is the cause if it would give a twin to this share of the rows that have one
COMMONPLACE = 5  # a row that chance would bring this often is no copy, whatever the other rows are
PARTS = 8  # the columns are cut in two at the borders of this many parts


def with_copies(sample: Sample) -> Sample:
    """The sample, marked so that every split keeps the copies of a row on one side."""
    return replace(sample, copies=find_copies(sample.X))


def count_copies(sample: Sample) -> int:
    """The rows that repeat an earlier one."""
    return 0 if sample.copies is None else len(sample.copies) - len(pd.unique(sample.copies))


def count_shared(train: Any, test: Any) -> int:
    """The test rows that are copies of a training row."""
    if is_table(train):
        both = pd.concat([train, test])
    else:
        both = sparse.vstack([train, test], "csr") if sparse.issparse(train) else np.vstack([train, test])
    if (copies := find_copies(both)) is None:
        return 0
    return int(np.isin(copies[train.shape[0] :], copies[: train.shape[0]]).sum())


def find_copies(X: Any) -> np.ndarray | None:
    """A number for each row that only its copies share, or None if there are none. Labels play no part."""
    X = coded(X)
    kind, hashes = pd.factorize(row_hashes(X))
    if len(hashes) == len(kind):
        return None
    counts = np.bincount(kind)
    example = np.empty(len(counts), dtype=np.intp)
    example[kind] = np.arange(len(kind))
    # A row of zeros is what sparse data has for "nothing", so it is no sign of copying.
    judged = counts * (hashes != 0)
    expected = max(_expected_twins(X[example], counts), key=lambda twins: _with_a_twin(twins, judged))
    if _with_a_twin(expected, judged) >= EXPLAINED * judged[counts > 1].sum():
        return None
    copied = (judged > 1) & (expected < COMMONPLACE)
    return np.where(copied[kind], kind, len(counts) + np.arange(len(kind))) if copied.any() else None


def _with_a_twin(twins: np.ndarray, counts: np.ndarray) -> float:
    """How many rows would have a twin, if each has a Poisson number of them with these means."""
    return float(counts @ -np.expm1(-twins))


def _expected_twins(distinct: Any, counts: np.ndarray) -> Iterator[np.ndarray]:
    """Estimates of how many other rows would equal each distinct row by chance.

    The first takes the columns as independent, which is far too low for related ones, such as one-hot
    columns. The others take only the left and the right of one cut as independent. They look at near
    misses: chance makes many rows that agree on one side alone, and copying makes none.
    """
    yield _twins_of_independent_columns(distinct, counts)
    whole = row_hashes(distinct)
    borders = np.unique(np.linspace(0, distinct.shape[1], PARTS + 1).round().astype(int))
    left = np.zeros_like(whole)
    for start, stop in pairwise(borders[:-1]):
        left = left + row_hashes(_only_columns(distinct, start, stop))
        only_left = _sharing(left, counts) - counts
        only_right = _sharing(whole - left, counts) - counts  # a row's hash is a sum over its columns
        neither = counts.sum() - counts - only_left - only_right
        yield only_left * only_right / np.maximum(neither, 1)


def _twins_of_independent_columns(distinct: Any, counts: np.ndarray) -> np.ndarray:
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
