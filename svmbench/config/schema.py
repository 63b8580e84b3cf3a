"""What a config may say, and the experiment that it resolves to."""

import re
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from svmbench.config.claims import Claim, Published
from svmbench.config.classes import Importable
from svmbench.config.numbers import BYTES, SECONDS, quantity
from svmbench.data.dataset import TaskName
from svmbench.data.sources import Source
from svmbench.search.metrics import Metric
from svmbench.search.preprocessing import Scale
from svmbench.search.strategies import Strategy

Seconds = Annotated[float, BeforeValidator(lambda value: quantity(value, SECONDS, "10m")), Field(gt=0)]
Bytes = Annotated[int, BeforeValidator(lambda value: round(quantity(value, BYTES, "8GB"))), Field(gt=0)]
Suites = dict[str, list[str]]  # the data sets of each folder or glob that has a name


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Design(Section):
    """How a data set is split and scaled. The config's own values are each data set's defaults."""

    protocol: Literal["test", "nested_cv", "cv", "holdout"] | None = None  # by default, as the data allow
    folds: int = Field(default=5, ge=2, le=1000)
    repeats: int = Field(default=1, ge=1, le=1000)
    train_fraction: float = Field(default=0.8, gt=0, lt=1)
    scale: Scale | None = None  # by default, what suits the source


class Settings(Design):
    name: str = Field(min_length=1, max_length=100)
    seed: int = Field(default=0, ge=0, lt=2**32)
    metric: Metric | None = None  # by default, that of each data set's task
    search: Strategy = "grid"
    best_of_grid: bool = False
    allow: list[Literal["not_converged", "timeout", "skipped", "unavailable", "failed"]] = []
    threads: int = Field(default=1, ge=1, le=1024)
    memory: Bytes | None = None
    time_limit: Seconds | None = None
    official_time_limit: Seconds = 600
    control: str | None = None  # the method that the report tests against each of the others
    sensitivity: list[Any] | None = None  # searched parameters to plot, alone or in pairs
    claims: list[Claim] = []
    published: list[Published] = []


class Counted(Section):
    statistics: bool = True  # whether a data set counts in means, ranks and tests


class Treatment(Section):
    """What a method's entry may say, for all its data sets or for one, beside parameters."""

    engine: Literal["native", "official", "both"] = "native"
    scale: Scale | None = None
    search: Strategy | None = None
    search_rows: int | None = Field(default=None, ge=10)
    near: str | None = None


@dataclass(frozen=True)
class DatasetEntry:
    source: Source
    design: Design
    place: str  # the file and line, for faults that show only once the data are read
    statistics: bool = True
    axes: dict[str, list[Any]] = field(default_factory=dict)
    level: dict[str, Any] = field(default_factory=dict)  # a value on each axis, in one of the `levels`
    task: TaskName | None = "classification"  # None for a file that cannot be read

    @property
    def name(self) -> str:
        return " ".join([self.source.name, *(f"{axis}={value:.12g}" for axis, value in self.level.items())])

    @property
    def levels(self) -> list["DatasetEntry"]:
        """A data set with no axes is its own one level."""
        points = product(*self.axes.values())
        return [replace(self, level=dict(zip(self.axes, point, strict=True))) for point in points]


@dataclass(frozen=True)
class Row:
    """One method on one data set."""

    dataset: str
    method: str
    estimator: Importable
    implied: dict[str, Any]  # parameters that come from the method's name, the engine and the seed
    fixed: dict[str, Any]
    grid: dict[str, list[Any]]
    treatment: Treatment
    place: str
    tied: dict[str, str] = field(default_factory=dict)  # each parameter that equals one of the grid's

    @property
    def cells(self) -> int:
        return prod(map(len, self.grid.values()))


@dataclass(frozen=True)
class Experiment:
    settings: Settings
    datasets: dict[str, DatasetEntry]
    labels: dict[str, str]  # each method's name and its heading
    rows: list[Row]
    resolved: dict[str, Any]  # the config with its defaults and ranges written out
    suites: Suites = field(default_factory=dict)

    @property
    def default_folder(self) -> Path:
        """A name is users' text: it never leads out of results/, or into what is published there."""
        name = re.sub(r"[^\w.+-]+", "_", self.settings.name).strip("._") or "run"
        return Path("results", f"{name}_" if name.lower() == "published" else name)
