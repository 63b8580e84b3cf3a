from pathlib import Path

import click

from svmbench.cli.own_files import EXISTING_FOLDER, FOLDER
from svmbench.errors import InputError


@click.command()
@click.argument("folder", metavar="DIR", type=EXISTING_FOLDER)
@click.option(
    "--publish",
    type=FOLDER,
    metavar="OUT",
    help="Write to this folder instead, leaving out cells.csv and predictions.csv.",
)
def report(folder: Path, publish: Path | None) -> None:
    """Rebuild the tables, figures, verdicts and page from stored results.

    It fits nothing and needs no data. The run may be unfinished.
    """
    from svmbench.results.store import read_run

    run = read_run(folder)  # first, so that a refusal does not wait for the imports below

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
