from pathlib import Path
from typing import TYPE_CHECKING

import click

from svmbench.cli.own_files import EXISTING_FOLDER, FOLDER
from svmbench.errors import InputError

if TYPE_CHECKING:
    from svmbench.results.records import Run


def _control(run: "Run", name: str) -> str:
    from svmbench.config.document import unknown

    labels = run.manifest.labels
    methods = {label: method for method, label in labels.items()} | {method: method for method in labels}
    if name not in methods:
        raise InputError(f"--control: {unknown('method', name, labels)}")
    return methods[name]


def _plots(run: "Run", requests: tuple[str, ...]) -> list[list[str]]:
    from svmbench.config.document import unknown
    from svmbench.report.sensitivity import dimensions

    searched = {name for row in run.outcomes for dimension in dimensions(row) for name in dimension.names}
    if not searched:
        raise InputError("--sensitivity: this run has searched no parameter")
    plots = [[name.strip() for name in request.split(",")] for request in requests]
    for names in plots:
        if len(names) > 2:
            raise InputError(f"--sensitivity: a plot shows one parameter or two, and not {len(names)}")
        for name in names:
            if name not in searched:
                raise InputError(f"--sensitivity: {unknown('searched parameter', name, sorted(searched))}")
    return plots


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
        run.manifest.config["control"] = _control(run, control)
    if sensitivity:
        run.manifest.config["sensitivity"] = _plots(run, sensitivity)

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
