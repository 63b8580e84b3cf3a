"""A run with the look-ups that its tables, verdicts and figures share."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from svmbench.config.claims import Published
from svmbench.report.text import AXES, level_text
from svmbench.results.records import DatasetInfo, Outcome, Run
from svmbench.search.metrics import DEFAULT_METRIC, DEFAULT_METRICS

Item = TypeVar("Item")
Key = TypeVar("Key")


class IndexedRun:
    def __init__(self, run: Run) -> None:
        self.config = run.manifest.config
        self.outcomes = run.outcomes
        self.datasets = {info.name: info for info in run.manifest.datasets}
        self.rows: dict[str, dict[str, Outcome]] = {name: {} for name in self.datasets}  # by set, then method
        for outcome in run.outcomes:
            self.rows[outcome.dataset][outcome.method] = outcome
        self.has_levels = any(info.level for info in run.manifest.datasets)
        self.labels = _method_labels(run)
        self.metrics = _chosen_metrics(run)
        # The heading of the method that is tested against each of the others, or "" if there is none.
        control = self.config.get("control") or ""
        self.control: str = (run.manifest.labels | self.labels).get(control, control)

    def methods_on(self, datasets: Collection[str]) -> list[str]:
        return [method for method in self.labels if any(method in self.rows[name] for name in datasets)]

    def family(self, method: str) -> str:
        """The name in methods.py that a config's method stands for. It is empty for a user's own class."""
        return self.config.get("methods", {}).get(method, {}).get("method", "")

    def published(self, measure: str) -> dict[tuple[str, str, str], tuple[float, str]]:
        """Each published figure with its note, by source, method and data set.

        A figure holds for no level with noise, and on no learning curve.
        """
        sets = grouped(self.datasets.values(), base_name)
        return {
            (entry.source, entry.method, info.name): (figure, entry.note)
            for entry in map(Published.model_validate, self.config.get("published") or [])
            for base, figure in getattr(entry, measure).items()
            for info in sets.get(base, ())
            if not is_noisy(info) and "train_rows" not in varied_axes(sets[base])
        }


def _method_labels(run: Run) -> dict[str, str]:
    """The heading of each method that has a row. Methods that share a heading go by their own names."""
    present = {outcome.method for outcome in run.outcomes}
    labels = {method: label for method, label in run.manifest.labels.items() if method in present}
    uses = Counter(labels.values())
    return {method: label if uses[label] == 1 else method for method, label in labels.items()}


def _chosen_metrics(run: Run) -> dict[str, str]:
    """The metric that each data set is judged by. A row that never started has not recorded it."""
    tasks = {info.name: info.task for info in run.manifest.datasets}
    started = [row for row in reversed(run.outcomes) if row.protocol or row.score is not None]
    by_task = DEFAULT_METRICS | {tasks[row.dataset]: row.metric for row in started}
    by_set = {row.dataset: row.metric for row in started}
    return {name: by_set.get(name) or by_task.get(task, DEFAULT_METRIC) for name, task in tasks.items()}


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def base_name(info: DatasetInfo) -> str:
    """The data set's name in the config, which all its levels share."""
    return info.base or info.name


def dataset_label(info: DatasetInfo) -> str:
    return f"{info.base}, {level_text(info.level)}" if info.level else info.name


def is_noisy(info: DatasetInfo) -> bool:
    return any(value for axis, value in info.level.items() if axis != "train_rows")


def varied_axes(datasets: Iterable[DatasetInfo]) -> list[str]:
    """The axes on which some data set has several levels."""
    sets = grouped(datasets, base_name).values()
    return [axis for axis in AXES if any(len({info.level.get(axis) for info in own}) > 1 for own in sets)]
