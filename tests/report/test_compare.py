import pytest

from svmbench.errors import InputError
from svmbench.report.compare import compare_runs
from svmbench.report.exports import write_summary
from tests.report.runs import outcome, run_of


def pair(accuracy=90.0, **fields):
    return run_of([outcome("a", "x", accuracy, **fields), outcome("a", "y", 80.0)])


@pytest.fixture
def folders(tmp_path):
    def write(old, new):
        for name, run in (("old", old), ("new", new)):
            (tmp_path / name).mkdir(exist_ok=True)
            write_summary(run, tmp_path / name)
        return tmp_path / "old", tmp_path / "new"

    return write


@pytest.mark.parametrize(
    ("old", "new", "time_ratio", "fault"),
    [
        (pair(), pair(), 1, None),
        (pair(), pair(95.0), None, None),
        (pair(90.3), pair(89.8), None, None),
        (pair(), pair(89.4), None, "accuracy fell by 0.60"),
        (pair(metric="f1", score=50), pair(metric="f1", score=40), None, "f1 fell by 10.00"),
        (pair(), pair(status="not_converged"), None, "from ok to not_converged"),
        (pair(metric="f1"), pair(None, status="failed"), None, "from ok to failed"),
        (pair(None, status="unavailable"), pair(None, status="unavailable"), None, None),
        (pair(None, status="failed"), pair(), None, None),
        (pair(), run_of([outcome("a", "y", 80.0)]), None, "the row is missing"),
        (run_of([outcome("a", "y", 80.0)]), pair(), None, None),
        (pair(), pair(train_seconds=9), None, None),
        (pair(), pair(train_seconds=9), 2, "training time rose from 1.00 s to 9.00 s"),
        (pair(train_seconds=0.001), pair(train_seconds=0.009), 2, None),
    ],
)
def test_what_counts_as_a_regression(folders, old, new, time_ratio, fault):
    report = compare_runs(*folders(old, new), 0.5, time_ratio)
    assert report.passed is (fault is None)
    assert (fault or "No regression") in report.markdown


@pytest.mark.parametrize(
    ("old_text", "new_text", "cause"),
    [
        (",rows,", ",other,", "different data on a"),
        (",folds,", ",other,", "different folds on a"),
        (",accuracy,90", ",f1,90", "different metrics on a"),
        (",test,", ",cv,", "different protocols on a"),
        ("\na,", "\nb,", "no set in common"),
        ("\na,y", "\na,x", "line 3: a second row"),
        (",90.0,", ",nan,", "line 2: column accuracy"),
        ("status,protocol", "state,protocol", "line 2: column status"),
        ("folds,1\n", "folds,2\n", "newer svmbench"),
    ],
)
def test_unlike_or_damaged_summaries_are_refused(folders, old_text, new_text, cause):
    old, new = folders(pair(), pair())
    summary = new / "summary.csv"
    summary.write_text(summary.read_text().replace(old_text, new_text))
    with pytest.raises(InputError, match=cause):
        compare_runs(old, new, 0.5)


def test_an_empty_baseline_passes_nothing(folders):
    with pytest.raises(InputError, match="no rows"):
        compare_runs(*folders(run_of([]), pair()), 0.5)


def test_exit_codes(svmbench, folders, tmp_path):
    old, new = folders(pair(), pair(89.0))
    worse = svmbench("compare", old, new)
    assert (worse.returncode, worse.stdout.splitlines()[0]) == (1, "## Regression in 1 of 2 rows")
    assert svmbench("compare", old, new, "--tolerance", "1").returncode == 0
    assert svmbench("compare", old, new, "--tolerance", "nan").returncode == 2
    refused = svmbench("compare", old, tmp_path)
    assert refused.returncode == 2
    assert "summary.csv" in refused.stderr
    assert "Traceback" not in refused.stderr
