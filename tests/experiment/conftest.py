import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

PATIENCE = 120  # seconds: a bound on a hang, and no measure of speed


class Desk:
    """A scratch folder in which to run the real command."""

    def __init__(self, folder):
        self.folder, self.started = folder, []
        shutil.copy(Path(__file__).with_name("plugins.py"), folder)
        self.variables = {name: value for name, value in os.environ.items() if name != "SVMBENCH_MIRROR"}
        self.variables["SVMBENCH_DATA"] = str(folder / "cache")

    def write(self, text, name="study.yaml"):
        (self.folder / name).write_text(text, "utf-8")

    def spawn(self, *command, **options):
        options = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        process = subprocess.Popen([sys.executable, "-m", *command], env=self.variables, text=True, **options)
        self.started.append(process)
        return process

    def start(self, *arguments, config="study.yaml", out="out", jobs=1, **options):
        return self.spawn(
            "svmbench", "run", config, "--offline", "-o", out, f"-j{jobs}", *arguments, **options
        )

    def finish(self, process, code=0):
        process.out, process.err = process.communicate(timeout=PATIENCE)
        assert process.returncode == code, process.err
        assert "Traceback" not in process.err
        counts = re.search(r"Tasks: (\d+) computed, (\d+) reused, (\d+) unfinished", process.err)
        process.tasks = counts and tuple(map(int, counts.groups()))
        return process

    def run(self, *arguments, code=0, **options):
        return self.finish(self.start(*arguments, **options), code)

    def table(self, name="summary", out="out"):
        return pd.read_csv(self.folder / out / f"{name}.csv")

    def scores(self, out="out"):
        """All that a run found, but for its times."""
        summary = self.table(out=out)
        timeless = summary[[name for name in summary if "seconds" not in name]].to_csv()
        return timeless, *(
            (self.folder / out / name).read_text() for name in ("cells.csv", "predictions.csv")
        )

    def records(self, out="out"):
        return sorted((self.folder / out).glob("records/tasks/*.json"))

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def wait_until_gone(self, processes):
        def lives(process):
            with suppress(psutil.NoSuchProcess):
                return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

        self.wait_for(lambda: not any(map(lives, processes)))

    def clear(self):
        for process in self.started:
            process.kill()
            process.wait()


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.clear()
