"""The memory that this process may use, within the limits of its container."""

from contextlib import suppress
from pathlib import Path

import psutil


def free_memory() -> int:
    """The bytes that this process can still take."""
    return min(psutil.virtual_memory().available, memory_limit() - psutil.Process().memory_info().rss)


def memory_limit(root: Path = Path("/")) -> int:
    """The machine's memory, or the tightest limit of this process's control group and those above it."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers not in ("", "memory"):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for level in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):
                    limits.append(int(Path(f"{root}/sys/fs/cgroup/{controllers}{level}", name).read_text()))
    return min(limits)
