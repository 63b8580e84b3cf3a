import io
import json
import zipfile

import numpy as np
import pytest
from scipy import sparse

from svmbench import LinearSVM, Poly2SVM, load_model, save_model
from svmbench.errors import InputError, TooLargeError
from svmbench.model_files import archive, registry

ZEROS = np.zeros((1, 10**6))


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(archive, "ARRAY_LIMIT", (10**6, archive.ARRAY_LIMIT[1]))
    monkeypatch.setattr(archive, "INDEX_LIMIT", (10**5, archive.INDEX_LIMIT[1]))


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def claiming(shape, descr):
    header = {"shape": shape, "descr": descr, "fortran_order": False}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("value", "member", "message"),
    [
        ({"array": 0}, npy(ZEROS), "content unpacks to 8 MB; the limit is 1 MB, or 150 times"),
        ({"inputs": 3, "weights": {"array": 0}}, npy(ZEROS), "content unpacks to 8 MB"),
        ([[]] * 10**6, b"", "index unpacks to 4 MB"),
        ({"array": 0}, claiming((10**12,), "<f8"), "claims the shape"),
        ({"array": 0}, claiming((10**12,), "<U0"), "claims the shape"),
    ],
    ids=["array", "false weights", "index", "header", "empty items"],
)
def test_a_small_file_cannot_ask_for_much(tmp_path, value, member, message):
    with zipfile.ZipFile(tmp_path / "m", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        packed.writestr(
            "model.json", json.dumps({"format": registry.FORMAT, "format_version": 1, "value": value})
        )
        packed.writestr("0.npy", member)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m")


@pytest.mark.parametrize(("estimator", "width"), [(LinearSVM(), 10**6), (Poly2SVM(), 1500)])
def test_a_real_model_that_is_nearly_all_zeros_stays_small_and_opens(tmp_path, estimator, width):
    X = sparse.csr_array((np.ones(4), ([0, 1, 2, 3], [0, 0, width - 1, width - 1])))
    save_model(estimator.fit(X, [0, 0, 1, 1]), tmp_path / "m")
    assert (tmp_path / "m").stat().st_size < 10**5
    assert load_model(tmp_path / "m").predict(X).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("value", [ZEROS, [0] * 10**5], ids=["array", "index"])
def test_whatever_is_saved_opens_where_it_fits(tmp_path, monkeypatch, value):
    save_model(value, tmp_path / "m")
    assert np.array_equal(load_model(tmp_path / "m"), value)
    monkeypatch.setattr(archive, "memory_limit", lambda: 1000)
    with pytest.raises(TooLargeError, match="there is memory for"):
        load_model(tmp_path / "m")
