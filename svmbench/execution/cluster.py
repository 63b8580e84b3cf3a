"""The same tasks on a Dask cluster. Each Dask worker runs them in a pool of killable processes of its own.

The pool and the data sets are worker plug-ins. The scheduler hands those once to every worker, late ones
too, so a lost worker takes no data with it and no folder need be shared.
"""

import asyncio
import hashlib
import logging
import multiprocessing
import pickle
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, Reschedule, SchedulerPlugin, WorkerPlugin, get_worker

from svmbench.errors import InputError
from svmbench.execution import machine
from svmbench.execution.pool import Pool
from svmbench.execution.tasks import Done, Task
from svmbench.search.agenda import Report
from svmbench.search.work import Failure

CONNECT_SECONDS = 10
LOOK_SECONDS = 1  # between counts of the workers
LEAST_CAPACITY = 64  # tasks in flight, so that workers that join later find work; a judgement


class LostClusterError(InputError, ConnectionError):
    """The scheduler has gone."""


class Cluster:
    def __init__(self, address: str, jobs: int | None, tell: Callable[[str], None]) -> None:
        for logger in ("distributed", "distributed.client", "tornado.application"):
            logging.getLogger(logger).setLevel(logging.CRITICAL)  # a lost cluster gets one message
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self.address = address
        self.tell = tell
        self.name = f"svmbench-{uuid.uuid4().hex}"
        self.capacity = jobs or 0
        self.task_budget = 0
        self.records: list[dict[str, Any]] = []  # of the first workers' machines
        self.sent: set[str] = set()
        self.sending = threading.Lock()
        self.closed = threading.Event()

    def start(self, budget: int | None, threads: int) -> None:
        """Waits for a first worker."""
        threading.Thread(target=self._watch_workers, daemon=True).start()
        with self._connected():
            self.client.register_plugin(Janitor(self.client.id, self.name), name=self.name)
            self.client.register_plugin(PoolPlugin(_installed_code(), budget, threads), name=self.name)
            while not (nodes := self.client.run(_describe, self.name)):
                self.closed.wait(LOOK_SECONDS)
            self.capacity = self.capacity or max(2 * sum(self.client.nthreads().values()), LEAST_CAPACITY)
        self.task_budget = min(task_budget for task_budget, _ in nodes.values())
        self.records = [record for _, record in nodes.values()]

    def run(self, task: Task, data: Any, report: Report | None = None) -> Done | Failure:
        with self._connected():
            with self.sending:
                if task.data not in self.sent:
                    self.client.register_plugin(Holder(data), name=f"{self.name} {task.data}")
                    self.sent.add(task.data)
            try:
                # As bytes, which Dask neither looks into nor hashes.
                return self.client.submit(_run, self.name, pickle.dumps(task), pure=False).result()
            except KilledWorker:
                return Failure("every Dask worker that took the task died")

    def has_room(self, tasks: Sequence[Task]) -> bool:
        return False

    def release(self, data: str) -> None:
        if data in self.sent:
            self.sent.remove(data)
            with self._connected():
                self.client.unregister_worker_plugin(f"{self.name} {data}")

    def machine(self) -> dict[str, Any]:
        processors = ", ".join(sorted({record["processor"] for record in self.records}))
        return self.records[0] | {"processor": processors, "dask_workers": len(self.records)}

    def close(self) -> None:
        self.closed.set()
        with suppress(OSError, CancelledError):  # the scheduler may have gone
            self.client.close(timeout=1)

    def _watch_workers(self) -> None:
        """A batch queue may bring workers hours later, so the run waits, and says so."""
        had_workers = True
        with suppress(LostClusterError), self._connected():
            while not self.closed.is_set():
                has_workers = bool(self.client.nthreads())
                if had_workers and not has_workers:
                    self.tell("Waiting for a Dask worker to join. Ctrl-C stops, and keeps finished tasks.")
                elif has_workers and not had_workers:
                    self.tell("A Dask worker has joined.")
                had_workers = has_workers
                self.closed.wait(LOOK_SECONDS)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """A client that has lost its scheduler raises errors of many classes, down to plain Exception."""
        try:
            yield
        except Exception as error:
            if self.client.status != "running" or isinstance(error, CancelledError | OSError | RuntimeError):
                raise LostClusterError(f"the Dask cluster at {self.address} was lost") from error
            raise


class PoolPlugin(WorkerPlugin):
    def __init__(self, code: str, budget: int | None, threads: int) -> None:
        self.code = code
        self.budget = budget
        self.threads = threads

    def setup(self, worker: Any) -> None:
        self.same_code = self.code == _installed_code()
        budget = machine.budget(self.budget)
        if not self.budget and (limit := worker.memory_manager.memory_limit):
            budget = min(budget, int(0.8 * limit))
        # Dask's nanny marks its worker as a daemon, and multiprocessing lets no daemon start processes.
        multiprocessing.current_process().daemon = False
        self.pool = Pool(worker.state.nthreads, budget, self.threads)

    def teardown(self, worker: Any) -> None:
        self.pool.close()


class Holder(WorkerPlugin):
    def __init__(self, data: Any) -> None:
        self.data = data


class Janitor(SchedulerPlugin):
    """When the client goes, however it goes, its tasks stop and its data leave the cluster."""

    def __init__(self, client: str, prefix: str) -> None:
        self.client = client
        self.prefix = prefix

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            self.cleaning = asyncio.create_task(self._clean(scheduler))

    async def _clean(self, scheduler: Any) -> None:
        for name in [name for name in scheduler.worker_plugins if name.startswith(self.prefix)]:
            await scheduler.unregister_worker_plugin(None, name)
        scheduler.remove_plugin(self.prefix)


def _run(name: str, pickled: bytes) -> Done | Failure:
    plugins: dict[str, Any] = get_worker().plugins
    task: Task = pickle.loads(pickled)
    if not plugins[name].same_code:
        return Failure("the Dask worker has another version of svmbench than the client")
    pool: Pool = plugins[name].pool
    for key in {key for worker in pool.idle for key in worker.holds if f"{name} {key}" not in plugins}:
        pool.release(key)
    with suppress(CancelledError):
        return pool.run(task, plugins[f"{name} {task.data}"].data)
    raise Reschedule  # this worker is leaving


def _describe(name: str, dask_worker: Any) -> tuple[int, dict[str, Any]]:
    return dask_worker.plugins[name].pool.task_budget, machine.record()


def _installed_code() -> str:
    """A task is stored under a digest of the client's code, so that must be the code that runs."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
