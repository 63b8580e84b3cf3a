"""From a YAML file to a validated experiment. Every refusal names the file and the line."""

from pathlib import Path

from svmbench.config import document
from svmbench.config.axes import AXES, read_axes
from svmbench.config.datasets import read_datasets, spelled
from svmbench.config.document import Node, check_keys, take, unknown
from svmbench.config.rows import MethodEntry
from svmbench.config.schema import DatasetEntry, Design, Experiment, Row, Settings
from svmbench.errors import InputError
from svmbench.search.metrics import DEFAULT_METRICS, Metric, check_metric


def load_experiment(file: Path) -> Experiment:
    root = document.read(file)
    keys = root.entries("a config")
    check_keys(keys, [*Settings.model_fields, *AXES, "task", "datasets", "methods"])
    for key in ("datasets", "methods"):
        if key not in keys or not keys[key].content:
            raise keys.get(key, root).refusal(f"a config needs `{key}`, with at least one entry")
    dataset_nodes = keys.pop("datasets").items()
    method_nodes = _by_name(keys.pop("methods"))
    defaults = take(keys, [*AXES, "task"]) | {key: keys[key] for key in Design.model_fields if key in keys}
    read_axes(defaults)  # to check them even if every data set has its own
    settings = root.holding({"name": Node(file, 1, file.stem, file.stem)} | keys).validated(Settings)

    datasets, suites = read_datasets(dataset_nodes, defaults)
    settings = settings.model_copy(update={"metric": _metric(settings.metric, keys, datasets)})
    methods = [MethodEntry(name, node) for name, node in method_nodes.items()]
    rows = {method.name: method.rows(datasets, suites, settings.seed) for method in methods}
    table = [row for name in datasets for column in rows.values() for row in column if row.dataset == name]
    _check_near(table)
    _check_references(keys, list(rows))
    for plot in keys["sensitivity"].items() if settings.sensitivity else []:
        _check_plot(plot, table)

    resolved = settings.model_dump(mode="json", exclude_none=True) | {
        "datasets": [spelled(entry, file.parent) for entry in datasets.values()],
        "methods": {method.name: method.resolved(rows[method.name]) for method in methods},
    }
    if settings.memory:
        resolved["memory"] = f"{settings.memory / 1e6}MB"
    labels = {method.name: method.label for method in methods}
    return Experiment(settings, datasets, labels, table, resolved, suites)


def _metric(asked: Metric | None, keys: dict[str, Node], datasets: dict[str, DatasetEntry]) -> Metric | None:
    """The run's metric. None if none is asked for and the tasks differ, so that each gets its default."""
    tasks = {name: entry.task for name, entry in datasets.items() if entry.task}
    if asked is None:
        defaults = {DEFAULT_METRICS[task] for task in tasks.values()}
        return defaults.pop() if len(defaults) == 1 else None
    for name, task in tasks.items():
        try:
            check_metric(asked, task)
        except InputError as error:
            raise keys["metric"].refusal(f"{name}: {error}. If it is not, set its `task`") from None
    return asked


def _by_name(methods: Node) -> dict[str, Node]:
    """`[linear, kernel]` is short for those methods with no settings."""
    if isinstance(methods.content, dict):
        return methods.content
    named: dict[str, Node] = {}
    for item in methods.items():
        entries = {item.text: item.holding(None)} if item.text else item.entries("a method")
        for name, node in entries.items():
            if named.setdefault(name, node) is not node:
                raise node.refusal(f"`{name}` is repeated. Remove or rename one of them")
    return named


def _check_near(table: list[Row]) -> None:
    """A row's `near` must name another row on its data set, which shares a parameter with it."""
    rows = {(row.dataset, row.method): row for row in table}
    for row in table:
        if row.treatment.near is None:
            continue
        others = [other.method for other in table if other.dataset == row.dataset and other is not row]
        if row.treatment.near not in others:
            cause = unknown(f"row on {row.dataset}", row.treatment.near, others)
            raise InputError(f"{row.place}: `near`: {cause}")
        guide = rows[row.dataset, row.treatment.near]
        if not row.grid.keys() & (guide.grid.keys() | guide.fixed.keys() | guide.tied.keys()):
            raise InputError(f"{row.place}: `near`: `{row.method}` searches no parameter of `{guide.method}`")
        for _ in others:
            guide = rows.get((row.dataset, guide.treatment.near or ""), guide)
            if guide is row:
                raise InputError(f"{row.place}: `near` leads in a circle back to `{row.method}`")


def _check_references(keys: dict[str, Node], methods: list[str]) -> None:
    """`control`, claims and published figures may name only the config's methods, but any data set."""
    for key, node in keys.items():
        if key in ("control", "of", "against", "method") and node.content is not None:
            for item in node.items():
                item.one_of(methods, "method")
        elif key in ("claims", "published", "readings"):
            for entry in node.entries(key).values() if key == "readings" else node.items():
                _check_references(entry.entries("a claim"), methods)


def _check_plot(plot: Node, table: list[Row]) -> None:
    """An item of `sensitivity` must name one parameter, or two, that some row searches."""
    names = [node.text for node in plot.items()]
    if not all(names) or len(set(names)) < len(names) or len(names) not in (1, 2):
        raise plot.refusal("`sensitivity` lists searched parameters, alone or in pairs: [C, [C, gamma]]")
    searched = dict.fromkeys(name for row in table for name in row.grid)
    if not searched:
        raise plot.refusal("`sensitivity` needs a method that searches a parameter")
    tied = {name: leader for row in table for name, leader in row.tied.items() if name not in searched}
    for node in plot.items():
        if node.text in tied:
            raise node.refusal(f"`{node.text}` is tied to `{tied[node.text]}`. Name that one")
        node.one_of(searched, "searched parameter")
    if not any(row.grid.keys() >= set(names) for row in table):
        raise plot.refusal(f"no method searches both `{names[0]}` and `{names[1]}`")
