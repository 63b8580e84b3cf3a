"""The protocol of one row: search, refit from cold, score."""

import asyncio
from collections.abc import Callable

from svmbench.estimators.contract import Cell
from svmbench.execution.tasks import Done, Failed, Task
from svmbench.experiment.dispatch import Request
from svmbench.experiment.material import Scope
from svmbench.experiment.outcome import Findings, Refits, Searched
from svmbench.experiment.plan import Plan, near
from svmbench.search.choice import Choice, Failure, Grid, choose
from svmbench.search.metrics import Metric

Submit = Callable[[Request], "asyncio.Future[Done | Failed]"]


class Trial:
    def __init__(self, number: int, plan: Plan, submit: Submit, guide: "Trial | None") -> None:
        self.number, self.plan, self.submit, self.guide = number, plan, submit, guide
        self._searches: dict[tuple[Scope, Metric], asyncio.Task[Searched]] = {}

    async def run(self) -> Findings:
        plan, metric = self.plan, self.plan.settings.metric
        outers = [None, *plan.partition.outers]
        planned = [self._search(*search) for search in plan.searches]
        searched = dict(zip(plan.searches, await asyncio.gather(*planned), strict=True))
        findings = Findings({scope: searched[scope, metric] for scope in plan.honest_scopes})
        if plan.best_of_grid_scope is not None:
            findings.best_of_grid = searched[plan.best_of_grid_scope, "accuracy"]
        winners = {outer: cell for outer in outers if (cell := await self.winner(outer)) is not None}
        if len(winners) < len(outers):
            return findings

        native = self._refit(winners, official=False)
        official = self._refit(winners, official=True) if plan.row.treatment.engine == "both" else None
        passes = (
            self._request(plan.passes_task(winners[None]), keep_timeout=True) if plan.counts_passes else None
        )
        if plan.row.grid and metric != "accuracy":
            only = {name: [value] for name, value in winners[None].items()}
            findings.by_accuracy = await self._choose(only, plan.honest_scopes[0], "accuracy")
        findings.winner, findings.native = winners[None], Refits(await native)
        findings.official = Refits(await official) if official else None
        findings.passes = await passes if passes else None
        return findings

    async def winner(self, outer: int | None) -> Cell | None:
        """The choice made on an outer split's training rows, or on all of them."""
        plan = self.plan
        if not plan.row.grid:
            return {}
        choice = (await self._search(plan.partition.scope(plan.row, outer), plan.settings.metric)).choice
        return choice.winner.params if choice.winner else None

    def _search(self, scope: Scope, metric: Metric) -> "asyncio.Task[Searched]":
        if (scope, metric) not in self._searches:
            self._searches[scope, metric] = asyncio.create_task(self._guided(scope, metric))
        return self._searches[scope, metric]

    async def _guided(self, scope: Scope, metric: Metric) -> Searched:
        grid = self.plan.row.grid
        if self.guide:
            # The guide's winner on the same outer split, so that the scored rows steer nothing.
            centre = await self.guide.winner(scope.outer)
            if centre is None:
                cause = f"{self.guide.plan.row.method} has no winner to search near"
                return Searched(Choice([], None, {}), 0.0, [Failed(cause)])
            grid = near(grid, self.guide.plan.row.fixed | centre)
        return await self._choose(grid, scope, metric)

    async def _choose(self, grid: Grid, scope: Scope, metric: Metric) -> Searched:
        splits = len(self.plan.partition.material.searches[scope].splits)
        search = choose(self.plan.estimator, grid)
        blocks, ended = next(search), list[Done | Failed]()
        while True:
            # Continuing a capped cell is no new fit.
            answers = [
                self._request(
                    self.plan.search_task(scope, metric, block), 0 if ended else splits * len(block.cells)
                )
                for block in blocks
            ]
            results = [await answer for answer in answers]
            ended += results
            try:
                blocks = search.send([r.value if isinstance(r, Done) else Failure(*r) for r in results])
            except StopIteration as stop:
                seconds = sum(result.seconds for result in ended if isinstance(result, Done))
                return Searched(stop.value, seconds, [r for r in ended if isinstance(r, Failed)])

    def _refit(
        self, winners: dict[int | None, Cell], official: bool
    ) -> "asyncio.Future[list[Done | Failed]]":
        tasks = [self.plan.fit_task(cell, outer, official) for outer, cell in winners.items()]
        return asyncio.gather(*(self._request(task, keep_timeout=official) for task in tasks))

    def _request(
        self, task: Task, fits: int = 1, keep_timeout: bool = False
    ) -> "asyncio.Future[Done | Failed]":
        return self.submit(Request(self.number, task, self.plan.partition.material, fits, keep_timeout))
