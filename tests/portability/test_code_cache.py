"""Each case runs a tiny compiled function, added to a copy of the package, in a fresh process."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import svmbench
from svmbench.linalg.jit import jit

CALLER = f"""
from {jit.__module__} import jit
from svmbench.deep.down.constants import STEP

@jit
def step(x):
    return x + STEP
"""
PROGRAM = "from svmbench.caller import step; print(step(1), sum(step.stats.cache_misses.values()))"


class Install:
    def __init__(self, folder):
        self.folder = folder
        self.package = folder / "svmbench"
        shutil.copytree(Path(svmbench.__file__).parent, self.package, ignore=lambda *_: ["__pycache__"])
        (self.package / "deep/down").mkdir(parents=True)
        (self.package / "caller.py").write_text(CALLER)
        self.set_step(1)
        self.variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        self.variables |= {"HOME": str(folder / "home"), "XDG_CACHE_HOME": str(folder / "home/cache")}

    def set_step(self, step):
        (self.package / "deep/down/constants.py").write_text(f"STEP = {step}")

    def start(self, **options):
        command = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.variables, stdout=subprocess.PIPE, **options
        )

    def run(self, process=None, **options):
        """The function's value, and how many times it was compiled."""
        return tuple(map(int, (process or self.start(**options)).communicate()[0].split()))

    def entries(self):
        return list(self.folder.rglob("*.nbc"))


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_code_is_compiled_once_for_each_version_of_its_source(install):
    install.variables["NUMBA_CACHE_DIR"] = str(install.folder / "elsewhere")
    together = [install.start(), install.start()]
    assert sorted(map(install.run, together)) == [(2, 0), (2, 1)]
    (entry,) = install.entries()
    assert entry.is_relative_to(install.folder / "elsewhere")

    abandoned = entry.with_name("abandoned.nbc")
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    install.set_step(5)
    assert install.run() == (6, 1)
    assert len(install.entries()) == 1

    (install.package / "methods.py").write_text("# no compiled code depends on this file")
    assert install.run() == (6, 0)


def test_an_unwritable_full_or_damaged_cache_costs_only_time(install):
    # Files in the folders' places stop even root, whom permissions do not.
    for blocked in (install.package / "__pycache__", install.folder / "home"):
        blocked.touch()
    assert install.run() == (2, 1)

    (install.folder / "home").unlink()
    assert install.run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))) == (2, 1)
    assert install.entries() == []

    assert install.run() == (2, 1)
    (entry,) = install.entries()
    entry.write_bytes(entry.read_bytes()[:-100])
    assert [install.run(), install.run()] == [(2, 1), (2, 0)]
