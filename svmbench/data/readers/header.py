"""Where a table starts, and whether its first row names the columns."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from itertools import islice

from svmbench.data.readers.numerals import is_gap, is_number
from svmbench.data.readers.text import listing
from svmbench.data.readers.text_rows import TextRow, usual_width

MOST_TITLES = 30  # rows above a table; a generous guess


def tidy(cell: str) -> str:
    """The cell with single spaces, and with one encoding of each accented letter."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def loosely(name: str) -> str:
    """A column's name, whatever its case and spacing."""
    return re.sub(r"[\s_-]+", " ", tidy(name).casefold())


def named_header(rows: Iterable[TextRow], names: Collection[str]) -> tuple[int, int]:
    """The position of the first row that holds the most of `names`, and how many it holds."""
    wanted = set(map(loosely, names))
    scores = [(0, False)] * MOST_TITLES
    for at, row in enumerate(islice(rows, MOST_TITLES if wanted else 0)):
        scores[at] = (len(wanted.intersection(map(loosely, row.cells))), len(row.filled) > 1)
        if scores[at] == (len(wanted), True):
            break
    return scores.index(max(scores)), max(scores)[0]


def find_start(head: list[TextRow], header: bool | None, titles: bool) -> tuple[int, bool]:
    """The position of the table's first row, and whether that is a header."""
    width = usual_width([len(row.cells) for row in head if len(row.cells) > 1])
    filled = usual_width([len(row.filled) for row in head[len(head) // 2 :]])

    def is_title(row: TextRow) -> bool:
        cells = row.filled
        misfit = len(row.cells) != width and len(cells) < filled
        padded = len(cells) <= filled / 2 and not row.cells[-1].strip()
        return misfit or padded or (row.cells[0].startswith("#") and len(row.cells) != width)

    start = next((at for at, row in enumerate(head[:MOST_TITLES]) if not (titles and is_title(row))), 0)
    if header is None:
        header = _is_header(head[start], head[start + 1 :])
    if not header:  # a line that was taken for a title may be a damaged first row
        rows = (at for at, row in enumerate(head[:start]) if _is_row(row, head[start]))
        start = next(rows, start)
    return start, header


def _is_row(row: TextRow, model: TextRow) -> bool:
    """Whether a line that looked like a title is a row after all, given a `model` of a row."""
    first, *others = row.filled
    if row.cells[0].startswith("#"):
        return False
    if len(row.cells) == len(model.cells):  # a padded title has a word where rows have a number
        return bool(others) or is_number(first) or is_gap(row.cells[0]) or not is_number(model.cells[0])
    return is_number(first) or len(row.cells) > 2


def _is_header(first: TextRow, rest: list[TextRow]) -> bool:
    """Weigh each cell of the first row against the column under it."""
    over_numbers = []  # the cells that stand over a column of numbers
    recurs = []  # for each column of categories, whether its first cell occurs again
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
    counting = len(numbers) > 1 and _count_up(numbers)  # as the names 0, 1, 2 or a run of years do
    none_recurs = bool(recurs) and not any(recurs)
    enough = len(rest) >= 20  # in fewer rows, a class may well appear only once
    if not rest or (words and not numbers) or (none_recurs and (not numbers or (counting and enough))):
        return True
    if words and not any(recurs) and (counting or words > len(numbers)):
        return True
    doubt = words or (counting and len(numbers) > 2 and not recurs) or (none_recurs and (enough or counting))
    if not doubt and (numbers or (recurs and sum(recurs) >= len(recurs) / 2)):
        return False
    cause = f"cannot tell whether this line ({listing(first.filled, 6)}) is a header or a row. Set `header`"
    raise first.fault(cause)


def _count_up(numbers: list[str]) -> bool:
    return all(cell.isdecimal() and float(cell) == float(numbers[0]) + at for at, cell in enumerate(numbers))
