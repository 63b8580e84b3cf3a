"""`tune` as a study: one file, with the protocol, the scaling and the grids taken from its rows."""

from dataclasses import replace
from math import ceil, inf, log
from typing import Any, NamedTuple

from svmbench.config.classes import Importable
from svmbench.config.schema import DatasetEntry, Design, Experiment, Row, Settings, Treatment
from svmbench.data.dataset import Dataset
from svmbench.data.sources import Files
from svmbench.estimators.contract import Cell, Shape
from svmbench.execution.tasks import Done, Executor, over_budget
from svmbench.experiment import allowance
from svmbench.experiment.fitting import Refit
from svmbench.experiment.partition import Partition
from svmbench.experiment.plan import Plan
from svmbench.experiment.progress import Progress
from svmbench.experiment.protocol import Searched
from svmbench.experiment.race import Race
from svmbench.experiment.study import Name, Study
from svmbench.experiment.wishes import Wishes
from svmbench.methods import METHODS, method_for
from svmbench.results.records import Outcome, Protocol
from svmbench.results.store import Store
from svmbench.search import balance
from svmbench.search.choice import Grid
from svmbench.search.metrics import DEFAULT_METRICS
from svmbench.search.objective import Objective
from svmbench.search.preprocessing import Scale
from svmbench.search.profile import Profile, suitable_scales
from svmbench.search.work import Failure

# These are judgements. Holding out a fifth of 1,000 rows gives a score only within some three points, and
# nested cross-validation is still cheap there. Three folds score every row, as five do, for half the work.
NESTED_ROWS = 1000
THREE_FOLD_ROWS = 5000
THREADED_ROWS = 10_000  # a fit with several threads has the pool to itself, which pays only for a large one
WORTH_REFITTING = 1.3  # the least growth in rows for which a model is fitted again under --time
CALIBRATION = 5  # a fit with probabilities costs about this many plain ones


class Suited(NamedTuple):
    """What suits the training rows of one stage. No row that the stage scores has a say in it."""

    profiles: dict[Scale, Profile]  # for each scaling to search, with the usual one first
    class_weights: list[Any]  # the values to search

    @property
    def scale(self) -> Scale:
        return next(iter(self.profiles))

    @property
    def profile(self) -> Profile:
        return self.profiles[self.scale]


class Standing(NamedTuple):
    """One line of the leaderboard."""

    outcome: Outcome
    searched: Searched
    refits: list[Refit]


class TunedPartition(Partition):
    folds_option = "--folds {}"
    fewer_splits = "Lower --folds"

    def __init__(self, data: Dataset, entry: DatasetEntry, objective: Objective, wishes: Wishes) -> None:
        self.wishes = wishes
        super().__init__(data, entry, wishes.seed, objective, [wishes.search_rows])
        if self.protocol == "holdout":
            self.stages = [0]  # its winner is the one that is saved, so all rows need no search of their own
        with self.naming_errors():
            self.suited = {outer: self._suit(outer) for outer in self.stages}
        self.main = self.suited.setdefault(None, self.suited[self.stages[0]])

    @property
    def subject(self) -> str:
        return self.place

    def whole_shape(self, scale: Scale) -> Shape:
        return self.main.profile.shape

    def rare_rows(self, outer: int | None) -> int:
        rows = self.suited[outer]
        classes = rows.profile.shape.classes
        searched = self.wishes.search_rows or 0
        kept = balance.searched_rows_of_each(self.objective.metric, rows.class_weights, classes, searched)
        return max(kept, 2 * self.design.folds)

    def _suit(self, outer: int | None) -> Suited:
        train, _ = self.material.fitted_and_scored(outer)
        scales = [self.design.scale] if self.design.scale else suitable_scales(train.X)
        profiles = {scale: Profile.of(train, scale) for scale in scales}
        if self.data.task == "regression":
            return Suited(profiles, [None])
        weights = balance.suitable_class_weights(self.objective.metric, train, self.wishes.class_weight)
        for at, value in enumerate(weights):
            if isinstance(value, dict):  # as in a config, classes are spelt as the file spells them
                weights[at] = {self.data.classes[label]: weight for label, weight in value.items()}
        return Suited(profiles, weights)


class TunedPlan(Plan):
    partition: TunedPartition
    always_searches = True  # the leaderboard orders even a method with no grid by its cross-validation
    keeps_model = True

    @property
    def tabulated(self) -> bool:
        return self.partition.wishes.tabulated

    def scale(self, outer: int | None) -> Scale:
        return self.partition.suited[outer].scale

    def scaled(self, cells: list[Cell], outer: int | None) -> tuple[list[Cell], Scale]:
        """The scaling is searched as if it were a parameter."""
        own = [{name: value for name, value in cell.items() if name != "scale"} for cell in cells]
        return own, cells[0].get("scale", self.scale(outer))

    def grid(self, outer: int | None) -> Grid:
        rows = self.partition.suited[outer]
        method = method_for(self.row.method, self.objective.task)
        each = [method.tuned_axes(profile) for profile in rows.profiles.values()]
        searched = [name for name in each[0] if name not in self.row.fixed]
        grid = method.grid | {name: _spanning([axes[name] for axes in each]) for name in searched}
        if "class_weight" in self.estimator.get_params():
            grid["class_weight"] = rows.class_weights
        if len(rows.profiles) > 1:
            grid["scale"] = list(rows.profiles)
        return grid


def _spanning(axes: list[list[Any]]) -> list[Any]:
    """One axis, in the same steps of four, that covers those which suit each scaling."""
    if all(axis == axes[0] for axis in axes):
        return axes[0]
    low = min(axis[0] for axis in axes)
    high = max(axis[-1] for axis in axes)
    return [low * 4**step for step in range(ceil(log(high / low, 4)) + 1)]


class Tuning(Study):
    """Making one splits the rows, so those that cannot be split are refused before any work."""

    plan_class = TunedPlan

    def __init__(self, source: Files, data: Dataset, wishes: Wishes, progress: Progress) -> None:
        self.standings: list[Standing] = []  # the best first
        self.left_out: dict[str, Failure] = {}
        self.race = Race(wishes.time)
        data = replace(data, train=balance.with_weight(data.train))
        experiment = _experiment(source, data, wishes)
        objective = Objective(experiment.settings.metric or DEFAULT_METRICS[data.task])
        self.partition = TunedPartition(data, experiment.datasets[source.name], objective, wishes)
        self.merit = objective.on(data.train).merit
        super().__init__(experiment, [(source.name, name) for name in wishes.methods], True, progress)

    def run(self, store: Store, executor: Executor) -> None:
        super().run(store, executor)
        for name, trial in self.trials.items():
            if isinstance(trial.native, list):
                self.standings.append(Standing(self.outcomes[name], trial.searches[0], trial.native))
            else:
                hopeless = (searched.failure for searched in trial.searches if not searched.choice.winner)
                self.left_out[name[1]] = trial.native or next(filter(None, hopeless))
        # By the search's score, with the dropped last. A tie goes to the method that was named first.
        self.standings.sort(key=lambda each: (each.searched.dropped, -self.merit(each.outcome.cv_score or 0)))

    def final_fit(self, standing: Standing, executor: Executor) -> Refit | Failure:
        """A method's winner with its `model`: on all the training rows, or on as many as time allows."""
        wishes = self.partition.wishes
        plan = self.plans[standing.outcome.dataset, standing.outcome.method]
        calibrate = wishes.probability and wishes.metric != "log_loss"  # under which all fits are already
        cell = standing.outcome.params | ({"probability": True} if calibrate else {})
        n_samples = self.partition.training_rows(None)
        last = standing.refits[0]
        fit = last if "model" in last and not calibrate else None
        while not fit or fit["rows"] < n_samples:
            seconds = last["train_seconds"] * (CALIBRATION if calibrate and not fit else 1)
            rows = max(wishes.time.rows(allowance.FINAL, last["rows"], seconds), last["rows"])
            if fit and rows < min(WORTH_REFITTING * last["rows"], n_samples):
                break
            task = plan.fit_task(cell, None, False, int(rows) if rows < n_samples else None)
            result = executor.run(task, self.partition.material)
            if not isinstance(result, Done):
                return fit or result
            last = fit = result.value
        return fit

    def _load(self, dataset: str, offline: bool) -> Partition:
        return self.partition

    def _refusal(self, name: Name) -> Failure | None:
        plan = self.plans[name]
        method = plan.row.method
        wishes = self.partition.wishes
        # Under --time a kernel is fitted on the rows that time allows. A wide map is slow even on few rows.
        insists = wishes.insist or (method == "kernel" and wishes.time.end < inf)
        if not insists and (reason := METHODS[method].too_slow(self.partition.main.profile.shape)):
            self.left_out[method] = Failure(f"{reason}; --methods can ask for it", "skipped")
        elif failure := over_budget(plan.fit_task({}, None), plan.budget):
            self.left_out[method] = failure
        return self.left_out.get(method)


def _experiment(source: Files, data: Dataset, wishes: Wishes) -> Experiment:
    n_samples = len(data.train.y)
    protocol: Protocol = "test" if data.test else "nested_cv" if n_samples <= NESTED_ROWS else "holdout"
    folds = wishes.folds or (3 if min(n_samples, wishes.search_rows or inf) > THREE_FOLD_ROWS else 5)
    design = Design(protocol=protocol, folds=folds, scale=wishes.scale)
    metric = wishes.metric or (
        balance.suitable_metric(data.train) if data.classes else DEFAULT_METRICS[data.task]
    )
    threads = wishes.threads if n_samples > THREADED_ROWS else 1
    settings = Settings(name=source.train.stem[:100], metric=metric, search="adaptive", threads=threads)
    settings = settings.model_copy(update={"seed": wishes.seed})  # unchecked, as --seed has no upper limit
    entry = DatasetEntry(source, design, place=str(source.train), task=data.task)
    treatment = Treatment(search_rows=wishes.search_rows)
    fixed = {"multiclass": wishes.multiclass} if wishes.multiclass else {}
    rows = []
    labels = {}
    for name in dict.fromkeys(wishes.methods):
        method = method_for(name, data.task)
        estimator = Importable.of(method.estimator)
        rows.append(Row(source.name, name, estimator, method.fixed, fixed, {}, treatment, entry.place))
        labels[name] = method.label
    resolved = settings.model_dump(mode="json", exclude_none=True) | design.model_dump(exclude_none=True)
    resolved["methods"] = {name: {"method": name, **fixed} for name in labels}
    return Experiment(settings, {source.name: entry}, labels, rows, resolved)
