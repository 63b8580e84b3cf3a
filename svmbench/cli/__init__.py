"""The command line: the only code that prints."""

from typing import Any

import click

from svmbench.cli.catalogue import datasets, fetch
from svmbench.cli.coefficients import coefficients
from svmbench.cli.listings import config, methods
from svmbench.cli.predict import predict
from svmbench.cli.results import compare, report
from svmbench.cli.run import run
from svmbench.cli.tune import tune
from svmbench.errors import InputError
from svmbench.memory import memory_limit, spare_address_space

COMMANDS = [run, config, methods, report, compare, fetch, datasets, tune, predict, coefficients]


class Commands(click.Group):
    """Gives every command the same exit codes for bad input, for a lack of memory and for Ctrl-C."""

    def invoke(self, ctx: click.Context) -> Any:
        spare_address_space()
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except MemoryError:
            click.echo(f"Error: out of memory, with {memory_limit() / 1e9:.1f} GB for data.", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="svmbench")
def main() -> None:
    """Reproduce four SVM papers, and put your own data and methods through the same protocol."""
