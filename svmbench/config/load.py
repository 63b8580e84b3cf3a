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
    defaults = {key: keys[key] for key in (*Design.model_fields, *AXES) if key in keys}
    task = take(keys, ["task"])
    read_axes(take(keys, AXES))  # even if no data set takes them
    plots = _plots(keys.get("sensitivity"))
    settings = root.holding({"name": Node(file, 1, file.stem, file.stem)} | keys).validated(Settings)

    datasets, suites = read_datasets(dataset_nodes, defaults, task)
    settings = settings.model_copy(update={"metric": _metric(settings.metric, keys, datasets)})
    methods = [MethodEntry.read(name, node) for name, node in method_nodes.items()]
    rows = {method.name: method.rows(datasets, suites, settings.seed) for method in methods}
    table = [row for name in datasets for column in rows.values() for row in column if row.dataset == name]
    _check_near(table)
    _check_references(keys, list(rows))
    _check_plots(plots, table)

    resolved = settings.model_dump(mode="json", exclude_none=True) | {
        "datasets": [spelled(entry, file.parent) for entry in datasets.values()],
        "methods": {method.name: method.resolved(rows[method.name]) for method in methods},
    }
    if settings.memory:
        resolved["memory"] = f"{settings.memory / 1e6}MB"
    labels = {method.name: method.label for method in methods}
    return Experiment(settings, datasets, labels, table, resolved, suites)


def _metric(asked: Metric | None, keys: dict[str, Node], datasets: dict[str, DatasetEntry]) -> Metric | None:
    """None where the tasks differ, so that each has its own default."""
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
    """A claim may be about data sets that the config lacks, but only about its methods."""
    if "control" in keys and keys["control"].content is not None:
        keys["control"].one_of(methods, "method")
    for section in ("claims", "published"):
        for entry in keys[section].items() if section in keys else []:
            _check_methods(entry, methods)


def _check_methods(entry: Node, methods: list[str]) -> None:
    for key, node in entry.entries("a claim").items():
        if key in ("of", "against", "method"):
            for item in node.items():
                item.one_of(methods, "method")
        elif key == "readings":
            for reading in node.entries("`readings`").values():
                _check_methods(reading, methods)


def _plots(sensitivity: Node | None) -> list[list[Node]]:
    """The one or two parameters of each plot."""
    if sensitivity is None or sensitivity.content is None:
        return []
    for plot in sensitivity.items():
        names = [node.text for node in plot.items()]
        if not all(names) or len(set(names)) < len(names) or len(names) not in (1, 2):
            raise plot.refusal("`sensitivity` lists searched parameters, alone or in pairs: [C, [C, gamma]]")
    return [plot.items() for plot in sensitivity.items()]


def _check_plots(plots: list[list[Node]], table: list[Row]) -> None:
    searched = list(dict.fromkeys(name for row in table for name in row.grid))
    tied = {name: leader for row in table for name, leader in row.tied.items() if name not in searched}
    for plot in plots:
        for node in plot:
            if node.text in tied:
                raise node.refusal(f"`{node.text}` is tied to `{tied[node.text]}`. Name that one")
            if not searched:
                raise node.refusal("`sensitivity` needs a method that searches a parameter")
        names = [node.one_of(searched, "searched parameter") for node in plot]
        if not any(row.grid.keys() >= set(names) for row in table):
            raise plot[0].refusal(f"no method searches both `{names[0]}` and `{names[1]}`")
