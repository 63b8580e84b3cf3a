"""The source files that a module depends on, found by reading its import statements."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple


class Module(NamedTuple):
    name: str
    file: str
    source: bytes


def locate(name: str, root: Path) -> Module | None:
    path = root.joinpath(*name.split("."))
    for file in (path / "__init__.py", path.parent / f"{path.name}.py"):
        if file.is_file():
            return Module(name, str(file), file.read_bytes())
    return None


def imported_from(entries: Iterable[Module], root: Path, within: str = "") -> list[Module]:
    """The entries, and all that they import from the files under `root` whose names start with `within`."""
    found = {module.name: module for module in entries}
    waiting = list(found.values())
    tried = set(found)
    while waiting:
        for name in imports(waiting.pop()) - tried:
            tried.add(name)
            if name.startswith(within) and (module := locate(name, root)):
                found[name] = module
                waiting.append(module)
    # A folder without __init__.py is a package with no code.
    for name in set().union(*map(_parents, found)) - set(found):
        if name.startswith(within):
            found[name] = Module(name, str(root.joinpath(*name.split("."), "__init__.py")), b"")
    return sorted(found.values())


@cache
def imports(module: Module) -> frozenset[str]:
    """Every name that may be a module that this one imports, inside functions too."""
    package = module.name if module.file.endswith("__init__.py") else module.name.rpartition(".")[0]
    depth = len(package.split(".")) if package else 0  # how far up a relative import can reach
    names = {module.name}
    for statement in _statements(ast.parse(module.source, module.file)):
        if isinstance(statement, ast.Import):
            names |= {alias.name for alias in statement.names}
        elif isinstance(statement, ast.ImportFrom) and statement.level <= depth:
            base = resolve_name("." * statement.level + (statement.module or ""), package)
            names |= {f"{base}.{alias.name}" for alias in statement.names}
    return frozenset(names.union(*map(_parents, names)))


def _parents(name: str) -> list[str]:
    return [name[:end] for end, letter in enumerate(name) if letter == "."]


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)
