"""Which changes keep a stored task, and which discard it."""

import shutil

import pytest

from svmbench.config.load import load_experiment
from svmbench.estimators import maps
from svmbench.experiment import fitting, scoring
from svmbench.experiment.digests import ROOT
from svmbench.experiment.progress import Progress
from svmbench.experiment.study import Study
from svmbench.imports import imported_from, locate

STUDY = """
seed: 0
folds: 2
datasets: [{name: a, train: a.svm}]
methods:
  gauss2: {C: [1, 2], gamma: 1}
  mine: {class: ./mine.py:SVC, C: [1, 2]}
"""
FILES = {
    "study.yaml": STUDY,
    "a.svm": "".join(f"{row % 2} 1:{row}\n" for row in range(1, 21)),
    "mine.py": "from helper import SVC",
    "helper.py": "from sklearn.svm import SVC",
    "other.py": "import sklearn",
}


def search_keys(folder, files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    experiment = load_experiment(folder / "study.yaml")
    study = Study(experiment, {(row.dataset, row.method) for row in experiment.rows}, True, Progress())
    return {
        method: {
            plan.search_task(*search, block).key
            for search in plan.searches
            for block in next(plan.search(plan.row.grid, *search))
        }
        for (_, method), plan in study.plans.items()
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "kept"),
    [
        ("study.yaml", "gamma: 1", "gamma: [1, 2]", ["gauss2", "mine"]),
        ("study.yaml", "methods:", "methods:\n  linear:", ["gauss2", "mine"]),
        ("study.yaml", "name: a", "name: renamed", ["gauss2", "mine"]),
        ("study.yaml", "seed: 0", "seed: 0\nmemory: 1GB\ntime_limit: 1h", ["gauss2", "mine"]),
        ("other.py", "sklearn", "numpy", ["gauss2", "mine"]),
        ("study.yaml", "[1, 2]", "[1, 2, 4]", ["mine"]),  # a path is solved as a whole
        ("mine.py", "SVC", "SVC  # edited", ["gauss2"]),
        ("helper.py", "SVC", "LinearSVC as SVC", ["gauss2"]),
        ("study.yaml", "seed: 0", "seed: 1", []),
        ("study.yaml", "folds: 2", "folds: 3", []),
        ("study.yaml", "seed: 0", "scale: minmax", []),
        ("study.yaml", "seed: 0", "metric: f1", []),
        ("a.svm", "1:20", "1:21", []),
    ],
)
def test_a_change_discards_only_the_tasks_that_it_affects(tmp_path, file, old, new, kept):
    before = search_keys(tmp_path / "before", FILES)
    after = search_keys(tmp_path / "after", FILES | {file: FILES[file].replace(old, new)})
    assert [method for method in before if before[method] <= after[method]] == kept
    assert [method for method in before if before[method] & after[method]] == kept


WORSE = """

_exact = solve_batch


def solve_batch(sources, scale, pack, Cs, *limits):
    return _exact(sources, scale, pack, Cs * 1e-6, *limits)
"""


def test_a_worse_solver_discards_its_own_tasks_and_fails_the_regression_check(desk):
    rows = ("--datasets", "clusters", "--methods", "linear")
    desk.run(*rows, config="regress", out="baseline")
    shutil.copytree(desk.folder / "baseline", desk.folder / "out")
    desk.finish(desk.spawn("svmbench", "compare", "baseline", "out"))

    # `python -m` prefers this copy, which is in its working folder.
    for name in ("svmbench", "configs"):
        shutil.copytree(ROOT / name, desk.folder / name)
    with (desk.folder / "svmbench" / "solvers" / "kernel" / "batch.py").open("a") as source:
        source.write(WORSE)
    assert desk.run(*rows, config="regress").tasks[1] == 0
    assert "linear" in desk.finish(desk.spawn("svmbench", "compare", "baseline", "out"), code=1).out


def test_a_methods_tasks_depend_on_its_own_code_alone():
    entries = [locate(module.__name__, ROOT) for module in (maps, scoring, fitting)]
    names = {module.name.removeprefix("svmbench.") for module in imported_from(entries, ROOT, "svmbench.")}
    assert {"solvers.linear.path", "estimators.base", "search.blocks", "search.preprocessing"} <= names
    assert not [
        name
        for name in names
        if name.startswith(("report", "cli", "data.readers", "data.catalogue", "methods")) or "twin" in name
    ]
