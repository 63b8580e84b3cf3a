"""What `tune` has from the runner: resuming, isolation, the memory budget and a results folder."""

import os
import re
import signal
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner

from svmbench import load_model
from svmbench.cli import main
from svmbench.execution import pool
from svmbench.experiment.plan import Plan
from svmbench.results import scratch
from svmbench.results.store import read_run


def write_rings(folder, rows):
    X = np.random.default_rng(0).normal(size=(rows, 2)).round(5)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(label=np.where((X**2).sum(axis=1) > 1.4, "out", "in"))
    table.to_csv(folder / "rings.csv", index=False)
    return table


@pytest.fixture
def tune(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scratch, "user_cache_path", lambda _: tmp_path / "cache")
    arguments = ["tune", "rings.csv", "-o", "m", "-j1"]
    return lambda *more: CliRunner().invoke(main, [*arguments, *more], catch_exceptions=False)


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the user's cache only on Linux")
def test_kill_9_leaves_no_process_and_the_same_command_goes_on(desk, tune):
    table = write_rings(desk.folder, 2000)
    desk.variables["XDG_CACHE_HOME"] = str(desk.folder / "home")
    command = ("svmbench", "tune", "rings.csv", "--methods", "gauss2,kernel", "-j2", "-o", "resumed")
    killed = desk.spawn(*command)
    desk.wait_for(lambda: len(list(desk.folder.glob("home/*/unfinished/*/records/tasks/*.json"))) >= 12)
    children = psutil.Process(killed.pid).children(recursive=True)
    killed.kill()
    desk.finish(killed, -signal.SIGKILL)
    desk.wait_until_gone(children)
    assert len(children) >= 2 and not (desk.folder / "resumed").exists()

    assert desk.finish(desk.spawn(*command)).tasks[1] >= 12
    assert not list(desk.folder.glob("home/*/unfinished/*"))
    tune("--methods", "gauss2,kernel")
    assert (load_model("resumed").decision_function(table) == load_model("m").decision_function(table)).all()


class Fatal:
    """Ends the process that unpickles it."""

    def __reduce__(self):
        return os._exit, (9,)


def dying(monkeypatch, hook, when):
    """The tasks of `kernel` that `when` picks end their worker."""
    sound = getattr(Plan, hook)

    def task(plan, *arguments):
        made = sound(plan, *arguments)
        return replace(made, work=Fatal()) if plan.row.method == "kernel" and when(*arguments) else made

    monkeypatch.setattr(Plan, hook, task)


@pytest.mark.parametrize("hook", ["search_task", "fit_task"])
def test_a_method_that_dies_costs_only_itself(hook, tune, tmp_path, monkeypatch):
    write_rings(tmp_path, 1100)
    dying(monkeypatch, hook, lambda _, outer, *rest: hook == "search_task" or outer is None)
    (tmp_path / "m").write_text("old")
    alone = tune("--methods", "kernel", "--search-rows", "100")
    assert (alone.exit_code, (tmp_path / "m").read_text()) == (1, "old")
    assert "kernel: left out: the worker process died: exit code 9" in alone.stderr

    both = tune("--methods", "linear,kernel", "--search-rows", "100")
    assert both.exit_code == 0 and "Saved linear" in both.stdout
    assert re.search("kernel: .*the worker process died", both.stdout)


def test_a_cache_shrinks_to_the_room_in_a_workers_address_space(tune, tmp_path, monkeypatch):
    write_rings(tmp_path, 6000)
    monkeypatch.setattr(pool, "address_room", lambda threads: 350_000_000)
    assert "Saved kernel" in tune("--methods", "kernel", "--search-rows", "100").stdout
    assert load_model("m").estimator.cache_mb < 200


@pytest.mark.parametrize(("rows", "scored"), [(60, 60), (1100, 220)])
def test_a_results_folder_gives_a_report_of_the_leaderboards_scores(rows, scored, tune, tmp_path):
    table = write_rings(tmp_path, rows)
    options = ["--methods", "kernel", "--metric", "mcc", "--search-rows", "100", "--results", "out"]
    board = tune(*options).stdout
    [outcome] = read_run(tmp_path / "out").outcomes
    assert re.search(rf"kernel +{outcome.score:.2f} .*{outcome.cv_score:.2f}", board)
    answers = pd.read_csv("out/predictions.csv")
    assert len(answers) == scored and list(answers.label) == list(table.label[answers.row])
    assert "Tasks: 0 computed" in tune(*options).stderr
    assert CliRunner().invoke(main, ["report", "out"], catch_exceptions=False).exit_code == 0
    assert not (tmp_path / "cache").exists()


def test_scratch_records_are_each_files_own_and_expire(tune, tmp_path):
    def abandoned(name):
        with pytest.raises(KeyboardInterrupt), scratch.scratch_folder(tmp_path / name) as folder:
            (folder / "records" / "tasks").mkdir(parents=True)
            raise KeyboardInterrupt
        return folder

    old, recent = abandoned("a"), abandoned("b")
    os.utime(old / "records" / "tasks", (0, 0))
    with scratch.scratch_folder(tmp_path / "c") as third:
        assert set(third.parent.iterdir()) == {recent, third}
    assert list(third.parent.iterdir()) == [recent]
