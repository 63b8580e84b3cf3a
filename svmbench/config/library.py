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


def copy_shipped(source: Path, target: Path) -> list[Path]:
    """Copy a config, and beside it the files that it needs: NAME.py, and those in the folder NAME-data."""
    needed = [*source.parent.glob(f"{source.stem}.py"), *source.parent.glob(f"{source.stem}-data/*")]
    copies = {target: source} | {target.parent / file.relative_to(source.parent): file for file in needed}
    try:
        for copy, file in copies.items():
            if copy.exists() and (copy == target or copy.read_bytes() != file.read_bytes()):
                other = "name" if copy == target else "folder"
                raise InputError(f"cannot write {copy}: File exists. Give -o another {other}")
        for copy, file in copies.items():
            if copy != target:
                copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}. Give -o another name") from None
    return list(copies)


def find_config(name: str) -> Path:
    """A file of that name comes before a shipped config."""
    if Path(name).is_file():
        return Path(name)
    try:
        return find_shipped(name)
    except InputError as error:
        raise InputError(f"there is no file {name}, and it is an {error}") from None
