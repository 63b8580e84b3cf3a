"""`svmbench datasets`: list the catalogue."""

import click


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
