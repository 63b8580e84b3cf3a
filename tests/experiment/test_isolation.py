import multiprocessing
import operator
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

from svmbench.execution import process
from svmbench.execution.machine import cores
from svmbench.execution.pool import Pool
from svmbench.execution.tasks import Task
from svmbench.memory import memory_limit, shared_free

DATA = "datasets: [{name: a, generator: dense, rows: 100, test_rows: 100}]\n"


def test_a_bad_task_costs_only_itself_and_is_tried_again(desk):
    study = """
folds: 2
time_limit: 2s
official_time_limit: 0.3s
methods:
  raises: {class: ./plugins.py:Probe, C: [1, 2], act: fail, cure: cured}
  crashes: {class: ./plugins.py:Probe, C: 2, act: crash, cure: cured}
  hangs: {class: ./plugins.py:Probe, C: [1, 2], act: hang, cure: cured}
  sound: {class: ./plugins.py:TwoEngines, engine: both}
"""
    desk.write(DATA + study)
    run = desk.run(code=1)
    assert "chatter" not in run.out
    summary = desk.table().set_index("method")
    assert list(summary.status) == ["failed", "failed", "timeout", "ok"]
    assert "incomplete grid: 1 of 2 cells" in summary.notes["raises"]
    assert "ZeroDivisionError: on purpose, in plugins.py (plugins.py, line" in summary.notes["raises"]
    assert "Segmentation fault" in summary.notes["crashes"]
    assert "time limit of 2 s" in summary.notes["hangs"]
    assert list(desk.table("cells").query("method == 'hangs'").status) == ["ok", "ok", "timeout", "timeout"]
    assert (summary.official_status["sound"], summary.official_train_seconds["sound"]) == ("timeout", 0.3)

    (desk.folder / "cured").touch()
    (desk.folder / "official.log").unlink(missing_ok=True)
    desk.run()
    assert set(desk.table().status) == {"ok"}
    assert not (desk.folder / "official.log").exists()

    desk.write(DATA + study.replace("0.3s", "0.8s"))
    desk.run("--methods", "sound")
    assert (desk.folder / "official.log").exists()


def test_a_task_is_shrunk_or_skipped_and_timed_with_the_stated_threads(desk):
    study = """
memory: 100MB
threads: 2
allow: [skipped, failed]
methods:
  shrunk: {class: ./plugins.py:Cached}
  large: {class: ./plugins.py:Cached, floor_mb: 5000, C: [1, 2]}
  refuses: {class: ./plugins.py:Probe, C: 2, act: refuse}
  hog: {class: ./plugins.py:Probe, C: 2, act: hog}
  signed: {class: ./plugins.py:Signed}
"""
    desk.write(DATA + study)
    desk.run()
    summary = desk.table().set_index("method")
    assert list(summary.status) == ["ok", "skipped", "skipped", "skipped", "failed"]
    assert 50 < summary.solver["shrunk"] < 100
    assert summary.iterations["shrunk"] >= min(cores(), 2)
    assert '"threads_for_timing": 2' in (desk.folder / "out" / "machine.json").read_text()
    assert "needs about 5.0 GB; the memory budget is 100 MB; lower `floor_mb`" in summary.notes["large"]
    assert "9 TB" in summary.notes["refuses"]
    assert "passing the memory budget" in summary.notes["hog"]
    assert "`predict` gave -1" in summary.notes["signed"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_on_one_core_the_first_worker_is_a_fork_that_can_be_stopped_and_replaced(desk):
    study = """
folds: 2
time_limit: 1s
methods:
  hangs: {class: ./plugins.py:Probe, C: 2, act: hang, cure: cured}
  sound: {class: ./plugins.py:Probe, C: 1}
"""
    desk.write(DATA + study)
    one_core = partial(os.sched_setaffinity, 0, [min(os.sched_getaffinity(0))])
    desk.run(code=1, preexec_fn=one_core)
    assert list(desk.table().status) == ["timeout", "ok"]


class Travelling:
    """Arrives as a number of seconds, and counts its journeys."""

    journeys = 0

    def __reduce__(self):
        self.journeys += 1
        return float, (0.2,)


def test_the_pool_admits_what_fits_and_sends_data_once():
    task = Task("", time.sleep, operator.neg, "", "data", seed=0, memory=60, threads=1, time_limit=None)
    data = Travelling()
    with closing(Pool(2, budget=100)) as pool, ThreadPoolExecutor(4) as threads:
        results = list(threads.map(pool.run, [task] * 4, [data] * 4))
        assert [result.value for result in results] == [None] * 4
        assert (len(pool.idle), data.journeys) == (1, 1)
        assert pool.run(replace(task, work=partial(os.getenv, "OMP_NUM_THREADS")), data).value == "1"

        list(threads.map(pool.run, [replace(task, memory=50)] * 4, [data] * 4))
        assert (len(pool.idle), data.journeys) == (2, 2)


def test_a_worker_runs_where_none_can_be_forked(monkeypatch):
    monkeypatch.setattr(process, "launcher", partial(multiprocessing.get_context, "spawn"))
    task = Task("", os.getenv, len, "", "data", seed=0, memory=0, threads=2, time_limit=None)
    with closing(Pool(1, budget=10**9)) as pool:
        assert pool.run(task, "OMP_NUM_THREADS").value == "2"


@pytest.mark.parametrize(
    ("line", "file"), [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")]
)
def test_a_containers_limit_counts(tmp_path, line, file):
    for name, text in {"proc/self/cgroup": line, f"sys/fs/cgroup/{file}": "123456\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert memory_limit(tmp_path) == 123456

    # What other processes in the container use counts too, and cached files do not.
    folder = (tmp_path / "sys/fs/cgroup" / file).parent
    prefix, usage = ("", "current") if file.endswith("max") else ("total_", "usage_in_bytes")
    (folder / f"memory.{usage}").write_text("100000\n")
    (folder / "memory.stat").write_text(f"{prefix}active_file 10000\n{prefix}inactive_file 20000\n")
    assert shared_free(tmp_path) == 123456 - 70000
