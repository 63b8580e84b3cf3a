"""What a results folder stores: all that a report needs. search/metrics.py gives each score's unit."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from svmbench.data.dataset import TaskName

FORMAT_VERSION = 2
NOT_THE_LIBRARYS = "The prediction time is that of svmbench's own predictor, and not the official library's."

Status = Literal["ok", "not_converged", "timeout", "skipped", "unavailable", "failed"]
Protocol = Literal["test", "nested_cv", "cv", "holdout"]


@dataclass(slots=True)
class CellScore:
    """One grid point on one fold of a search. A study can hold millions, so it is lighter than a model."""

    outer: int | None  # the outer split whose training rows were searched; None for all training rows
    fold: int | None  # None for a cell that an adaptive search never scored
    params: dict[str, Any]
    score: float | None
    gap: float | None
    status: Status
    train_rows: int | None = None  # that the fit took, about, if the search was adaptive


class Predictions(BaseModel):
    """The winner's answers on the scored rows, by column. A class is its position in DatasetInfo.classes."""

    row: list[int]
    fold: list[int]
    label: list[int] | list[float]
    prediction: list[int] | list[float]
    decision: list[float | None]  # with more than two classes, the predicted class's value


class Surface(BaseModel):
    """The final model on two-feature data, in the data's own units."""

    xs: list[float]
    ys: list[float]
    decisions: list[list[float]]  # [y][x]; the boundary is at zero
    points: list[tuple[float, float]]
    labels: list[int]
    outlines: dict[str, list[list[float]]] = {}


class Official(BaseModel):
    """The winner refitted by LIBLINEAR or LIBSVM."""

    status: Status
    note: str = ""
    accuracy: float | None = None
    score: float | None = None  # in the row's metric
    train_seconds: float | None = None
    predict_seconds: float | None = None  # of the library's own routine
    iterations: int | None = None
    own_passes: int | None = None  # our coordinate descent under LIBLINEAR's stopping rule
    own_passes_converged: bool | None = None
    own_predict_seconds: float | None = None  # our predictor on the library's model, which format 1 timed


class Outcome(BaseModel):
    """One method on one data set."""

    dataset: str
    method: str
    status: Status
    protocol: Protocol | None = None
    notes: list[str] = []  # a failure's cause, a subsample, an incomplete grid: the tables' footnotes
    metric: str = "accuracy"  # what chose the winner, and what `score`, `cv_score` and the cells hold
    accuracy: float | None = None
    accuracy_std: float | None = None
    score: float | None = None
    metrics: dict[str, float] = {}  # every metric on the scored rows
    split_accuracies: list[float] = []  # one for each outer split
    split_metrics: dict[str, list[float]] = {}  # every metric, on each outer split where it is defined
    train_accuracy: float | None = None
    cv_accuracy: float | None = None
    cv_score: float | None = None
    # The papers' optimistic figure: the best grid point on the outer splits' own held-out rows.
    # Each repeat of a cross-validation has its own best point, and this is their mean.
    # It is an accuracy or, in a regression, a score in `metric`.
    best_of_grid: float | None = None
    best_of_grid_std: float | None = None
    best_of_grid_splits: list[float] = []  # one for each outer split; none if a subsample was searched
    best_of_grid_converged: bool = True
    params: dict[str, Any] = {}
    solver: str | None = None
    iterations: int | None = None
    gap: float | None = None
    refit_converged: bool | None = None  # the fit that was timed; `status` also covers the winning cells
    unconverged_cells: int = 0
    search_seconds: float | None = None
    train_seconds: float | None = None
    predict_seconds: float | None = None
    official: Official | None = None
    cells: list[CellScore] = []
    predictions: Predictions | None = None
    surface: Surface | None = None
    recipe: str = ""  # a digest of the settings and code that gave it


class DatasetInfo(BaseModel):
    name: str
    credit: str = ""
    fingerprint: str | None = None  # of the rows and labels; None if the set could not be had
    splits_fingerprint: str | None = None
    train_rows: int | None = None
    test_rows: int | None = None
    features: int | None = None
    mean_nonzeros: float | None = None
    classes: list[str] = []
    task: TaskName = "classification"
    base: str | None = None  # the config's data set, if this is one of its levels
    level: dict[str, int | float] = {}  # its value on each axis, such as `label_noise`
    statistics: bool = True  # whether it counts in means, ranks and tests


class Manifest(BaseModel):
    """What was asked for, and where it ran."""

    format_version: int = FORMAT_VERSION
    name: str
    config: dict[str, Any]  # resolved; its `claims` and `published` are for the report
    machine: dict[str, Any]  # processor, cores, memory, threads for timing, versions
    datasets: list[DatasetInfo]
    labels: dict[str, str]  # each method's row name and its heading, in the config's order
    rows: list[tuple[str, str]]  # the data set and method of each summary row
    recipes: list[str] = []  # what each row's recipe should be


class Run(BaseModel):
    """A results folder, read back. A row that has not finished is `skipped`, with a note."""

    manifest: Manifest
    outcomes: list[Outcome]
