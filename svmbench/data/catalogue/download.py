"""Getting a catalogued file into the cache, from the mirror or from its home."""

import hashlib
import os
import shutil
import ssl
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import platformdirs
import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry, create_urllib3_context

from svmbench.data.catalogue.entries import Remote
from svmbench.errors import UnavailableError
from svmbench.files import replacing

Progress = Callable[[str, int, int], None]  # a file's name, bytes so far, bytes in all (0 if unknown)

TIMEOUT = (10.0, 30.0)  # seconds to connect, and of silence afterwards
TRIES = 3
BACKOFF = 1.0  # urllib3's factor for the pauses between tries, in seconds
BUSY = (408, 429, 500, 502, 503, 504)


def cache_folder() -> Path:
    if named := os.environ.get("SVMBENCH_DATA"):
        return Path(named).expanduser()
    root = Path(__file__).parents[3]
    in_checkout = (root / "pyproject.toml").exists() and (root / "datasets").is_dir()
    return root / "datasets" if in_checkout else platformdirs.user_cache_path("svmbench")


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


def file_sum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
    if remote.sha256 and (found := file_sum(path)) != remote.sha256:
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


def _download(url: str, path: Path, name: str, progress: Progress | None) -> None:
    retry = Retry(
        TRIES - 1,
        backoff_factor=BACKOFF,
        status_forcelist=BUSY,
        raise_on_status=False,
        respect_retry_after_header=False,  # a host may ask for hours
    )
    with requests.Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=retry))
        session.mount("https://", _Adapter(max_retries=retry))
        # urllib3 retries until an answer begins. One that breaks off is asked for again here.
        for tries_left in reversed(range(TRIES)):
            with session.get(url, stream=True, timeout=TIMEOUT) as response, path.open("wb") as file:
                response.raise_for_status()
                total = int(response.headers.get("Content-Length", 0))
                try:
                    for chunk in response.iter_content(1 << 16):
                        file.write(chunk)
                        if progress:
                            progress(name, min(file.tell(), total or file.tell()), total)
                    return
                except requests.RequestException:
                    if not tries_left:
                        raise


def _cause(error: BaseException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP status {error.response.status_code}"
    # The HTTP libraries wrap the plain cause in several layers of their own.
    while not getattr(error, "strerror", None) and (inner := error.__cause__ or error.__context__):
        error = inner
    return getattr(error, "strerror", None) or str(error)
