"""Numbers, ranges and quantities as people write them."""

import re
from fractions import Fraction
from typing import Any

MAX_RANGE = 1000

DECIMAL = r"[-+]?(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][-+]?\d{1,3})?"
POWER = re.compile(rf"({DECIMAL})\s*(?:\^|\*\*)\s*({DECIMAL})")
RATIO = re.compile(rf"({DECIMAL})\s*/\s*({DECIMAL})")
RANGE = re.compile(r"([-+.\d][^a-df-z]*?)\s*\.\.\s*([-+\d][^a-df-z]*?)(?:\s+step\s+(\S+))?")
SLICE = re.compile(rf"({DECIMAL})\s*:\s*({DECIMAL})(?:\s*:\s*({DECIMAL}))?")

SECONDS = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
BYTES = {"KB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def number(text: str) -> int | float | None:
    """The value of `3`, `1e-3`, `2^-5`, `2**-5` or `1/32`; None for any other text."""
    if re.fullmatch(r"[-+]?\d{1,40}", text):
        return int(text)
    try:
        if re.fullmatch(DECIMAL, text):
            return float(Fraction(text))
        if power := POWER.fullmatch(text):
            return _power(Fraction(power[1]), Fraction(power[2]))
        if ratio := RATIO.fullmatch(text):
            return float(Fraction(ratio[1]) / Fraction(ratio[2]))
    except ArithmeticError:
        pass
    return None


def expand(text: str) -> list[int | float] | None:
    """The values of `2^0..2^10`, `2^-5..2^15 step 2` or `0.5..2.5 step 0.5`; None if it is no range."""
    if sliced := SLICE.fullmatch(text):
        step = f" step {sliced[3]}" if sliced[3] else ""
        raise ValueError(
            f"{text} is not a range. For powers of two, write 2^{sliced[1]}..2^{sliced[2]}{step}"
        )
    if not (match := RANGE.fullmatch(text)):
        return None
    first = POWER.fullmatch(match[1])
    last = POWER.fullmatch(match[2])
    if first and last and first[1] == last[1] and None not in (number(match[1]), number(match[2])):
        return [_power(Fraction(first[1]), exponent) for exponent in _steps(first[2], last[2], match[3])]
    whole = all(isinstance(number(part), int) for part in match.groups("1"))
    if not first and not last and (whole or match[3]):
        return [int(value) if whole else float(value) for value in _steps(*match.groups())]
    raise ValueError(
        f"{text} is not a range. Write powers of one base, 2^0..2^10, or steps, 0.5..2.5 step 0.5"
    )


def quantity(value: Any, units: dict[str, int], example: str) -> float:
    """The value of `10m` or `8 GB`, in the units' own terms."""
    match = re.fullmatch(rf"({DECIMAL})\s*([a-z]*)", str(value).lower())
    sizes = {unit.lower(): size for unit, size in units.items()}
    if not match or match[2] not in sizes:
        raise ValueError(f"write a number and a unit ({', '.join(filter(None, units))}), as in {example}")
    return float(match[1]) * sizes[match[2]]


def _power(base: Fraction, exponent: Fraction) -> int | float:
    if base <= 0 or abs(exponent) > 1000:
        raise ArithmeticError
    value = base**exponent
    return int(value) if value == int(value) and value < 2**53 else float(value)


def _steps(first: str, last: str, step: str | None) -> list[Fraction]:
    if not all(re.fullmatch(DECIMAL, part) for part in (first, last, step or "1")):
        raise ValueError("a range's ends and its step must be numbers")
    start = Fraction(first)
    stop = Fraction(last)
    stride = Fraction(step or 1)
    if stride <= 0 or stop < start:
        raise ValueError("a range runs upward, by a positive step")
    count = (stop - start) // stride + 1
    if count > MAX_RANGE:
        raise ValueError(f"this range has {count:,} values; the limit is {MAX_RANGE:,}")
    return [start + stride * index for index in range(count)]
