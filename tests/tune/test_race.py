"""What `tune` gains from its adaptive search, and `search: adaptive` in a config."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from svmbench import load_model
from svmbench.experiment.allowance import Allowance
from svmbench.search.preprocessing import Preprocessor


def write_board(rows, squares, name="board.csv", seed=0):
    X = np.random.default_rng(seed).uniform(size=(rows, 2)).round(6)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(label=(X * squares).astype(int).sum(axis=1) % 2)
    table.to_csv(name, index=False)
    return table


def score(output, method):
    return float(re.search(rf"^{method} {{2,}}([\d.]+)", output, re.MULTILINE)[1])


def test_the_loser_is_dropped_and_jobs_change_nothing(command):
    table = write_board(9500, squares=4)
    options = ["--methods", "linear,kernel", "--results"]
    one, two = (command("tune", "board.csv", *options, f"out{j}", "-j", j, "-o", j).stdout for j in (1, 2))
    assert score(one, "kernel") == score(two, "kernel") > 95
    assert re.search("linear: dropped.* a fit on 5,000 rows", one)
    assert "Saved kernel, fitted on all 9,500 rows" in one
    cells = [pd.read_csv(f"out{j}/cells.csv").drop(columns="gap") for j in (1, 2)]
    assert cells[0].equals(cells[1])
    assert (load_model("1").decision_function(table) == load_model("2").decision_function(table)).all()
    reached = cells[0].groupby("method").train_rows.max()
    assert reached["kernel"] > 3 * reached["linear"]


def test_a_skewed_column_gets_a_logarithm(command):
    sizes = np.random.default_rng(0).normal(0, 3, (1500, 2))
    table = pd.DataFrame(np.exp(sizes), columns=["a", "b"]).assign(label=(sizes.sum(axis=1) > 3).astype(int))
    table.loc[0, "a"] = np.nan
    table.to_csv("jobs.csv", index=False)
    chosen, plain = (
        command("tune", "jobs.csv", "--methods", "linear", "-o", name, *more).stdout
        for name, more in (("log", []), ("plain", ["--scale", "standard"]))
    )
    assert "scale=log" in chosen and score(chosen, "linear") > score(plain, "linear") + 5
    assert (load_model("log").predict(table) == table.label).mean() > 0.93
    assert np.isfinite(load_model("log").decision_function(-table[:5])).all()
    assert "log(a)" in command("coefficients", "log").stdout


@pytest.mark.parametrize("scale", ["log", "log-minmax"])
def test_the_logarithm_takes_only_long_tails_in_any_storage(scale):
    random = np.random.default_rng(0)
    tail = random.lognormal(0, 2, 500)
    X = np.c_[tail, -1e200 * tail, random.normal(size=500), np.arange(500) < 5, np.ones(500)]
    dense, stored = (Preprocessor.fit(rows, scale) for rows in (X, sparse.csr_array(X)))
    assert (dense.knees > 0).tolist() == [True, True, False, False, False]
    assert dense.transform(X) == pytest.approx(stored.transform(sparse.csr_array(X)))


def test_a_linear_model_tries_both_schemes_unless_one_is_asked_for(command):
    y = np.arange(90) % 3
    Path("a.svm").write_text("".join(f"{k} 1:{k + i / 200}\n" for i, k in enumerate(y)))
    for more, schemes in (([], {"ovo", "ovr"}), (["--multiclass", "ovr"], {"ovr"})):
        command(
            "tune", "a.svm", "--test", "a.svm", "--methods", "linear", "--results", "out", "-o", "m", *more
        )
        assert set(re.findall("ov[or]", Path("out/cells.csv").read_text())) == schemes


def test_with_no_time_there_is_still_a_model_and_with_plenty_the_usual_one(command):
    table = write_board(2500, squares=3)
    tune = ["tune", "board.csv", "--methods", "linear,kernel", "-j1"]
    hurried = command(*tune, "--time", "0.001s", "-o", "hurried")
    assert hurried.exit_code == 0 and "kernel: left out: the time ran out" in hurried.stdout
    assert re.search(r"Saved linear, fitted on the \d+ of 2,500 rows that time allowed", hurried.stdout)
    assert len(load_model("hurried").predict(table)) == 2500

    command(*tune, "--time", "5h", "-o", "timed")
    command(*tune, "-o", "free")
    assert (load_model("timed").decision_function(table) == load_model("free").decision_function(table)).all()
    for wrong in ("soon", "0", "-5m"):
        assert command(*tune, "--time", wrong, "-o", "m").exit_code == 2


def test_the_rows_that_a_fit_can_afford_follow_a_square_law(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 100)
    assert Allowance(end=132).rows(0.5, 1000, seconds=1) == 4000
    assert Allowance(end=99).rows(0.5, 1000, seconds=1) == 0


def test_a_config_searches_within_its_grid_and_reports_how_far_each_cell_got(command):
    write_board(2000, squares=3)
    write_board(200, squares=3, name="test.csv", seed=1)
    Path("study.yaml").write_text(
        """
        search: adaptive
        metric: mcc
        datasets: [{name: board, train: board.csv, test: test.csv}]
        methods:
          kernel: {C: 2^0..2^7, gamma: 2^-8..2^-1}
          linear: {C: [1, 2], search: grid}
        """
    )
    assert "first round of an adaptive search" in command("run", "study.yaml", "--dry-run").stdout
    assert command("run", "study.yaml", "-o", "out", "-j1").exit_code == 0
    cells = dict(list(pd.read_csv("out/cells.csv").groupby("method")))
    assert cells["kernel"].params.nunique() == 64 and set(cells["kernel"].train_rows) == {0, 400, 1600}
    assert (cells["kernel"].score.isna() == (cells["kernel"].status == "skipped")).all()
    assert len(cells["linear"]) == 10 and cells["linear"].train_rows.isna().all()
    summary = pd.read_csv("out/summary.csv").set_index("method").loc["kernel"]
    assert '"gamma": 0.5' in summary.params and summary.cv_accuracy > summary.cv_score
    assert command("report", "out").exit_code == 0
    assert "the larger tiles on more rows" in Path("out/report.html").read_text("utf-8")


def test_rows_of_no_weight_are_not_taken_for_a_lack_of_time(command):
    write_board(60, squares=2).assign(w=np.arange(60) % 3).to_csv("a.csv", index=False)
    result = command("tune", "a.csv", "--target", "label", "--weight", "w", "--methods", "linear", "-o", "m")
    assert "fitted on all" in result.stdout
