"""Between the objects of a model and the JSON and arrays of its file."""

import dataclasses
import zipfile
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.errors import InputError
from svmbench.model_files import archive
from svmbench.model_files.registry import FITTED, FORMAT, FORMAT_VERSION, KINDS, NAMES


def save_model(model: Any, path: str | PathLike[str]) -> None:
    """Write a model to a file that later releases will open.

    Parameters
    ----------
    model : object
        A fitted svmbench estimator, a fitted `SweepSearchCV`, whose best model is saved, or a loaded model.
    path : str or path-like
        The file. An existing one is replaced only once the new one is whole.
    """
    if hasattr(model, "cv_results_"):
        if not hasattr(model, "model_"):
            raise InputError("a search with refit=False has no model to save")
        _Writer().encode(model.model_.estimator)  # so that a refusal names it, and not its preprocessing
        model = model.model_
    writer = _Writer()
    index = {"format": FORMAT, "format_version": FORMAT_VERSION, "value": writer.encode(model)}
    archive.write(Path(path), index, [array for _, array in writer.arrays.values()])


def load_model(path: str | PathLike[str]) -> Any:
    """Read what `save_model` or `svmbench tune` wrote.

    Parameters
    ----------
    path : str or path-like
        The model file.

    Returns
    -------
    model : object
        It has `predict` and `decision_function`, and takes rows as the saved model did.
    """
    try:
        with zipfile.ZipFile(path) as packed:
            content = archive.Archive(packed, Path(path))
            index = content.index
            if index["format"] != FORMAT:
                raise ValueError("it is of another format")
            if index["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path}: the model has format version {index['format_version']}, and this svmbench "
                    f"reads up to {FORMAT_VERSION}: upgrade svmbench"
                )
            content.check_memory()
            return _Reader(content).decode(index["value"])
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except Exception as error:  # zipfile, zlib, json and NumPy each fail in several ways of their own
        raise InputError(f"{path}: not an svmbench model, or a damaged one ({error})") from error


class _Writer:
    def __init__(self) -> None:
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
        name = NAMES.get(f"{type(value).__module__}:{type(value).__qualname__}")
        if name is None:
            raise InputError(
                f"{getattr(value, '__name__', type(value).__name__)} cannot be saved: a model file holds no "
                "code, so it takes only svmbench's own methods and kernels"
            )
        if fields := KINDS[name].fields:
            pairs = zip(fields.split(), dataclasses.fields(value), strict=True)
            arguments = {stored: getattr(value, field.name) for stored, field in pairs}
        else:
            arguments = value.get_params(deep=False)
        state = {key: item for key, item in vars(value).items() if key in FITTED}
        return {
            "class": name,
            "arguments": {key: self.encode(item) for key, item in arguments.items()},
            "state": {key: self.encode(item) for key, item in state.items()},
        }


class _Reader:
    def __init__(self, content: archive.Archive) -> None:
        self.array = cache(content.array)  # a shared array is read once, and stays shared
        self.format_version = content.index["format_version"]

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
                return self.array(number)
            case {"sparse": parts, "shape": shape, "format": layout}:
                rows = sparse.csr_array(tuple(self.decode(parts)), shape=tuple(shape))
                rows.check_format()
                return rows.asformat(layout)
            case {"class": name, "arguments": arguments, "state": state}:
                return self._instance(name, arguments, state)
            case dict():
                raise ValueError(f"unknown entry {list(stored)}")
        return stored

    def _instance(self, name: str, arguments: dict[str, Any], state: dict[str, Any]) -> Any:
        if name not in KINDS:
            raise ValueError(f"this svmbench has no class {name!r}")
        kind = KINDS[name]
        arguments = {key: self.decode(item) for key, item in arguments.items()}
        if kind.fields:
            # A field that a later format added is absent from older files, and stands for "none".
            pairs = zip(kind.fields.split(), dataclasses.fields(kind.load_class()), strict=True)
            return kind.load_class()(**{field.name: arguments.get(stored) for stored, field in pairs})
        if self.format_version == 1 and arguments.get("gamma") == "scale":
            arguments["gamma"] = "spread"  # the rule that the word stood for in that format
        estimator = kind.load_class()(**kind.format_1 | arguments)
        vars(estimator).update({key: self.decode(state[key]) for key in FITTED if key in state})
        if "sigmoids_" in state:
            vars(estimator).setdefault("coupled_", False)  # format 1 has one sigmoid for each class
        return estimator
