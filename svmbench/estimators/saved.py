"""Fitted estimators as a zip of JSON and .npy files. Loading unpickles nothing and runs none of the file.

A class is stored by its bare name, which is looked up among svmbench's own estimators and frozen records.
"""

import dataclasses
import importlib
import pkgutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from svmbench import estimators, solvers
from svmbench.errors import InputError
from svmbench.estimators import archive

FORMAT = "svmbench model"
FORMAT_VERSION = 2


def save(path: Path, value: Any, also: Sequence[type] = ()) -> None:
    """`also` lists further frozen dataclasses that `value` may hold."""
    writer = _Writer(_by_name(also))
    index = {"format": FORMAT, "format_version": FORMAT_VERSION, "value": writer.encode(value)}
    archive.write(path, index, (array for _, array in writer.arrays.values()))


def load(path: Path, also: Sequence[type] = ()) -> Any:
    classes = _by_name(also)
    try:
        with zipfile.ZipFile(path) as packed:
            content = archive.Archive(packed, path)
            index = content.index
            if index["format"] != FORMAT:
                raise ValueError("it is of another format")
            if index["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path}: the model has format version {index['format_version']}, and this svmbench "
                    f"reads up to {FORMAT_VERSION}: upgrade svmbench"
                )
            content.check_memory()
            return _Reader(content, classes).decode(index["value"])
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except Exception as error:  # zipfile, zlib, json and NumPy each fail in several ways of their own
        raise InputError(f"{path}: not an svmbench model, or a damaged one ({error})") from error


def check_savable(estimator: Any) -> None:
    """Refuse, before it is fitted, an estimator that `save` would refuse afterwards."""
    _Writer(_by_name()).encode(estimator)


def savable_classes() -> list[type]:
    modules = [
        importlib.import_module(module.name)
        for package in (estimators, solvers)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]
    return [
        value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type)
        and value.__module__ == module.__name__
        and (issubclass(value, BaseEstimator) or dataclasses.is_dataclass(value))
    ]


def _by_name(also: Sequence[type] = ()) -> dict[str, type]:
    return {kind.__name__: kind for kind in (*savable_classes(), *also)}


class _Writer:
    def __init__(self, classes: dict[str, type]) -> None:
        self.classes = classes
        self.arrays: dict[int, tuple[int, np.ndarray]] = {}  # by identity: a shared array is stored once

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": self.encode([list(pair) for pair in value.items()])}
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return {"objects": self.encode(value.tolist())}
            return {"array": self.arrays.setdefault(id(value), (len(self.arrays), value))[0]}
        if sparse.issparse(value):
            rows = value.tocsr()
            parts = self.encode([rows.data, rows.indices, rows.indptr])
            return {"sparse": parts, "shape": self.encode(list(rows.shape)), "format": value.format}
        return self._instance(value)

    def _instance(self, value: Any) -> dict[str, Any]:
        kind: Any = type(value)
        name = kind.__name__
        if self.classes.get(name) is not kind:
            raise InputError(
                f"{getattr(value, '__name__', name)} cannot be saved: a model file holds no code, so it "
                "takes only svmbench's own methods and kernels"
            )
        if isinstance(value, BaseEstimator):
            arguments = value.get_params(deep=False)
            state = {key: item for key, item in vars(value).items() if _is_fitted_state(key)}
        else:
            arguments = {
                f.name: getattr(value, f.name) for f in dataclasses.fields(self.classes[name]) if f.init
            }
            state = {}
        return {
            "class": name,
            "arguments": {key: self.encode(item) for key, item in arguments.items()},
            "state": {key: self.encode(item) for key, item in state.items()},
        }


class _Reader:
    def __init__(self, content: archive.Archive, classes: dict[str, type]) -> None:
        self.content = content
        self.classes = classes
        self.arrays: dict[int, np.ndarray] = {}

    def decode(self, stored: Any) -> Any:
        match stored:
            case list():
                return [self.decode(item) for item in stored]
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"dict": pairs}:
                return dict(self.decode(pairs))
            case {"objects": items}:
                return np.array(self.decode(items), dtype=object)
            case {"array": int(number)}:
                return self._array(number)
            case {"sparse": parts, "shape": shape, "format": layout}:
                rows = sparse.csr_array(tuple(self.decode(parts)), shape=tuple(shape))
                rows.check_format()
                return rows.asformat(layout)
            case {"class": name, "arguments": arguments, "state": state}:
                return self._instance(name, arguments, state)
            case dict():
                raise ValueError(f"unknown entry {list(stored)}")
        return stored

    def _array(self, number: int) -> np.ndarray:
        if number not in self.arrays:
            self.arrays[number] = self.content.array(number)
        return self.arrays[number]

    def _instance(self, name: str, arguments: dict[str, Any], state: dict[str, Any]) -> Any:
        if name not in self.classes:
            raise ValueError(f"this svmbench has no class {name!r}")
        instance = self.classes[name](**{key: self.decode(item) for key, item in arguments.items()})
        vars(instance).update({key: self.decode(state[key]) for key in filter(_is_fitted_state, state)})
        return instance


def _is_fitted_state(attribute: str) -> bool:
    return attribute.endswith("_") and not attribute.startswith("__")
