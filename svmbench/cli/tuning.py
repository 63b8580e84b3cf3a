"""The steps of `svmbench tune` that need the heavy layers."""

from contextlib import nullcontext
from pathlib import Path

import click

from svmbench.cli import leaderboard, running, workers
from svmbench.cli.display import Display
from svmbench.cli.options import writing
from svmbench.data.dataset import Dataset
from svmbench.data.readers.files import describe
from svmbench.data.sources import Files, load
from svmbench.errors import InputError
from svmbench.execution.tasks import DIED, Executor
from svmbench.experiment.examination import examined
from svmbench.experiment.novelty import TOLERATED, Detection, detect
from svmbench.experiment.tuning import Tuning
from svmbench.experiment.wishes import Wishes
from svmbench.model_files.encoding import save_model
from svmbench.model_files.tuned import TunedModel
from svmbench.report.tables import write_tables
from svmbench.results.scratch import scratch_folder
from svmbench.search.model import Model
from svmbench.search.work import Failure


def carry_out(
    source: Files, wishes: Wishes, output: Path, results: Path | None, jobs: int | None, scheduler: str | None
) -> None:
    data = examined(load(source), source.positive is not None)
    click.echo("\n".join([f"rows: {len(data.train.y):,}", *describe(data.layout), *data.notes]))
    data.layout.pop("notes", None)  # they quote the test file, which has no place in the model
    try:
        wishes.check(data.task)
    except InputError as error:
        raise InputError(f"{source.train}: {error}. If the task is another, set --task") from None
    if data.task == "novelty":
        detection = detect(data, wishes)
        click.echo(_about(detection, wishes))
        _save(detection.model, detection.fit["converged"], "the detector", data, output)
        return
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
        whole = fit["rows"] >= tuning.partition.training_rows(None)
        _save(fit["model"], fit["converged"], name, data, output, None if whole else fit["rows"])
        return True
    return False


def _save(
    model: Model, converged: bool, name: str, data: Dataset, output: Path, some: int | None = None
) -> None:
    """`some` is the number of rows that the model was fitted on, if that was not all of them."""
    tuned = TunedModel(model.preprocessor, model.estimator, data.classes, data.layout, target=model.target)
    with writing(output):
        save_model(tuned, output)
    state = "" if converged else " (not converged)"
    total = len(data.train.y)
    rows = f"the {some:,} of {total:,} rows that time allowed" if some else f"all {total:,} rows"
    click.echo(f"Saved {name}, fitted on {rows}{state}, to {output}")


def _about(detection: Detection, wishes: Wishes) -> str:
    estimator = detection.model.estimator
    by_nu = "from --nu" if wishes.nu else "the default, which --nu changes"
    by_gamma = "from --gamma"
    if not wishes.gamma:
        fewer = f", divided by {2**detection.halvings} to flag fewer held-out rows" * bool(detection.halvings)
        by_gamma = f"1 / the scaled rows' total variance{fewer}; --gamma sets it"
    held_out = detection.held_out
    lines = [
        f"scale: {detection.scale}",
        "search: none, as there are no labels. Every row is taken to be normal",
        f"nu: {estimator.nu:g} ({by_nu}): about this share of the training rows is left outside",
        f"gamma: {estimator.gamma:.6g} ({by_gamma})",
        f"gap: {estimator.gap_:.1e}, with {estimator.support_vectors_.shape[0]:,} support vectors",
        "",
        f"It flags {held_out.share:.1%} of {held_out.rows:,} held-out rows. Expect that of new normal rows.",
    ]
    if held_out.share > TOLERATED * estimator.nu:
        lines.append("This is well above nu. More rows, fewer features or a smaller --gamma lower it.")
    if test := detection.test:
        lines.append(f"It flags {test.share:.1%} of the {test.rows:,} test rows.")
    return "\n".join([*lines, ""])
