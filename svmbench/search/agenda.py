"""Who works on what: the longest jobs start first, and an idle worker takes over the end of a long one.

A job is a block, and its parts are folds. One worker goes through them in order, so that they share a kernel
cache. A job is cut only when a core would otherwise idle.
"""

import threading
import time
from bisect import insort
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

# Seconds. Work shorter than this is neither reported part by part nor shared out. It is a judgement: some
# hundreds of times the cost of a message, and too short for a user to miss.
PATIENCE = 0.1

Parts = dict[int, tuple[Any, float]]  # by number: the value, and the seconds that it took
Report = Callable[[Parts], float]  # answers with the last part that is still this worker's


@dataclass(eq=False)
class Job:
    subject: Any
    size: int  # its parts
    divisible: bool
    done: Parts = field(default_factory=dict)
    failure: Any = None
    pace: float = 0.0  # the longest that one of its parts is known to have taken

    @property
    def values(self) -> list[Any]:
        return [self.done[part][0] for part in range(self.size)]

    @property
    def seconds(self) -> float:
        return sum(seconds for _, seconds in self.done.values())


@dataclass(eq=False)
class Stretch:
    """The parts of a job that one worker has yet to report, in rising order."""

    job: Job
    parts: list[int]
    since: float = inf  # when the first of them was begun


class Round:
    """Jobs in the order of a grid, where neighbours cost much the same. They start from the costlier end."""

    def __init__(self, jobs: Iterable[Job], rank: int) -> None:
        self.rank = rank
        self.waiting = deque(jobs)
        self.started: tuple[list[Job], list[Job]] = ([], [])  # from the front, and from the back

    def take(self) -> Job:
        front, back = ((_latest_pace(jobs), -len(jobs)) for jobs in self.started)
        job = self.waiting.popleft() if front > back else self.waiting.pop()
        self.started[front <= back].append(job)
        return job


def _latest_pace(jobs: list[Job]) -> float:
    """Of the last of these jobs that was timed, or infinite: an end with no time may be the costlier one.

    Only the last few are looked at, since a resumed run has long stretches of stored jobs with no time.
    """
    return next((job.pace for job in reversed(jobs[-64:]) if job.pace), inf)


class Agenda:
    """Any thread may call its methods."""

    def __init__(self) -> None:
        self.rounds: list[Round] = []  # in the order in which they are taken
        self.running: list[Stretch] = []
        self.lock = threading.Lock()

    def add(self, jobs: Sequence[Job], rank: int = 0) -> None:
        """Lower ranks go first, and then earlier calls."""
        with self.lock:
            if jobs:
                insort(self.rounds, Round(jobs, rank), key=lambda waiting: waiting.rank)

    def next_job(self) -> Job | None:
        with self.lock:
            if not self.rounds:
                return None
            job = self.rounds[0].take()
            if not self.rounds[0].waiting:
                del self.rounds[0]
            return job

    def begin(self, job: Job) -> Stretch:
        with self.lock:
            self.running.append(Stretch(job, [part for part in range(job.size) if part not in job.done]))
            return self.running[-1]

    def take_over(self, has_room: Callable[[Job], bool] = lambda job: True) -> Stretch | None:
        """The later half of the stretch that has the longest to go, if any is worth cutting."""
        with self.lock:
            now = time.monotonic()
            for stretch in self.running:
                stretch.job.pace = max(stretch.job.pace, now - stretch.since)
            cuttable = [
                stretch
                for stretch in self.running
                if stretch.job.divisible and stretch.job.pace * (len(stretch.parts) // 2) > PATIENCE
                if has_room(stretch.job)
            ]
            if not cuttable:
                return None
            longest = max(cuttable, key=lambda stretch: stretch.job.pace * len(stretch.parts))
            half = len(longest.parts) // 2
            self.running.append(Stretch(longest.job, longest.parts[-half:]))
            del longest.parts[-half:]
            return self.running[-1]

    def report(self, stretch: Stretch, parts: Parts) -> float:
        """Returns the last part that is still the stretch's. An empty report says that its work has begun."""
        with self.lock:
            job = stretch.job
            job.done = job.done | parts  # a new dict, since another thread may be storing the old one
            job.pace = max([job.pace, *(seconds for _, seconds in parts.values())])
            stretch.parts = [part for part in stretch.parts if part not in job.done]
            stretch.since = time.monotonic()
            return max(stretch.parts, default=-inf)

    def end(self, stretch: Stretch, failure: Any = None) -> bool:
        """Whether its job has ended too. After a failure, the job's other workers begin no further part."""
        with self.lock:
            job = stretch.job
            job.failure = job.failure or failure
            self.running.remove(stretch)
            others = [other for other in self.running if other.job is job]
            if job.failure:
                for other in others:
                    other.parts = []
            return not others


def work_through(parts: Sequence[int], answers: Iterable[tuple[Any, float]], report: Report) -> Parts:
    """A worker's side: draw an answer for each part that it still has. Returns those not yet reported."""
    unreported: Parts = {}
    last: float = parts[-1]
    reported = time.monotonic()
    for part, answer in zip(parts, answers, strict=True):
        unreported[part] = answer
        if part < last and time.monotonic() - reported > PATIENCE / 2:
            last = report(unreported)
            unreported = {}
            reported = time.monotonic()
        if part >= last:
            break
    return unreported


def shares(cores: int, workers: int) -> list[int]:
    """Threads for each of some workers, as even as can be. The first get what is left over."""
    return [max(cores // workers + (at < cores % workers), 1) for at in range(workers)]
