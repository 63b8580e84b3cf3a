"""The three kinds of data set in a config, and loading them."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from svmbench.data.catalogue.download import OnDownload
from svmbench.data.catalogue.entries import CatalogueEntry, find
from svmbench.data.catalogue.prepared import load_entry
from svmbench.data.dataset import Dataset, TaskName
from svmbench.data.generators import GENERATORS, REGRESSIONS
from svmbench.data.readers.files import read_dataset
from svmbench.data.readers.options import ReadOptions, Strict
from svmbench.data.sample import Sample
from svmbench.data.sampling import stratified
from svmbench.errors import TooLargeError
from svmbench.memory import memory_limit


class Catalogued(Strict):
    name: str = Field(min_length=1)
    dataset: str | None = None  # the catalogue's name, where `name` is another
    rows: int | None = Field(default=None, ge=2)  # a stratified subsample of the training rows
    task: TaskName | None = None

    @property
    def entry(self) -> CatalogueEntry:
        return find(self.dataset or self.name)

    @model_validator(mode="after")
    def _fits_the_entry(self) -> Self:
        entry = self.entry
        _check_task(self.task, entry.task, entry.name)
        if self.rows and not (least := max(entry.classes, 2)) <= self.rows <= entry.train_rows:
            raise ValueError(f"`rows` must be from {least} to {entry.train_rows:,} for {entry.name}")
        return self


class Files(ReadOptions):
    name: str = Field(min_length=1)
    train: Path
    test: Path | None = None


class Generated(Strict):
    name: str = Field(min_length=1)
    generator: str
    rows: int = Field(ge=2)
    test_rows: int = Field(default=0, ge=0)
    seed: int | None = Field(default=None, ge=0)  # in place of the run's
    task: TaskName | None = None

    noise: float | None = Field(default=None, ge=0, le=1e6)
    features: int | None = Field(default=None, ge=1, le=10**6)
    classes: int | None = Field(default=None, ge=2)
    nonzeros: float | None = Field(default=None, ge=1)

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(include={"noise", "features", "classes", "nonzeros"}, exclude_none=True)

    @property
    def defaults(self) -> dict[str, Any]:
        return GENERATORS[self.generator].__kwdefaults__ or {}

    @property
    def own_task(self) -> TaskName:
        return "regression" if GENERATORS[self.generator] in REGRESSIONS else "classification"

    @field_validator("generator")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in GENERATORS:
            raise ValueError(f"unknown generator {name!r}; choose from {', '.join(GENERATORS)}")
        return name

    @model_validator(mode="after")
    def _fits_the_generator(self) -> Self:
        _check_task(self.task, self.own_task, self.generator)
        for option in self.options:
            if option not in self.defaults:
                raise ValueError(f"the generator {self.generator} has no option `{option}`")
        if self.nonzeros and self.nonzeros > (self.features or self.defaults["features"]):
            raise ValueError("`nonzeros` cannot exceed `features`")
        if self.generator == "friedman1" and self.features and self.features < 5:
            raise ValueError("friedman1 needs 5 `features` or more")
        if self.classes and self.classes > self.rows:
            raise ValueError("`classes` cannot exceed `rows`")
        return self


Source = Catalogued | Files | Generated


def _check_task(wanted: TaskName | None, own: TaskName, name: str) -> None:
    if wanted not in (None, own, "novelty"):
        raise ValueError(f"{name} is for {own}, so its `task` cannot be {wanted}")


def load(
    source: Source, *, seed: int = 0, offline: bool = False, progress: OnDownload | None = None
) -> Dataset:
    """`seed` draws generated rows and subsamples. It never moves a catalogue's train/test split."""
    if isinstance(source, Files):
        return read_dataset(source.name, [path for path in (source.train, source.test) if path], source)
    if isinstance(source, Generated):
        data = _generate(source, seed if source.seed is None else source.seed)
    else:
        data = load_entry(source.entry, offline, progress)
        train = data.train.take(_drawn(data.train.y, source.rows, seed)) if source.rows else data.train
        data = replace(data, name=source.name, train=train)
    return _unlabelled(data) if source.task == "novelty" else data


def _drawn(y: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A mask of `count` rows. A regression has no classes to keep in proportion."""
    return stratified(np.zeros(len(y), np.int64) if y.dtype.kind == "f" else y, count, seed)


def _unlabelled(data: Dataset) -> Dataset:
    train = replace(data.train, y=np.zeros(len(data.train.y), np.int64))
    test = replace(data.test, y=np.zeros(len(data.test.y), np.int64)) if data.test else None
    layout = data.layout | {"task": "novelty", "classes": []}
    return replace(data, train=train, test=test, classes=(), layout=layout, task="novelty")


def _generate(source: Generated, seed: int) -> Dataset:
    settings = source.defaults | source.options
    rows = source.rows + source.test_rows
    needed = 32 * rows * settings.get("nonzeros", settings.get("features", 2))
    if needed > (memory := memory_limit()):
        raise TooLargeError(
            f"{source.name}: generating {rows:,} rows needs about {needed / 1e9:,.0f} GB, "
            f"and this machine has {memory / 1e9:.0f} GB. Ask for fewer rows or features."
        )
    X, y = GENERATORS[source.generator](np.random.default_rng(seed % 2**64), rows, **settings)
    train = Sample(X, y)
    test = None
    if source.test_rows:
        kept = _drawn(y, source.rows, seed)
        test = train.take(~kept)
        train = train.take(kept)
    task = source.own_task
    classes = tuple(map(str, range(settings.get("classes", 2)))) if task == "classification" else ()
    layout = {"format": "array", "width": X.shape[1], "task": task}
    return Dataset(source.name, train, test, classes, "none", layout, task=task)
