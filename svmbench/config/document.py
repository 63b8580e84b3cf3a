"""A YAML file as plain values, each of which can be traced to its line."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError

from svmbench.config.numbers import number
from svmbench.errors import InputError

MAX_BYTES = 250_000
MAX_VALUES = 100_000
MAX_DEPTH = 30
WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}

Schema = TypeVar("Schema", bound=BaseModel)


@dataclass(frozen=True)
class Node:
    file: Path
    line: int
    content: Any  # a scalar, a list of nodes, or a dict of nodes
    text: str | None = None  # a scalar as it was written

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def plain(self, typed: bool = True) -> Any:
        """Python's own lists, dicts and scalars. Unless `typed`, each scalar but null stays text."""
        if isinstance(self.content, dict):
            return {key: node.plain(typed) for key, node in self.content.items()}
        if isinstance(self.content, list):
            return [node.plain(typed) for node in self.content]
        return self.content if typed or self.content is None else self.text

    def entries(self, what: str) -> dict[str, "Node"]:
        if self.content is not None and not isinstance(self.content, dict):
            raise self.refusal(f"{what} must be written as `key: value` pairs")
        return dict(self.content or {})

    def items(self) -> list["Node"]:
        """A list's items; a lone value stands for a list of one."""
        return self.content if isinstance(self.content, list) else [self]

    def holding(self, content: Any) -> "Node":
        """A node with other content, whose refusals name this one's line."""
        return replace(self, content=content, text=None)

    def one_of(self, known: Collection[str], what: str) -> str:
        if self.text is None or self.text not in known:
            raise self.refusal(unknown(what, self.text or str(self.plain()), known))
        return self.text

    def validated(self, model: type[Schema]) -> Schema:
        try:
            return model.model_validate(self._typed_as(model))
        except ValidationError as invalid:
            raise self._explained(invalid.errors()[0]) from None

    def _typed_as(self, annotation: Any) -> Any:
        """The schema types the scalars: `007` stays text unless a number is wanted there."""
        kind = get_origin(annotation) or annotation
        inner = get_args(annotation)
        if kind in (int, float) or self.content is None:
            return self.plain()
        if kind in (Annotated, Union, UnionType):  # the type itself comes first, before its checks or None
            return self._typed_as(inner[0])
        if kind is list:
            return [item._typed_as(inner[0]) for item in self.items()]
        if kind is dict and isinstance(self.content, dict):
            return {key: node._typed_as(inner[1]) for key, node in self.content.items()}
        if (fields := getattr(kind, "model_fields", None)) and isinstance(self.content, dict):
            check_keys(self.content, fields)
            return {key: node._typed_as(fields[key].annotation) for key, node in self.content.items()}
        return self.plain(typed=False)

    def _explained(self, error: Any) -> InputError:
        """One of pydantic's errors, at the line and under the key of the value that it is about."""
        node = self
        key = None
        for step in error["loc"]:  # which also holds the names of a union's members
            if isinstance(node.content, dict) and step in node.content:
                node = node.content[step]
                key = step
            elif isinstance(node.content, list) and isinstance(step, int):
                node = node.content[step]
        if error["type"] == "missing":
            return node.refusal(f"`{error['loc'][-1]}` is missing")
        if error["type"] == "literal_error":
            return node.refusal(unknown(str(key), str(node.text), error["ctx"]["expected"].split("'")[1::2]))
        cause = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
        written = f"{key}: {node.text}" if node.text else key
        return node.refusal(f"`{written}`: {cause}" if key else cause)


def unknown(what: str, name: str, known: Collection[str]) -> str:
    """The complaint about a name, with the nearest known one."""
    by_case = {option.lower(): option for option in known}
    if close := difflib.get_close_matches(name.lower(), by_case, n=1):
        return f"unknown {what} `{name}`. Did you mean `{by_case[close[0]]}`?"
    return f"unknown {what} `{name}`. Choose from: {', '.join(known)}"


def check_keys(keys: dict[str, Node], known: Collection[str], what: str = "key") -> None:
    for key, node in keys.items():
        if key not in known:
            raise node.refusal(unknown(what, key, known))


def take(keys: dict[str, Node], names: Iterable[str]) -> dict[str, Node]:
    """Remove and return those of these keys that are there."""
    return {name: keys.pop(name) for name in names if name in keys}


def read(file: Path) -> Node:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{file}: too large for a config; the limit is {MAX_BYTES:,} bytes")
        root = yaml.compose(content, yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(f"{file}, line {line}: not valid YAML: {error.problem}{begun}") from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise InputError(f"{file}, line {line}: not UTF-8 text ({error.reason}). Save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{file}: nested too deeply; the limit is {MAX_DEPTH} levels") from None
    if root is None:
        raise InputError(f"{file}, line 1: the config is empty; it needs `datasets` and `methods`")
    return _convert(root, file, count(1), depth=0)


def _convert(source: yaml.Node, file: Path, counter: Iterator[int], depth: int) -> Node:
    """`counter` numbers the values, since aliases can make a short file expand without end."""
    here = Node(file, source.start_mark.line + 1, None)
    if next(counter) > MAX_VALUES:
        raise here.refusal(f"with its aliases expanded, the config passes the limit of {MAX_VALUES:,} values")
    if depth > MAX_DEPTH:
        raise here.refusal(f"nested too deeply; the limit is {MAX_DEPTH} levels")
    if isinstance(source, yaml.ScalarNode):  # it has a style if it is quoted
        return Node(file, here.line, source.value if source.style else _typed(source.value), source.value)
    if isinstance(source, yaml.SequenceNode):
        return here.holding([_convert(item, file, counter, depth + 1) for item in source.value])
    entries: dict[str, Node] = {}
    for pair in source.value:
        key, value = (_convert(part, file, counter, depth + 1) for part in pair)
        if key.text is None:
            raise key.refusal("a key must be a name")
        if key.text in entries:
            first = entries[key.text].line
            raise key.refusal(f"`{key.text}` is repeated from line {first}. Remove or rename one of them")
        entries[key.text] = replace(value, line=key.line)
    merged = entries.pop("<<").items() if "<<" in entries else []
    inherited = {key: node for base in reversed(merged) for key, node in base.entries("`<<`").items()}
    return here.holding(inherited | entries)


def _typed(text: str) -> Any:
    """YAML's own rules would read `1e-3` as text, `no` as false and `-5:15:2` as −18902."""
    value = number(text)
    return WORDS.get(text.lower(), text) if value is None else value
