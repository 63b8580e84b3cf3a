"""Scoring a round of blocks on joblib's workers, which follow an `Agenda` as the commands' workers do."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import wait
from typing import Any

from joblib import cpu_count, effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from svmbench.linalg.threads import borrowing
from svmbench.search.agenda import PATIENCE, Agenda, Job, Parts, Stretch, shares, work_through

Measure = Callable[[Sequence[int]], Iterator[Any]]  # gives the scores of some of one block's folds


def run_jobs(jobs: list[Job], n_jobs: int | None, pre_dispatch: int | str, elastic: bool) -> list[list[Any]]:
    """What each job's subject, a `Measure`, gives for each fold. An error in any ends them all.

    Under `elastic`, workers also get the threads of idle cores.
    """
    cores = effective_n_jobs(n_jobs)
    workers = min(cores, sum(job.size if job.divisible else 1 for job in jobs))
    # Arrays mapped from disk would be read-only, and Numba would compile everything again for them.
    parallel = partial(Parallel, n_jobs if workers > 1 else 1, max_nbytes=None, batch_size=1)
    if workers <= 1 or not isinstance(get_active_backend()[0], LokyBackend):
        # Another backend's workers may be on other machines, which no pipe reaches.
        return parallel(pre_dispatch=pre_dispatch)(delayed(_whole)(job.subject, job.size) for job in jobs)
    ours, theirs = zip(*(Pipe() for _ in range(workers)), strict=True)
    director = Director(jobs, ours, min(cores, cpu_count()) if elastic else 0)
    director.start()
    try:
        parallel()(delayed(_follow)([job.subject for job in jobs], connection) for connection in theirs)
    finally:
        director.dismissed = True
        theirs[0].send(None)  # wakes it
        director.join()
        for connection in (*ours, *theirs):
            connection.close()
    return [job.values for job in jobs]


class Director(threading.Thread):
    """Answers the workers while joblib waits for them."""

    def __init__(self, jobs: list[Job], connections: Sequence[Any], cores: int) -> None:
        super().__init__(daemon=True)
        self.numbers = {job: number for number, job in enumerate(jobs)}
        self.connections = connections
        self.cores = cores  # to share out as threads; with 0, a worker has those that joblib gave it
        self.agenda = Agenda()
        self.agenda.add(jobs)
        self.idle: list[Any] = []
        self.busy: dict[Any, Stretch] = {}
        self.dismissed = False

    def run(self) -> None:
        while True:
            ready: list[Any] = wait(self.connections, PATIENCE / 2)
            if self.dismissed:
                return
            for connection in ready:
                self._hear(connection, *connection.recv())
            self._hand_out()

    def _hear(self, connection: Any, parts: Parts, goes_on: bool) -> None:
        if goes_on:
            connection.send((self.agenda.report(self.busy[connection], parts), self._threads(connection)))
            return
        if stretch := self.busy.pop(connection, None):
            self.agenda.report(stretch, parts)
            self.agenda.end(stretch)
        self.idle.append(connection)

    def _hand_out(self) -> None:
        while self.idle:
            job = self.agenda.next_job()
            if not (stretch := self.agenda.begin(job) if job else self.agenda.take_over()):
                break
            self.busy[self.idle[-1]] = stretch
            self.idle.pop().send((self.numbers[stretch.job], stretch.parts))
        while self.idle and not self.busy:
            self.idle.pop().send(None)

    def _threads(self, connection: Any) -> int:
        """A worker keeps its threads for a whole part, so cores are held back for parts yet to begin."""
        if self.agenda.rounds:
            return 1
        wanted = sum(len(stretch.parts) for stretch in self.busy.values())
        return shares(self.cores, max(wanted, len(self.busy)))[list(self.busy).index(connection)]


def _follow(measures: list[Measure], director: Any) -> None:
    """A worker's loop. Each message holds its latest parts, and whether it is still at work on a stretch."""
    threads = 1

    def report(parts: Parts) -> float:
        nonlocal threads
        director.send((parts, True))
        last, threads = director.recv()
        return last

    ending: Parts = {}
    while True:
        director.send((ending, False))
        if not (order := director.recv()):
            return
        number, parts = order
        report({})
        with borrowing(lambda: threads):
            ending = work_through(parts, _timed(measures[number](parts)), report)


def _timed(answers: Iterator[Any]) -> Iterator[tuple[Any, float]]:
    start = time.perf_counter()
    for answer in answers:
        yield answer, time.perf_counter() - start
        start = time.perf_counter()


def _whole(measure: Measure, size: int) -> list[Any]:
    return list(measure(range(size)))
