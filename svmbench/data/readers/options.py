"""What a user may say about a file. Whatever is left unsaid is read from the file itself."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}

Texts = Annotated[tuple[str, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str | int) else v)]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class ReadOptions(Strict):
    """A column is given by its name, or by its position counted from 1."""

    format: Literal["libsvm", "table"] | None = None
    encoding: str = "utf-8-sig"
    positive: str | None = None

    # For tables only.
    separator: str | None = None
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

    @field_validator("format", mode="before")
    @classmethod
    def _tables_are_one_format(cls, value: Any) -> Any:
        return "table" if value in ("csv", "tsv") else value

    @field_validator("encoding", mode="before")
    @classmethod
    def _known_encoding(cls, name: Any) -> Any:
        if name is None or str(name).lower() in ("utf-8", "utf8"):
            return "utf-8-sig"
        try:
            "a".encode(str(name))
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}; common ones are utf-8, utf-16 and cp1252") from None
        return name

    @field_validator("separator")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value is None:
            return None
        value = (SEPARATORS | {"\\t": "\t"}).get(value, value)
        if len(value) != 1 or not value.isascii() or value.isalnum() or value in '"\r\n\0':
            raise ValueError(f"a separator is one ASCII punctuation mark, or one of {', '.join(SEPARATORS)}")
        return value

    def for_tables(self) -> list[str]:
        """The options in use that mean nothing for LIBSVM text."""
        names = [name for name in ReadOptions.model_fields if name not in ("format", "encoding", "positive")]
        return [name for name in names if getattr(self, name) not in (None, ())]
