"""A results folder. Every file is written whole or not at all, and a damaged record counts as missing.

manifest.json          what was asked for, and where it ran
records/rows/          an outcome for each data set and method
records/tasks/         each finished task, under the digest of all that affects it
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import yaml
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from svmbench.errors import InputError
from svmbench.files import write_text
from svmbench.results.records import FORMAT_VERSION, NOT_THE_LIBRARYS, Manifest, Outcome, Run

UNFINISHED = "Not finished: run the same command again to go on."
OUTDATED = "Measured before the settings or the code last changed: run this row again."

Record = TypeVar("Record", bound=BaseModel)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its holder dies, however it dies."""
        for name in ("rows", "tasks"):
            (self.folder / "records" / name).mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / "records" / "lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"another run is using {self.folder}. Wait for it, or write elsewhere") from None
        with lock:
            for scratch in (*self.folder.glob(".*.part"), *self.folder.glob("records/*/.*.part")):
                scratch.unlink(missing_ok=True)
            yield

    @property
    def exists(self) -> bool:
        return (self.folder / "records" / "tasks").is_dir() or self.manifest() is not None

    def manifest(self) -> Manifest | None:
        return _valid(Manifest, _read(self.folder / "manifest.json"))

    def save_manifest(self, manifest: Manifest) -> None:
        _write(self.folder / "manifest.json", manifest.model_dump_json(indent=1))
        _write(self.folder / "machine.json", json.dumps(manifest.machine, indent=1))
        text = yaml.safe_dump(manifest.config, sort_keys=False, allow_unicode=True, default_flow_style=None)
        _write(self.folder / "resolved.yaml", text)

    def task(self, key: str) -> dict[str, Any] | None:
        return _read(self._task_file(key)).get("result")

    def save_task(self, key: str, result: dict[Any, Any]) -> None:
        _write(self._task_file(key), json.dumps({"format_version": FORMAT_VERSION, "result": result}))

    def outcome(self, dataset: str, method: str) -> Outcome | None:
        content = _read(self._row_file(dataset, method))
        outcome = _valid(Outcome, content.get("outcome"))
        return _from_format_1(outcome) if outcome and content["format_version"] == 1 else outcome

    def save_outcome(self, outcome: Outcome) -> None:
        text = f'{{"format_version": {FORMAT_VERSION}, "outcome": {outcome.model_dump_json()}}}'
        _write(self._row_file(outcome.dataset, outcome.method), text)

    def forget_outcome(self, dataset: str, method: str) -> None:
        self._row_file(dataset, method).unlink(missing_ok=True)

    def _task_file(self, key: str) -> Path:
        return self.folder / "records" / "tasks" / f"{key}.json"

    def _row_file(self, dataset: str, method: str) -> Path:
        """Names are users' text, so they stay out of paths."""
        name = hashlib.sha256(json.dumps([dataset, method]).encode()).hexdigest()[:24]
        return self.folder / "records" / "rows" / f"{name}.json"


def read_run(folder: Path) -> Run:
    store = Store(Path(folder))
    if not (manifest := store.manifest()):
        raise InputError(f"{folder} holds no run: its manifest.json is missing or damaged")
    return assemble(manifest, [store.outcome(*row) for row in manifest.rows])


def assemble(manifest: Manifest, stored: list[Outcome | None]) -> Run:
    """A run from what there is for each of the manifest's rows."""
    recipes = dict(zip(manifest.rows, manifest.recipes, strict=False))
    outcomes = []
    for (dataset, method), outcome in zip(manifest.rows, stored, strict=True):
        if outcome is None:
            outcome = Outcome(dataset=dataset, method=method, status="skipped", notes=[UNFINISHED])
        elif outcome.recipe != recipes.get((dataset, method), outcome.recipe):
            outcome = outcome.model_copy(update={"notes": [*outcome.notes, OUTDATED]})
        outcomes.append(outcome)
    return Run(manifest=manifest, outcomes=outcomes)


def _from_format_1(outcome: Outcome) -> Outcome:
    """That format timed our own predictor, even on a model that an official library had trained."""
    if official := outcome.official:
        official.own_predict_seconds = official.predict_seconds
        official.predict_seconds = None
    if outcome.solver in ("liblinear", "libsvm"):
        outcome.notes.append(NOT_THE_LIBRARYS)
    return outcome


def _valid(model: type[Record], content: Any) -> Record | None:
    try:
        return model.model_validate(content)
    except ValidationError:
        return None


def _read(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(file.read_bytes())
        version = int(content["format_version"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file} is in format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade svmbench"
        )
    return content


def _write(file: Path, text: str) -> None:
    write_text(file, text + "\n")
