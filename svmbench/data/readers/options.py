"""What a user may say about a file. Whatever is left unsaid is read from the file itself."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

from svmbench.data.dataset import TaskName

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}

Texts = Annotated[tuple[str, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str | int) else v)]


def _tables_are_one_format(value: Any) -> Any:
    return "table" if value in ("csv", "tsv") else value


def _known_encoding(name: Any) -> Any:
    if name is None or str(name).lower() in ("utf-8", "utf8"):
        return "utf-8-sig"
    try:
        "a".encode(str(name))
    except LookupError:
        raise ValueError(f"unknown encoding {name!r}; common ones are utf-8, utf-16 and cp1252") from None
    return name


def _one_character(value: str) -> str:
    value = (SEPARATORS | {"\\t": "\t"}).get(value, value)
    if len(value) != 1 or not value.isascii() or value.isalnum() or value in '"\r\n\0':
        raise ValueError(f"a separator is one ASCII punctuation mark, or one of {', '.join(SEPARATORS)}")
    return value


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class ReadOptions(Strict):
    """A column is given by its name, or by its position counted from 1."""

    format: Annotated[Literal["libsvm", "table"] | None, BeforeValidator(_tables_are_one_format)] = None
    encoding: Annotated[str, BeforeValidator(_known_encoding)] = "utf-8-sig"
    task: TaskName | None = None
    positive: str | None = None

    # For tables only.
    sheet: str | None = None
    separator: Annotated[str, AfterValidator(_one_character)] | None = None
    decimal: Literal[".", ","] | None = None
    header: bool | None = None
    skip: int | None = Field(default=None, ge=0)
    missing: Texts | None = None
    target: str | None = None
    group: str | None = None
    weight: str | None = None
    drop: Texts = ()
    keep: Texts = ()
    text: Texts = ()

    @field_validator("positive")
    @classmethod
    def _needs_classes(cls, positive: str | None, given: ValidationInfo) -> str | None:
        if positive is not None and (task := given.data.get("task")) in ("regression", "novelty"):
            raise ValueError(f"a positive class is for classification, and the task is {task}")
        return positive


FOR_TABLES = [
    name for name in ReadOptions.model_fields if name not in ("format", "encoding", "task", "positive")
]
