"""The one way that this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. Full `fastmath` would also assume away infinities.
OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def jit(function: Function) -> Function:
    return numba.njit(cache=True, **OPTIONS)(function)  # type: ignore[return-value]
