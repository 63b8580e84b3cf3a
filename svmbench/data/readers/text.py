"""From a path to its text, and the wording of what is wrong with it."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import psutil

from svmbench.errors import InputError, TooLargeError
from svmbench.memory import memory_limit

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
MAX_BYTES = memory_limit() // 6  # an estimate: parsing holds the text, its values and a few copies of each
MARKUP = re.compile(rb"\s*<(!doctype|html|head>|body|\?xml)", re.IGNORECASE)
NOT_TEXT = "Save it as UTF-8 text, or set `encoding`, such as cp1252 or utf-16"


def fault(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


def quote(value: str) -> str:
    return repr(str(value) if len(value) <= 40 else value[:37] + "...")


def listing(values: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quote, values[:most])) + rest


def line_at(content: bytes, offset: int) -> int:
    return content.count(b"\n", 0, offset) + 1


def as_utf8(path: Path, content: bytes, encoding: str) -> bytes:
    """A file's bytes as UTF-8. Every line, the last too, ends in a line feed."""
    try:
        if encoding != "utf-8-sig" or not content.isascii():  # ASCII is UTF-8 already
            content = content.decode(encoding).replace("\ufeff", "").encode()  # joined files have many BOMs
    except UnicodeError as error:
        line = line_at(error.object, error.start) if isinstance(error, UnicodeDecodeError) else 1
        raise fault(path, line, f"this is not {encoding.removesuffix('-sig')} text. {NOT_TEXT}") from None
    if b"\r" in content:
        content = re.sub(rb"\r(?!\n)", b"\n", content).replace(b"\r", b"")
    if b"\0" in content:
        raise fault(path, line_at(content, content.index(0)), f"a NUL character. {NOT_TEXT}")
    if not content or content.isspace():
        raise fault(path, 1, "the file is empty")
    if MARKUP.match(content):
        raise fault(path, 1, "this is an HTML or XML page, not data. A download may have failed")
    return content if content.endswith(b"\n") else content + b"\n"


def unpacked_name(path: Path) -> str:
    return path.stem if path.suffix.lower() in OPENERS else path.name


def read_bytes(path: Path) -> bytes:
    """The whole file, unpacked by its suffix."""
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None
    check_size(path, len(content))
    return content


def check_size(path: Path, size: int, advice: str = "") -> None:
    if size > MAX_BYTES:
        room = "this machine's memory"
        if memory_limit() < psutil.virtual_memory().total:
            room = "what this process's memory limit (of its container, or of `ulimit`) leaves for data"
        raise TooLargeError(
            f"{path}: holds over {MAX_BYTES / 1e9:.2g} GB once unpacked, a sixth of {room}{advice}"
        )
