"""Between the rows and the executor: stored tasks are answered at once, and the rest queue by row."""

import asyncio
import itertools
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from svmbench.execution.tasks import Done, Executor, Task, over_budget
from svmbench.experiment.digests import digest
from svmbench.experiment.material import Material
from svmbench.experiment.progress import Progress
from svmbench.results.store import Store
from svmbench.search.work import Failure

Answer = asyncio.Future[Done | Failure]


class Request(NamedTuple):
    row: int  # earlier rows go first, so that an interrupted run has whole rows to show
    task: Task
    material: Material
    fits: int = 1
    timeout_is_a_result: bool = False


class Dispatcher:
    def __init__(self, executor: Executor, store: Store, progress: Progress) -> None:
        self.executor = executor
        self.store = store
        self.progress = progress
        self.queue: asyncio.PriorityQueue[tuple[int, int, Request, Answer]] = asyncio.PriorityQueue()
        self.arrivals = itertools.count()
        self.threads = ThreadPoolExecutor(executor.capacity)

    def submit(self, request: Request) -> Answer:
        answer = asyncio.get_running_loop().create_future()
        self.queue.put_nowait((request.row, next(self.arrivals), request, answer))
        return answer

    async def serve(self) -> None:
        """Runs until it is cancelled, or until a record cannot be written."""
        try:
            await asyncio.gather(*(self._serve_one() for _ in range(self.executor.capacity)))
        finally:
            self.threads.shutdown(wait=False, cancel_futures=True)

    async def _serve_one(self) -> None:
        while True:
            _, _, request, answer = await self.queue.get()
            result = self._known(request)
            fresh = result is None
            if result is None:
                result = await asyncio.get_running_loop().run_in_executor(self.threads, self._run, request)
            else:
                await asyncio.sleep(0)  # lets Ctrl-C through a long stretch of stored tasks
            self.progress.task_ended(request.row, request.fits, result, fresh)
            if not answer.cancelled():
                answer.set_result(result)

    def _known(self, request: Request) -> Done | Failure | None:
        task = request.task
        if stored := self.store.task(task.key):
            return Done(**stored)
        if request.timeout_is_a_result and (stored := self.store.task(_timeout_key(task))):
            return Failure(**stored)
        return over_budget(task, self.executor.task_budget)

    def _run(self, request: Request) -> Done | Failure:
        result = self.executor.run(request.task, request.material)
        if isinstance(result, Done):
            value = result.value
            if request.task.unstored:
                value = {name: entry for name, entry in value.items() if name != request.task.unstored}
            self.store.save_task(request.task.key, Done(value, result.seconds)._asdict())
        elif result.status == "timeout" and request.timeout_is_a_result:
            self.store.save_task(_timeout_key(request.task), result._asdict())
        return result


def _timeout_key(task: Task) -> str:
    return digest(task.key, task.time_limit)
