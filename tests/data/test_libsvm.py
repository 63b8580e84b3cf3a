import bz2
import gzip
import json
import lzma

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file

from svmbench.data.readers import text
from svmbench.data.readers.files import describe, feature_names, read_like
from svmbench.data.sources import Files, load
from svmbench.errors import InputError

CLEAN = "1 1:2 3:-0.5\n-1\n-1 2:1e-3\n"
FLOATS = st.floats(allow_nan=False, allow_infinity=False, min_value=-1e308, max_value=1e308)
ROWS = st.lists(st.dictionaries(st.integers(1, 30), FLOATS, min_size=1, max_size=6), min_size=2, max_size=8)


def as_lines(rows, style="{!r}"):
    pairs = [" ".join(f"{j}:{style.format(value)}" for j, value in sorted(row.items())) for row in rows]
    return [f"{at % 2} {line}" for at, line in enumerate(pairs)]


@given(ROWS, st.sampled_from(["{!r}", "{:.6g}", "{:+.15E}", "{:.3f}", "{:.25g}"]))
def test_a_written_file_reads_as_in_scikit_learn(read, write, rows, style):
    content = "\n".join(as_lines(rows, style))
    X, y = load_svmlight_file(write(content), zero_based=False)
    train = read(content).train
    assert isinstance(train.X, csr_array) and train.X.has_canonical_format and train.X.data.all()
    assert (train.X.dtype, train.X.indices.dtype, train.X.indptr.dtype) == (np.float64, np.int32, np.int32)
    assert np.array_equal(train.X.toarray(), X.toarray()) and np.array_equal(train.y, y)


def test_values_are_correctly_rounded(read):
    rng = np.random.default_rng(0)
    cells = [
        "9007199254740993",
        "1e23",
        "4.9e-324",
        "2.2250738585072011e-308",
        ".5",
        "5.",
        "0." + "0" * 40 + "1",
    ]
    for digits in range(1, 19):
        cells += [
            f"{m}e{e}"
            for m, e in zip(rng.integers(1, 10**digits, 500), rng.integers(-30, 30, 500), strict=True)
        ]
    X = read("\n".join(f"{at % 2} 1:{cell}" for at, cell in enumerate(cells))).train.X
    assert X.data.tolist() == list(map(float, cells))


@given(
    ROWS,
    st.data(),
    st.sampled_from(
        [
            "7",
            "x:1",
            "-1:3",
            "40:",
            "40:nan",
            "40:1e999",
            "40:1,5",
            "40:1 40:2",
            "40:1:2",
            "40:1e",
            "1.5:2",
            "9" * 30 + ":1",
        ]
    ),
)
def test_damage_is_reported_at_its_line(refusal, rows, data, damage):
    lines = ["# note", "", *as_lines(rows)]
    at = data.draw(st.integers(2, len(lines) - 1))
    lines[at] += " " + damage
    assert f"train.txt, line {at + 1}: " in refusal("\n".join(lines))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("# note / 1 qid:7 1:2 3:-0.5 # row /  / -1 / -1 2:1e-3#é", "a"),
        ("1 3:-0.5 1:2 / -1 / -1 2:.001", "a"),
        (CLEAN.replace(" ", "\t"), "a"),
        (CLEAN.replace("\n", " \r\n"), "a"),
        (CLEAN.replace("\n", "\r"), "a"),
        ("\ufeff" + CLEAN.replace("\n-1 2", "\n\ufeff-1 2"), "a"),
        (CLEAN, "a.csv"),
        (gzip.compress(CLEAN.encode(), mtime=0), "a.gz"),
        (bz2.compress(CLEAN.encode()), "a.svm.bz2"),
        (lzma.compress(CLEAN.encode()), "a.XZ"),
    ],
    ids=range(10),
)
def test_any_way_of_saving_gives_the_clean_result(read, content, name):
    data = read(content, name=name)
    assert data.train.X.toarray().tolist() == [[2, 0, -0.5], [0, 0, 0], [0, 0.001, 0]]
    assert (data.train.y.tolist(), data.classes, data.scale) == ([1, 0, 0], ("-1", "1"), "none")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("-1 1:1 / 1 2:4 2:6", "line 2: index 2 appears twice"),
        ("1 1:nan", "line 1: the value in '1:nan' is not a finite number"),
        ("1 -1:3", "line 1: the index in '-1:3'"),
        ("", "line 1: the file is empty"),
        ("# 1 1:2", "only comments"),
        ("<!DOCTYPE html> / <p>404</p>", "HTML"),
        ("1 1:1 / 1.0 1:2", "only one class"),
        ("1 1:1 / 1,3 1:1", "line 2: multi-label"),
        ("1 1:1 / 1:2", "line 2: this row has no label"),
        ("1 1:1 / nan 1:2", "line 2: this row has no label"),
        ("spam 1:1 / ham 1:2 / Spam 1:3", "differ only in case"),
        ("1 / -1", "no row has an index:value pair"),
        ("a 1:1\né 1:2".encode("cp1252"), "line 2: this is not utf-8 text"),
        (CLEAN.encode("utf-16-le"), "set `encoding`"),
    ],
    ids=range(14),
)
def test_refusals(refusal, content, message):
    assert message in refusal(content, name="a.svm")


def test_unreadable_files_are_refused(refusal, tmp_path, monkeypatch):
    for name, pack in (("a.gz", gzip.compress), ("a.bz2", bz2.compress), ("a.xz", lzma.compress)):
        assert f"{name}: cannot be read" in refusal(pack(CLEAN.encode())[:-9], name=name)
        assert f"{name}: cannot be read" in refusal(CLEAN, name=name)
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(InputError, match="cannot be read"):
            load(Files(name="mine", train=path))
    assert "`group` is for tables" in refusal(CLEAN, group="1")
    monkeypatch.setattr(text, "MAX_BYTES", 10)
    monkeypatch.setattr(text, "memory_limit", lambda: 2**62)
    assert "this machine's memory" in refusal(CLEAN)
    monkeypatch.setattr(text, "memory_limit", lambda: 60)
    assert "this process's memory limit" in refusal(CLEAN)


def test_the_training_file_fixes_the_columns(read):
    data = read("1 0:9 1:2 / -1 2:5", "1 1:2 2:5")
    assert data.test.X.toarray().tolist() == [[0, 2, 5]]
    assert feature_names(data.layout) == ["x0", "x1", "x2"]
    data = read("1 1:2 5:0 / -1 2:5", "1 1:2 / -1 4:3 6:1 / 1 9:1")
    assert data.train.X.shape == (2, 5) and data.train.X.nnz == 2
    assert data.test.X.toarray().tolist() == [[2, 0, 0, 0, 0], [0, 0, 0, 3, 0], [0] * 5]


def test_hashed_features_take_only_the_columns_in_use(read, write):
    data = read("1 2000000000:1 / -1 7:2 90000000000:3")
    assert data.train.X.toarray().tolist() == [[0, 1, 0], [2, 0, 3]]
    layout = json.loads(json.dumps(data.layout))
    assert read_like(write("8:1 2000000000:4 99000000000:1"), layout).X.toarray().tolist() == [[0, 4, 0]]
    assert feature_names(layout) == ["x7", "x2000000000", "x90000000000"]
    assert "features: 3 (the indices in use)" in describe(layout)


@pytest.mark.parametrize(
    ("low", "high"), [("0", "1"), ("1", "2"), ("-1", "+1"), ("9", "10"), ("ham", "spam")]
)
def test_the_positive_class_does_not_depend_on_row_order(read, low, high):
    for labels, y in (((low, high), [0, 1]), ((high, low), [1, 0])):
        data = read("{} 1:1 / {} 1:2".format(*labels))
        assert (data.classes, data.train.y.tolist()) == ((low, high), y)
    assert read(f"{low} 1:1 / {high} 1:2", positive=low).classes == (high, low)


def test_spellings_of_one_number_are_one_class(read):
    data = read("1.0 1:1 / 1 1:1 / 0 1:2 / 1 1:3", "+1 1:1 / 0.0 1:1")
    assert (data.classes, data.train.y.tolist(), data.test.y.tolist()) == (("0", "1"), [1, 1, 0, 1], [1, 0])


def test_test_labels_must_be_training_labels(refusal):
    message = refusal("hi 1:1 / lo 1:2", "hi. 1:1 / lo. 1:2")
    assert "test.txt, line 1" in message and "'hi.', 'lo.'" in message and "'hi', 'lo'" in message


def test_rows_to_predict_need_no_labels(read, write):
    layout = read(CLEAN).layout
    rows = read_like(write("2:1 / 1:3 3:1 /  / "), layout)
    assert (rows.X.toarray().tolist(), rows.y, rows.note) == ([[0, 1, 0], [3, 0, 1]], None, None)
    assert read_like(write("1 2:1 / -1"), layout).y.tolist() == [1, 0]
    rows = read_like(write("0 2:1 / 0"), layout)
    assert rows.X.shape == (2, 3) and rows.y is None and "'0' is not a training class" in rows.note
    for content, message in (
        ("1:1 /  / 2:1", "line 2: .* row of zeros"),
        ("a,b / 1,2", "line 1: .* a table"),
    ):
        with pytest.raises(InputError, match=message):
            read_like(write(content), layout)


@pytest.mark.parametrize("name", ["w8a.t", "svmguide1", "real-sim-3000"])
def test_real_files_read_as_in_scikit_learn(mirror, name):
    X, y = load_svmlight_file(mirror / name)
    data = load(Files(name=name, train=mirror / name))
    assert data.train.X.shape == X.shape and (data.train.X - X).count_nonzero() == 0
    assert np.array_equal(np.array(data.classes, float)[data.train.y], y)


def as_text(X, base):
    return "\n".join(
        f"{at % 2} " + " ".join(f"{j + base}:{row[j]:g}" for j in np.flatnonzero(row))
        for at, row in enumerate(X)
    )


def test_hashes_take_all_64_bits(read, write, refusal):
    top = 2**64 - 1
    data = read(f"1 {top}:1 {top - 1}:2 / -1 7:3 {2**63}:4")
    assert data.train.X.toarray().tolist() == [[0, 0, 2, 1], [3, 4, 0, 0]]
    layout = json.loads(json.dumps(data.layout))
    assert read_like(write(f"{top - 2}:5 {top - 1}:6"), layout).X.toarray().tolist() == [[0, 0, 6, 0]]
    assert feature_names(layout)[-1] == f"x{top}"
    assert "does not fit in 64 bits" in refusal(f"1 {top + 1}:1")
    assert f"index {top} appears twice" in refusal(f"1 {top}:1 3:1 {top}:1")


def test_a_kernel_matrix_is_refused_by_name(read, refusal):
    X = np.random.default_rng(0).normal(size=(30, 30))
    serials = np.arange(1, 31)
    kernel = np.c_[serials, X @ X.T]
    for rows in (kernel, kernel[::-2]):
        assert "line 1: this is a precomputed kernel" in refusal(as_text(rows, 0))
    assert read(as_text(np.c_[serials, X], 0)).train.X.shape == (30, 31)


@pytest.mark.parametrize(
    ("shares", "rows"),
    [([1] * 4, 1), ([1] * 4, 50), ([0.5] * 30, 50), ([0.01, *[0.1, 0.8, 0.3] * 5, 0.01], 50)],
    ids=["one row", "dense", "sparse", "rare at both ends"],
)
@pytest.mark.parametrize("base", [0, 1])
def test_another_index_base_is_refused(read, write, refusal, shares, rows, base):
    X = (np.random.default_rng(0).random((400, len(shares))) < shares) * 1.0
    X[-1] = 1
    later = X[:rows] * (np.array(shares) > 0.01)
    train = as_text(X, base)
    data = read(train, as_text(later, base))
    assert np.array_equal(data.test.X.toarray(), later)
    assert "count" in refusal(train, as_text(later, 1 - base)).lower()
    with pytest.raises(InputError, match="index 0" if shares[0] > 0.01 else "from [01]"):
        read_like(write(as_text(later, 1 - base)), data.layout)


def test_a_stored_zero_settles_the_base(read):
    assert read("1 0:9 1:2 / -1 0:1 1:5", "1 0:0 1:2 2:5").test.X.toarray().tolist() == [[0, 2]]
    assert read("1 0:0 1:2 / -1 1:5", "1 0:3").test.X.toarray().tolist() == [[3, 0]]


def test_values_at_new_indices_are_counted(read, write):
    layout = read(CLEAN).layout
    assert "2 of 3 values are at new indices" in read_like(write("1:1 8:1 9:1"), layout).remarks[0]
    with pytest.raises(InputError, match="no value is at an index that the training file has"):
        read_like(write("8:1 9:1\n" * 20), layout)
