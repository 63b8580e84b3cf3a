import resource
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest
from click.testing import CliRunner

from svmbench.cli import main
from svmbench.execution import machine, pool
from svmbench.execution.tasks import Done, Task
from svmbench.experiment import partition

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
LIMIT = 1_500_000_000


def limited(kind=resource.RLIMIT_AS):
    return partial(resource.setrlimit, kind, (LIMIT, LIMIT))


@linux_only
def test_a_cache_shrinks_to_fit_an_address_space_limit(desk):
    # The cache is reserved whole, though these rows touch little of it.
    desk.write("""
datasets: [{name: a, generator: blobs, rows: 30000, test_rows: 100}]
methods: {kernel: {C: 1, gamma: 0.1}}
""")
    desk.run(jobs=64, preexec_fn=limited())
    assert list(desk.table().status) == ["ok"]


@linux_only
@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_what_is_called_free_can_be_had(kind):
    program = (
        "from svmbench import memory; memory.spare_address_space(); import numpy;"
        "print(len(numpy.empty(memory.free_memory(), 'u1')), memory.memory_limit())"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], preexec_fn=limited(kind))
    assert all(0 < int(size) < LIMIT for size in printed.split())


def test_a_task_that_a_used_worker_has_no_room_for_gets_a_new_one(monkeypatch):
    monkeypatch.setattr(pool, "address_room", lambda threads: 100)
    fills_the_worker = "if hasattr(sys, 'full'): raise MemoryError\nsys.full = True"
    task = Task("", exec, len, "", "data", seed=0, memory=60, threads=1, time_limit=None)
    with closing(pool.Pool(1, budget=1000)) as workers:
        assert workers.task_budget == 100
        results = [workers.run(task, f"import sys\n{fills_the_worker}") for _ in range(2)]
    assert all(isinstance(result, Done) for result in results)


def test_a_small_container_on_a_large_machine_gets_workers_that_fit(monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 64)
    monkeypatch.setattr(machine, "shared_free", lambda: 2 * 10**9)
    assert (machine.default_jobs(), machine.budget(None)) == (3, 800_000_000)


@pytest.mark.parametrize(
    ("design", "rows", "message"),
    [
        ("folds: 100\nrepeats: 100", 300, "line 2: 100 `folds` × 100 `repeats` is over the limit of 5,000"),
        ("folds: 100\nrepeats: 10", 300, "makes 102,000 splits; the limit is 50,000"),
        ("folds: 10\nrepeats: 10", 30000, "needs 288 MB for the splits of 30,000 rows; the limit is 250 MB"),
        ("folds: 10\nrepeats: 10", 300, None),
        ("protocol: holdout\nfolds: 10\nrepeats: 600", 100, None),
    ],
)
def test_too_many_splits_are_refused(tmp_path, monkeypatch, design, rows, message):
    monkeypatch.setattr(partition, "memory_limit", lambda: 10**9)
    config = tmp_path / "study.yaml"
    data = f"datasets: [{{name: a, generator: moons, rows: {rows}}}]"
    config.write_text("\n".join([design, data, "methods: {linear: {C: [1, 2]}}"]))
    result = CliRunner().invoke(main, ["run", str(config), "--dry-run"])
    assert result.exit_code == (2 if message else 0)
    assert (message or "fits, within") in result.output
