"""Getting a catalogued file into the cache, from the mirror or from its home."""

import os
import shutil
import time
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pooch

from svmbench.data.catalogue import Remote
from svmbench.errors import UnavailableError
from svmbench.files import replacing

Progress = Callable[[str, int, int], None]  # a file's name, bytes so far, bytes in all (0 if unknown)

TIMEOUT = (4.0, 10.0)  # seconds to connect, and of silence afterwards
PAUSES = (0.3, 0.9)  # seconds before each retry


def cache_folder() -> Path:
    if named := os.environ.get("SVMBENCH_DATA"):
        return Path(named).expanduser()
    root = Path(__file__).parents[2]
    in_checkout = (root / "pyproject.toml").exists() and (root / "datasets").is_dir()
    return root / "datasets" if in_checkout else Path(pooch.os_cache("svmbench"))


def is_fetched(remotes: Sequence[Remote]) -> bool:
    return all((cache_folder() / remote.name).exists() for remote in remotes)


def obtain(remote: Remote, offline: bool, progress: Progress | None) -> Path:
    """The path of a copy in the cache that has the right sum."""
    target = cache_folder() / remote.name
    failures = []
    for place in _places(remote):
        if offline and _is_url(place):
            failures.append(f"{place}: not tried, offline")
            continue
        try:
            if place == str(target):
                _verify(remote, target)
                return target
            with replacing(target) as scratch:
                if _is_url(place):
                    _download(place, scratch, _Meter(remote.name, progress))
                else:
                    shutil.copyfile(place, scratch)
                if remote.member and not place.endswith(remote.member):
                    with zipfile.ZipFile(scratch) as archive:
                        content = archive.read(remote.member)
                    scratch.write_bytes(content)
                _verify(remote, scratch)
            return target
        except (OSError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
            failures.append(f"{place}: {_cause(error)}")
    raise UnavailableError("\n  ".join([f"cannot get {remote.name}. {advice([remote])}", *failures]))


def advice(remotes: Sequence[Remote]) -> str:
    urls = " and ".join(remote.url for remote in remotes)
    return f"Download {urls} into {cache_folder()}, or into a folder that SVMBENCH_MIRROR names."


def _places(remote: Remote) -> list[str]:
    names = list(dict.fromkeys([remote.name, remote.upstream_name]))
    places = [str(path) for name in names if (path := cache_folder() / name).exists()]
    if mirror := os.environ.get("SVMBENCH_MIRROR"):
        root = mirror.rstrip("/") if _is_url(mirror) else Path(mirror.removeprefix("file://")).expanduser()
        places += [f"{root}/{name}" for name in names]
    return [*places, remote.url]


def _is_url(place: str) -> bool:
    return place.startswith(("http://", "https://"))


def _verify(remote: Remote, path: Path) -> None:
    if remote.sha256 and (found := pooch.file_hash(str(path))) != remote.sha256:
        raise ValueError(f"wrong SHA-256 sum, {found} in place of {remote.sha256}")


@dataclass
class _Meter:
    """The progress bar that pooch expects."""

    name: str
    report: Progress | None
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        if self.report:
            self.report(self.name, min(self.done, self.total or self.done), self.total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _download(url: str, path: Path, meter: _Meter) -> None:
    download = pooch.HTTPDownloader(progressbar=meter, chunk_size=1 << 16, timeout=TIMEOUT)
    for pause in (*PAUSES, None):
        meter.reset()
        started = time.monotonic()
        try:
            with path.open("wb") as file:
                download(url, file, None)
            return
        except OSError as error:
            silent = not meter.done and time.monotonic() - started >= min(TIMEOUT)
            status = _status(error)
            if pause is None or silent or (400 <= status < 500 and status != 429):
                raise
            time.sleep(pause)


def _status(error: BaseException) -> int:
    return getattr(getattr(error, "response", None), "status_code", 0)


def _cause(error: BaseException) -> str:
    if status := _status(error):
        return f"HTTP status {status}"
    # The HTTP libraries wrap the plain cause in several layers of their own.
    while isinstance(error, OSError) and not error.strerror and error.__context__:
        error = error.__context__
    while error.__cause__:
        error = error.__cause__
    return getattr(error, "strerror", None) or str(error)
