"""Getting a catalogued file into the cache, from the mirror or from its home."""

import hashlib
import os
import shutil
import ssl
import time
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter
from urllib3.util import create_urllib3_context

from svmbench.data.catalogue.entries import Remote
from svmbench.errors import UnavailableError
from svmbench.files import replacing

OnDownload = Callable[[str, int, int], None]  # a file's name, bytes so far, bytes in all (0 if unknown)

# These are customary values, not measured ones.
TIMEOUT = (10.0, 30.0)  # seconds to connect, and of silence afterwards
TRIES = 3
BACKOFF = 1.0  # seconds before the second try, and twice that before the third
BUSY = (408, 429, 500, 502, 503, 504)


def cache_folder() -> Path:
    if named := os.environ.get("SVMBENCH_DATA"):
        return Path(named).expanduser()
    root = Path(__file__).parents[3]
    in_checkout = (root / "pyproject.toml").exists() and (root / "datasets").is_dir()
    return root / "datasets" if in_checkout else platformdirs.user_cache_path("svmbench")


def is_fetched(remotes: Sequence[Remote]) -> bool:
    return all((cache_folder() / remote.name).exists() for remote in remotes)


def obtain(remote: Remote, offline: bool, progress: OnDownload | None) -> Path:
    """The path of a copy in the cache that has the right sum."""
    target = cache_folder() / remote.name
    with suppress(OSError, ValueError):  # before anything is written, since the cache may be read-only
        _verify(remote, target)
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):  # runs that share the cache download a file once
            return _from_first_source(remote, target, offline, progress)
    except OSError as error:
        cause = f"cannot write to the data cache {target.parent}: {error.strerror}"
        raise UnavailableError(f"{cause}. SVMBENCH_DATA can name another.") from None


def _from_first_source(remote: Remote, target: Path, offline: bool, progress: OnDownload | None) -> Path:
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
                    _download(place, scratch, remote.name, progress)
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
    with path.open("rb") as file:
        if remote.sha256 and (found := hashlib.file_digest(file, "sha256").hexdigest()) != remote.sha256:
            raise ValueError(f"wrong SHA-256 sum, {found} in place of {remote.sha256}")


class _Adapter(HTTPAdapter):
    """Checks chains and host names as Python 3.12 does.

    Later Pythons also demand that certificates follow RFC 5280 to the letter, and so refuse a root with no
    Subject Key Identifier, which users report of the LIBSVM site.
    """

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        context = create_urllib3_context()
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return host, {**pool, "ssl_context": context}


def _download(url: str, path: Path, name: str, progress: OnDownload | None) -> None:
    """urllib3's retries would miss an answer that breaks off, and pooch's would ask again for a 404."""
    for attempt in range(1, TRIES + 1):
        try:
            with requests.Session() as session, path.open("wb") as file:
                session.mount("https://", _Adapter())
                with session.get(url, stream=True, timeout=TIMEOUT) as response:
                    response.raise_for_status()
                    total = int(response.headers.get("Content-Length", 0))
                    for chunk in response.iter_content(1 << 16):
                        file.write(chunk)
                        if progress:
                            progress(name, min(file.tell(), total or file.tell()), total)
            return
        except requests.RequestException as error:
            if attempt == TRIES or (error.response is not None and error.response.status_code not in BUSY):
                raise
            time.sleep(BACKOFF * attempt)


def _cause(error: BaseException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP status {error.response.status_code}"
    # The HTTP libraries wrap the plain cause in several layers of their own.
    while not getattr(error, "strerror", None) and (inner := error.__cause__ or error.__context__):
        error = inner
    return getattr(error, "strerror", None) or str(error)
