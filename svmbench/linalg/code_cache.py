"""Compiled code on disk. A cache that is unwritable, damaged or full costs time and nothing else.

Numba's own cache watches a function's file alone, so it misses edits to what that function calls, and it
raises on each of those faults. Here each signature has one checksummed file, named after all of its source.
"""

import hashlib
import pickle
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from filelock import FileLock
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps

from svmbench.files import replacing
from svmbench.imports import Module, imported_from

NUMBA_SETTINGS: Any = numba.config
PACKAGE = Path(__file__).parents[1]
KEPT_UNUSED = 30 * 24 * 3600  # seconds
LONGEST_WAIT = 60  # seconds for another process's compilation, in case that process has been suspended


class CodeCache(NullCache):
    """Takes the place of a dispatcher's own cache."""

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher
        self.function = dispatcher.py_func
        self.source = _source_digest(self.function.__module__, self.function.__code__.co_filename)
        self.compile = dispatcher.compile

    @classmethod
    def attach(cls, dispatcher: Any) -> None:
        if NUMBA_SETTINGS.DISABLE_JIT:
            return
        with suppress(OSError):  # there is no source to key it on
            dispatcher._cache = cls(dispatcher)
            dispatcher.compile = dispatcher._cache.compile_once

    def compile_once(self, signature: Any) -> Any:
        """Of processes that start together, one compiles and the others load its result."""
        with global_compiler_lock, self._turn(signature):
            return self.compile(signature)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for path in self._paths(signature):
            with suppress(Exception):  # absent or damaged
                stored_signature, code = pickle.loads(zlib.decompress(path.read_bytes()))
                if stored_signature == signature:
                    with suppress(OSError):
                        path.touch()
                    return CompileResult._rebuild(context, *code)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses, which mean nothing to another process
            return
        content = zlib.compress(dumps((signature, compiled._reduce())), 1)
        for path in self._paths(signature):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                _drop_stale(path)
                with replacing(path) as scratch:
                    scratch.write_bytes(content)
                return

    def _paths(self, signature: Any) -> list[Path]:
        closure = [cell.cell_contents for cell in self.function.__closure__ or ()]
        variant = _digest(
            (self.function.__code__.co_filename, self.function.__qualname__, signature, dumps(closure)),
            sorted(self.dispatcher.targetoptions["fastmath"]),
            self.dispatcher.targetctx.codegen().magic_tuple(),
            (sys.version, numba.__version__, np.__version__, NUMBA_SETTINGS.BOUNDSCHECK),
        )
        name = f"{self.function.__name__.strip('<>')}-{variant}.{self.source}.nbc"
        return [folder / name for folder in _folders()]

    @contextmanager
    def _turn(self, signature: Any) -> Iterator[None]:
        paths = self._paths(signature)
        with ExitStack() as held:
            for path in paths:
                with suppress(OSError, NotImplementedError):  # no folder, no locks, or too long a wait
                    if not path.exists():
                        held.enter_context(FileLock(path.with_suffix(".lock"), timeout=LONGEST_WAIT))
                    break
            yield


def _folders() -> list[Path]:
    """In order of preference."""
    named = NUMBA_SETTINGS.CACHE_DIR
    first = Path(named, "svmbench") if named else PACKAGE / "__pycache__" / "compiled"
    with suppress(RuntimeError):  # a container's user may have no home
        return [first, platformdirs.user_cache_path("svmbench").expanduser() / "compiled"]
    return [first]


def _drop_stale(fresh: Path) -> None:
    """Remove this variant's code from other source, and whatever has long been unused."""
    variant = fresh.name.partition(".")[0]
    for path in fresh.parent.iterdir():
        outdated = path.name.startswith(variant) and path.stem != fresh.stem
        with suppress(OSError):
            if outdated or time.time() - path.stat().st_mtime > KEPT_UNUSED:
                path.unlink()


@cache
def _source_digest(name: str, file: str) -> str:
    """Of a module, and of all that it imports from svmbench."""
    entries = [Module(name, file, Path(file).read_bytes())]
    return _digest(*(module.source for module in imported_from(entries, PACKAGE.parent, "svmbench.")))


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
