"""From a YAML file to a validated experiment. Every refusal names the file and the line."""

from pathlib import Path
from typing import Any

from svmbench.config import document
from svmbench.config.document import Node, unknown
from svmbench.config.rows import MethodEntry
from svmbench.config.schema import DatasetEntry, Design, Experiment, Row, Settings
from svmbench.data.sources import Catalogued, Files, Generated, Source
from svmbench.errors import InputError

MOST_FOLDS = 5_000  # folds × repeats; ten folds repeated 100 times is the most in common use


def load_experiment(file: Path) -> Experiment:
    root = document.read(file)
    keys = root.entries("a config")
    _check_keys(keys, [*Settings.model_fields, "datasets", "methods"])
    for key in ("datasets", "methods"):
        if key not in keys or not keys[key].content:
            raise keys.get(key, root).refusal(f"a config needs `{key}`, with at least one entry")
    dataset_nodes = keys.pop("datasets").items()
    method_nodes = _by_name(keys.pop("methods"))
    settings = root.holding({"name": Node(file, 1, file.stem, file.stem)} | keys).validated(Settings)

    datasets: dict[str, DatasetEntry] = {}
    for node in dataset_nodes:
        entry = _dataset(node, {key: keys[key] for key in Design.model_fields if key in keys})
        if datasets.setdefault(entry.source.name, entry) is not entry:
            raise node.refusal(f"there are two data sets named `{entry.source.name}`. Rename one of them")
    methods = [MethodEntry.read(name, node) for name, node in method_nodes.items()]
    rows = {method.name: method.rows(list(datasets), settings.seed) for method in methods}
    table = [row for name in datasets for column in rows.values() for row in column if row.dataset == name]
    _check_near(table)
    _check_references(keys, list(rows))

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
    kinds = (Catalogued, Files, Generated, Design)
    _check_keys(keys, list(dict.fromkeys(key for kind in kinds for key in kind.model_fields)))
    own = {key: keys.pop(key) for key in Design.model_fields if key in keys}
    kind: type[Source] = Files if "train" in keys else Generated if "generator" in keys else Catalogued
    if node.text and Path(node.text).suffix:
        raise node.refusal(f"write a file of your own as {{name: mine, train: {node.text}}}")
    source = node.holding(keys).validated(kind)
    if isinstance(source, Files):
        paths = {key: _existing(keys[key]) for key in ("train", "test") if getattr(source, key)}
        source = source.model_copy(update=paths)
    design = node.holding(defaults | own).validated(Design)
    if design.protocol != "holdout" and design.folds * design.repeats > MOST_FOLDS:
        raise (defaults | own)["repeats"].refusal(
            f"{design.folds} `folds` × {design.repeats} `repeats` is over the limit of {MOST_FOLDS:,}"
        )
    return DatasetEntry(source, design, node.place)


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
        if not row.grid.keys() & (guide.grid.keys() | guide.fixed.keys()):
            raise InputError(f"{row.place}: `near`: `{row.method}` searches no parameter of `{guide.method}`")
        for _ in others:
            guide = rows.get((row.dataset, guide.treatment.near or ""), guide)
            if guide is row:
                raise InputError(f"{row.place}: `near` leads in a circle back to `{row.method}`")


def _check_references(keys: dict[str, Node], methods: list[str]) -> None:
    """A claim may be about data sets that the config lacks, but only about its methods."""
    for section in ("claims", "published"):
        for entry in keys[section].items() if section in keys else []:
            for key, node in entry.entries(f"`{section}`").items():
                if key in ("of", "against", "method"):
                    for item in node.items():
                        item.one_of(methods, "method")


def _spelled(entry: DatasetEntry, folder: Path) -> dict[str, Any]:
    """Results are shared, so of a path outside the config's folder only the file's name is kept."""
    source = {
        key: str(value.relative_to(folder) if value.is_relative_to(folder) else value.name)
        for key, value in entry.source
        if isinstance(value, Path)
    }
    said = entry.source.model_dump(mode="json", exclude_defaults=True)
    return said | source | entry.design.model_dump(exclude_none=True)
