"""Seeded synthetic data. A generator's keyword arguments are its options in a config."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

Drawn = tuple[Any, np.ndarray]  # the rows and their targets


def _balanced(rng: Generator, rows: int, classes: int = 2) -> np.ndarray:
    return rng.permutation(np.arange(rows) % classes)


def moons(rng: Generator, rows: int, *, noise: float = 0.1) -> Drawn:
    """Two interlocking half circles of radius 1."""
    y = _balanced(rng, rows)
    angle = rng.uniform(0, np.pi, rows)
    X = np.column_stack([np.cos(angle), np.sin(angle)])
    X[y == 1] = [1, 0.5] - X[y == 1]
    return X + rng.normal(0, noise, X.shape), y


def irregular_moons(rng: Generator, rows: int, *, noise: float = 0.1) -> Drawn:
    """Two interlocking arcs that differ in length and size, with waves in them and uneven thickness."""
    y = _balanced(rng, rows)
    along = rng.random(rows)
    angle = np.pi * np.where(y == 0, 1.25 * along - 0.15, 1.15 * along - 0.1)
    radius = np.where(y == 0, 1.1 + 0.22 * np.sin(5 * angle), 1 + 0.25 * np.cos(4 * angle + 1))
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    X[y == 1] = [1.15, 0.3] - X[y == 1] * [1.15, 0.95]
    thickness = 1 + 0.5 * np.sin(2 * np.pi * along)
    return X + thickness[:, None] * rng.normal(0, noise, X.shape), y


def crossplanes(rng: Generator, rows: int, *, noise: float = 0.0) -> Drawn:
    """Two lines that cross at (1, 1), each with points on both sides of the crossing and none at it.

    One arm of each line is three times the other, which keeps the class's mean away from the crossing.
    """
    y = _balanced(rng, rows)
    along = np.empty(rows)
    for line in (0, 1):
        count = np.count_nonzero(y == line)
        spread = (rng.permutation(count) + rng.random(count)) * 4 / count - 1  # evenly over (-1, 3)
        along[y == line] = spread + np.copysign(0.2, spread)
    X = 1 + along[:, None] * np.array([[1, 0.8], [1, -0.6]])[y]
    return X + rng.normal(0, noise, X.shape), y


def local_structure(rng: Generator, rows: int, *, noise: float = 0.05) -> Drawn:
    """Each class is three short, level strokes, set out along a rising diagonal.

    Neighbours vary along a stroke and the class as a whole along the diagonal, so a method that weighs
    near pairs sees another direction than one that weighs all pairs. Both separate the classes.
    """
    stroke = _balanced(rng, rows, 6)
    y = stroke % 2
    step = stroke // 2 - 1
    X = np.column_stack([4 * step + rng.uniform(-0.8, 0.8, rows), step + 4.0 * y])
    return X + rng.normal(0, noise, X.shape), y


def blobs(rng: Generator, rows: int, *, noise: float = 1.0) -> Drawn:
    """Two round Gaussian clouds, 2.5 apart."""
    y = _balanced(rng, rows)
    return np.outer(y, [2, 1.5]) + rng.normal(0, noise, (rows, 2)), y


def dense(rng: Generator, rows: int, *, features: int = 20, classes: int = 2, noise: float = 1.0) -> Drawn:
    """Two Gaussian clusters a class. Centres lie about 4 apart, whatever the number of features."""
    centres = rng.normal(0, np.sqrt(8 / features), (2 * classes, features))
    cluster = _balanced(rng, rows, 2 * classes)
    X = rng.normal(0, noise, (rows, features))
    for at, centre in enumerate(centres):
        X[cluster == at] += centre
    return X, cluster % classes


def sparse(
    rng: Generator, rows: int, *, features: int = 10_000, nonzeros: float = 50, noise: float = 0.2
) -> Drawn:
    """Rows like tf-idf text: Zipf's law for the words, unit length, and the labels of a noisy linear rule."""
    share = _word_shares(features, min(nonzeros, features))
    by_word = [rng.choice(rows, count, replace=False, shuffle=False) for count in rng.binomial(rows, share)]
    indptr = np.cumsum([0, *map(len, by_word)], dtype=np.int32)
    indices = np.concatenate(by_word, dtype=np.int32)
    del by_word
    X = csr_array((np.ones(len(indices), bool), indices, indptr), shape=(features, rows)).T.tocsr()
    X.data = rng.uniform(1, 3, X.nnz)
    X.data *= (1 - np.log(share))[X.indices]
    X.data /= np.repeat(np.sqrt(X.power(2).sum(axis=1)), np.diff(X.indptr))
    score = X @ (rng.normal(size=features) * share**0.25)
    score += rng.normal(0, noise * score.std(), rows)
    return X, (score > np.median(score)).astype(np.int64)


def _word_shares(features: int, nonzeros: float) -> np.ndarray:
    """The share of rows that hold each word: min(1, c / rank), with c such that they sum to `nonzeros`."""
    zipf = 1 / np.arange(10.0, features + 10)
    tails = np.cumsum(zipf[::-1])[::-1]
    # If the first k words are in every row, the others share the remaining non-zeros, which gives a c for
    # each k. The right k is the one with the largest c.
    c = np.max((nonzeros - np.arange(features)) / tails)
    return np.minimum(1, c * zipf)


def friedman1(rng: Generator, rows: int, *, features: int = 10, noise: float = 1.0) -> Drawn:
    """The first problem of Friedman (1991): a smooth function of five uniform features. Others are noise."""
    X = rng.random((rows, features))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    return X, y + rng.normal(0, noise, rows)


def sinc(rng: Generator, rows: int, *, noise: float = 0.1) -> Drawn:
    """sin(x) / x for x from −10 to 10."""
    X = rng.uniform(-10, 10, (rows, 1))
    return X, np.sinc(X[:, 0] / np.pi) + rng.normal(0, noise, rows)


CLASSIFICATIONS = (moons, irregular_moons, crossplanes, local_structure, blobs, dense, sparse)
REGRESSIONS = (friedman1, sinc)
GENERATORS: dict[str, Callable[..., Drawn]] = {
    generator.__name__: generator for generator in (*CLASSIFICATIONS, *REGRESSIONS)
}
