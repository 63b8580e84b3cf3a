"""Regression and novelty detection, and the metrics of each task, through `tune` and `predict`."""

import io
import re
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, mean_absolute_error, r2_score, root_mean_squared_error

from svmbench import load_model
from svmbench.cli.tune import METRICS
from svmbench.search.metrics import Metric

QUICK = ("-o", "m", "-j1", "--folds", 2)


def flats(rows, seed=0):
    random = np.random.default_rng(seed)
    area = random.uniform(20, 200, rows).round(1)
    age = random.uniform(0, 50, rows).round(1)
    town = random.choice(["Oslo", "Bergen"], rows)
    price = 1.7e9 + 3000 * area - 500 * age + 4e4 * (town == "Oslo") + random.normal(0, 100, rows)
    return pd.DataFrame({"area": area, "age": age, "town": town, "price": price})


def test_a_regression_is_scored_predicted_and_explained_in_its_own_units(command):
    flats(60).to_csv("train.csv", index=False)
    test = flats(40, seed=1)
    test.to_csv("test.csv", index=False)
    tuned = command("tune", "train.csv", "--test", "test.csv", "--methods", "linear", *QUICK)
    assert "task: regression" in tuned.stdout

    answered = command("predict", "m", "test.csv")
    predicted = pd.read_csv(io.StringIO(answered.stdout))["prediction"]
    measures = root_mean_squared_error, mean_absolute_error, r2_score
    expected = [measure(test["price"], predicted) for measure in measures]
    assert expected[0] < 0.05 * test["price"].std()

    def figures(pattern, text):
        return [float(figure.replace(",", "")) for figure in re.search(pattern, text).groups()]

    assert figures(r"linear +(\S+) +(\S+) +(\S+)", tuned.stdout) == pytest.approx(expected, rel=1e-3)
    assert figures(r"RMSE: (\S+); MAE: (\S+); R²: (\S+)", answered.stderr) == pytest.approx(
        expected, rel=1e-3
    )
    guess = root_mean_squared_error(test["price"], [flats(60)["price"].mean()] * 40)
    assert figures(r"the mean +(\S+)", tuned.stdout) == pytest.approx([guess], rel=1e-3)
    assert load_model("m").score(test, test["price"]) == pytest.approx(expected[2])

    formula = command("coefficients", "m").stdout
    terms = {name: float(value) for value, name in re.findall(r"(?m)^ +(\S+)  (\S+)$", formula)}
    features = pd.get_dummies(test, prefix_sep="=")
    total = figures(r"prediction = (\S+)", formula)[0] + sum(terms[name] * features[name] for name in terms)
    assert abs(total - predicted).max() < 5
    assert "is a regression" in command("predict", "m", "test.csv", "--decisions").stderr


def test_a_gaussian_series_is_spelt_out_as_it_predicts(command):
    table = flats(40)[["area", "price"]]
    table.to_csv("train.csv", index=False)
    command("tune", "train.csv", "--test", "train.csv", "--methods", "gauss2", *QUICK)
    formula = command("coefficients", "m").stdout
    constant, gamma = map(float, re.search(r"= (\S+) \+ exp\((\S+)", formula).groups())
    shift, spread = map(float, re.search(r"\(area (\S+)\) / (\S+)", formula).groups())
    x = (table["area"] + shift) / spread
    powers = {"1": 0, "area": 1, "area^2": 2}
    total = sum(
        float(value) * x ** powers[name] for value, name in re.findall(r"(?m)^ +(\S+)  (\S+)$", formula)
    )
    errors = constant + np.exp(gamma * x**2) * total - load_model("m").predict(table)
    assert abs(errors).max() < 1e-3 * table["price"].std()


def test_a_detector_flags_few_normal_rows_and_the_far_ones(command):
    normal, new = (flats(200, seed)[["area", "age"]] for seed in (0, 1))
    normal.to_csv("normal.csv", index=False)
    new.loc[:9, "area"] = 900
    new.to_csv("new.csv", index=False)
    tuned = command("tune", "normal.csv", "--task", "novelty", "-o", "m").stdout
    assert "nu: 0.05 (the default" in tuned and "(1 / the scaled rows' total variance" in tuned
    assert 2 < float(re.search(r"flags (\S+)% of 200 held-out", tuned)[1]) < 20

    answers = pd.read_csv(io.StringIO(command("predict", "m", "new.csv").stdout))
    flagged = answers["prediction"] == -1
    assert flagged[:10].all() and flagged[10:].mean() < 0.2
    assert (flagged == (answers["decision"] < 0)).all()
    assert load_model("m").predict(new).tolist() == answers["prediction"].tolist()

    sharp = command("tune", "normal.csv", "--task", "novelty", "--gamma", 100, "--nu", 0.1, "-o", "m").stdout
    assert "well above nu" in sharp
    assert load_model("m").estimator.nu == 0.1


def test_the_default_detector_widens_its_kernel_where_it_would_flag_many_normal_rows(command):
    rows = np.random.default_rng(0).standard_t(5, (1150, 20))
    table = pd.DataFrame(rows).add_prefix("x")
    table[:150].to_csv("normal.csv", index=False)
    flagged = []
    for options in (("--gamma", 1 / 20), ()):
        command("tune", "normal.csv", "--task", "novelty", "-o", "m", *options)
        flagged.append(np.mean(load_model("m").predict(table[150:]) < 0))
    assert flagged[1] < 0.15 < flagged[0]


def test_log_loss_saves_the_probabilities_that_it_scored(command, churn):
    churn(60).to_csv("train.csv", index=False)
    test = churn(30, seed=1)
    test.to_csv("test.csv", index=False)
    options = "--test", "test.csv", "--methods", "kernel", "--metric", "log_loss"
    shown = re.search(r"kernel +(\S+)", command("tune", "train.csv", *options, *QUICK).stdout)[1]
    model = load_model("m")
    assert float(shown) == pytest.approx(log_loss(test["churned"], model.predict_proba(test)), abs=1e-4)
    assert model.score(test, test["churned"]) == np.mean(model.predict(test) == test["churned"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("flats.csv --probability", "--probability is for a classification, and this is a regression"),
        ("flats.csv --class-weight none", "--class-weight is for a classification"),
        ("flats.csv --multiclass ovr", "--multiclass is for a classification"),
        ("flats.csv --task regression --positive 1", "positive"),
        ("flats.csv --positive 1", "`positive` is for classes"),
        ("flats.csv --metric f1", "f1 is a metric of classification, but this is a regression"),
        ("flats.csv --methods tsvm", "tsvm only classifies"),
        ("flats.csv --nu 0.1", "--nu is for novelty detection"),
        ("flats.csv --task novelty --metric rmse", "has no labels"),
        ("flats.csv --task novelty --time 5m", "--time is for a search"),
        ("flats.csv --task novelty --gamma nan", "finite"),
        ("churn.csv --metric rmse", "rmse is a metric of regression, but this is a classification"),
    ],
)
def test_an_option_of_another_task_is_refused(command, churn, options, cause):
    flats(20).to_csv("flats.csv", index=False)
    churn(20).to_csv("churn.csv", index=False)
    result = command("tune", *options.split(), "-o", "m")
    assert result.exit_code == 2 and cause in result.stderr
    assert not Path("m").exists()


def test_tune_offers_every_metric():
    assert get_args(Metric) == METRICS
