"""One row's tasks: what each computes, the key that it is stored under, and the memory that it needs."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from math import prod
from typing import Any, NamedTuple

from svmbench.config.document import unknown
from svmbench.config.numbers import number
from svmbench.config.schema import Row, Settings
from svmbench.errors import InputError
from svmbench.estimators.contract import Cell, Shape, Sized, can_count_passes, memory_advice
from svmbench.execution.tasks import Task
from svmbench.experiment import fitting, scoring
from svmbench.experiment.digests import class_code, digest, own_code
from svmbench.experiment.material import Scope, Setup
from svmbench.experiment.partition import Partition
from svmbench.search.blocks import Block
from svmbench.search.choice import Grid, choose
from svmbench.search.intake import prepares_rows
from svmbench.search.metrics import Metric

DATA_COPIES = 4  # as it arrived, a split's rows, those preprocessed, and the estimator's own
SMALLEST_CACHE_MB = 16
OFFICIAL = {"engine": "official"}


class Workload(NamedTuple):
    """Before any capped cell is continued."""

    tasks: int
    fits: int
    memory: int  # of the largest task


class Plan:
    def __init__(self, row: Row, partition: Partition, settings: Settings, guide: "Plan | None") -> None:
        self.row, self.partition, self.settings, self.guide = row, partition, settings, guide
        asked = row.treatment.scale or partition.design.scale
        self.scale = asked or partition.data.scale
        self.budget = 0  # set once the executor is known
        self.estimator = self._setup({}).build()
        if not asked and prepares_rows(self.estimator):
            self.scale = "none"
        self._needs: dict[str, tuple[int, Cell]] = {}
        for value in row.grid.get("class_weight", []):
            self._by_position({"class_weight": value})
        for scope, _ in self.searches:
            partition.prepare(scope)

    @cached_property
    def honest_scopes(self) -> list[Scope]:
        """The search on all training rows comes first."""
        outers = [None, *self.partition.outers] if self.row.grid else []
        return list(dict.fromkeys(self.partition.scope(self.row, outer) for outer in outers))

    @property
    def best_of_grid_scope(self) -> Scope | None:
        protocol = self.partition.protocol
        wanted = self.settings.best_of_grid and protocol != "test" and self.row.grid
        return self.partition.scope(self.row, holdouts=protocol == "holdout") if wanted else None

    @property
    def searches(self) -> list[tuple[Scope, Metric]]:
        searches: list[tuple[Scope, Metric]] = [(scope, self.settings.metric) for scope in self.honest_scopes]
        if self.best_of_grid_scope is not None:
            searches.append((self.best_of_grid_scope, "accuracy"))
        return list(dict.fromkeys(searches))

    @property
    def counts_passes(self) -> bool:
        return self.row.treatment.engine == "both" and can_count_passes(self.estimator)

    def search_task(self, scope: Scope, metric: Metric, block: Block) -> Task:
        rows = scope.rows or self.partition.training_rows(scope.outer)
        cells = [self._by_position(cell) for cell in block.cells]
        memory, shrunk = max(
            (self._need(cell, rows) for cell in (cells[0], cells[-1])), key=lambda need: need[0]
        )
        setup = self._setup(shrunk)
        work = partial(scoring.score, setup, scope, metric, Block([c | shrunk for c in cells], block.capped))
        inputs = (self.partition.search_digest(scope), metric, block.capped)
        return self._task(work, cells, inputs, memory, 1, self.settings.time_limit)

    def fit_task(self, cell: Cell, outer: int | None, official: bool = False) -> Task:
        limit = self.settings.official_time_limit if official else self.settings.time_limit
        cell = self._by_position(cell) | (OFFICIAL if official else {})
        memory, shrunk = self._need(cell, self.partition.training_rows(outer))
        work = partial(fitting.fit, self._setup(cell | shrunk), outer)
        threads = self.settings.threads
        return self._task(work, [cell], (self.partition.fit_digest(outer), threads), memory, threads, limit)

    def passes_task(self, cell: Cell) -> Task:
        cell = self._by_position(cell)
        memory, shrunk = self._need(cell, self.partition.training_rows(None))
        work = partial(fitting.count_passes, self._setup(cell | shrunk))
        return self._task(
            work, [cell], self.partition.train_digest, memory, 1, self.settings.official_time_limit
        )

    def workload(self, searches_only: bool = False) -> Workload:
        grid = self.row.grid
        if self.guide:
            grid = near(grid, {name: values[len(values) // 2] for name, values in grid.items()})
        blocks = next(choose(self.estimator, grid))
        tasks = fits = 0
        memory = [0]
        for scope, metric in self.searches[: len(self.honest_scopes) if searches_only else None]:
            tasks += len(blocks)
            fits += prod(map(len, grid.values())) * len(self.partition.material.searches[scope].splits)
            memory += [self.search_task(scope, metric, block).memory for block in (blocks[0], blocks[-1])]
        if not searches_only:
            engines = (False, True) if self.row.treatment.engine == "both" else (False,)
            refits = len(engines) * (1 + len(self.partition.outers)) + self.counts_passes
            tasks, fits = tasks + refits, fits + refits
            memory += [self.fit_task(blocks[-1].cells[-1], None, official).memory for official in engines]
        return Workload(tasks, fits, max(memory))

    def _setup(self, cell: Cell) -> Setup:
        return Setup(
            self.row.estimator, self.row.implied | self._by_position(self.row.fixed) | cell, self.scale
        )

    def _task(
        self, work: partial, cells: list[Cell], inputs: Any, memory: int, threads: int, limit: float | None
    ) -> Task:
        function: Callable[..., Any] = work.func
        code = class_code(self.row.estimator), own_code(function.__module__), function.__name__
        # Whole cells, so that a value that was fixed before and is searched now gives the same key.
        fixed = self._setup({}).params
        cells = [fixed | cell for cell in cells]
        setup: Setup = work.args[0]
        first = work.args[-1].cells[0] if function is scoring.score else {}
        return Task(
            key=digest(code, cells, self.scale, self.settings.seed, inputs),
            work=work,
            warm_up=partial(fitting.warm_up, setup._replace(params=setup.params | first)),
            kind=f"{self.row.dataset} {self.row.method} {setup.params.get('engine')}",
            data=self.row.dataset,
            seed=self.settings.seed,
            memory=memory,
            threads=threads,
            time_limit=limit,
            advice=memory_advice(self.estimator),
        )

    def _need(self, cell: Cell, rows: int) -> tuple[int, Cell]:
        """A task's bytes, and any smaller cache that brings it within the budget, which changes no score."""
        if (key := f"{cell} {rows}") not in self._needs:
            self._needs[key] = self._estimate(cell, self.partition.shape(self.scale, rows))
        return self._needs[key]

    def _estimate(self, cell: Cell, shape: Shape) -> tuple[int, Cell]:
        data = DATA_COPIES * min(8 * shape.rows * shape.features, 12 * shape.nonzeros + 4 * shape.rows)
        if not isinstance(self.estimator, Sized):
            return data, {}
        probe, shrunk = self._setup(cell).build(), {}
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
        positions = {_label(name): at for at, name in enumerate(classes)} | {
            n: at for at, n in enumerate(classes)
        }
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
