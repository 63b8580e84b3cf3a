"""Numbers and missing values as people and spreadsheets write them."""

import re
from decimal import Decimal

MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
NO_NUMBER = {"na", "n/a", "n.a.", "nan", "null", "none", "nil", "missing", "-", "--", "–", "—", "."}
ZERO_PADDED = re.compile(r"0\d+")  # a code, such as 007
TRUTH = {"true": 1.0, "false": 0.0}


def _pattern(point: str, grouping: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?:[{grouping} '’\u00a0\u202f]\d{{3}})+"
    digits = rf"(?:{groups}|\d+)(?:[{point}]\d*)?|[{point}]\d+"
    gap = "[ \u00a0\u202f]?"
    currency = "[$€£¥₹]"
    return re.compile(
        rf"([-+−]?)(?:{currency}{gap})?([-−]?)({digits})([eE][-+]?\d{{1,4}})?(?:{gap}(?:(%)|{currency}))?",
        re.ASCII,
    )


# Until the decimal mark is known, a comma is neither mark nor grouping.
PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", "."), None: _pattern(".", "")}


def parse(cell: str, mark: str | None) -> float | None:
    """The value of `1,234.5`, `$-3`, `(3)`, `12%`, `TRUE` and the like; None if the cell is no number."""
    if cell.endswith("-") or (cell.startswith("(") and cell.endswith(")")):  # accountants' minus signs
        cell = "-" + cell[:-1].removeprefix("(")
    if not (match := PATTERNS[mark].fullmatch(cell)):
        return TRUTH.get(cell.lower())
    sign, late_sign, digits, exponent, percent = match.groups("")
    whole, _, fraction = digits.partition(mark or ".")
    plain = f"{whole if whole.isdigit() else re.sub('[^0-9]', '', whole)}.{fraction}{exponent}"
    value = float(Decimal(plain).scaleb(-2) if percent else plain)
    return -value if late_sign or sign in ("-", "−") else value


def is_number(cell: str) -> bool:
    """Under either decimal mark."""
    return bool(PATTERNS["."].fullmatch(cell)) or any(parse(cell, mark) is not None for mark in ",.")


def is_gap(cell: str) -> bool:
    """Whether the cell, found among numbers, stands for a missing one."""
    return cell in MISSING or cell.lower() in NO_NUMBER


def is_word(cell: str) -> bool:
    return not is_number(cell.strip()) and not is_gap(cell.strip())
