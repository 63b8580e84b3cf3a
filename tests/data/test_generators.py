import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from pydantic import TypeAdapter
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.datasets import make_friedman1
from sklearn.svm import SVC, LinearSVC

from svmbench.data.generators import CLASSIFICATIONS, friedman1
from svmbench.data.sources import Generated, Source, load
from svmbench.errors import TooLargeError


def generate(generator, rows=100, seed=0, **options):
    return load(Generated(name="made", generator=generator, rows=rows, **options), seed=seed)


@pytest.mark.parametrize("generator", [generator.__name__ for generator in CLASSIFICATIONS])
def test_generators_are_seeded_and_balanced(generator):
    first, again, other = (generate(generator, test_rows=20, seed=seed) for seed in (1, 1, 2))
    assert abs(first.train.X - again.train.X).sum() == 0 < abs(first.train.X - other.train.X).sum()
    assert np.bincount(first.train.y).tolist() == [50, 50] and np.bincount(first.test.y).tolist() == [10, 10]


@pytest.mark.parametrize("seed", range(3))
def test_crossplanes_cross_away_from_every_point_and_both_means(seed):
    train = generate("crossplanes", rows=40, seed=seed).train
    for label in (0, 1):
        offsets = train.X[train.y == label] - 1
        assert np.linalg.svd(offsets)[1][1] < 1e-12
        assert offsets[:, 0].min() < 0 < 1 < offsets[:, 0].mean() and abs(offsets[:, 0]).min() >= 0.2


def test_local_structure_parts_along_both_its_directions():
    train = generate("local_structure", rows=120).train
    means = np.array([train.X[train.y == label].mean(axis=0) for label in (0, 1)])
    A = train.X[train.y == 0]
    pairs = (A[:, None] - A).reshape(-1, 2)
    weights = (np.ones(len(pairs)), np.exp(-(pairs**2).sum(axis=1)))
    normals = [np.linalg.eigh(pairs.T * weight @ pairs)[1][:, 0] for weight in weights]
    assert np.degrees(np.arccos(abs(normals[0] @ normals[1]))) > 10
    for normal in normals:
        assert np.array_equal(abs((train.X[:, None] - means) @ normal).argmin(axis=1), train.y)


def test_moons_need_a_curve_and_blobs_overlap():
    def score(kernel, train):
        return SVC(kernel=kernel, C=100).fit(train.X, train.y).score(train.X, train.y)

    moons = generate("moons", noise=0).train
    assert score("linear", moons) < 0.95 and score("rbf", moons) == 1
    assert 0.8 < score("linear", generate("blobs").train) < 1


def test_dense_and_sparse_have_the_shape_asked_for_and_can_be_learnt():
    data = generate("dense", features=7, classes=3)
    assert (
        data.train.X.shape == (100, 7) and data.classes == ("0", "1", "2") and set(data.train.y) == {0, 1, 2}
    )
    for features, nonzeros in ((20_958, 51), (254, 85)):
        data = generate("sparse", 3000, test_rows=500, features=features, nonzeros=nonzeros)
        X = data.train.X
        assert isinstance(X, csr_array) and X.has_canonical_format and X.indices.dtype == np.int32
        assert X.shape == (3000, features) and X.nnz / 3000 == pytest.approx(nonzeros, rel=0.02)
        assert np.allclose(X.power(2).sum(axis=1), 1)
        assert LinearSVC().fit(X, data.train.y).score(data.test.X, data.test.y) > 0.7


def test_regression_generators_follow_their_formulas():
    X, y = make_friedman1(50, random_state=np.random.RandomState(3))
    ours = friedman1(np.random.RandomState(3), 50, noise=0)
    assert np.array_equal(ours[0], X) and np.allclose(ours[1], y)
    data = generate("sinc", test_rows=30, noise=0)
    x = data.test.X[:, 0]
    assert (data.task, data.classes, len(x)) == ("regression", (), 30)
    assert np.allclose(data.test.y, np.sin(x) / x)


def test_irregular_moons_do_not_touch_and_are_no_images_of_each_other():
    train = generate("irregular_moons", 600, noise=0).train
    A, B = (train.X[train.y == label] for label in (0, 1))
    assert cdist(A, B).min() > 0.2
    assert cdist(A - A.mean(axis=0), B.mean(axis=0) - B).min(axis=1).max() > 0.3


def test_novelty_takes_the_labels_away():
    data = generate("blobs", test_rows=10, task="novelty")
    assert (data.task, data.classes) == ("novelty", ()) and not data.train.y.any() and not data.test.y.any()


def test_bad_options_are_refused():
    for generator, options, message in (
        ("moon", {}, "choose from moons"),
        ("moons", {"features": 3}, "no option `features`"),
        ("sinc", {"task": "classification"}, "sinc is for regression"),
        ("friedman1", {"features": 4}, "5 `features` or more"),
        ("sparse", {"features": 3, "nonzeros": 4}, "cannot exceed"),
    ):
        with pytest.raises(ValueError, match=message):
            generate(generator, **options)
    with pytest.raises(TooLargeError, match="GB"):
        generate("dense", 10**12)


def test_the_sources_in_the_manual_are_valid():
    page = (Path(__file__).parents[2] / "docs/data.md").read_text("utf-8")
    listed = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])["datasets"]
    sources = [TypeAdapter(Source).validate_python({"name": s} if isinstance(s, str) else s) for s in listed]
    assert load(sources[-1]).test.X.shape == (100, 2)
