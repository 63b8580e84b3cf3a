"""The methods of `tune` go up the rungs together, and one that cannot win is dropped."""

import asyncio
from dataclasses import dataclass, field
from math import inf
from typing import Any

from svmbench.experiment import allowance
from svmbench.experiment.allowance import Allowance
from svmbench.experiment.material import Scope
from svmbench.experiment.outcome import Searched
from svmbench.experiment.protocol import Log, Trial
from svmbench.search.adaptive import Ascent, Steps
from svmbench.search.choice import Grid
from svmbench.search.objective import Objective
from svmbench.search.rungs import plan_rungs

# Standard errors in favour of the method named first, which by default is by far the cheapest. A judgement.
FIRST_DOUBT = 4
DROPPED_ROWS = 5000  # on which any method is cheap to refit, for its line of the leaderboard


@dataclass(eq=False)
class Runner:
    """One method's search on one scope."""

    trial: Trial
    scope: Scope
    ascent: Ascent
    log: Log = field(default_factory=Log)

    async def do(self, steps: Steps, deadline: float) -> None:
        await self.trial.drive(steps, self.scope, self.ascent.objective, self.log, deadline)


class Race:
    """Every decision waits for all methods to end a rung, so none depends on which is quicker."""

    def __init__(self, time: Allowance) -> None:
        self.time = time
        self.deadline = time.until(allowance.SEARCH)
        self.trials: list[Trial] = []  # a tie goes to the first
        self.heats: dict[Scope, asyncio.Task[dict[Trial, Searched]]] = {}

    async def result(self, trial: Trial, scope: Scope) -> Searched:
        if scope not in self.heats:
            self.heats[scope] = asyncio.create_task(self._run(scope))
        return (await self.heats[scope])[trial]

    async def _run(self, scope: Scope) -> dict[Trial, Searched]:
        plans = [trial.plan for trial in self.trials]
        sample, splits = plans[0].partition.material.searched(scope)
        objective = plans[0].objective.on(sample)
        rungs = plan_rungs(sample, splits, objective)
        runners = [
            Runner(trial, scope, Ascent(plan.estimator, plan.grid(scope.outer), objective, rungs, True))
            for trial, plan in zip(self.trials, plans, strict=True)
        ]
        # The first method's first rung has no deadline, so that there is always a model.
        await asyncio.gather(
            *(
                each.do(each.ascent.next_rung(), inf if each is runners[0] else self.deadline)
                for each in runners
            )
        )
        alive = [each for each in runners if each.ascent.marks]
        while going := [each for each in alive if each.ascent.rungs_left]:
            if len(alive) == 1 and alive[0].ascent.settled:
                break
            await asyncio.gather(*(each.do(each.ascent.next_rung(), self.deadline) for each in going))
            alive = _in_contention(alive)
        await asyncio.gather(*(each.do(each.ascent.finish(), self.deadline) for each in alive))
        return {each.trial: self._searched(each, alive) for each in runners}

    def _searched(self, runner: Runner, alive: list[Runner]) -> Searched:
        searched = runner.log.searched(runner.ascent.choice())
        if not (winner := searched.choice.winner):
            return searched
        rungs = runner.ascent.rungs
        reached = runner.ascent.rung.rows
        dropped = runner not in alive
        share = allowance.LEADER if runner is _leader(alive) else allowance.RUNNER_UP
        affordable = max(
            self.time.rows(share, reached, runner.log.seconds_a_fold(winner.params)), rungs[0].rows
        )
        rows = min(affordable, max(reached, DROPPED_ROWS) if dropped else inf)
        whole = len(rungs) == 1 or rows >= runner.trial.plan.partition.training_rows(runner.scope.outer)
        return searched._replace(dropped=dropped, refit_rows=None if whole else int(rows))


def _leader(runners: list[Runner]) -> Runner:
    return max(runners, key=lambda runner: runner.ascent.form.mark.merit)


def _in_contention(runners: list[Runner]) -> list[Runner]:
    """One whose rung failed goes no further, but keeps its score."""
    going = [runner for runner in runners if runner.ascent.rungs_left]
    if not going or (leader := _leader(going).ascent).flat:
        return runners
    return [
        runner
        for runner in runners
        if runner not in going
        or runner.ascent.may_overtake(leader, FIRST_DOUBT if runner is going[0] else None)
    ]


class RacingTrial(Trial):
    def __init__(self, race: Race, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.race = race
        race.trials.append(self)

    async def _choose(self, grid: Grid, scope: Scope, objective: Objective) -> Searched:
        return await self.race.result(self, scope)
