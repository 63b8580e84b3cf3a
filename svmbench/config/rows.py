"""A config's `methods`: one row for each method on each of its data sets."""

import inspect
import sys
import traceback
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

from svmbench.config.classes import Importable
from svmbench.config.document import Node, check_keys, unknown
from svmbench.config.parameters import ENTRY_KEYS, KEYS, with_parameters
from svmbench.config.schema import DatasetEntry, Row, Suites, Treatment
from svmbench.data.dataset import TaskName
from svmbench.errors import InputError
from svmbench.methods import METHODS, method_for

MAX_CELLS = 20_000


class MethodEntry:
    """One key of `methods`, and what it holds."""

    def __init__(self, name: str, node: Node) -> None:
        self.name = name
        self.node = node
        self.users_class: Importable | None = None
        keys = node.entries(f"the settings of `{name}`")
        if "class" in keys:
            if "method" in keys:
                raise keys["class"].refusal("give `method` or `class`, not both")
            self.users_class = _users_class(keys["class"])
            written = str(keys["class"].text)
            self.origin = {"class": Path(written).name if Path(written).is_absolute() else written}
        elif "method" in keys or name in METHODS:
            self.origin = {"method": keys["method"].one_of(METHODS, "method") if "method" in keys else name}
        else:
            advice = "A row of another name needs `method:` or `class:`"
            raise node.refusal(f"{unknown('method', name, METHODS).rstrip('.')}\n{advice}")
        label = keys["label"].text if "label" in keys else None
        self.label = label or (METHODS[name].label if self.origin == {"method": name} else name)

    def rows(self, datasets: dict[str, DatasetEntry], suites: Suites, seed: int) -> list[Row]:
        """A suite's name stands for each of its data sets, whose own settings come before the suite's."""
        keys = self.node.entries(self.name)
        names = {name: [name] for name in datasets}  # the names that stand for each data set
        for suite, members in suites.items():
            names |= {name: [suite, name] for name in members}
        if "datasets" in keys:
            chosen = {item.one_of([*suites, *datasets], "data set") for item in keys["datasets"].items()}
            names = {dataset: own for dataset, own in names.items() if chosen.intersection(own)}
        special = keys["per_dataset"].entries("`per_dataset`") if "per_dataset" in keys else {}
        check_keys(special, dict.fromkeys(name for own in names.values() for name in own), "data set")
        common = self.node.holding({key: node for key, node in keys.items() if key not in ENTRY_KEYS})
        return [
            self._row_on(datasets[dataset], [common, *filter(None, map(special.get, own))], seed)
            for dataset, own in names.items()
        ]

    def _row_on(self, dataset: DatasetEntry, layers: list[Node], seed: int) -> Row:
        """A file that cannot be read has no task. Either will do, so that the run can report the file."""
        try:
            return self._row(dataset.name, dataset.task or "classification", layers, seed)
        except InputError:
            with suppress(InputError):
                if dataset.task is None:
                    return self._row(dataset.name, "regression", layers, seed)
            raise

    def _defaults(self, dataset: str, task: TaskName) -> tuple[Importable, dict[str, Any], dict[str, list]]:
        """The class for a task, the parameters that the method's name fixes, and its default grid."""
        if self.users_class:
            return self.users_class, {}, {}
        try:
            method = method_for(self.origin["method"], task)
        except InputError as error:
            raise self.node.refusal(f"on {dataset}: {error}. A method's `datasets` can limit it") from None
        grid = {key: [_as_written(value) for value in values] for key, values in method.grid.items()}
        return Importable.of(method.estimator), dict(method.fixed), grid

    def _row(self, dataset: str, task: TaskName, layers: list[Node], seed: int) -> Row:
        """`layers` hold the entry's common settings, then those for the suite and for the data set."""
        estimator, by_name, default_grid = self._defaults(dataset, task)
        said: dict[str, Node] = {}  # the treatment
        written: dict[str, Node] = {}  # the parameters
        for layer in layers:
            for key, node in layer.entries(f"the settings of `{self.name}` on `{dataset}`").items():
                if key in ENTRY_KEYS:
                    raise node.refusal(f"`{key}` cannot differ by data set. Add another row for it")
                if key == "params":
                    written |= node.entries("`params`")
                else:
                    (said if key in Treatment.model_fields else written)[key] = node
        here = layers[-1]
        treatment = here.holding(said).validated(Treatment)
        signature = inspect.signature(estimator.load()).parameters
        implied = by_name | ({"random_state": seed} if "random_state" in signature else {})
        if treatment.engine != "native" and "engine" not in signature:
            raise said["engine"].refusal(f"`{self.name}` has no official engine. Leave `engine` out")
        if treatment.engine == "official":
            implied["engine"] = "official"
        place = said.get("near", here).place
        row = Row(dataset, self.name, estimator, implied, {}, default_grid, treatment, place)
        row = with_parameters(row, task, written, here)
        for name, value in by_name.items():
            if name in written and row.fixed.get(name) != value:
                method = self.origin["method"]
                raise written[name].refusal(f"`{method}` means `{name}: {value}`. See `svmbench methods`")
        if row.cells > MAX_CELLS:
            raise here.refusal(
                f"the grid of `{self.name}` has {row.cells:,} cells; the limit is {MAX_CELLS:,}. "
                "Use a `step` in its ranges, or search fewer parameters"
            )
        return row

    def resolved(self, rows: list[Row]) -> dict[str, Any]:
        """The entry as a config would spell it in full."""
        spelt = {row.dataset: _spelled(row) for row in rows}
        first = next(iter(spelt.values()), {})
        common = dict(pair for pair in first.items() if all(pair in own.items() for own in spelt.values()))
        special = {}
        for dataset, own in spelt.items():
            if differing := {key: value for key, value in own.items() if key not in common}:
                special[dataset] = differing
        heading = {**self.origin, "label": self.label, "datasets": list(spelt)}
        return heading | common | ({"per_dataset": special} if special else {})


def _as_written(value: Any) -> Any:
    """2^3 is 8 and not 8.0, so a default grid shares its stored tasks with the same grid written out."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _spelled(row: Row) -> dict[str, Any]:
    fixed = {name: [value] if isinstance(value, list) else value for name, value in row.fixed.items()}
    params = fixed | row.grid | {name: f"={leader}" for name, leader in row.tied.items()}
    clashing = {name: params.pop(name) for name in KEYS if name in params}
    return row.treatment.model_dump(exclude_none=True) | params | ({"params": clashing} if clashing else {})


def _users_class(node: Node) -> Importable:
    where, _, name = (node.text or "").rpartition(":")
    if not where or not name.isidentifier():
        raise node.refusal("write `class` as ./file.py:Name or as package.module:Name")
    folder = node.file.parent.absolute()
    file = folder / Path(where).expanduser()
    if where.endswith(".py") and not file.is_file():
        raise node.refusal(f"there is no file {where}. Paths are relative to the config")
    try:
        if where.endswith(".py"):
            estimator = Importable.from_file(file, name)
        else:
            estimator = Importable.from_module(where, name, folder)
        with redirect_stdout(sys.stderr):
            module = estimator.load_module()
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        line = f", line {frames[-1].lineno}" if frames else ""
        raise node.refusal(f"{where}{line} cannot be imported: {type(error).__name__}: {error}") from None
    public = [key for key in dir(module) if not key.startswith("_")]
    if not callable(getattr(module, name, None)):
        raise node.refusal(f"{where}: {unknown('class', name, public)}")
    return estimator
