"""Where a table starts, and whether its first row names the columns."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from svmbench.data.readers.numerals import is_gap, is_number
from svmbench.data.readers.records import Record, usual_width
from svmbench.data.readers.text import fault, listing

MOST_TITLES = 30


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def loosely(name: str) -> str:
    """A column's name, whatever its case and spacing."""
    return re.sub(r"[\s_-]+", " ", tidy(name).casefold())


def named_header(head: list[Record], names: Collection[str]) -> tuple[int, int]:
    """The first record that holds the most of `names`, and how many it holds."""
    wanted = set(map(loosely, names))
    scores = [
        (len(wanted.intersection(map(loosely, record.cells))), len(_filled(record)) > 1)
        for record in head[:MOST_TITLES]
    ]
    return (scores.index(max(scores)), max(scores)[0]) if scores else (0, 0)


def find_start(path: Path, head: list[Record], header: bool | None, titles: bool) -> tuple[int, bool]:
    """The position of the table's first record, and whether that is a header."""
    width = usual_width([len(record.cells) for record in head if len(record.cells) > 1])
    filled = usual_width([len(_filled(record)) for record in head[len(head) // 2 :]])

    def is_title(record: Record) -> bool:
        cells = _filled(record)
        misfit = len(record.cells) != width and len(cells) < filled
        padded = len(cells) <= filled / 2 and not record.cells[-1].strip()
        return misfit or padded or (record.text.startswith("#") and len(record.cells) != width)

    start = next((at for at, record in enumerate(head[:MOST_TITLES]) if not (titles and is_title(record))), 0)
    if header is None:
        header = _is_header(path, head[start], head[start + 1 :])
    if not header:  # then a short record with a number in it is a damaged row
        rows = (at for at, record in enumerate(head[:start]) if _is_row(record, head[start]))
        start = next(rows, start)
    return start, header


def _is_row(record: Record, row: Record) -> bool:
    first, *others = _filled(record)
    if record.text.startswith("#"):
        return False
    if len(record.cells) == len(row.cells):  # a padded title has a word where rows have a number
        return bool(others) or is_number(first) or is_gap(record.cells[0]) or not is_number(row.cells[0])
    return is_number(first) or len(record.cells) > 2


def _filled(record: Record) -> list[str]:
    return [cell.strip() for cell in record.cells if cell.strip()]


def _is_header(path: Path, first: Record, rest: list[Record]) -> bool:
    """Weigh each cell of the first record against the column under it."""
    over_numbers, recurs = [], []
    for at, top in enumerate(map(str.strip, first.cells)):
        column = [cell for row in rest if at < len(row.cells) and not is_gap(cell := row.cells[at].strip())]
        if is_gap(top) or not column:
            continue
        if sum(map(is_number, column[:21])) > len(column[:21]) / 2:
            over_numbers.append(top)
        elif len(set(column)) <= len(column) / 2 or top in column:
            recurs.append(top in column)
    numbers = [top for top in over_numbers if is_number(top)]
    words = len(over_numbers) - len(numbers)
    counting = (
        len(numbers) > 1 and all(map(str.isdecimal, numbers)) and _count_up(numbers)
    )  # 0, 1, 2 or years
    strangers = bool(recurs) and not any(recurs)
    if not rest or (words and not numbers):
        return True
    enough = len(rest) >= 20  # in fewer rows, a class may well appear only once
    if strangers and (not numbers or (counting and enough)):
        return True
    if words and not any(recurs) and (counting or words > len(numbers)):
        return True
    doubt = words or (counting and len(numbers) > 2 and not recurs) or (strangers and (enough or counting))
    if not doubt and (numbers or (recurs and sum(recurs) >= len(recurs) / 2)):
        return False
    raise fault(
        path,
        first.line,
        f"cannot tell whether this line ({listing(_filled(first), 6)}) is a header or a row. Set `header`",
    )


def _count_up(numbers: list[str]) -> bool:
    return all(float(cell) == float(numbers[0]) + step for step, cell in enumerate(numbers))
