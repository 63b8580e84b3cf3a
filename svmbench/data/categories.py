"""Which spellings mean one category."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache

INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
FULL_STOP = re.compile(r"(?<=\w)\.$")
# `3.0` is the whole number 3, but `3.000` is left alone, since it may mean three thousand.
WHOLE = re.compile(r"(-?\d+)[.,](?!000$)0+")
NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)
AS_SPELT = "svmbench.as_spelt"  # in a frame's `attrs`: columns in which each spelling is a category
REMEMBERED = 10_000  # keys, which every fold and batch asks for again: ten columns of 1,000 categories
TRUTH = {"false": "0", "true": "1"}


@lru_cache(REMEMBERED)
def plain(spelling: str) -> str:
    """A key that ignores case, spacing, width and a final full stop, and is equal for `3` and `3.0`."""
    text = unicodedata.normalize("NFKC", INVISIBLE.sub("", spelling))
    text = " ".join(text.casefold().split()).replace("−", "-")
    text = FULL_STOP.sub("", text)
    return whole[1] if (whole := WHOLE.fullmatch(text)) else text


@lru_cache(REMEMBERED)
def value(spelling: str) -> Decimal | str:
    """A looser key, equal also for `007` and `7`, or `1.10` and `1,1`, as a spreadsheet rewrites them."""
    text = plain(spelling)
    text = TRUTH.get(text, text)
    return Decimal(text.replace(",", ".")) if NUMBER.fullmatch(text) else text


def usual_spellings(counts: Mapping[str, int], key: Callable[[str], object] = plain) -> dict[str, str]:
    """For each spelling, the commonest one with the same key."""
    usual: dict[object, str] = {}
    by_count = sorted(counts, key=lambda spelling: (-counts[spelling], spelling))
    return {spelling: usual.setdefault(key(spelling), spelling) for spelling in by_count}


def merged(counts: Mapping[str, int], key: Callable[[str], object] = plain) -> Counter[str]:
    """The rows of each category, under its commonest spelling."""
    totals: Counter[str] = Counter()
    for spelling, usual in usual_spellings(counts, key).items():
        totals[usual] += counts[spelling]
    return totals


def positions(spellings: Iterable[str], categories: Sequence[str]) -> list[int]:
    """Each spelling's position in `categories`, or -1 if none of them, or several, could be meant.

    The closest match wins, so categories that a model holds apart, such as `007` and `7`, stay apart.
    """
    spellings = list(spellings)
    found = [-1] * len(spellings)
    for key in (str, plain, value):
        if -1 not in found:
            break
        places = defaultdict(list)
        for at, category in enumerate(categories):
            places[key(category)].append(at)
        for at, spelling in enumerate(spellings):
            if found[at] < 0 and len(matches := places[key(spelling)]) == 1:
                found[at] = matches[0]
    return found
