import json
import signal
import subprocess

import psutil
import pytest

distributed = pytest.importorskip("distributed")

STUDY = """
folds: 2
time_limit: 3s
allow: [timeout]
datasets: [{name: a, generator: dense, rows: 120, test_rows: 100}]
methods:
  mine: {class: ./plugins.py:Probe, C: 2^0..2^5, gamma: [0.5, 1, 2], pause: 0.03, log: LOG}
  hangs: {class: ./plugins.py:Probe, C: 2, act: hang, log: LOG.hang}
"""
LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
QUIETLY = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def start_scheduler(desk, folder):
    """Its process, its address, and the command for a worker."""
    contact = folder / "scheduler.json"
    command = ("dask", "scheduler", *LOCAL, "--port", "0", "--scheduler-file", contact)
    scheduler = desk.spawn(*command, cwd=folder, **QUIETLY)
    desk.wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    return scheduler, address, ("dask", "worker", address, *LOCAL, "--nthreads", "1", "--no-nanny")


@pytest.mark.parametrize("begun", [False, True])
def test_a_run_says_when_it_has_no_worker_and_when_its_scheduler_is_lost(desk, begun):
    scheduler, address, worker = start_scheduler(desk, desk.folder)
    desk.write(STUDY.replace("LOG", str(desk.folder / "log")).replace("3s", "1h"))
    said = desk.folder / "stderr"
    with said.open("w") as stderr:
        run = desk.start("--scheduler", address, "--methods", "hangs", stderr=stderr)
    desk.wait_for(lambda: "Waiting for a Dask worker" in said.read_text())
    if begun:
        only = desk.spawn(*worker, **QUIETLY)
        desk.wait_for(lambda: (desk.folder / "log.hang").exists() and "has joined" in said.read_text())
        only.kill()
        desk.wait_for(lambda: said.read_text().count("Waiting for a Dask worker") == 2)
    scheduler.kill()
    desk.wait_for(lambda: run.poll() is not None)
    assert run.returncode == 2
    assert f"{address} was lost" in said.read_text()
    assert "Traceback" not in said.read_text()


def test_dask_gives_the_same_scores_though_a_worker_is_killed(desk, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("cluster")
    quietly = {"cwd": elsewhere, **QUIETLY}
    log = elsewhere / "log"
    _, address, worker = start_scheduler(desk, elsewhere)
    doomed = desk.spawn(*worker, **quietly)

    desk.write(STUDY.replace("LOG", str(log)))
    run = desk.start("--scheduler", address, jobs=4)
    desk.wait_for(lambda: len(desk.records()) >= 2 or run.poll() is not None)
    (desk.folder / "plugins.py").rename(desk.folder / "away.py")
    children = psutil.Process(doomed.pid).children(recursive=True)
    doomed.kill()
    desk.wait_until_gone(children)
    desk.spawn(*worker, **quietly)
    desk.finish(run)
    assert list(desk.table().status) == ["ok", "timeout"]
    assert len(set(log.read_text().split())) >= 2

    (desk.folder / "away.py").rename(desk.folder / "plugins.py")
    desk.run("--methods", "mine", out="local")
    assert desk.scores("local")[1:] == desk.scores()[1:]

    # With probabilities, `tune` needs its data again for a last fit, whose model comes back from the cluster.
    desk.write("".join(f"{row % 2} 1:{row % 2 + row / 100}\n" for row in range(40)), "rows.svm")
    options = ("--methods", "linear", "--probability", "--scheduler", address, "-o", "model")
    assert "Saved linear" in desk.finish(desk.spawn("svmbench", "tune", "rows.svm", *options)).out

    # Interrupting the client stops its task on the cluster, and takes its data away.
    desk.write(STUDY.replace("LOG", str(log)).replace("3s", "1h"))
    (elsewhere / "log.hang").unlink()
    run = desk.start("--scheduler", address)
    desk.wait_for(lambda: (elsewhere / "log.hang").exists() and (elsewhere / "log.hang").read_text())
    task = psutil.Process(int((elsewhere / "log.hang").read_text()))
    run.send_signal(signal.SIGINT)
    desk.finish(run, 130)
    desk.wait_until_gone([task])
    with distributed.Client(address) as client:
        desk.wait_for(
            lambda: not any(client.run(lambda dask_worker: "svmbench" in str(dask_worker.plugins)).values())
        )
