"""The three kinds of data set in a config, and loading them."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from svmbench.data.catalogue.download import OnDownload
from svmbench.data.catalogue.entries import CatalogueEntry, find
from svmbench.data.catalogue.prepared import load_entry
from svmbench.data.dataset import Dataset
from svmbench.data.generators import GENERATORS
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

    @property
    def entry(self) -> CatalogueEntry:
        return find(self.dataset or self.name)

    @model_validator(mode="after")
    def _fits_the_entry(self) -> Self:
        entry = self.entry
        if self.rows and not entry.classes <= self.rows <= entry.train_rows:
            raise ValueError(f"`rows` must be from {entry.classes} to {entry.train_rows:,} for {entry.name}")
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

    @field_validator("generator")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in GENERATORS:
            raise ValueError(f"unknown generator {name!r}; choose from {', '.join(GENERATORS)}")
        return name

    @model_validator(mode="after")
    def _fits_the_generator(self) -> Self:
        for option in self.options:
            if option not in self.defaults:
                raise ValueError(f"the generator {self.generator} has no option `{option}`")
        if self.nonzeros and self.nonzeros > (self.features or self.defaults["features"]):
            raise ValueError("`nonzeros` cannot exceed `features`")
        if self.classes and self.classes > self.rows:
            raise ValueError("`classes` cannot exceed `rows`")
        return self


Source = Catalogued | Files | Generated


def load(
    source: Source, *, seed: int = 0, offline: bool = False, progress: OnDownload | None = None
) -> Dataset:
    """`seed` draws generated rows and subsamples. It never moves a catalogue's train/test split."""
    if isinstance(source, Files):
        return read_dataset(source.name, [path for path in (source.train, source.test) if path], source)
    if isinstance(source, Generated):
        return _generate(source, seed if source.seed is None else source.seed)
    data = load_entry(source.entry, offline, progress)
    train = data.train.take(stratified(data.train.y, source.rows, seed)) if source.rows else data.train
    return replace(data, name=source.name, train=train)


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
        kept = stratified(y, source.rows, seed)
        test = train.take(~kept)
        train = train.take(kept)
    classes = tuple(map(str, range(settings.get("classes", 2))))
    return Dataset(source.name, train, test, classes, "none", {"format": "array", "width": X.shape[1]})
