"""A YAML file as plain values, each of which can be traced to its line."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from svmbench.config.numbers import number
from svmbench.errors import InputError

MAX_BYTES = 250_000
MAX_VALUES = 100_000
MAX_DEPTH = 30
WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
MENDABLE = {"int_parsing", "float_parsing", "list_type"}  # `2^5`, and a lone value for a list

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
        return replace(self, content=content, text=None)

    def one_of(self, known: Iterable[str], what: str) -> str:
        if self.text is None or self.text not in known:
            raise self.refusal(unknown(what, self.text or str(self.plain()), known))
        return self.text

    def validated(self, model: type[Schema]) -> Schema:
        """The schema types the scalars: `007` stays text unless a number is wanted there."""
        values = self.plain(typed=False)
        mended: set[tuple[str | int, ...]] = set()
        while True:
            try:
                return model.model_validate(values)
            except ValidationError as invalid:
                errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
            before = len(mended)
            for error in errors:
                node, steps = self._follow(error["loc"])
                if error["type"] in MENDABLE and node.text and steps not in mended:
                    mended.add(steps)
                    parent = reduce(getitem, steps[:-1], values)
                    parent[steps[-1]] = [node.text] if error["type"] == "list_type" else node.content
            if len(mended) == before:
                raise self._explained(errors[0], model)

    def _follow(self, location: tuple[str | int, ...]) -> tuple["Node", tuple[str | int, ...]]:
        node = self
        steps = []
        for step in location:  # pydantic also puts the names of a union's members here
            children = dict(enumerate(node.content)) if isinstance(node.content, list) else node.content
            if isinstance(children, dict) and step in children:
                node = children[step]
                steps.append(step)
        return node, tuple(steps)

    def _explained(self, error: Any, model: type[BaseModel]) -> InputError:
        node, steps = self._follow(error["loc"])
        key = next((step for step in reversed(steps) if isinstance(step, str)), None)
        if error["type"] == "extra_forbidden":
            return node.refusal(unknown("key", str(key), _keys(model, error["loc"][:-1])))
        if error["type"] == "missing":
            return node.refusal(f"`{error['loc'][-1]}` is missing")
        if error["type"] == "literal_error":
            return node.refusal(unknown(str(key), str(node.text), error["ctx"]["expected"].split("'")[1::2]))
        cause = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
        written = f"{key}: {node.text}" if node.text else key
        return node.refusal(f"`{written}`: {cause}" if key else cause)


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """The complaint about a name, with the nearest known one."""
    known = list(known)
    by_case = {option.lower(): option for option in known}
    if close := difflib.get_close_matches(name.lower(), by_case, n=1):
        return f"unknown {what} `{name}`. Did you mean `{by_case[close[0]]}`?"
    return f"unknown {what} `{name}`. Choose from: {', '.join(known)}"


def check_keys(keys: dict[str, Node], known: list[str]) -> None:
    for key, node in keys.items():
        if key not in known:
            raise node.refusal(unknown("key", key, known))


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
    return _Converter(file).convert(root, depth=0)


@dataclass
class _Converter:
    file: Path
    values: int = 0

    def convert(self, source: yaml.Node, depth: int) -> Node:
        here = Node(self.file, source.start_mark.line + 1, None)
        self.values += 1
        if self.values > MAX_VALUES:
            raise here.refusal(
                f"with its aliases expanded, the config passes the limit of {MAX_VALUES:,} values"
            )
        if depth > MAX_DEPTH:
            raise here.refusal(f"nested too deeply; the limit is {MAX_DEPTH} levels")
        if isinstance(source, yaml.SequenceNode):
            return here.holding([self.convert(item, depth + 1) for item in source.value])
        if isinstance(source, yaml.MappingNode):
            return here.holding(self._mapping(source, depth + 1))
        quoted = isinstance(source, yaml.ScalarNode) and source.style
        return replace(here, content=source.value if quoted else _typed(source.value), text=source.value)

    def _mapping(self, source: yaml.Node, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for key_source, value in source.value:
            key = self.convert(key_source, depth)
            if key.text is None:
                raise key.refusal("a key must be a name")
            if key.text in entries:
                first = entries[key.text].line
                raise key.refusal(f"`{key.text}` is repeated from line {first}. Remove or rename one of them")
            entries[key.text] = replace(self.convert(value, depth), line=key.line)
        merged = entries.pop("<<").items() if "<<" in entries else []
        inherited = {key: node for base in reversed(merged) for key, node in base.entries("`<<`").items()}
        return inherited | entries


def _typed(text: str) -> Any:
    """YAML's own rules would read `1e-3` as text, `no` as false and `-5:15:2` as −18902."""
    value = number(text)
    return WORDS.get(text.lower(), text) if value is None else value


def _keys(annotation: Any, location: tuple[str | int, ...]) -> list[str]:
    """The keys that a schema allows at a place."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return list(dict.fromkeys(key for inner in get_args(annotation) for key in _keys(inner, location)))
    fields = {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
    for index, step in enumerate(location):
        if step in fields:
            return _keys(fields[step], location[index + 1 :])
    return list(fields)
