"""The memory that may be used, under two kinds of limit.

The machine's memory and a container's limit are shared between processes, and count the pages in use.
An address-space limit (`ulimit -v` or `-d`) is each process's own, and counts pages that are merely reserved.
"""

import ctypes
import os
import sys
import threading
from contextlib import suppress
from functools import cache
from math import inf
from pathlib import Path

import psutil

# Address space that holds no data, in bytes. Measured on Linux x86-64 with OpenBLAS, and rounded up.
LIBRARIES = 600_000_000  # Python and all that a fit imports
COMPILER = 250_000_000  # what Numba adds on compiling the solvers
THREAD = 150_000_000  # a buffer in each of NumPy's and SciPy's BLAS, stacks, and a malloc arena

# The names of a control group's limit, its usage, and the prefix of its totals in memory.stat.
CGROUP_V1 = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
CGROUP_V2 = ("memory.max", "memory.current", "")


def free_memory() -> int:
    """The bytes that this process can still take, less any address space that its libraries may yet need."""
    free = shared_free()
    for kind, limit in _address_limits().items():
        reserved = getattr(psutil.Process().memory_info(), kind)
        free = min(free, limit - reserved - COMPILER - THREAD * _thread_count())
    return max(free, 0)


def memory_limit(root: Path = Path("/")) -> int:
    """The most that one process's data could ever take."""
    return int(min(shared_limit(root), address_room(threads=1)))


def address_room(threads: int) -> float:
    """The address space that a fresh process with that many threads has for data. It may be infinite."""
    limit = min(_address_limits().values(), default=inf)
    # Under a limit too tight for the estimates, small work still gets its chance.
    return max(limit - LIBRARIES - COMPILER - THREAD * threads, limit / 20)


def shared_limit(root: Path = Path("/")) -> int:
    """The machine's memory, or the tightest limit of this process's control group and those above it."""
    return min([psutil.virtual_memory().total, *(limit for limit, _, _ in _limited_groups(root))])


def shared_free(root: Path = Path("/")) -> int:
    """What all processes together can still take. Cached files count as free, since they give way."""
    free = psutil.virtual_memory().available
    for limit, folder, (_, usage, prefix) in _limited_groups(root):
        try:
            counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
            cached = sum(int(counts[f"{prefix}{state}_file"]) for state in ("active", "inactive"))
            used = int((folder / usage).read_text()) - cached
        except (OSError, KeyError, ValueError):  # some sandboxes show the limit alone
            used = psutil.Process().memory_info().rss
        free = min(free, limit - used)
    return max(free, 0)


def spare_address_space() -> None:
    """Under an address-space limit, keep threads from reserving it all. Call it before NumPy is imported."""
    if limits := _address_limits():
        threads = min(_thread_count(), max(min(limits.values()) // (8 * THREAD), 1))
        os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
        threading.stack_size(2**21)
        # By default glibc reserves 64 MB for each thread that allocates.
        os.environ["MALLOC_ARENA_MAX"] = "1"
        with suppress(OSError, AttributeError):
            ctypes.CDLL("libc.so.6").mallopt(-8, 1)  # M_ARENA_MAX, for this process


def _thread_count() -> int:
    """The threads that OpenBLAS, and so the solvers, will use."""
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        if (text := os.environ.get(name, "")).isdecimal() and int(text):
            return int(text)
    return len(psutil.Process().cpu_affinity())


def _address_limits() -> dict[str, int]:
    """Each limit that is set, under psutil's name for what it counts. Only Linux enforces them."""
    if sys.platform != "linux":
        return {}
    import resource

    kinds = {"vms": resource.RLIMIT_AS, "data": resource.RLIMIT_DATA}
    limits = {name: resource.getrlimit(kind)[0] for name, kind in kinds.items()}
    return {name: limit for name, limit in limits.items() if limit != resource.RLIM_INFINITY}


@cache
def _limited_groups(root: Path) -> list[tuple[int, Path, tuple[str, str, str]]]:
    """The limit, folder and file names of each control group that holds this process below the machine's."""
    groups = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers not in ("", "memory"):
                continue
            names = CGROUP_V1 if controllers else CGROUP_V2
            for level in (Path(group), *Path(group).parents):
                folder = Path(f"{root}/sys/fs/cgroup/{controllers}{level}")
                with suppress(OSError, ValueError):
                    if (limit := int((folder / names[0]).read_text())) < psutil.virtual_memory().total:
                        groups.append((limit, folder, names))
    return groups
