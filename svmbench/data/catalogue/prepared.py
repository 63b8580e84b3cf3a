"""A catalogue entry as a data set: fetched, read, prepared, and checked against its shape."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from svmbench.data.catalogue.download import OnDownload, advice, obtain
from svmbench.data.catalogue.entries import CatalogueEntry
from svmbench.data.dataset import Dataset
from svmbench.data.readers.files import read_dataset
from svmbench.data.sample import Sample
from svmbench.data.sampling import stratified
from svmbench.errors import InputError, TooLargeError, UnavailableError


def load_entry(entry: CatalogueEntry, offline: bool, progress: OnDownload | None) -> Dataset:
    if entry.format == "bundled":
        return _bundled(entry)
    paths = [obtain(remote, offline, progress) for remote in entry.files]
    try:
        data = _prepare(entry, paths)
        _check_shape(entry, data)
    except TooLargeError:
        raise
    except InputError as error:
        for path in paths:
            with suppress(OSError):  # the cache may be read-only
                path.unlink()
        cause = f"the copy of {entry.name} is wrong, and was not kept: {error}"
        raise UnavailableError(f"{cause}. {advice(entry.files)}") from None
    return data


def _bundled(entry: CatalogueEntry) -> Dataset:
    from sklearn.datasets import load_breast_cancer, load_diabetes  # slow to import

    classes: tuple[str, ...] = ()
    if entry.name == "diabetes-sklearn":
        X, y = load_diabetes(return_X_y=True, scaled=False)
    else:
        X, benign = load_breast_cancer(return_X_y=True)
        y = 1 - benign
        classes = ("B", "M")
    layout = {"format": "array", "width": X.shape[1], "task": entry.task}
    return Dataset(entry.name, Sample(X, y), None, classes, "standard", layout, task=entry.task)


def _check_shape(entry: CatalogueEntry, data: Dataset) -> None:
    rows, features = data.train.X.shape
    found = (rows, len(data.test.y) if data.test else 0, features, len(data.classes))
    expected = (entry.train_rows, entry.test_rows, entry.features, entry.classes)
    if found != expected:
        raise InputError(f"its training rows, test rows, features and classes are {found}, not {expected}")


def _prepare(entry: CatalogueEntry, paths: list[Path]) -> Dataset:
    options = entry.read.model_copy(update={"format": entry.format, "task": entry.task})
    data = read_dataset(entry.name, paths, options)
    if entry.format == "table":
        data = replace(data, train=Sample(np.ascontiguousarray(data.train.X, float), data.train.y))
    if entry.only:
        data = _with_only(data, entry.only)
    if entry.divide_by != 1:
        for sample in filter(None, (data.train, data.test)):
            sample.X.data /= entry.divide_by
    if entry.against_rest:
        y = (data.train.y == data.classes.index(entry.against_rest)).astype(np.int64)
        data = replace(data, train=Sample(data.train.X, y), classes=("rest", entry.against_rest))
    if entry.split_seed is not None:
        held_out = stratified(data.train.y, entry.test_rows, entry.split_seed)
        data = replace(data, train=data.train.take(~held_out), test=data.train.take(held_out))
    return replace(data, layout=data.layout | {"classes": list(data.classes)})


def _with_only(data: Dataset, classes: tuple[str, ...]) -> Dataset:
    """The sparse rows of some classes, up to the last column that those use in training."""
    places = np.array([classes.index(name) if name in classes else -1 for name in data.classes])
    width = int(data.train.X[places[data.train.y] >= 0].indices.max(initial=0)) + 1

    def part(sample: Sample) -> Sample:
        y = places[sample.y]
        return Sample(sample.X[y >= 0, :width], y[y >= 0])

    test = part(data.test) if data.test else None
    return replace(
        data, train=part(data.train), test=test, classes=classes, layout=data.layout | {"width": width}
    )
