"""Worker processes on one machine, which share its cores and its memory budget."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

from svmbench.execution import machine
from svmbench.execution.process import Worker, worth_forking
from svmbench.execution.tasks import Done, Task, size_text
from svmbench.memory import address_room
from svmbench.search.agenda import Report, shares
from svmbench.search.work import Failure


class Pool:
    """Tasks start in order of arrival, each once its threads and its memory are free.

    Cores that no task has are lent to the elastic ones, until another task comes.
    """

    def __init__(self, jobs: int, budget: int, most_threads: int = 1) -> None:
        self.jobs = jobs
        self.capacity = 2 * jobs  # the next task is ready while the last one's record is written
        self.budget = budget  # bytes for all tasks together
        self.most_threads = most_threads  # of any one task
        # Each thread takes address space, so under a limit on that, a task gets no more than was allowed for.
        self.cores = min(jobs, machine.cores(), most_threads if address_room(1) < inf else jobs)
        self.idle = [Worker(1, forked=True)] if worth_forking() else []
        self.busy: dict[Worker, Task] = {}
        self.released: set[str] = set()
        self.closed = False
        self.changed = threading.Condition()
        self.turn = threading.Lock()  # held while waiting, so that small tasks cannot starve a large one

    @property
    def task_budget(self) -> int:
        """An address-space limit binds each worker alone, so it caps a task and not their number."""
        return int(min(self.budget, address_room(self.most_threads)))

    def run(self, task: Task, data: Any, report: Report | None = None, fresh: bool = False) -> Done | Failure:
        """`fresh` asks for a new worker."""
        if self.cores == 1:
            task = replace(task, elastic=False)
        if not report:
            task = replace(task, divisible=False)
        worker = self._admit(task, fresh)
        crowded = bool(worker.holds) and address_room(task.threads) < self.budget
        try:
            result = worker.run(task, data, self.released, partial(self._must_yield, worker), report)
        finally:
            with self.changed:
                del self.busy[worker]
                self._lend()
                if worker.alive:
                    self.idle.append(worker)
                self.changed.notify_all()
        if self.closed and not isinstance(result, Done):
            raise CancelledError
        if crowded and isinstance(result, Failure) and result.status == "skipped":
            # Earlier tasks' data and code may be what filled the worker's address space.
            return self.run(task, data, report, fresh=True)
        if result is not None:
            return result
        if worker.memory > self.budget or task.memory >= self.budget:
            return Failure(f"stopped on passing the memory budget of {size_text(self.budget)}", "skipped")
        return self.run(replace(task, memory=self.budget), data, report)  # with the whole budget, so alone

    def has_room(self, tasks: Sequence[Task]) -> bool:
        threads = sum(task.threads for task in tasks)
        return threads <= self.jobs and sum(task.memory for task in tasks) <= self.budget

    def release(self, data: str) -> None:
        self.released = self.released | {data}

    def machine(self) -> dict[str, Any]:
        return machine.record() | {"workers": self.jobs}

    def close(self) -> None:
        with self.changed:
            self.closed = True
            workers = [*self.idle, *self.busy]
            self.changed.notify_all()
        for worker in workers:
            worker.kill()

    def _admit(self, task: Task, fresh: bool) -> Worker:
        with self.turn, self.changed:
            self.changed.wait_for(
                lambda: self.closed or not self.busy or self.has_room([task, *self.busy.values()])
            )
            if self.closed:
                raise CancelledError
            suitable = [worker for worker in self.idle if worker.threads == task.threads and worker.alive]
            if suitable:
                self.idle.remove(suitable[-1])
                if fresh:
                    suitable[-1].kill()
            worker = suitable[-1] if suitable and not fresh else Worker(task.threads)
            self.busy[worker] = task
            self._lend()
            return worker

    def _lend(self) -> None:
        """Share the idle cores evenly among the elastic tasks. Any odd ones go to the oldest tasks."""
        elastic = [worker for worker, task in self.busy.items() if task.elastic]
        free = self.cores - sum(task.threads for task in self.busy.values() if not task.elastic)
        for worker, threads in zip(elastic, shares(max(free, 0), len(elastic)), strict=True):
            worker.allowed.value = threads

    def _must_yield(self, worker: Worker) -> bool:
        """Whether to stop this worker's task, since memory estimates can be wrong or missing.

        Once the workers together pass the budget, idle ones are killed first, and then the largest busy one.
        """
        with self.changed:
            if sum(each.memory for each in (*self.busy, *self.idle)) <= self.budget:
                return False
            if holding := [each for each in self.idle if each.memory]:
                self.idle.remove(holding[0])
                holding[0].kill()
                return False
            return worker is max(self.busy, key=lambda each: each.memory)
