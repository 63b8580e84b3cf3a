"""Worker processes on one machine, which share its cores and its memory budget."""

import threading
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from typing import Any

from svmbench.execution import machine
from svmbench.execution.process import Worker
from svmbench.execution.tasks import Done, Task, size_text
from svmbench.memory import address_room
from svmbench.search.work import Failure


class Pool:
    """Tasks start in order of arrival, each once its threads and its memory are free."""

    def __init__(self, jobs: int, budget: int, most_threads: int = 1) -> None:
        self.jobs = jobs
        self.capacity = 2 * jobs  # the next task is ready while the last one's record is written
        self.budget = budget  # bytes for all tasks together
        self.most_threads = most_threads  # of any one task
        self.idle: list[Worker] = []
        self.busy: dict[Worker, Task] = {}
        self.released: set[str] = set()
        self.closed = False
        self.changed = threading.Condition()
        self.turn = threading.Lock()  # held while waiting, so that small tasks cannot starve a large one

    @property
    def task_budget(self) -> int:
        """An address-space limit binds each worker alone, so it caps a task and not their number."""
        return int(min(self.budget, address_room(self.most_threads)))

    def run(self, task: Task, data: Any, fresh: bool = False) -> Done | Failure:
        """`fresh` asks for a new worker."""
        worker = self._admit(task, fresh)
        crowded = bool(worker.holds) and address_room(task.threads) < self.budget
        try:
            result = worker.run(task, data, self.released, partial(self._must_yield, worker))
        finally:
            with self.changed:
                del self.busy[worker]
                if worker.alive:
                    self.idle.append(worker)
                self.changed.notify_all()
        if self.closed and not isinstance(result, Done):
            raise CancelledError
        if crowded and isinstance(result, Failure) and result.status == "skipped":
            # Earlier tasks' data and code may be what filled the worker's address space.
            return self.run(task, data, fresh=True)
        if result is not None:
            return result
        if worker.memory > self.budget or task.memory >= self.budget:
            return Failure(f"stopped on passing the memory budget of {size_text(self.budget)}", "skipped")
        return self.run(replace(task, memory=self.budget), data)  # alone, this time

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
            self.changed.wait_for(lambda: self.closed or not self.busy or self._fits(task))
            if self.closed:
                raise CancelledError
            suitable = [worker for worker in self.idle if worker.threads == task.threads and worker.alive]
            if suitable:
                self.idle.remove(suitable[-1])
                if fresh:
                    suitable[-1].kill()
            worker = suitable[-1] if suitable and not fresh else Worker(task.threads)
            self.busy[worker] = task
            return worker

    def _fits(self, task: Task) -> bool:
        together = [task, *self.busy.values()]
        threads = sum(each.threads for each in together)
        memory = sum(each.memory for each in together)
        return threads <= self.jobs and memory <= self.budget

    def _must_yield(self, worker: Worker) -> bool:
        """Estimates can be wrong or missing. Past the budget, idle workers go, then the largest task."""
        with self.changed:
            if sum(each.memory for each in (*self.busy, *self.idle)) <= self.budget:
                return False
            if holding := [each for each in self.idle if each.memory]:
                self.idle.remove(holding[0])
                holding[0].kill()
                return False
            return worker is max(self.busy, key=lambda each: each.memory)
