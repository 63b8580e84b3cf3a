"""What `SweepSearchCV` has measured, for its strategies and as the `cv_results_` of `GridSearchCV`."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection._search import _yield_masked_array_for_each_param

from svmbench.estimators.contract import Cell, Split
from svmbench.search.scorers import SINGLE
from svmbench.search.validation import Measured, Scores
from svmbench.search.work import Block, BlockScores, joined


class Entry(NamedTuple):
    """A cell on the most rows that it reached."""

    rows: int  # that each fit took, about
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
        return list(dict.fromkeys(name for measured in self.measured for name in measured.test))

    @property
    def measured(self) -> list[Measured]:
        return [measured for entry in self.entries.values() for measured in entry.folds.values()]

    def record(self, block: Block, folds: list[list[Measured]]) -> BlockScores:
        """Keep a block's folds, and give them as a strategy reads them."""
        rows = block.train_rows or self.whole
        for cell, measured in zip(block.cells, zip(*folds, strict=True), strict=True):
            if rows >= self[cell].rows:
                numbered = zip(block.asked(self.n_splits), measured, strict=True)
                self.entries[identity(cell)] = Entry(rows, dict(numbered))
        scores = joined([[self._for_strategy(cell) for cell in cells] for cells in folds])
        for at, measured in enumerate(zip(*folds, strict=True)):
            if any(each.error and self._lead(each.test) is None for each in measured):
                scores["score"][at] = [None] * len(folds)  # a strategy would go by the other folds
        return scores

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
        rows = np.array([entry.rows * any(each.test for each in entry.folds.values()) for entry in entries])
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
        gaps = column(lambda each: np.nan if each.gap is None else each.gap)
        converged = column(lambda each: each.converged) != 0
        return table | {
            "train_rows": rows,
            "max_gap": np.fmax.reduce(gaps, axis=1),
            "converged": converged.all(axis=1) & scored.any(axis=1),
        }

    def _lead(self, scores: Scores) -> float | None:
        name = self.leading or next(iter(scores), SINGLE)
        score = scores.get(name, scores.get(SINGLE, self.error_score))
        return score if np.isfinite(score) else None

    def _for_strategy(
        self, measured: Measured
    ) -> tuple[float | None, float | None, bool, list[float | None]]:
        in_slices = [self._lead(scores) if scores else None for scores in measured.slices or [measured.test]]
        return self._lead(measured.test), measured.gap, measured.converged, in_slices


def identity(cell: Cell) -> tuple:
    """A value may be neither hashable nor comparable, but the grid keeps it alive."""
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
