"""The protocol of one row: search, refit from cold, score."""

import asyncio
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, TypeVar

from svmbench.estimators.contract import Cell
from svmbench.execution.tasks import Done, Task
from svmbench.experiment.dispatch import Answer, Request
from svmbench.experiment.fitting import Refit
from svmbench.experiment.material import Scope
from svmbench.experiment.outcome import Findings, Searched
from svmbench.experiment.plan import ACCURACY, Plan, near
from svmbench.search.adaptive import search_adaptive
from svmbench.search.choice import Choice, Grid, Scored
from svmbench.search.objective import Objective
from svmbench.search.rungs import plan_rungs
from svmbench.search.work import OUT_OF_TIME, Block, Failure, joined

Result = TypeVar("Result")


@dataclass
class Log:
    """The tasks of one search."""

    entries: list[tuple[Block, Done | Failure]] = field(default_factory=list)

    def searched(self, choice: Choice) -> Searched:
        results = [result for _, result in self.entries]
        seconds = sum(result.seconds for result in results if isinstance(result, Done))
        faults = [result for result in results if result != OUT_OF_TIME or not choice.winner]
        return Searched(choice, seconds, _first_failure([*faults, *choice.failures]), OUT_OF_TIME in results)

    def seconds_a_fold(self, cell: Cell) -> float:
        """Of the last block that scored this cell."""
        return next(
            result.seconds / len(result.value)
            for block, result in reversed(self.entries)
            if isinstance(result, Done) and cell in block.cells
        )


class Trial:
    """Asks for a row's tasks as soon as each is known, and gathers what they give."""

    def __init__(
        self, number: int, plan: Plan, submit: Callable[[list[Request]], list[Answer]], guide: "Trial | None"
    ) -> None:
        self.number = number
        self.plan = plan
        self.submit = submit
        self.guide = guide  # the row whose winner this one searches near
        self._searches: dict[tuple[Scope, Objective], asyncio.Task[Searched]] = {}

    async def run(self) -> Findings:
        plan = self.plan
        stages = plan.partition.stages
        planned = [self._search(*search) for search in plan.searches]
        searched = dict(zip(plan.searches, await asyncio.gather(*planned), strict=True))
        findings = Findings({scope: searched[scope, plan.objective] for scope in plan.honest_scopes})
        if plan.best_of_grid_scope is not None:
            findings.best_of_grid = searched[plan.best_of_grid_scope, plan.shown]
        winners = {outer: cell for outer in stages if (cell := await self.winner(outer)) is not None}
        if len(winners) < len(stages):
            return findings

        findings.winner = winner = winners[stages[0]]
        native = self._refit(winners, False, findings.main.refit_rows if findings.searches else None)
        official = self._refit(winners, official=True) if plan.row.treatment.engine == "both" else None
        passes = self._request([plan.passes_task(winner)] if plan.counts_passes else [], keep_timeout=True)
        rescores = findings.searches and plan.tabulated and plan.objective != plan.shown
        if rescores and (best := findings.main.choice.winner):
            findings.rescored = await self._rescore(best, plan.honest_scopes[0])
        findings.native = await native
        findings.official = await official if official else None
        findings.passes = await passes[0] if passes else None
        return findings

    async def winner(self, outer: int | None) -> Cell | None:
        """The choice made on an outer split's training rows, or on all of them."""
        plan = self.plan
        if not plan.honest_scopes:
            return {}
        choice = (await self._search(plan.partition.scope(plan.row, outer), plan.objective)).choice
        return choice.winner.params if choice.winner else None

    def _search(self, scope: Scope, objective: Objective) -> asyncio.Task[Searched]:
        if (scope, objective) not in self._searches:
            self._searches[scope, objective] = asyncio.create_task(self._guided(scope, objective))
        return self._searches[scope, objective]

    async def _guided(self, scope: Scope, objective: Objective) -> Searched:
        grid = self.plan.grid(scope.outer)
        if self.guide:
            # The guide's winner on the same outer split, so that the scored rows steer nothing.
            centre = await self.guide.winner(scope.outer)
            if centre is None:
                cause = f"{self.guide.plan.row.method} has no winner to search near"
                return Searched(Choice([], None, {}), 0.0, Failure(cause))
            grid = near(grid, self.guide.plan.row.fixed | centre)
        return await self._choose(grid, scope, objective)

    async def _choose(self, grid: Grid, scope: Scope, objective: Objective) -> Searched:
        log = Log()
        return log.searched(await self.drive(self.plan.search(grid, scope, objective), scope, objective, log))

    async def _rescore(self, winner: Scored, scope: Scope) -> Searched:
        """The winner under the tables' metric, on the rows and folds that it reached."""
        only = {name: [value] for name, value in winner.params.items()}
        if winner.rows is None:
            return await self._choose(only, scope, ACCURACY)
        log = Log()
        rungs = plan_rungs(*self.plan.partition.material.searched(scope), self.plan.objective)
        reached = [rung for rung in rungs if rung.rows == winner.rows]
        search = search_adaptive(self.plan.estimator, only, ACCURACY, reached)
        return log.searched(await self.drive(search, scope, ACCURACY, log))

    async def drive(
        self,
        steps: Generator[list[Block], Any, Result],
        scope: Scope,
        objective: Objective,
        log: Log,
        deadline: float = inf,
    ) -> Result:
        """Run a strategy, or some of one, with each block as a task."""
        plan = self.plan
        scores = None
        while True:
            try:
                blocks = steps.send(scores)
            except StopIteration as stop:
                return stop.value
            # A grid's later rounds continue capped cells, which the progress has counted already.
            counted = plan.strategy == "adaptive" or not log.entries
            tasks = [
                replace(plan.search_task(scope, objective, block), deadline=deadline) for block in blocks
            ]
            answers = self._request(tasks, [counted * plan.fits(scope, block) for block in blocks])
            results = [await answer for answer in answers]
            log.entries += zip(blocks, results, strict=True)
            scores = [joined(result.value) if isinstance(result, Done) else result for result in results]

    def _refit(
        self, winners: dict[int | None, Cell], official: bool, rows: int | None = None
    ) -> asyncio.Task[list[Refit] | Failure]:
        tasks = [self.plan.fit_task(cell, outer, official, rows) for outer, cell in winners.items()]
        return asyncio.create_task(_values(self._request(tasks, keep_timeout=official)))

    def _request(
        self, tasks: list[Task], fits: list[int] | None = None, keep_timeout: bool = False
    ) -> list[Answer]:
        material = self.plan.partition.material
        counted = zip(tasks, fits or [1] * len(tasks), strict=True)
        return self.submit([Request(self.number, task, material, n, keep_timeout) for task, n in counted])


async def _values(answers: list[Answer]) -> list[Refit] | Failure:
    results = await asyncio.gather(*answers)
    return _first_failure(results) or [result.value for result in results if isinstance(result, Done)]


def _first_failure(results: list[Done | Failure]) -> Failure | None:
    return next((result for result in results if isinstance(result, Failure)), None)
