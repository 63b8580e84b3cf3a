"""Large and wide fits against their peers, a grid on two cores, and the runner's overhead.

Name the parts to measure, or none for all. `jobs` and `overhead` want an idle machine.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
from measure import alone, fit_seconds, objective, peak_gb, remembered, show
from threadpoolctl import threadpool_limits

from svmbench import GaussSVM, KernelSVM, LinearSVM, Poly2SVM
from svmbench.data.sources import Catalogued, Files, Generated, load
from svmbench.peers import IntelKernel
from svmbench.search.refit import timed

COVTYPE = Catalogued(name="covtype")
COVTYPE_100K = Catalogued(name="covtype-100k", dataset="covtype", rows=100_000)
RBF = {"C": 32, "gamma": 32}


def measure_fit(source, estimator):
    data = load(source)
    train, test = data.train, data.test or data.train
    with threadpool_limits(1):
        seconds = fit_seconds(estimator, train.X, train.y)
        peak = peak_gb()
        comparable = len(data.classes) == 2 and len(train.y) < 400_000 and not isinstance(estimator, Poly2SVM)
        return {
            "data": data.name,
            "fit": " ".join(repr(estimator).split()),
            "seconds": f"{seconds:.3g}",
            "peak GB": f"{peak:.1f}",
            "converged": bool(getattr(estimator, "converged_", True)),
            "objective": f"{objective(estimator.model_, estimator.C, train.X, train.y):.6g}"
            if comparable
            else "",
            "accuracy": f"{100 * np.mean(estimator.predict(test.X) == test.y):.2f}"
            + " (train)" * (test is train),
        }


def fit(source, estimator):
    return alone(measure_fit, source, estimator)


def run(config, jobs):
    """The command's wall time, and the time that its rows spent in tasks."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "c.yaml").write_text(config)
        command = [sys.executable, "-m", "svmbench", "run", f"{folder}/c.yaml", "-o", folder, "-j", str(jobs)]
        _, seconds = timed(lambda: subprocess.run(command, check=True, capture_output=True))
        rows = csv.DictReader(Path(folder, "summary.csv").read_text().splitlines())
        return {
            "jobs": jobs,
            "wall s": round(seconds, 1),
            "search s": round(sum(float(r["search_seconds"]) for r in rows), 1),
        }


def rbf():
    return [fit(COVTYPE_100K, KernelSVM(**RBF)), fit(COVTYPE_100K, IntelKernel(**RBF))]


def covtype():
    return [fit(COVTYPE, KernelSVM(**RBF))]


def wide():
    sources = [
        Catalogued(name="news20"),
        Generated(
            name="real-sim's shape",
            generator="sparse",
            rows=57_848,
            test_rows=14_461,
            features=20_958,
            nonzeros=51,
        ),
        Generated(
            name="webspam's shape",
            generator="sparse",
            rows=280_000,
            test_rows=70_000,
            features=254,
            nonzeros=85,
        ),
    ]
    if (sample := Path(os.environ.get("SVMBENCH_MIRROR", ""), "real-sim-3000")).exists():
        sources.insert(1, Files(name=sample.name, train=sample))
    estimators = [LinearSVM(bias=False), LinearSVM(bias=False, engine="official"), Poly2SVM()]
    return [fit(source, estimator) for source in sources for estimator in estimators]


def corners():
    return [fit(COVTYPE, GaussSVM(C=32, gamma=0.5, order=3))]


def jobs():
    config = "{datasets: [ijcnn1], methods: {gauss2: {C: 2^0..2^10, gamma: 2^-10..2^5}, poly2: }}"
    run("{datasets: [ijcnn1], methods: {gauss2: {C: [1, 2], gamma: 1}}}", 1)  # compiles
    return [run(config, count) for count in (1, 2)]


def overhead():
    """The first line's wall time is start-up. What the second adds, beyond its search, is overhead."""
    data = "{name: tiny, generator: dense, rows: 100, test_rows: 100, features: 4}"
    grids = "gamma: [0.1, 0.2]", "gamma: 0.001..0.8 step 0.001"
    return [run(f"{{datasets: [{data}], methods: {{kernel: {{C: 2^0..2^6, {grid}}}}}}}", 1) for grid in grids]


PARTS = {part.__name__: part for part in (rbf, covtype, wide, corners, jobs, overhead)}


@click.command(help=__doc__)
@click.argument("folder")
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(folder, parts):
    for name in parts or PARTS:
        show(name, remembered(folder, name, PARTS[name]))


if __name__ == "__main__":
    main()
