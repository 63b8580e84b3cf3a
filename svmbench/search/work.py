"""What a strategy asks for, and the two answers that it can get."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from svmbench.estimators.contract import Cell


class Block(NamedTuple):
    """Cells that differ only in the estimator's `path` parameters, in ascending order."""

    cells: list[Cell]
    capped: bool  # whether a hard cell may stop before it has converged
    folds: tuple[int, ...] | None = None  # score only these of the search's splits
    train_rows: int | None = None  # fit on about this many of a split's training rows; all held out count
    slices: int = 0  # also score each split's held-out rows in this many slices

    def asked(self, splits: int) -> Sequence[int]:
        """Its folds, in a search with that many splits."""
        return range(splits) if self.folds is None else self.folds


class BlockScores(TypedDict):
    """Plain JSON. Each entry is indexed [cell][split]."""

    score: list[list[float | None]]  # None where the metric is undefined on that split
    gap: list[list[float | None]]
    converged: list[list[bool]]
    slices: list[list[list[float | None]]]  # with a last index for the slice


FoldScores = list[tuple[float | None, float | None, bool, list[float | None]]]  # those four, for each cell


def joined(folds: Sequence[FoldScores]) -> BlockScores:
    cells = list(zip(*folds, strict=True))
    score, gap, converged, slices = ([[fold[entry] for fold in cell] for cell in cells] for entry in range(4))
    return BlockScores(score=score, gap=gap, converged=converged, slices=slices)


class Failure(NamedTuple):
    """Why some work has no result."""

    cause: str
    status: str = "failed"  # or timeout, or skipped


OUT_OF_TIME = Failure("the time ran out", "timeout")  # no fault of the work that was stopped
