import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmbench import KernelSVM
from svmbench.config.load import load_experiment
from svmbench.experiment.material import Scope
from svmbench.experiment.progress import Progress
from svmbench.experiment.study import Study
from svmbench.results.store import Store, read_run

CS = [1 / 64, 1 / 4, 4, 64]
PROTOCOLS = """
folds: 3
best_of_grid: true
datasets:
  - {name: nested, train: rows.csv, target: label}
  - {name: cv, train: rows.csv, target: label, protocol: cv, repeats: 2}
  - {name: holdout, train: rows.csv, target: label, protocol: holdout, train_fraction: 0.4, repeats: 4}
  - {name: test, train: rows.csv, test: more.csv, target: label}
methods:
  svc: {class: sklearn.svm:SVC, C: 2^-6..2^6 step 4, class_weight: {spam: 2}}
  guess: {class: ./plugins.py:Guesser, datasets: nested}
"""


def write_rows(desk):
    X, y = make_classification(220, 5, flip_y=0.2, random_state=0)
    table = pd.DataFrame(100 * X, columns=list("abcde")).assign(label=np.array(["ham", "spam"])[y])
    table[:120].to_csv(desk.folder / "rows.csv", index=False)
    table[120:].to_csv(desk.folder / "more.csv", index=False)


def materials(desk):
    experiment = load_experiment(desk.folder / "study.yaml")
    study = Study(experiment, {(row.dataset, row.method) for row in experiment.rows}, True, Progress())
    return {dataset: plan.partition.material for (dataset, _), plan in study.plans.items()}


def oracle(material, scope, scoring=None):
    sample, splits = material.searched(scope)
    model = make_pipeline(StandardScaler(), SVC(class_weight={1: 2}))
    return GridSearchCV(model, {"svc__C": CS}, cv=splits, scoring=scoring).fit(sample.X, sample.y)


def test_each_protocol_agrees_with_scikit_learn_for_any_number_of_jobs(desk):
    write_rows(desk)
    desk.write(PROTOCOLS)
    run = desk.run(jobs=2)
    assert "target: 'label'" in run.err
    assert "svmbench report out" in run.err
    assert "best of grid" in run.out
    summary = desk.table().query("method == 'svc'").set_index("dataset")
    assert list(summary.protocol) == ["nested_cv", "cv", "holdout", "test"]

    for name, material in materials(desk).items():
        row, final = summary.loc[name], oracle(material, Scope())
        assert json.loads(row.params)["C"] == final.best_params_["svc__C"]
        assert row.cv_accuracy == pytest.approx(100 * final.best_score_)
        if name == "test":
            assert row.accuracy == pytest.approx(100 * final.score(material.test.X, material.test.y))
            continue
        best = oracle(material, Scope(holdouts=name == "holdout"))
        by_split = [best.cv_results_[f"split{k}_test_score"] for k in range(best.n_splits_)]
        rounds = np.array(np.split(100 * np.array(by_split), 2 if name == "cv" else 1))
        assert row.best_of_grid == pytest.approx(rounds.mean(axis=1).max(axis=1).mean())
        splits = [fold for folds in rounds for fold in folds[:, folds.mean(axis=0).round(9).argmax()]]
        assert Store(desk.folder / "out").outcome(name, "svc").best_of_grid_splits == pytest.approx(splits)
        scored = [material.train.take(held_out) for _, held_out in material.outer]
        if name == "cv":
            scores = cross_val_score(
                final.best_estimator_, material.train.X, material.train.y, cv=material.outer
            )
        else:
            scores = [oracle(material, Scope(k)).score(rows.X, rows.y) for k, rows in enumerate(scored)]
        assert (row.accuracy, row.accuracy_std) == pytest.approx(
            (100 * np.mean(scores), 100 * np.std(scores))
        )

    predictions = desk.table("predictions").query("dataset == 'nested'").sort_values("row")
    ours, guessed = (predictions[predictions.method == name] for name in ("svc", "guess"))
    assert list(ours.label) == list(pd.read_csv(desk.folder / "rows.csv").label)
    assert list(ours.fold) == list(guessed.fold)
    assert 100 * (ours.label == ours.prediction).mean() == pytest.approx(summary.accuracy["nested"])

    desk.run(out="serial")
    assert desk.scores("serial") == desk.scores()


def test_another_metric_chooses_and_near_follows_each_splits_own_guide(desk):
    write_rows(desk)
    desk.write("""
folds: 3
metric: f1
datasets:
  - {name: nested, train: rows.csv, target: label}
  - {name: test, train: rows.csv, test: more.csv, target: label}
methods:
  svc: {class: sklearn.svm:SVC, C: 2^-6..2^6 step 4, class_weight: {spam: 2}}
  close: {class: sklearn.svm:SVC, C: 2^-8..2^8, near: svc, per_dataset: {test: {search_rows: 60}}}
""")
    first = desk.run("--methods", "close")
    summary, cells = desk.table().set_index("dataset"), desk.table("cells").query("dataset == 'nested'")
    assert list(summary.method) == ["close", "close"]
    assert "subsample of 60 rows; refitted on all 120" in summary.notes["test"]
    nested = materials(desk)["nested"]
    for outer in range(3):
        centre = oracle(nested, Scope(outer), "f1").best_params_["svc__C"]
        searched = {json.loads(params)["C"] for params in cells[cells.outer == outer].params}
        assert searched == {centre / 2, centre, centre * 2}

    assert desk.run().tasks[1] >= first.tasks[0]
    row = desk.table().set_index(["dataset", "method"]).loc["test", "svc"]
    search = oracle(materials(desk)["test"], Scope(), "f1")
    sample, splits = materials(desk)["test"].searched(Scope())
    assert row.cv_score == pytest.approx(100 * search.best_score_)
    accuracies = cross_val_score(search.best_estimator_, sample.X, sample.y, cv=splits)
    assert row.cv_accuracy == pytest.approx(100 * accuracies.mean())
    answers = desk.table("predictions").query("dataset == 'test' and method == 'svc'")
    assert row.score == pytest.approx(100 * f1_score(answers.label, answers.prediction, pos_label="spam"))


def test_our_methods_on_both_engines_and_a_set_that_cannot_be_had(desk):
    pytest.importorskip("liblinear")
    pytest.importorskip("libsvm")
    desk.write("""
datasets:
  - real-sim
  - {name: ../=1+1, generator: moons, rows: 150, test_rows: 200, scale: standard}
methods:
  gauss2: {C: [1, 4], gamma: 0.25, engine: both}
  kernel: {C: 4, gamma: 1, engine: official}
""")
    run = desk.run(code=1)
    assert "real-sim.bz2" in run.err
    *absent, gauss, kernel = read_run(desk.folder / "out").outcomes
    assert [row.status for row in (*absent, gauss, kernel)] == ["unavailable", "unavailable", "ok", "ok"]
    assert gauss.gap <= 1e-3
    assert gauss.official.accuracy == pytest.approx(gauss.accuracy, abs=2)
    assert min(gauss.official.iterations, gauss.official.own_passes, gauss.official.train_seconds) > 0
    assert (kernel.cells, kernel.search_seconds, kernel.params) == ([], None, {"C": 4, "gamma": 1})

    surface = kernel.surface
    x, y = np.transpose(surface.points)
    values = np.array(surface.decisions)[np.searchsorted(surface.ys, y), np.searchsorted(surface.xs, x)]
    assert 100 * np.mean((values > 0) == surface.labels) == pytest.approx(kernel.train_accuracy, abs=2)
    for file in (desk.folder / "out").glob("*.*"):
        assert str(desk.folder) not in file.read_text("utf-8")


VARIANTS = """
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from svmbench import LinearSVM


class Contrary(LinearSVM):
    def predict(self, X):
        return 1 - super().predict(X)


def gap_reader():
    return make_pipeline(make_column_transformer((SimpleImputer(add_indicator=True), ["gap"])), LinearSVM())


def dense_only():
    return make_pipeline(StandardScaler(), LinearSVM())
"""


def test_a_users_files_and_estimators_are_scored_as_they_are(desk):
    X = np.random.default_rng(0).normal(size=(60, 2)).round(4)
    bad = np.arange(60) < 15
    table = pd.DataFrame({"gap": np.where(bad, np.nan, X[:, 0]), "x": X[:, 1] + 9 * bad})
    table.assign(label=np.where(bad, "bad", "good")).to_csv(desk.folder / "gaps.csv", index=False)
    desk.write("".join(f"{int(k)} 1:{a} 2:{b}\n" for k, (a, b) in zip(bad, X, strict=True)) * 2, "twice.svm")
    desk.write(VARIANTS, "variants.py")
    desk.write("""
folds: 2
datasets: [{name: gaps, train: gaps.csv}, {name: twice, train: twice.svm}]
methods:
  contrary: {class: ./variants.py:Contrary, C: [1, 4], datasets: gaps}
  reader: {class: ./variants.py:gap_reader, linearsvm__C: [1, 4], datasets: gaps}
  dense: {class: ./variants.py:dense_only, datasets: twice}
  constant: {class: sklearn.dummy:DummyClassifier, datasets: gaps}
""")
    assert "60 of the 120 rows repeat" in desk.run().err
    rows = {row.method: row for row in read_run(desk.folder / "out").outcomes}
    assert (rows["contrary"].cv_score, rows["reader"].cv_score, rows["reader"].accuracy) == (0, 100, 100)
    assert rows["constant"].metrics["f1"] == 0 and "F1 is that of 'bad'." in rows["constant"].notes
    folds = desk.table("predictions").query("dataset == 'twice'").sort_values("row").fold.tolist()
    assert folds[:60] == folds[60:]


@pytest.mark.parametrize("engine", ["native", "official"])
def test_an_official_prediction_time_is_the_librarys(engine, tmp_path, monkeypatch):
    pytest.importorskip("libsvm")
    config = tmp_path / "study.yaml"
    config.write_text(
        "datasets: [{name: moons, generator: moons, rows: 40, test_rows: 20}]\n"
        f"methods: {{kernel: {{C: 4, engine: {engine}}}}}"
    )
    (plan,) = Study(load_experiment(config), {("moons", "kernel")}, True, Progress()).plans.values()
    if engine == "official":
        monkeypatch.setattr(KernelSVM, "official_predict_seconds", lambda self, X: 1000.0 * len(X))
    refit = plan.fit_task({}, None).work(plan.partition.material)
    assert refit["scored"]["seconds"] // 1000 == (20 if engine == "official" else 0)
