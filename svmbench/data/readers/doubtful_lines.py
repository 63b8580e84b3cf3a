"""A quick look at a table's bytes, for the few lines that pandas could misread."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

NEWLINE, QUOTE, SPACE = b'\n" '
PIECE = 2**18  # bytes at a time; a round number that stays in the processor's cache
OPENING = np.arange(1, 13)[:, None]  # where a line's first bytes are, from the line feed before it
FIRST_WINS = 0.5 ** OPENING.ravel()  # each weight is more than all the later ones together


def doubtful_lines(
    content: bytes, start: int, separator: str, width: int, header: Sequence[str]
) -> Iterator[int]:
    """The offsets of the lines from `start` on that are not plainly one row of `width` cells.

    A line is also doubtful if it has no letter or digit, or starts as a comment or as the `header` does.
    """
    words = r"\W+".join(re.findall(r"\w+", " ".join(header), re.ASCII)[:4]) or r"\n"
    no_data = re.compile(rf"\n(?=[^\w\n]*+(?:\n|{words})|#[^\n{re.escape(separator)}]*+\n)".encode())
    # A line is data if a letter or digit comes before any sign that it may not be.
    signs = np.array([bytes([byte]).isalnum() for byte in range(256)], np.int8)
    signs[list(b"\n#" + words[:1].encode())] = -1
    while start < len(content):
        end = content.find(b"\n", start + PIECE) + 1 or len(content)
        piece = content[start - 1 : end]  # a line feed comes before each of its lines, and after each
        text = np.frombuffer(piece, np.uint8)
        feeds = np.flatnonzero(text == NEWLINE)
        doubtful = set(_misfits(piece, feeds, ord(separator), width).tolist())
        openings = signs[text.take(feeds[:-1] + OPENING, mode="clip")]
        if (FIRST_WINS @ openings).min() <= 0:  # only for speed: the search takes as long as all the rest
            doubtful.update(found.start() for found in no_data.finditer(piece))
        yield from sorted(start + at for at in doubtful)
        start = end


def _misfits(piece: bytes, feeds: np.ndarray, separator: int, width: int) -> np.ndarray:
    """The line feeds before the lines that have another number of cells, or a quote that is out of place."""
    text = np.frombuffer(piece, np.uint8)
    before_cell = text == separator
    before_cell[feeds] = True
    misquoted = np.zeros(len(feeds) - 1, bool)
    if QUOTE in piece:
        quotes = text == QUOTE
        quoted = np.bitwise_xor.accumulate(quotes.view(np.uint8)).view(bool)  # twice as quick on bytes
        # A quote opens a cell only at its start, or after one space. A doubled quote seems to open it again.
        may_open = before_cell | quotes
        may_open[1:] |= before_cell[:-1] & (text[1:] == SPACE)
        stray = (quotes & quoted)[1:] & ~may_open[:-1]
        misquoted = quoted[feeds[:-1]] | quoted[feeds[1:]]
        misquoted[np.searchsorted(feeds, np.flatnonzero(stray), side="right") - 1] = True
        before_cell &= ~quoted
    if separator == SPACE:  # a run of spaces is one separator
        before_cell[:-1] &= ~before_cell[1:]
    counts = np.add.reduceat(before_cell, feeds, dtype=np.int32)[:-1]
    last = feeds[1:] - 1
    while separator != SPACE and (padded := (counts > width) & (text[last] == separator)).any():
        counts -= padded  # empty cells may follow the last one
        last -= padded
    return feeds[:-1][(counts != width) | misquoted]
