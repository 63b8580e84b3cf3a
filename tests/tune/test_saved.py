import dataclasses
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.svm import SVC

from svmbench import load_model, save_model
from svmbench.errors import InputError
from svmbench.methods import METHODS
from svmbench.model_files import registry

VERSION_1 = Path(__file__).parent / "version1"


@pytest.mark.parametrize("name", METHODS)
def test_every_method_reads_back_with_the_same_decisions(name, tmp_path):
    y = np.arange(30) % 3
    X = pd.DataFrame(np.random.default_rng(0).normal(0, 0.1, (30, 3)) + np.eye(3)[y], columns=list("abc"))
    fitted = METHODS[name].build().fit(X, np.array(["x", "y", "z"], dtype=object)[y])
    save_model(fitted, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert loaded.get_params() == fitted.get_params()
    assert (loaded.decision_function(X) == fitted.decision_function(X)).all()
    assert (loaded.predict(X) == fitted.predict(X)).all()


def test_plain_values_keep_their_types(tmp_path):
    plain = {1: ("a", [None, True, float("inf")]), "class": {"array": 2}}
    save_model([plain, sparse.csc_array(np.eye(2, dtype=np.float32))], tmp_path / "m")
    loaded, matrix = load_model(tmp_path / "m")
    assert loaded == plain
    assert (matrix.format, matrix.dtype, matrix.toarray().tolist()) == ("csc", np.float32, [[1, 0], [0, 1]])


@pytest.mark.parametrize("name", registry.KINDS)
def test_the_registry_names_each_class_at_its_home_with_all_its_fields(name):
    kind = registry.KINDS[name]
    found = kind.load_class()
    assert registry.NAMES[f"{found.__module__}:{found.__qualname__}"] == name
    assert kind.fields is None or len(kind.fields.split()) == len(dataclasses.fields(found))


@pytest.mark.parametrize("name", METHODS)
def test_the_registry_names_all_that_a_fit_sets(name):
    y = np.arange(30) % 3
    fitted = METHODS[name].build(probability=True).fit(np.eye(3)[y] + np.arange(30)[:, None] / 100, y)
    assert {key for key in vars(fitted) if key.endswith("_")} <= set(registry.FITTED)


@pytest.mark.parametrize("name", ["linear", "poly2", "gauss2", "kernel"])
def test_version_1_models_still_give_their_answers(name, command):
    [answers] = VERSION_1.glob(f"{name}-on-*.csv")
    rows = VERSION_1 / answers.stem.partition("-on-")[2]
    result = command("predict", VERSION_1 / f"{name}.model", rows, "--decisions", "--probabilities")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(result.stdout)), pd.read_csv(answers), atol=1e-4)


def test_version_1_estimators_of_every_family_still_give_their_answers():
    X, fitted = load_model(VERSION_1 / "estimators.model")
    assert len(fitted) == 23
    for estimator, decisions in fitted:
        assert estimator.decision_function(X) == pytest.approx(decisions, abs=1e-6)
    distances = {type(each).__name__: getattr(each, "distance", None) for each, _ in fitted}
    assert [distances[name] for name in ("TSVM", "LSTSVM", "PTSVM")] == ["perpendicular"] * 2 + ["raw"]
    rules = {type(each).__name__: each.get_params() for each, _ in fitted}
    assert (rules["TSVM"]["singular"], rules["HullSVM"]["offset"]) == ("ridge", "midway")


def test_a_foreign_class_or_function_is_refused(tmp_path):
    class Mine(METHODS["linear"].estimator):
        pass

    for estimator in (SVC(), Mine(), METHODS["kernel"].build(kernel=lambda X, Z: X @ Z.T)):
        with pytest.raises(InputError, match="cannot be saved"):
            save_model(estimator, tmp_path / "m")


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (tmp_path / "m").write_text("old")
    with pytest.raises(InputError):
        save_model(SVC(), tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "format version 99.*upgrade"),
        ({"format": "other"}, "not an svmbench model"),
        ({"value": {"class": "SVC", "arguments": {}, "state": {}}}, "no class 'SVC'"),
        ({"value": {"array": 0}}, "allow_pickle"),
    ],
)
def test_newer_foreign_and_pickled_contents_are_refused(change, message, tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as packed:
        packed.writestr("model.json", json.dumps({"format": registry.FORMAT, "format_version": 1} | change))
        with packed.open("0.npy", "w") as member:
            np.save(member, np.array([None]))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m")


def test_damage_gives_a_message_or_changes_nothing(tmp_path):
    path, rows = tmp_path / "m", pd.read_csv(VERSION_1 / "rows.csv")
    whole = (VERSION_1 / "kernel.model").read_bytes()
    expected = load_model(VERSION_1 / "kernel.model").decision_function(rows)
    refused = 0
    for at in np.random.default_rng(0).integers(0, len(whole), 60):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert (load_model(path).decision_function(rows) == expected).all()
            except InputError as error:
                refused += str(path) in str(error)
    assert refused > 60
