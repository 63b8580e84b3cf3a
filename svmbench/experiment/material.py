"""What a worker needs for a task: the data set with its splits, and how to make the estimator."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from svmbench.config.classes import Importable
from svmbench.data.sample import Sample
from svmbench.estimators.contract import Cell, Split
from svmbench.search.intake import dense_if_needed, prepares_rows
from svmbench.search.preprocessing import Scale


class Scope(NamedTuple):
    """Which rows a search sees, and how it splits them."""

    outer: int | None = None  # the training rows of this outer split; None for all training rows
    rows: int | None = None  # a subsample of that many of them
    holdouts: bool = False  # split as the hold-out protocol splits, and not into folds


class Folds(NamedTuple):
    rows: np.ndarray | None  # numbers among the training rows; None for all
    splits: list[Split]  # positions among those


@dataclass(frozen=True)
class Material:
    train: Sample
    test: Sample | None
    outer: list[Split]
    searches: dict[Scope, Folds]

    def searched(self, scope: Scope) -> tuple[Sample, list[Split]]:
        rows, splits = self.searches[scope]
        return (self.train if rows is None else self.train.take(rows)), splits

    def fitted_and_scored(self, outer: int | None) -> tuple[Sample, Sample | None]:
        if outer is None:
            return self.train, self.test
        return self.train.take(self.outer[outer][0]), self.train.take(self.outer[outer][1])


class Setup(NamedTuple):
    estimator: Importable
    fixed: dict[str, Any]
    cells: list[Cell]  # one, for a fit
    scale: Scale

    def build(self, cell: Cell) -> Any:
        return self.estimator.build(self.fixed | cell)

    def stored(self, sample: Sample) -> Sample:
        """Our reader chose sparse or dense rows, so a Pipeline that takes only dense ones gets those."""
        estimator = self.build({})
        return replace(sample, X=dense_if_needed(estimator, sample.X)) if prepares_rows(estimator) else sample
