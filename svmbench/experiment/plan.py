"""One row's tasks: what each computes, the key that it is stored under, and the memory that it needs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from svmbench.config.document import unknown
from svmbench.config.numbers import number
from svmbench.config.schema import Row, Settings
from svmbench.errors import InputError
from svmbench.estimators.contract import Cell, Shape, Sized, can_count_passes, memory_advice
from svmbench.execution.tasks import Task
from svmbench.experiment import fitting, scoring
from svmbench.experiment.digests import class_code, digest, own_code
from svmbench.experiment.material import Scope, Setup, takes_scaled_target
from svmbench.experiment.partition import Partition
from svmbench.search.choice import Grid, Search
from svmbench.search.grid import Tie
from svmbench.search.intake import prepares_rows
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps
from svmbench.search.preprocessing import Scale
from svmbench.search.refit import with_probabilities
from svmbench.search.strategies import begin_search
from svmbench.search.work import Block

# A worker holds the data as it arrived, a split's rows, those preprocessed, and the estimator's own copy.
DATA_COPIES = 4
SMALLEST_CACHE_MB = 16  # to which a kernel cache is shrunk before a task is skipped; a judgement
ACCURACY = Objective()
OFFICIAL = {"engine": "official"}


class Workload(NamedTuple):
    """Of a search's first round: before any capped cell is continued, or an adaptive search goes on."""

    tasks: int
    fits: int
    memory: int  # of the largest task


class Plan:
    always_searches = False  # otherwise a row with only fixed values is simply fitted
    keeps_model = False  # whether the fit on all rows hands back its model

    def __init__(self, row: Row, partition: Partition, settings: Settings, guide: "Plan | None") -> None:
        self.row = row
        self.partition = partition
        self.settings = settings
        self.guide = guide  # the row whose winner this one searches near
        self.strategy = row.treatment.search or settings.search
        self.budget = 0  # set once the executor is known
        self.fixed = row.implied | self._by_position(row.fixed)
        self.estimator = row.estimator.build(self.fixed)
        self.objective = replace(partition.objective, scale_target=takes_scaled_target(self.estimator))
        # The metric of the tables, and so of best of grid: in a classification accuracy, whichever chose.
        self.shown = ACCURACY if self.objective.task == "classification" else self.objective
        if self.objective.about.needs == "probabilities":
            with partition.naming_errors():
                with_probabilities(self.estimator)  # refuses a class that has none before any work
        steps = Steps.of(self.estimator)
        self.elastic = (
            steps.is_ours and not steps.prefix
        )  # other code may round differently with more threads
        self._needs: dict[str, tuple[int, Cell]] = {}
        for value in row.grid.get("class_weight", []):
            self._by_position({"class_weight": value})  # refuses an unknown class before any work
        stages = partition.stages if row.grid or self.always_searches else []
        self.honest_scopes = list(dict.fromkeys(partition.scope(row, outer) for outer in stages))
        self.searches = [(scope, self.objective) for scope in self.honest_scopes]
        self.best_of_grid_scope = None
        if settings.best_of_grid and partition.protocol != "test" and row.grid and self.strategy == "grid":
            self.best_of_grid_scope = partition.scope(row, scored=True)
            self.searches = list(dict.fromkeys([*self.searches, (self.best_of_grid_scope, self.shown)]))
        for scope, _ in self.searches:
            partition.prepare(scope)
        self.both_engines = row.treatment.engine == "both"
        self.counts_passes = self.both_engines and can_count_passes(self.estimator)

    @property
    def tabulated(self) -> bool:
        """Whether to compute what only a report shows, such as the decision surface."""
        return True

    def grid(self, outer: int | None) -> Grid:
        """What is searched on an outer split's training rows, or on all rows."""
        return self.row.grid | {name: [Tie(leader)] for name, leader in self.row.tied.items()}

    def scale(self, outer: int | None) -> Scale:
        default = "none" if prepares_rows(self.estimator) else self.partition.data.scale
        return self.row.treatment.scale or self.partition.design.scale or default

    def scaled(self, cells: list[Cell], outer: int | None) -> tuple[list[Cell], Scale]:
        """The estimator's parameters in some cells of one task, and that task's scaling."""
        return cells, self.scale(outer)

    def search(self, grid: Grid, scope: Scope, objective: Objective) -> Search:
        rows = self.partition.material.searched(scope)
        return begin_search(self.strategy, self.estimator, grid, objective, *rows)

    def search_task(self, scope: Scope, objective: Objective, block: Block) -> Task:
        inputs = self.partition.search_digests[scope], objective.metric, block._replace(cells=[])
        task = self._task(partial(scoring.score, scope, block), inputs, block.cells, scope, objective)
        parts = tuple(range(self._folds(scope, block)))
        fits = len(block.cells) * len(parts)
        divisible = Steps.of(self.estimator).divisible(lambda: self.partition.whole_shape(self.scale(None)))
        return replace(task, parts=parts, fits=fits, divisible=divisible, elastic=self.elastic)

    def fit_task(
        self, cell: Cell, outer: int | None, official: bool = False, rows: int | None = None
    ) -> Task:
        """With `rows`, on about that many of the stage's training rows."""
        detailed = self.tabulated and outer == self.partition.stages[0]
        work = partial(fitting.fit, outer, rows, detailed, self.keeps_model and outer is None)
        # A fit whose time goes into a table has exactly the threads that the table states.
        threads = self.settings.threads if self.tabulated else 1
        calibrated = self.objective.about.needs == "probabilities"
        inputs = self.partition.fit_digest(outer), rows, threads, detailed, calibrated
        task = self._task(work, inputs, [cell | OFFICIAL if official else cell], Scope(outer), self.objective)
        task = replace(task, threads=threads, unstored="model", elastic=self.elastic and not self.tabulated)
        return self._under_official_limit(task) if official else task

    def passes_task(self, cell: Cell) -> Task:
        work = partial(fitting.count_passes)
        task = self._task(work, self.partition.train_digest, [cell], Scope(), self.objective)
        return self._under_official_limit(task)

    def workload(self, searches_only: bool = False) -> Workload:
        grid = self.grid(None)
        if self.guide:
            grid = near(grid, {name: values[len(values) // 2] for name, values in grid.items()})
        blocks = next(self.search(grid, *self.searches[0])) if self.searches else [Block([{}], False)]
        searches = self.searches[: len(self.honest_scopes)] if searches_only else self.searches
        fits = sum(len(block.cells) * self._folds(scope, block) for scope, _ in searches for block in blocks)
        largest = [
            self.search_task(*search, block) for search in searches for block in (blocks[0], blocks[-1])
        ]
        refits = 0
        if not searches_only:
            engines = (False, True) if self.both_engines else (False,)
            refits = len(engines) * len(self.partition.stages) + self.counts_passes
            largest += [self.fit_task(blocks[-1].cells[-1], None, official) for official in engines]
        memory = max((task.memory for task in largest), default=0)
        return Workload(len(searches) * len(blocks) + refits, fits + refits, memory)

    def _under_official_limit(self, task: Task) -> Task:
        return replace(task, time_limit=self.settings.official_time_limit, keeps_timeout=True)

    def _folds(self, scope: Scope, block: Block) -> int:
        return len(block.asked(len(self.partition.material.searches[scope].splits)))

    def _task(
        self, work: partial, inputs: Any, cells: list[Cell], scope: Scope, objective: Objective
    ) -> Task:
        """`work` still lacks its setup and its material. `inputs` stands for all else that it depends on."""
        cells, scale = self.scaled([self._by_position(cell) for cell in cells], scope.outer)
        rows = scope.rows or self.partition.training_rows(scope.outer)
        memory, shrunk = max((self._need(cell, rows) for cell in (cells[0], cells[-1])), key=itemgetter(0))
        setup = Setup(self.row.estimator, self.fixed, [cell | shrunk for cell in cells], scale, objective)
        code = class_code(self.row.estimator), own_code(work.func.__module__), work.func.__name__
        # Whole cells, so that a value that was fixed before and is searched now gives the same key.
        whole = [self.fixed | cell for cell in cells]
        return Task(
            key=digest(code, whole, scale, self.settings.seed, inputs),
            work=partial(work, setup),
            warm_up=partial(fitting.warm_up, setup),
            kind=f"{self.row.dataset} {self.row.method} {whole[0].get('engine')}",
            data=self.row.dataset,
            seed=self.settings.seed,
            memory=memory,
            threads=1,
            time_limit=self.settings.time_limit,
            advice=memory_advice(self.estimator),
        )

    def _need(self, cell: Cell, rows: int) -> tuple[int, Cell]:
        """A task's bytes, and any smaller cache that brings it within the budget."""
        if (key := f"{cell} {rows}") not in self._needs:
            self._needs[key] = self._estimate(cell, rows)
        return self._needs[key]

    def _estimate(self, cell: Cell, rows: int) -> tuple[int, Cell]:
        whole = self.partition.whole_shape(self.scale(None))
        shape = whole._replace(rows=rows, nonzeros=whole.nonzeros * rows // whole.rows)
        data = DATA_COPIES * min(8 * shape.rows * shape.features, 12 * shape.nonzeros + 4 * shape.rows)
        if not isinstance(self.estimator, Sized):
            return data, {}
        probe = self.row.estimator.build(self.fixed | cell)
        shrunk: Cell = {}
        while (need := data + _declared(probe, shape)) > self.budget:
            cache = getattr(probe, "cache_mb", None) or 0
            if cache <= SMALLEST_CACHE_MB:
                break
            shrunk = {"cache_mb": max(int(cache * 0.8), SMALLEST_CACHE_MB)}
            probe.set_params(**shrunk)
        return need, shrunk

    def _by_position(self, params: Cell) -> Cell:
        """A config spells the classes as its data do. An estimator sees their positions."""
        if not isinstance(weights := params.get("class_weight"), dict):
            return params
        classes = self.partition.data.classes
        positions = {_label(name): at for at, name in enumerate(classes)}
        positions |= {name: at for at, name in enumerate(classes)}
        for name in weights:
            if name not in positions and _label(name) not in positions:
                cause = unknown("class", name, classes)
                raise InputError(f"{self.row.place}: `class_weight` on {self.row.dataset}: {cause}")
        by_position = {positions.get(name, positions.get(_label(name))): w for name, w in weights.items()}
        return params | {"class_weight": by_position}


def _declared(estimator: Sized, shape: Shape) -> int:
    try:
        return int(min(estimator.memory_needed(shape), 1e30))
    except Exception:
        return 0  # the task will show what is wrong, and the pool watches its memory


def _label(name: str) -> Any:
    return name if number(name) is None else number(name)


def near(grid: Grid, centre: Cell) -> dict[str, list[Any]]:
    """On each axis that `centre` has a number for: the nearest value, and its two neighbours."""
    return {name: _around(values, centre.get(name)) for name, values in grid.items()}


def _around(values: Sequence[Any], centre: Any) -> list[Any]:
    if not all(isinstance(value, int | float) for value in (centre, *values)):
        return list(values)
    values = sorted(values)
    at = min(range(len(values)), key=lambda i: abs(values[i] - centre))
    return values[max(at - 1, 0) : at + 2]
