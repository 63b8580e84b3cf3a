"""`svmbench report` and `svmbench compare`: the commands that read a results folder."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from svmbench.cli.options import EXISTING_FOLDER, FOLDER, Finite, check_known
from svmbench.errors import InputError

if TYPE_CHECKING:
    from svmbench.results.records import Outcome


@click.command()
@click.argument("folder", metavar="DIR", type=EXISTING_FOLDER)
@click.option(
    "--publish",
    type=FOLDER,
    metavar="OUT",
    help="Write to this folder instead, leaving out cells.csv and predictions.csv.",
)
@click.option("--control", metavar="METHOD", help="Test this method against each of the others.")
@click.option(
    "--sensitivity",
    metavar="X[,Y]",
    multiple=True,
    help="Plot the score along one searched parameter, or over two. Repeat it for more plots.",
)
def report(folder: Path, publish: Path | None, control: str | None, sensitivity: tuple[str, ...]) -> None:
    """Rebuild the tables, figures, verdicts and page from stored results.

    It fits nothing and needs no data. The run may be unfinished.
    """
    from svmbench.results.store import read_run

    run = read_run(folder)  # first, so that a refusal does not wait for the imports below
    if control is not None:
        run.manifest.config["control"] = _control(run.manifest.labels, control)
    if sensitivity:
        run.manifest.config["sensitivity"] = _plots(run.outcomes, sensitivity)

    from svmbench.report.page import write_report
    from svmbench.report.tables import write_tables

    target = publish or folder
    try:
        tables = write_tables(run, target, raw=publish is None)
        write_report(run, target)
    except OSError as error:
        raise InputError(f"cannot write to {target}: {error.strerror}") from None
    click.echo(tables)
    click.echo(f"Wrote {target / 'report.html'}", err=True)


def _control(labels: dict[str, str], name: str) -> str:
    """The method that has this name, or else this label."""
    if name not in labels:
        name = {label: method for method, label in labels.items()}.get(name, name)
    check_known("--control", "method", [name], labels)
    return name


def _plots(outcomes: list["Outcome"], requests: tuple[str, ...]) -> list[list[str]]:
    from svmbench.report.sensitivity import dimensions

    searched = {name for row in outcomes for dimension in dimensions(row) for name in dimension.names}
    if not searched:
        raise InputError("--sensitivity: this run has searched no parameter")
    plots = [[name.strip() for name in request.split(",")] for request in requests]
    for names in plots:
        if len(names) > 2:
            raise InputError(f"--sensitivity: a plot shows one parameter or two, and not {len(names)}")
        check_known("--sensitivity", "searched parameter", names, sorted(searched))
    return plots


@click.command()
@click.argument("baseline", metavar="BASELINE_DIR", type=EXISTING_FOLDER)
@click.argument("folder", metavar="DIR", type=EXISTING_FOLDER)
@click.option(
    "--tolerance",
    type=Finite(min=0),
    default=0.5,
    show_default=True,
    metavar="POINTS",
    help="How far a score may fall, and by what percentage an RMSE, MAE or log loss may rise.",
)
@click.option(
    "--time-ratio",
    type=Finite(min=0, min_open=True),
    metavar="RATIO",
    help="Also fail if a time is more than this many times the baseline's.",
)
def compare(baseline: Path, folder: Path, tolerance: float, time_ratio: float | None) -> None:
    """Check a run against a baseline, for CI.

    Each folder needs only its summary.csv. Exits 1 on a worse score, a missing row or a worse status,
    and 2 if the runs used different data, folds, levels or metrics.
    """
    from svmbench.report.compare import compare_runs

    report = compare_runs(baseline, folder, tolerance, time_ratio)
    click.echo(report.markdown, nl=False)
    if not report.passed:
        raise SystemExit(1)
