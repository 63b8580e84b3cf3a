"""Between the rows and the executor: stored tasks are answered at once, and the rest queue by row."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from svmbench.execution.tasks import Done, Executor, Task, over_budget
from svmbench.experiment.digests import digest
from svmbench.experiment.material import Material
from svmbench.experiment.progress import Progress
from svmbench.results.store import Store
from svmbench.search.agenda import PATIENCE, Agenda, Job, Parts, Stretch
from svmbench.search.work import Failure

WORTH_KEEPING = 5  # seconds of an unfinished task's parts, at which they are stored; a judgement

Answer = asyncio.Future[Done | Failure]  # for a task with parts, the value is a list of theirs


class Request(NamedTuple):
    row: int  # earlier rows go first, so that an interrupted run has whole rows to show
    task: Task
    material: Material
    fits: int = 1
    timeout_is_a_result: bool = False


@dataclass
class Ticket:
    """The subject of a request's job."""

    request: Request
    answer: Answer
    stored_seconds: float = 0.0
    storing: threading.Lock = field(default_factory=threading.Lock)


class Dispatcher:
    def __init__(self, executor: Executor, store: Store, progress: Progress) -> None:
        self.executor = executor
        self.store = store
        self.progress = progress
        self.agenda = Agenda()
        self.running: dict[asyncio.Future[Done | Failure], Stretch] = {}
        self.changed = asyncio.Event()
        self.threads = ThreadPoolExecutor(executor.capacity)

    def submit(self, requests: Sequence[Request]) -> list[Answer]:
        """Some of one row's tasks, in an order in which neighbours cost much the same."""
        tickets = [Ticket(request, asyncio.get_running_loop().create_future()) for request in requests]
        jobs = [Job(t, len(t.request.task.parts) or 1, t.request.task.divisible) for t in tickets]
        self.agenda.add(jobs, rank=requests[0].row if requests else 0)
        self.changed.set()
        return [ticket.answer for ticket in tickets]

    async def serve(self) -> None:
        """Runs until it is cancelled, or until a record cannot be written."""
        try:
            while True:
                self.changed.clear()
                for future in [future for future in self.running if future.done()]:
                    self._end(self.running.pop(future), future.result())
                await self._fill()
                # A running task may come to be worth cutting, with nothing else to say so.
                alarm = asyncio.get_running_loop().call_later(PATIENCE / 2, self.changed.set)
                await self.changed.wait()
                alarm.cancel()
        finally:
            for future in self.running:
                if not future.cancel() and not future.cancelled():
                    future.exception()  # or asyncio would print it
            self.threads.shutdown(wait=False, cancel_futures=True)

    async def _fill(self) -> None:
        while len(self.running) < self.executor.capacity and (job := self.agenda.next_job()):
            if known := self._known(job):
                self._answer(job, known, fresh=False)
                await asyncio.sleep(0)  # lets Ctrl-C through a long stretch of stored tasks
            else:
                self._start(self.agenda.begin(job))
        while not self.agenda.rounds and (stretch := self.agenda.take_over(self._has_room)):
            self._start(stretch)

    def _has_room(self, job: Job) -> bool:
        jobs = [job, *(stretch.job for stretch in self.running.values())]
        return self.executor.has_room([each.subject.request.task for each in jobs])

    def _start(self, stretch: Stretch) -> None:
        future = asyncio.get_running_loop().run_in_executor(self.threads, self._run, stretch)
        future.add_done_callback(lambda _: self.changed.set())
        self.running[future] = stretch

    def _end(self, stretch: Stretch, result: Done | Failure) -> None:
        job = stretch.job
        if self.agenda.end(stretch, result if isinstance(result, Failure) else None):
            whole = job.failure or (
                Done(job.values, job.seconds) if job.subject.request.task.parts else result
            )
            self._answer(job, whole, fresh=True)

    def _answer(self, job: Job, result: Done | Failure, fresh: bool) -> None:
        ticket = job.subject
        self.progress.task_ended(ticket.request.row, ticket.request.fits, result, fresh)
        if not ticket.answer.cancelled():
            ticket.answer.set_result(result)

    def _known(self, job: Job) -> Done | Failure | None:
        """Of a task that was stored in part, the job gets those parts."""
        request = job.subject.request
        task = request.task
        if stored := self.store.task(task.key):
            if not task.parts:
                return Done(**stored)
            job.done = {int(part): answer for part, answer in stored.items()}
            if len(job.done) == job.size:
                return Done(job.values, job.seconds)
        if request.timeout_is_a_result and (stored := self.store.task(_timeout_key(task))):
            return Failure(**stored)
        return over_budget(task, self.executor.task_budget)

    def _run(self, stretch: Stretch) -> Done | Failure:
        request = stretch.job.subject.request
        task = request.task
        if task.parts:
            # Another worker may have failed the job, or done these parts, since they were handed out.
            task = replace(task, parts=tuple(stretch.parts))
            if not task.parts:
                return Done({}, 0.0)
        report = partial(self._report, stretch) if task.divisible else None
        result = self.executor.run(task, request.material, report)
        if isinstance(result, Failure):
            if result.status == "timeout" and request.timeout_is_a_result:
                self.store.save_task(_timeout_key(task), result._asdict())
        elif task.parts:
            self._report(stretch, result.value)
        else:
            value = result.value
            if task.unstored:
                value = {name: entry for name, entry in value.items() if name != task.unstored}
            self.store.save_task(task.key, Done(value, result.seconds)._asdict())
        return result

    def _report(self, stretch: Stretch, parts: Parts) -> float:
        """A task has one record however it was cut, so another `-j` finds it."""
        last = self.agenda.report(stretch, parts)
        job = stretch.job
        ticket = job.subject
        with ticket.storing:
            if parts and (len(job.done) == job.size or job.seconds - ticket.stored_seconds > WORTH_KEEPING):
                ticket.stored_seconds = job.seconds
                self.store.save_task(ticket.request.task.key, {str(k): v for k, v in job.done.items()})
        return last


def _timeout_key(task: Task) -> str:
    return digest(task.key, task.time_limit)
