"""Which data sets may be averaged, ranked and tested together: those at one level, judged by one metric."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from svmbench.report.index import IndexedRun, grouped, varied_axes
from svmbench.report.scores import direction, in_target_units, score_of
from svmbench.report.text import AXES, level_text
from svmbench.results.records import DatasetInfo


class Cohort(NamedTuple):
    metric: str
    level: dict[str, int | float]
    datasets: list[DatasetInfo]

    @property
    def counted(self) -> list[str]:
        return [info.name for info in self.datasets if info.statistics]

    def titled(self, title: str) -> str:
        """The title and the level. A noise of 0 is named only if a set that counts has that axis."""
        infos = [info for info in self.datasets if info.statistics] or self.datasets
        used = {axis for info in infos for axis in info.level}
        level = {axis: value for axis, value in self.level.items() if value or axis in used}
        return ", ".join(filter(None, (title, level_text(level))))


def _by_level(metric: str, datasets: list[DatasetInfo]) -> list[Cohort]:
    """A set with no noise is at noise 0. A number of rows that no set varies is a cap, and not a level."""
    noises = [axis for axis in AXES if axis != "train_rows" and any(axis in i.level for i in datasets)]
    axes = [*noises, *varied_axes(datasets)]

    def level_of(info: DatasetInfo) -> tuple[tuple[str, int | float], ...]:
        values = dict.fromkeys(noises, 0) | info.level
        return tuple((axis, values[axis]) for axis in axes if axis in values)

    return [Cohort(metric, dict(level), infos) for level, infos in grouped(datasets, level_of).items()]


def cohorts(run: IndexedRun) -> dict[str, list[Cohort]]:
    """Each metric that chose parameters, and its levels."""
    by_metric = grouped(run.datasets.values(), lambda info: run.metrics[info.name])
    return {metric: _by_level(metric, datasets) for metric, datasets in by_metric.items()}


class Block(NamedTuple):
    """Scores in one metric, with data sets down and the methods' headings across."""

    metric: str
    scores: pd.DataFrame

    @property
    def merits(self) -> pd.DataFrame:
        """Higher is better."""
        return direction(self.metric) * self.scores

    @property
    def mean_ranks(self) -> pd.Series:
        return self.merits.rank(axis="columns", ascending=False).mean()

    @property
    def means(self) -> pd.Series | None:
        return None if in_target_units(self.metric) else self.scores.mean()

    def leads(self, first: str, second: str) -> np.ndarray:
        """By how much the first is better on each set. Errors in a target's units lead by their ratio."""
        leads = self.merits[first] - self.merits[second]
        if in_target_units(self.metric):
            # This orders the sets as the logarithm of the ratio does, and also allows an error of zero.
            leads = (leads / (self.scores[first] + self.scores[second])).fillna(0)
        return leads.round(9).to_numpy()

    def record(self, first: str, second: str) -> list[int]:
        """The first's wins, ties and losses."""
        signs = np.sign(self.merits[first] - self.merits[second])
        return [int((signs == sign).sum()) for sign in (1, 0, -1)]


def score_frame(run: IndexedRun, datasets: Collection[str], metric: str) -> pd.DataFrame:
    """Data sets down and the methods' headings across, with holes where a method has no score."""
    scores: dict[str, dict[str, float]] = {}
    for name in datasets:
        for method, outcome in run.rows[name].items():
            if (score := score_of(outcome, metric)) is not None:
                # Rounded, so that equal counts of right answers tie however they were summed.
                scores.setdefault(name, {})[run.labels[method]] = float(f"{score:.11g}")
    frame = pd.DataFrame.from_dict(scores, orient="index")
    return frame[[label for label in run.labels.values() if label in frame]]
