"""From a YAML file to a validated experiment. Every refusal names the file and the line."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from svmbench.config import document
from svmbench.config.axes import AXES, read_axes
from svmbench.config.document import Node, unknown
from svmbench.config.rows import MethodEntry
from svmbench.config.schema import DatasetEntry, Design, Experiment, Row, Settings, Standing
from svmbench.data.sources import Catalogued, Files, Generated, Source
from svmbench.errors import InputError

MOST_FOLDS = 5_000  # folds × repeats; ten folds repeated 100 times is the most in common use


def load_experiment(file: Path) -> Experiment:
    root = document.read(file)
    keys = root.entries("a config")
    _check_keys(keys, [*Settings.model_fields, *AXES, "datasets", "methods"])
    for key in ("datasets", "methods"):
        if key not in keys or not keys[key].content:
            raise keys.get(key, root).refusal(f"a config needs `{key}`, with at least one entry")
    dataset_nodes = keys.pop("datasets").items()
    method_nodes = _by_name(keys.pop("methods"))
    defaults = {key: keys[key] for key in (*Design.model_fields, *AXES) if key in keys}
    read_axes(_taken(keys, AXES))  # even if no data set takes them
    plots = _plots(keys.get("sensitivity"))
    settings = root.holding({"name": Node(file, 1, file.stem, file.stem)} | keys).validated(Settings)

    datasets: dict[str, DatasetEntry] = {}
    taken: set[str] = set()
    for node in dataset_nodes:
        entry = _dataset(node, defaults)
        names = [entry.name, *(level.name for level in entry.levels if level.level)]
        for name in names:
            if name in taken:
                raise node.refusal(f"there are two data sets named `{name}`. Rename one of them")
            taken.add(name)
        datasets[entry.name] = entry
    methods = [MethodEntry.read(name, node) for name, node in method_nodes.items()]
    rows = {method.name: method.rows(list(datasets), settings.seed) for method in methods}
    table = [row for name in datasets for column in rows.values() for row in column if row.dataset == name]
    _check_near(table)
    _check_references(keys, list(rows))
    _check_plots(plots, table)

    resolved = settings.model_dump(mode="json", exclude_none=True) | {
        "datasets": [_spelled(entry, file.parent) for entry in datasets.values()],
        "methods": {method.name: method.resolved(rows[method.name]) for method in methods},
    }
    if settings.memory:
        resolved["memory"] = f"{settings.memory / 1e6}MB"
    return Experiment(settings, datasets, {method.name: method.label for method in methods}, table, resolved)


def _check_keys(keys: dict[str, Node], known: list[str]) -> None:
    for key, node in keys.items():
        if key not in known:
            raise node.refusal(unknown("key", key, known))


def _taken(keys: dict[str, Node], names: Iterable[str]) -> dict[str, Node]:
    return {name: keys.pop(name) for name in names if name in keys}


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


def _dataset(node: Node, defaults: dict[str, Node]) -> DatasetEntry:
    keys = {"name": node} if node.text else node.entries("a data set")
    kinds = (Catalogued, Files, Generated, Design, Standing)
    _check_keys(keys, [*dict.fromkeys(key for kind in kinds for key in kind.model_fields), *AXES])
    standing = node.holding(_taken(keys, Standing.model_fields)).validated(Standing)
    said = defaults | _taken(keys, [*Design.model_fields, *AXES])
    axes = read_axes(_taken(said, AXES))
    kind: type[Source] = Files if "train" in keys else Generated if "generator" in keys else Catalogued
    if node.text and Path(node.text).suffix:
        raise node.refusal(f"write a file of your own as {{name: mine, train: {node.text}}}")
    source = node.holding(keys).validated(kind)
    if isinstance(source, Files):
        paths = {key: _existing(keys[key]) for key in ("train", "test") if getattr(source, key)}
        source = source.model_copy(update=paths)
    design = node.holding(said).validated(Design)
    if design.protocol != "holdout" and design.folds * design.repeats > MOST_FOLDS:
        raise said["repeats"].refusal(
            f"{design.folds} `folds` × {design.repeats} `repeats` is over the limit of {MOST_FOLDS:,}"
        )
    return DatasetEntry(source, design, node.place, standing.statistics, axes)


def _existing(node: Node) -> Path:
    path = node.file.parent / Path(str(node.text)).expanduser()
    if not path.is_file():
        raise node.refusal(f"there is no file {path}. Paths are relative to the config")
    return path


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
            for key, node in entry.entries(f"`{section}`").items():
                if key in ("of", "against", "method"):
                    for item in node.items():
                        item.one_of(methods, "method")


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


def _spelled(entry: DatasetEntry, folder: Path) -> dict[str, Any]:
    """Results are shared, so of a path outside the config's folder only the file's name is kept."""
    source = {
        key: str(value.relative_to(folder) if value.is_relative_to(folder) else value.name)
        for key, value in entry.source
        if isinstance(value, Path)
    }
    said = entry.source.model_dump(mode="json", exclude_defaults=True)
    standing = Standing(statistics=entry.statistics).model_dump(exclude_defaults=True)
    return said | source | entry.design.model_dump(exclude_none=True) | entry.axes | standing
