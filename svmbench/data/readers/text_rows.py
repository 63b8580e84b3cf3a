"""A table's text, row by row: for its first rows, its doubtful lines and the line of an error."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from svmbench.data.readers.document import Document
from svmbench.data.readers.numerals import is_number
from svmbench.data.readers.options import SEPARATORS
from svmbench.data.readers.text import fault, line_at
from svmbench.errors import InputError

SAMPLE = 200  # rows that the separator is judged on; a round number, far more than any run of titles
TABS = re.compile(rb"\t[\t ]*")


class TextRow(NamedTuple):
    document: Document
    start: int  # its offset in the document's content
    end: int
    cells: list[str]

    @property
    def line(self) -> int:
        return line_at(self.document.content, self.start)

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def used(self) -> int:
        """The number of cells, less any empty ones at the end."""
        return next(at for at in range(len(self.cells), 0, -1) if self.cells[at - 1].strip())

    def fault(self, cause: str) -> InputError:
        return fault(self.document.path, self.line, cause)


def text_rows(document: Document, separator: str, start: int) -> Iterator[TextRow]:
    """The rows from the offset `start` on, less the empty ones and the `# comments`."""
    stream = io.BytesIO(document.content)
    stream.seek(start)
    lines: list[str] = []  # those of the current row. A quoted cell may span several

    def feed() -> Iterator[str]:
        nonlocal start
        for line in map(bytes.decode, stream):
            if separator == " ":
                line = line.replace("\t", " ").strip(" \n") + "\n"
            if lines or not line.startswith("#") or separator in line:
                lines.append(line)
                yield line
            else:
                start = stream.tell()

    try:
        for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True):
            # A stray quote swallows the rows after it. The strict reader tells that from a real long cell.
            if len(lines) > 1 or (cells and cells[-1].endswith("\n")):
                next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
            if any(map(str.strip, cells)):
                yield TextRow(document, start, stream.tell(), cells)
            start = stream.tell()
            lines.clear()
    except csv.Error:
        cause = f"a quote is not closed, or a cell has over {csv.field_size_limit():,} characters"
        raise fault(document.path, line_at(document.content, start), cause) from None


def trial_rows(document: Document, separator: str, start: int) -> Iterator[TextRow]:
    """The first rows under a separator that may be wrong. They end early at a quote that it leaves open."""
    with suppress(InputError):
        yield from islice(text_rows(document, separator, start), SAMPLE)


def usual_width(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def find_separator(document: Document, start: int) -> str:
    """The separator that cuts the most rows into the same number of cells."""
    trials = {each: list(trial_rows(document, each, start)) for each in SEPARATORS.values()}
    scores = {}
    for separator, rows in trials.items():
        widths = [len(row.cells) for row in rows if len(row.cells) > 1]
        if (score := widths.count(usual_width(widths))) > 0.1 * len(rows):
            scores[separator] = score
    rivals = [other for other in scores if other != "," and scores[other] >= scores.get(",", 0)]
    if any(_commas_are_in_numbers(trials[other]) for other in rivals):
        scores.pop(",", None)
    if any(scores[other] > len(trials[other]) / 2 for other in scores if other != " "):
        scores.pop(" ", None)  # spaces are common inside cells
    best = [separator for separator, score in scores.items() if score == max(scores.values())] or [","]
    if "\t" in best or len(best) == 1:
        return "\t" if "\t" in best else best[0]
    raise trials[best[0]][0].fault(
        f"both {best[0]!r} and {best[1]!r} could separate the cells. Set `separator`"
    )


def _commas_are_in_numbers(rows: list[TextRow]) -> bool:
    """Judged on the later half of the rows, which holds no titles."""
    cells = [cell.strip() for row in rows[len(rows) // 2 :] for cell in row.cells if "," in cell]
    return bool(cells) and all(map(is_number, cells))


def without_doubled_tabs(content: bytes) -> bytes:
    """Make each run of tabs one, if rows differ in their number of tabs and agree in their filled cells."""

    def rows() -> Iterator[bytes]:
        return (line for line in io.BytesIO(content) if b"\t" in line.strip() and not line.startswith(b"#"))

    filled = (len(TABS.findall(row.strip())) for row in rows())
    first = next(filled, 0)
    if (
        (b"\t\t" in content or re.search(rb"\t +\t|\n\t", content[:100_000]))
        and all(count == first for count in filled)
        and len({row.rstrip().count(b"\t") for row in rows()}) > 1
    ):
        return b"".join(TABS.sub(b"\t", line.strip()) + b"\n" for line in io.BytesIO(content))
    return content
