import bz2
import hashlib
import io
import lzma
import socket
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from svmbench.data.catalogue import download
from svmbench.data.catalogue.entries import CATALOGUE, CatalogueEntry, Remote
from svmbench.data.sampling import stratified
from svmbench.data.sources import Catalogued, Generated, load
from svmbench.errors import UnavailableError

CONTENT = b"".join(b"%d 1:%d 3:1\n" % (n % 4 == 0, n + 1) for n in range(40))
SUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """Serves `replies[path]` in turn, then the last for ever: bytes, a status, "cut" or "silence"."""
    replies, requests, finished = {}, [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            queue = replies.get(self.path, [404])
            reply = queue.pop(0) if len(queue) > 1 else queue[0]
            if reply == "silence":
                finished.wait()
            elif isinstance(reply, int):
                self.send_error(reply)
            else:
                self.send_response(200)
                self.send_header("Content-Length", len(CONTENT if reply == "cut" else reply))
                self.end_headers()
                self.wfile.write(CONTENT[:50] if reply == "cut" else reply)

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SVMBENCH_MIRROR", raising=False)
    monkeypatch.setattr(download, "BACKOFF", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{httpd.server_port}", replies=replies, requests=requests)
        finished.set()
        httpd.shutdown()


@pytest.fixture
def toy(server, monkeypatch):
    """Load an entry whose home is the local server."""

    def toy(url=f"{server.url}/toy", sha256=SUM, member=None, offline=False, progress=None, **fields):
        fields = {"train_rows": 40, "features": 3, "credit": ""} | fields
        files = [Remote(url=url, sha256=sha256, member=member)]
        monkeypatch.setitem(
            CATALOGUE, "toy", CatalogueEntry(name="toy", format="libsvm", files=files, **fields)
        )
        return load(Catalogued(name="toy"), offline=offline, progress=progress)

    return toy


def kept():
    return [
        path.name for path in download.cache_folder().rglob("*") if path.is_file() and path.suffix != ".lock"
    ]


def test_a_download_is_retried_reported_and_made_once(server, toy):
    server.replies["/toy"] = [503, "cut", CONTENT]
    seen = []
    assert toy(progress=lambda *report: seen.append(report)).train.X.shape == (40, 3)
    assert seen[-1] == ("toy", len(CONTENT), len(CONTENT))
    assert toy().train.X[39, 0] == toy(offline=True).train.X[39, 0] == 40
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("reply", "sha256", "cause", "tries"),
    [
        ("cut", None, "IncompleteRead", 3),
        (404, SUM, "HTTP status 404", 1),
        (CONTENT[:-1], SUM, "wrong SHA-256 sum", 1),
        (CONTENT * 2, None, "(80, 0, 3, 2), not (40, 0, 3, 2)", 1),
        (b"<html>Sign in</html>", None, "HTML", 1),
    ],
    ids=range(5),
)
def test_a_bad_download_is_never_kept(server, toy, reply, sha256, cause, tries):
    server.replies["/toy"] = [reply]
    with pytest.raises(UnavailableError) as caught:
        toy(sha256=sha256)
    assert all(
        part in str(caught.value) for part in (cause, f"{server.url}/toy", str(download.cache_folder()))
    )
    assert (kept(), len(server.requests)) == ([], tries)


def test_a_dead_host_is_given_up(server, toy, monkeypatch):
    with socket.socket() as closed, pytest.raises(UnavailableError, match="refused"):
        closed.bind(("127.0.0.1", 0))
        toy(url=f"http://127.0.0.1:{closed.getsockname()[1]}/toy")
    monkeypatch.setattr(download, "TIMEOUT", (0.3, 0.3))
    server.replies["/toy"] = ["silence"]
    with pytest.raises(UnavailableError, match="timed out"):
        toy()
    assert len(server.requests) <= 3


def test_a_slow_answer_is_asked_for_again(server, toy, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT", (5, 0.5))
    server.replies["/toy"] = ["silence", CONTENT]
    assert toy().train.X.shape == (40, 3)


def test_the_mirror_comes_first_and_is_checked_too(server, toy, monkeypatch):
    monkeypatch.setenv("SVMBENCH_MIRROR", f"{server.url}/mirror/")
    with pytest.raises(UnavailableError, match="offline"):
        toy(offline=True)
    server.replies.update({"/mirror/toy": [b"stale", CONTENT], "/toy": [CONTENT]})
    toy()
    (download.cache_folder() / "toy").write_bytes(b"damaged")
    toy()
    assert server.requests == ["/mirror/toy", "/toy", "/mirror/toy"]


def test_an_archive_gives_its_member(server, toy):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("inner.dat", CONTENT)
    server.replies["/all.zip"] = [packed.getvalue()]
    toy(url=f"{server.url}/all.zip", member="inner.dat")
    assert (download.cache_folder() / "inner.dat").read_bytes() == CONTENT


def test_runs_that_share_a_cache_download_once_and_follow_its_content(server, toy):
    server.replies["/toy"] = [CONTENT]
    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(lambda _: toy(sha256=None), range(4)))
    assert len(server.requests) == 1
    assert all((data.train.X != loaded[0].train.X).nnz == 0 for data in loaded)
    assert toy(sha256=None, divide_by=2).train.X[0, 0] == 0.5
    (download.cache_folder() / "toy").write_bytes(CONTENT.replace(b"1:1 ", b"1:9 "))
    assert toy(sha256=None).train.X[0, 0] == 9


def test_a_cache_that_holds_the_files_is_not_written_to(toy):
    cache = download.cache_folder()
    cache.mkdir()
    (cache / "toy").write_bytes(CONTENT)
    cache.chmod(0o555)
    try:
        assert toy(offline=True).train.X.shape == (40, 3)
        assert list(cache.iterdir()) == [cache / "toy"]
    finally:
        cache.chmod(0o755)


def test_a_cache_that_cannot_be_written_is_named(toy):
    download.cache_folder().write_text("a file")
    with pytest.raises(UnavailableError, match="SVMBENCH_DATA"):
        toy()


def test_a_seed_moves_the_subsample_and_not_the_split(server, toy):
    server.replies["/toy"] = [CONTENT]
    whole = toy(train_rows=32, test_rows=8, split_seed=0)
    first, second = (load(Catalogued(name="few", dataset="toy", rows=8), seed=seed) for seed in (1, 2))

    def ids(sample):
        return set(sample.X.toarray()[:, 0])

    assert ids(first.test) == ids(second.test) == set(range(1, 41)) - ids(whole.train)
    assert ids(first.train) != ids(second.train) and ids(first.train) < ids(whole.train)
    assert first.name == "few" and np.bincount(first.train.y).tolist() == np.bincount(
        first.test.y
    ).tolist() == [6, 2]


def test_a_rare_class_stays_in_a_subsample():
    y = np.array([0] * 999 + [1])
    assert np.bincount(y[stratified(y, 10, 0)]).tolist() == [9, 1]


@pytest.mark.parametrize(
    ("name", "opener", "nonzeros"), [("real-sim", bz2.open, 51), ("webspam", lzma.open, 85)]
)
def test_the_large_sets_on_small_stand_ins(tmp_path, monkeypatch, name, opener, nonzeros):
    entry = CATALOGUE[name]
    made = load(
        Generated(name="made", generator="sparse", rows=50, features=entry.features, nonzeros=nonzeros)
    )
    X = made.train.X.tolil()
    X[0, -1] = 1
    with opener(tmp_path / entry.files[0].name, "wb") as file:
        dump_svmlight_file(X.tocsr(), 2 * made.train.y - 1, file, zero_based=False)
    monkeypatch.setenv("SVMBENCH_MIRROR", str(tmp_path))
    with pytest.raises(UnavailableError, match=r"wrong"):
        load(Catalogued(name=name), offline=True)
    small = {"train_rows": 40, "test_rows": 10, "files": (Remote(url=entry.files[0].url),)}
    monkeypatch.setitem(CATALOGUE, name, entry.model_copy(update=small))
    data = load(Catalogued(name=name), offline=True)
    assert (data.train.X.shape, data.test.X.shape) == ((40, entry.features), (10, entry.features))


def test_names_are_checked():
    assert Catalogued(name="ijcnn").entry.name == "ijcnn1"
    with pytest.raises(ValueError, match="Did you mean 'covtype'"):
        Catalogued(name="covertype")
    with pytest.raises(ValueError, match="from 2 to 270"):
        Catalogued(name="heart", rows=271)


@pytest.mark.parametrize("name", [n for n in CATALOGUE if n not in ("real-sim", "webspam")])
def test_real_sets_match_their_entries(mirror, name):
    data, entry = load(Catalogued(name=name), offline=True), CATALOGUE[name]
    assert data.train.X.shape == (entry.train_rows, entry.features)
    if name == "mnist38":
        assert data.classes == ("3", "8") and data.train.X.max() == data.test.X.max() == 1
    elif name == "glass7":
        assert data.classes == ("rest", "7") and data.train.y.sum() == 29
    elif name == "hepatitis":
        assert np.isnan(data.train.X).sum() == 167
    elif name == "wdbc":
        bundled = load(Catalogued(name="wdbc-sklearn"))
        assert np.array_equal(data.train.X, bundled.train.X) and np.array_equal(data.train.y, bundled.train.y)


def test_the_commands(svmbench, mirror):
    fetched = svmbench("fetch", "--offline", "webspam", "bupa", SVMBENCH_MIRROR=mirror)
    assert fetched.returncode == 1 and "bupa: ready" in fetched.stdout
    assert CATALOGUE["webspam"].files[0].url in fetched.stderr and "Traceback" not in fetched.stderr
    listed = svmbench("datasets", "bupa").stdout
    assert listed.splitlines()[2].split() == ["bupa", "345", "6", "2", "yes"] and "no diagnosis" in listed


def test_the_commands_with_no_data(svmbench):
    listed = svmbench("datasets").stdout
    assert all(f"\n{name} " in listed for name in CATALOGUE) and "464,810" in listed
    refused = svmbench("fetch", "--offline", "a9b")
    assert refused.returncode == 2 and "Did you mean 'a9a'?" in refused.stderr
