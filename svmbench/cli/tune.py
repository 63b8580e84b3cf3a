from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from svmbench.cli import workers
from svmbench.cli.own_files import FILE, check_writable, read_options, writing
from svmbench.errors import InputError

if TYPE_CHECKING:
    from svmbench.data.dataset import Dataset
    from svmbench.execution.tasks import Executor
    from svmbench.experiment.tuning import Tuning

DEFAULT_METHODS = ("linear", "poly2", "gauss2", "kernel")


def comma_separated(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    return tuple(dict.fromkeys(part.strip() for value in values for part in value.split(",") if part.strip()))


def listed(name: str, help: str) -> Any:
    return click.option(name, metavar="A,B", multiple=True, callback=comma_separated, help=help)


@click.command(context_settings={"show_default": True})
@click.argument("file", type=FILE)
@click.option(
    "-o", "--output", type=FILE, required=True, metavar="MODEL", help="Where to save the best model."
)
@click.option("--test", type=FILE, help="A file to score on. It plays no part in any choice.")
@listed("--methods", f"The methods to compare.  [default: those of {', '.join(DEFAULT_METHODS)} that fit]")
@click.option(
    "--metric",
    type=click.Choice(["accuracy", "balanced_accuracy", "f1", "mcc", "roc_auc"]),
    help="What to choose by and report.  [default: accuracy, or balanced_accuracy if a class is rare]",
)
@click.option(
    "--class-weight",
    type=click.Choice(["balanced", "none"]),
    help="balanced gives every class the same total weight.  [default: as suits the metric]",
)
@click.option("--multiclass", type=click.Choice(["ovo", "ovr"]), help="[default: each method's own]")
@click.option("--probability", is_flag=True, help="Calibrate the saved model, for `predict --probabilities`.")
@click.option("--scale", type=click.Choice(["none", "minmax", "standard"]), help="[default: from the data]")
@click.option(
    "--folds", type=click.IntRange(2, 1000), help="[default: 5, or 3 for a search on over 5,000 rows]"
)
@click.option(
    "--search-rows", type=click.IntRange(100), default=10_000, help="Search on about this many rows at most."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="For the folds and the subsample.")
@workers.jobs_option
@workers.scheduler_option
@click.option(
    "--results",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Leave a results folder for `svmbench report`.",
)
@click.option("--target", metavar="COLUMN", help="The column of labels, by name or by position from 1.")
@click.option("--positive", metavar="LABEL", help="The positive one of two classes.")
@click.option("--group", metavar="COLUMN", help="Rows that share this column's value stay in one fold.")
@click.option("--weight", metavar="COLUMN", help="The column of sample weights.")
@listed("--drop", "Columns to leave out.")
@listed("--keep", "Columns to use although they look like ids.")
@listed("--text", "Columns to read as categories although they hold numbers.")
@listed("--missing", "The spellings of a missing value.")
@click.option(
    "--format", type=click.Choice(["libsvm", "table", "csv", "tsv"]), help="[default: from the file]"
)
@click.option("--separator", help="A character, or tab or space.  [default: from the file]")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.  [default: from the file]")
@click.option("--header/--no-header", default=None, help="[default: from the file]")
@click.option("--skip", type=click.IntRange(0), help="Lines above the table.  [default: from the file]")
@click.option("--encoding", help="[default: utf-8]")
def tune(
    file: Path,
    output: Path,
    test: Path | None,
    methods: tuple[str, ...],
    multiclass: str | None,
    probability: bool,
    jobs: int | None,
    scheduler: str | None,
    results: Path | None,
    **options: Any,
) -> None:
    """Find the best SVM for a LIBSVM, CSV or TSV file, and save it.

    The metric, the class weights, the scaling and the grids come from the data. The saved model is the one
    with the best cross-validation score on the training rows. If it is stopped, the same command goes on
    from where it was.
    """
    check_writable(output, file, test)
    asked = {
        name: options.pop(name)
        for name in ("metric", "class_weight", "scale", "folds", "search_rows", "seed")
    }
    reading = read_options(options)
    workers.prepare(local=not scheduler)

    from svmbench.cli import leaderboard, running
    from svmbench.cli.display import Display
    from svmbench.data.readers.files import describe
    from svmbench.data.sources import Files, load
    from svmbench.execution.tasks import DIED
    from svmbench.experiment.examination import examined
    from svmbench.experiment.tuning import Tuning, Wishes
    from svmbench.report.tables import write_tables
    from svmbench.results.scratch import scratch_folder

    needs = {
        "class_weight": asked["class_weight"] == "balanced",
        "multiclass": multiclass,
        "probability": probability,
    }
    fixed = {"multiclass": multiclass} if multiclass else {}
    candidates = {_checked(name, needs): fixed for name in methods or DEFAULT_METHODS}
    wishes = Wishes(candidates, insist=bool(methods), tabulated=bool(results), **asked)
    source = Files.model_construct(name=file.name, train=file, test=test, **dict(reading))
    data = examined(load(source), source.positive is not None)
    click.echo("\n".join([f"rows: {len(data.train.y):,}", *describe(data.layout), *data.notes]))
    data.layout.pop("notes", None)  # they quote the test file, which has no place in the model
    display = Display()
    tuning = Tuning(source, data, wishes, display)
    click.echo(leaderboard.plan(tuning))

    executor = workers.start(tuning.experiment.settings, jobs, scheduler, display.on_message)
    home = nullcontext(results) if results else scratch_folder(file, output)
    with home as folder, running.opened(folder, "--results") as store:
        with display:
            tuning.run(store, executor)
        display.summarise()
        if results and (run := tuning.so_far()):
            write_tables(run, results)
        if tuning.standings:
            click.echo(leaderboard.render(tuning))
        if _save_best(tuning, data, probability, executor, output):
            return
    causes = "\n".join(leaderboard.left_out(tuning))
    if DIED in causes:
        raise click.ClickException(
            f"no model was saved. If memory ran out, lower -j or --search-rows\n{causes}"
        )
    raise InputError(f"{file}: no method can take this file\n{causes}")


def _checked(name: str, needs: dict[str, Any]) -> str:
    """The name, if it is a method that has each parameter that the options need."""
    from svmbench.methods import METHODS

    if name not in METHODS:
        raise InputError(
            f"--methods: unknown method {name!r}; choose from {', '.join(METHODS)}. A class of your own "
            "cannot be saved in a model file: compare it with `svmbench run`"
        )
    for key, needed in needs.items():
        if needed and key not in METHODS[name].build().get_params():
            raise InputError(f"--{key.replace('_', '-')} does not apply to {name}")
    return name


def _save_best(
    tuning: "Tuning", data: "Dataset", probability: bool, executor: "Executor", output: Path
) -> bool:
    """Save the best method that can be fitted on all the rows. False if there is none."""
    from svmbench.model_files.encoding import save_model
    from svmbench.model_files.tuned import TunedModel
    from svmbench.search.work import Failure

    for standing in tuning.standings:
        name = standing.outcome.method
        fit = tuning.final_fit(standing, probability, executor)
        if isinstance(fit, Failure):
            tuning.left_out[name] = fit
            click.echo(f"{name}: not saved, as its fit on all rows did not finish: {fit.cause}")
            continue
        model = TunedModel(fit["model"].preprocessor, fit["model"].estimator, data.classes, data.layout)
        with writing(output):
            save_model(model, output)
        state = "" if fit["converged"] else " (not converged)"
        click.echo(f"Saved {name}, fitted on all {len(data.train.y):,} rows{state}, to {output}")
        return True
    return False
