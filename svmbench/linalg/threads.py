"""Work that is shared between as many threads as BLAS is allowed, so that one setting governs both.

The work is cut in ways that change no sum, so results do not depend on the number of threads.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, reduce
from math import inf
from operator import add
from typing import Any

from threadpoolctl import ThreadpoolController

WORTH_A_THREAD = 200_000  # multiplications, which take a few times as long as waking a thread does

_sharing = ContextVar("sharing", default=False)  # work that is already shared is not shared again
_lock = threading.Lock()
# Each BLAS library's own thread count, once for each caller that holds it at 1.
_borrowed: list[list[int]] = []
_lenders: list[Callable[[], int]] = []


@contextmanager
def borrowing(count: Callable[[], int]) -> Iterator[None]:
    """Let shared work use as many threads as `count` gives at the time, even where BLAS has fewer."""
    _lenders.append(count)
    try:
        yield
    finally:
        _lenders.remove(count)


def in_slices(work: Callable[[slice], Any], count: int, cost: float) -> None:
    """Call `work` on slices that cover range(count)."""
    threads = min(_threads(cost), count)
    if threads > 1:
        _share(work, even_slices(count, threads), threads)
    elif count:
        work(slice(0, count))


def in_threads(work: Callable[[Any], Any], items: Iterable[Any], cost: float, most: float = inf) -> list[Any]:
    """`work` of each item, from whichever thread is free. It must release the GIL to gain."""
    threads = int(min(_threads(cost), most))
    return _share(work, items, threads) if threads > 1 else list(map(work, items))


def sum_of_parts(work: Callable[[slice], Any], count: int, parts: float, cost: float) -> Any:
    """The sum of `work` over slices of range(count). The threads choose neither the cuts nor the order."""
    return reduce(add, in_threads(work, even_slices(count, parts), cost))


def even_slices(count: int, parts: float) -> list[slice]:
    size = max(-(-count // max(int(parts), 1)), 1)
    return [slice(at, min(at + size, count)) for at in range(0, count, size)]


def _share(work: Callable[[Any], Any], items: Iterable[Any], threads: int) -> list[Any]:
    waiting = enumerate(items)
    turn = threading.Lock()
    results: dict[int, Any] = {}
    ended = False

    def drain() -> None:
        _sharing.set(True)
        while not ended:
            with turn:
                number, item = next(waiting, (-1, None))
            if number < 0:
                return
            results[number] = work(item)

    with blas_on_one_thread():
        others = [_pool(os.getpid()).submit(copy_context().run, drain) for _ in range(threads - 1)]
        try:
            copy_context().run(drain)
        finally:
            ended = True  # after Ctrl-C, the others take no further item
        for other in others:
            if not other.cancel():
                other.result()
    return [results[number] for number in range(len(results))]


@contextmanager
def blas_on_one_thread() -> Iterator[None]:
    """BLAS's own threads would compete with ours for the cores, and their number changes its rounding."""
    with _lock:
        _borrowed.append(_allowed())
        _allow([1] * len(_borrowed[0]))
    try:
        yield
    finally:
        with _lock:
            counts = _borrowed.pop()
            if not _borrowed:
                _allow(counts)


def _allowed() -> list[int]:
    return _borrowed[0] if _borrowed else [library.num_threads for library in _blas().lib_controllers]


def _allow(counts: list[int]) -> None:
    for library, count in zip(_blas().lib_controllers, counts, strict=True):
        library.set_num_threads(count)


def _threads(cost: float) -> int:
    if cost < 2 * WORTH_A_THREAD or _sharing.get():
        return 1
    with _lock:
        allowed = min(_allowed() or [_threads_without_blas()])
    return int(min(cost // WORTH_A_THREAD, max([allowed, *(count() for count in _lenders)])))


@cache
def _threads_without_blas() -> int:
    """Where threadpoolctl sees no BLAS, as with Apple's Accelerate: the cores, or what the user allows."""
    from loky import cpu_count  # it knows of CPU affinity and of a container's quota

    asked = [os.environ.get(name, "") for name in ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS")]
    return min([cpu_count(), *(int(text) for text in asked if text.isdecimal() and int(text))])


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (compiled code calls SciPy's BLAS, which is found only once loaded)

    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count())
