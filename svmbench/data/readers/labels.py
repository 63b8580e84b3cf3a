"""From labels as they are spelt to classes, or to numbers."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

import numpy as np

from svmbench.data import categories
from svmbench.data.readers import numerals
from svmbench.data.readers.text import fault, listing, quote
from svmbench.errors import InputError

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
SEVERAL = re.compile(r"[+-]?\d+(,[+-]?\d+)+")
INFINITE = re.compile(r"[-+−]?(inf|infinity|∞)", re.IGNORECASE)
# With more distinct labels than this, many that occur once suggest that they are no classes. A judgement.
MANY = 20


@dataclass(frozen=True)
class Labels:
    """A file's labels, as they are spelt."""

    path: Path
    spellings: list[str]  # distinct; "" where a row has no label
    codes: np.ndarray  # each row's position in `spellings`
    line_of: Callable[[int], int]  # a row's line in the file
    decimal: str | None = None

    def classes(self, positive: str | None = None, hint: str = "") -> tuple[str, ...]:
        """Numbers in order of value, then words in alphabetical order, each in its commonest spelling."""
        self._refuse_malformed()
        counts = dict(zip(self.spellings, np.bincount(self.codes).tolist(), strict=True))
        sizes = categories.merged(counts, self._meaning)
        names = {self._meaning(name): name for name in sizes}
        self._refuse_unless_classes(names, sizes, hint)
        order = sorted(names, key=lambda m: (1, m.casefold(), m) if isinstance(m, str) else (0, m))
        if positive is not None:
            if len(order) != 2 or self._meaning(positive) not in names:
                found = listing([names[meaning] for meaning in order])
                raise InputError(f"{self.path}: `positive` must be one of two classes; the file has {found}")
            order.sort(key=lambda meaning: meaning == self._meaning(positive))
        return tuple(names[meaning] for meaning in order)

    def positions(self, classes: Sequence[str]) -> np.ndarray:
        """Each row's position in `classes`."""
        self._refuse_malformed()
        known = {self._meaning(name): at for at, name in enumerate(classes)}
        found = [known.get(self._meaning(spelling), -1) for spelling in self.spellings]
        for at, alike in enumerate(categories.positions(self.spellings, classes)):
            # Labels decide the score, so they are matched more strictly than categories: `hi.` is not `hi`.
            if found[at] < 0 and self.spellings[at].endswith(".") == classes[alike].endswith("."):
                found[at] = alike
        if -1 in found:
            stranger = self.spellings[found.index(-1)]
            raise self.fault(
                stranger,
                f"the label {quote(stranger)} is not a training class. "
                f"This file has {listing(sorted(self.spellings))}; training had {listing(classes)}",
            )
        return np.array(found)[self.codes]

    @cached_property
    def parsed(self) -> np.ndarray:
        """The number that each spelling stands for, or NaN."""
        return np.array([numerals.parse(spelling, self.decimal) for spelling in self.spellings], float)

    def numbers(self, hint: str = "") -> np.ndarray:
        """Each row's target in a regression. `hint` follows the refusal of a word."""
        for at in np.flatnonzero(~np.isfinite(self.parsed)):
            spelling = self.spellings[at]
            if numerals.is_gap(spelling):
                raise self.fault(
                    spelling, "this row's target value is missing. Fill it in, or remove the row"
                )
            if np.isinf(self.parsed[at]) or INFINITE.fullmatch(spelling):
                raise self.fault(spelling, f"the target {quote(spelling)} is infinite")
            if numerals.is_number(spelling):
                hint = f" with the decimal mark {self.decimal or '.'!r}"
            raise self.fault(spelling, f"the target {quote(spelling)} is not a number{hint}")
        return self.parsed[self.codes]

    def values(self, classes: Sequence[str]) -> dict[str, bool | int | float]:
        """Each class as a truth value, an integer or a float, if all are of that type."""
        if {name.lower() for name in classes} == {"false", "true"}:
            return {name: name.lower() == "true" for name in classes}
        numbers = {name: meaning for name in classes if isinstance(meaning := self._meaning(name), Decimal)}
        if len(numbers) < len(classes):
            return {}
        whole = all(name.lstrip("+-−").isdecimal() for name in classes)
        return {name: int(number) if whole else float(number) for name, number in numbers.items()}

    def _meaning(self, spelling: str) -> Decimal | str:
        """`1`, `+1` and `1.0` are one class."""
        plain = spelling.replace(self.decimal or ".", ".").replace("−", "-")
        return Decimal(plain) if NUMBER.fullmatch(plain) else unicodedata.normalize("NFC", spelling)

    def fault(self, spelling: str, cause: str) -> InputError:
        row = int(np.argmax(self.codes == self.spellings.index(spelling)))
        return fault(self.path, self.line_of(row), cause)

    def _refuse_malformed(self) -> None:
        for spelling in self.spellings:
            if spelling.lower() in ("", "?", "nan"):
                raise self.fault(spelling, "this row has no label")
            if SEVERAL.fullmatch(spelling) and isinstance(self._meaning(spelling), str):
                raise self.fault(spelling, f"multi-label rows ({quote(spelling)}) are not supported")

    def _refuse_unless_classes(self, names: dict, sizes: dict, hint: str) -> None:
        first = self.spellings[0]
        if len(names) == 1:
            cause = f"the target is constant: only one class, {quote(first)}, and a classifier needs two"
            raise self.fault(first, f"{cause}. To find rows unlike these, set `task` to novelty{hint}")
        words = [meaning for meaning in names if isinstance(meaning, str)]
        lone = sum(size == 1 for size in sizes.values())
        fractions = [s for s in self.spellings if isinstance(m := self._meaning(s), Decimal) and m != int(m)]
        scattered = len(names) > MANY and lone > len(names) / 4
        if scattered or (fractions and len(names) > 2 and lone):
            kind = "an id or free text" if len(words) > len(names) / 2 else "a continuous target"
            raise self.fault(
                (fractions or [first])[0],
                f"the labels take {len(names):,} values in {len(self.codes):,} rows "
                f"({listing(self.spellings, 3)}): this is {kind}, not a set of classes{hint}",
            )
        folded: dict[str, str] = {}
        for name in names.values():
            # The classes of a set of letters may well be `a` and `A`.
            key = categories.plain(name) if len(name) > 1 else unicodedata.normalize("NFKC", name)
            if (alike := folded.setdefault(key, name)) != name:
                raise self.fault(
                    name,
                    f"the labels {quote(name)} and {quote(alike)} differ only in case or form. "
                    "Spell them alike if they are one class, or further apart if they are two",
                )
