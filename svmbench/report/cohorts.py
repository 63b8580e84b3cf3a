"""Which data sets may be averaged, ranked and tested together: those at one level, judged by one metric."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from svmbench.report.crosstab import method_labels
from svmbench.report.scores import chosen_metrics, direction, in_target_units, score_of
from svmbench.report.text import AXES, level_text
from svmbench.results.records import DatasetInfo, Run


class Cohort(NamedTuple):
    metric: str
    level: dict[str, int | float]
    datasets: list[DatasetInfo]

    @property
    def counted(self) -> list[str]:
        return [info.name for info in self.datasets if info.statistics]

    def titled(self, title: str) -> str:
        """A noise of 0 goes unsaid unless a set that counts has that axis."""
        infos = [info for info in self.datasets if info.statistics] or self.datasets
        used = {axis for info in infos for axis in info.level}
        level = {axis: value for axis, value in self.level.items() if value or axis in used}
        return ", ".join(filter(None, (title, level_text(level))))


def by_base(datasets: Iterable[DatasetInfo]) -> dict[str, list[DatasetInfo]]:
    """Each of the config's data sets, with its levels."""
    bases: dict[str, list[DatasetInfo]] = {}
    for info in datasets:
        bases.setdefault(info.base or info.name, []).append(info)
    return bases


def varied_axes(datasets: Iterable[DatasetInfo]) -> list[str]:
    """The axes on which some data set has several levels."""
    sets = by_base(datasets).values()
    return [axis for axis in AXES if any(len({info.level.get(axis) for info in own}) > 1 for own in sets)]


def _by_level(metric: str, datasets: list[DatasetInfo]) -> list[Cohort]:
    """A set with no noise is at noise 0. A number of rows that no set varies is a cap, and not a level."""
    noises = [axis for axis in AXES if axis != "train_rows" and any(axis in i.level for i in datasets)]
    axes = [*noises, *varied_axes(datasets)]
    found: dict[tuple[object, ...], Cohort] = {}
    for info in datasets:
        values = dict.fromkeys(noises, 0) | info.level
        level = {axis: values[axis] for axis in axes if axis in values}
        found.setdefault(tuple(level.items()), Cohort(metric, level, [])).datasets.append(info)
    return list(found.values())


def cohorts(run: Run) -> dict[str, list[Cohort]]:
    """Each metric that chose parameters, and its levels."""
    metrics = chosen_metrics(run)
    return {
        metric: _by_level(metric, [info for info in run.manifest.datasets if metrics[info.name] == metric])
        for metric in dict.fromkeys(metrics.values())
    }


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


def score_frame(run: Run, cohort: Cohort, metric: str) -> pd.DataFrame:
    """The scores of the sets that count, with holes where a method has none."""
    labels = method_labels(run)
    counted = set(cohort.counted)
    scores: dict[str, dict[str, float]] = {}
    for outcome in run.outcomes:
        if outcome.dataset in counted and (score := score_of(outcome, metric)) is not None:
            # Rounded, so that equal counts of right answers tie however they were summed.
            scores.setdefault(outcome.dataset, {})[labels[outcome.method]] = float(f"{score:.11g}")
    frame = pd.DataFrame.from_dict(scores, orient="index")
    return frame[[label for label in labels.values() if label in frame]]


def control_label(run: Run) -> str | None:
    """The heading of the method that is tested against each of the others."""
    control = run.manifest.config.get("control")
    return (run.manifest.labels | method_labels(run)).get(control, control) if control else None
