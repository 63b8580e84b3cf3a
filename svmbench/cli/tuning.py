"""The steps of `svmbench tune` that need the heavy layers."""

from contextlib import nullcontext
from pathlib import Path

import click

from svmbench.cli import leaderboard, running, workers
from svmbench.cli.display import Display
from svmbench.cli.own_files import writing
from svmbench.data.dataset import Dataset
from svmbench.data.readers.files import describe
from svmbench.data.sources import Files, load
from svmbench.errors import InputError
from svmbench.execution.tasks import DIED, Executor
from svmbench.experiment.examination import examined
from svmbench.experiment.tuning import Tuning, Wishes
from svmbench.model_files.encoding import save_model
from svmbench.model_files.tuned import TunedModel
from svmbench.report.tables import write_tables
from svmbench.results.scratch import scratch_folder
from svmbench.search.work import Failure


def carry_out(
    source: Files, wishes: Wishes, output: Path, results: Path | None, jobs: int | None, scheduler: str | None
) -> None:
    data = examined(load(source), source.positive is not None)
    click.echo("\n".join([f"rows: {len(data.train.y):,}", *describe(data.layout), *data.notes]))
    data.layout.pop("notes", None)  # they quote the test file, which has no place in the model
    display = Display()
    tuning = Tuning(source, data, wishes, display)
    click.echo(leaderboard.plan(tuning))

    executor = workers.start(tuning.experiment.settings, jobs, scheduler, display.on_message)
    home = nullcontext(results) if results else scratch_folder(source.train, output)
    with home as folder, running.opened(folder, "--results") as store:
        with display:
            tuning.run(store, executor)
        display.summarise()
        if results and (run := tuning.so_far()):
            write_tables(run, results)
        if tuning.standings:
            click.echo(leaderboard.render(tuning))
        if _save_best(tuning, data, executor, output):
            return
    causes = "\n".join(leaderboard.left_out(tuning))
    if DIED in causes:
        raise click.ClickException(
            f"no model was saved. If memory ran out, lower -j or --search-rows\n{causes}"
        )
    raise InputError(f"{source.train}: no method can take this file\n{causes}")


def _save_best(tuning: Tuning, data: Dataset, executor: Executor, output: Path) -> bool:
    """Save the best method that can be fitted on all the rows. False if there is none."""
    for standing in tuning.standings:
        name = standing.outcome.method
        fit = tuning.final_fit(standing, executor)
        if isinstance(fit, Failure):
            tuning.left_out[name] = fit
            click.echo(f"{name}: not saved, as its fit on all rows did not finish: {fit.cause}")
            continue
        model = TunedModel(fit["model"].preprocessor, fit["model"].estimator, data.classes, data.layout)
        with writing(output):
            save_model(model, output)
        state = "" if fit["converged"] else " (not converged)"
        rows = f"all {len(data.train.y):,} rows"
        if fit["rows"] < tuning.partition.training_rows(None):
            rows = f"the {fit['rows']:,} of {len(data.train.y):,} rows that time allowed"
        click.echo(f"Saved {name}, fitted on {rows}{state}, to {output}")
        return True
    return False
