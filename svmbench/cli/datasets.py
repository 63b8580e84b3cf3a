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
    rows = [
        (
            e.name,
            e.train_rows,
            e.test_rows or None,
            e.features,
            e.classes,
            "yes" if is_fetched(e.files) else "no",
        )
        for e in entries
    ]
    click.echo(
        tabulate(rows, ["name", "train rows", "test rows", "features", "classes", "on disk"], intfmt=",")
    )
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
