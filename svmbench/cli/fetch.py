"""`svmbench fetch`: put catalogued data sets in the cache."""

import click


@click.command()
@click.argument("names", nargs=-1, required=True)
@click.option("--offline", is_flag=True, help="Use only the cache and a mirror folder.")
def fetch(names: tuple[str, ...], offline: bool) -> None:
    """Download, check and parse data sets, so that later runs need no network."""
    from svmbench.cli.display import Display
    from svmbench.data.catalogue.download import cache_folder
    from svmbench.data.catalogue.entries import find
    from svmbench.data.catalogue.prepared import load_entry
    from svmbench.errors import UnavailableError

    entries = {entry.name: entry for entry in map(find, names)}
    failed = False
    for name, entry in entries.items():
        try:
            with Display() as display:
                load_entry(entry, offline, display.on_download)
        except UnavailableError as error:
            click.echo(f"{name} is unavailable: {error}", err=True)
            failed = True
        else:
            click.echo(f"{name}: ready in {cache_folder()}" if entry.files else f"{name}: needs no download")
    if failed:
        raise SystemExit(1)
