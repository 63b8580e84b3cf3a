"""What the commands share: kinds of path, and checks on outputs and on the reader's options."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from svmbench.errors import InputError

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def check_writable(output: Path, *inputs: Path | None) -> None:
    """Refuse an output that would be lost after the work, or that would replace an input."""
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output}: the output would replace an input file")
    if output.exists() and not output.is_file():
        raise InputError(f"{output}: the output must be an ordinary file")
    with writing(output):
        tempfile.TemporaryFile(dir=output.parent).close()


@contextmanager
def writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{output}: cannot be written: {error.strerror}") from error


def read_options(given: dict[str, Any]) -> Any:
    from pydantic import ValidationError

    from svmbench.data.readers.options import ReadOptions

    try:
        return ReadOptions(**{name: value for name, value in given.items() if value not in (None, ())})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"--{first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}") from error
