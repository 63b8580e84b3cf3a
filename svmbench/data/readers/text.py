"""From a path to its text, and the wording of what is wrong with it."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from svmbench.errors import InputError, TooLargeError
from svmbench.memory import memory_limit

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
MAX_BYTES = memory_limit() // 6  # parsing holds several copies
MARKUP = re.compile(r"\s*<(!doctype|html|head>|body|\?xml)", re.IGNORECASE)
DECLARATIONS = re.compile(r"(?:\s*+[%#].*+)*+\s*+@(relation|attribute)\s", re.IGNORECASE)
NOT_TEXT = "Save it as UTF-8 text (CSV, for a spreadsheet), or set `encoding`, such as cp1252 or utf-16"


def fault(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


def quote(value: str) -> str:
    return repr(str(value) if len(value) <= 40 else value[:37] + "...")


def listing(values: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quote, values[:most])) + rest


def read_text(path: Path, encoding: str) -> str:
    """The whole file, unpacked by its suffix, with "\\n" for every line end."""
    try:
        text = _read_bytes(path).decode(encoding)
    except UnicodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1 if isinstance(error, UnicodeDecodeError) else 1
        raise fault(path, line, f"this is not {encoding.removesuffix('-sig')} text. {NOT_TEXT}") from None
    text = text.replace("\ufeff", "")  # files that were joined keep their byte-order marks
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise fault(path, text.count("\n", 0, text.index("\0")) + 1, f"a NUL character. {NOT_TEXT}")
    if not text or text.isspace():
        raise fault(path, 1, "the file is empty")
    if MARKUP.match(text):
        raise fault(path, 1, "this is an HTML or XML page, not data. A download may have failed")
    if declared := DECLARATIONS.match(text):
        kind = "a KEEL" if re.search(r"^@(in|out)puts?\s", text, re.IGNORECASE | re.MULTILINE) else "an ARFF"
        cause = f"this is {kind} file, which is not supported. Save its rows as CSV, under a header"
        raise fault(path, text.count("\n", 0, declared.start(1)) + 1, cause)
    return text


def _read_bytes(path: Path) -> bytearray:
    content = bytearray()
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            while len(content) <= MAX_BYTES and (chunk := file.read(1 << 24)):
                content += chunk
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > MAX_BYTES:
        raise TooLargeError(
            f"{path}: holds over {MAX_BYTES / 1e9:.1f} GB of text, a sixth of this machine's memory"
        )
    return content
