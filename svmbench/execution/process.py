"""A worker process, as its parent sees it: it can be killed at any moment, and it dies with the parent."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from math import inf
from multiprocessing import resource_tracker
from typing import Any

import psutil

from svmbench.execution.tasks import DIED, OUT_OF_MEMORY, Done, Task
from svmbench.search.work import Failure

TICK = 0.1  # seconds between looks at a running task
RUNTIME = 500_000_000  # bytes for Python, the libraries and Numba's compiler, which no task is charged for
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}
THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)


@cache
def launcher() -> Any:
    """What starts workers. On Linux it is a server that loads the libraries once and forks each worker.

    The first call starts that server without waiting for it, so an early call lets it load in the background.
    Elsewhere, or if there is no place for the server's socket, each worker is a fresh interpreter.
    """
    if sys.platform == "linux":
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(["svmbench.execution.worker"])
        with _environment(threads=1), suppress(OSError):
            resource_tracker.ensure_running()  # first, since starting it unblocks the signals
            # The server inherits this mask, so Ctrl-C reaches only the parent.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
            try:
                forkserver.ensure_running()
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            return multiprocessing.get_context("forkserver")
    return multiprocessing.get_context("spawn")


@contextmanager
def _environment(threads: int) -> Iterator[None]:
    """For a new interpreter: its threads, and this process's import path without the working folder."""
    before = dict(os.environ)
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))
    os.environ.update(PYTHONPATH=os.pathsep.join(sys.path), PYTHONSAFEPATH="1")
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def _work(*arguments: Any) -> None:
    from svmbench.execution.worker import serve  # slow to import, and the parent has no use for it

    serve(*arguments)


class Worker:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.holds: set[str] = set()  # the names of the data sets that it has been sent
        self.memory = 0  # at the last look
        self.killing = threading.Lock()  # the pool and a task's own thread may both kill it
        self.connection, their_connection = multiprocessing.Pipe()
        # Nothing is sent on the lifeline. The worker dies when it closes, as it does on `kill -9` of us.
        their_lifeline, self.lifeline = multiprocessing.Pipe(duplex=False)
        self.process = launcher().Process(target=_work, args=(their_connection, their_lifeline, threads))
        with their_connection, their_lifeline, _environment(threads):
            self.process.start()

    @property
    def alive(self) -> bool:
        return self.process.is_alive()

    def run(
        self, task: Task, data: Any, released: set[str], must_yield: Callable[[], bool]
    ) -> Done | Failure | None:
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
                    if isinstance(message, Done | Failure):
                        return message
                    deadline = (
                        inf if message is None else time.monotonic() + (task.time_limit or inf) - message
                    )
                    continue
                if time.monotonic() > deadline:
                    self.kill()
                    return Failure(f"stopped at the time limit of {task.time_limit:g} s", "timeout")
                self.memory = max(psutil.Process(self.process.pid).memory_info().rss - RUNTIME, 0)
                if must_yield():
                    self.kill()
                    return None
        self.process.join(1)  # to learn how it ended
        self.kill()
        code = self.process.exitcode
        if code == OUT_OF_MEMORY:
            return Failure("the data set does not fit in a worker's memory", "skipped")
        return Failure(f"{DIED}: {signal.strsignal(-code) if code < 0 else f'exit code {code}'}")

    def kill(self) -> None:
        with self.killing:
            self.process.kill()
            self.lifeline.close()
            self.process.join()
