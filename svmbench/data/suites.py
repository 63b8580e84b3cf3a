"""A folder or a glob of files as a suite of data sets."""

import glob
import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from svmbench.data.readers.text import unpacked_name
from svmbench.data.sources import Files
from svmbench.errors import InputError

NOT_DATA = re.compile(
    r"(read_?me|licen[cs]e|copying|changelog|notes|requirements|makefile|(sha\d+|md5|check)sums?)"
    r"([._-].*)?(?<!\.csv)|index|thumbs\.db|.*[-_]names\.txt|.*~"
    r"|.*\.(md|rst|names|info|pdf|docx?|html?|tex|bib|log|bak|png|jpe?g|svg|ya?ml|toml|json|ini"
    r"|py|pyc|ipynb|r|m|sh|zip|tar|tgz|model|sha256|md5)",
    re.IGNORECASE,
)
FORMAT = re.compile(r"\.(csv|tsv|txt|data?|arff|svm|libsvm|svmlight|parquet|pq|xlsx)$", re.IGNORECASE)
FOLD = re.compile(  # KEEL's iris-5-1tra, or iris_fold1_train
    r"(?P<fold>(?P<set>.*?)(-\d+(dobscv)?-\d+(?=tra$|tst$)|[._-]?(fold|split)[._-]?\d+))"
    r"[._-]?(?P<part>tra|tst|train|test)",
    re.IGNORECASE,
)
PART = re.compile(
    r"(?P<set>.*?)(^|[._-]|(?<=\d))(?P<part>train(ing)?|test(ing)?|val(id(ation)?)?|(?<=\.)(tra?|t|tst|tes))",
    re.IGNORECASE,
)
PART_FIRST = re.compile(r"(?P<part>train|test)[._-](?P<set>.+)", re.IGNORECASE)


def is_suite(path: Path) -> bool:
    return path.is_dir() or (not path.exists() and re.search(r"[*?[]", str(path)) is not None)


def expand(pattern: Path, name: str | None = None, **options: Any) -> list[Files]:
    """The data sets in a folder or a glob, in order of name. Each has the `options`, and `name` as a prefix.

    Files that are parts of one data set make one source, since tests across data sets assume independence.
    """
    paths = _data_files(pattern)
    if not paths:
        raise InputError(f"{pattern}: {'holds' if pattern.is_dir() else 'matches'} no data files")
    families = defaultdict(list)
    for path in paths:
        families[_family(path)].append(path)
    found = [pair for family in families.values() for pair in _pairs(family)]
    names = _unique_names([train for train, _ in found])
    sources = [
        Files(name=f"{name}-{own}" if name else own, train=train, test=test, **options)
        for own, (train, test) in zip(names, found, strict=True)
    ]
    return sorted(sources, key=lambda source: _natural(source.name))


def _data_files(pattern: Path) -> list[Path]:
    """A folder's own files or, if it has none, those of the folders below it."""
    root = next(folder for folder in (pattern, *pattern.parents) if folder.is_dir())
    for wanted in ("*", "**/*") if root == pattern else (str(pattern.relative_to(root)),):
        # Unlike Path.glob, this skips hidden files and folders.
        found = [root / match for match in glob.glob(wanted, root_dir=root, recursive=True)]  # noqa: PTH207
        named = (path for path in found if not NOT_DATA.fullmatch(unpacked_name(path)))
        if paths := [path for path in named if path.is_file() and not path.name.startswith("~$")]:
            return sorted(paths, key=lambda path: _natural(str(path)))
    return []


def _stem(path: Path) -> str:
    return FORMAT.sub("", unpacked_name(path))


def _fold(path: Path) -> str | None:
    return match["fold"] if (match := FOLD.fullmatch(_stem(path))) else None


def _parts(path: Path) -> tuple[str, str]:
    """The name of the file's data set, and which part it is: whole, train, test or validation."""
    stem = _stem(path)
    if not (match := FOLD.fullmatch(stem) or PART.fullmatch(stem) or PART_FIRST.fullmatch(stem)):
        return stem, "whole"
    part = match["part"].lower()
    return match["set"], "train" if part.startswith("tr") else "test" if part[0] == "t" else "validation"


def _family(path: Path) -> tuple[Path, str]:
    """KEEL unpacks the folds of iris.dat into a folder of their own, such as iris-5-fold."""
    name = _parts(path)[0]
    apart = _fold(path) or path.parent.name == name
    own_folder = name and apart and path.parent.name.startswith(name)
    return path.parent.parent if own_folder else path.parent, name.casefold()


def _pairs(family: list[Path]) -> list[tuple[Path, Path | None]]:
    """The training and test files among those of one name. Of folds, only the first is used."""
    folds = [path for path in family if _fold(path)]
    if folds and folds != family:
        return _pairs([path for path in family if path not in folds])
    family = [path for path in folds if _fold(path) == _fold(folds[0])] or family
    whole, train, test = ([p for p in family if _parts(p)[1] == part] for part in ("whole", "train", "test"))
    if not whole and not train:
        return [(family[0], None)]
    # In LIBSVM's collection, x.t is the test file of x, and x.tr a part of x. Elsewhere x holds both parts.
    if train and test and not any(_stem(path).endswith(".t") for path in test):
        whole = train
    return [
        (path, min(test, key=lambda other: other.suffix != path.suffix, default=None))
        for path in whole or train
    ]


def _unique_names(paths: list[Path]) -> list[str]:
    """The shortest of these that no other file has: its data set's name, that with its folder, its path."""
    root = os.path.commonpath([path.absolute().parent for path in paths])
    choices = []
    for path in paths:
        folders = path.absolute().parent.relative_to(root).parts
        short = _fold(path) or _parts(path)[0] or path.absolute().parent.name or path.name
        choices.append((short, "/".join([*folders, short]), "/".join([*folders, path.name])))
    counts = Counter(name for names in choices for name in set(names))
    return [next((name for name in names if counts[name] == 1), names[-1]) for names in choices]


def _natural(text: str) -> list[Any]:
    """A key under which a2 comes before a10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", text.casefold()))]
