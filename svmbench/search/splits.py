"""Seeded, stratified, group-aware splits that depend on what the rows hold and on nothing else.

The order of a file, the spelling of its labels and its storage (dense, sparse or table) change no split.
`names` spells the classes in messages, where `sample.y` holds positions. Every function raises InputError
for rows that cannot be split as asked.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from svmbench.errors import InputError
from svmbench.estimators.contract import Split
from svmbench.search.sample import Sample, numeric_part, text_columns
from svmbench.solvers.duplicates import row_hashes

Names = Sequence[str] | None


def folds(sample: Sample, count: int, seed: int = 0, repeats: int = 1, names: Names = None) -> list[Split]:
    """`repeats` rounds of `count` folds. In each round, every row is held out once."""
    _require(sample, count, f"{count} folds", names)
    splits = []
    for order, classes, groups in _shuffles(sample, seed, repeats):
        if groups is None:
            fold = np.empty(len(order), dtype=np.intp)
            fold[np.argsort(classes, kind="stable")] = np.arange(len(order)) % count
        else:
            fold = _deal_groups(classes, groups, np.ones(count))
        splits += [(order[fold != k], order[fold == k]) for k in range(count)]
    return _trainable(splits, sample, names)


def holdouts(
    sample: Sample, train_fraction: float, seed: int = 0, repeats: int = 1, names: Names = None
) -> list[Split]:
    """`repeats` independent splits, each of which trains on `train_fraction` of every class."""
    _require(sample, 2, "a hold-out split", names)
    splits = []
    for order, classes, groups in _shuffles(sample, seed, repeats):
        if groups is None:
            sizes = np.bincount(classes)
            trains = _first_of_each(classes, np.clip(np.round(sizes * train_fraction), 1, sizes - 1))
        else:
            trains = _deal_groups(classes, groups, np.array([train_fraction, 1 - train_fraction])) == 0
        splits.append((order[trains], order[~trains]))
    return _trainable(splits, sample, names)


def subsample(sample: Sample, rows: int, seed: int = 0, at_least: int = 10) -> np.ndarray:
    """The numbers of about `rows` rows, in the classes' proportions. A rare class keeps `at_least` rows."""
    [(order, classes, _)] = _shuffles(sample, seed, 1)
    edges = np.round(np.cumsum(np.bincount(classes)) * rows / len(order))
    return order[_first_of_each(classes, np.maximum(np.diff(edges, prepend=0), at_least))]


def content_order(sample: Sample) -> np.ndarray:
    """The row numbers, shuffled in a way that depends on the rows' content alone."""
    return _by_content(sample)[0]


def rarest_class(sample: Sample) -> tuple[object, int]:
    """The class with the fewest rows (or groups, if there are any), and how many it has."""
    labels = sample.y
    if sample.groups is not None:
        labels = pd.DataFrame({"y": labels, "group": sample.groups}).drop_duplicates()["y"].to_numpy()
    classes, sizes = np.unique(labels, return_counts=True)
    return classes[sizes.argmin()], int(sizes.min())


Shuffle = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # row numbers, with their classes and groups


def _shuffles(sample: Sample, seed: int, repeats: int) -> list[Shuffle]:
    order, classes, groups = _by_content(sample)
    random = np.random.default_rng(seed)
    shuffles = [random.permutation(len(order)) for _ in range(repeats)]
    return [(order[s], classes[s], None if groups is None else pd.factorize(groups[s])[0]) for s in shuffles]


def _by_content(sample: Sample) -> Shuffle:
    hashes = _hashes(sample)
    classes = _ranks(sample.y, hashes)
    groups = None if sample.groups is None else _ranks(sample.groups, hashes * (2 * classes + 1).astype("u8"))
    order = np.lexsort([key for key in (sample.weights, groups, classes, hashes) if key is not None])
    return order, classes[order], None if groups is None else groups[order]


def _hashes(sample: Sample) -> np.ndarray:
    """Each row's hash over the columns in use, so that a file's index base and width do not count."""
    text = text_columns(sample.X)
    X = numeric_part(sample.X, text)
    if sparse.issparse(X):
        stored = X.data != 0
        used = np.sort(pd.unique(X.indices[stored]))
        columns = np.where(stored, np.searchsorted(used, X.indices), 0)
        return row_hashes(sparse.csr_array((X.data, columns, X.indptr), shape=X.shape))
    codes = [pd.factorize(sample.X.iloc[:, j].astype("string"), sort=True)[0] for j in text]
    X = np.column_stack([np.where(np.isnan(X), np.nan, X), *codes])  # NaN has many bit patterns
    return row_hashes(X[:, X.any(axis=0)])


def _ranks(labels: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Number the labels by the content of their rows, and not by their spelling."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    sums = np.zeros(len(distinct), dtype=np.uint64)
    np.add.at(sums, codes, hashes + np.uint64(1))
    return np.argsort(np.argsort(sums))[codes]


def _first_of_each(classes: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    return pd.Series(classes).groupby(classes).cumcount().to_numpy() < quotas[classes]


def _deal_groups(classes: np.ndarray, groups: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each row's part. Largest first, each group goes where it keeps the classes nearest to `shares`."""
    portions = np.zeros((groups.max() + 1, classes.max() + 1))
    np.add.at(portions, (groups, classes), 1)
    portions /= portions.sum(axis=0)
    held = np.zeros((len(shares), portions.shape[1]))
    part = np.empty(len(portions), dtype=np.intp)
    for group in np.argsort(-portions.max(axis=1), kind="stable"):
        part[group] = np.argmin(held @ portions[group] / shares)
        held[part[group]] += portions[group]
    return part[groups]


def _require(sample: Sample, needed: int, purpose: str, names: Names) -> None:
    label, size = rarest_class(sample)
    if (sample.y == label).all():
        raise InputError(f"there is only one class, {_spell(label, names)}: a classifier needs two")
    if size < needed:
        unit = ("row" if sample.groups is None else "group") + "s" * (size > 1)
        remedy = "use fewer folds, add rows" if size > 1 else "add rows"
        raise InputError(
            f"class {_spell(label, names)} has only {size} {unit}, too few for {purpose}: "
            f"{remedy} of that class or leave it out"
        )


def _trainable(splits: list[Split], sample: Sample, names: Names) -> list[Split]:
    if sample.groups is not None:
        for train, held_out in splits:
            for label in np.setdiff1d(sample.y[held_out], sample.y[train]):
                raise InputError(f"class {_spell(label, names)} lies in too few groups to be split")
    return splits


def _spell(label: object, names: Names) -> str:
    return repr(str(label) if names is None else names[label])  # type: ignore[call-overload]
