"""A whole run: load the data, plan the rows, run them, and keep the folder's records true."""

import asyncio
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from operator import attrgetter
from typing import cast

from svmbench.config.schema import DatasetEntry, Experiment, Row
from svmbench.data.dataset import Dataset
from svmbench.data.readers.files import describe, describe_briefly
from svmbench.data.sources import Catalogued, Files, load
from svmbench.errors import UnavailableError
from svmbench.execution.tasks import Executor
from svmbench.experiment import fitting, scoring
from svmbench.experiment.digests import class_code, digest, own_code
from svmbench.experiment.dispatch import Dispatcher
from svmbench.experiment.examination import examined
from svmbench.experiment.outcome import outcome_of
from svmbench.experiment.partition import Partition
from svmbench.experiment.plan import Plan, Workload
from svmbench.experiment.progress import Progress, Tally
from svmbench.experiment.protocol import Trial
from svmbench.experiment.race import Race
from svmbench.results.records import DatasetInfo, Manifest, Outcome, Run, Status
from svmbench.results.store import Store, assemble
from svmbench.search.metrics import DEFAULT_METRICS
from svmbench.search.objective import Objective
from svmbench.search.work import Failure

Name = tuple[str, str]  # a data set, or one of its levels, and a method


class Study:
    """Making one reads and splits the data, so bad input is refused before any work.

    `chosen` goes by the config's names. From here on, each level of a data set is a data set of its own.
    """

    plan_class = Plan
    race: Race | None = None  # without one, each row searches on its own

    def __init__(
        self, experiment: Experiment, chosen: Collection[Name], offline: bool, progress: Progress
    ) -> None:
        self.experiment = experiment
        self.progress = progress
        self.entries = {level.name: level for entry in experiment.datasets.values() for level in entry.levels}
        self.rows = {
            (name, row.method): replace(row, dataset=name)
            for name, entry in self.entries.items()
            for row in experiment.rows
            if row.dataset == entry.source.name
        }
        self.chosen = [name for name in self.rows if (self.entries[name[0]].source.name, name[1]) in chosen]
        self.data: dict[str, Dataset | None] = {}  # by the config's name; None if it cannot be had
        self.partitions: dict[str, Partition | None] = {}
        self.plans: dict[Name, Plan] = {}  # the chosen rows, and those that they search near
        self.trials: dict[Name, Trial] = {}
        self.outcomes: dict[Name, Outcome] = {}
        self.manifest: Manifest | None = None
        for name in self.chosen:
            dataset = name[0]
            if dataset not in self.partitions:
                self.partitions[dataset] = self._load(dataset, offline)
            if partition := self.partitions[dataset]:
                self._plan(name, partition)

    def workloads(self, budget: int) -> dict[Name, Workload]:
        for plan in self.plans.values():
            plan.budget = budget
        return {
            name: plan.workload(searches_only=name not in self.chosen) for name, plan in self.plans.items()
        }

    def run(self, store: Store, executor: Executor) -> None:
        workloads = self.workloads(executor.task_budget)
        self._open(store, executor)
        for name in self.chosen:
            if failure := self._refusal(name):
                self._keep(store, _not_run(name, failure))
                self.plans.pop(name, None)
        dispatcher = Dispatcher(executor, store, self.progress)
        tallies = []
        for number, (name, plan) in enumerate(self.plans.items()):
            guide = self.trials[name[0], plan.guide.row.method] if plan.guide else None
            self.trials[name] = Trial(number, plan, dispatcher, guide, self.race)
            size = plan.partition.training_rows(None)
            tallies.append(Tally(" ".join(name), workloads[name].fits, size, plan.strategy == "grid"))
        self.progress.begin(tallies)
        asyncio.run(dispatcher.serve(self._run_rows(store, executor)))

    def so_far(self) -> Run | None:
        """None until the run has begun."""
        if self.manifest is None:
            return None
        return assemble(self.manifest, [self.outcomes.get(name) for name in self.manifest.rows])

    def _refusal(self, name: Name) -> Failure | None:
        """Why a row is not started."""
        if name in self.plans:
            return None
        # Only a catalogued set can be unavailable, and `fetch` knows it by the catalogue's name.
        entry = cast(Catalogued, self.entries[name[0]].source).entry
        cause = f"The data could not be had: see the command svmbench fetch {entry.name}"
        return Failure(cause, "unavailable")

    def _load(self, dataset: str, offline: bool) -> Partition | None:
        entry = self.entries[dataset]
        if entry.source.name not in self.data:
            self.data[entry.source.name] = self._read(entry, offline)
        if (data := self.data[entry.source.name]) is None:
            return None
        rows = [self.rows[name] for name in self.chosen if name[0] == dataset]
        search_rows = {row.treatment.search_rows for row in rows if row.grid}
        objective = Objective(self._metric(entry))
        return Partition(data, entry, self.experiment.settings.seed, objective, search_rows)

    def _metric(self, entry: DatasetEntry) -> str:
        return self.experiment.settings.metric or DEFAULT_METRICS[entry.task or "classification"]

    def _read(self, entry: DatasetEntry, offline: bool) -> Dataset | None:
        source = entry.source
        seed = self.experiment.settings.seed
        try:
            data = load(source, seed=seed, offline=offline, progress=self.progress.on_download)
        except UnavailableError as error:
            self.progress.on_message(f"{source.name} is unavailable: {error}")
            return None
        if isinstance(source, Files):
            data = examined(data, source.positive is not None)
            lines = [f"{source.name} was read as:", *describe(data.layout), *data.notes]
            if sum(isinstance(other.source, Files) for other in self.experiment.datasets.values()) > 3:
                lines = [f"{source.name}: {describe_briefly(data.layout)}", *data.notes]
            self.progress.on_message("\n  ".join(lines))
        return data

    def _plan(self, name: Name, partition: Partition) -> Plan:
        if name not in self.plans:
            row = self.rows[name]
            guide = self._plan((row.dataset, row.treatment.near), partition) if row.treatment.near else None
            self.plans[name] = self.plan_class(row, partition, self.experiment.settings, guide)
        return self.plans[name]

    def _recipe(self, row: Row) -> str:
        """A digest of all that makes a row's outcome, but for the content of its data."""
        entry = self.entries[row.dataset]
        near = row.treatment.near
        return digest(
            [class_code(row.estimator), own_code(fitting.__name__), own_code(scoring.__name__)],
            [row.implied, row.fixed, row.grid, row.treatment.model_dump(), entry.design.model_dump()],
            [row.tied, entry.level, entry.source.model_dump(exclude={"train", "test"})],
            self.experiment.settings.model_dump(include={"seed", "search", "best_of_grid", "threads"}),
            self._metric(entry),
            near and self._recipe(self.rows[row.dataset, near]),
        )

    def _open(self, store: Store, executor: Executor) -> None:
        """Rows from earlier runs stay in the tables, unless their data changed or this run replaces them."""
        earlier = store.manifest()
        listed = set(earlier.rows) if earlier else set()
        before = {info.name: info for info in earlier.datasets} if earlier else {}
        infos = dict(before)
        for dataset, partition in self.partitions.items():
            source = self.entries[dataset].source
            credit = source.entry.credit if isinstance(source, Catalogued) else ""
            if partition:
                infos[dataset] = partition.info(credit)
            else:  # that the data cannot be had now is no reason to drop a stored result
                infos.setdefault(dataset, DatasetInfo(name=dataset, credit=credit))
        fingerprints = attrgetter("fingerprint", "splits_fingerprint")
        unchanged = {name for name, info in before.items() if fingerprints(info) == fingerprints(infos[name])}
        recipes = {name: self._recipe(row) for name, row in self.rows.items()}
        for name in self.rows:
            outcome = store.outcome(*name) if name in listed and name[0] in unchanged else None
            if outcome and (outcome.recipe == recipes[name] or name not in self.chosen):
                self.outcomes[name] = outcome
            else:
                store.forget_outcome(*name)
        rows = [name for name in self.rows if name in self.chosen or name in listed]
        shown = dict.fromkeys(dataset for dataset, _ in rows)
        settings = self.experiment.settings
        manifest = Manifest(
            name=settings.name,
            config=self.experiment.resolved,
            machine=executor.machine() | {"threads_for_timing": settings.threads},
            datasets=[_with_standing(infos[dataset], self.entries[dataset]) for dataset in shown],
            labels=self.experiment.labels,
            rows=rows,
            recipes=[recipes[name] for name in rows],
        )
        store.save_manifest(manifest)
        self.manifest = manifest

    def _keep(self, store: Store, outcome: Outcome) -> None:
        name = outcome.dataset, outcome.method
        outcome.recipe = self._recipe(self.rows[name])
        self.outcomes[name] = outcome
        store.save_outcome(outcome)

    async def _run_rows(self, store: Store, executor: Executor) -> None:
        # Enough rows at a time to keep every worker busy, and no more, since each holds all its tasks.
        room = asyncio.Semaphore(executor.capacity + 1)
        waiting = Counter(name[0] for name in self.chosen)

        async def run_row(trial: Trial) -> None:
            async with room:
                await trial.run()
            outcome = outcome_of(trial)
            self._keep(store, outcome)
            self.progress.row_ended(trial.number, outcome)
            waiting[outcome.dataset] -= 1
            if not waiting[outcome.dataset]:
                executor.release(outcome.dataset)

        await asyncio.gather(*(run_row(self.trials[name]) for name in self.chosen if name in self.trials))


def _not_run(name: Name, failure: Failure) -> Outcome:
    note = f"{failure.cause[0].upper()}{failure.cause[1:]}."
    return Outcome(dataset=name[0], method=name[1], status=cast(Status, failure.status), notes=[note])


def _with_standing(info: DatasetInfo, entry: DatasetEntry) -> DatasetInfo:
    """With the fields that the config alone settles, whether or not this run read the data."""
    base = entry.source.name if entry.level else None
    standing = {"base": base, "level": entry.level, "statistics": entry.statistics}
    return info.model_copy(update=standing | {"task": entry.task or info.task})
