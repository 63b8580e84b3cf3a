"""Between the rows and the executor: stored tasks are answered at once, and the rest queue by row."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from svmbench.execution.tasks import Done, Executor, Task, over_budget
from svmbench.experiment.digests import digest
from svmbench.experiment.material import Material
from svmbench.experiment.progress import Progress
from svmbench.results.store import Store
from svmbench.search.agenda import PATIENCE, Agenda, Job, Parts, Stretch
from svmbench.search.work import Failure

WORTH_KEEPING = 5  # seconds of work on an unfinished task after which its parts are stored; a judgement


@dataclass
class Request:
    """A task that a row is waiting for. It is the subject of a `Job`."""

    row: int
    task: Task
    material: Material
    answer: asyncio.Future[Done | Failure] = field(default_factory=asyncio.Future)
    stored_seconds: float = 0.0  # the work in those of its parts that are stored
    storing: threading.Lock = field(default_factory=threading.Lock)


class Dispatcher:
    def __init__(self, executor: Executor, store: Store, progress: Progress) -> None:
        self.executor = executor
        self.store = store
        self.progress = progress
        self.agenda = Agenda()
        self.changed = asyncio.Event()
        self.running = asyncio.TaskGroup()
        self.threads = ThreadPoolExecutor(executor.capacity)

    async def results(self, row: int, tasks: list[Task], material: Material) -> list[Done | Failure]:
        """Of some of one row's tasks. The value of a task with parts is a list of theirs.

        Neighbours in `tasks` should cost much the same. Earlier rows go first, so that an interrupted run has
        whole rows to show.
        """
        requests = [Request(row, task, material) for task in tasks]
        self.agenda.add([Job(each, len(each.task.parts) or 1, each.task.divisible) for each in requests], row)
        self.changed.set()
        return [await request.answer for request in requests]

    async def serve(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work`, and the tasks that it asks for. The first error, in either, stops them all."""
        try:
            async with self.running:
                working = self.running.create_task(work)
                working.add_done_callback(lambda _: self.changed.set())
                while not working.done():
                    self.changed.clear()
                    await self._fill()
                    # Look again soon, since a running task may by then be worth cutting.
                    alarm = asyncio.get_running_loop().call_later(PATIENCE / 2, self.changed.set)
                    await self.changed.wait()
                    alarm.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            self.threads.shutdown(wait=False, cancel_futures=True)

    async def _fill(self) -> None:
        while len(self.agenda.running) < self.executor.capacity and (job := self.agenda.next_job()):
            if known := self._known(job):
                self._answer(job.subject, known, fresh=False)
                await asyncio.sleep(0)  # lets Ctrl-C through a long run of stored tasks
            else:
                self.running.create_task(self._compute(self.agenda.begin(job)))
        while not self.agenda.rounds and (stretch := self.agenda.take_over(self._has_room)):
            self.running.create_task(self._compute(stretch))

    def _has_room(self, job: Job) -> bool:
        jobs = [job, *(stretch.job for stretch in self.agenda.running)]
        return self.executor.has_room([each.subject.task for each in jobs])

    async def _compute(self, stretch: Stretch) -> None:
        job = stretch.job
        result = await asyncio.get_running_loop().run_in_executor(self.threads, self._run, stretch)
        if self.agenda.end(stretch, result if isinstance(result, Failure) else None):
            if job.subject.task.parts:
                result = job.failure or Done(job.values, job.seconds)
            self._answer(job.subject, result, fresh=True)
        self.changed.set()

    def _answer(self, request: Request, result: Done | Failure, fresh: bool) -> None:
        self.progress.task_ended(request.row, request.task.fits, result, fresh)
        if not request.answer.cancelled():
            request.answer.set_result(result)

    def _known(self, job: Job) -> Done | Failure | None:
        """The result, if it takes no work. If only some parts were stored, they are marked as done."""
        task = job.subject.task
        if stored := self.store.task(task.key):
            if not task.parts:
                return Done(**stored)
            job.done = {int(part): answer for part, answer in stored.items()}
            if len(job.done) == job.size:
                return Done(job.values, job.seconds)
        if task.keeps_timeout and (stored := self.store.task(_timeout_key(task))):
            return Failure(**stored)
        return over_budget(task, self.executor.task_budget)

    def _run(self, stretch: Stretch) -> Done | Failure:
        """In a thread of its own: run the task, and store what it gives."""
        request = stretch.job.subject
        task = request.task
        if task.parts:
            # Another worker may have failed the job, or done these parts, since they were handed out.
            task = replace(task, parts=tuple(stretch.parts))
            if not task.parts:
                return Done({}, 0.0)
        result = self.executor.run(task, request.material, partial(self._report, stretch))
        if isinstance(result, Failure):
            if result.status == "timeout" and task.keeps_timeout:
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
        request = job.subject
        with request.storing:
            if parts and (len(job.done) == job.size or job.seconds - request.stored_seconds > WORTH_KEEPING):
                request.stored_seconds = job.seconds
                self.store.save_task(request.task.key, job.done)
        return last


def _timeout_key(task: Task) -> str:
    return digest(task.key, task.time_limit)
