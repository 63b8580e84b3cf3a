"""Every method through every interface, at three sizes, dense and sparse: `make bench-wide`.

Each command's peak memory is kept in the benchmark's `extra_info`.
"""

import subprocess
import sys
from functools import cache

import pytest
from sklearn.datasets import dump_svmlight_file

from svmbench.data.sources import Generated, load
from svmbench.errors import InputError
from svmbench.methods import METHODS

KINDS = {
    "dense": {"generator": "dense", "features": 20},
    "sparse": {"generator": "sparse", "features": 2000, "nonzeros": 20},
}
# These two refuse classes that overlap, and are the same code as scaled_hull.
TIMED = [name for name in METHODS if name not in ("hard_margin", "nearest_point")]
# A child inherits its parent's peak of memory, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

every_kind = pytest.mark.parametrize("kind", KINDS)
every_size = pytest.mark.parametrize("rows", [200, 3000, 30_000])


@cache
def sample(kind, rows):
    return load(Generated(name=kind, rows=rows, **KINDS[kind])).train


@pytest.fixture
def file(tmp_path, kind, rows):
    dump_svmlight_file(
        sample(kind, rows).X, sample(kind, rows).y, str(tmp_path / "rows.svm"), zero_based=False
    )
    return tmp_path / "rows.svm"


def command(*arguments):
    """Run the real command, and return the peak memory of its largest process, in MB."""
    launched = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "svmbench", *map(str, arguments)]
    return int(subprocess.check_output(launched)) // 1000


def time_command(benchmark, *arguments):
    benchmark.extra_info["peak_mb"] = benchmark.pedantic(command, arguments)


@every_size
@every_kind
@pytest.mark.parametrize("method", TIMED)
def test_api(benchmark, method, kind, rows):
    estimator, few, train = METHODS[method].build(), sample(kind, 200), sample(kind, rows)
    try:
        estimator.fit(few.X, few.y).predict(few.X)
        benchmark.pedantic(lambda: estimator.fit(train.X, train.y).predict(train.X))
    except InputError as refusal:
        pytest.skip(str(refusal))
    benchmark.extra_info["converged"] = estimator.converged_


@every_size
@every_kind
def test_run(benchmark, file):
    config, methods = file.with_name("all.yaml"), ", ".join(f"{name}: {{tol: 0.02}}" for name in TIMED)
    config.write_text(
        "{datasets: [{name: rows, train: rows.svm, test: rows.svm}], allow: [not_converged, skipped], "
        f"methods: {{{methods}}}}}"
    )
    time_command(benchmark, "run", config, "-o", file.parent)


@every_size
@every_kind
def test_tune(benchmark, file):
    time_command(benchmark, "tune", file, "-o", file.with_name("model"))


@every_size
@every_kind
def test_predict(benchmark, file):
    command("tune", file, "--methods", "linear", "-o", file.with_name("model"))
    time_command(benchmark, "predict", file.with_name("model"), file)


def test_report(benchmark, tmp_path):
    command("run", "quick", "-o", tmp_path)
    time_command(benchmark, "report", tmp_path)


def test_help(benchmark):
    benchmark.pedantic(command, ["--help"], rounds=10)
