"""A catalogue entry as a data set: fetched, prepared, checked against its shape, and cached."""

import hashlib
import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from scipy.sparse import csr_array, issparse

from svmbench.data.catalogue.download import Progress, advice, cache_folder, file_sum, obtain
from svmbench.data.catalogue.entries import CatalogueEntry
from svmbench.data.dataset import Dataset, Sample
from svmbench.data.readers.files import read_dataset
from svmbench.data.sampling import stratified, take
from svmbench.errors import InputError, TooLargeError, UnavailableError
from svmbench.files import replacing

VERSION = 1  # raise it when the same file and entry would give other arrays


def load_entry(entry: CatalogueEntry, offline: bool, progress: Progress | None) -> Dataset:
    if entry.format == "bundled":
        return _bundled_wdbc(entry.name)
    folder = cache_folder()
    try:
        (folder / "parsed").mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "parsed" / f"{entry.name}.lock"):
            paths = [obtain(remote, offline, progress) for remote in entry.files]
            return _cached(_parsed_path(entry, paths), lambda: _checked(entry, paths))
    except OSError as error:
        raise UnavailableError(
            f"cannot write to the data cache {folder}: {error.strerror}. SVMBENCH_DATA can name another."
        ) from None


def _bundled_wdbc(name: str) -> Dataset:
    from sklearn.datasets import load_breast_cancer  # slow to import

    X, benign = load_breast_cancer(return_X_y=True)
    return Dataset(
        name, Sample(X, 1 - benign), None, ("B", "M"), "standard", {"format": "array", "width": 30}
    )


def _checked(entry: CatalogueEntry, paths: list[Path]) -> Dataset:
    try:
        data = _prepare(entry, paths)
        found = (
            len(data.train.y),
            len(data.test.y) if data.test else 0,
            data.train.X.shape[1],
            len(data.classes),
        )
        expected = (entry.train_rows, entry.test_rows, entry.features, entry.classes)
        if found != expected:
            raise InputError(
                f"its training rows, test rows, features and classes are {found}, not {expected}"
            )
    except TooLargeError:
        raise
    except InputError as error:
        for path in paths:
            path.unlink()
        raise UnavailableError(
            f"the copy of {entry.name} is wrong, and was not kept: {error}. {advice(entry.files)}"
        ) from None
    return data


def _prepare(entry: CatalogueEntry, paths: list[Path]) -> Dataset:
    data = read_dataset(entry.name, paths, entry.read.model_copy(update={"format": entry.format}), entry.only)
    train, test, classes = data.train, data.test, data.classes
    if entry.format == "table":
        train = Sample(np.ascontiguousarray(train.X, float), train.y)
    if entry.divide_by != 1:
        for sample in filter(None, (train, test)):
            sample.X.data /= entry.divide_by
    if entry.against_rest:
        train = Sample(train.X, (train.y == classes.index(entry.against_rest)).astype(np.int64))
        classes = ("rest", entry.against_rest)
    if entry.split_seed is not None:
        held_out = stratified(train.y, entry.test_rows, entry.split_seed)
        train, test = take(train, ~held_out), take(train, held_out)
    return replace(
        data, train=train, test=test, classes=classes, layout=data.layout | {"classes": list(classes)}
    )


def _parsed_path(entry: CatalogueEntry, paths: list[Path]) -> Path:
    sums = [remote.sha256 or file_sum(path) for remote, path in zip(entry.files, paths, strict=True)]
    recipe = entry.model_dump_json(exclude={"aliases", "files", "preparation", "caveat", "credit"})
    key = hashlib.sha256(f"{VERSION} {sums} {recipe}".encode()).hexdigest()[:16]
    return cache_folder() / "parsed" / f"{entry.name}-{key}.npz"


def _cached(path: Path, make: Callable[[], Dataset]) -> Dataset:
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):  # absent or damaged
        return _restore(path)
    data = make()
    with suppress(OSError):  # a full disk costs only the next parse
        _store(path, data)
    return data


def _store(path: Path, data: Dataset) -> None:
    facts = {"name": data.name, "classes": data.classes, "scale": data.scale, "layout": data.layout}
    arrays: dict[str, Any] = {"facts": json.dumps(facts | {"width": data.train.X.shape[1]})}
    for part, sample in (("train", data.train), ("test", data.test)):
        if sample:
            X = sample.X
            fields = {"data": X.data, "indices": X.indices, "indptr": X.indptr} if issparse(X) else {"X": X}
            arrays |= {f"{part}_{name}": array for name, array in (fields | {"y": sample.y}).items()}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def _restore(path: Path) -> Dataset:
    with path.open("rb") as file, np.load(file) as arrays:
        facts = json.loads(arrays["facts"].item())

        def sample(part: str) -> Sample:
            y = arrays[f"{part}_y"]
            if f"{part}_X" in arrays:
                return Sample(arrays[f"{part}_X"], y)
            fields = tuple(arrays[f"{part}_{name}"] for name in ("data", "indices", "indptr"))
            return Sample(csr_array(fields, shape=(len(y), facts["width"])), y)

        test = sample("test") if "test_y" in arrays else None
        return Dataset(
            facts["name"], sample("train"), test, tuple(facts["classes"]), facts["scale"], facts["layout"]
        )
