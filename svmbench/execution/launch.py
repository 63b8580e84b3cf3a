"""Starting a worker process, and making sure that it ends when its parent does."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from typing import Any

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}
THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)


def on_one_core() -> bool:
    """On one core the server of `launcher` cannot load in the background, so it delays the start."""
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) == 1


@cache
def launcher() -> Any:
    """What starts workers. On Linux it is a server that loads the libraries once and forks each worker.

    The first call starts that server without waiting for it, so an early call lets it load in the background.
    Elsewhere, or if there is no place for the server's socket, each worker is a fresh interpreter.
    """
    if sys.platform == "linux":
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(["svmbench.execution.worker"])
        with environment(threads=1), suppress(OSError):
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
def environment(threads: int) -> Iterator[None]:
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


def begin(
    parent: Connection, lifeline: Connection, threads: int, allowed: Any, origin: Any, *inherited: Connection
) -> None:
    """The first thing that a worker runs. A fork of the parent inherits the parent's ends of the pipes."""
    for end in inherited:
        end.close()
    # Ctrl-C, and a batch system's SIGTERM to every process of a job, are for the parent to act on.
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    _guard(parent, lifeline)
    os.dup2(2, 1)  # standard output is for results
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))

    from svmbench.execution.worker import serve  # slow to import, unless the worker was forked

    with suppress(EOFError, ConnectionError):
        serve(parent, threads, allowed, origin)


def _guard(parent: Connection, lifeline: Connection) -> None:
    """End this worker when the lifeline closes.

    A task may be deep in C, where no thread of ours gets a turn, and may have started processes. So where
    there are process groups, the guard is a process, and it kills the whole group.
    """

    def wait_then(end: Callable[[], None]) -> None:
        wait([lifeline])
        end()

    if not hasattr(os, "killpg"):
        threading.Thread(target=wait_then, args=[lambda: os._exit(1)], daemon=True).start()
        return
    os.setpgid(0, 0)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    if os.fork() == 0:
        parent.close()
        wait_then(lambda: os.killpg(0, signal.SIGKILL))
