import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.svm import SVC

from svmbench.config.load import load_experiment
from svmbench.data.sample import Sample
from svmbench.errors import InputError
from svmbench.experiment.levels import Level
from svmbench.experiment.material import Scope
from svmbench.experiment.progress import Progress
from svmbench.experiment.study import Study
from svmbench.results.store import read_run

CS = [1 / 4, 4, 64]
STUDY = """
folds: 3
best_of_grid: true
scale: none
label_noise: [0, 0.25]
datasets:
  - {name: plain, train: rows.csv, label_noise: null, statistics: false}
  - {name: nested, train: rows.csv}
  - {name: cv, train: rows.csv, protocol: cv, label_noise: 0.25, feature_noise: 0.5, train_rows: 50}
  - {name: holdout, train: rows.csv, protocol: holdout, repeats: 2, label_noise: 0.25, train_rows: 50}
methods:
  svc: {class: sklearn.svm:SVC, C: 2^-2..2^6 step 4}
  tied: {class: sklearn.svm:SVC, C: [0.25, 4, 64], gamma: =C, near: svc, search: adaptive, datasets: nested}
"""


def table():
    X, y = make_classification(120, 5, random_state=0)
    return pd.DataFrame(X, columns=list("abcde")).assign(label=np.array(["ham", "spam"])[y])


def study_in(folder, text=None):
    if text:
        (folder / "study.yaml").write_text(text)
    experiment = load_experiment(folder / "study.yaml")
    return Study(experiment, {(row.dataset, row.method) for row in experiment.rows}, True, Progress())


def materials(folder, entry, rows=None):
    (table() if rows is None else rows).to_csv(folder / "rows.csv", index=False)
    study = study_in(folder, f"datasets: [{{name: a, train: rows.csv, {entry}}}]\nmethods: [linear]")
    return [plan.partition.material for plan in study.plans.values()]


def test_a_run_scores_clean_rows_and_tells_levels_apart(desk):
    table().to_csv(desk.folder / "rows.csv", index=False)
    desk.write(STUDY)
    desk.run()
    run = read_run(desk.folder / "out")
    found = {outcome.dataset: outcome for outcome in run.outcomes if outcome.method == "svc"}
    infos = {info.name: info for info in run.manifest.datasets}
    noisy = "nested label_noise=0.25"
    assert (infos[noisy].base, infos[noisy].level) == ("nested", {"label_noise": 0.25})
    assert (infos["plain"].base, infos["plain"].statistics, infos[noisy].statistics) == (None, False, True)
    assert infos[noisy].fingerprint != infos["plain"].fingerprint
    for field in ("cells", "predictions", "best_of_grid", "params"):
        assert getattr(found["nested label_noise=0"], field) == getattr(found["plain"], field)
    assert found[noisy].cv_accuracy < found["plain"].cv_accuracy - 10
    for field in ("row", "fold", "label"):
        assert getattr(found[noisy].predictions, field) == getattr(found["plain"].predictions, field)

    for (name, method), plan in study_in(desk.folder).plans.items():
        material = plan.partition.material
        scores = np.zeros((len(CS), len(material.outer)))
        for outer, (_, held_out) in enumerate(material.outer):
            train, _ = material.fitted_and_scored(outer)
            clean = material.train.take(held_out)
            scores[:, outer] = [100 * SVC(C=C).fit(train.X, train.y).score(clean.X, clean.y) for C in CS]
        assert found[name].best_of_grid == pytest.approx(scores.mean(axis=1).max()), method
        if name.startswith("cv"):
            assert found[name].accuracy == pytest.approx(found[name].best_of_grid)

    cells = desk.table("cells").query("method == 'tied'").params.map(json.loads)
    winners = desk.table().query("method == 'tied'").params.map(json.loads)
    assert len(winners) == 2
    assert all(params["C"] == params["gamma"] for params in (*cells, *winners))

    desk.write(STUDY.replace("[0, 0.25]", "[0, 0.1, 0.25]"))
    again = desk.run("--datasets", "nested", "--methods", "svc")
    assert again.tasks == (19, 35, 0)  # the new level, and the two that were stored
    kept = {(outcome.dataset, outcome.method): outcome for outcome in read_run(desk.folder / "out").outcomes}
    assert kept[noisy, "svc"].predictions == found[noisy].predictions
    assert len(kept) == len(run.outcomes) + 1


def test_levels_are_nested(tmp_path):
    levels = materials(tmp_path, "label_noise: [0.125, 0.25], train_rows: [24, 48, 96], feature_noise: 0.5")
    for outer in (None, 0, 4):
        samples = [material.fitted_and_scored(outer)[0] for material in levels]
        assert [len(sample.y) for sample in samples] == [24, 48, 96] * 2
        for smaller, larger in pairwise(samples[:3]):
            assert smaller.X.equals(larger.X.iloc[: len(smaller.y)])
            assert (smaller.y == larger.y[: len(smaller.y)]).all()
        truths = [material.train.y[material.rows(outer)] for material in levels]
        assert abs(truths[0].mean() - 0.5) < 0.05
        wrong = [sample.y != truth for sample, truth in zip(samples, truths, strict=True)]
        assert (wrong[2] <= wrong[5]).all()
        assert [each.sum() for each in wrong] == pytest.approx([3, 6, 12, 6, 12, 24], abs=2)
        searched, _ = levels[4].searched(Scope(outer))
        assert searched.X.equals(samples[4].X)
        assert (searched.y == samples[4].y).all()
    assert (wrong[2].sum(), wrong[5].sum()) == (12, 24)


def test_the_order_of_the_file_changes_no_draw(tmp_path):
    entry = "label_noise: 0.2, train_rows: 40, feature_noise: 1"
    [first], [second] = (materials(tmp_path, entry, rows) for rows in (table(), table()[::-1]))
    for outer in (None, 1):
        one, other = (material.fitted_and_scored(outer)[0] for material in (first, second))
        assert (one.X.to_numpy() == other.X.to_numpy()).all()
        assert (one.y == other.y).all()


def test_feature_noise_takes_its_size_from_the_training_rows_and_spares_the_rest():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(0, 100, 3000), "word": "x", "constant": 0.1, "empty": np.nan})
    X.loc[::7, "a"] = np.nan
    X.loc[2000:, "a"] *= 1000
    X.attrs["kept"] = True
    before = X.copy()
    sample = Sample(X, np.arange(3000) % 2)
    noisy = Level(feature_noise=0.5).with_noise(sample, np.arange(2000), None).X
    assert (noisy.a - X.a)[:2000].std() == pytest.approx(50, rel=0.1)
    assert noisy[2000:].equals(X[2000:])
    assert noisy.a.isna().equals(X.a.isna())
    assert noisy.drop(columns="a").equals(X.drop(columns="a"))
    assert noisy.attrs == X.attrs
    assert X.equals(before)


def test_narrow_sparse_rows_get_the_noise_of_dense_ones_and_wide_ones_stay_sparse():
    level = Level(feature_noise=0.5)
    rows = np.arange(300)[::-1]
    wide = Sample(sparse.random_array((400, 2000), density=0.02, rng=0).tocsr(), np.arange(400) % 2)
    wide.X.data[:] = 4
    noisy = level.with_noise(wide, rows, 0).X
    assert (noisy.indices == wide.X.indices).all()
    assert (noisy[:300].data - 4).std() == pytest.approx(2, rel=0.1)
    assert (noisy[300:].data == 4).all()
    narrow = replace(wide, X=wide.X[:, :20])
    dense = replace(wide, X=narrow.X.toarray())
    assert (level.with_noise(narrow, rows, 0).X.toarray() == level.with_noise(dense, rows, 0).X).all()


@pytest.mark.parametrize("categorical", [True, False])
def test_copies_share_their_noise_and_wrong_labels_are_other_rows_labels(categorical):
    copies = np.arange(200) % 100
    y = copies % 5 if categorical else copies / 7
    sample = Sample(copies[:, None] / 3, y, copies=copies)
    noisy = Level(0, categorical, 0.3, 1).with_noise(sample, np.arange(200), None)
    assert (noisy.X[:100] == noisy.X[100:]).all()
    assert (noisy.y[:100] == noisy.y[100:]).all()
    assert (noisy.y != y).sum() == 60
    assert set(noisy.y) <= set(y)


@pytest.mark.parametrize(
    ("entry", "rows", "message"),
    [
        ("train_rows: [50, 97]", None, "line 1: a: `train_rows: 97`: should be from 2 to 96, since"),
        ("train_rows: 121, test: rows.csv", None, "should be from 2 to 120$"),
        (
            "feature_noise: 1",
            table()[["label"]].assign(word=list("xyz") * 40)[["word", "label"]],
            "no column",
        ),
    ],
)
def test_a_level_that_the_rows_cannot_give_is_refused_before_any_work(tmp_path, entry, rows, message):
    with pytest.raises(InputError, match=message):
        materials(tmp_path, entry, rows)


@pytest.mark.parametrize(
    ("method", "sizes"),
    [
        ("{C2: =C1, C1: [1, 2, 4]}", [3]),
        ("{C2: =C1, C1: [1, 2, 4], search: adaptive}", [3]),
        ("{sigma: =C1, C1: [1, 2, 4], C2: [1, 2], kernel: rbf}", [2, 2, 2]),
    ],
)
def test_a_tie_keeps_the_sweep_only_along_the_path(tmp_path, method, sizes):
    study = study_in(tmp_path, f"datasets: [wdbc-sklearn]\nmethods: {{tsvm: {method}}}")
    [plan] = study.plans.values()
    blocks = next(plan.search(plan.grid(None), *plan.searches[0]))
    assert [len(block.cells) for block in blocks] == sizes
    [follower] = plan.row.tied
    assert all(cell[follower] == cell["C1"] for block in blocks for cell in block.cells)
