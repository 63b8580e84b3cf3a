"""What one level of a data set's axes does to training rows: it keeps some, and adds noise.

Each stage has one draw, which every method and every level share. A level only says how much of it to use.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmbench.data.sample import Sample, is_table, numeric_part, text_columns
from svmbench.search.preprocessing import is_narrow

ORDER, LABELS, FEATURES = range(3)  # separate streams, so that one axis does not move another's draw
GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, cover [0, 1) evenly from any start and at any length


@dataclass(frozen=True)
class Level:
    seed: int = 0
    categorical: bool = True  # whether the labels are classes
    label_noise: float = 0.0
    feature_noise: float = 0.0
    train_rows: int | None = None

    @property
    def noisy(self) -> bool:
        return bool(self.label_noise or self.feature_noise)

    @property
    def plain(self) -> bool:
        return not self.noisy and self.train_rows is None

    def order(self, strata: np.ndarray, outer: int | None) -> np.ndarray:
        """A shuffle that starts with a row of each class, and keeps their proportions at any length."""
        shuffle = self._random(ORDER, outer).permutation(len(strata))
        classes = pd.Series(strata[shuffle]).groupby(strata[shuffle])
        return shuffle[np.argsort((classes.cumcount() / classes.transform("size")).to_numpy(), kind="stable")]

    def with_noise(self, sample: Sample, rows: np.ndarray, outer: int | None) -> Sample:
        """Only `rows`, a stage's training rows in their `order`, are read or changed."""
        # A row's copies share its draw. Otherwise the untouched copies would outvote the noisy one.
        draws = np.arange(len(rows)) if sample.copies is None else pd.factorize(sample.copies[rows])[0]
        if self.label_noise:
            y = sample.y.copy()
            y[rows] = self._mislabelled(y[rows], draws, self._random(LABELS, outer))
            sample = replace(sample, y=y)
        if self.feature_noise:
            sample = replace(sample, X=self._jittered(sample.X, rows, draws, self._random(FEATURES, outer)))
        return sample

    def _random(self, stream: int, outer: int | None) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, 0 if outer is None else outer + 1])

    def _mislabelled(self, y: np.ndarray, draws: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Each class has its share of wrong labels, and so do the first n rows, for any n."""
        distinct = y[_firsts(draws)]
        count = len(distinct)
        if self.categorical:
            classes, codes = np.unique(y, return_inverse=True)
            wrong = classes[(codes + random.integers(1, len(classes), count)[draws]) % len(classes)]
            places = np.argsort(np.argsort(pd.factorize(distinct)[0], kind="stable"))
        else:
            places = np.arange(count)
            wrong = distinct[(places + random.integers(1, count, count)) % count][draws]
        turns = np.argsort(np.argsort((random.random() + places * GOLDEN) % 1))
        return np.where(turns[draws] < round(self.label_noise * count), wrong, y)

    def _jittered(self, X: Any, rows: np.ndarray, draws: np.ndarray, random: np.random.Generator) -> Any:
        if sparse.issparse(X) and not is_narrow(X):
            return X + self.feature_noise * _stored_noise(X, rows, draws, random)
        text = text_columns(X)
        numbers = X.toarray() if sparse.issparse(X) else np.array(numeric_part(X, text), dtype=np.float64)
        own = numbers[rows]
        varies = np.fmax.reduce(own) > np.fmin.reduce(own)
        sizes = self.feature_noise * np.nanstd(own[:, varies], axis=0)
        own[:, varies] += sizes * random.standard_normal((draws.max() + 1, len(sizes)))[draws]
        numbers[rows] = own
        if not is_table(X):
            return sparse.csr_array(numbers) if sparse.issparse(X) else numbers
        table = X.copy()
        table.isetitem([j for j in range(X.shape[1]) if j not in text], numbers)
        return table


def _firsts(draws: np.ndarray) -> np.ndarray:
    return np.unique(draws, return_index=True)[1]


def _stored_noise(X: Any, rows: np.ndarray, draws: np.ndarray, random: np.random.Generator) -> Any:
    """Noise for the non-zero values alone, in units of their root mean square in each column."""
    noise = X[rows[_firsts(draws)]]
    noise.eliminate_zeros()
    squares = pd.Series(noise.data**2).groupby(noise.indices).transform("mean").fillna(0).to_numpy()
    noise.data = np.sqrt(squares) * random.standard_normal(noise.nnz)
    places = (rows.astype(X.indices.dtype), draws.astype(X.indices.dtype))
    to_rows = sparse.csr_array((np.ones(len(rows)), places), shape=(X.shape[0], noise.shape[0]))
    return (to_rows @ noise).sorted_indices()
