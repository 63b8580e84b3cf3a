"""Rows by content: equal rows are merged, and the order in which they came is forgotten."""

from typing import Any

import numpy as np
from scipy import sparse

from svmbench.linalg.jit import jit


def row_hashes(X: Any) -> np.ndarray:
    """64 bits for each row, the same whether it is stored dense or sparse."""
    if sparse.issparse(X):
        X = X.tocsr()
        return _sparse_hashes(X.indptr, X.indices, np.asarray(X.data, dtype=np.float64).view(np.uint64))
    return _dense_hashes(np.ascontiguousarray(X, dtype=np.float64).view(np.uint64))


def distinct_rows(X: Any, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One row number for each distinct labelled row, and each row's position among those.

    They come in order of their hashes, which is a shuffle that depends on content alone. Two different
    rows among a million share a hash once in forty million data sets.
    """
    hashes = row_hashes(X)
    keys = hashes - hashes % np.uint64(labels.max() + 1) + labels.astype(np.uint64)
    order = np.argsort(keys)
    starts = np.r_[True, keys[order[1:]] != keys[order[:-1]]]
    position = np.empty(len(keys), dtype=np.intp)
    position[order] = np.cumsum(starts) - 1
    return order[starts], position


def runs_of_equal_rows(X: Any) -> np.ndarray:
    """A number for each row, shared with its equal neighbours. `distinct_rows` leaves those side by side."""
    hashes = row_hashes(X)
    return np.cumsum(np.r_[False, hashes[1:] != hashes[:-1]])


def cancelling(runs: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The β that equal rows with opposite boxes can take without any effect on w.

    It is a pure gain in the dual, and a solver would find it only by a long zigzag.
    """
    ends = low + high
    rising = np.bincount(runs, np.maximum(ends, 0))[runs]
    falling = np.bincount(runs, np.maximum(-ends, 0))[runs]
    return ends * (np.minimum(rising, falling) / np.maximum(np.where(ends > 0, rising, falling), 1e-300))


@jit
def _entry_hash(column: int, bits: np.uint64) -> np.uint64:
    if bits << np.uint64(1) == 0:  # zero, of either sign
        return np.uint64(0)
    mixed = bits + np.uint64(column + 1) * np.uint64(0x9E3779B97F4A7C15)
    for _ in range(2):
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return mixed ^ (mixed >> np.uint64(32))


@jit
def _sparse_hashes(starts: np.ndarray, columns: np.ndarray, bits: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(starts) - 1, dtype=np.uint64)
    for i in range(len(hashes)):
        for k in range(starts[i], starts[i + 1]):
            hashes[i] += _entry_hash(columns[k], bits[k])
    return hashes


@jit
def _dense_hashes(bits: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(bits), dtype=np.uint64)
    for i in range(len(hashes)):
        for j in range(bits.shape[1]):
            hashes[i] += _entry_hash(j, bits[i, j])
    return hashes
