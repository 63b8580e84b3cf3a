"""Parquet, workbooks, ARFF and KEEL."""

import datetime
import io
import json
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from svmbench.data.readers import text
from svmbench.data.readers.files import describe, read_like

TABLE = pd.DataFrame(
    {
        "id": ["007", "12345678901234567890123", 'a,"b"', "two\nlines"],
        "size": [0.1 + 0.2, np.nan, -1e-7, 12345678901.5],
        "count": pd.array([3, None, 5, 3], "Int64"),
        "small": np.array([0.1, 0.25, 3, 7.7], np.float32),
        "paid": pd.array([True, False, None, True], "boolean"),
        "city": pd.Categorical(["Oslo", "Zürich", None, "Oslo"]),
        "day": pd.to_datetime(["2024-01-31", "2024-02-01", None, "2024-03-01"]),
        "fee": [Decimal("1.50"), None, Decimal("2.25"), Decimal("0")],
        "grade": [1.0, 2.0, 1.0, 2.0],
    }
)
WEATHER = """% It's a comment
@RELATION 'the weather'
@attribute 'wind speed' REAL % in m/s
@attribute zone {1, 2,'3'}
@attribute "sky" { 'clear, dry', NA, 'it\\'s 50%' }
@attribute note string
@attribute on date "yyyy-MM-dd'T'HH"
@attribute play{no,yes}

@DATA
"""
DENSE = """1.5,2,'clear, dry',a,2024-01-02T03,yes
% between rows
0, 1, NA, 'a', ?, no % after a row

?\t3\t"it's 50%"\tb\t?\tyes
"""
SPARSE = """{0 1.5, 1 2, 3 a, 4 2024-01-02T03, 5 yes}
{2 NA,3 'a'}
{0 ?, 1 3, 2 'it\\'s 50%', 3 b, 5 yes}
"""
KEEL = """@relation r
@attribute Id integer [1, 4]
@attribute Rings integer[1,29]
@attribute Size real [0.0, 9.5]
@attribute Spare real [0, 1]
@inputs Id, size
@outputs Rings
@data
1, 7, 0.5, 0
2, 9, <null>, 1
3, 8, 2.5, 1
4, 7, 1, 1
"""


def parquet(frame, **options):
    return frame.to_parquet(**options)


def workbook(frame=None, index=False, **sheets):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream) as writer:
        for name, sheet in (sheets or {"data": frame}).items():
            sheet.to_excel(writer, sheet_name=name, index=index)
    return stream.getvalue()


def csv(frame):
    return frame.to_csv(index=False).encode()


@pytest.mark.parametrize("trained", [csv, parquet, workbook])
def test_every_format_gives_the_same_table_and_reads_the_others(read, write, trained):
    clean = read(csv(TABLE))
    data = read(trained(TABLE))
    assert list(data.train.X) == ["size", "count", "small", "paid", "city", "fee"]
    assert data.layout["dropped"] == {"id": "an id", "day": "dates"}
    for saved in (csv, parquet, workbook):
        # A workbook keeps 16 digits, of doubles.
        exact = workbook not in (trained, saved)
        pd.testing.assert_frame_equal(data.train.X, clean.train.X, check_exact=exact, rtol=1e-7)
        rows = read_like(
            write(saved(TABLE.iloc[:, ::-1])), json.loads(json.dumps(data.layout)), copy=["id", "day"]
        )
        pd.testing.assert_frame_equal(
            rows.X.astype({"city": object}), clean.train.X, check_exact=exact, rtol=1e-7
        )
        assert rows.y.tolist() == data.train.y.tolist() == [0, 1, 0, 1]
        assert rows.copied["id"].tolist() == TABLE.id.tolist()
        assert rows.copied["day"].tolist() == ["2024-01-31", "2024-02-01", "", "2024-03-01"]


@pytest.mark.parametrize("saved", [parquet, workbook])
def test_stored_text_stays_text(read, refusal, write, saved):
    frame = pd.DataFrame(
        {"code": ["007", "012", "100"] * 2, "as text": list("123456"), "y": ["NA", "EU"] * 3}
    )
    data = read(saved(frame))
    assert data.classes == ("EU", "NA") and data.train.X.iloc[0].tolist() == ["007", 1]
    commas = read("code;as text;y / 1,5;1;p / 2,5;2;q").layout | {"separator": ","}
    assert read_like(write(saved(frame.assign(code=1.125))), commas).X.code[0] == 1.125
    typed = pd.DataFrame({"a": [1, 5, 2], "y": ["1.200,5", "2,25", "7"]})
    assert read(saved(typed)).train.y.tolist() == [1200.5, 2.25, 7]
    assert read(saved(typed.assign(a=1.125)), decimal=",").train.X.a[0] == 1.125
    if saved is parquet:  # a workbook has no decimal type, and pandas 2 writes one there as text
        assert read(saved(typed.assign(a=Decimal("1.125"))), decimal=",").train.X.a[0] == 1.125
    assert "line 4: column 'y': this row has no label" in refusal(saved(frame.assign(y=["p", "q", None] * 2)))


def test_parquet_indexes_categoricals_and_nested_columns(read, write):
    frame = pd.DataFrame({"a": [0.5, 1, 2, 3], "store": pd.Categorical([1, 2, 1, 2]), "y": list("pqpq")})
    assert read(parquet(frame.set_axis([9, 4, 7, 1]))).layout["columns"] == ["a", "store", "y"]
    nested = frame.assign(tags=[[1], [2, 3], None, []], who=[{"k": 1}] * 4).rename_axis("user_id")
    layout = read(parquet(nested)).layout
    assert (layout["target"], layout["text"], describe(layout)[0]) == ("y", ["store"], "format: Parquet")
    assert layout["dropped"] == {"user_id": "an id", "tags": "nested values", "who": "nested values"}
    stream = io.BytesIO()
    pl.DataFrame({"a": [1.5, None, 2], "store": [1, None, 2]}).write_parquet(stream)
    rows = read_like(write(stream.getvalue()), layout, copy=["a"])
    assert rows.copied["a"].tolist() == ["1.5", "", "2"] and rows.X.iloc[1].isna().all()
    headless = read("0.5,1,p / 1.5,2,q / 2,1,p").layout
    assert read_like(write(parquet(frame)), headless).y.tolist() == [0, 1, 0, 1]


def test_sheets_titles_and_blanks(read, refusal):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("May")
    rows = [["Sales"], [], ["a", None, "at", "y"], [1.5, None, datetime.date(2024, 1, 2), "p"], []]
    for row in [*rows, ["#DIV/0!", None, datetime.datetime(2024, 1, 3, 9), "q"]]:
        sheet.append([None, *row])
    book.copy_worksheet(sheet).sheet_state = "hidden"
    book.save(stream := io.BytesIO())
    data = read(stream.getvalue())
    assert describe(data.layout)[:2] == ["format: workbook, sheet 'May'", "header: line 3"]
    assert list(data.train.X) == ["a"] and np.array_equal(data.train.X.a, [1.5, np.nan], equal_nan=True)

    two = workbook(old=TABLE[:2], new=TABLE)
    assert "'old', 'new'. Set `sheet`" in refusal(two) and "no sheet 'x'" in refusal(two, sheet="x")
    assert len(read(two, sheet="New").train.y) == len(read(two, sheet=2).train.y) == 4


@pytest.mark.parametrize(
    ("saved", "package", "extra"), [(parquet, "pyarrow", "parquet"), (workbook, "openpyxl", "xlsx")]
)
def test_damage_size_and_a_missing_extra_are_named(refusal, monkeypatch, saved, package, extra):
    stored = saved(pd.DataFrame({"a": [1.5] * 2000, "y": ["p" * 40, "q"] * 1000}))
    assert "damaged" in refusal(stored[:-50], name=f"a.{extra}")
    assert "the training file was LIBSVM text" in refusal("1 1:1 / 2 1:2", stored)
    monkeypatch.setattr(text, "MAX_BYTES", len(stored) + 1)
    assert "once unpacked" in refusal(stored)
    monkeypatch.setitem(sys.modules, package, None)
    assert f"svmbench[{extra}]" in refusal(stored)


@pytest.mark.parametrize("rows", [DENSE, SPARSE])
def test_arff_keeps_its_declared_names_and_types(read, write, rows):
    data = read(WEATHER + rows)
    assert data.train.X.fillna(-1).to_dict("list") == {
        "wind speed": [1.5, 0, -1],
        "zone": ["2", "1", "3"],
        "sky": ["clear, dry", "NA", "it's 50%"],
        "note": ["a", "a", "b"],
    }
    assert (data.classes, data.train.y.tolist(), data.layout["dropped"]) == (
        ("no", "yes"),
        [1, 0, 1],
        {"on": "dates"},
    )
    later = read_like(write("note,sky,zone,wind speed / a,NA,2.0,4"), data.layout)
    assert later.X.sky[0] == "NA"
    unlabelled = read_like(write(WEATHER + "?,?,?,?,?,? / 1,1,NA,'x,y',?,?"), data.layout, copy=["note"])
    assert unlabelled.y is None and unlabelled.copied["note"].tolist() == ["?", "x,y"]


def test_sparse_rows_too_large_to_fill_up_are_refused(refusal, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 2000)
    assert "As LIBSVM text" in refusal(WEATHER + "{}\n" * 100)


def test_the_declared_type_of_the_target_gives_the_task(read):
    def arff(kind, name="y"):
        head = f"@relation r / @attribute {name} {kind} / @attribute g {{AA,Aa}} / @data / "
        return head + " / ".join(f"{n % 3}.5,{'AA' if n % 2 else 'Aa'}" for n in range(12))

    assert read(arff("numeric"), target="y").task == read(arff("real", "Class")).task == "regression"
    data = read(arff("{0.5,1.5,2.5}", "class"))
    assert data.classes == ("0.5", "1.5", "2.5") and set(data.train.X.g) == {"AA", "Aa"}
    assert list(read(arff("numeric"), task="novelty").train.X) == ["y", "g"]


def test_keel_names_its_inputs_and_its_output(read, refusal):
    data = read(KEEL, KEEL, name="a.dat")
    assert data.task == "regression" and data.test.y.tolist() == [7, 9, 8, 7]
    assert data.train.X.fillna(-1).to_dict("list") == {"Id": [1, 2, 3, 4], "Size": [0.5, -1, 2.5, 1]}
    several = KEEL.replace("@outputs Rings", "@outputs Rings, Spare")
    assert "Set `target`" in refusal(several) and list(read(several, target="Spare").train.X) == [
        "Id",
        "Size",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WEATHER + DENSE + "1,4,NA,a,?,no", "line 16: column 'zone': '4' is not one of its declared values"),
        (WEATHER + "x,1,NA,a,?,no / y,1,NA,a,?,yes", "line 11: column 'wind speed': 'x' is not a number"),
        (WEATHER + "1,1,NA,a,no", "line 11: expected 6 values"),
        (WEATHER + "1,1,'NA,a,?,no", "line 11: a quote is not closed"),
        (WEATHER + "1,1,NA,a,?,no,{2}", "line 11: rows with a weight"),
        (WEATHER + "{6 1}", "line 11: index 6"),
        (WEATHER + "{0 1, 1}", "line 11: expected {index value"),
        (WEATHER, "no rows"),
        (WEATHER.replace("@DATA", ""), "no @data line"),
        (WEATHER.replace("string", "relational"), "line 6: 'note' is a relational attribute"),
        (KEEL.replace("size", "weight"), "line 6: 'weight' is not a declared attribute"),
    ],
    ids=range(11),
)
def test_bad_arff_is_refused_by_line(refusal, content, message):
    assert message in refusal(content)
