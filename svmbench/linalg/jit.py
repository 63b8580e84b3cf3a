"""The one way that this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from svmbench.linalg.code_cache import CodeCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. Full `fastmath` would also assume away infinities.
# Each caller gets its own copy of what it calls. Otherwise the copy that was loaded first would serve them
# all, and since copies order their sums differently, a result would depend on what the process did before.
OPTIONS: Any = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "forceinline": True,
}
INLINED: Any = OPTIONS | {"_nrt": False}  # with no reference counting


def jit(function: Function) -> Function:
    return _cached(function, OPTIONS)


def in_order(function: Function) -> Function:
    """For sums that must give the same bits however the loops around them are cut."""
    return _cached(function, OPTIONS | {"fastmath": {"contract"}})


def inlined(function: Function) -> Function:
    """For the body of a hot loop. It is compiled, and cached, as part of each caller."""
    return numba.njit(**INLINED)(function)


def _cached(function: Function, options: dict[str, Any]) -> Function:
    dispatcher = numba.njit(**options)(function)
    CodeCache.attach(dispatcher)
    return dispatcher
