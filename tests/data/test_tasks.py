import json

import numpy as np
import pytest

from svmbench.data.readers.files import describe, read_like
from svmbench.data.sources import Catalogued, load

RNG = np.random.default_rng(0)
HOUSES = "id,area,city,price / 7,50,Oslo,1200.5 / 3,61,Lima,980.25 / 9,72,Oslo,-3 / 4,55,Lima,15000"
PRICES = [1200.5, 980.25, -3, 15000]


def table(y, name="result"):
    return f"a,{name} / " + " / ".join(f"{at % 7}.5,{value}" for at, value in enumerate(y))


TARGETS = {
    "measurements": (RNG.normal(size=40), "regression", False),
    "ages": (RNG.normal(45, 12, 500).round().astype(int), "regression", True),
    "ages in many rows": (RNG.integers(18, 80, 2000), "regression", True),
    "years": (RNG.integers(1980, 2020, 1000), "regression", True),
    "counts": (RNG.geometric(0.15, 800) - 1, "regression", True),
    "round salaries": (RNG.integers(30, 70, 1000) * 1000, "regression", True),
    "a few prices": ([120, 135, 150, 150, 210, 99, 310, 180], "regression", True),
    "ratings": (RNG.integers(1, 6, 100), "classification", True),
    "half stars": (RNG.integers(1, 11, 200) / 2, "classification", True),
    "two floats": ([1.0, 2.0] * 5, "classification", False),
    "letters": (RNG.integers(1, 27, 500), "classification", True),
    "300 classes": (np.repeat(np.arange(300), 10), "classification", True),
    "100 classes from 1000": (np.repeat(np.arange(1000, 1100), 10), "classification", True),
    "uneven classes": (np.repeat(np.arange(40), np.arange(45, 5, -1)), "classification", True),
    "scattered codes": (RNG.choice(RNG.integers(100, 9999, 30), 600), "classification", True),
    "padded codes": ([f"{n:03}" for n in RNG.integers(20, 50, 600)], "classification", True),
    "numbers and a word": ([1, 2, 3, "other"] * 5, "classification", False),
}


@pytest.mark.parametrize("kind", TARGETS)
def test_the_task_is_chosen_from_the_target_and_a_doubt_is_noted(read, kind):
    y, task, noted = TARGETS[kind]
    for text in (table(y), " / ".join(f"{value} 1:{at}" for at, value in enumerate(y))):
        data = read(text)
        assert data.task == task and bool(data.classes) == (task == "classification")
        assert any("set `task` to" in line for line in describe(data.layout)) == noted
        if task == "regression":
            assert data.train.y.dtype == np.float64 and np.array_equal(data.train.y, y)


def test_a_columns_name_settles_a_doubt_and_task_overrides(read):
    from_zero = RNG.integers(0, 30, 600)
    assert read(table(from_zero, "exam_score")).task == "regression"
    assert read(table(from_zero + 100, "productCode")).task == "classification"
    assert len(read(table(from_zero + 100), task="classification").classes) == 30
    assert len(read(table(from_zero / 4), task="classification").classes) == 30
    data = read(table([1, 2, 3] * 4), task="regression")
    assert data.train.y[:3].tolist() == [1, 2, 3] and describe(data.layout)[-2] == "task: regression"


@pytest.mark.parametrize(
    "text",
    [
        HOUSES,
        "Sales, May /  / " + HOUSES,
        HOUSES.replace(",", ";").replace(".", ","),
        HOUSES.replace(",", ";")
        .replace("1200.5", "1.200,50 €")
        .replace(".25", ",25")
        .replace("15000", "15.000"),
        HOUSES.replace("1200.5", '"$1,200.50"').replace("-3", "(3)").replace("15000", '"15,000"'),
        "y,area,city / 1200.5,50,Oslo / 980.25,61,Lima / -3,72,Oslo / 15000,55,Lima".replace(
            "Lima /", "Rome /"
        ),
    ],
)
def test_a_numeric_target_is_read_however_it_is_saved(read, text):
    data = read(text, text)
    assert data.train.y.tolist() == data.test.y.tolist() == PRICES and list(data.train.X) == ["area", "city"]


def test_y_beside_x_may_be_a_coordinate(read, refusal):
    def rows(last):
        return " / ".join(f"{n}.5,{n * n}.25,{last(n)}" for n in range(9))

    assert read("x,y,kind / " + rows(lambda n: n % 2)).layout["target"] == "kind"
    assert "'y' or 'z'. Set `target`" in refusal("x,y,z / " + rows(lambda n: n / 7))
    assert "'y' or 'kind'. Set `target`" in refusal("a,y,kind / " + rows(lambda n: n % 2))
    assert read("a,y,kind / " + rows(lambda n: n % 2), task="regression").layout["target"] == "y"


def test_a_last_column_of_numbers_is_no_sure_target_beside_likely_classes(read, refusal):
    rows = " / ".join(f"{n}.5,{n % 2},{n / 7}" for n in range(9))
    assert "'status' or 'b'. Set `target`" in refusal("a,status,b / " + rows)
    assert read("a,status,salePrice / " + rows).task == "regression"
    assert "'b' since it comes last" in describe(read("a,status,b / " + rows, task="regression").layout)[-1]


@pytest.mark.parametrize("task", [None, "regression"])
@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("", "target value is missing"),
        ("NaN", "target value is missing"),
        ("high", "'high' is not a number"),
        ("-inf", "'-inf' is infinite"),
        ("1e999", "'1e999' is infinite"),
    ],
)
def test_a_bad_target_is_refused_by_line(refusal, task, cell, cause):
    y = [0.5, 1.25, 2.75, cell, 3.5]
    assert "line 5: " in (message := refusal(table(y), task=task)) and cause in message
    assert (
        "line 4: " in (message := refusal(" / ".join(f"{v} 1:1" for v in y), task=task)) and cause in message
    )


def test_targets_that_do_not_suit_the_task_are_refused(refusal, read):
    for task in (None, "regression"):
        assert "the target is constant" in refusal(table([2.5, "2.50", 2.5]), task=task)
    assert "line 2: the target 'p' is not a number" in refusal(table("pqp"), task="regression")
    assert "continuous target" in refusal(table([0.1, 0.2, 0.3]), task="classification")
    assert "line 6: this looks like a row of totals" in refusal(HOUSES + " / Total,238,,17177.75")
    with pytest.raises(ValueError, match="for classification"):
        read(HOUSES, task="regression", positive="1")


def test_a_file_to_predict_gives_its_target_as_numbers(read, write):
    layout = json.loads(json.dumps(read(HOUSES).layout))
    assert read_like(write("price;city;area / 2,5;Oslo;3"), layout).y.tolist() == [2.5]
    assert read_like(write("city,area / Oslo,3"), layout).y is None
    partly = read_like(write("city,area,price / Oslo,3,1 / Oslo,4,?"), layout)
    assert partly.y is None and "line 3" in partly.note


def test_novelty_has_no_target_unless_one_is_named(read, write):
    data = read(HOUSES, HOUSES, task="novelty")
    assert (data.task, data.classes, list(data.test.X)) == ("novelty", (), ["area", "city", "price"])
    assert data.train.y.tolist() == data.test.y.tolist() == [0] * 4
    for data in (
        read(HOUSES, "area,city / 1,Oslo", task="novelty", target="price"),
        read(HOUSES.replace("price", "label"), task="novelty"),
    ):
        assert list(data.train.X) == ["area", "city"] and read_like(write(HOUSES), data.layout).y is None
    assert read("heat / 1.5 / 2.5 / 2.25", task="novelty").train.X.shape == (3, 1)
    assert read("1.5,2 / 2.5,7 / 3,1", "4,4", task="novelty").test.X.shape == (1, 2)
    for text in ("1 1:2 / 1 2:3", "1:2 / 2:3"):
        assert read(text, text, task="novelty").train.X.toarray().tolist() == [[2, 0], [0, 3]]


def test_the_catalogue_has_a_regression_that_needs_no_download():
    data = load(Catalogued(name="diabetes-sklearn", rows=100), offline=True)
    assert (data.task, data.classes, data.train.X.shape) == ("regression", (), (100, 10))
    assert data.train.y.min() >= 25 and data.train.y.max() <= 346
