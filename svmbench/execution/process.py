"""A worker process, as its parent sees it: it can be killed at any moment, and it dies with the parent."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from multiprocessing.connection import Pipe
from typing import Any

import psutil

from svmbench.execution.tasks import OUT_OF_MEMORY, Done, Failed, Task

TICK = 0.1  # seconds between looks at a running task
RUNTIME = 500_000_000  # bytes for Python, the libraries and Numba's compiler, which no task is charged for
THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)


class Worker:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.holds: set[str] = set()
        self.memory = 0  # at the last look
        # The guard's input closes when this process ends, even by kill -9. It then kills its group: the
        # worker, which may be deep in C and deaf to everything else, and whatever the worker started.
        self.guard = subprocess.Popen(
            ["/bin/sh", "-c", "trap '' TERM; read line; kill -9 0"], stdin=subprocess.PIPE, process_group=0
        )
        self.connection, theirs = Pipe()
        variables = dict.fromkeys(THREAD_VARIABLES, str(threads)) | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "svmbench.execution.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=2,  # standard output is for results
                pass_fds=[theirs.fileno()],
                env=os.environ | variables,
                process_group=self.guard.pid,
            )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def run(
        self, task: Task, data: Any, released: set[str], must_yield: Callable[[], bool]
    ) -> Done | Failed | None:
        """None if the task was stopped because it must yield its memory."""
        released = self.holds & released - {task.data}
        arriving = {} if task.data in self.holds else {task.data: data}
        self.holds = self.holds - released | {task.data}
        deadline = inf
        with suppress(EOFError, OSError, psutil.Error):
            self.connection.send((task, arriving, released))
            while (ready := self.connection.poll(TICK)) or self.alive:
                if ready:
                    message = self.connection.recv()
                    if isinstance(message, Done | Failed):
                        return message
                    deadline = (
                        inf if message is None else time.monotonic() + (task.time_limit or inf) - message
                    )
                    continue
                if time.monotonic() > deadline:
                    self.kill()
                    return Failed(f"stopped at the time limit of {task.time_limit:g} s", "timeout")
                self.memory = max(psutil.Process(self.process.pid).memory_info().rss - RUNTIME, 0)
                if must_yield():
                    self.kill()
                    return None
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)  # to learn how it ended
        self.kill()
        code = self.process.returncode
        if code == OUT_OF_MEMORY:
            return Failed("the data set does not fit in a worker's memory", "skipped")
        return Failed(
            f"the worker process died: {signal.strsignal(-code) if code < 0 else f'exit code {code}'}"
        )

    def doom(self) -> None:
        """Start to die, without waiting."""
        self.process.kill()
        if self.guard.stdin:
            self.guard.stdin.close()

    def kill(self) -> None:
        self.doom()
        self.process.wait()
        self.guard.wait()
