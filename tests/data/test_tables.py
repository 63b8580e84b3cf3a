import csv
import gzip
import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmbench.data.readers import doubtful_lines, raw_table
from svmbench.data.readers.files import describe, feature_names, read_like
from svmbench.errors import InputError

CLEAN = "age,income,city,churned\n31,1200.5,New York,yes\n45,,Zürich,no\n28,-0.25,,no\n52,7,Zürich,yes\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
HEADER, *BODY = CLEAN.splitlines()
EXPECTED = pd.DataFrame(
    {
        "age": [31.0, 45, 28, 52],
        "income": [1200.5, np.nan, -0.25, 7],
        "city": pd.Series(["New York", "Zürich", np.nan, "Zürich"], dtype=object),
    }
)
SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "excel's hint": "sep=;\n" + SEMICOLONS,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "titles": "Churn report\nExported 1 May, by me\n\n" + CLEAN,
    "padded titles": "Churn, by city;;;\nDate:;1.5.2024;;\n;;;\n" + SEMICOLONS,
    "comments": '# a "note\n' + CLEAN + "# end\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "markers": CLEAN.replace("45,,", "45,?,").replace("25,,", "25,NA,"),
    "a dash for a number": CLEAN.replace("45,,", "45,-,"),
    "padded cells": CLEAN.replace(",", " , "),
    "quoted cells": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "quoted decimal commas": CLEAN.replace("1200.5", '"1200,5"').replace("-0.25", '"-0,25"'),
    "thousands and currency": CLEAN.replace("1200.5", '"$1,200.50"').replace("-0.25", "(0.25)"),
    "european thousands": SEMICOLONS.replace("1200,5", "1.200,50 €").replace("-0,25", "−25%"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on rows": "\n".join([HEADER, *(row + "," for row in BODY)]),
    "an empty first column": "".join(f",{row}\n" for row in CLEAN.splitlines()),
    "an id": "\n".join(["CustomerID," + HEADER, *(f"{n * 7},{row}" for n, row in enumerate(BODY))]),
    "an id last": "\n".join([HEADER + ",id", *(f"{row},a{n}" for n, row in enumerate(BODY))]),
    "a pandas index": "\n".join(["," + HEADER, *(f"{n},{row}" for n, row in enumerate(BODY))]),
    "dates": "\n".join(["on," + HEADER, *(f"31/01/2024,{row}" for row in BODY)]),
    "two files joined": "\n".join([HEADER, *BODY[:2], "\ufeff" + HEADER, *BODY[2:]]),
    "other code points": CLEAN.replace("ü", "u\u0308").replace("New ", "New\u00a0"),
}


@pytest.fixture(scope="module")
def layout(read):
    return json.loads(json.dumps(read(CLEAN).layout))


def numbered(header, row, rows=30):
    return "\n".join([*filter(None, [header]), *(row(n) for n in range(rows))])


@pytest.mark.parametrize("way", SAVED_AS)
def test_any_way_of_saving_gives_the_clean_result(read, write, layout, way):
    data = read(SAVED_AS[way], name="a.csv")
    pd.testing.assert_frame_equal(data.train.X, EXPECTED)
    assert (data.train.y.tolist(), data.classes, data.scale) == ([1, 0, 0, 1], ("no", "yes"), "standard")
    for known in (data.layout, layout)[: 1 if way == "quoted decimal commas" else 2]:
        rows = read_like(write(SAVED_AS[way]), known)
        pd.testing.assert_frame_equal(rows.X.astype({"city": object}), EXPECTED)
        assert rows.y.tolist() == [1, 0, 0, 1]


def test_compressed_and_named_encodings(read, refusal):
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode()), name="a.csv.gz").train.X, EXPECTED)
    for encoding in ("cp1252", "utf-16"):
        assert "set `encoding`" in refusal(CLEAN.encode(encoding))
        pd.testing.assert_frame_equal(read(CLEAN.encode(encoding), encoding=encoding).train.X, EXPECTED)


@pytest.mark.parametrize(
    "content",
    [
        "1.5,2,a / 3,4.25,b",
        " 1.5  2 a / 3\t4.25 b ",
        "1,5;2;a / 3;4,25;b",
        "1,5 2 a / 3 4,25 b",
        "Title,, / 1.5,2,a / 3,4.25,b",
    ],
)
def test_a_first_row_of_numbers_is_a_row(read, content):
    assert read(content).train.X.to_dict("list") == {"x1": [1.5, 3], "x2": [2, 4.25]}


@pytest.mark.parametrize("header", ["0,1,target", "2019,2020,kind", "# a,b,kind"])
def test_headers_of_numbers_and_of_numpy(read, header):
    data = read(numbered(header, lambda n: f"{n / 4},{n % 3},{'ab'[n % 2]}"))
    assert len(data.train.y) == 30 and feature_names(data.layout) == header.removeprefix("# ").split(",")[:2]


def test_a_table_of_text_alone(read):
    rows = numbered("", lambda n: f"{['red', 'blue', 'grey'][n % 3]},{'ab'[n % 2]}")
    assert len(read(rows).train.y) == len(read("colour,kind\n" + rows).train.y) == 30


@pytest.mark.parametrize(
    ("content", "message", "cure"),
    [
        ("a;y / 1.234;p / 2.500;q", "line 2: the mark in '1.234'", {"decimal": ","}),
        ('a,y / "1,234",p / 5,q', "line 2: the mark in '1,234'", {"decimal": "."}),
        ("a;b,y / 1;x,0 / 2;z,1", "Set `separator`", {"separator": "comma"}),
        ("1,x,3,p / 1,2,3,q / 4,5,6,p", "line 1: cannot tell", {"header": True}),
        ("a,y / 1,p / 2,q / 3O,p / 4,q", "line 4: column 'a': '3O' is not a number", {"text": "a"}),
        ("a,y / 1,p / 2,q / ask,p / 4,q", "line 4: column 'a': 'ask'", {"missing": "ask"}),
        ("a,y / 1,EU / 2,NA", "line 3: column 'y': this row has no label", {"missing": "?"}),
        ("class,a,died / 1,5,p / 2,6,q", "'class' or 'died'. Set `target`", {"target": "died"}),
        ("1,p,0.1 / 2,q,0.2 / 3,p,0.3 / 1,q,0.4 / 2,q,0.5 / 3,q,0.6", "'x1' or 'x3'", {"target": 2}),
        ("user_id,a,y / 1,5,p / 1,6,p / 2,7,q / 2,8,q", "looks like an id", {"group": "user_id"}),
        (numbered("n,a,y", lambda n: f"{n * n},0.5,{n % 2}"), "could be an id", {"keep": "n"}),
        (numbered("m,a,y", lambda n: f"{n} kg,0.5,{n % 2}"), "line 2: column 'm': '0 kg'", {"drop": "m"}),
        (numbered("", lambda n: f"{'pq'[n % 2]},0.5,{n % 5}"), "'x1' or 'x3'", {"target": 1}),
        ("by,me / a,y / 1,p / 2,q", "line 2: column 'by'", {"skip": 1}),
        ("a 1:00 p / a 2:00 q", "set `format`", {"format": "csv", "header": False}),
    ],
    ids=range(15),
)
def test_ambiguity_gets_a_message_and_an_option_settles_it(read, refusal, content, message, cure):
    assert message in refusal(content)
    assert len(read(content, **cure).classes) == 2


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN + "1,2", {}, "line 6: expected 4 cells, found 2"),
        (CLEAN + "1,2,Paris, France,no", {}, "line 6: expected 4 cells, found 5"),
        (CLEAN + '1,2,"Rome,no / 3,4,"Oslo,no', {}, "line 6: a quote is not closed"),
        (CLEAN + '1,2,Rome,"no', {}, "line 6: a quote is not closed"),
        (CLEAN + '1,2,"two\nlines",no / 1,inf,Rome,no', {}, "line 8: column 'income': the value is infinite"),
        (CLEAN + "56,7.25,,", {}, "line 6: column 'churned': this row has no label"),
        (
            SEMICOLONS + "1;2.5;Rome;no",
            {},
            "line 6: column 'income': '2.5' is not a number with the mark ','",
        ),
        ("1,2 / 1,2,7,p / 4,5,6,q / 4,5,6,q", {}, "line 1: expected 4 cells, found 2"),
        ("a,y / 1,2,p / 3,4,q", {"target": "y"}, "line 1: the header has 2 cells"),
        ("a,a,y / 1,2,p / 3,4,q", {}, "line 1: 2 columns are named 'a'"),
        ("a / 1 / 2", {}, "only one column"),
        ("id,y / 1,p / 2,q", {}, "no column is left"),
        (HEADER, {}, "no rows"),
        (",, / ,,", {}, "no rows"),
        (CLEAN, {"target": "churn"}, "Did you mean 'churned'?"),
        (CLEAN, {"target": "city", "drop": "city"}, "in both `drop` and `target`"),
        (CLEAN, {"group": "city"}, "line 4: column 'city': this row has no group"),
        (CLEAN, {"weight": "income"}, "line 3: column 'income': weights must"),
        (CLEAN, {"positive": "maybe"}, "'no', 'yes'"),
    ],
    ids=range(19),
)
def test_refusals(refusal, content, options, message):
    assert message in refusal(content, name="a.csv", **options)


def test_ids_do_not_leak_from_a_file_sorted_by_class(read):
    content = numbered(
        "n,who,doors,size,y", lambda n: f"{n + 5},p{n},{['2', '4', 'more'][n % 3]},{n / 7},{n // 15}"
    )
    data = read(content)
    assert list(data.train.X) == ["doors", "size"] and data.layout["text"] == ["doors"]
    assert "left out: 'n' (a row number), 'who' (text that differs in nearly every row)" in describe(
        data.layout
    )
    assert list(read(content, keep="n", drop=["size", 3]).train.X) == ["n"]


def test_groups_and_weights_are_not_features(read):
    data = read("label,who,w,a / p,z,1,5 / q,b,0.5,6 / p,z,2,7", "a,w,label / 8,3,q", group="who", weight="w")
    assert list(data.train.X) == list(data.test.X) == ["a"]
    assert (data.train.groups.tolist(), data.train.weights.tolist()) == ([1, 0, 1], [1, 0.5, 2])
    assert (data.test.y.tolist(), data.test.weights.tolist()) == ([1], [3])


def test_labels_keep_their_spelling(read):
    labels = ["../x", "007", "50%_x", "<b>", "=1+1", "a|b", "None"]
    data = read("a,y\n" + "\n".join(f"0.5,{label}" for label in labels))
    assert [data.classes[at] for at in data.train.y] == labels


def test_a_csv_and_its_libsvm_copy_agree(read):
    table, sparse = read("a,b,c,y / 2,0,0,1 / 0,0.1,0,-1"), read("1 1:2 3:0 / -1 2:0.1")
    assert np.array_equal(table.train.X, sparse.train.X.toarray()) and table.classes == sparse.classes


def test_prediction_matches_columns_by_name(write, layout, refusal):
    rows = read_like(write("note,City,income,age / x,Lima,3.5,20 / y,7,?,21"), layout)
    assert list(rows.X) == ["age", "income", "city"] and rows.y is None
    assert rows.X["city"].tolist() == ["Lima", "7"] and rows.X["age"].tolist() == [20, 21]
    with pytest.raises(InputError, match="line 1: lacks the training file's column 'income'"):
        read_like(write("age,city / 1,Lima"), layout)
    assert "lacks the training file's column 'churned'" in refusal(CLEAN, "age,income,city / 1,2,Lima")


@pytest.mark.parametrize("header", ["kind;a;b;c\n", ""])
def test_one_row_alone_reads_as_in_a_batch(read, write, header):
    lines = ["p;1,5;x;1", "q;1,234;7;", "p;1.234;x;3", "q;;y;2", "p;2;x;2", "q;2;y;2"]
    data = read(header + "\n".join(lines), target=1, header=bool(header))
    assert data.train.X.iloc[:3, 0].tolist() == [1.5, 1.234, 1234]
    for at, line in enumerate(lines):
        for content in (header + line, header[5:] + line[2:]):
            alone = read_like(write(content), data.layout).X.astype(data.train.X.dtypes)
            pd.testing.assert_frame_equal(alone, data.train.X.iloc[[at]].reset_index(drop=True))


def test_a_blank_line_in_one_column_is_not_dropped_silently(read, write):
    layout = read("a,y / 0.5,p / 1,q").layout
    assert read_like(write("a / 1 / ? / 2"), layout).X.shape == (3, 1)
    with pytest.raises(InputError, match="line 3: in a table of one column"):
        read_like(write("a / 1 /  / 2"), layout)


ROWS = st.lists(
    st.tuples(
        st.floats(allow_nan=False, allow_infinity=False),
        st.from_regex(r'[a-c][a-c,;|"é<=]{0,4}', fullmatch=True),
    ),
    min_size=4,
    max_size=7,
)


def as_lines(rows, separator):
    out = io.StringIO()
    mark = "," if separator == ";" else "."
    cells = [(repr(x).replace(".", mark), word, "pq"[at % 2]) for at, (x, word) in enumerate(rows)]
    first = (f"0{mark}5", "a", "p")
    csv.writer(out, delimiter=separator).writerows([("size", "word", "kind"), first, *cells])
    return out.getvalue().splitlines()


@given(ROWS, st.sampled_from(",;\t|"))
def test_a_written_table_reads_back(read, rows, separator):
    X = read("\n".join(as_lines(rows, separator)), name="a.csv", keep="word").train.X
    assert list(zip(X["size"], X["word"], strict=True))[1:] == rows


@given(
    ROWS,
    st.sampled_from(",;\t"),
    st.data(),
    st.sampled_from(["1", "1{0}a", "1{0}a{0}p{0}x", "1x{0}a{0}p", "1{0}a{0}", "1{0}\0{0}p"]),
)
def test_damage_is_reported_at_its_line(refusal, rows, separator, data, damage):
    lines = as_lines(rows, separator)
    at = data.draw(st.integers(1, len(lines)))
    lines.insert(at, damage.format(separator))
    assert f"a.csv, line {at + 1}: " in refusal("\n".join(lines), name="a.csv", keep="word")


@given(st.text('12,;.\t "\n#a:-?', max_size=40), st.sampled_from(["a.csv", "a.txt"]))
def test_nonsense_is_read_or_refused_and_never_crashes(read, write, layout, content, name):
    for attempt in (lambda: read(content, name=name).train, lambda: read_like(write(content, name), layout)):
        try:
            assert attempt().X.shape[0] > 0
        except InputError as error:
            assert name in str(error)


def test_the_example_in_the_manual(read):
    page = (Path(__file__).parents[2] / "docs/data.md").read_text("utf-8")
    content, printed = re.search(r"```csv\n(.*?)```.*?```text\n(.*?)```", page, re.DOTALL).groups()
    assert describe(read(content, name="churn.csv").layout) == printed.splitlines()


def shops(rows=30):
    """A header, then rows of a name, a category, two numbers and a label."""
    return [["shop", "kind", "a", "b", "y"]] + [
        [f"s{n}", ["mall", "lump sum", "average"][n % 3], n % 7 + 0.5, n % 4, n % 2] for n in range(rows)
    ]


def joined(rows):
    return "\n".join(",".join(map(str, row)) for row in rows)


@pytest.mark.parametrize(
    ("row", "line", "kind"),
    [
        ("Total,,100,43,", 32, "totals"),
        ("Total,,100,43,15", 32, "totals"),
        (",TOTAL:,100,43,Total", 32, "totals"),
        (",,100,43,15", 32, "totals"),
        ("Yhteensä,all,100,43,1", 32, "totals"),
        ("Grand total,all,77,12,1", 32, "totals"),
        ("All,,100,43,15", 2, "totals"),
        ("Mean,,3.33,1.43,0.5", 32, "means"),
        ("North total,,8,6,1", 6, "totals"),
        (",,kg,m2,", 2, "units"),
        ("name,text,-,-,class", 2, "units"),
        ("-,-,-,-,-", 2, "dashes"),
        ("---,---,===,---,---", 9, "dashes"),
        (",,–,–,", 32, "dashes"),
    ],
)
def test_totals_and_units_are_refused_by_line(read, write, refusal, row, line, kind):
    rows = shops()
    layout = read(joined(rows)).layout
    rows.insert(line - 1, row.split(","))
    message = f"line {line}: this looks like a row of {kind}"
    assert message in refusal(joined(rows))
    for later in (rows, [row[:-1] for row in rows]):
        with pytest.raises(InputError, match=message):
            read_like(write(joined(later)), layout)


@pytest.mark.parametrize(
    "row", ["s99,mall,-,-,1", "s99,total,3,1,1", "s99,lump sum,,1,0", "s99,mall,900,1,1", "s99,new,?,?,1"]
)
def test_odd_rows_are_still_rows(read, write, row):
    header, *rows = shops()
    for table in ([header, row.split(","), *rows], [header, *rows, row.split(",")]):
        data = read(joined(table))
        assert len(data.train.y) == 31
    assert len(read_like(write(joined([header, row.split(",")])), data.layout).X) == 1


def test_a_dash_can_be_a_category(read):
    data = read(numbered("a,b,y", lambda n: f"{'-+'[n % 2]},{'-+'[n % 3 > 0]},{'-+'[n % 5 > 1]}"))
    assert data.train.X.iloc[0].tolist() == ["-", "-"] and data.classes == ("+", "-")


def test_tabs_that_line_cells_up_are_one_separator(read, refusal):
    rows = "1.5\t2\tp / 3\t\t4\tq / 5\t6\t\t\tp / 7\t8\tq"
    assert read(rows).train.X.to_numpy().tolist() == [[1.5, 2], [3, 4], [5, 6], [7, 8]]
    assert read("a\t\tb\ty / " + rows).train.X.to_dict("list") == {"a": [1.5, 3, 5, 7], "b": [2, 4, 6, 8]}
    assert "line 2: expected 3 cells" in refusal(rows + " / 9\t\tp", separator="tab")


def test_spellings_of_a_category_or_a_group_are_one(read):
    homes = ["Owner"] * 30 + ["owner", "ＯＷＮＥＲ"] + ["tenant"] * 8
    wards = ["A", "a", "7", "007", "7.0"] + ["b"] * 35
    content = numbered("home,ward,y", lambda n: f"{homes[n]},{wards[n]},{n % 2}", 40)
    data = read(content, group="ward")
    assert data.train.X["home"].tolist() == ["Owner"] * 32 + ["tenant"] * 8
    assert np.bincount(data.train.groups).tolist() == [3, 2, 35]
    assert "one category" not in "".join(describe(data.layout))
    lines = describe(read(content.replace("Owner", "OWNER", 12), group="ward").layout)
    assert "column 'home': read as one category: 'Owner' (18 rows) and 'OWNER' (12)" in lines[-1]


def test_later_labels_may_be_spelt_otherwise(read, write, layout, refusal):
    later = CLEAN.replace("yes", "YES").replace("no", "ｎｏ")
    assert read_like(write(later), layout).y.tolist() == read(CLEAN, later).test.y.tolist() == [1, 0, 0, 1]
    assert read("a,y / 0.5,a / 1,A", "a,y / 1,a / 1,A").test.y.tolist() == [1, 0]
    assert "differ only in case or form" in refusal("a,y / 0.5,1 / 1,0 / 2,１")


def test_new_categories_in_a_test_file(read, refusal):
    train = joined(shops())
    lines = describe(read(train, train.replace("mall", "store").replace("average", "poor")).layout)
    assert "test.txt: column 'kind': 20 of 30 rows have a new category" in lines[-1]
    assert "column 'kind': none of its 30 values" in refusal(
        train, re.sub("mall|lump sum|average", "x", train)
    )


def long_table(rows=1200):
    """More rows than are judged for the table's shape."""
    return ["a,b,y,city", *(f"{n / 4},{n % 3},{n % 2},{['Oslo', 'Lima', ''][n % 3]}" for n in range(rows))]


@pytest.mark.parametrize("line", ["", ",,,", '"",""', " ", "# a note", "a,b,y,city", '"a", "b","y","city"'])
def test_skipped_lines_cost_no_second_parse_and_move_no_error(read, refusal, monkeypatch, line):
    lines = long_table()
    clean = read("\n".join(lines), target="y").train.X
    lines.insert(1100, line)
    parses, parse = [], pd.read_csv
    monkeypatch.setattr(pd, "read_csv", lambda *given, **named: parses.append(1) or parse(*given, **named))
    pd.testing.assert_frame_equal(read("\n".join(lines), target="y").train.X, clean)
    assert len(parses) == 1
    assert "line 1203: column 'a'" in refusal("\n".join([*lines, "x,1,1,Oslo"]), target="y")


@pytest.mark.parametrize(
    ("old", "new", "times"),
    [
        ("Lima", '"Lima\n"', 3),
        ("Lima", '"Lima"', -1),
        ("Lima", "Lima,,", 100),
        ("\n", ",\n", 100),
        ("\n", "\n\n", -1),
        (",", "  \t ", -1),
    ],
    ids=["line breaks", "quotes", "some rows padded", "the first rows padded", "blank lines", "lined up"],
)
def test_an_irregular_table_is_parsed_once(read, write, monkeypatch, old, new, times):
    clean = "\n".join(line.removesuffix(",") + ",?" * line.endswith(",") for line in long_table())
    data = read(clean, target="y")
    parses, parse = [], pd.read_csv
    checks, check = [], raw_table.RawTable.check
    monkeypatch.setattr(pd, "read_csv", lambda *given, **named: parses.append(1) or parse(*given, **named))
    monkeypatch.setattr(raw_table.RawTable, "check", lambda *given: checks.append(1) or check(*given))
    X = read_like(write(clean.replace(old, new, times)), data.layout, decimal=".").X
    pd.testing.assert_frame_equal(X.astype({"city": object}), data.train.X)
    assert len(parses) == 1 and len(checks) < 100


@given(st.lists(st.text('a, "', max_size=8), max_size=8), st.sampled_from(", "), st.integers(1, 40))
def test_a_line_that_is_not_doubtful_is_one_whole_row(lines, separator, piece):
    content = "\n".join(["top", *lines, ""]).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(doubtful_lines, "PIECE", piece)
        doubtful = set(doubtful_lines.doubtful_lines(content, 4, separator, 2, ()))
    start = 4
    for line in lines:
        if start not in doubtful:
            cells = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True))
            assert len(cells) >= 2 and not any(cells[2:]) and "\n" not in cells[-1]
        start += len(line) + 1


@pytest.mark.parametrize(
    "row",
    ["1,1,1", "1,1,1,Oslo,x", '1,"1,1",1', "1,1,1,Oslo,NA", '1,1,1,not "Oslo, Lima"', "1,1,1 / 1,1,1,a,b"],
)
def test_a_row_of_another_length_is_found_far_down(refusal, row):
    lines = long_table()
    lines.insert(1100, row)
    assert "line 1101: expected 4 cells" in refusal("\n".join(lines), target="y")


def test_a_quoted_cell_may_hold_what_looks_like_a_skipped_line(read):
    data = read("\n".join([*long_table(), '1,1,1,"Oslo', "", '# north"', "2,2,0,Lima"]), target="y")
    assert data.train.X["city"].tolist()[-2:] == ["Oslo # north", "Lima"]


def test_a_last_column_may_be_filled_only_far_down(read, write):
    layout = read("p,1.5,2 / q,2.5,3", target=1, header=False).layout
    X = read_like(write("p,1.5,\n" * 100 + "q,2.5,7"), layout).X
    assert X.iloc[-1].tolist() == [2.5, 7]


def test_a_column_keeps_its_spellings_when_its_type_changes_between_chunks(read, write):
    """pandas reads a table of this width in chunks of 1,024 rows."""
    filler = ";0" * 600
    header = "y;a;code" + "".join(f";x{n}" for n in range(600))
    rows = [f"{n % 2};1,25;{'007' if n < 1024 else 'x'}{filler}" for n in range(1100)]
    X = read("\n".join([header, *rows, f"1;-;x{filler}"]), target="y", text="code").train.X
    assert X["a"].dropna().unique().tolist() == [1.25] and X["code"].unique().tolist() == ["007", "x"]


def test_values_are_correctly_rounded(read):
    values = np.random.default_rng(0).lognormal(0, 30, 500)
    rows = "".join(f"{value:.22e},{at % 2}\n" for at, value in enumerate(values))
    assert np.array_equal(read("a,y\n" + rows).train.X["a"], values)


@pytest.mark.parametrize("row", [" 1.5, NA, 1, Oslo ", '1.5, ,1, "Oslo"'])
def test_spaces_may_first_appear_far_down(read, row):
    X = read("\n".join([*long_table(), row]), target="y").train.X
    assert X.iloc[-1].fillna(-1).tolist() == [1.5, -1, "Oslo"]
