import re
from pathlib import Path

import pytest
import yaml

from svmbench.config.classes import Importable
from svmbench.config.library import find_config, shipped
from svmbench.config.load import load_experiment
from svmbench.errors import InputError
from svmbench.methods import METHODS

HEAD = "datasets: [wdbc-sklearn, heart]\nmethods:\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        file = tmp_path / "study.yaml"
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_experiment(file)

    return load


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("1e-3", [0.001]),
        ("2^-5", [1 / 32]),
        ("2**-5", [1 / 32]),
        ("1/32", [1 / 32]),
        ("'1e-3'", [0.001]),
        ("010", [10]),
        ("2^0..2^3", [1, 2, 4, 8]),
        ("10^-3..10^1", [0.001, 0.01, 0.1, 1, 10]),
        ("2^-5..2^0 step 2", [1 / 32, 1 / 8, 1 / 2]),
        ("0.1..0.3 step 0.1", [0.1, 0.2, 0.3]),
        ("1..3", [1, 2, 3]),
        ("[0.5, 2^0..2^1, 2]", [0.5, 1, 2]),
    ],
)
def test_numbers_and_ranges(load, written, values):
    row = load(f"{HEAD}  linear: {{C: {written}}}").rows[0]
    assert (row.grid.get("C") or [row.fixed["C"]]) == values


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        (HEAD + "  linear:\nfold: 3", 4, "Did you mean `folds`?"),
        (HEAD + "  linear:\n  linear:", 4, "repeated from line 3"),
        (HEAD + "  linear:\n    C: 1\n    C: 2", 5, "repeated from line 4"),
        (HEAD + "  guass2: {C: 1}", 3, "Did you mean `gauss2`?"),
        (HEAD + "  mine: {method: kernal}", 3, "Did you mean `kernel`?"),
        (HEAD + "  kernel:\n    C: 1\n    gama: 1", 5, "Did you mean `gamma`?"),
        (HEAD + "  kernel: {c: 1}", 3, "Did you mean `C`?"),
        (HEAD + "  kernel: {engin: both}", 3, "Did you mean `engine`?"),
        (HEAD + "  kernel: {engine: offical}", 3, "Did you mean `official`?"),
        (HEAD + "  linear: {multiclass: ovrr}", 3, "Did you mean `ovr`?"),
        (HEAD + "  linear:\n    C: -5:15:2", 4, "write 2^-5..2^15 step 2"),
        (HEAD + "  linear:\n    C: 0", 4, "range (0"),
        (HEAD + "  linear:\n    C: [1, -1]", 4, "Got -1"),
        (HEAD + "  linear: {C: []}", 3, "lists no values"),
        (HEAD + "  linear: {C: 1e999}", 3, "Write values as"),
        (HEAD + "  linear: {C: 1/0}", 3, "Write values as"),
        (HEAD + "  linear: {C: 9^9^9}", 3, "Write values as"),
        (HEAD + "  linear: {C: 2^3..2^0}", 3, "upward"),
        (HEAD + "  linear: {C: 2^0..10^3}", 3, "one base"),
        (HEAD + "  linear: {C: 1..1000000000}", 3, "the limit is 1,000"),
        (HEAD + "  kernel: {C: 1..1000, gamma: 1..1000, coef0: 1..1000}", 3, "the limit is 20,000"),
        (HEAD + "  gauss: {order: 50}", 3, "range [1, "),
        (HEAD + "  gauss2: {order: 3}", 3, "means `order: 2`"),
        (HEAD + "  linear: {datasets: [hart]}", 3, "Did you mean `heart`?"),
        (HEAD + "  linear:\n    per_dataset:\n      hart: {C: 1}", 5, "Did you mean `heart`?"),
        (HEAD + "  linear:\n    per_dataset:\n      heart: {C: 0}", 5, "range (0"),
        (HEAD + "  gauss2:\n  gauss3: {near: gaus2}", 4, "Did you mean `gauss2`?"),
        (HEAD + "  gauss2: {near: gauss3}\n  gauss3: {near: gauss2}", 3, "circle"),
        (HEAD + "  mine: {class: ./absent.py:A}", 3, "no file ./absent.py"),
        (HEAD + "  mine: {class: sklearn.svm.SVC}", 3, "package.module:Name"),
        (HEAD + "  mine: {class: sklearn.svm:SCV}", 3, "Did you mean"),
        (HEAD + "  mine: {class: sklearn.svm:SVR}", 3, "not a classifier"),
        (HEAD + "  mine: {class: sklearn.svm:SVC, engine: both}", 3, "no official engine"),
        (HEAD + "  linear:\nscale: standrd", 4, "Did you mean `standard`?"),
        (HEAD + "  linear:\nfolds: 1", 4, "greater than or equal to 2"),
        (HEAD + "  linear:\nmemory: 8", 4, "as in 8GB"),
        (HEAD + "  linear:\nallow: [skiped]", 4, "Did you mean `skipped`?"),
        (HEAD + "  linear:\npublished:\n  - {source: A, method: liner}", 5, "Did you mean `linear`?"),
        (HEAD + "  linear:\npublished:\n  - {source: A, method: linear, nte: x}", 5, "Did you mean `note`?"),
        (HEAD + "  linear: {C: [1}", 3, "not valid YAML"),
        (HEAD + "\tlinear:", 3, "not valid YAML"),
        ("methods: [linear]\ndatasets:\n  - heart\n  - a9b", 4, "Did you mean 'a9a'?"),
        ("methods: [linear]\ndatasets:\n  - heart\n  - heart", 4, "two data sets"),
        ("methods: [linear]\ndatasets:\n  - mine.csv", 3, "train: mine.csv"),
        ("methods: [linear]\ndatasets:\n  - {name: a, trian: x}", 3, "Did you mean `train`?"),
        ("methods: [linear]\ndatasets:\n  - {name: a, train: absent.csv}", 3, "relative to the config"),
        ("methods: [linear]\ndatasets:\n  - {name: a, generator: moons}", 3, "`rows` is missing"),
        ("methods: [linear]", 1, "needs `datasets`"),
        ("# nothing", 1, "empty"),
        ("- a\n- b", 1, "key: value"),
        (b"methods: [linear]\nname: caf\xe9\n", 2, "UTF-8"),
        (BOMB, 1, "limit of 100,000 values"),
        ("a: &a [*a]", 1, "limit is 30 levels"),
    ],
)
def test_a_refusal_gives_the_line_and_advice(load, text, line, advice):
    with pytest.raises(InputError, match=rf"study\.yaml, line {line}: (?s:.*){re.escape(advice)}"):
        load(text)


@pytest.mark.parametrize("text", ["#" * 300_000, "[" * 5000], ids=["long", "deep"])
def test_an_absurd_file_is_refused_with_the_limit(load, text):
    with pytest.raises(InputError, match="the limit is"):
        load(text)


def test_a_fault_in_a_users_file_is_traced_to_its_line(load, tmp_path):
    (tmp_path / "mine.py").write_text("import numpy\nnumpy.absent\n")
    with pytest.raises(InputError, match=r"line 3: \./mine\.py, line 2 cannot be imported: AttributeError"):
        load(HEAD + "  mine: {class: ./mine.py:A}")


def test_files_of_one_name_in_two_folders_stay_apart(load, tmp_path):
    for folder, penalty in (("a", 1), ("b", 2)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "constants.py").write_text(f"C = {penalty}")
        (tmp_path / folder / "random.py").write_text(
            "from sklearn.svm import SVC\nfrom constants import C\ndef make(): return SVC(C=C)"
        )
    rows = load(HEAD + "  a: {class: a/random.py:make}\n  b: {class: b/random.py:make}").rows
    assert [row.estimator.build({}).C for row in rows] == [1, 2, 1, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_schema_types_the_scalars(load, tmp_path, encoding):
    (tmp_path / "a.csv").touch()
    text = (
        "name: 007\nseed: 2^3\nallow: timeout\ntime_limit: 2m\nmemory: 1.5 GB\n"
        "datasets: [{name: no, train: a.csv, target: 1e3, drop: [on, 1.0], header: no, positive: +1}]\n"
        "methods: {linear: {bias: no}, é: {class: sklearn.svm:SVC, shrinking: off}}\n"
    )
    experiment = load(text.replace("\n", "\r\n").encode(encoding))
    settings, source = experiment.settings, experiment.datasets["no"].source
    assert (settings.name, settings.seed, settings.allow) == ("007", 8, ["timeout"])
    assert (settings.time_limit, settings.memory) == (120, 1.5e9)
    assert (source.target, source.drop, source.header, source.positive) == ("1e3", ("on", "1.0"), False, "+1")
    assert [row.fixed for row in experiment.rows] == [{"bias": False}, {"shrinking": False}]


def test_the_default_grid_is_for_a_row_with_no_parameters(load):
    bare, both, given = load(HEAD + "  gauss2:\n  poly2: {engine: both}\n  kernel: {C: [1, 2]}").rows[:3]
    assert (bare.grid, both.grid) == (METHODS["gauss2"].grid, METHODS["poly2"].grid)
    assert (given.grid, given.fixed) == ({"C": [1, 2]}, {})


RICH = """
datasets: [wdbc-sklearn, {name: heart, scale: minmax, folds: 3}]
scale: standard
memory: 2GiB
methods:
  gauss2: &base
    C: [1, 2]
    per_dataset: {heart: {C: 8, search_rows: 100}}
  gauss: {<<: *base, rho: [[1, 2, 4]], datasets: heart}
  boost: {class: sklearn.ensemble:GradientBoostingClassifier, params: {subsample: 0.5}, datasets: [heart]}
"""


def test_settings_differ_by_data_set(load):
    experiment = load(RICH)
    assert [(row.dataset, row.fixed, row.grid, row.treatment.search_rows) for row in experiment.rows] == [
        ("wdbc-sklearn", {}, {"C": [1, 2]}, None),
        ("heart", {"C": 8}, {}, 100),
        ("heart", {"C": 8, "rho": [1, 2, 4]}, {}, 100),
        ("heart", {"subsample": 0.5}, {}, None),
    ]
    designs = [(entry.design.scale, entry.design.folds) for entry in experiment.datasets.values()]
    assert designs == [("standard", 5), ("minmax", 3)]
    assert experiment.rows[-1].implied == {"random_state": 0}


def test_the_resolved_config_is_the_same_experiment(load):
    resolved = load(RICH).resolved
    assert load(yaml.safe_dump(resolved, sort_keys=False)).resolved == resolved


def test_the_resolved_config_holds_no_absolute_path(load, tmp_path):
    (tmp_path / "a.svm").touch()
    (tmp_path / "mine.py").write_text("from sklearn.svm import SVC")
    text = (
        f"datasets: [{{name: a, train: {tmp_path}/a.svm}}]\nmethods: {{m: {{class: {tmp_path}/mine.py:SVC}}}}"
    )
    assert str(tmp_path) not in str(load(text).resolved)


@pytest.mark.parametrize("name", ["../x", "/etc", "..", "published", "a|b"])
def test_a_name_never_steers_the_folder(load, name):
    folder = load(f"name: '{name}'\n{HEAD}  linear:").default_folder
    assert folder.parent == Path("results")
    assert folder.name not in ("..", "published")


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_config_is_found_and_valid(name):
    assert load_experiment(find_config(name)).settings.name == name


def test_a_misspelt_config_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean `quick`"):
        find_config("quik")


def test_the_manuals_example(load, tmp_path):
    for name in ("train.svm", "test.svm"):
        (tmp_path / name).touch()
    manual = (Path(__file__).parents[2] / "docs" / "config.md").read_text("utf-8")
    rows = load(re.search(r"```yaml\n(.*?)```", manual, re.S)[1]).rows
    assert [(row.method, row.cells) for row in rows if row.dataset == "mine"] == [
        *[("linear", 11), ("gauss2", 176), ("gauss3", 176), ("rbf", 2), ("trees", 2)]
    ]


def test_a_file_that_a_users_class_imports_late_is_carried_too(tmp_path):
    (tmp_path / "mine.py").write_text("def make():\n    import late_helper\n    return late_helper.VALUE")
    (tmp_path / "late_helper.py").write_text("VALUE = 7")
    carried = Importable.from_file(tmp_path / "mine.py", "make")
    (tmp_path / "late_helper.py").unlink()
    assert carried.build({}) == 7
