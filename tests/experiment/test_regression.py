"""`run` on regressions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from svmbench.config.load import load_experiment
from svmbench.errors import InputError
from svmbench.experiment.material import takes_scaled_target

STUDY = """
folds: 3
best_of_grid: true
datasets:
  - {name: dollars, train: dollars.csv, weight: w}
  - {name: cents, train: cents.csv, weight: w}
  - {name: sinc, generator: sinc, rows: 60, protocol: holdout, label_noise: 0.1}
  - {name: moons, generator: moons, rows: 40, protocol: cv}
methods:
  kernel: {C: [1, 8], gamma: 0.5, engine: both}
  fixed: {method: kernel, C: 4, gamma: 0.5, epsilon: 0.2, tol: 1e-9, datasets: [dollars]}
  ridge: {class: sklearn.linear_model:Ridge, alpha: [1, 10], search: adaptive, datasets: [dollars]}
"""


def test_a_study_scales_each_folds_target_and_scores_in_its_units(desk):
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 2))
    y = 5e4 + 1e3 * (np.sin(2 * X[:, 0]) + 0.1 * random.normal(size=60))
    weights = random.integers(1, 4, 60)
    for name, factor in (("dollars", 1), ("cents", 128)):
        table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "w": weights, "target": y * factor})
        table.to_csv(desk.folder / f"{name}.csv", index=False)
    desk.write(STUDY)
    tables = desk.run().out
    assert "best of grid" in tables.partition("## RMSE")[2].partition("##")[0]

    summary = desk.table().set_index(["dataset", "method"])
    assert summary["metric"].tolist() == ["rmse"] * 5 + ["accuracy"]
    dollars, cents = (summary.loc[name, "kernel"] for name in ("dollars", "cents"))
    for column in ("score", "cv_score", "best_of_grid"):
        assert 100 < dollars[column] < y.std()
        assert cents[column] == pytest.approx(128 * dollars[column], rel=1e-4)

    errors = []
    for _, fold in desk.table("predictions").query("method == 'fixed'").groupby("fold"):
        held = np.isclose(y[:, None], fold["label"].to_numpy(), rtol=1e-12).any(axis=1)
        mean = np.average(y[~held], weights=weights[~held])
        deviation = np.average((y[~held] - mean) ** 2, weights=weights[~held]) ** 0.5
        oracle = make_pipeline(StandardScaler(), SVR(C=4, gamma=0.5, epsilon=0.2, tol=1e-7))
        oracle.fit(X[~held], (y[~held] - mean) / deviation, svr__sample_weight=weights[~held])
        expected = mean + deviation * oracle.predict(X[held])
        assert fold["prediction"].to_numpy() == pytest.approx(expected, abs=1)
        errors.append(root_mean_squared_error(y[held], expected, sample_weight=weights[held]))
    assert summary.loc[("dollars", "fixed"), "score"] == pytest.approx(np.mean(errors), rel=1e-3)
    assert desk.run().tasks[0] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("methods: [tsvm]", "tsvm only classifies"),
        ("methods: [linear]\nmetric: f1", "f1 is a metric of classification, but this is a regression"),
        ("methods: [linear]\ntask: novelty", "svmbench tune FILE --task novelty"),
        ("methods: {linear: {class_weight: balanced}}", "`class_weight` is for classification"),
        ("methods: {svc: {class: 'sklearn.svm:SVC'}}", "SVC is a classifier, not a regressor"),
    ],
)
def test_what_does_not_suit_a_files_task_is_refused_with_its_line(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text("a,target\n1,0.5\n3,1.25\n2,7.75\n")
    (tmp_path / "s.yaml").write_text(f"datasets: [{{name: t, train: t.csv}}]\n{text}")
    with pytest.raises(InputError, match=rf"s\.yaml.*[23].*{cause}"):
        load_experiment(tmp_path / "s.yaml")


def test_a_regressor_that_needs_the_raw_target_gets_it():
    regressors = Ridge(), make_pipeline(StandardScaler(), PoissonRegressor()), TransformedTargetRegressor()
    assert list(map(takes_scaled_target, regressors)) == [True, False, False]
