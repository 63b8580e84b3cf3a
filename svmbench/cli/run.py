import gc
import os
import signal
from contextlib import ExitStack, closing
from pathlib import Path

import click

from svmbench.errors import InputError


@click.command()
@click.argument("config")
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The results folder.  [default: results/NAME]",
)
@click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 4096),
    help="Tasks at a time.  [default: the cores, as memory allows]",
)
@click.option("--datasets", metavar="A,B", help="Run only these data sets.")
@click.option("--methods", metavar="A,B", help="Run only these methods.")
@click.option("--dry-run", is_flag=True, help="Print the tasks, the fits and the memory, and stop.")
@click.option("--offline", is_flag=True, help="Download nothing.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask cluster.")
def run(
    config: str,
    output: Path | None,
    jobs: int | None,
    datasets: str | None,
    methods: str | None,
    dry_run: bool,
    offline: bool,
    scheduler: str | None,
) -> None:
    """Run an experiment and print its tables.

    CONFIG is a YAML file, or the name of a shipped config such as quick or gauss2. Each finished task is
    stored at once, so the same command goes on from wherever a run stopped.
    """
    from svmbench.config.library import find_config
    from svmbench.execution.machine import default_jobs
    from svmbench.execution.pool import Pool

    if os.name != "posix":
        raise InputError("`svmbench run` needs Linux, macOS or WSL")
    file = find_config(config)
    # A shell starts a background job deaf to SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    gc.set_threshold(100_000)  # imports and records make many objects and little garbage
    with ExitStack() as stack:
        pool = stack.enter_context(closing(Pool(jobs or default_jobs())))
        if not (dry_run or scheduler):
            pool.prestart()

        from svmbench.cli import running
        from svmbench.cli.display import Display
        from svmbench.config.load import load_experiment
        from svmbench.experiment.study import Study

        experiment = load_experiment(file)
        chosen = running.chosen_rows(experiment, datasets, methods)
        display = stack.enter_context(Display())
        study = Study(experiment, chosen, offline, display)
        executor = running.executor_for(experiment, pool, scheduler, jobs, display)
        stack.callback(executor.close)
        if dry_run:
            running.print_plan(study, executor, display)
        elif not running.carry_out(study, executor, output or experiment.default_folder, display):
            raise SystemExit(1)
