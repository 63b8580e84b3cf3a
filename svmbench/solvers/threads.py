"""Work on separate slices of an array, shared between as many threads as BLAS is allowed.

So one setting governs both, and no result depends on it.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

WORTH_A_THREAD = 100_000  # multiplications


def in_slices(work: Callable[[slice], Any], count: int, cost: float) -> None:
    """Call `work` on slices that cover range(count). It must release the GIL to gain."""
    threads = min(int(cost // WORTH_A_THREAD), _allowed()) if cost >= 2 * WORTH_A_THREAD else 1
    size = -(-count // threads)
    others = [_pool(os.getpid()).submit(work, slice(at, at + size)) for at in range(size, count, size or 1)]
    work(slice(0, size))
    for other in others:
        other.result()


def _allowed() -> int:
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count())
