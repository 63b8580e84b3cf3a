from pathlib import Path

import click

from svmbench.errors import InputError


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
    from svmbench.config.library import find_shipped, shipped

    if name is None:
        for known, file in shipped().items():
            first_line = file.read_text("utf-8").partition("\n")[0]
            click.echo(f"{known:<16}{first_line[1:] if first_line.startswith('#') else ''}".rstrip())
        return
    source = find_shipped(name)
    target = output or Path()
    target = target / source.name if target.is_dir() else target
    try:
        with target.open("xb") as copy:
            copy.write(source.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}. Give -o another name") from None
    click.echo(f"Wrote {target}. Edit it, then: svmbench run {target}", err=True)
