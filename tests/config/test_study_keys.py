from pathlib import Path

import pytest
import yaml

from svmbench.config.load import load_experiment
from svmbench.errors import InputError
from svmbench.methods import METHODS

GRID = "{C1: [1, 2], C2: =C1, sigma: [1, 2]}"


@pytest.fixture
def load(tmp_path):
    def load(top="", datasets="[heart]", tsvm=GRID):
        methods = f"methods:\n  tsvm: {tsvm}\n  linear: {{C: [1, 2]}}"
        (tmp_path / "study.yaml").write_text(f"{top}\ndatasets: {datasets}\n{methods}")
        return load_experiment(tmp_path / "study.yaml")

    return load


def test_axes_at_the_top_are_defaults_and_several_give_their_product(load):
    datasets = (
        "[heart, {name: bupa, label_noise: null}, {name: pima, label_noise: 0.1, train_rows: [1e2, 2^5]}]"
    )
    experiment = load("label_noise: 0..0.2 step 0.1", datasets)
    assert [level.name for entry in experiment.datasets.values() for level in entry.levels] == [
        *(f"heart label_noise={share}" for share in (0, 0.1, 0.2)),
        "bupa",
        *(f"pima label_noise=0.1 train_rows={rows}" for rows in (32, 100)),
    ]


@pytest.mark.parametrize(
    ("tsvm", "fixed", "grid", "tied"),
    [
        ("{sigma: =C2, C2: = C1, C1: [1, 2]}", {}, {"C1": [1, 2]}, {"C2": "C1", "sigma": "C1"}),
        ("{C1: 4, C2: =C1}", {"C1": 4, "C2": 4}, {}, {}),
        ("{C1: 4, C2: =sigma}", {"C1": 4, "C2": 1}, {}, {}),
        ("{C2: =C1}", {}, {"C1": list(METHODS["tsvm"].grid["C1"])}, {"C2": "C1"}),
        ("{C1: [1, 2], C2: =C1, per_dataset: {heart: {C2: 8}}}", {"C2": 8}, {"C1": [1, 2]}, {}),
    ],
)
def test_ties(load, tsvm, fixed, grid, tied):
    row = load(tsvm=tsvm).rows[0]
    assert (row.fixed, row.grid, row.tied) == (fixed, grid, tied)


def test_a_folder_or_a_glob_is_a_suite(load, tmp_path):
    (tmp_path / "sets").mkdir()
    for name in ("a.csv", "b_train.csv", "b_test.csv", "c.svm", "README.md"):
        (tmp_path / "sets" / name).touch()
    datasets = "[sets/, {name: my, train: sets/*.csv, target: y, folds: 3, label_noise: 0.1}]"
    experiment = load(
        datasets=datasets, tsvm="{datasets: [my, c], C1: 1, per_dataset: {my-b: {C1: 3}, my: {C1: 2}}}"
    )
    assert list(experiment.datasets) == ["a", "b", "c", "my-a", "my-b"]
    fixed = {row.dataset: row.fixed["C1"] for row in experiment.rows if row.method == "tsvm"}
    assert fixed == {"c": 1, "my-a": 2, "my-b": 3}
    entry = experiment.datasets["my-b"]
    assert (entry.source.test.name, entry.source.target, entry.design.folds) == ("b_test.csv", "y", 3)
    assert entry.axes == {"label_noise": [0.1]}
    assert Path(experiment.resolved["datasets"][0]["train"]) == Path("sets/a.csv")


def test_the_resolved_config_says_the_same(load, tmp_path):
    top = "control: tsvm\nsensitivity: [C, [C1, sigma]]\nfeature_noise: [0, 1]"
    resolved = load(top, "[{name: heart, statistics: false}]").resolved
    assert (resolved["control"], resolved["sensitivity"]) == ("tsvm", ["C", ["C1", "sigma"]])
    assert resolved["methods"]["tsvm"]["C2"] == "=C1"
    (tmp_path / "again.yaml").write_text(yaml.safe_dump(resolved, sort_keys=False))
    again = load_experiment(tmp_path / "again.yaml")
    assert again.resolved == resolved
    assert (len(again.datasets["heart"].levels), again.datasets["heart"].statistics) == (2, False)


@pytest.mark.parametrize(
    ("part", "written", "message"),
    [
        ("top", "label_noise: [0, 10]", "line 1: `label_noise: 10`: should be a share"),
        ("top", "label_noise: 10%", "line 1: `label_noise: 10%`: should be a share"),
        ("top", "feature_noise: true", "line 1: `feature_noise: True`: should be a number"),
        ("top", "feature_noise: []", "line 1: `feature_noise` lists no values"),
        ("top", "train_rows: 1", "line 1: `train_rows: 1`: should be a whole number"),
        ("datasets", "[{name: heart, train_rows: 0.5}]", "line 2: `train_rows: 0.5`: should be a whole"),
        ("datasets", "[{name: heart, train_rows: 2..200, feature_noise: 0..9}]", "1,990 levels"),
        ("datasets", "[{name: heart, label_nosie: 0}]", "line 2: .* Did you mean `label_noise`"),
        ("datasets", "[{name: heart, statistics: some}]", "line 2: `statistics: some`"),
        (
            "datasets",
            "[{name: heart, train_rows: 9}, {name: heart train_rows=9, dataset: heart}]",
            "two data",
        ),
        ("datasets", "[sets/*.arff]", "line 2: .* matches no data files"),
        ("datasets", "[{train: ., test: a.csv}]", "line 2: a folder or a glob takes no `test`"),
        ("tsvm", "{C2: =c1}", "line 4: `C2: =c1`: unknown parameter `c1`. Did you mean `C1`"),
        ("tsvm", "{C1: =C2, C2: =C1}", "line 4: the ties go in a circle: C1 = C2 = C1"),
        ("tsvm", "{C1: =C1}", "line 4: the ties go in a circle: C1 = C1"),
        ("tsvm", "{C2: C1}", "line 4: .* To tie the two, write `C2: =C1`"),
        ("tsvm", "{C2: [1, =C1]}", "line 4: .* must stand alone"),
        ("tsvm", "{C1: [0.5, 1], landmarks: =C1}", "line 4: The 'landmarks' parameter"),
        ("top", "control: tvsm", "line 1: unknown method `tvsm`. Did you mean `tsvm`"),
        ("top", "sensitivity: sigm", "line 1: unknown searched parameter `sigm`"),
        ("top", "sensitivity: [C2]", "line 1: `C2` is tied to `C1`"),
        ("top", "sensitivity: [[C, sigma]]", "line 1: no method searches both `C` and `sigma`"),
        ("top", "sensitivity: [[C, C1, sigma]]", "line 1: `sensitivity` lists searched parameters"),
        ("top", "sensitivity: {C: sigma}", "line 1: `sensitivity` lists searched parameters"),
        ("top", "claims: [{says: a, datasets: a, of: tsvm, above: 1, readings: {b: {of: x}}}]", "method `x`"),
        ("top", "claims: [{says: a, datasets: a, of: tsvm, readings: {b: {abov: 1}}}]", "mean `above`"),
    ],
)
def test_refusals(load, part, written, message):
    with pytest.raises(InputError, match=message):
        load(**{part: written})
