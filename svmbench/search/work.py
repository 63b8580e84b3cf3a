"""What a strategy asks for, and the two answers that it can get."""

from typing import NamedTuple, TypedDict

from svmbench.estimators.contract import Cell


class Block(NamedTuple):
    """Cells that differ only in the estimator's `path` parameters, in ascending order."""

    cells: list[Cell]
    capped: bool  # whether a hard cell may stop before it has converged
    folds: tuple[int, ...] | None = None  # score only these of the search's splits
    train_rows: int | None = None  # fit on about this many of a split's training rows; all held out count


class BlockScores(TypedDict):
    """Plain JSON. Each entry is indexed [cell][split]."""

    score: list[list[float | None]]  # None where the metric is undefined on that split
    gap: list[list[float | None]]
    converged: list[list[bool]]


class Failure(NamedTuple):
    """Why some work has no result."""

    cause: str
    status: str = "failed"  # or timeout, or skipped
