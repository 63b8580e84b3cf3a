"""Rare classes and copied rows, at the defaults."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from svmbench import load_model
from svmbench.cli import class_report


def loans(rows, share=0.05, seed=0):
    bad = np.arange(rows) < share * rows
    X = np.random.default_rng(seed).normal(size=(rows, 3)) + 0.9 * bad[:, None]
    return pd.DataFrame(X.round(4), columns=list("abc")).assign(label=np.where(bad, "bad", "good"))


@pytest.fixture
def tune(command):
    def output(table, *options, method="linear"):
        table.to_csv("train.csv", index=False)
        result = command("tune", "train.csv", "--methods", method, "-j", 1, "-o", "m", *options)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return output


def honest_and_search(output):
    return tuple(map(float, re.search(r"^\w+ {2,}([\d.]+)(?: ± [\d.]+)? +([\d.]+)", output, re.M).groups()))


@pytest.mark.parametrize(("rows", "share"), [(3000, 0.01), (1200, 0.05), (1200, 0.15)])
def test_the_defaults_find_a_rare_class_and_say_how(rows, share, tune):
    output, new = tune(loans(rows, share)), loans(1000, 0.5, seed=1)
    assert f"'bad' is rare, with {share:.2%} of the rows" in output
    assert "score: balanced_accuracy" in output and "class weights: balanced" in output
    assert metrics.recall_score(new.label, load_model("m").predict(new), average=None).min() > 0.6


def test_rarity_is_judged_by_weight_and_each_choice_can_be_overridden(tune):
    table = loans(1200)
    evened = table.assign(w=np.where(table.label == "bad", 19, 1))
    for output in (tune(evened, "--weight", "w"), tune(table, "--metric", "accuracy")):
        assert "score: accuracy" in output and "class weights:" not in output
    output = tune(table, "--class-weight", "none")
    assert "score: balanced_accuracy" in output and load_model("m").estimator.class_weight is None


def test_a_subsample_keeps_more_of_a_rare_class_only_where_that_biases_nothing(tune):
    table = loans(2500, 0.01)
    assert "a subsample of 515 of 2,000" in tune(table, "--search-rows", 500)
    assert "a subsample of 505 of 2,000" in tune(table, "--search-rows", 500, "--metric", "f1")


def test_a_refit_ranks_as_its_search_did(tune):
    loans(2000, 0.5, seed=1).to_csv("test.csv", index=False)
    honest, search = honest_and_search(tune(loans(3000, 0.01), "--metric", "roc_auc", "--test", "test.csv"))
    assert honest > 83 and search == pytest.approx(honest, abs=6)


@pytest.mark.parametrize(("options", "label"), [([], "bad"), (["--positive", "good"], "good")])
def test_f1_and_the_class_report_agree_with_scikit_learn(options, label, tune):
    test = loans(1000, seed=1)
    test.to_csv("test.csv", index=False)
    output = tune(loans(800), "--metric", "f1", "--test", "test.csv", *options)
    answers = load_model("m").predict(test)
    f1 = 100 * metrics.f1_score(test.label, answers, pos_label=label)
    assert f"score: f1 of '{label}'" in output
    assert honest_and_search(output)[0] == pytest.approx(f1, abs=0.01) and f1 > 25
    precision, recall, _, rows = metrics.precision_recall_fscore_support(test.label, answers)
    assert re.search(rf"'bad' +{rows[0]} +{100 * precision[0]:.2f} +{100 * recall[0]:.2f}\n", output)
    assert re.search("'bad' +{} +{}\n".format(*metrics.confusion_matrix(test.label, answers)[0]), output)


@pytest.mark.parametrize("count", [26, 300])
def test_the_report_of_many_classes_is_narrow_and_names_each(count):
    names = [f"{k:03}" for k in range(count - 1)] + ["a\nb"]
    y = np.repeat(np.arange(count), 200)
    report = class_report.render(names, y, np.where(np.arange(len(y)) % 10, y, 0))
    assert max(map(len, report.splitlines())) <= 120
    assert all(re.search(rf"{re.escape(repr(name))} +200 +100.00 +90.00", report) for name in names[1:])


def test_copies_under_other_ids_do_not_flatter_noise(tune):
    noise = loans(100, 0).assign(label=np.random.default_rng(1).choice(["n", "p"], 100))
    table = pd.concat([noise] * 3).assign(id=np.arange(300))
    output = tune(table, "--drop", "id", "--target", "label", "--folds", 3, method="kernel")
    assert "200 of the 300 rows repeat" in output
    assert honest_and_search(output)[0] < 62


def test_test_rows_that_are_in_the_training_file_are_counted(tune):
    pd.concat([loans(60, 0.5)[:7], loans(30, 0.5, seed=1)]).to_csv("test.csv", index=False)
    assert "7 of the 37 test rows are in the training file" in tune(loans(60, 0.5), "--test", "test.csv")


@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc", "f1"])
@pytest.mark.parametrize(("rows", "rare"), [(30, 2), (30, 3), (1100, 2)])
def test_the_advice_for_a_small_class_works(rows, rare, metric, command, tune):
    table = loans(rows, (rare - 0.5) / rows)
    table.to_csv("a.csv", index=False)
    refusal = command("tune", "a.csv", "-o", "m").stderr
    assert f"'bad' has only {rare} rows" in refusal and not Path("m").exists()
    assert "Saved" in tune(table, "--metric", metric, *re.search(r"--folds \d", refusal)[0].split())


def test_a_class_of_no_weight_is_named_and_is_not_the_rare_one(tune):
    table = pd.concat([loans(60, 0.5).assign(w=1), loans(2, seed=1).assign(label="extra", w=0)])
    output = tune(table, "--weight", "w", "--probability")
    assert "'extra' has a weight of zero" in output and "score: accuracy" in output
    assert set(load_model("m").predict(table)) == {"bad", "good"}
