"""Digests of content: of settings, of data, and of the code that a task really runs."""

import hashlib
import json
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.config.classes import Importable
from svmbench.data.sample import Sample, is_table, numeric_part, text_columns
from svmbench.execution.machine import LIBRARIES, version
from svmbench.imports import Module, imported_from, imports, locate

ROOT = Path(__file__).parents[2]


def digest(*parts: Any) -> str:
    """A digest of JSON values, bytes and NumPy arrays."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_binary).encode()).hexdigest()[:32]


def _binary(value: Any) -> Any:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        return array.astype(str).tolist()
    array = np.ascontiguousarray(array, np.float64 if array.dtype.kind == "f" else np.int64)
    return array.shape, hashlib.sha256(array.reshape(-1).data).hexdigest()


def sample_digest(sample: Sample | None) -> str:
    if sample is None:
        return ""
    text = text_columns(sample.X)
    X = numeric_part(sample.X, text)
    numbers = [X.shape, X.indptr, X.indices, X.data] if sparse.issparse(X) else [X]
    words = [sample.X.iloc[:, j].map(str).tolist() for j in text] if is_table(sample.X) else []
    f1_of_first = ["f1 of the first class"] if sample.f1_class == 0 else []
    return digest(numbers, text, words, sample.y, sample.groups, sample.weights, *f1_of_first)


@cache
def own_code(*names: str) -> str:
    """A digest of these modules of svmbench, and of all that they import from it.

    svmbench/__init__.py is left out, since it only re-exports.
    """
    return _code(names, ROOT, "svmbench.")


@cache
def class_code(estimator: Importable) -> str:
    """A digest of a class's module, the source files that it imports, and the libraries' versions."""
    carried = {module.name for module in estimator.carried}
    needed = {estimator.module}.union(*map(imports, estimator.carried)) - carried
    packages = {name.partition(".")[0] for name in needed} - carried - sys.stdlib_module_names
    if "svmbench" in packages and carried:
        needed.add("svmbench.methods")  # `from svmbench import X` does not say where X is defined
    return digest(
        estimator.name,
        sorted(module.source for module in estimator.carried),
        {package: _package(package, needed) for package in packages},
        [version(name) for name in LIBRARIES],
    )


def _package(package: str, needed: set[str]) -> Any:
    names = sorted(name for name in needed if name.partition(".")[0] == package)
    if package == "svmbench":
        return own_code(*names)
    spec = find_spec(package)
    if not spec or not spec.origin or not spec.has_location:
        return None
    file = Path(spec.origin)
    if {"site-packages", "dist-packages"} & set(file.parts) or file.suffix != ".py":
        return names, version(package), file.read_bytes()
    root = file.parents[1] if spec.submodule_search_locations else file.parent
    return names, _code(tuple(names), root, package)


def _code(names: tuple[str, ...], root: Path, within: str) -> str:
    entries: list[Module] = [m for name in names if name.startswith(within) and (m := locate(name, root))]
    return digest([(module.name, module.source) for module in imported_from(entries, root, within)])
