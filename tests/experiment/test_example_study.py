import re
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import KFold

from svmbench import TSVM
from svmbench.cli import main
from svmbench.config.library import find_config
from svmbench.config.load import load_experiment
from svmbench.estimators.contract import can_sweep
from svmbench.experiment.progress import Progress
from svmbench.experiment.study import Study


def test_a_copy_brings_its_class_and_its_files_and_replaces_no_edit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "robustness.py and robustness-data" in CliRunner().invoke(main, ["config", "robustness"]).output
    experiment = load_experiment(tmp_path / "robustness.yaml")
    study = Study(experiment, {(name, "trusting") for name in experiment.datasets}, True, Progress())
    classes = {name: len(data.classes) for name, data in study.data.items() if len(data.train.y) == 150}
    assert (
        classes.items() >= {"mixed": 2, "rare": 2, "round": 2, "slanted": 2, "tails": 2, "three": 3}.items()
    )

    assert CliRunner().invoke(main, ["config", "robustness", "-o", "second.yaml"]).exit_code == 0
    (tmp_path / "robustness.py").write_text("edited")
    assert CliRunner().invoke(main, ["config", "robustness", "-o", "third.yaml"]).exit_code == 2
    assert (tmp_path / "robustness.py").read_text() == "edited"
    assert not (tmp_path / "third.yaml").exists()


def test_the_examples_sweep_gives_its_cold_fits():
    model = load_experiment(find_config("robustness")).rows[0].estimator.build({"power": 4})
    X, y = make_classification(90, 4, n_redundant=0, flip_y=0.3, random_state=0)
    splits = list(KFold(2).split(X))
    cells = [{"C1": C, "C2": C} for C in (0.1, 1)]
    assert can_sweep(model)
    for (train, held_out), answers in zip(splits, model.sweep(X, y, splits, cells), strict=True):
        for cell, answer in zip(cells, answers, strict=True):
            cold = clone(model).set_params(**cell).fit(X[train], y[train])
            np.testing.assert_allclose(answer.decisions, cold.decision_function(X[held_out]), atol=0.05)
    plain = TSVM().fit(X, y).decision_function(X)
    assert not np.allclose(model.fit(X, y).decision_function(X), plain, atol=0.05)
    np.testing.assert_allclose(model.set_params(power=0).fit(X, y).decision_function(X), plain)


def test_the_walk_through_quotes_the_config():
    page = (Path(__file__).parents[2] / "docs" / "study.md").read_text("utf-8")
    quoted = re.findall(r"```yaml\n(.*?)```", page, re.S)
    assert len(quoted) == 3
    assert [part for part in quoted if part not in find_config("robustness").read_text("utf-8")] == []
