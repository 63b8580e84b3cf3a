"""A config's `datasets`: one entry for each data set, with each suite of files written out."""

import re
from pathlib import Path
from typing import Any

from svmbench.config.axes import AXES, read_axes
from svmbench.config.document import Node, check_keys, take
from svmbench.config.schema import Counted, DatasetEntry, Design, Suites
from svmbench.data.dataset import TaskName
from svmbench.data.sources import Catalogued, Files, Generated, Source, load
from svmbench.data.suites import expand, is_suite
from svmbench.errors import InputError

MOST_FOLDS = 5_000  # folds × repeats; ten folds repeated 100 times is the most in common use
KINDS = (Catalogued, Files, Generated, Design, Counted)
KEYS = [*dict.fromkeys(key for kind in KINDS for key in kind.model_fields), *AXES]


def read_datasets(nodes: list[Node], defaults: dict[str, Node]) -> tuple[dict[str, DatasetEntry], Suites]:
    """`defaults` holds the design, the axes and the task that the config gives at its top."""
    datasets: dict[str, DatasetEntry] = {}
    suites = {}
    taken: set[str] = set()
    for node in nodes:
        keys = defaults | _keys(node)
        counted = node.holding(take(keys, Counted.model_fields)).validated(Counted)
        axes = read_axes(take(keys, AXES))
        design = _design(node, take(keys, Design.model_fields))
        suite = "train" in keys and bool(keys["train"].text) and is_suite(_path(keys["train"]))
        names = []
        for source in _suite(node, keys) if suite else [_source(node, keys)]:
            entry = DatasetEntry(source, design, node.place, counted.statistics, axes, task=_task(source))
            if entry.task == "novelty":
                raise keys["task"].refusal(
                    "novelty detection has no labels to compare methods by. "
                    "Fit a detector with `svmbench tune FILE --task novelty`"
                )
            datasets[entry.name] = entry
            names.append(entry.name)
        levels = [level.name for name in names for level in datasets[name].levels if axes]
        if suite and "name" in keys and (name := keys["name"].text):
            suites[name] = names
            names = [name, *names]
        for name in (*names, *levels):
            if name in taken:
                raise node.refusal(f"there are two data sets named `{name}`. Rename one of them")
            taken.add(name)
    return datasets, suites


def _keys(node: Node) -> dict[str, Node]:
    """A lone value is a name from the catalogue, or else a folder or a glob."""
    if not node.text:
        keys = node.entries("a data set")
        check_keys(keys, KEYS)
        return keys
    if re.search(r"[/\\*?[]", node.text) and is_suite(_path(node)):
        return {"train": node}
    if Path(node.text).suffix:
        raise node.refusal(f"write a file of your own as {{name: mine, train: {node.text}}}")
    return {"name": node}


def _task(source: Source) -> TaskName | None:
    """A file is read to find out. Its faults are left for the run, which may not need it."""
    if source.task:
        return source.task
    if not isinstance(source, Files):
        return source.own_task if isinstance(source, Generated) else source.entry.task
    try:
        return load(source.model_copy(update={"test": None})).task
    except InputError:
        return None


def _design(node: Node, said: dict[str, Node]) -> Design:
    design = node.holding(said).validated(Design)
    if design.protocol != "holdout" and design.folds * design.repeats > MOST_FOLDS:
        raise said["repeats"].refusal(
            f"{design.folds} `folds` × {design.repeats} `repeats` is over the limit of {MOST_FOLDS:,}"
        )
    return design


def _source(node: Node, keys: dict[str, Node]) -> Source:
    kind: type[Source] = Files if "train" in keys else Generated if "generator" in keys else Catalogued
    source = node.holding(keys).validated(kind)
    if isinstance(source, Files):
        paths = {key: _existing(keys[key]) for key in ("train", "test") if getattr(source, key)}
        return source.model_copy(update=paths)
    return source


def _suite(node: Node, keys: dict[str, Node]) -> list[Files]:
    if test := keys.get("test"):
        raise test.refusal("a folder or a glob takes no `test`: its test files are found by their names")
    said = node.holding({"name": keys["train"]} | keys).validated(Files)
    options = said.model_dump(exclude={"name", "train"}, exclude_unset=True)
    try:
        return expand(_path(keys["train"]), said.name if "name" in keys else None, **options)
    except InputError as error:
        raise keys["train"].refusal(f"{error}. Paths are relative to the config") from None


def _path(node: Node) -> Path:
    return node.file.parent / Path(str(node.text)).expanduser()


def _existing(node: Node) -> Path:
    if not (path := _path(node)).is_file():
        raise node.refusal(f"there is no file {path}. Paths are relative to the config")
    return path


def spelled(entry: DatasetEntry, folder: Path) -> dict[str, Any]:
    """The entry as a config would spell it in full.

    Results are shared, so of a path outside the config's folder only the file's name is kept.
    """
    paths = {
        key: str(value.relative_to(folder) if value.is_relative_to(folder) else value.name)
        for key, value in entry.source
        if isinstance(value, Path)
    }
    said = entry.source.model_dump(mode="json", exclude_defaults=True)
    counted = {} if entry.statistics else {"statistics": False}
    return said | paths | entry.design.model_dump(exclude_none=True) | entry.axes | counted
