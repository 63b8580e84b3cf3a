"""What the commands share: kinds of option, and checks on their values."""

import math
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from svmbench.errors import InputError

PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


class Finite(click.FloatRange):
    """click's own range lets infinity and NaN through, and no comparison with NaN ever fails a check."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{number} is not a finite number", param, ctx)
        return number


def check_known(option: str, what: str, names: list[str], known: Collection[str]) -> None:
    from svmbench.config.document import unknown

    for name in names:
        if name not in known:
            raise InputError(f"{option}: {unknown(what, name, known)}")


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


def read_options(options: dict[str, Any]) -> Any:
    """Those of a command's options that are the reader's, as `ReadOptions`."""
    from pydantic import ValidationError

    from svmbench.data.readers.options import ReadOptions

    given = [name for name in ReadOptions.model_fields if options.get(name) not in (None, ())]
    try:
        return ReadOptions(**{name: options[name] for name in given})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"--{first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}") from error
