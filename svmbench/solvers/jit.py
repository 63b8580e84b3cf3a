"""The one way that this package compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. Full `fastmath` would also assume away infinities.
OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
IN_ORDER: Any = {"fastmath": {"contract"}}
INLINED: Any = OPTIONS | {"forceinline": True, "_nrt": False}  # with no reference counting


def jit(function: Function) -> Function:
    return numba.njit(cache=True, **OPTIONS)(function)


def in_order(function: Function) -> Function:
    """For sums that must give the same bits however the loops around them are cut."""
    return numba.njit(cache=True, **OPTIONS | IN_ORDER)(function)


def inlined(function: Function) -> Function:
    """For the body of a hot loop. It is compiled, and cached, as part of each caller."""
    return numba.njit(**INLINED)(function)


def inlined_in_order(function: Function) -> Function:
    return numba.njit(**INLINED | IN_ORDER)(function)


def _drop_stale_code() -> None:
    """Numba's cache watches a function's own file alone, so it misses edits to what that function calls."""
    folder = Path(__file__).parent
    edited = max(source.stat().st_mtime for source in folder.glob("*.py"))
    for index in folder.glob("__pycache__/*.nbi"):
        with suppress(OSError):
            if index.stat().st_mtime < edited:
                index.unlink()


_drop_stale_code()
