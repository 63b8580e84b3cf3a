import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from svmbench.data.sample import Sample
from svmbench.errors import InputError
from svmbench.search.splits import folds, holdouts, subsample


def rows(seed=0, sizes=(50, 30, 11), grouped=False):
    """Sorted by class, with zeros, an empty column and repeated rows."""
    random = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = random.integers(0, 4, (len(y), 4)) * np.array([1.0, 0.0, 0.5, 3.0])
    return Sample(X, y, np.arange(len(y)) // 2 if grouped else None)


def contents(sample, splits):
    return [[np.c_[sample.X[part], sample.y[part]].tolist() for part in split] for split in splits]


SPLITTERS = {
    "folds": lambda sample: folds(sample, 4, 3, repeats=2),
    "holdouts": lambda sample: holdouts(sample, 0.4, 3, repeats=2),
    "subsample": lambda sample: [(subsample(sample, 40, 3),)],
}


@pytest.mark.parametrize("split", SPLITTERS.values(), ids=SPLITTERS)
@given(seed=st.integers(0, 999), grouped=st.booleans())
def test_order_spelling_and_storage_change_no_split(split, seed, grouped):
    sample = rows(seed, (30, 30, 11), grouped)
    expected = contents(sample, split(sample))
    moved = sample.take(np.random.default_rng(seed).permutation(len(sample.y)))
    y = np.array(["z", "a", "m"])[moved.y]
    groups = -moved.groups if grouped else None
    for X in (moved.X, sparse.csr_array(np.c_[0 * moved.y, moved.X]), pd.DataFrame(moved.X)):
        assert contents(moved, split(Sample(X, y, groups))) == expected


def test_text_and_missing_values_take_part_in_the_order():
    table = pd.DataFrame({"a": [1.0, np.nan] * 20, "b": [None, *(f"w{i}" for i in range(39))]})
    sample = Sample(table, np.arange(40) // 20)
    moved = sample.take(np.arange(40)[::-1])
    assert [(39 - held).tolist() for _, held in folds(moved, 4)] == [h.tolist() for _, h in folds(sample, 4)]


def test_folds_are_a_stratified_seeded_partition():
    sample = rows()
    splits = folds(sample, 5)
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(91))
    assert all(sorted([*train, *held]) == list(range(91)) for train, held in splits)
    counts = np.array([np.bincount(sample.y[held]) for _, held in splits])
    assert np.ptp(counts, axis=0).max() == np.ptp(counts.sum(axis=1)) == 1
    assert set(splits[0][1]) != set(folds(sample, 5, seed=1)[0][1])


def test_a_group_stays_on_one_side():
    sample = rows(grouped=True)
    for train, held in [*folds(sample, 5), *holdouts(sample, 0.8, repeats=3)]:
        assert not set(sample.groups[train]) & set(sample.groups[held])
        assert np.abs(np.bincount(sample.y[held]) - [10, 6, 2.2]).max() <= 2


def test_holdouts_differ_and_keep_the_proportions():
    sample = rows()
    first, second = (train for train, _ in holdouts(sample, 0.4, repeats=2))
    assert np.bincount(sample.y[first]).tolist() == [20, 12, 4]
    assert set(first) != set(second)


def test_a_subsample_keeps_the_proportions_and_a_rare_class():
    sample = rows(sizes=(600, 300, 100))
    assert np.bincount(sample.y[subsample(sample, 200)]).tolist() == [120, 60, 20]
    assert np.bincount(sample.y[subsample(sample, 50)]).tolist() == [30, 15, 10]


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (rows(sizes=(20, 3)), "class 'spam' has only 3 rows, too few for 5 folds"),
        (rows(sizes=(20, 6), grouped=True), "class 'spam' has only 3 groups"),
        (rows(sizes=(20,)), "only one class, 'ham'"),
    ],
)
def test_rows_that_cannot_be_split_are_refused_by_class(sample, message):
    with pytest.raises(InputError, match=message):
        folds(sample, 5, names=["ham", "spam"])
