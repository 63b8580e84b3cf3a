"""What more cores gain: for one fit, and for whole commands. It wants an idle Linux machine.

Name the parts to measure, or none for all.
"""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import pandas as pd
from measure import fit_seconds, least, remembered, show
from sets import NARROW, generated, named
from threadpoolctl import threadpool_limits

from svmbench import GaussSVM, KernelSVM
from svmbench.data.sources import Catalogued, load
from svmbench.search.refit import timed

CORES = sorted(os.sched_getaffinity(0))
GRID = {"C": "2^0..2^10", "gamma": "2^-10..2^5"}  # that of configs/speed.yaml
COMMANDS = ("ijcnn1:kernel", "ijcnn1:gauss2", "covtype:linear", "letter:tune")


def fits(counts):
    """Seconds on one thread, and the gain of the fit and of the prediction on more."""
    covtype = load(Catalogued(name="covtype"))
    X, y, T = covtype.train.X, covtype.train.y, covtype.test.X
    rows = [
        ("covtype, 100,000 rows", X[:100_000], y[:100_000], T, KernelSVM(C=32, gamma=32)),
        *((*named(name)[:4], KernelSVM(C=C, gamma=gamma)) for name, (C, gamma) in NARROW.items()),
        (*generated(60_000, 20)[:4], KernelSVM(gamma=0.05)),
        (*named("letter")[:4], KernelSVM(C=8, gamma=2)),
        (*generated(60_000, 20, 10)[:4], KernelSVM(gamma=0.05)),
        (*generated(20_000, 768)[:4], KernelSVM(gamma=1 / 768)),
        ("covtype", X, y, T, GaussSVM(C=32, gamma=0.5)),
        (*generated(200_000, 30)[:4], GaussSVM(gamma=0.01)),
    ]
    for name, X, y, T, estimator in rows:
        estimator.fit(X, y)  # the first touch of fresh memory is slow, and would flatter the other cores
        fit, predict = on_threads(1, estimator, X, y, T)
        line = {"data": name, "method": type(estimator).__name__, "fit on 1, s": f"{fit:.3g}"}
        for count in counts:
            shared_fit, shared_predict = on_threads(count, estimator, X, y, T)
            line[f"on {count}"] = f"{fit / shared_fit:.2f} / {predict / shared_predict:.2f}"
        yield line


def on_threads(count, estimator, X, y, T):
    with threadpool_limits(count):
        return fit_seconds(estimator, X, y), least(lambda: timed(lambda: estimator.predict(T))[1])


def commands(counts):
    """Seconds from the shell on one core, start-up and refits included, and the gain on more."""
    for work in COMMANDS:
        with TemporaryDirectory() as folder:
            arguments = arguments_of(work, Path(folder))
            on_cores(len(CORES), arguments, Path(folder, "compiling"))
            one = on_cores(1, arguments, Path(folder, "1"))
            line = {"work": work, "on 1, s": f"{one:.3g}"}
            for count in counts:
                seconds = on_cores(count, arguments, Path(folder, str(count)))
                line[f"on {count}"] = f"{seconds:.3g} s, {one / seconds:.1f}×"
            yield line


def arguments_of(work, folder):
    name, method = work.split(":")
    if method == "tune":
        _, X, y, _, _ = named(name)
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(folder / "table.csv", index=False)
        return ["tune", folder / "table.csv", "--task", "classification"]
    grid = {"C": GRID["C"], "bias": False} if method == "linear" else GRID
    (folder / "grid.yaml").write_text(json.dumps({"datasets": [name], "methods": {method: grid}}))
    return ["run", folder / "grid.yaml"]


def on_cores(count, arguments, out):
    command = [sys.executable, "-m", "svmbench", *arguments, "-o", out]
    confine = partial(os.sched_setaffinity, 0, CORES[:count])
    return timed(lambda: subprocess.run(command, check=True, capture_output=True, preexec_fn=confine))[1]


PARTS = {"fits": fits, "commands": commands}


@click.command(help=__doc__)
@click.argument("folder")
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--cores", "counts", type=click.IntRange(2, len(CORES)), multiple=True, default=[len(CORES)])
def main(folder, parts, counts):
    for name in parts or PARTS:
        show(name, remembered(folder, name, lambda name=name: list(PARTS[name](counts))))


if __name__ == "__main__":
    main()
