import json
import subprocess
import sys
from typing import get_args

import pytest

from svmbench.report.tables import write_tables
from svmbench.results.records import Official, Status
from tests.report.runs import answers, outcome, read_csv, run_of, searched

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
    assert ["a", "1.00 [1]"] in lines_of(write_tables(run_of([row]), tmp_path))


def test_the_metric_that_chose_is_shown(tmp_path):
    run = run_of([outcome("a", "x", 90.0, metric="mcc", score=-12.5, metrics={"mcc": -12.5, "f1": 40.0})])
    assert ["", "MCC", "-12.50"] in lines_of(write_tables(run, tmp_path))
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
