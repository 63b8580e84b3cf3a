"""The one way that this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from svmbench.linalg.code_cache import CodeCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. Full `fastmath` would also assume away infinities.
OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
IN_ORDER: Any = {"fastmath": {"contract"}}
INLINED: Any = OPTIONS | {"forceinline": True, "_nrt": False}  # with no reference counting


def jit(function: Function) -> Function:
    return _cached(function, OPTIONS)


def in_order(function: Function) -> Function:
    """For sums that must give the same bits however the loops around them are cut."""
    return _cached(function, OPTIONS | IN_ORDER)


def inlined(function: Function) -> Function:
    """For the body of a hot loop. It is compiled, and cached, as part of each caller."""
    return numba.njit(**INLINED)(function)


def inlined_in_order(function: Function) -> Function:
    return numba.njit(**INLINED | IN_ORDER)(function)


def _cached(function: Function, options: dict[str, Any]) -> Function:
    dispatcher = numba.njit(**options)(function)
    CodeCache.attach(dispatcher)
    return dispatcher
