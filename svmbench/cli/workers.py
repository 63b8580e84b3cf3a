"""What `run` and `tune` share: starting their workers, and stopping them on a signal."""

import atexit
import gc
import signal
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from svmbench.errors import InputError

if TYPE_CHECKING:
    from svmbench.config.schema import Settings
    from svmbench.execution.tasks import Executor

jobs_option = click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 4096),
    help="Tasks at a time.  [default: the cores, as memory allows]",
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask cluster.")


def prepare(local: bool) -> None:
    """Set up signals and garbage collection for the command, and launch the workers' server.

    Call this before the slow imports, so that local workers load their libraries at the same time.
    """
    on_close = click.get_current_context().call_on_close
    # A shell starts a background job with SIGINT ignored. SIGTERM ends a command as Ctrl-C does.
    for number, handler in (
        (signal.SIGINT, signal.default_int_handler),
        (signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT)),
    ):
        on_close(partial(signal.signal, number, signal.signal(number, handler)))
    on_close(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(100_000)  # imports and records make many objects and little garbage
    atexit.register(gc.freeze)  # or a last collection would go through them all

    from svmbench.execution.launch import launcher, on_one_core

    if local and not on_one_core():
        launcher()


def start(
    settings: "Settings", jobs: int | None, scheduler: str | None, tell: Callable[[str], None]
) -> "Executor":
    """The executor is closed when the command ends."""
    from svmbench.execution.machine import budget, default_jobs
    from svmbench.execution.pool import Pool

    on_close = click.get_current_context().call_on_close
    if not scheduler:
        pool = Pool(jobs or default_jobs(), budget(settings.memory), settings.threads)
        on_close(pool.close)
        return pool
    try:
        from svmbench.execution.cluster import Cluster
    except ImportError:
        raise InputError('--scheduler needs Dask. In the checkout, run: pip install ".[cluster]"') from None
    cluster = Cluster(scheduler, jobs, tell)
    on_close(cluster.close)
    cluster.start(settings.memory, settings.threads)
    return cluster
