"""The configs that come with svmbench."""

from pathlib import Path

from svmbench.config.document import unknown
from svmbench.errors import InputError


def shipped() -> dict[str, Path]:
    in_wheel = Path(__file__).with_name("shipped")
    folder = in_wheel if in_wheel.is_dir() else Path(__file__).parents[2] / "configs"
    return {file.stem: file for file in sorted(folder.glob("*.yaml"))}


def find_shipped(name: str) -> Path:
    configs = shipped()
    if name.removesuffix(".yaml") not in configs:
        raise InputError(unknown("shipped config", name, configs))
    return configs[name.removesuffix(".yaml")]


def find_config(name: str) -> Path:
    """A file of that name comes before a shipped config."""
    if Path(name).is_file():
        return Path(name)
    try:
        return find_shipped(name)
    except InputError as error:
        raise InputError(f"there is no file {name}, and it is an {error}") from None
