"""What a paper claims and the figures that it gives, as a config states them."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

Accuracy = Literal["accuracy", "best_of_grid", "train_accuracy"]
Time = Literal["train_seconds", "predict_seconds", "official_train_seconds", "official_predict_seconds"]
Measure = Literal[Accuracy, Time, "official_iterations", "own_passes", "plane_distance"]
ACCURACIES = get_args(Accuracy)


class Condition(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    above: float | None = None
    below: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    near: float | None = None
    within: float | None = Field(None, ge=0)

    sets: int | None = Field(None, ge=1)  # on how many of the data sets it must hold; all by default
    # The best accuracy that the data allow, which bounds any lead. On generated data it is 100 by default.
    ceiling: float | None = Field(None, gt=0, le=100)


class Reading(Condition):
    """Another way to understand a claim. What it gives takes the place of the claim's own."""

    datasets: list[str] | None = None
    measure: Measure | None = None
    of: list[str] | None = None
    against: list[str] | None = None


class Claim(Condition):
    """A condition on one value for each data set and each pair of an `of` row and an `against` row.

    The value is a difference of accuracies, a ratio of times or passes, or a distance between planes.
    With nothing to compare with, it is the measure itself.
    """

    says: str
    # Always written out, so that a run on fewer data sets cannot make a claim easier to meet.
    datasets: list[str] = Field(min_length=1)
    measure: Measure = "accuracy"
    of: list[str] = Field(min_length=1)
    against: list[str] = []
    source: str | None = None  # compare with this source's published accuracies
    average: bool = False  # the condition is on the values' mean, which is geometric for ratios
    readings: dict[str, Reading] = {}

    @property
    def is_lead(self) -> bool:
        return bool(self.against) and self.measure in ACCURACIES

    @property
    def is_ratio(self) -> bool:
        return bool(self.against) and self.measure not in (*ACCURACIES, "plane_distance")

    def read_as(self, name: str) -> "Claim":
        changes = self.readings[name].model_dump(exclude_none=True)
        return Claim.model_validate(self.model_dump(exclude={"readings"}) | changes)

    @model_validator(mode="after")
    def _is_decidable(self) -> Self:
        if (self.near is None) != (self.within is None):
            raise ValueError("`near` and `within` go together")
        if all(bound is None for bound in (self.above, self.below, self.at_least, self.at_most, self.near)):
            raise ValueError("a claim needs one of `above`, `below`, `at_least`, `at_most` and `near`")
        if len(set(self.datasets)) < len(self.datasets):
            raise ValueError("`datasets` names a data set twice")
        if self.sets is not None and self.average:
            raise ValueError("give `sets` or `average`, not both")
        if self.sets is not None and self.sets > len(self.datasets):
            raise ValueError(f"`sets` is {self.sets}, but `datasets` names {len(self.datasets)}")
        if self.source is not None and (self.against or self.measure not in ("accuracy", "best_of_grid")):
            raise ValueError("`source` takes the place of `against`, and compares accuracies only")
        if self.measure == "plane_distance" and not self.against:
            raise ValueError("`plane_distance` needs `against`")
        if self.ceiling is not None and not self.is_lead:
            raise ValueError("`ceiling` bounds a lead in accuracy, so it needs `against` and an accuracy")
        for name in self.readings:
            try:
                changed = self.read_as(name)
            except ValidationError as invalid:
                cause = invalid.errors()[0]["msg"].removeprefix("Value error, ")
                raise ValueError(f"in the reading `{name}`: {cause}") from None
            if changed.model_dump() == self.model_dump() | {"readings": {}}:
                raise ValueError(f"the reading `{name}` changes nothing")
        return self


class Published(BaseModel):
    """One source's figures for one of the config's methods, by data set."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    source: str
    method: str
    note: str = ""  # where in the source, and under what conditions
    accuracy: dict[str, Annotated[float, Field(ge=0, le=100)]] = {}
    train_seconds: dict[str, Annotated[float, Field(gt=0)]] = {}
