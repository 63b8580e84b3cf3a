"""The steps of `svmbench run` that need the heavy layers."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import click
from tabulate import tabulate

from svmbench.cli.display import Display
from svmbench.cli.options import check_known
from svmbench.config.schema import Experiment
from svmbench.errors import InputError
from svmbench.execution.tasks import Executor, size_text
from svmbench.experiment.study import Name, Study
from svmbench.report.tables import write_tables
from svmbench.results.records import Run
from svmbench.results.store import Store

# An interrupted run writes cells.csv and predictions.csv only below this many lines, so that it ends soon.
QUICK_LINES = 100_000
# What a run writes. It replaces none of these in a folder that holds no run.
WRITTEN = [
    *("manifest.json", "machine.json", "resolved.yaml", "summary.csv", "cells.csv", "predictions.csv"),
    *(f"{table}.{kind}" for table in ("data", "accuracy", "timing") for kind in ("csv", "md", "tex")),
]


def chosen_rows(experiment: Experiment, datasets: str | None, methods: str | None) -> set[Name]:
    named = _chosen("--datasets", datasets, [*experiment.datasets, *experiment.suites], "data set")
    members = [member for name in named for member in experiment.suites.get(name, [name])]
    wanted = product(members, _chosen("--methods", methods, list(experiment.labels), "method"))
    rows = {(row.dataset, row.method) for row in experiment.rows}.intersection(wanted)
    if not rows:
        raise InputError("the config runs none of these methods on these data sets")
    return rows


def _chosen(option: str, given: str | None, known: list[str], what: str) -> list[str]:
    if given is None:
        return known
    names = [given] if given in known else [name.strip() for name in given.split(",")]
    check_known(option, what, names, known)
    return names


def print_plan(study: Study, executor: Executor, display: Display) -> None:
    workloads = study.workloads(executor.task_budget)
    lines = []
    for name in dict.fromkeys([*workloads, *study.chosen]):
        if not (work := workloads.get(name)):
            lines.append([*name, *[""] * 5, "unavailable"])
            continue
        plan = study.plans[name]
        remarks = {
            "over the budget": work.memory > executor.task_budget,
            "only the first round of an adaptive search": plan.strategy == "adaptive" and bool(plan.searches),
            "searched only to guide another row": name not in study.chosen,
        }
        counts = [f"{count:,}" for count in (plan.row.cells, work.tasks, work.fits)]
        remark = ", ".join(text for text, applies in remarks.items() if applies)
        lines.append([*name, plan.partition.protocol, *counts, size_text(work.memory), remark])
    headings = ["data set", "method", "protocol", "cells", "tasks", "fits", "memory", ""]
    display.close()
    click.echo(tabulate(lines, headings, disable_numparse=True, colalign=["left"] * 3 + ["right"] * 4))
    tasks = sum(work.tasks for work in workloads.values())
    fits = sum(work.fits for work in workloads.values())
    click.echo(
        f"\n{tasks:,} tasks and {fits:,} fits, within a memory budget of {size_text(executor.task_budget)}."
    )


@contextmanager
def opened(folder: Path, option: str) -> Iterator[Store]:
    """A results folder, locked. `option` is how the user names another."""
    store = Store(folder)
    try:
        if not store.exists and (others := [name for name in WRITTEN if (folder / name).exists()]):
            raise InputError(
                f"a run would replace {folder / others[0]}, which no run wrote. Give {option} another folder"
            )
        with store.locked():
            yield store
    except BrokenPipeError:
        raise  # the reader of the output has left, which click takes quietly
    except OSError as error:
        cause = f"cannot write to {folder}: {error.strerror}" if error.strerror else error
        raise InputError(
            f"{cause}. Finished tasks are kept, and the same command goes on from them"
        ) from None


def carry_out(study: Study, executor: Executor, folder: Path, display: Display) -> bool:
    """Whether every row of the summary is `ok` or allowed."""
    with opened(folder, "-o") as store:
        try:
            study.run(store, executor)
        except (KeyboardInterrupt, ConnectionError):
            executor.close()
            if run := study.so_far():
                _finish(run, folder, display, raw=_lines(run) < QUICK_LINES)
            raise
        executor.close()
        run = study.so_far()
        assert run
        _finish(run, folder, display, raw=True)
    return all(outcome.status in ("ok", *study.experiment.settings.allow) for outcome in run.outcomes)


def _lines(run: Run) -> int:
    return sum(len(row.cells) + len(row.predictions.row if row.predictions else ()) for row in run.outcomes)


def _finish(run: Run, folder: Path, display: Display, raw: bool) -> None:
    display.close()
    click.echo(write_tables(run, folder, raw=raw))
    made = "the figures and the page" if raw else "cells.csv, predictions.csv, the figures and the page"
    display.summarise()
    click.echo(
        f"The tables are in {folder}. `svmbench report {shlex.quote(str(folder))}` makes {made}.", err=True
    )
