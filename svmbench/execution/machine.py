"""What this machine has, within the limits of its container."""

import platform
import re
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from svmbench.memory import shared_free, shared_limit

LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "liblinear-official", "libsvm-official")
WORKER_BYTES = 300_000_000  # about what Python and the libraries hold in a worker that has run a task


def cores() -> int:
    from loky import cpu_count  # it knows of CPU affinity and of a container's quota

    return cpu_count()


def default_jobs() -> int:
    """One for each core, unless their libraries alone would take nearly half of the free memory."""
    return max(min(cores(), int(0.45 * shared_free() / WORKER_BYTES)), 1)


def fit_threads(jobs: int | None) -> int:
    """The threads that one fit may use: no more than the jobs, nor than this process's BLAS is allowed."""
    return min([jobs or cores(), *(library["num_threads"] for library in threadpool_info())])


def budget(asked: int | None) -> int:
    """What the workers share: by default most of what is free, leaving room for their libraries."""
    if asked:
        return min(asked, int(0.9 * shared_limit()))
    free = shared_free()  # the shares below are safety margins, chosen by judgement
    return int(max(0.85 * free - WORKER_BYTES * default_jobs(), 0.4 * free))


@cache
def version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def record() -> dict[str, Any]:
    """Fit to publish: it names no host, user or path."""
    return {
        "processor": _processor(),
        "cores": cores(),
        "memory_gb": round(shared_limit() / 1e9, 1),
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in ("svmbench", *LIBRARIES)},
    }


def _processor() -> str:
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return named[1]
    return platform.processor() or platform.machine()
