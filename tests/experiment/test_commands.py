import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from svmbench.cli import main, running
from svmbench.config.load import load_experiment
from svmbench.errors import InputError
from svmbench.execution.tasks import Done
from svmbench.experiment.progress import Progress, Tally
from svmbench.experiment.study import Study
from svmbench.methods import METHODS

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)


def test_the_manuals_commands(desk):
    copy, dry, part = (shlex.split(line) for line in blocks("commands.md", "sh")[0].splitlines())
    desk.finish(desk.spawn(*copy))
    assert "File exists" in desk.finish(desk.spawn(*copy), code=2).err
    plan = desk.finish(desk.spawn(*dry)).out
    assert not (desk.folder / "results").exists()
    planned = re.findall(r"moons +(?:linear|kernel) +test +(\d+) +(\d+) +(\d+) +[\d.]+ [MG]B", plan)
    assert planned == [("5", "2", "26"), ("15", "4", "76")]
    run = desk.finish(desk.spawn(*part, "-j1"))
    assert run.tasks[0] >= 6
    assert "KERNEL" in run.out
    assert desk.table(out="results/quick").accuracy.max() > 90


def test_the_manuals_own_method(desk):
    cold, swept = blocks("own-method.md", "python")
    assert len(cold.splitlines()) <= 15
    desk.write(cold, "mine.py")
    desk.write(swept, "swept.py")
    desk.write(blocks("own-method.md", "yaml")[0])
    desk.run()
    assert desk.table().accuracy.min() > 94
    scores = desk.table("cells").groupby("method").score.apply(list)
    assert scores["mine"] == scores["swept"]


def test_a_run_replaces_no_file_of_the_users(desk):
    desk.write("datasets: [wdbc-sklearn]\nmethods: [linear]")
    desk.write("mine", "data.csv")
    assert "data.csv, which no run wrote" in desk.run(out=".", code=2).err
    assert (desk.folder / "data.csv").read_text() == "mine"


def test_the_listings():
    listing = CliRunner().invoke(main, ["methods"]).output
    assert all(f"{name} ({method.label})" in listing for name, method in METHODS.items())
    assert "C: 2^0..2^10, gamma: 2^-10..2^5" in listing
    assert re.search(r"quick +A first look", CliRunner().invoke(main, ["config"]).output)
    manual = (DOCS / "commands.md").read_text("utf-8")
    assert all(f"| `{name}" in manual for name in main.commands)


@pytest.mark.parametrize(
    ("settings", "datasets", "cause"),
    [
        ("folds: 20", None, r"line 1: a: class '\d' has only 10 rows, too few for 20 folds"),
        ("protocol: test", None, "line 1: a has no test set"),
        ("", "b", "--datasets: unknown data set `b`"),
        ("  kernel: {class_weight: {spam: 2}}", None, "line 4: `class_weight` on a: unknown class `spam`"),
    ],
)
def test_what_the_data_rule_out_is_refused_before_any_work(desk, settings, datasets, cause):
    desk.write(f"datasets: [{{name: a, generator: moons, rows: 20}}]\nmethods:\n  linear:\n{settings}")
    experiment = load_experiment(desk.folder / "study.yaml")
    with pytest.raises(InputError, match=cause):
        Study(experiment, running.chosen_rows(experiment, datasets, None), True, Progress())


def test_a_refit_after_a_stored_search_sets_no_pace():
    progress = Progress()
    progress.begin([Tally("stored", planned=881, size=1), Tally("new", planned=881, size=1)])
    progress.task_ended(0, 880, Done(None, 100.0), fresh=False)
    progress.task_ended(0, 1, Done(None, 60.0), fresh=True)
    assert progress.seconds_left is None


def test_the_time_left_follows_the_pace_of_fresh_tasks():
    progress, now = Progress(), [0]
    progress.clock = lambda: now[0]
    progress.begin([Tally("small", planned=10, size=1), Tally("large", planned=10, size=3)])
    progress.task_ended(0, 4, Done(None, 100.0), fresh=False)
    assert progress.seconds_left is None
    now[0] = 2  # two workers
    progress.task_ended(0, 4, Done(None, 4.0), fresh=True)
    assert (progress.fits, progress.seconds_left) == ((8, 20), (2 + 30) / 2)
