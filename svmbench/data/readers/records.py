"""A table's text as records of cells, and which separator makes it so."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from svmbench.data.readers.numerals import is_number
from svmbench.data.readers.options import SEPARATORS
from svmbench.data.readers.text import fault
from svmbench.errors import InputError

SAMPLE = 200  # records that the separator is judged on
TABS = re.compile(r"\t[\t ]*")


class Record(NamedTuple):
    line: int
    text: str
    cells: list[str]


def records(path: Path, lines: list[str], separator: str, skip: int) -> Iterator[Record]:
    """The records after `skip` lines, less the empty ones and the `# comments`."""
    kept: list[str] = []
    at = skip

    def feed() -> Iterator[str]:
        nonlocal at
        while at < len(lines):
            line = lines[at].replace("\t", " ").strip() if separator == " " else lines[at]
            at += 1
            if kept or not (line.startswith("#") and separator not in line):
                kept.append(line + "\n")
                yield kept[-1]

    try:
        for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True):
            if len(kept) > 1 or (cells and cells[-1].endswith("\n")):  # a stray quote swallows whole rows
                next(csv.reader(kept, delimiter=separator, skipinitialspace=True, strict=True))
            if any(map(str.strip, cells)):
                yield Record(at - len(kept) + 1, "".join(kept), cells)
            kept.clear()
    except csv.Error:
        cause = f"a quote is not closed, or a cell has over {csv.field_size_limit():,} characters"
        raise fault(path, at - len(kept) + 1, cause) from None


def first_records(path: Path, lines: list[str], separator: str, skip: int) -> list[Record]:
    """A trial of `separator`, which ends where it makes nonsense of the quotes."""
    found = []
    with suppress(InputError):
        for record in islice(records(path, lines, separator, skip), SAMPLE):
            found.append(record)
    return found


def usual_width(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def find_separator(path: Path, lines: list[str], skip: int) -> str:
    """The separator that cuts the most records into the same number of cells."""
    trials = {separator: first_records(path, lines, separator, skip) for separator in SEPARATORS.values()}
    scores = {}
    for separator, found in trials.items():
        widths = [len(record.cells) for record in found]
        width = usual_width([width for width in widths if width > 1])
        if width and widths.count(width) > 0.1 * len(widths):
            scores[separator] = widths.count(width)
    rivals = [other for other in scores if other != "," and scores[other] >= scores.get(",", 0)]
    if any(_commas_are_in_numbers(trials[other]) for other in rivals):
        scores.pop(",", None)
    if any(scores[other] > len(trials[other]) / 2 for other in scores if other != " "):
        scores.pop(" ", None)  # spaces are common inside cells
    best = [separator for separator, score in scores.items() if score == max(scores.values())]
    if "\t" in best or len(best) < 2:
        return "\t" if "\t" in best else best[0] if best else ","
    raise fault(
        path,
        trials[best[0]][0].line,
        f"both {best[0]!r} and {best[1]!r} could separate the cells. Set `separator`",
    )


def _commas_are_in_numbers(found: list[Record]) -> bool:
    rows = found[len(found) // 2 :]  # well clear of titles
    cells = [cell.strip() for record in rows for cell in record.cells if "," in cell]
    return bool(cells) and all(map(is_number, cells))


def without_doubled_tabs(lines: list[str]) -> list[str]:
    """Tabs only line the cells up if rows differ in their tabs, and all have as many filled cells."""
    rows = [line for line in lines if "\t" in line.strip() and not line.startswith("#")]
    if len({row.rstrip().count("\t") for row in rows}) < 2:
        return lines
    if len({len(TABS.findall(row.strip())) for row in rows}) > 1:
        return lines
    return [TABS.sub("\t", line.strip()) for line in lines]


def declared_separator(lines: list[str]) -> str | None:
    """Excel's `sep=;` on the first line."""
    return match[1] if (match := re.fullmatch(r'"?sep=([,;|\t ])"?', lines[0], re.IGNORECASE)) else None
