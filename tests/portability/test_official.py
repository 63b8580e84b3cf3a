import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from sklearn.base import clone

from svmbench import KernelSVM, LinearSVM
from svmbench.errors import InputError
from tests.oracles import overlapping

X, Y = overlapping(300, 6)


@pytest.mark.parametrize("estimator", [LinearSVM(engine="official"), KernelSVM(engine="official")], ids=repr)
def test_fits_in_threads_give_what_one_fit_gives(estimator, monkeypatch):
    def fit(_):
        fitted = clone(estimator).fit(X, Y)
        return fitted.n_iter_, fitted.decision_function(X).tolist()

    alone = fit(0)
    load = ctypes.CDLL
    monkeypatch.setattr(ctypes, "CDLL", lambda name, **options: load(str(name), **options))  # as on Windows
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(fit, range(16))) == [alone] * 16


@pytest.mark.parametrize(
    ("method", "module"), [(LinearSVM, "liblinear.liblinear"), (KernelSVM, "libsvm.svm")]
)
def test_a_missing_engine_is_named(method, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=f"pip install {module.partition('.')[0]}-official"):
        method(engine="official").fit(X, Y)


def test_a_run_without_the_engines_keeps_its_native_results(svmbench, tmp_path):
    for name in ("liblinear", "libsvm"):  # the working folder comes first on the path
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    (tmp_path / "study.yaml").write_text("""
datasets: [{name: a, generator: dense, rows: 60, test_rows: 20}]
methods:
  linear: {C: 1, engine: both}
  kernel: {C: [1, 2], gamma: 1, engine: official}
""")
    run = svmbench("run", "study.yaml", "-o", "out", "-j1")
    both, official = pd.read_csv(tmp_path / "out/summary.csv").itertuples()
    assert (both.status, both.official_status, official.status) == ("ok", "failed", "failed")
    assert "pip install liblinear-official" in both.official_note
    assert "pip install libsvm-official" in official.notes
    assert "liblinear-official" in run.stdout
