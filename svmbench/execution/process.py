"""A worker process, as its parent sees it: it can be killed at any moment, and it dies with the parent."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import Any

import psutil

from svmbench.execution.launch import begin, environment, launcher, on_one_core
from svmbench.execution.tasks import DIED, OUT_OF_MEMORY, TICK, Done, Task
from svmbench.search.agenda import Report
from svmbench.search.work import OUT_OF_TIME, Failure

RUNTIME = (
    500_000_000  # about the bytes of Python, the libraries and Numba's compiler; no task is charged them
)


def worth_forking() -> bool:
    """Whether the first worker should be a fork of this process, which must have no threads or large data."""
    return on_one_core() and threading.active_count() == 1 and psutil.Process().memory_info().rss < RUNTIME


class Worker:
    def __init__(self, threads: int, forked: bool = False) -> None:
        self.threads = threads
        self.holds: set[str] = set()  # the names of the data sets that it has been sent
        self.memory = 0  # bytes, when it was last measured
        self.killing = threading.Lock()  # the pool and a task's own thread may both kill it
        self.connection, their_connection = multiprocessing.Pipe()
        # Nothing is sent on the lifeline. It closes if this process is killed, and the worker then dies.
        their_lifeline, self.lifeline = multiprocessing.Pipe(duplex=False)
        context: Any = multiprocessing.get_context("fork") if forked else launcher()
        self.allowed = context.RawValue("i", threads)  # the threads that an elastic task may use now
        self.origin = context.RawValue("d")  # that of the worker's `Clock`
        arguments = their_connection, their_lifeline, threads, self.allowed, self.origin
        inherited = (self.connection, self.lifeline) if forked else ()
        self.process = context.Process(target=begin, args=arguments + inherited)
        with their_connection, their_lifeline, environment(threads):
            self.process.start()

    @property
    def alive(self) -> bool:
        return self.process.is_alive()

    def run(
        self, task: Task, data: Any, released: set[str], must_yield: Callable[[], bool], report: Report | None
    ) -> Done | Failure | None:
        """None if the task was stopped to free its memory."""
        if time.time() > task.deadline:
            return OUT_OF_TIME
        released = self.holds & released - {task.data}
        arriving = {} if task.data in self.holds else {task.data: data}
        self.holds = self.holds - released | {task.data}
        self.origin.value = inf
        with suppress(EOFError, OSError, psutil.Error):
            self.connection.send((task, arriving, released))
            while (ready := self.connection.poll(TICK)) or self.alive:
                if ready:
                    message = self.connection.recv()
                    if isinstance(message, Done | Failure):
                        return message
                    assert report  # only a divisible task sends anything else: the parts that it has done
                    last = report(message)
                    if message:  # an empty report, which says that the work has begun, gets no answer
                        self.connection.send(last)
                    continue
                if time.perf_counter() - self.origin.value > (task.time_limit or inf):
                    self.kill()
                    return Failure(f"stopped at the time limit of {task.time_limit:g} s", "timeout")
                if time.time() > task.deadline:
                    self.kill()
                    return OUT_OF_TIME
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
