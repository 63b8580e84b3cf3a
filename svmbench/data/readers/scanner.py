"""One compiled pass over the bytes of LIBSVM text."""

import numpy as np

from svmbench.linalg.jit import jit

TAB, NEWLINE, SPACE, HASH, PLUS, MINUS, POINT, ZERO, NINE, COLON, E = b"\t\n #+-.09:e"
QID = np.frombuffer(b"qid:", np.uint8)  # starts a query's id, which is skipped
POWERS_OF_TEN = np.array([float(10**n) for n in range(23)])  # 10^22 is the last that a double holds exactly
MAX_INDEX = 2**64 - 1
SATURATED = 10**18  # the largest power of ten in a signed 64-bit integer


@jit
def scan(
    text: np.ndarray,
    indptr: np.ndarray,
    lines: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    hard: np.ndarray,
) -> tuple[int, int, int, int]:
    """Fill the arrays from `text`, which ends in a newline.

    `labels` gets each row's label, possibly empty, and a newline. A value with too many digits, or too large
    an exponent, to be rounded correctly here is left NaN, and its text goes to `hard` for NumPy to convert.
    Returns the rows, the bytes used of `labels` and of `hard`, and the offset of a bad token or -1.
    """
    at = 0
    rows = 0
    count = 0
    line = 0
    label_bytes = 0
    hard_bytes = 0
    while at < len(text):
        line += 1
        tokens = 0
        while True:
            while text[at] == SPACE or text[at] == TAB:
                at += 1
            if text[at] == NEWLINE or text[at] == HASH:
                break
            tokens += 1
            start = at
            index, fits, at = _index(text, at)
            if at > start and text[at] == COLON:
                first = at + 1
                value, at = _number(text, first)
                if at == first or not fits or text[at] not in (SPACE, NEWLINE, TAB, HASH):
                    return rows, label_bytes, hard_bytes, start
                if np.isnan(value):
                    hard_bytes = _copy_line(text, first, at, hard, hard_bytes)
                indices[count] = index
                values[count] = value
                count += 1
                continue
            has_colon = False
            while text[at] != SPACE and text[at] != TAB and text[at] != NEWLINE:
                has_colon |= text[at] == COLON
                at += 1
            if tokens == 1 and not has_colon:
                label_bytes = _copy_line(text, start, at, labels, label_bytes) - 1
            elif at - start <= len(QID) or not np.array_equal(text[start : start + len(QID)], QID):
                return rows, label_bytes, hard_bytes, start
        while text[at] != NEWLINE:
            at += 1
        at += 1
        if tokens:
            labels[label_bytes] = NEWLINE
            label_bytes += 1
            lines[rows] = line
            rows += 1
            indptr[rows] = count
    return rows, label_bytes, hard_bytes, -1


@jit
def _index(text: np.ndarray, at: int) -> tuple[np.uint64, bool, int]:
    """The whole number at `at`, whether it fits in 64 bits, and its end."""
    ten = np.uint64(10)
    index = np.uint64(0)
    fits = True
    while ZERO <= text[at] <= NINE:
        digit = np.uint64(text[at] - ZERO)
        if index >= np.uint64(SATURATED):
            fits &= bool(index <= (np.uint64(MAX_INDEX) - digit) // ten)
        index = index * ten + digit
        at += 1
    return index, fits, at


@jit
def _digits(text: np.ndarray, at: int, total: int) -> tuple[int, int]:
    """Append the digits at `at` to `total`, which stops growing at SATURATED."""
    while ZERO <= text[at] <= NINE:
        total = total * 10 + (text[at] - ZERO) if total < SATURATED // 10 else SATURATED
        at += 1
    return total, at


@jit
def _number(text: np.ndarray, start: int) -> tuple[float, int]:
    """The decimal number at `start` and its end, which is `start` if there is none."""
    first = start + (text[start] == PLUS or text[start] == MINUS)
    mantissa, at = _digits(text, first, 0)
    whole = at - first
    exponent = 0
    if text[at] == POINT:
        point = at + 1
        mantissa, at = _digits(text, point, mantissa)
        exponent = point - at
    if whole == 0 and exponent == 0:
        return 0.0, start
    if text[at] | 32 == E:
        sign = at + 1
        first = sign + (text[sign] == PLUS or text[sign] == MINUS)
        power, at = _digits(text, first, 0)
        if at == first:
            return 0.0, start
        exponent += -power if text[sign] == MINUS else power
    if mantissa > 2**53 or abs(exponent) >= len(POWERS_OF_TEN):
        return np.nan, at
    # Both operands are exact, so the one rounding is the correct one (Clinger 1990).
    value = mantissa * POWERS_OF_TEN[exponent] if exponent >= 0 else mantissa / POWERS_OF_TEN[-exponent]
    return -value if text[start] == MINUS else value, at


@jit
def _copy_line(text: np.ndarray, start: int, end: int, out: np.ndarray, used: int) -> int:
    for at in range(start, end):
        out[used] = text[at]
        used += 1
    out[used] = NEWLINE
    return used + 1
