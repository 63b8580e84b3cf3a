"""The methods of `tune` go up the rungs together, and one that cannot win is dropped."""

import asyncio
from dataclasses import dataclass
from math import inf

from svmbench.experiment import allowance
from svmbench.experiment.material import Scope
from svmbench.experiment.protocol import Searched, Trial
from svmbench.search.adaptive import Ascent, Steps
from svmbench.search.rungs import plan_rungs

# Standard errors in favour of the method named first, which by default is by far the cheapest. A judgement.
FIRST_DOUBT = 4
DROPPED_ROWS = 5000  # a judgement: any method is cheap to refit on so many, for its line of the leaderboard


@dataclass(eq=False)
class Runner:
    """One method's search on one scope."""

    trial: Trial
    ascent: Ascent
    searched: Searched

    async def do(self, steps: Steps, deadline: float) -> None:
        await self.trial.drive(steps, self.searched, deadline)


class Race:
    """Every decision waits for all methods to end a rung, so none depends on which is quicker."""

    def __init__(self, time: allowance.Allowance) -> None:
        self.time = time
        self.deadline = time.until(allowance.SEARCH)
        self.trials: list[Trial] = []  # a tie goes to the first
        self.heats: dict[Scope, asyncio.Task[dict[Trial, Searched]]] = {}  # one race for each scope

    async def result(self, trial: Trial, scope: Scope) -> Searched:
        if scope not in self.heats:
            self.heats[scope] = asyncio.create_task(self._run(scope))
        return (await self.heats[scope])[trial]

    async def _run(self, scope: Scope) -> dict[Trial, Searched]:
        first = self.trials[0].plan
        sample, splits = first.partition.material.searched(scope)
        objective = first.objective.on(sample)
        rungs = plan_rungs(sample, splits, objective)
        runners = []
        for trial in self.trials:
            ascent = Ascent(trial.plan.estimator, trial.plan.grid(scope.outer), objective, rungs, True)
            runners.append(Runner(trial, ascent, Searched(scope, objective)))
        # The first method's first rung has no deadline, so that there is always a model.
        others = [each.do(each.ascent.next_rung(), self.deadline) for each in runners[1:]]
        await asyncio.gather(runners[0].do(runners[0].ascent.next_rung(), inf), *others)
        alive = [each for each in runners if each.ascent.marks]
        while going := [each for each in alive if each.ascent.rungs_left]:
            if len(alive) == 1 and alive[0].ascent.settled:
                break
            await asyncio.gather(*(each.do(each.ascent.next_rung(), self.deadline) for each in going))
            alive = _in_contention(alive)
        await asyncio.gather(*(each.do(each.ascent.finish(), self.deadline) for each in alive))
        return {each.trial: self._conclude(each, alive) for each in runners}

    def _conclude(self, runner: Runner, alive: list[Runner]) -> Searched:
        """Record a method's choice, and how many rows its refit can afford."""
        searched = runner.searched
        searched.choice = runner.ascent.choice()
        if not (winner := searched.choice.winner):
            return searched
        searched.dropped = runner not in alive
        rungs = runner.ascent.rungs
        reached = runner.ascent.rung.rows
        share = allowance.LEADER if runner is _leader(alive) else allowance.RUNNER_UP
        seconds = next(pace for block, pace in reversed(searched.paces) if winner.params in block.cells)
        rows = max(self.time.rows(share, reached, seconds), rungs[0].rows)
        if searched.dropped:
            rows = min(rows, max(reached, DROPPED_ROWS))
        if len(rungs) > 1 and rows < runner.trial.plan.partition.training_rows(searched.scope.outer):
            searched.refit_rows = int(rows)
        return searched


def _leader(runners: list[Runner]) -> Runner:
    return max(runners, key=lambda runner: runner.ascent.form.mark.merit)


def _in_contention(runners: list[Runner]) -> list[Runner]:
    """Those that may yet overtake the leader. One whose rung failed goes no further, but keeps its score."""
    going = [runner for runner in runners if runner.ascent.rungs_left]
    if not going or (leader := _leader(going).ascent).flat:
        return runners
    doubts = {going[0]: FIRST_DOUBT}
    beaten = [runner for runner in going if not runner.ascent.may_overtake(leader, doubts.get(runner))]
    return [runner for runner in runners if runner not in beaten]
