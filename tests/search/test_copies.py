import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import StratifiedKFold

from svmbench import KernelSVM, SweepSearchCV
from svmbench.data.copies import count_copies, count_shared, find_copies, with_copies
from svmbench.data.sample import Sample
from svmbench.errors import InputError
from svmbench.search.splits import folds, holdouts, inner_folds, subsample


def one_hot(codes):
    return np.hstack([np.eye(codes.max() + 1)[column] for column in codes.T])


BY_CHANCE = {
    "three yes/no columns": lambda random: random.integers(0, 2, (300, 3)),
    "three yes/no columns, in few rows": lambda random: random.integers(0, 2, (20, 3)),
    "skewed yes/no columns": lambda random: random.random((1000, 12)) < 0.1,
    "one column of ages": lambda random: random.integers(18, 80, (300, 1)),
    "a survey": lambda random: random.integers(1, 6, (2000, 6)),
    "related answers": lambda random: (
        random.normal(size=(1000, 1)) + random.normal(0, 0.7, (1000, 6))
    ).round(),
    "one-hot columns": lambda random: one_hot(random.integers(0, 4, (300, 4))),
    "one one-hot column": lambda random: one_hot(random.integers(0, 30, (300, 1))),
    "rows of zeros": lambda random: random.normal(size=(300, 20)) * (random.random((300, 1)) < 0.6),
}
COPIED = {
    "each row twice": lambda random: np.repeat(random.normal(size=(150, 5)), 2, axis=0),
    "few rows, ten times": lambda random: np.repeat(random.normal(size=(20, 3)), 10, axis=0),
    "rounded measurements": lambda random: random.normal(size=(1300, 11)).round(1)[np.arange(1600) % 1300],
    "many yes/no columns": lambda random: np.repeat(random.integers(0, 2, (200, 16)), 2, axis=0),
    "many one-hot columns": lambda random: np.repeat(one_hot(random.integers(0, 4, (200, 8))), 2, axis=0),
    "nine yes/no columns": lambda random: np.repeat(random.integers(0, 2, (200, 9)), 2, axis=0),
    "one copy": lambda random: random.normal(size=(99, 4))[np.arange(100) % 99],
}


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("name", BY_CHANCE | COPIED)
def test_copies_are_told_from_rows_that_repeat_by_chance(name, store):
    for seed in range(3):
        X = (BY_CHANCE | COPIED)[name](np.random.default_rng(seed)).astype(float)
        repeats = len(X) - len(np.unique(X, axis=0))
        found = count_copies(with_copies(Sample(store(X), np.zeros(len(X)))))
        assert repeats and found == (repeats if name in COPIED else 0)


def test_text_and_missing_values_count_in_a_copy():
    table = pd.DataFrame({"a": [np.nan, *range(1, 50)], "b": [f"w{i}" for i in range(50)]})
    test = pd.concat([table[:3].assign(b=["w0", "W1", "w2 "]), table[3:9].assign(b="new")])
    assert find_copies(table, np.zeros(50)) is None
    assert count_shared(Sample(table, np.zeros(50)), Sample(test, np.zeros(9))) == 3


def test_few_kinds_of_row_are_copies_only_if_their_labels_agree():
    random = np.random.default_rng(0)
    product = random.integers(0, 12, 600)
    X = random.normal(size=(12, 5))[product]
    assert find_copies(X, random.random(600) < product / 12) is None
    assert len(set(find_copies(X, product % 2))) == 12


@pytest.mark.parametrize("grouped", [False, True])
def test_no_split_parts_copies_whatever_their_labels_and_groups(grouped):
    random = np.random.default_rng(0)
    origin = np.r_[np.arange(300), np.arange(0, 300, 7)]
    groups = np.arange(len(origin)) // 2 if grouped else None
    X = np.c_[origin, random.normal(size=(300, 3))[origin]]
    whole = with_copies(Sample(X, random.integers(0, 2, len(origin)), groups))
    part = whole.take(subsample(whole, 200))
    for sample, splits in [(whole, folds(whole, 5) + holdouts(whole, 0.8)), (part, inner_folds(part, 5))]:
        for train, held_out in splits:
            assert len(held_out) == pytest.approx(len(sample.y) / 5, rel=0.15)
            assert not set(sample.X[train, 0]) & set(sample.X[held_out, 0])
            assert not grouped or not set(sample.groups[train]) & set(sample.groups[held_out])


def test_an_oversampled_class_is_counted_by_its_distinct_rows():
    X = np.random.default_rng(0).normal(size=(43, 3))[np.r_[:40, [40, 41, 42] * 13]]
    sample = with_copies(Sample(X, np.arange(79) // 40))
    with pytest.raises(InputError, match="only 3 distinct rows, too few for 5 folds: use `folds: 3`"):
        folds(sample, 5)
    assert len(folds(sample, 3)) == 3


def test_a_number_of_folds_keeps_copies_together_and_a_splitter_is_followed():
    random = np.random.default_rng(0)
    X, y = np.repeat(random.normal(size=(100, 5)), 3, axis=0), np.repeat(random.integers(0, 2, 100), 3)
    search = SweepSearchCV(KernelSVM(), {"C": [10], "gamma": [4]})
    assert search.fit(X, y).best_score_ < 0.65
    assert search.set_params(cv=StratifiedKFold(shuffle=True, random_state=0)).fit(X, y).best_score_ > 0.9
