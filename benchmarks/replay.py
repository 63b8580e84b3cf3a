"""Estimate the gain from more cores than this machine has.

Each row is run on one core, and the time of each fold and fit is recorded. It is then run again,
through the real dispatcher and pool, on workers that sleep for those times. Start-up is left out of both, and
so is any contest between cores for memory.
"""

import json
import pickle
import sys
import time
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

import click
from tabulate import tabulate

from svmbench.cli.tune import DEFAULT_METHODS
from svmbench.config.load import load_experiment
from svmbench.data.sources import Files, load
from svmbench.execution import machine, pool
from svmbench.execution.tasks import TICK, Done
from svmbench.experiment.examination import examined
from svmbench.experiment.progress import Progress
from svmbench.experiment.study import Study
from svmbench.experiment.tuning import Tuning
from svmbench.experiment.wishes import Wishes
from svmbench.results.store import Store
from svmbench.search.agenda import work_through

ROWS = ("ijcnn1:kernel", "ijcnn1:gauss2", "covtype:linear", "letter:tune")
GRID = {"C": "2^0..2^10", "gamma": "2^-10..2^5"}  # those of configs/speed.yaml


@dataclass
class Recording:
    results: dict = field(default_factory=dict)  # by task key
    cold: dict = field(default_factory=dict)  # what a fold costs more when it is a worker's first of a block
    searched: float = 0.0  # the seconds of the searches' tasks
    fitted: float = 0.0


class Recorder(pool.Pool):
    def __init__(self, budget):
        super().__init__(1, budget)
        self.recording = Recording()

    def run(self, task, data, report=None, fresh=False):
        result = super().run(task, data, None, fresh)
        if not isinstance(result, Done):
            raise click.ClickException(f"a task has no time: {result.cause}")
        self.recording.results[task.key] = result
        if not task.parts:
            self.recording.fitted += result.seconds
            return result
        self.recording.searched += result.seconds
        if len(task.parts) > 1:
            alone = super().run(replace(task, parts=task.parts[-1:]), data)
            self.recording.cold[task.key] = max(alone.seconds - result.value[task.parts[-1]][1], 0)
        return result


class Sleeper:
    """Stands in for a worker process."""

    alive = True
    memory = 0
    holds = frozenset()

    def __init__(self, recording, serial_share, threads):
        self.recording = recording
        self.serial_share = serial_share
        self.threads = threads
        self.allowed = SimpleNamespace(value=threads)

    def run(self, task, data, released, must_yield, report):
        result = self.recording.results[task.key]
        if not task.parts:
            return Done(result.value, self._spend(task, result.seconds))
        report({})
        return Done(work_through(task.parts, self._answers(task, result.value), report), 0.0)

    def kill(self):
        pass

    def _answers(self, task, recorded):
        for part in task.parts:
            value, seconds = recorded[part]
            cold = self.recording.cold[task.key] if 0 < part == task.parts[0] else 0
            yield value, self._spend(task, seconds + cold)

    def _spend(self, task, work):
        """Amdahl's law, at the threads that the pool allows from moment to moment."""
        start = now = time.perf_counter()
        while work > 0:
            threads = self.allowed.value if task.elastic else 1
            slowness = self.serial_share + (1 - self.serial_share) / threads
            time.sleep(min(work * slowness, TICK / 4))
            before, now = now, time.perf_counter()
            work -= (now - before) / slowness
        return now - start


def study_of(row, rows, folder):
    """A row is DATASET:METHOD for one grid, DATASET:tune or FILE:tune for a whole `tune`, or a config."""
    name, _, method = row.rpartition(":")
    if method == "tune" and Path(name).is_file():
        source = Files.model_construct(name=Path(name).name, train=Path(name))
        return tuning_of(source, load(source))
    config = Path(row)
    if name:
        kind = "linear" if method == "tune" else method
        values = {"C": GRID["C"], "bias": False} if kind == "linear" else GRID
        dataset = {"name": name, "dataset": name} | ({"rows": rows} if rows else {})
        config = folder / "replay.yaml"
        config.write_text(json.dumps({"datasets": [dataset], "methods": {kind: values}}))
    experiment = load_experiment(config)
    if method == "tune":
        data = load(experiment.datasets[name].source)
        return tuning_of(Files.model_construct(name=name, train=Path(name)), replace(data, test=None))
    return Study(experiment, {(row.dataset, row.method) for row in experiment.rows}, False, Progress())


def tuning_of(source, data):
    wishes = Wishes(DEFAULT_METHODS, insist=False, tabulated=False)
    return Tuning(source, examined(data, False), wishes, Progress())


class Timeline(Progress):
    """When the searches' last task ended."""

    def __init__(self):
        super().__init__()
        self.searched = 0.0

    def task_ended(self, row, fits, result, fresh):
        if isinstance(result.value, list):
            self.searched = self.clock() - self.started


def carry_out(row, rows, executor):
    """The seconds until the searches had ended, and until all had."""
    with TemporaryDirectory() as folder, closing(executor):
        study = study_of(row, rows, Path(folder))
        study.progress = timeline = Timeline()
        with (store := Store(Path(folder, "out"))).locked():
            study.run(store, executor)
        if isinstance(study, Tuning):
            study.final_fit(study.standings[0], executor)
        return timeline.searched, timeline.clock() - timeline.started


def recorded(row, rows, budget, folder):
    file = folder and folder / f"{Path(row).name.replace(':', '-')}-{rows}.pickle"
    if file and file.exists():
        return pickle.loads(file.read_bytes())
    recorder = Recorder(budget)
    carry_out(row, rows, recorder)
    if file:
        folder.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(recorder.recording))
    return recorder.recording


def replayed(row, rows, recording, cores, serial_share):
    """With memory enough for every core."""
    with (
        patch.object(pool, "Worker", lambda threads, **_: Sleeper(recording, serial_share, threads)),
        patch.object(machine, "cores", lambda: cores),
    ):
        return carry_out(row, rows, pool.Pool(cores, sys.maxsize))


@click.command(help=f"{__doc__}\n{study_of.__doc__} By default: {' '.join(ROWS)}.")
@click.argument("chosen", metavar="[ROW]...", nargs=-1)
@click.option("--rows", type=int, help="Use only this many rows of each catalogue set.")
@click.option("--cores", default=16, show_default=True)
@click.option(
    "--serial-share",
    "shares",
    type=click.FloatRange(0, 1),
    multiple=True,
    help="Also replay with this measured share of a fit that threads do not shorten.",
)
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the times here, until the code changes.")
def main(chosen, rows, cores, shares, keep):
    table = []
    for row in chosen or ROWS:
        recording = recorded(row, rows, machine.budget(None), keep)
        whole = recording.searched + recording.fitted
        for share in (1.0, *shares):
            searched, ended = replayed(row, rows, recording, cores, share)
            table.append(
                {
                    "work": row + (f", {rows:,} rows" if rows else ""),
                    "serial share": f"{share:g}",
                    "search on 1 core, s": f"{recording.searched:.1f}",
                    f"on {cores}, s": f"{searched:.1f}",
                    "gain": f"{recording.searched / searched:.1f}×",
                    "with refits on 1 core, s": f"{whole:.1f}",
                    f"with refits on {cores}, s": f"{ended:.1f}",
                    "gain with refits": f"{whole / ended:.1f}×",
                }
            )
    print(f"## An estimate for {cores} cores: times measured on one, replayed through the scheduler\n")
    print(tabulate(table, "keys", "pipe", disable_numparse=True))


if __name__ == "__main__":
    main()
