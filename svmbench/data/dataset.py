"""A data set in memory."""

from dataclasses import dataclass
from typing import Any, Literal

from svmbench.data.sample import Sample

TaskName = Literal["classification", "regression", "novelty"]
Layout = dict[str, Any]  # JSON: all that is needed to read another file as the training file was read


@dataclass(frozen=True)
class Dataset:
    name: str
    train: Sample
    test: Sample | None
    classes: tuple[str, ...]  # in the user's spelling; of two, the last is the positive class
    scale: Literal["none", "minmax", "standard"]  # the scaling that suits the source
    layout: Layout
    notes: tuple[str, ...] = ()  # what a reader of its scores should know
    task: TaskName = "classification"  # any other has no `classes`; under novelty, each `y` is 0
