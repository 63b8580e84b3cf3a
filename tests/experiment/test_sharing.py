"""Idle cores join a long task, and nothing that is stored or reported depends on it."""

import json
from contextlib import closing
from dataclasses import replace

from svmbench.execution import machine
from svmbench.execution.pool import Pool
from svmbench.execution.tasks import Task

STUDY = """
folds: 4
datasets: [{name: a, generator: dense, rows: 120, test_rows: 100}]
methods:
  slow: {class: ./plugins.py:Probe, C: [1, 2], act: meet, log: log}
"""


def test_a_block_that_was_cut_gives_the_same_scores_and_one_record(desk):
    desk.write(STUDY)
    shared = desk.run(jobs=2)
    assert desk.run().tasks == (0, shared.tasks[0], 0)
    desk.run(out="alone")
    assert desk.scores("alone") == desk.scores()

    # Of a block that was stored in part, only the other folds are fitted.
    records = {file: json.loads(file.read_text()) for file in desk.records()}
    file, record = next(item for item in records.items() if "0" in item[1]["result"])
    del record["result"]["0"], record["result"]["2"]
    file.write_text(json.dumps(record))
    fits = len((desk.folder / "log").read_text().split())
    desk.run()
    assert len((desk.folder / "log").read_text().split()) == fits + 2
    assert desk.scores("alone") == desk.scores()


def threads_once(wanted):
    """Runs in a worker, as source, since a worker cannot import a test."""
    return f"""
import time
from svmbench.linalg import threads
deadline = time.monotonic() + 60
while threads._threads(1e12) != {wanted}:
    assert time.monotonic() < deadline
    time.sleep(0.01)
"""


def test_idle_cores_are_lent_to_an_elastic_task_and_not_to_a_timed_one(monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 3)
    timed = Task("", exec, len, "", "data", seed=0, memory=0, threads=1, time_limit=None)
    elastic = replace(timed, data="other", elastic=True)
    with closing(Pool(4, budget=10**9)) as pool:
        assert pool.run(elastic, threads_once(3)).value is None
        assert pool.run(timed, threads_once(1)).value is None
        assert len(pool.idle) == 1
