"""A home for the records of a command that was given no results folder."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

KEPT_SECONDS = 7 * 86400  # long enough to come back to a killed search after a few days away


@contextmanager
def scratch_folder(*files: Path) -> Iterator[Path]:
    """A folder for these files alone. It is kept only if the block is cut short, and then for a week."""
    name = hashlib.sha256(b"\0".join(bytes(file.resolve()) for file in files)).hexdigest()[:24]
    folder = user_cache_path("svmbench") / "unfinished" / name
    for records in folder.parent.glob("*/records/tasks"):
        with suppress(OSError):
            if time.time() - records.stat().st_mtime > KEPT_SECONDS:
                shutil.rmtree(records.parents[1])
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
    else:
        with tempfile.TemporaryDirectory() as temporary:
            yield Path(temporary)
