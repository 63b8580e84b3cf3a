"""`svmbench datasets` and `svmbench fetch`: list the catalogue, and put its data sets in the cache."""

import click

from svmbench.errors import UnavailableError


@click.command()
@click.argument("names", nargs=-1)
def datasets(names: tuple[str, ...]) -> None:
    """List the catalogue, or give the source, preparation, caveats and credit of the named sets."""
    from tabulate import tabulate

    from svmbench.data.catalogue.download import is_fetched
    from svmbench.data.catalogue.entries import CATALOGUE, find

    entries = [find(name) for name in names] or list(CATALOGUE.values())
    rows = []
    for entry in entries:
        on_disk = "yes" if is_fetched(entry.files) else "no"
        shape = (entry.train_rows, entry.test_rows or None, entry.features, entry.classes or entry.task)
        rows.append((entry.name, *shape, on_disk))
    headings = ["name", "train rows", "test rows", "features", "classes", "on disk"]
    click.echo(tabulate(rows, headings, intfmt=",", colalign=["left", *["right"] * 4]))
    if not names:
        click.echo("\n`svmbench datasets NAME` gives a set's source, preparation, caveats and credit.")
        return
    for entry in entries:
        click.echo(f"\n{entry.name}")
        facts = [
            ("also named", ", ".join(entry.aliases)),
            *(("source", remote.url) for remote in entry.files),
            ("preparation", entry.preparation),
            ("caveat", entry.caveat),
            ("credit", entry.credit),
        ]
        for label, fact in facts:
            if fact:
                click.echo(f"  {label}: {fact}")


@click.command()
@click.argument("names", nargs=-1, required=True)
@click.option("--offline", is_flag=True, help="Use only the cache and a mirror folder.")
def fetch(names: tuple[str, ...], offline: bool) -> None:
    """Download, check and parse data sets, so that later runs need no network."""
    from svmbench.cli.display import Display
    from svmbench.data.catalogue.download import cache_folder
    from svmbench.data.catalogue.entries import find
    from svmbench.data.catalogue.prepared import load_entry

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
