"""exp for compiled loops. Unlike a call to the C library's, it vectorises."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload

from svmbench.linalg.jit import INLINED

# By bits: the type, the Taylor terms that reach its precision on ±ln 2 / 2, and the exponent below which the
# result is zero, so that no product of it is a slow denormal.
PRECISIONS: dict[int, tuple[Any, int, int]] = {32: (np.float32, 7, -60), 64: (np.float64, 12, -600)}


def decay(x: Any) -> Any:
    """exp(min(x, 0)) in x's own precision, in compiled code."""
    raise TypeError("for compiled code only")


@intrinsic
def _power_of_two(_: Any, exponent: Any) -> Any:
    """2 to a whole float, by writing the exponent's bits."""
    mantissa, bias = (23, 127) if exponent.bitwidth == 32 else (52, 1023)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = ir.IntType(exponent.bitwidth)
        biased = builder.add(builder.fptosi(arguments[0], ir.IntType(32)), ir.IntType(32)(bias))
        return builder.bitcast(builder.shl(builder.zext(biased, bits), bits(mantissa)), arguments[0].type)

    return exponent(exponent), build


@overload(decay, jit_options=INLINED, strict=False)
def _decay(x: Any) -> Any:
    kind, terms, lowest = PRECISIONS[x.bitwidth]
    series = tuple(kind(1 / math.factorial(k)) for k in range(terms, -1, -1))
    zero, floor, log_two, inverse = map(kind, (0, lowest, math.log(2), 1 / math.log(2)))

    def compiled(x: Any) -> Any:
        clipped = max(min(x, zero), floor)
        whole = np.rint(clipped * inverse)
        rest = clipped - whole * log_two
        value = zero
        for coefficient in series:
            value = value * rest + coefficient
        return value * _power_of_two(whole) if x > floor else zero  # type: ignore[call-arg]

    return compiled
