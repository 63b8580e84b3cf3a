"""The program that a worker process runs: one task after another, on data sets that it keeps."""

import atexit
import gc
import random
import re
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from math import inf
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import event
from numba.core.registry import cpu_target
from threadpoolctl import threadpool_limits

# Imported here so that a forked worker starts with what its tasks need.
import svmbench.methods
import svmbench.search.blocks  # noqa: F401
from svmbench.errors import InputError, TooLargeError
from svmbench.execution.tasks import OUT_OF_MEMORY, UNTIMED, Done, Task
from svmbench.linalg.threads import borrowing
from svmbench.search.agenda import Parts, work_through
from svmbench.search.work import Failure

# The server that forks workers holds the command's output open. It ends sooner with no garbage to collect.
atexit.register(gc.freeze)

# Folders are cut from the cause of a failure, since it becomes a footnote that may be published.
FOLDERS = re.compile(r"(?<![\w.:/)])/(?:[\w.-]+/)+")

cpu_target.target_context.refresh()  # Numba does this on first use, in 0.2 s that each worker would repeat


class Clock(event.Listener):
    """Times a task, and pauses while Numba compiles or the task is `UNTIMED`.

    `origin` holds the `perf_counter` time at which the clock would have read zero, or infinity in a pause.
    It is shared with the parent, which enforces the time limit.
    """

    def __init__(self, origin: Any) -> None:
        self.origin = origin
        self.lock = threading.Lock()
        self.pauses = 0  # they can nest
        self.paused_at = 0.0

    def restart(self, seconds: float = 0.0) -> None:
        self.origin.value = time.perf_counter() - seconds

    @property
    def seconds(self) -> float:
        return self.paused_at if self.pauses else time.perf_counter() - self.origin.value

    def on_start(self, _: event.Event) -> None:
        with self.lock:
            self.paused_at = self.seconds
            self.pauses += 1
            self.origin.value = inf

    def on_end(self, _: event.Event) -> None:
        with self.lock:
            self.pauses -= 1
            if not self.pauses:
                self.restart(self.paused_at)


def serve(parent: Connection, threads: int, allowed: Any, origin: Any) -> None:
    if threads > 1:
        threadpool_limits(threads)  # a forked worker's libraries were loaded with one thread
    gc.freeze()  # the libraries' objects are not worth scanning again
    clock = Clock(origin)
    for pause in ("numba:compiler_lock", UNTIMED):
        event.register(pause, clock)
    held: dict[str, Any] = {}
    warm: set[str] = set()
    while True:
        try:
            task, arriving, released = parent.recv()
        except MemoryError:
            sys.exit(OUT_OF_MEMORY)
        held = {key: data for key, data in held.items() if key not in released} | arriving
        if task.kind not in warm:
            warm.add(task.kind)
            clock.restart()
            # A few rows may be too few for the method. The task itself decides whether it works.
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                task.warm_up(held[task.data])
        with borrowing(lambda: allowed.value) if task.elastic else nullcontext():
            result = perform(task, held[task.data], clock, parent)
        parent.send(result)


def perform(task: Task, data: Any, clock: Clock, parent: Connection) -> Done | Failure:
    def timed(work: Callable[[], Any], part: int = 0) -> Done:
        # For classes that draw from the global generators.
        random.seed(task.seed + part)
        np.random.seed((task.seed + part) % 2**32)
        clock.restart()
        return Done(work(), clock.seconds)

    def report(parts: Parts) -> float:
        parent.send(parts)
        return parent.recv()

    try:
        if not task.parts:
            return timed(partial(task.work, data))
        values = task.work(data, task.parts)
        answers = (timed(values.__next__, part) for part in task.parts)
        if task.divisible:
            parent.send({})  # says that the work has begun, and gets no answer
            unreported = work_through(task.parts, answers, report)
        else:
            unreported = dict(zip(task.parts, answers, strict=True))
        return Done(unreported, sum(seconds for _, seconds in unreported.values()))
    except (TooLargeError, MemoryError) as error:
        return Failure(str(error) or "out of memory", "skipped")
    except InputError as error:
        return Failure(str(error))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        message = FOLDERS.sub("", " ".join(str(error).split())[:500])
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        return Failure(f"{type(error).__name__}: {message} ({place})")
