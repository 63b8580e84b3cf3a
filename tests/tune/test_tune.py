import io
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from svmbench import load_model
from svmbench.data.dataset import Dataset
from svmbench.data.sample import Sample
from svmbench.data.sources import Files
from svmbench.estimators.contract import Shape
from svmbench.experiment.progress import Progress
from svmbench.experiment.tuning import Tuning
from svmbench.experiment.wishes import Wishes
from svmbench.methods import METHODS
from svmbench.search.profile import Profile, suitable_scale

DOCS = Path(__file__).parents[2] / "docs"
VERSION_1 = Path(__file__).parent / "version1"


def examples(language, page="own-data.md"):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def scores(output):
    """The leaderboard's honest score for each method, in its order."""
    return {name: float(score) for name, score in re.findall(r"^(\w+) {2,}([\d.]+) ", output, re.MULTILINE)}


def test_the_documented_commands_work_on_a_messy_table(svmbench, churn, tmp_path):
    train, new = churn(80), churn(20, seed=1)
    train.loc[3, "months"] = np.nan
    text = train.to_csv(sep=";", decimal=",", index=False, na_rep="?", lineterminator="\r\n")
    (tmp_path / "churn.csv").write_text("Churn export\r\n" + text, encoding="utf-8-sig", newline="")
    new.loc[0, "plan"] = "unheard of"
    new[["plan", "months", "charge"]].to_csv(tmp_path / "new.csv", index=False)

    results = [svmbench(*shlex.split(line)[1:]) for line in "".join(examples("sh")).splitlines()]
    assert [result.returncode for result in results] == [0] * 4, [result.stderr for result in results]
    board = scores(results[0].stdout)
    assert list(board)[-1] == "linear" and len(board) == 4
    assert board["linear"] < 80 < 90 < board["kernel"]
    assert "nested CV %" in results[0].stdout
    answers = pd.read_csv(tmp_path / "answers.csv")
    assert list(answers) == ["prediction", "decision", "probability_=left", "probability_stayed"]
    assert answers["prediction"].tolist() == new["churned"].tolist()
    assert ((answers["decision"] > 0) == (new["churned"] == "stayed")).all()
    assert ((answers["probability_=left"] > 0.5) == (new["churned"] == "=left")).all()
    assert re.search(r"\(-\)\n +-[\d.]+  charge\W+months\n", results[3].stdout)


def test_the_documented_python_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [code] = examples("python", "search.md")
    names = {}
    exec(code, names)
    assert names["search"].best_score_ > 0.95


def test_test_rows_change_the_score_and_never_the_model(command, churn):
    churn(60).to_csv("train.csv", index=False)
    test = churn(40, seed=1)
    test.to_csv("right.csv", index=False)
    test.assign(churned=np.where(test["churned"] == "stayed", "=left", "stayed")).to_csv(
        "wrong.csv", index=False
    )
    right, wrong = (
        scores(
            command(
                "tune", "train.csv", "--test", f"{name}.csv", "--methods", "linear,kernel", "-o", name
            ).stdout
        )
        for name in ("right", "wrong")
    )
    assert list(right) == list(wrong) == ["kernel", "linear"]
    assert right["kernel"] == 100 - wrong["kernel"] > 90
    assert (load_model("right").decision_function(test) == load_model("wrong").decision_function(test)).all()

    test[:1].to_csv("one.csv", index=False)
    alone, batch = (command("predict", "right", name, "--decisions") for name in ("one.csv", "right.csv"))
    first = [pd.read_csv(io.StringIO(result.stdout))["decision"][0] for result in (alone, batch)]
    assert first[0] == pytest.approx(first[1], abs=1e-4)
    assert f"Accuracy: {right['kernel']:.2f}%" in batch.stderr
    assert "tune it with --probability" in command("predict", "right", "one.csv", "--probabilities").stderr


def test_a_large_file_is_searched_on_a_stated_subsample_with_the_asked_weights(command):
    random = np.random.default_rng(0)
    y = (np.arange(1500) % 20 == 0).astype(int)
    Path("rare.svm").write_text("".join(f"{k} 1:{random.normal(k) * 100:.3f}\n" for k in y))
    options = ["--methods", "linear", "--search-rows", 400, "--metric", "balanced_accuracy", "-o", "m"]
    plain, weighted = (command("tune", "rare.svm", *options, *more) for more in (["--class-weight=none"], []))
    assert "a subsample of 400 of 1,200 rows" in plain.stdout
    assert "300 held-out rows" in plain.stdout and "fitted on all 1,500 rows" in plain.stdout
    assert scores(plain.stdout)["linear"] == 50 < scores(weighted.stdout)["linear"]


def tuning_of(sample):
    data = Dataset("a", sample, None, ("no", "yes"), "none", {})
    wishes = Wishes(("linear",), insist=True, tabulated=False, search_rows=500)
    return Tuning(Files(name="a", train="a"), data, wishes, Progress())


@pytest.mark.parametrize("rows", [100, 1200])
def test_no_scored_row_or_group_is_searched(rows):
    sample = Sample(np.arange(rows, dtype=float)[:, None], np.arange(rows) % 2, np.arange(rows) // 4)
    material = tuning_of(sample).partition.material
    scopes = [scope for scope in material.searches if scope.outer is not None]
    assert len(scopes) == len(material.outer) > 0
    for scope in scopes:
        searched, _ = material.searched(scope)
        train, scored = material.fitted_and_scored(scope.outer)
        assert set(searched.groups) <= set(train.groups)
        assert not set(train.groups) & set(scored.groups)


def test_a_splits_scale_and_grid_come_from_its_own_training_rows():
    X = np.random.default_rng(0).uniform(size=(100, 2))
    X[7] = 1000
    [plan] = tuning_of(Sample(X, np.arange(100) % 2)).plans.values()
    sees_outlier = [7 in train for train, _ in plan.partition.material.outer]
    assert [plan.scale(outer) == "standard" for outer in range(5)] == sees_outlier
    assert [plan.grid(outer) == plan.grid(None) for outer in range(5)] == sees_outlier


def test_the_unit_of_the_weights_changes_nothing(command, churn):
    table = churn(60)
    decisions = []
    for weight in (1, 0.01, 1000):
        table.assign(w=weight).to_csv("a.csv", index=False)
        command("tune", "a.csv", "--target", "churned", "--weight", "w", "--methods", "kernel", "-o", "m")
        decisions.append(load_model("m").decision_function(table).tolist())
    assert decisions[0] == decisions[1] == decisions[2]


def test_a_method_that_will_not_fit_is_left_out_with_its_estimate(command, churn, monkeypatch):
    monkeypatch.setattr(METHODS["kernel"].estimator, "memory_needed", lambda self, shape: 10**13)
    churn(40).to_csv("a.csv", index=False)
    result = command("tune", "a.csv", "--test", "a.csv", "--methods", "kernel,linear", "-o", "m")
    assert "kernel: left out: it needs about 10,000.0 GB" in result.stdout
    assert "Saved linear" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tune a.csv -o nowhere/m", "cannot be written"),
        ("tune a.csv -o a.csv", "would replace an input"),
        ("tune absent.csv -o m", "absent.csv"),
        ("tune a.csv -o m --methods mine.py:Mine", "A class of your own cannot be saved"),
        ("tune a.csv -o m --folds 30", "too few for 30 folds"),
        ("tune a.csv -o m --folds 500", "the limit is 50,000. Lower --folds"),
        ("tune a.csv -o m --results .", "data.csv, which no run wrote"),
        ("tune a.csv -o m --encoding klingon", "--encoding: unknown encoding"),
        ("predict a.csv a.csv -o m", "a.csv: not an svmbench model"),
        ("predict m a.csv -o a.csv", "would replace an input"),
        (f"coefficients {shlex.quote(str(VERSION_1 / 'kernel.model'))}", "not a polynomial"),
    ],
)
def test_bad_input_exits_2_and_keeps_the_old_output(arguments, message, command, churn):
    churn(40).to_csv("a.csv", index=False)
    Path("m").write_text("old")
    Path("data.csv").touch()
    result = command(*shlex.split(arguments))
    assert (result.exit_code, Path("m").read_text()) == (2, "old")
    assert message in result.stderr


def test_coefficients_name_their_machines(command):
    pair = command("coefficients", VERSION_1 / "gauss2.model", "--class", 0, "--class", 2, "--top", 3).stdout
    assert re.findall(".*against.*", pair) == ["'2' (+) against '0' (-)"]
    assert len(re.findall(r"^ +[+-]\d", pair, re.MULTILINE)) == 3
    assert "'1' (+) against the rest" in command("coefficients", VERSION_1 / "linear.model").stdout


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_the_scaling_follows_the_values_and_not_the_storage(store):
    X = np.random.default_rng(0).uniform(size=(50, 3))
    assert suitable_scale(store(X)) == "none"
    assert suitable_scale(store(X * [1, 1, 300])) == suitable_scale(store(X * [1, 1, 1e-3])) == "standard"
    assert suitable_scale(store(255 * X * (X > 0.8))) == "minmax"
    counts = np.diag(np.arange(300.0) % 3 + 1)
    assert suitable_scale(store(counts)) == "none"
    assert suitable_scale(store(np.c_[counts, 1000 + np.arange(300)])) == "minmax"


def test_widths_follow_the_spread_of_the_rows():
    X, y = np.random.default_rng(0).normal(size=(50, 3)), np.arange(50) % 2
    near, far = (
        METHODS["kernel"].tuned_axes(Profile.of(Sample(rows, y), "none")) for rows in (X, 8 * X + 1000)
    )
    assert far == {"C": near["C"], "gamma": [gamma / 64 for gamma in near["gamma"]]}


def test_slow_methods_are_named_by_the_shape():
    long, full = Shape(600_000, 50, 6_000_000), Shape(1000, 800, 800_000)
    assert [bool(METHODS[name].too_slow(long)) for name in ("linear", "gauss2", "kernel")] == [
        False,
        False,
        True,
    ]
    assert [bool(METHODS[name].too_slow(full)) for name in ("linear", "gauss2", "kernel")] == [
        False,
        True,
        False,
    ]
    assert METHODS["kernel"].too_slow(Shape(16_000, 60_000, 1_300_000))


def test_the_defaults_are_right_on_unscaled_svmguide1(svmbench, mirror):
    tuned = svmbench("tune", mirror / "svmguide1", "--test", mirror / "svmguide1.t", "-o", "m")
    assert tuned.returncode == 0, tuned.stderr
    assert scores(tuned.stdout)[re.search(r"Saved (\w+)", tuned.stdout)[1]] >= 96.5
