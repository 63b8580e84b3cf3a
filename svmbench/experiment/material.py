"""What a worker needs for a task: the data set with its splits, and how to make the estimator."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.utils import get_tags

from svmbench.config.classes import Importable
from svmbench.data.sample import Sample
from svmbench.estimators.contract import Cell, Split
from svmbench.experiment.levels import Level
from svmbench.search.intake import dense_if_needed, prepares_rows
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps
from svmbench.search.preprocessing import Scale


class Scope(NamedTuple):
    """Which rows a search sees, and how it splits them."""

    outer: int | None = None  # the training rows of this outer split; None for all training rows
    rows: int | None = None  # a subsample of that many of them
    holdouts: bool = False  # split as the hold-out protocol splits, and not into folds
    clean: bool = False  # at a level: use the outer splits, and score their held-out rows without noise


class Folds(NamedTuple):
    rows: np.ndarray | None  # numbers among the training rows; None for all
    splits: list[Split]  # positions among those


@dataclass(frozen=True)
class Material:
    train: Sample  # as it was read, whatever the level
    test: Sample | None
    outer: list[Split]
    searches: dict[Scope, Folds]
    level: Level = field(default_factory=Level)
    orders: dict[int | None, np.ndarray] = field(default_factory=dict)  # each stage's rows, at a level

    def rows(self, outer: int | None) -> np.ndarray | None:
        """The numbers of the rows that a stage trains on; None for all."""
        if not self.level.plain:
            return self.orders[outer][: self.level.train_rows]
        return None if outer is None else self.outer[outer][0]

    def seen(self, outer: int | None, rows: np.ndarray | None = None) -> Sample:
        """Some rows, or all, with the level's noise on those that this stage may train on."""
        sample = self.train
        if self.level.noisy:
            sample = self.level.with_noise(sample, self.orders[outer], outer)
        return sample if rows is None else sample.take(rows)

    def searched(self, scope: Scope) -> tuple[Sample, list[Split]]:
        """A `clean` scope's rows come without noise, since each of its splits has its own."""
        rows, splits = self.searches[scope]
        return (self.train if scope.clean else self.seen(scope.outer, rows)), splits

    def fitted_and_scored(self, outer: int | None) -> tuple[Sample, Sample | None]:
        scored = self.test if outer is None else self.train.take(self.outer[outer][1])
        return self.seen(outer, self.rows(outer)), scored


class Setup(NamedTuple):
    estimator: Importable
    fixed: dict[str, Any]
    cells: list[Cell]  # one, for a fit
    scale: Scale
    objective: Objective

    def build(self, cell: Cell) -> Any:
        return self.estimator.build(self.fixed | cell)

    def stored(self, sample: Sample) -> Sample:
        """The user had no say in whether rows are sparse, so a Pipeline that needs dense ones gets them."""
        estimator = self.build({})
        return replace(sample, X=dense_if_needed(estimator, sample.X)) if prepares_rows(estimator) else sample


def takes_scaled_target(estimator: Any) -> bool:
    """Any regressor does, unless it needs positive targets or transforms them itself."""
    last = Steps.of(estimator).last
    if not is_regressor(estimator) or isinstance(last, TransformedTargetRegressor):
        return False
    return not get_tags(last).target_tags.positive_only
