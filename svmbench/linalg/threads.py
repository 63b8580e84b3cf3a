"""Work on separate slices of an array, shared between as many threads as BLAS is allowed.

So one setting governs both, and no result depends on it.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

WORTH_A_THREAD = 100_000  # multiplications

_sharing = ContextVar("sharing", default=False)  # work that is already shared is not shared again


def in_slices(work: Callable[[slice], Any], count: int, cost: float) -> None:
    """Call `work` on slices that cover range(count)."""
    size = -(-count // _threads(cost))
    in_threads(work, [slice(at, at + size) for at in range(0, count, size or 1)], cost)


def in_threads(work: Callable[[Any], Any], items: Sequence[Any], cost: float) -> None:
    """Call `work` on each item, from whichever thread is free. It must release the GIL to gain."""
    helpers = min(_threads(cost), len(items)) - 1 if len(items) > 1 else 0
    waiting = iter(items)

    def drain() -> None:
        if helpers:
            _sharing.set(True)
        for item in waiting:
            work(item)

    others = [_pool(os.getpid()).submit(copy_context().run, drain) for _ in range(helpers)]
    copy_context().run(drain)
    for other in others:
        if not other.cancel():
            other.result()


def _threads(cost: float) -> int:
    if cost < 2 * WORTH_A_THREAD or _sharing.get():
        return 1
    allowed = [library.num_threads for library in _blas().lib_controllers] or [_threads_without_blas()]
    return min(int(cost // WORTH_A_THREAD), *allowed)


@cache
def _threads_without_blas() -> int:
    """Where threadpoolctl sees no BLAS, as with Apple's Accelerate: the cores, or what the user allows."""
    from loky import cpu_count  # it knows of CPU affinity and of a container's quota

    asked = [os.environ.get(name, "") for name in ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS")]
    return min([cpu_count(), *(int(text) for text in asked if text.isdecimal() and int(text))])


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count())
