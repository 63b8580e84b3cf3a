"""`svmbench tune`: its options. The work is in tuning.py, which is slow to import."""

import time
from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import Any

import click

from svmbench.cli import workers
from svmbench.cli.options import FILE, FOLDER, Finite, check_writable, read_options
from svmbench.errors import InputError

DEFAULT_METHODS = ("linear", "poly2", "gauss2", "kernel")
# Spelt out, so that `--help` need not load the search.
METRICS = (
    *("accuracy", "balanced_accuracy", "gmean", "f1", "mcc", "roc_auc", "average_precision"),
    *("log_loss", "rmse", "mae", "r2"),
)


def comma_separated(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    return tuple(dict.fromkeys(part.strip() for value in values for part in value.split(",") if part.strip()))


def duration(context: click.Context, option: click.Parameter, text: str | None) -> float:
    from svmbench.config.numbers import SECONDS, quantity

    try:
        seconds = inf if text is None else quantity(text, SECONDS, "5m")
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if seconds <= 0:
        raise click.BadParameter("it must be above zero")
    return seconds


def listed(name: str, help: str) -> Any:
    return click.option(name, metavar="A,B", multiple=True, callback=comma_separated, help=help)


def choice(name: str, choices: Sequence[str], help: str) -> Any:
    return click.option(name, type=click.Choice(choices), help=help)


@click.command(context_settings={"show_default": True})
@click.argument("file", type=FILE)
@click.option(
    "-o", "--output", type=FILE, required=True, metavar="MODEL", help="Where to save the best model."
)
@click.option("--test", type=FILE, help="A file to score on. It plays no part in any choice.")
@choice("--task", ["classification", "regression", "novelty"], "[default: from the target]")
@listed("--methods", f"The methods to compare.  [default: those of {', '.join(DEFAULT_METHODS)} that fit]")
@click.option(
    "--metric",
    type=click.Choice(METRICS),
    metavar="NAME",
    help=f"What to choose by: {', '.join(METRICS)}.  "
    "[default: accuracy; balanced_accuracy if a class is rare; rmse for a regression]",
)
@choice(
    "--class-weight",
    ["balanced", "none"],
    "balanced gives every class the same total weight.  [default: as suits the metric]",
)
@choice("--multiclass", ["ovo", "ovr"], "[default: each method's own]")
@click.option("--probability", is_flag=True, help="Calibrate the saved model, for `predict --probabilities`.")
@click.option(
    "--nu",
    type=Finite(0, 1, min_open=True),
    help="For novelty: the share of the training rows that may be flagged.  [default: 0.05]",
)
@click.option(
    "--gamma",
    type=Finite(0, min_open=True),
    help="For novelty: the kernel's γ, on the scaled rows.  [default: from their spread]",
)
@choice("--scale", ["none", "minmax", "standard", "log", "log-minmax"], "[default: from the data]")
@click.option(
    "--folds", type=click.IntRange(2, 1000), help="[default: 5, or 3 for a search on over 5,000 rows]"
)
@click.option("--search-rows", type=click.IntRange(100), help="Search on about this many rows at most.")
@click.option(
    "--time", "seconds", metavar="5m", callback=duration, help="Give the best model found in about this time."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="For the folds and the subsample.")
@workers.jobs_option
@workers.scheduler_option
@click.option("--results", metavar="DIR", type=FOLDER, help="Leave a results folder for `svmbench report`.")
@click.option("--target", metavar="COLUMN", help="The column to predict, by name or by position from 1.")
@click.option("--positive", metavar="LABEL", help="The positive one of two classes.")
@click.option("--group", metavar="COLUMN", help="Rows that share this column's value stay in one fold.")
@click.option("--weight", metavar="COLUMN", help="The column of sample weights.")
@listed("--drop", "Columns to leave out.")
@listed("--keep", "Columns to use although they look like ids.")
@listed("--text", "Columns to read as categories although they hold numbers.")
@listed("--missing", "The spellings of a missing value.")
@choice("--format", ["libsvm", "table", "csv", "tsv"], "[default: from the file]")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or by position from 1.")
@click.option("--separator", help="A character, or tab or space.  [default: from the file]")
@choice("--decimal", [".", ","], "The decimal mark.  [default: from the file]")
@click.option("--header/--no-header", default=None, help="[default: from the file]")
@click.option("--skip", type=click.IntRange(0), help="Lines above the table.  [default: from the file]")
@click.option("--encoding", help="[default: utf-8]")
def tune(
    file: Path,
    output: Path,
    test: Path | None,
    methods: tuple[str, ...],
    seconds: float,
    jobs: int | None,
    scheduler: str | None,
    results: Path | None,
    **options: Any,
) -> None:
    """Find the best SVM for a table or a LIBSVM file, and save it.

    The task, the metric, the class weights and the scaling come from the data. The search starts wide on few
    rows, and follows the best methods and parameters as the rows grow. The saved model is the one with the
    best cross-validation score. If it is stopped, the same command goes on from where it was.
    """
    end = time.time() + seconds
    check_writable(output, file, test)
    reading = read_options(options)
    if reading.task == "novelty" and scheduler:
        raise InputError("--scheduler is for a search, and novelty detection fits one model on this machine")
    workers.prepare(local=not scheduler and reading.task != "novelty")

    from svmbench.cli import tuning
    from svmbench.data.sources import Files
    from svmbench.execution.machine import fit_threads
    from svmbench.experiment.allowance import Allowance
    from svmbench.experiment.wishes import Wishes

    wishes = Wishes(
        methods or DEFAULT_METHODS,
        insist=bool(methods),
        tabulated=bool(results),
        threads=1 if scheduler else fit_threads(jobs),
        time=Allowance(end),
        **{name: value for name, value in options.items() if name not in type(reading).model_fields},
    )
    if reading.task:
        wishes.check(reading.task)
    source = Files.model_construct(name=file.name, train=file, test=test, **dict(reading))
    tuning.carry_out(source, wishes, output, results, jobs, scheduler)
