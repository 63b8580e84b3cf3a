"""The protocol of one row: search, refit from cold, score."""

import asyncio
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from math import inf
from typing import TYPE_CHECKING, Any

from svmbench.estimators.contract import Cell
from svmbench.execution.tasks import Done, Task
from svmbench.experiment.dispatch import Dispatcher
from svmbench.experiment.fitting import Refit
from svmbench.experiment.material import Scope
from svmbench.experiment.plan import ACCURACY, Plan, near
from svmbench.search.adaptive import search_adaptive
from svmbench.search.choice import Choice
from svmbench.search.objective import Objective
from svmbench.search.rungs import plan_rungs
from svmbench.search.work import OUT_OF_TIME, Block, Failure, joined

if TYPE_CHECKING:
    from svmbench.experiment.race import Race


@dataclass
class Searched:
    """One search of a row. It is filled in as its tasks end."""

    scope: Scope
    objective: Objective
    choice: Choice = field(default_factory=lambda: Choice([], None, {}))
    seconds: float = 0.0
    paces: list[tuple[Block, float]] = field(default_factory=list)  # the seconds that each took for a fold
    task_failures: list[Failure] = field(default_factory=list)
    dropped: bool = False  # from a race between methods
    refit_rows: int | None = None  # where the winner is not to be refitted on all rows

    @property
    def out_of_time(self) -> bool:
        return OUT_OF_TIME in self.task_failures

    @property
    def failure(self) -> Failure | None:
        """The first, if any task or cell failed. Running out of time counts only if it left no winner."""
        faults = [each for each in self.task_failures if each != OUT_OF_TIME or not self.choice.winner]
        return next(iter(faults or self.choice.failures), None)


@dataclass(eq=False)
class Trial:
    """Asks for a row's tasks as soon as each is known, and keeps what they give."""

    number: int
    plan: Plan
    dispatcher: Dispatcher
    guide: "Trial | None"  # the row whose winner this one searches near
    race: "Race | None"  # which, if there is one, does the searching for all its rows together

    def __post_init__(self) -> None:
        if self.race:
            self.race.trials.append(self)
        self._begun: dict[tuple[Scope, Objective], asyncio.Task[Searched]] = {}
        # Searches and refits are in the order of the partition's stages.
        self.searches: list[Searched] = []  # those that choose a winner
        self.best_of_grid: Searched | None = None
        self.rescored: Searched | None = None  # the winner's accuracy, where another metric chose it
        self.params: Cell = {}  # the first stage's winner, once every stage has one
        self.native: list[Refit] | Failure | None = None
        self.official: list[Refit] | Failure | None = None
        self.passes: list[tuple[int, bool]] | Failure | None = None

    async def run(self) -> None:
        plan = self.plan
        await asyncio.gather(*(self._search(*search) for search in plan.searches))
        self.searches = [await self._search(scope, plan.objective) for scope in plan.honest_scopes]
        if plan.best_of_grid_scope:
            self.best_of_grid = await self._search(plan.best_of_grid_scope, plan.shown)
        stages = plan.partition.stages
        winners = {outer: cell for outer in stages if (cell := await self.winner(outer)) is not None}
        if len(winners) < len(stages):
            return

        self.params = winners[stages[0]]
        rows = self.searches[0].refit_rows if self.searches else None
        native = [plan.fit_task(cell, outer, False, rows) for outer, cell in winners.items()]
        official = [plan.fit_task(cell, outer, True) for outer, cell in winners.items() if plan.both_engines]
        passes = [plan.passes_task(self.params)] if plan.counts_passes else []
        self.native, self.official, self.passes, self.rescored = await asyncio.gather(
            self._values(native), self._values(official), self._values(passes), self._rescore()
        )

    async def winner(self, outer: int | None) -> Cell | None:
        """The choice made on an outer split's training rows, or on all of them."""
        plan = self.plan
        if not plan.honest_scopes:
            return {}
        choice = (await self._search(plan.partition.scope(plan.row, outer), plan.objective)).choice
        return choice.winner.params if choice.winner else None

    async def drive(
        self, steps: Generator[list[Block], Any, Any], searched: Searched, deadline: float = inf
    ) -> Any:
        """Run a strategy, or some of one, with each block as a task. Returns what the strategy returns."""
        plan = self.plan
        scores = None
        while True:
            try:
                blocks = steps.send(scores)
            except StopIteration as stop:
                return stop.value
            tasks = [plan.search_task(searched.scope, searched.objective, block) for block in blocks]
            # A grid's later rounds continue capped cells, which the progress has counted already.
            counted = plan.strategy == "adaptive" or scores is None
            tasks = [replace(task, deadline=deadline, fits=task.fits * counted) for task in tasks]
            results = await self.dispatcher.results(self.number, tasks, plan.partition.material)
            for block, result in zip(blocks, results, strict=True):
                if isinstance(result, Done):
                    searched.seconds += result.seconds
                    searched.paces.append((block, result.seconds / len(result.value)))
                else:
                    searched.task_failures.append(result)
            scores = [joined(result.value) if isinstance(result, Done) else result for result in results]

    def _search(self, scope: Scope, objective: Objective) -> asyncio.Task[Searched]:
        """Each search is made once, though this row and those that it guides may all ask for it."""
        if (scope, objective) not in self._begun:
            self._begun[scope, objective] = asyncio.create_task(self._choose(scope, objective))
        return self._begun[scope, objective]

    async def _choose(self, scope: Scope, objective: Objective) -> Searched:
        if self.race:
            return await self.race.result(self, scope)
        grid = self.plan.grid(scope.outer)
        if self.guide:
            # The guide's winner on the same outer split, so that the scored rows steer nothing.
            centre = await self.guide.winner(scope.outer)
            if centre is None:
                failure = Failure(f"{self.guide.plan.row.method} has no winner to search near")
                return Searched(scope, objective, task_failures=[failure])
            grid = near(grid, self.guide.plan.row.fixed | centre)
        searched = Searched(scope, objective)
        searched.choice = await self.drive(self.plan.search(grid, scope, objective), searched)
        return searched

    async def _rescore(self) -> Searched | None:
        """If another metric chose the winner: its accuracy, on the rows and folds that it reached."""
        plan = self.plan
        winner = self.searches[0].choice.winner if self.searches else None
        if not winner or not plan.tabulated or plan.objective == plan.shown:
            return None
        searched = Searched(self.searches[0].scope, ACCURACY)
        only = {name: [value] for name, value in winner.params.items()}
        if winner.rows is None:
            steps = plan.search(only, searched.scope, ACCURACY)
        else:
            rungs = plan_rungs(*plan.partition.material.searched(searched.scope), plan.objective)
            reached = [rung for rung in rungs if rung.rows == winner.rows]
            steps = search_adaptive(plan.estimator, only, ACCURACY, reached)
        searched.choice = await self.drive(steps, searched)
        return searched

    async def _values(self, tasks: list[Task]) -> list[Any] | Failure:
        """Of all the tasks, or else the first failure."""
        results = await self.dispatcher.results(self.number, tasks, self.plan.partition.material)
        failures = [result for result in results if isinstance(result, Failure)]
        return failures[0] if failures else [result.value for result in results if isinstance(result, Done)]
