"""`svmbench fetch`: put catalogued data sets in the cache."""

import click


@click.command()
@click.argument("names", nargs=-1, required=True)
@click.option("--offline", is_flag=True, help="Use only the cache and a mirror folder.")
def fetch(names: tuple[str, ...], offline: bool) -> None:
    """Download, check and parse data sets, so that later runs need no network."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TaskID, TimeRemainingColumn

    from svmbench.data.catalogue.download import cache_folder
    from svmbench.data.catalogue.entries import find
    from svmbench.data.catalogue.prepared import load_entry
    from svmbench.errors import UnavailableError

    entries = {entry.name: entry for entry in map(find, names)}
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    tasks: dict[str, TaskID] = {}

    def show(label: str, done: int, total: int) -> None:
        if label not in tasks:
            tasks[label] = bars.add_task(label)
            if bars.disable:
                click.echo(f"Downloading {label}", err=True)
        bars.update(tasks[label], completed=done, total=total or None)

    failed = False
    for name, entry in entries.items():
        try:
            with bars:
                load_entry(entry, offline, show)
        except UnavailableError as error:
            click.echo(f"{name} is unavailable: {error}", err=True)
            failed = True
        else:
            click.echo(f"{name}: ready in {cache_folder()}" if entry.files else f"{name}: needs no download")
    if failed:
        raise SystemExit(1)
