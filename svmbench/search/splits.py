"""Seeded, stratified, group-aware splits that depend on what the rows hold and on nothing else.

The order of a file, the spelling of its labels and its storage (dense, sparse or table) change no split.
A group, or a row with its copies, is never parted. The bins of a continuous target stand for classes, but
are merged where they are too small, and a training set may lack one.
`names` spells the classes in messages, where `sample.y` holds positions. Every function raises InputError
for rows that cannot be split as asked.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from svmbench.data.sample import Sample, coded
from svmbench.errors import InputError
from svmbench.estimators.contract import Split
from svmbench.linalg.duplicates import row_hashes
from svmbench.linalg.jit import in_order

Names = Sequence[str] | None

HOLDOUT_BIN = 10  # the fewest rows or groups in a bin of a hold-out split, which then rounds to a tenth


def folds(
    sample: Sample,
    count: int,
    seed: int = 0,
    repeats: int = 1,
    names: Names = None,
    option: str = "`folds: {}`",
) -> list[Split]:
    """`repeats` rounds of `count` folds. In each round, every row is held out once.

    `option` is how the caller's user asks for a number of folds.
    """
    require(sample, count, f"{count} folds", names, option)
    return _trainable(dealt_folds(sample, count, seed, repeats), sample, names)


def inner_folds(sample: Sample, count: int, seed: int = 0, repeats: int = 1) -> list[Split]:
    """Folds for a search on a part of the rows, which may have too few of a rare class. It refuses nothing.

    There are fewer folds then. A class that is down to one row or group stays among the training rows of
    the fold that scores it: that flatters this search, but no score on rows outside the part.
    """
    count = max(2, min(count, rarest_class(sample)[1]))
    splits = []
    for train, held_out in dealt_folds(sample, count, seed, repeats):
        absent = np.setdiff1d(sample.y[held_out], sample.y[train])
        if sample.binned is not None and len(train):
            absent = absent[:0]
        if len(held_out):
            splits.append((np.r_[train, held_out[np.isin(sample.y[held_out], absent)]], held_out))
    return splits


def dealt_folds(sample: Sample, count: int, seed: int, repeats: int = 1) -> list[Split]:
    """As `folds`, with no check that each class can be in every fold."""
    splits = []
    for order, classes, groups in _shuffles(_merged(sample, count), seed, repeats):
        if groups is None:
            fold = np.empty(len(order), dtype=np.intp)
            fold[np.argsort(classes, kind="stable")] = np.arange(len(order)) % count
        else:
            fold = _deal_groups(classes, groups, np.ones(count))
        splits += [(order[fold != k], order[fold == k]) for k in range(count)]
    return splits


def holdouts(
    sample: Sample, train_fraction: float, seed: int = 0, repeats: int = 1, names: Names = None
) -> list[Split]:
    """`repeats` independent splits, each of which trains on `train_fraction` of every class."""
    require(sample, 2, "a hold-out split", names)
    splits = []
    for order, classes, groups in _shuffles(_merged(sample, HOLDOUT_BIN), seed, repeats):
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
    at_least = at_least if sample.binned is None else 0
    edges = np.round(np.cumsum(np.bincount(classes)) * rows / len(order))
    return order[_first_of_each(classes, np.maximum(np.diff(edges, prepend=0), at_least))]


def content_order(sample: Sample) -> np.ndarray:
    """The row numbers, shuffled in a way that depends on the rows' content alone."""
    return _by_content(sample, sample.groups)[0]


def rarest_class(sample: Sample) -> tuple[object, int]:
    """The class with the fewest rows (or sets of rows that stay together), and how many it has.

    Bins count as one class, since they can be merged.
    """
    return _rarest(sample.y if sample.binned is None else np.zeros_like(sample.y), _together(sample))


def _rarest(labels: np.ndarray, groups: np.ndarray | None) -> tuple[object, int]:
    if groups is not None:
        labels = pd.DataFrame({"y": labels, "group": groups}).drop_duplicates()["y"].to_numpy()
    classes, sizes = np.unique(labels, return_counts=True)
    return classes[sizes.argmin()], int(sizes.min())


def _merged(sample: Sample, needed: int) -> Sample:
    """Neighbouring bins are joined until each has that many rows, or sets of rows that stay together."""
    if sample.binned is None:
        return sample
    bins = sample.y
    groups = _together(sample)
    while bins.any() and _rarest(bins, groups)[1] < needed:
        bins = bins // 2
    return replace(sample, y=bins)


Shuffle = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # row numbers, with their classes and groups


def _shuffles(sample: Sample, seed: int, repeats: int) -> list[Shuffle]:
    order, classes, groups = _by_content(sample, _together(sample))
    random = np.random.default_rng(seed)
    shuffles = [random.permutation(len(order)) for _ in range(repeats)]
    return [(order[s], classes[s], None if groups is None else pd.factorize(groups[s])[0]) for s in shuffles]


def _together(sample: Sample) -> np.ndarray | None:
    """A label for each row, shared by the rows that stay on its side. A copy ties two groups into one."""
    if sample.groups is None or sample.copies is None:
        return sample.copies if sample.groups is None else sample.groups
    groups = pd.factorize(sample.groups, use_na_sentinel=False)[0]
    copies = groups.max() + 1 + pd.factorize(sample.copies)[0]
    ties = sparse.coo_array((np.ones(len(groups)), (groups, copies)), shape=(copies.max() + 1,) * 2)
    return connected_components(ties, directed=False)[1][groups]


def _by_content(sample: Sample, groups: np.ndarray | None) -> Shuffle:
    hashes = row_hashes(coded(sample.X))
    classes = _ranks(sample.y, hashes) if sample.binned is None else np.unique_inverse(sample.y)[1]
    if groups is not None:
        groups = _ranks(groups, hashes * (2 * classes + 1).astype("u8"))
    keys = sample.weights, sample.binned, groups, classes, hashes
    order = np.lexsort([key for key in keys if key is not None])
    return order, classes[order], None if groups is None else groups[order]


def _ranks(labels: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Number the labels by the content of their rows, and not by their spelling."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    sums = np.zeros(len(distinct), dtype=np.uint64)
    np.add.at(sums, codes, hashes + np.uint64(1))
    return np.argsort(np.argsort(sums))[codes]


def _first_of_each(classes: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    """A mask of the first rows of each class, up to its quota."""
    return pd.Series(classes).groupby(classes).cumcount().to_numpy() < quotas[classes]


def _deal_groups(classes: np.ndarray, groups: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each row's part. Largest first, each group goes where it keeps the classes nearest to `shares`."""
    portions = sparse.csr_array((np.ones(len(groups)), (groups, classes)))
    portions.data /= np.bincount(classes)[portions.indices]
    order = np.argsort(-np.maximum.reduceat(portions.data, portions.indptr[:-1]), kind="stable")
    return _deal(order, portions.indptr, portions.indices, portions.data, shares)[groups]


@in_order
def _deal(
    order: np.ndarray, starts: np.ndarray, classes: np.ndarray, portions: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Each group's part. `starts`, `classes` and `portions` are a CSR array of its share of each class."""
    held = np.zeros((len(shares), classes.max() + 1))
    parts = np.zeros(len(order), dtype=np.intp)
    for group in order:
        least = np.inf
        for part in range(len(shares)):
            crowding = 0.0
            for k in range(starts[group], starts[group + 1]):
                crowding += held[part, classes[k]] * portions[k] / shares[part]
            if crowding < least:
                least = crowding
                parts[group] = part
        for k in range(starts[group], starts[group + 1]):
            held[parts[group], classes[k]] += portions[k]
    return parts


def require(sample: Sample, needed: int, purpose: str, names: Names, option: str = "`folds: {}`") -> None:
    """Refuse rows with fewer than `needed` of some class."""
    label, size = rarest_class(sample)
    if sample.binned is None and (sample.y == label).all():
        raise InputError(f"there is only one class, {_spell(label, names)}: a classifier needs two")
    if size >= needed:
        return
    unit = "group" if sample.groups is not None else "row" if sample.copies is None else "distinct row"
    found = f"{size} {unit}{'s' * (size > 1)}"
    remedies = [f"use {option.format(size)}"] if size > 1 else []
    if sample.groups is not None and sample.copies is not None:
        found += " (counting groups that share a row as one)"
        if rarest_class(replace(sample, copies=None))[1] >= needed:
            remedies.append("remove the rows that are in several groups")
    if sample.binned is not None:
        remedies.append(f"add {unit}s")
        raise InputError(f"the data has only {found}, too few for {purpose}: {', or '.join(remedies)}")
    remedies.append(f"add {unit}s of that class")
    if len(np.unique(sample.y)) > 2:
        remedies.append("remove its rows")
    raise InputError(
        f"class {_spell(label, names)} has only {found}, too few for {purpose}: {', or '.join(remedies)}"
    )


def _trainable(splits: list[Split], sample: Sample, names: Names) -> list[Split]:
    if sample.binned is None and (sample.groups is not None or sample.copies is not None):
        for train, held_out in splits:
            for label in np.setdiff1d(sample.y[held_out], sample.y[train]):
                raise InputError(f"class {_spell(label, names)} lies in too few groups to be split")
    return splits


def _spell(label: object, names: Names) -> str:
    return repr(str(label) if names is None else names[label])  # type: ignore[call-overload]
