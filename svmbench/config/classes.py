"""An estimator's class, named so that another process, or another machine, can import it."""

import hashlib
import sys
from dataclasses import dataclass
from importlib import import_module
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from pathlib import Path
from typing import Any

from svmbench.imports import Module, imported_from, locate


@dataclass(frozen=True)
class Importable:
    module: str
    name: str
    carried: tuple[Module, ...] = ()  # a user's file and the files beside it that it imports

    @classmethod
    def of(cls, installed: type) -> "Importable":
        return cls(installed.__module__, installed.__name__)

    @classmethod
    def from_file(cls, file: Path, name: str) -> "Importable":
        source = file.read_bytes()
        # The module gets a unique name, so that a file called random.py does not hide Python's own.
        digest = hashlib.sha256(bytes(file) + source).hexdigest()[:12]
        entry = Module(f"user_{digest}", str(file), source)
        return cls(entry.name, name, tuple(imported_from([entry], file.parent)))

    @classmethod
    def from_module(cls, module: str, name: str, folder: Path) -> "Importable":
        """A module in `folder` is carried like a file. Any other must be installed."""
        local = locate(module, folder)
        return cls(module, name, tuple(imported_from([local], folder)) if local else ())

    def load_module(self) -> Any:
        _CARRIER.offer(self.carried)
        return import_module(self.module)

    def load(self) -> Any:
        return getattr(self.load_module(), self.name)

    def build(self, params: dict[str, Any]) -> Any:
        """A name such as `svc__C` reaches inside a pipeline."""
        nested = {name: value for name, value in params.items() if "__" in name}
        estimator = self.load()(**{name: params[name] for name in params if name not in nested})
        return estimator.set_params(**nested) if nested else estimator


class _Carrier(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Imports modules from the text that was read when the run began, whatever is on disk by now.

    Pickling the class by value would not do: it misses a module that is imported inside a function, and
    fails on module-level objects that cannot be pickled, such as a lock.
    """

    def __init__(self) -> None:
        self.modules: dict[str, Module] = {}

    def offer(self, modules: tuple[Module, ...]) -> None:
        if modules and self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        if any(self.modules.get(module.name, module) != module for module in modules):
            for module in modules:  # forget the modules of these names that came from another folder
                sys.modules.pop(module.name, None)
        self.modules |= {module.name: module for module in modules}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.modules else None

    def get_filename(self, fullname: str) -> str:
        return self.modules[fullname].file

    def get_data(self, path: str) -> bytes:
        return next(module.source for module in self.modules.values() if module.file == path)


_CARRIER = _Carrier()
