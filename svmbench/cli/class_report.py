"""How a model fares on each class: precision, recall and the confusion matrix."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from tabulate import tabulate

from svmbench.data.readers.text import quote

MATRIX_CLASSES = 30  # a larger matrix is wider than a terminal
NAMED_WIDTH = 70  # labels head the matrix's columns if together they are no longer


def render(
    classes: Sequence[str], y: np.ndarray, predictions: np.ndarray, weights: np.ndarray | None = None
) -> str:
    """Precision and recall are weighted as the score is. The counts are of rows."""
    names = [quote(name) for name in classes]
    size = len(names)
    counts = sparse.csr_array((np.ones(len(y), dtype=int), (y, predictions)), shape=(size, size))
    weights = np.ones(len(y)) if weights is None else weights
    right = np.bincount(y, weights * (y == predictions), size)
    table = {
        "class": names,
        "rows": [f"{rows:,}" for rows in counts.sum(axis=1)],
        "precision %": _percentages(right, np.bincount(predictions, weights, size)),
        "recall %": _percentages(right, np.bincount(y, weights, size)),
    }
    align = ["left", "right", "right", "right"]
    if size > MATRIX_CLASSES:
        table["most often taken for"] = [_commonest_error(counts, label, names) for label in range(size)]
        return tabulate(table, "keys", disable_numparse=True, colalign=[*align, "left"])
    by_class = tabulate(table, "keys", disable_numparse=True, colalign=align)
    return f"{by_class}\n\n{_matrix(counts.toarray(), names)}"


def _percentages(parts: np.ndarray, wholes: np.ndarray) -> list[str]:
    return [f"{100 * part / whole:.2f}" if whole else "-" for part, whole in zip(parts, wholes, strict=True)]


def _commonest_error(counts: sparse.csr_array, label: int, names: list[str]) -> str:
    errors = counts[[label]].toarray()[0]
    errors[label] = 0
    return f"{names[errors.argmax()]} ({errors.max():,})" if errors.any() else ""


def _matrix(counts: np.ndarray, names: list[str]) -> str:
    headings = names
    if sum(map(len, names)) > NAMED_WIDTH:
        headings = [str(number) for number in range(1, len(names) + 1)]
        names = [f"{number:>2} {name}" for number, name in zip(headings, names, strict=True)]
    # Laid out here, since tabulate's padding would take 26 classes to over 150 characters.
    lines = [["", *headings], *([name, *map(str, row)] for name, row in zip(names, counts, strict=True))]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    rows = [" ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines]
    return "\n".join(["Confusion matrix, with true classes down and predictions across:", *rows])
