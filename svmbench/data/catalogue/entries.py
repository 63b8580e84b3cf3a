"""The data sets that can be named in a config. Each is one entry of catalogue.toml."""

import difflib
import tomllib
from importlib.resources import files
from typing import Literal

from svmbench.data.dataset import TaskName
from svmbench.data.readers.options import ReadOptions, Strict
from svmbench.errors import InputError


class Remote(Strict):
    url: str
    sha256: str | None = None  # of `member`, where there is one
    member: str | None = None  # the file to take from a zip archive

    @property
    def upstream_name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def name(self) -> str:
        return self.member or self.upstream_name


class CatalogueEntry(Strict):
    name: str
    aliases: tuple[str, ...] = ()
    format: Literal["libsvm", "table", "bundled"]
    task: TaskName = "classification"
    files: tuple[Remote, ...] = ()  # the training file, then the test file

    # The shape, once prepared.
    train_rows: int
    test_rows: int = 0
    features: int
    classes: int = 2

    read: ReadOptions = ReadOptions()
    only: tuple[str, ...] = ()  # the classes to keep
    against_rest: str | None = None
    divide_by: float = 1
    split_seed: int | None = None  # draws `test_rows` from the one file

    preparation: str = ""
    caveat: str = ""
    credit: str


_ENTRIES = tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text("utf-8"))
CATALOGUE = {name: CatalogueEntry(name=name, **fields) for name, fields in _ENTRIES.items()}


def find(name: str) -> CatalogueEntry:
    known = {alias: entry for entry in CATALOGUE.values() for alias in (entry.name, *entry.aliases)}
    if name not in known:
        close = difflib.get_close_matches(name.lower(), known, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else "`svmbench datasets` lists them."
        raise InputError(f"the catalogue has no data set {name!r}. {advice}")
    return known[name]
