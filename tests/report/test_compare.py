import pytest

from svmbench.errors import InputError
from svmbench.report.compare import compare_runs
from svmbench.report.tables import write_tables
from tests.report.runs import at_level, outcome, regressed, run_of


def pair(accuracy=90.0, **fields):
    return run_of([outcome("a", "x", accuracy, **fields), outcome("a", "y", 80.0)])


def error(rmse, metric="rmse"):
    return run_of([regressed("a", "x", rmse, metric)])


def noisy(*accuracies):
    about = dict(at_level("a", label_noise=noise) for noise in (0, 0.2))
    return run_of(
        [outcome(name, "x", score) for name, score in zip(about, accuracies, strict=True)], about=about
    )


@pytest.fixture
def folders(tmp_path):
    def write(old, new):
        for name, run in (("old", old), ("new", new)):
            write_tables(run, tmp_path / name)
        return tmp_path / "old", tmp_path / "new"

    return write


@pytest.mark.parametrize(
    ("old", "new", "time_ratio", "fault"),
    [
        (pair(), pair(), 1, None),
        (pair(), pair(95.0), None, None),
        (pair(90.3), pair(89.8), None, None),
        (pair(), pair(89.4), None, "accuracy fell by 0.60"),
        (pair(metric="f1", score=50), pair(metric="f1", score=40), None, "F1 fell by 10.00"),
        (error(0.001), error(0.0011), None, "RMSE rose from 0.001000 to 0.001100"),
        (error(100_000), error(100_400), None, None),
        (error(100_000), error(100_600), None, "RMSE rose from 100,000 to 100,600"),
        (error(100_000), error(5), None, None),
        (error(1, "r2"), error(1.01, "r2"), None, None),
        (error(1, "r2"), error(1.03, "r2"), None, "R² fell by 0.0074"),
        (pair(metric="log_loss", score=0.3), pair(metric="log_loss", score=0.4), None, "log loss rose"),
        (noisy(90, 80), noisy(90, 80), None, None),
        (noisy(90, 80), noisy(91, 79), None, "Regression in 1 of 2"),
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
        ("classification,a,,", "classification,a,0.1,", "different label noise on a"),
        (",accuracy,90", ",speed,90", "line 2: column metric"),
        ("\na,", "\nb,", "no set in common"),
        ("\na,y", "\na,x", "line 3: a second row"),
        (",90.0,", ",nan,", "line 2: column accuracy"),
        ("status,protocol", "state,protocol", "line 2: column status"),
        (",folds,", ",folds,9", "newer svmbench"),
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
