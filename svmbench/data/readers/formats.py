"""From a path to a document, whatever its format."""

import re
from importlib.util import find_spec
from pathlib import Path

from svmbench.data.readers.arff import read_arff
from svmbench.data.readers.document import Document
from svmbench.data.readers.options import ReadOptions
from svmbench.data.readers.text import as_utf8, read_bytes, unpacked_name
from svmbench.errors import InputError

DECLARATIONS = re.compile(rb"(?:\s*[%#][^\r\n]*[\r\n])*\s*@(relation|attribute)\s", re.IGNORECASE)
FIRST_PAIR = re.compile(r"^[ \t]*([^\s#]\S*[ \t]+)?(qid:\S+[ \t]+)?-?\d+:", re.MULTILINE)
ONLY_PAIRS = re.compile(r"\s*[^\s,;]+( +\w+:[^\s,;:]+)+ *$", re.MULTILINE)


def read_document(path: Path, options: ReadOptions) -> Document:
    stored = read_bytes(path)
    if stored.startswith(b"PAR1") and b"\0" in stored:
        _require("pyarrow", "parquet", path)
        from svmbench.data.readers.parquet import read_parquet

        return read_parquet(path, stored, options)
    if stored.startswith(b"PK\3\4") and (b"xl/" in stored or unpacked_name(path).lower().endswith(".xlsx")):
        _require("openpyxl", "xlsx", path)
        from svmbench.data.readers.workbook import read_workbook

        return read_workbook(path, stored, options)
    if stored.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: this is an old .xls workbook, or has a password. Save it as plain .xlsx")
    content = as_utf8(path, stored, options.encoding)
    return read_arff(path, content) if DECLARATIONS.match(content) else Document(path, content)


def _require(package: str, extra: str, path: Path) -> None:
    if find_spec(package) is None:
        raise InputError(
            f"{path}: reading this file needs the `{extra}` extra: pip install 'svmbench[{extra}]'"
        )


def format_of(document: Document) -> str:
    suffix = Path(unpacked_name(document.path)).suffix.lower()
    head = document.content[:100_000].decode(errors="ignore")
    if suffix in (".csv", ".tsv"):
        return "libsvm" if ONLY_PAIRS.match(head) else "table"
    # A doubtful file goes to the LIBSVM reader, which refuses a table. The table reader would accept
    # LIBSVM text, and take its pairs for categories.
    return "libsvm" if suffix in (".svm", ".libsvm", ".svmlight") or FIRST_PAIR.search(head) else "table"
