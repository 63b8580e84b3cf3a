"""Seeded choices of rows."""

import numpy as np

from svmbench.data.dataset import Sample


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


def take(sample: Sample, rows: np.ndarray) -> Sample:
    return Sample(sample.X[rows], sample.y[rows])
