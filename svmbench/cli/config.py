from pathlib import Path

import click


@click.command()
@click.argument("name", required=False)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Where to write it.  [default: NAME.yaml]",
)
def config(name: str | None, output: Path | None) -> None:
    """Copy a shipped config out for editing, or list them all."""
    from svmbench.config.library import copy_shipped, find_shipped, shipped

    if name is None:
        for known, file in shipped().items():
            first_line = file.read_text("utf-8").partition("\n")[0]
            click.echo(f"{known:<16}{first_line[1:] if first_line.startswith('#') else ''}".rstrip())
        return
    source = find_shipped(name)
    target = output or Path()
    target = target / source.name if target.is_dir() else target
    _, *needed = copy_shipped(source, target)
    beside = dict.fromkeys(copy.relative_to(target.parent).parts[0] for copy in needed)
    also = f", with {' and '.join(beside)} beside it" if beside else ""
    click.echo(f"Wrote {target}{also}. Edit it, then: svmbench run {target}", err=True)
