import pytest

from svmbench.data.sources import Files, load
from svmbench.errors import InputError


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SVMBENCH_DATA", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    """Write text, with ` / ` for a line end, or bytes."""
    folder = tmp_path_factory.mktemp("files")

    def write(content, name="train.txt"):
        path = folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.replace(" / ", "\n").encode())
        return path

    return write


@pytest.fixture(scope="session")
def read(write):
    def read(train, test=None, name="train.txt", **options):
        test = None if test is None else write(test, "test.txt")
        return load(Files(name="mine", train=write(train, name), test=test, **options))

    return read


@pytest.fixture(scope="session")
def refusal(read):
    def refusal(*arguments, **options):
        with pytest.raises(InputError) as caught:
            read(*arguments, **options)
        return str(caught.value)

    return refusal
