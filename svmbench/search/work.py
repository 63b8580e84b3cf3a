"""What a strategy asks for, and the two answers that it can get."""

from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeVar

from svmbench.estimators.contract import Cell


class Block(NamedTuple):
    """Cells that differ only in the estimator's `path` parameters, in ascending order."""

    cells: list[Cell]
    capped: bool  # whether a hard cell may stop before it has converged
    folds: tuple[int, ...] | None = None  # score only these of the search's splits
    train_rows: int | None = None  # fit on about this many of a split's training rows, and score as usual
    slices: int = 0  # also score each split's held-out rows in this many slices

    def asked(self, splits: int) -> Sequence[int]:
        """Its folds, in a search with that many splits."""
        return range(splits) if self.folds is None else self.folds


# One cell on one split, as plain JSON: its score, its gap, whether it converged, and its score on each slice.
# A score is None where the metric is undefined.
SplitScore = tuple[float | None, float | None, bool, list[float | None]]
FoldScores = list[SplitScore]  # by cell
BlockScores = list[Sequence[SplitScore]]  # by cell, and then by split


def joined(folds: Sequence[FoldScores]) -> BlockScores:
    return list(zip(*folds, strict=True))


class Failure(NamedTuple):
    """Why some work has no result."""

    cause: str
    status: str = "failed"  # or timeout, or skipped


OUT_OF_TIME = Failure("the time ran out", "timeout")  # no fault of the work that was stopped

Result = TypeVar("Result")
# A strategy, or a part of one. It yields blocks, is sent their answers, and in the end returns its result.
Asking = Generator[list[Block], Sequence[BlockScores | Failure], Result]
