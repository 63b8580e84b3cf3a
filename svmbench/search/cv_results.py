"""What `SweepSearchCV` has measured, for its strategies and as the `cv_results_` of `GridSearchCV`."""

import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection._search import _yield_masked_array_for_each_param

from svmbench.errors import InputError
from svmbench.estimators.contract import Cell, Split
from svmbench.search.scorers import SINGLE, Scores
from svmbench.search.validation import Measured
from svmbench.search.work import Block, BlockScores, SplitScore


class Entry(NamedTuple):
    """A cell on the most rows that it reached."""

    rows: int  # about how many each fit took
    folds: dict[int, Measured]


class Ledger:
    def __init__(self, splits: Sequence[Split], error_score: float, leading: str | None) -> None:
        self.n_splits = len(splits)
        self.whole = round(np.mean([len(train) for train, _ in splits]))
        self.error_score = error_score
        self.leading = leading  # the name of the score that steers; by default the first
        self.entries: dict[tuple, Entry] = {}

    def __getitem__(self, cell: Cell) -> Entry:
        return self.entries.get(identity(cell), Entry(0, {}))

    @property
    def names(self) -> list[str]:
        measured = (each for entry in self.entries.values() for each in entry.folds.values())
        return list(dict.fromkeys(name for each in measured for name in each.test))

    def record(self, block: Block, folds: list[list[Measured]]) -> BlockScores:
        """Keep a block's folds, and give them as a strategy reads them."""
        rows = block.train_rows or self.whole
        by_cell = list(zip(*folds, strict=True))
        for cell, measured in zip(block.cells, by_cell, strict=True):
            if rows >= self[cell].rows:
                numbered = zip(block.asked(self.n_splits), measured, strict=True)
                self.entries[identity(cell)] = Entry(rows, dict(numbered))
        return list(map(self._for_strategy, by_cell))

    def table(self, cells: list[Cell], scores_train: bool) -> dict[str, Any]:
        entries = [self[cell] for cell in cells]
        scored = np.array([[k in entry.folds for k in range(self.n_splits)] for entry in entries])

        def column(read: Any) -> np.ndarray:
            values = np.full(scored.shape, np.nan)
            values[scored] = [read(entry.folds[k]) for entry in entries for k in sorted(entry.folds)]
            return values

        table = _summary("fit_time", column(lambda each: each.fit_time), scored)
        table |= _summary("score_time", column(lambda each: each.score_time), scored)
        table |= _yield_masked_array_for_each_param(cells)
        table["params"] = cells
        failed = column(lambda each: each.error is not None) == 1
        for name in self.names:
            for part in ("test", "train")[: 1 + scores_train]:
                values = column(lambda each: getattr(each, part).get(name, self.error_score))  # noqa: B023
                table |= {f"split{k}_{part}_{name}": split for k, split in enumerate(values.T)}
                # A split on which the metric has no value for any cell, as with one class, tells none apart.
                counted = scored & (failed | ~np.isnan(values).all(axis=0))
                table |= _summary(f"{part}_{name}", values, counted)
                if part == "test":
                    table[f"rank_test_{name}"] = _ranks(table[f"mean_test_{name}"], entries)
        rows = [entry.rows * any(each.test for each in entry.folds.values()) for entry in entries]
        table["train_rows"] = np.array(rows)
        table["max_gap"] = np.fmax.reduce(column(lambda each: each.gap), axis=1)  # None becomes NaN
        table["converged"] = (column(lambda each: each.converged) != 0).all(axis=1) & scored.any(axis=1)
        return table

    def report_failures(self, table: dict[str, Any]) -> None:
        """Warn of the cells that failed, or raise if no cell has a score."""
        cells = (entry.folds.values() for entry in self.entries.values())
        errors = ([each.error for each in measured if each.error] for measured in cells)
        failed = [causes[0] for causes in errors if causes]
        if all(np.isnan(table[f"mean_test_{name}"]).all() for name in self.names):
            raise InputError(f"no cell has a score: {failed[0] if failed else 'the metric is undefined'}")
        if failed:
            message = f"incomplete grid: {len(failed)} of {len(table['params'])} cells failed ({failed[0]})"
            warnings.warn(message, FitFailedWarning, stacklevel=3)

    def _lead(self, scores: Scores) -> float | None:
        name = self.leading or next(iter(scores), SINGLE)
        score = scores.get(name, scores.get(SINGLE, self.error_score))
        return score if np.isfinite(score) else None

    def _for_strategy(self, measured: Sequence[Measured]) -> Sequence[SplitScore]:
        """A cell that failed on any split gets no score at all, or a strategy would go by its others."""
        if any(each.error and self._lead(each.test) is None for each in measured):
            return [(None, None, False, [])]
        splits = []
        for each in measured:
            in_slices = [self._lead(scores) if scores else None for scores in each.slices or [each.test]]
            splits.append((self._lead(each.test), each.gap, each.converged, in_slices))
        return splits


def identity(cell: Cell) -> tuple:
    """A key for a cell. A value that may not be hashable goes by its `id`, since the grid keeps it alive."""
    return tuple(
        (name, type(value), value if isinstance(value, Real | str) else id(value))
        for name, value in sorted(cell.items())
    )


def _summary(name: str, values: np.ndarray, counted: np.ndarray) -> dict[str, Any]:
    with np.errstate(invalid="ignore"):
        means = values.sum(axis=1, where=counted) / counted.sum(axis=1)
        squares = ((values - means[:, None]) ** 2).sum(axis=1, where=counted)
        return {f"mean_{name}": means, f"std_{name}": np.sqrt(squares / counted.sum(axis=1))}


def _ranks(means: np.ndarray, entries: list[Entry]) -> np.ndarray:
    """By the rows that a cell reached, and then by its mean. Means that differ only by rounding tie."""
    rounded = np.array([float(f"{mean:.11e}") for mean in means])
    by_mean = rankdata(np.nan_to_num(-rounded, nan=np.inf), "min")
    rows = np.where(np.isnan(means), 0, [entry.rows for entry in entries])
    return rankdata(by_mean - rows * len(means), "min").astype(np.int32)
