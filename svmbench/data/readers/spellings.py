"""A table's categories: spelt one way in training, and still known in a later file."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from svmbench.data import categories
from svmbench.data.readers.document import Categories
from svmbench.data.readers.text import listing, quote
from svmbench.errors import InputError

# Both are judgements: fewer rows may be typos or chance, and a smaller share changes few predictions.
MANY_ROWS = 20
NOTABLE_SHARE = 0.1


def unified(
    name: str, cells: np.ndarray, advice: str, key: Callable[[str], object] = categories.plain
) -> tuple[np.ndarray, list[str]]:
    """The cells in their commonest spellings, and a note if the file may have meant some to differ."""
    counts = _counts(cells)
    usual = categories.usual_spellings(counts, key)
    changed = [spelling for spelling in usual if usual[spelling] != spelling]
    if not changed:
        return cells, []
    many = min(MANY_ROWS, max(2, NOTABLE_SHARE * len(cells)))
    pairs = [
        f"{quote(usual[other])} ({counts[usual[other]]:,} rows) and {quote(other)} ({counts[other]:,})"
        for other in changed
        if counts[other] >= many
    ]
    note = (
        f"column {quote(name)}: read as one category: {'; '.join(pairs[:3])}"
        f"{f'; and {len(pairs) - 3:,} more' if pairs[3:] else ''}. If they differ, {advice}"
    )
    return np.array([usual.get(cell, cell) for cell in cells], object), [note] if pairs else []


def remarks(path: Path, X: pd.DataFrame, known: Categories) -> list[str]:
    """Notes on a later file's empty columns, and on each column in which many rows have a new category.

    The file is refused if all the categories of a column are new.
    """
    suspects = X.loc[:, X.iloc[0].isna()]
    empty = suspects.columns[suspects.isna().all()].tolist() if len(X) >= MANY_ROWS else []
    notes = [f"{path}: all {len(X):,} rows lack a value in column {listing(empty)}"] if empty else []
    for name, names in known.items():
        counts = _counts(X[name])
        names = [category for category in names if category]
        new = [cell for cell, at in zip(counts, categories.positions(counts, names), strict=True) if at < 0]
        rows = sum(counts[cell] for cell in new)
        if not names or rows < NOTABLE_SHARE * len(X):
            continue
        where = f"{path}: column {quote(name)}"
        examples = f"This file has {listing(new, 4)}; training had {listing(names, 4)}"
        if rows == counts.total() >= MANY_ROWS:
            raise InputError(
                f"{where}: none of its {rows:,} values is a category from training. {examples}. "
                "Spell them as in training, or train without the column (`drop`)"
            )
        share = f"{rows:,} of {len(X):,} rows"
        notes.append(f"{where}: {share} have a new category, which is ignored. {examples}")
    return notes


def _counts(cells: np.ndarray | pd.Series) -> Counter[str]:
    return Counter(pd.Series(cells).value_counts(sort=False).to_dict())
