import random
import resource
import shutil
import signal
import time
from pathlib import Path

import psutil
import pytest

from svmbench.errors import InputError
from svmbench.report.tables import write_tables
from svmbench.results.store import OUTDATED, Store, read_run

STUDY = """
folds: 3
datasets:
  - {name: a, generator: moons, rows: 120}
  - {name: b, generator: dense, rows: 120, test_rows: 100}
methods:
  one: {class: ./plugins.py:Probe, C: 2^0..2^4, gamma: [0.5, 1, 2]}
  two: {class: ./plugins.py:Probe, C: 2^0..2^4, gamma: 4}
"""


def test_a_run_killed_at_twenty_points_ends_as_an_undisturbed_one(desk):
    desk.write(STUDY)
    total = desk.run(out="calm").tasks[0]
    chance = random.Random(0)
    for goal in sorted(chance.sample(range(total - 25), 20)):
        process = desk.start()
        if chance.random() < 0.4:
            time.sleep(chance.uniform(0, 2))  # while it starts, or reads what is stored
        else:
            desk.wait_for(lambda goal=goal: len(desk.records()) >= goal)
            time.sleep(chance.uniform(0, 0.02))
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.wait()
        desk.wait_until_gone(children)
    stored = len(desk.records())
    assert stored > total / 2
    assert desk.run().tasks == (total - stored, stored, 0)
    assert desk.scores() == desk.scores("calm")
    assert not list((desk.folder / "out").rglob("*.part"))


def test_a_folder_filled_in_parts_loses_nothing_and_repeats_nothing(desk):
    desk.write(STUDY)
    first = desk.run("--datasets", "b")
    before = desk.table()
    desk.write(STUDY.replace("gamma: 4", "gamma: [4, 8]"))
    second = desk.run("--datasets", "a", "--methods", "two")
    summary = desk.table()
    assert list(summary.dataset + summary.method) == ["atwo", "bone", "btwo"]
    assert list(summary.train_seconds[1:]) == list(before.train_seconds)
    assert list(summary.notes.fillna("")) == ["", "", OUTDATED]

    torn, emptied = sorted(desk.records(), key=lambda file: file.stat().st_size)[:2]
    torn.write_bytes(torn.read_bytes()[:30])
    emptied.write_bytes(b"")
    whole = desk.run()
    # All is reused but the two damaged records and, if the new γ wins, one refit.
    assert first.tasks[0] + second.tasks[0] - whole.tasks[1] in (2, 3)
    assert desk.table().notes.isna().all()
    assert len(desk.table()) == 4


def test_a_full_disk_gives_a_message_and_keeps_what_was_stored(desk):
    desk.write(STUDY)
    largest_file = 20_000  # the searches' records fit; a decision surface does not
    full = desk.run(code=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file,) * 2))
    assert "cannot write to out" in full.err
    stored = len(desk.records())
    assert desk.run().tasks[1] == stored > 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_stops_inside_libsvm_and_leaves_no_process(desk, stop):
    desk.write("""
datasets: [{name: a, generator: dense, rows: 100, test_rows: 100}]
methods:
  quick: {class: ./plugins.py:Probe}
  endless: {class: ./plugins.py:Probe, C: 2, act: libsvm}
""")
    process = desk.start()
    desk.wait_for(
        lambda: (desk.folder / "inside").exists() and list(desk.folder.glob("out/records/rows/*.json"))
    )
    with pytest.raises(InputError, match="another run is using"), Store(desk.folder / "out").locked():
        pass
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(stop)
    # The task's own `sleep` holds the pipes, so this returns only once that has gone too.
    desk.finish(process, -stop if stop == signal.SIGKILL else 130)
    desk.wait_until_gone(children)
    assert [row.status for row in read_run(desk.folder / "out").outcomes] == ["ok", "skipped"]
    if stop != signal.SIGKILL:
        assert list(desk.table().status) == ["ok", "skipped"]
    with Store(desk.folder / "out").locked():
        pass


def test_results_of_version_1_open_and_a_later_version_is_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("version1"), tmp_path / "run")
    recorded = (folder / "summary.csv").read_text()
    run = read_run(folder)
    assert [row.status for row in run.outcomes] == ["ok", "ok"]
    assert all(f"{row.accuracy}" in recorded and row.cells and row.predictions for row in run.outcomes)
    assert "GAUSS-2" in write_tables(run, folder)
    official = run.outcomes[0].official
    assert official.predict_seconds is None  # what was timed was not the library
    assert f"{official.own_predict_seconds}" in recorded

    manifest = folder / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 99'))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        read_run(folder)
