import signal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from svmbench.cli.own_files import FILE, check_writable, read_options, writing
from svmbench.errors import InputError

if TYPE_CHECKING:
    from svmbench.search.metrics import Metric
    from svmbench.search.tuning import Candidate, Comparison, Entry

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
@click.option("--folds", type=click.IntRange(2), help="[default: 5, or 3 for a search on over 5,000 rows]")
@click.option(
    "--search-rows", type=click.IntRange(100), default=10_000, help="Search on about this many rows at most."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="For the folds and the subsample.")
@click.option("-j", "--jobs", type=click.IntRange(1), help="Worker processes.  [default: one for each core]")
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
    metric: "Metric | None",
    class_weight: str | None,
    multiclass: str | None,
    probability: bool,
    jobs: int | None,
    **options: Any,
) -> None:
    """Find the best SVM for a LIBSVM, CSV or TSV file, and save it.

    The metric, the class weights, the scaling and the grids come from the data. The saved model is the one
    with the best cross-validation score on the training rows.
    """
    check_writable(output, file, test)
    # Ending as Ctrl-C does stops the workers too.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.get_current_context().call_on_close(partial(signal.signal, signal.SIGTERM, before))

    from svmbench.cli import leaderboard
    from svmbench.data.readers.files import describe, read_dataset
    from svmbench.execution.machine import budget, cores
    from svmbench.experiment.examination import examined
    from svmbench.model_files.encoding import save_model
    from svmbench.model_files.tuned import TunedModel
    from svmbench.search.balance import suitable_metric, with_weight
    from svmbench.search.tuning import Comparison, Settings

    asked = {"class_weight": None if class_weight == "none" else class_weight, "multiclass": multiclass}
    candidates = [_candidate(name, asked, probability) for name in methods or DEFAULT_METHODS]
    chosen = {name: options.pop(name) for name in ("scale", "folds", "search_rows", "seed")}
    data = read_dataset(file.name, [file, test] if test else [file], read_options(options))
    data = examined(data, options["positive"] is not None)
    click.echo("\n".join([f"rows: {len(data.train.y):,}", *describe(data.layout), *data.notes]))
    data.layout.pop("notes", None)  # they quote the test file, which has no place in the model
    metric = metric or suitable_metric(data.train)
    settings = Settings(
        metric, **chosen, jobs=jobs or cores(), memory=budget(None), class_weight=class_weight
    )
    try:
        comparison = Comparison(with_weight(data.train), data.test, data.classes, settings)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    click.echo(leaderboard.plan(comparison, data))

    entries, left_out = _compete(comparison, candidates, insist=bool(methods))
    if not entries:
        raise InputError(f"{file}: no method can take this file\n" + "\n".join(left_out))
    click.echo(leaderboard.render(comparison, data, entries, left_out))
    fit = comparison.final_fit(entries[0], probability)
    with writing(output):
        save_model(TunedModel(fit.model.preprocessor, fit.model.estimator, data.classes, data.layout), output)
    state = "" if fit.converged else " (not converged)"
    click.echo(
        f"Saved {entries[0].candidate.name}, fitted on all {len(data.train.y):,} rows{state}, to {output}"
    )


def _candidate(name: str, asked: dict[str, Any], probability: bool) -> "Candidate":
    from svmbench.methods import METHODS
    from svmbench.model_files.encoding import check_savable
    from svmbench.search.tuning import Candidate

    if name not in METHODS:
        raise InputError(
            f"--methods: unknown method {name!r}; choose from {', '.join(METHODS)}. A class of your own "
            "cannot be saved in a model file: compare it with `svmbench run`"
        )
    estimator = METHODS[name].build()
    params = {key: value for key, value in asked.items() if value}
    for key in [*params, "probability"] if probability else params:
        if key not in estimator.get_params():
            raise InputError(f"--{key.replace('_', '-')} does not apply to {name}")
    check_savable(estimator.set_params(**params))
    return Candidate(name, estimator, METHODS[name].grid)


def _compete(
    comparison: "Comparison", candidates: list["Candidate"], insist: bool
) -> tuple[list["Entry"], list[str]]:
    """The entries, best first, and why each other method was left out."""
    from concurrent.futures import BrokenExecutor

    from rich.console import Console
    from rich.progress import Progress

    from svmbench.search.defaults import too_slow

    entries, left_out = [], []
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:
        for candidate in candidates:
            if not insist and (reason := too_slow(candidate.name, comparison.main.profile.shape)):
                left_out.append(f"{candidate.name}: left out, as {reason}; --methods can ask for it")
                continue
            console.print(f"Searching {candidate.name}", highlight=False)
            bar = bars.add_task(candidate.name, total=1)
            try:
                entries.append(comparison.enter(candidate, partial(_advance, bars, bar)))
            except InputError as error:
                left_out.append(f"{candidate.name}: left out: {error}")
            except BrokenExecutor:
                raise click.ClickException(
                    f"a worker process died while searching {candidate.name}, and no model was saved. "
                    "If memory ran out, lower -j or --search-rows"
                ) from None
            bars.remove_task(bar)
    return sorted(entries, key=lambda entry: -round(entry.cv_score, 9)), left_out


def _advance(bars: Any, bar: int, share: float) -> None:
    bars.update(bar, completed=share)
