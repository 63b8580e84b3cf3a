"""What a user asks of `tune`, and whether it suits the task."""

from dataclasses import dataclass, field
from math import inf

from svmbench.data.dataset import TaskName
from svmbench.errors import InputError
from svmbench.experiment.allowance import Allowance
from svmbench.methods import METHODS, method_for
from svmbench.search.metrics import Metric, check_metric
from svmbench.search.preprocessing import Scale

OPTIONS_OF: dict[TaskName, tuple[str, ...]] = {
    "classification": ("class_weight", "multiclass", "probability"),
    "novelty": ("nu", "gamma"),
}
SPOKEN = {"classification": "a classification", "regression": "a regression", "novelty": "novelty detection"}


@dataclass(frozen=True)
class Wishes:
    """What the user asked for. Whatever is None is chosen to suit the rows."""

    methods: tuple[str, ...]
    insist: bool  # whether a method is run even if it will be slow
    tabulated: bool  # whether the results are kept for a report
    threads: int = 1  # for a large fit
    metric: Metric | None = None
    class_weight: str | None = None  # "balanced" or "none"
    multiclass: str | None = None
    probability: bool = False
    scale: Scale | None = None
    folds: int | None = None
    search_rows: int | None = None
    time: Allowance = field(default_factory=Allowance)
    seed: int = 0
    nu: float | None = None
    gamma: float | None = None

    def __post_init__(self) -> None:
        for name in self.methods:
            if name not in METHODS:
                raise InputError(
                    f"--methods: unknown method {name!r}; choose from {', '.join(METHODS)}. A class of your "
                    "own cannot be saved in a model file: compare it with `svmbench run`"
                )

    def check(self, task: TaskName) -> None:
        """Refuse whatever would mean nothing for the task, or for one of the methods."""
        for own, keys in OPTIONS_OF.items():
            for key in keys:
                if own != task and getattr(self, key):
                    raise InputError(f"{_option(key)} is for {SPOKEN[own]}, and this is {SPOKEN[task]}")
        if self.metric:
            check_metric(self.metric, task)
        if task == "novelty":
            self._check_no_search()
            return
        needs = {
            key: _option(key)
            for key in OPTIONS_OF["classification"]
            if getattr(self, key) not in (None, False, "none")
        }
        needs |= {"probability": "--metric log_loss"} if self.metric == "log_loss" else {}
        for name in self.methods:
            params = method_for(name, task).build().get_params()
            for key, option in needs.items():
                if key not in params:
                    raise InputError(f"{option} does not apply to {name}")

    def _check_no_search(self) -> None:
        given = {
            "--methods": self.insist and self.methods != ("kernel",),
            "--search-rows": self.search_rows,
            "--time": self.time.end < inf,
            "--results": self.tabulated,
        }
        for option in filter(given.get, given):
            raise InputError(
                f"{option} is for a search, and novelty detection has no labels to search by: "
                "it fits one Gaussian kernel, which --nu and --gamma set"
            )


def _option(key: str) -> str:
    return "--" + key.replace("_", "-")
