"""`svmbench run`: its options. Its steps are in running.py, which is slow to import."""

from pathlib import Path

import click

from svmbench.cli import workers
from svmbench.cli.options import FOLDER


@click.command()
@click.argument("config")
@click.option(
    "-o", "--output", metavar="DIR", type=FOLDER, help="The results folder.  [default: results/NAME]"
)
@workers.jobs_option
@click.option("--datasets", metavar="A,B", help="Run only these data sets.")
@click.option("--methods", metavar="A,B", help="Run only these methods.")
@click.option("--dry-run", is_flag=True, help="Print the tasks, the fits and the memory, and stop.")
@click.option("--offline", is_flag=True, help="Download nothing.")
@workers.scheduler_option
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

    file = find_config(config)
    workers.prepare(local=not (dry_run or scheduler))

    from svmbench.cli import running
    from svmbench.cli.display import Display
    from svmbench.config.load import load_experiment
    from svmbench.experiment.study import Study

    experiment = load_experiment(file)
    chosen = running.chosen_rows(experiment, datasets, methods)
    with Display() as display:
        study = Study(experiment, chosen, offline, display)
        executor = workers.start(experiment.settings, jobs, scheduler, display.on_message)
        if dry_run:
            running.print_plan(study, executor, display)
        elif not running.carry_out(study, executor, output or experiment.default_folder, display):
            raise SystemExit(1)
