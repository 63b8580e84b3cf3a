"""The draw of rows behind the catalogue's and the generators' test sets and `rows`.

It goes by the rows' positions and must never change, since published figures depend on it. The search's own
subsample, in search/splits.py, goes by the rows' content, so that the order of a user's file does not matter.
"""

import numpy as np


def stratified(y: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A mask of `count` rows that keeps the classes' shares, with a row of each class if `count` allows."""
    # RandomState's stream is frozen, so a split is the same under every NumPy release.
    order = np.random.RandomState(seed % 2**32).permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    sizes = np.bincount(y)
    rank = np.arange(len(y)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    chosen = np.zeros(len(y), bool)
    chosen[order[np.argsort(rank / np.repeat(sizes, sizes), kind="stable")[:count]]] = True
    return chosen
