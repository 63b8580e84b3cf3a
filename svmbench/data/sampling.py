"""The draw of rows behind the catalogue's and the generators' test sets and `rows`.

It goes by the rows' positions and must never change, since published figures depend on it. The search's own
subsample, in search/splits.py, goes by the rows' content, so that the order of a user's file does not matter.
"""

import numpy as np

# Judgements: finer bins hardly even out the splits any further, and smaller ones round their shares badly.
BINS = 8
ROWS_OF_A_BIN = 10


def quantile_bins(y: np.ndarray) -> np.ndarray:
    """Each value's bin, numbered upward from 0. Bins are of about one size, and equal values share one."""
    _, level, sizes = np.unique(y, return_inverse=True, return_counts=True)
    middles = (sizes.cumsum() - sizes / 2) / len(y)
    return np.unique(np.floor(middles * min(BINS, len(y) // ROWS_OF_A_BIN)), return_inverse=True)[1][level]


def stratified(y: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A mask of `count` rows that keeps the classes' shares, with a row of each class if `count` allows.

    Floats are a regression's target, whose quantiles stand for classes.
    """
    y = quantile_bins(y) if y.dtype.kind == "f" else y
    # RandomState's stream is frozen, so a split is the same under every NumPy release.
    order = np.random.RandomState(seed % 2**32).permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    sizes = np.bincount(y)
    rank = np.arange(len(y)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    chosen = np.zeros(len(y), bool)
    chosen[order[np.argsort(rank / np.repeat(sizes, sizes), kind="stable")[:count]]] = True
    return chosen
