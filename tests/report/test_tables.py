import json
import subprocess
import sys
from typing import get_args

import pytest

from svmbench.report.tables import write_tables
from svmbench.results.records import Official, Predictions, Status
from tests.report.runs import answers, at_level, outcome, read_csv, regressed, run_of, searched

CHANG = {"source": "Chang 2010", "method": "linear", "accuracy": {"a": 99.0}, "train_seconds": {"a": 5.4}}


def lines_of(page):
    """The fields of each line of the page's Markdown tables."""
    return [[field.strip() for field in line.split("|")[1:-1]] for line in page.splitlines() if "|" in line]


@pytest.fixture
def study(tmp_path):
    capped = Official(status="not_converged", accuracy=80.0, train_seconds=3.0, iterations=300)
    late = Official(status="timeout", train_seconds=600, note="Stopped after 10 minutes.")
    outcomes = [
        outcome(
            "a", "linear", 85.0, official=capped, predictions=answers([True, False]), predict_seconds=0.5
        ),
        outcome(
            "a", "kernel", 86.0, official=late, train_seconds=20.0, notes=["On a subsample."], **searched()
        ),
        outcome(
            "b", "linear", 70.0, protocol="nested_cv", accuracy_std=2.5, best_of_grid=72, best_of_grid_std=1
        ),
        outcome("b", "kernel", status="skipped", notes=["Needs 90 GB."]),
    ]
    return write_tables(run_of(outcomes, published=[CHANG]), tmp_path)


def test_accuracy_has_intervals_bold_footnotes_and_sources(study):
    lines = lines_of(study)
    assert ["a", "test set", "85.00 (82.7–87.1)", "**86.00 (83.7–88.0)** [1]"] in lines
    assert ["", "official engine", "80.00 [2]", "timeout [3]"] in lines
    assert ["", "Chang 2010", "99.00", ""] in lines
    assert ["b", "nested CV", "70.00 ± 2.50", "skipped [4]"] in lines
    assert ["", "best of grid", "72.00 ± 1.00", ""] in lines
    assert ["a", "C=4, gamma=0.25"] in lines
    for note in (
        "[1] On a subsample.",
        "[2] Not converged",
        "[3] Stopped after 10 minutes.",
        "[4] Needs 90 GB.",
    ):
        assert note in study


def test_native_and_official_times_stand_side_by_side(study, tmp_path):
    headings, _, first, *_ = lines_of((tmp_path / "timing.md").read_text(encoding="utf-8"))
    assert dict(zip(headings, first, strict=True)) == {
        "Data set": "a",
        "LINEAR native": "**1.00**",
        "LINEAR official": "3.00 [1]",
        "LINEAR Chang 2010": "5.4",
        "KERNEL native": "20.0 [2]",
        "KERNEL official": "≥ 600 [3]",
    }


def test_csv_files_hold_plain_values(study, tmp_path):
    a, b = read_csv(tmp_path / "accuracy.csv")
    assert (a["dataset"], a["linear"], a["kernel"], b["linear std"]) == ("a", "85.0", "86.0", "2.5")
    assert (b["kernel"], b["kernel status"]) == ("", "skipped")
    assert json.loads(a["kernel params"]) == {"C": 4, "gamma": 0.25}
    a, _ = read_csv(tmp_path / "timing.csv")
    assert (a["linear"], a["linear official"], a["linear predict"]) == ("1.0", "3.0", "0.5")
    assert read_csv(tmp_path / "data.csv")[0]["train_rows"] == "4000"


def test_summary_cells_and_predictions(study, tmp_path):
    first, *_, last = read_csv(tmp_path / "summary.csv")
    assert ",".join(first).startswith(
        "dataset,method,status,protocol,accuracy,accuracy_std,cv_accuracy,params,"
        "search_seconds,train_seconds,predict_seconds,gap,unconverged_cells,"
    )
    official = [first[f"official_{name}"] for name in ("status", "accuracy", "train_seconds", "iterations")]
    assert official == ["not_converged", "80.0", "3.0", "300"]
    assert (last["status"], last["accuracy"], last["notes"]) == ("skipped", "", "Needs 90 GB.")
    cells = read_csv(tmp_path / "cells.csv")
    assert len(cells) == 18
    assert [cells[-1][name] for name in ("fold", "score", "gap", "status")] == [
        "1",
        "86.5",
        "0.0001",
        "not_converged",
    ]
    predictions = [
        [row[name] for name in ("label", "prediction", "decision")]
        for row in read_csv(tmp_path / "predictions.csv")
    ]
    assert predictions == [["-1", "-1", "-0.5"], ["+1", "-1", "-0.5"]]


def test_figures_that_read_the_same_are_both_bold(tmp_path):
    scores = {"x": 90.001, "y": 90.004, "z": 89.0}
    run = run_of([outcome("a", name, score, protocol="cv") for name, score in scores.items()])
    assert ["a", "plain CV", "**90.00**", "**90.00**", "89.00"] in lines_of(write_tables(run, tmp_path))


def test_a_search_that_timed_out_keeps_its_finished_fit(tmp_path):
    row = outcome("a", "x", 90.0, status="timeout", notes=["The grid is incomplete."])
    assert ["a", "1.00"] in lines_of(write_tables(run_of([row]), tmp_path))


def test_notes_on_the_grid_mark_the_search_and_not_the_refit(tmp_path):
    notes = ["Searched adaptively, up to fits of 90 rows.", "Short of time, and so refitted on only 90 rows."]
    row = outcome("a", "x", 90.0, unconverged_cells=3, notes=notes, search_seconds=9, predict_seconds=0.1)
    training, prediction, search = write_tables(run_of([row]), tmp_path).split("## ")[-3:]
    assert all("refitted on only" in table and "[2]" not in table for table in (training, prediction))
    assert all(words in search for words in ("adaptively", "grid cells"))


@pytest.mark.parametrize(
    ("status", "refit_converged", "shown"),
    [
        ("not_converged", True, "**1.00**"),
        ("timeout", False, "1.00 [1]"),
        ("not_converged", None, "1.00 [1]"),
    ],
)
def test_only_a_capped_refit_marks_its_time(tmp_path, status, refit_converged, shown):
    row = outcome("a", "x", 90, status=status, refit_converged=refit_converged, notes=["Of the grid."])
    page = write_tables(run_of([row, outcome("a", "y", 90, train_seconds=2)]), tmp_path)
    assert lines_of(page)[-1][1] == shown


def test_bold_is_the_fastest_fit_of_a_line_on_any_engine(tmp_path):
    def row(method, ours, theirs):
        return outcome(
            "a", method, 90, train_seconds=ours, official=Official(status="ok", train_seconds=theirs)
        )

    page = write_tables(run_of([row("x", 2, 1), row("y", 3, 4)]), tmp_path)
    assert ["a", "2.00", "**1.00**", "3.00", "4.00"] in lines_of(page)


def test_the_footer_is_over_the_sets_that_count_and_that_every_method_finished(tmp_path):
    scores = {"a": (90, 80), "b": (70, 70), "c": (50, 54), "d": (60, 66), "half": (99, None), "toy": (0, 99)}
    outcomes = [outcome(name, *pair) for name in scores for pair in zip("xy", scores[name], strict=True)]
    run = run_of(outcomes, about={"toy": {"statistics": False}}, control="x")
    page = write_tables(run, tmp_path)
    assert lines_of(page)[7][0] == "toy [1]"
    assert lines_of(page)[8:11] == [
        ["Mean", "", "**67.50**", "**67.50**"],
        ["Mean rank", "", "1.62", "**1.38**"],
        ["Win–tie–loss", "of X", "", "1–1–2"],
    ]
    assert all(words in page for words in ("over the 4 data sets", "[1] Kept out of the means"))
    assert [row["dataset"] for row in read_csv(tmp_path / "accuracy.csv")] == list(scores)
    assert "\\midrule\nMean &" in (tmp_path / "accuracy.tex").read_text(encoding="utf-8")


def test_a_method_that_ran_on_one_set_is_left_out_of_the_footer(tmp_path):
    scores = {"ax": 90, "ay": 80, "az": 99, "bx": 70, "by": 60}
    page = write_tables(run_of([outcome(*row, score) for row, score in scores.items()]), tmp_path)
    assert lines_of(page)[4:7] == [
        ["Mean", "", "**80.00**", "70.00", ""],
        ["Mean rank", "", "**1.00**", "2.00", ""],
        ["Win–tie–loss", "of X", "", "2–0–0", ""],
    ]
    assert "leaving out those with fewer than two: Z." in page
    assert "no footer" in write_tables(run_of([outcome("a", "x", 90), outcome("b", "y", 80)]), tmp_path)


def test_each_level_has_its_table_and_the_levels_of_one_set_have_no_footer(tmp_path):
    def page(bases):
        about = dict(at_level(base, label_noise=noise) for base in bases for noise in (0.0, 0.2))
        outcomes = [outcome(name, method, 90 - n) for n, name in enumerate(about) for method in "xy"]
        return write_tables(run_of(outcomes, about=about), tmp_path)

    assert "Mean" not in page("a")
    clean, noisy = page("ab").split("## ")[1:3]
    assert (clean.splitlines()[0], lines_of(clean)[4][2]) == ("Accuracy (%), label noise 0", "**89.00**")
    assert (noisy.splitlines()[0], lines_of(noisy)[4][2]) == ("Accuracy (%), label noise 0.2", "**88.00**")
    last = read_csv(tmp_path / "summary.csv")[-1]
    assert (last["base_dataset"], last["label_noise"], last["train_rows"]) == ("b", "0.2", "")


def test_titles_name_the_axes_in_use_and_footers_say_if_they_cover_other_sets(tmp_path):
    about = dict(at_level(base, label_noise=noise) for base in "ab" for noise in (0, 0.2))
    about |= dict(at_level("c", feature_noise=noise) for noise in (0, 0.5))
    page = write_tables(run_of([outcome(n, m, 90) for n in about for m in "xy"], about=about), tmp_path)
    assert "## Accuracy (%), label noise 0.2\n" in page
    assert page.count("cannot be compared, as only some cover c.") == 2
    assert lines_of(page)[-1][0] == "c, feature noise 0.5"
    data = lines_of((tmp_path / "data.md").read_text(encoding="utf-8"))[2:]
    assert [(line[0], line[-1]) for line in data][1:] == [
        ("b", "label noise 0, 0.2"),
        ("c", "feature noise 0, 0.5"),
    ]


def test_latex_goes_on_to_another_page_by_lines_and_not_by_rows(tmp_path):
    write_tables(run_of([outcome(f"set{n}", "x", 90, **searched()) for n in range(20)]), tmp_path)
    assert (tmp_path / "accuracy.tex").read_text(encoding="utf-8").count("Continued") == 1


def test_of_many_sets_only_the_scores_are_printed(tmp_path):
    page = write_tables(run_of([regressed(f"set{n}", "x", 1.0) for n in range(13)]), tmp_path)
    assert [line for line in page.splitlines() if line.startswith("## ")] == ["## RMSE"]
    assert "## MAE" in (tmp_path / "accuracy.md").read_text(encoding="utf-8")


def test_a_regression_shows_its_best_of_grid_in_the_metric_that_chose(tmp_path):
    page = write_tables(run_of([regressed("a", "x", 2.0, best_of_grid=1.5)]), tmp_path)
    assert [["", "best of grid", "1.500"] in lines_of(t) for t in page.split("## ")[1:3]] == [True, False]


def test_a_published_figure_stands_only_beside_the_level_without_noise(tmp_path):
    about = dict(at_level("a", label_noise=noise) for noise in (0, 0.2))
    write_tables(
        run_of([outcome(name, "linear", 90) for name in about], about=about, published=[CHANG]), tmp_path
    )
    assert [row["linear published (Chang 2010)"] for row in read_csv(tmp_path / "accuracy.csv")] == [
        "99.0",
        "",
    ]


def test_sets_outside_the_statistics_add_no_columns_to_the_main_table(tmp_path):
    outcomes = [outcome(name, method, 90) for name, method in ("ax", "ay", "bx", "by", "cx", "cz")]
    page = write_tables(run_of(outcomes, about={"c": {"statistics": False}}), tmp_path)
    assert [lines_of(table)[0][2:] for table in page.split("## ")[1:3]] == [["X", "Y"], ["X", "Z"]]


def test_regression_beside_classification(tmp_path):
    values = Predictions(
        row=[0, 1], fold=[0, 0], label=[-1.5, 2.0], prediction=[0.25, 3], decision=[None] * 2
    )
    outcomes = [
        *(regressed("tiny", "x", 0.001234, predictions=values), regressed("tiny", "y", 0.002)),
        *(regressed("huge", "x", 123456), regressed("huge", "y", 200000)),
        outcome("classes", "z", 90),
    ]
    rmse, mae, r2, accuracy = write_tables(run_of(outcomes), tmp_path).split("## ")[1:5]
    assert [table.splitlines()[0] for table in (mae, r2, accuracy)] == ["MAE", "R²", "Accuracy (%)"]
    assert lines_of(rmse)[2:] == [
        ["tiny", "test set", "**0.001234**", "0.002000"],
        ["huge", "test set", "**123,456**", "200,000"],
        ["Mean rank", "", "**1.00**", "2.00"],
        ["Win–tie–loss", "of X", "", "2–0–0"],
    ]
    assert lines_of(r2)[4] == ["Mean", "", "**0.4994**", "0.4990"]
    assert lines_of(accuracy)[0] == ["Data set", "", "Z"]
    first = read_csv(tmp_path / "summary.csv")[0]
    assert (first["task"], first["accuracy"], first["rmse"]) == ("regression", "", "0.001234")
    first = read_csv(tmp_path / "predictions.csv")[0]
    assert (first["label"], first["prediction"]) == ("-1.5", "0.25")


def test_another_metric_has_its_own_spread_and_official_score(tmp_path):
    fields = {"metric": "gmean", "score": 70, "split_metrics": {"gmean": [60, 80]}, "accuracy_std": 1}
    official = Official(status="ok", accuracy=91, score=71)
    row = outcome("a", "x", 90.0, protocol="nested_cv", official=official, **fields)
    lines = lines_of(write_tables(run_of([row]), tmp_path))
    assert lines[2:4] == [["a", "nested CV", "70.00 ± 10.00"], ["", "official engine", "71.00"]]
    assert lines[6:8] == [["a", "nested CV", "90.00 ± 1.00"], ["", "official engine", "91.00"]]


def test_the_metric_that_chose_is_shown(tmp_path):
    run = run_of([outcome("a", "x", 90.0, metric="mcc", score=-12.5, metrics={"mcc": -12.5, "f1": 40.0})])
    page = write_tables(run, tmp_path)
    assert page.startswith("## MCC (%)")
    assert lines_of(page)[2] == ["a", "test set", "-12.50"]
    assert "## Accuracy (%)" in page
    (row,) = read_csv(tmp_path / "accuracy.csv")
    assert (row["x"], row["x mcc"]) == ("90.0", "-12.5")
    (row,) = read_csv(tmp_path / "summary.csv")
    assert (row["metric"], row["score"], row["f1"]) == ("mcc", "-12.5", "40.0")


def test_a_weighted_accuracy_gets_no_binomial_interval(tmp_path):
    assert ["a", "test set", "85.12"] in lines_of(write_tables(run_of([outcome("a", "x", 85.123)]), tmp_path))


@pytest.mark.parametrize("status", [status for status in get_args(Status) if status != "ok"])
def test_every_status_but_ok_has_a_footnote(tmp_path, status):
    page = write_tables(run_of([outcome("a", "x", status=status)]), tmp_path)
    assert f"{status.replace('_', ' ')} [1]" in page
    assert "\n- [1] " in page


def test_tables_do_not_import_matplotlib():
    code = "import sys, svmbench.report.tables; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
