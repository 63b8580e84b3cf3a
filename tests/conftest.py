import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from svmbench.errors import NotInstalledError

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """On macOS the official engines are an extra, and a test that asks for one is skipped without it."""
    try:
        return (yield)
    except NotInstalledError as error:
        pytest.skip(str(error))
    except pytest.fail.Exception as failure:  # as pytest.warns raises, over the error that cut it short
        if isinstance(failure.__context__, NotInstalledError):
            pytest.skip(str(failure.__context__))
        raise


@pytest.fixture(scope="session")
def mirror():
    """The folder of real data files. Tests that need it skip without it."""
    folder = Path(os.environ.get("SVMBENCH_MIRROR", "")).resolve()
    if not (folder / "a9a").exists():
        pytest.skip("SVMBENCH_MIRROR does not name a folder of real data")
    return folder


@pytest.fixture
def svmbench(tmp_path):
    """Run the real command in a scratch folder, with a data cache of its own."""

    def run(*arguments, **variables):
        inherited = {name: value for name, value in os.environ.items() if name != "SVMBENCH_MIRROR"}
        variables = {"SVMBENCH_DATA": tmp_path / "cache", **variables}
        return subprocess.run(
            [sys.executable, "-m", "svmbench", *map(str, arguments)],
            cwd=tmp_path,
            env=inherited | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
            check=False,
        )

    return run
