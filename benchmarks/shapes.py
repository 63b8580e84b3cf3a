"""One fit and its prediction on each shape of data, against the peers; and start-up.

Name the parts to measure, or none for all.
"""

import logging
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import click
import numpy as np
from liblinear import liblinearutil
from measure import alone, fit_seconds, least, peak_gb, remembered, show
from scipy import sparse
from sets import NARROW, generated, named
from sklearn import datasets
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from svmbench import GaussSVM, KernelSVM, LinearSVM, Poly2SVM, SweepSearchCV
from svmbench.data.sources import Catalogued, load
from svmbench.peers import CACHE_MB
from svmbench.search.refit import timed


def intel(**settings):
    from sklearnex.svm import SVC

    logging.getLogger("sklearnex").setLevel(logging.ERROR)
    return SVC(cache_size=CACHE_MB, n_jobs=1, **settings)


def contenders(method, C, gamma, many=True):
    """Ours first. SVC's linear and polynomial kernels differ from our maps only in an unpenalised bias."""
    svc = {"C": C, "cache_size": CACHE_MB}
    ours, peers = {
        "kernel": (KernelSVM(C=C, gamma=gamma), {"SVC": SVC(gamma=gamma, **svc)}),
        "linear": (LinearSVM(C=C), {"SVC": SVC(kernel="linear", **svc)}),
        "poly2": (
            Poly2SVM(C=C, gamma=gamma),
            {"SVC": SVC(kernel="poly", degree=2, coef0=1, gamma=gamma, **svc)},
        ),
        "gauss2": (GaussSVM(C=C, gamma=gamma), {}),
    }[method]
    if many and method == "kernel":
        peers["Intel"] = intel(C=C, gamma=gamma)
    elif many:
        peers["LIBLINEAR"] = type(ours)(**ours.get_params() | {"engine": "official"})
    return {"ours": ours} | peers


def measured(name, estimator, data):
    _, X, y, T, t = data
    if name == "Intel":  # it is quickest on float32 rows
        X, T = X.astype(np.float32), T.astype(np.float32)
    return {
        "fit": fit_seconds(estimator, X, y),
        "predict": least(lambda: timed(lambda: estimator.predict(T))[1]),
        "one row": least(lambda: timed(lambda: estimator.predict(T[:1]))[1]),
        "accuracy": 100 * estimator.score(T, t),
        "converged": bool(getattr(estimator, "converged_", True)),
    }


def line(data, method, estimators):
    """Each ratio is against the peer that is fastest at that work."""
    peers = {name: measured(name, estimator, data) for name, estimator in estimators.items()}
    ours = peers.pop("ours")
    fastest = min(peers, key=lambda name: peers[name]["fit"])
    # LIBLINEAR's models are applied by our code, so its prediction is not a peer's.
    others = [peer for name, peer in peers.items() if name != "LIBLINEAR"]
    ratios = {
        work: f"{min(peer[work] for peer in others) / ours[work]:.2f}" if others else ""
        for work in ("predict", "one row")
    }
    return {
        "data": data[0],
        "method": method + ("" if ours["converged"] else " (not converged)"),
        "peer": fastest,
        "ours, ms": f"{1000 * ours['fit']:.3g}",
        "peer, ms": f"{1000 * peers[fastest]['fit']:.3g}",
        "fit": f"{peers[fastest]['fit'] / ours['fit']:.2f}",
        **ratios,
        "accuracy": f"{ours['accuracy']:.2f} / {peers[fastest]['accuracy']:.2f}",
    }


def classes():
    for name, gamma in ("digits", 0.125), ("pendigits", 0.5), ("letter", 2):
        data = named(name)
        for method, C, factor in ("kernel", 8, 1), ("linear", 1, 1), ("poly2", 1, 1), ("gauss2", 8, 1 / 8):
            yield line(data, method, contenders(method, C, factor * gamma))


def peak_of_a_fit(estimator, n_classes):
    _, X, y, _, _ = generated(3000, 10, n_classes, noise=0.3)
    estimator.fit(X, y)
    return f"{peak_gb():.2f}"


def hundreds():
    for n_classes in 100, 300:
        for method in "kernel", "linear":
            peaks = [alone(peak_of_a_fit, e, n_classes) for e in contenders(method, 1, 0.5, False).values()]
            data = generated(3000, 10, n_classes, noise=0.3)
            yield line(data, method, contenders(method, 1, 0.5, False)) | {"peak GB": " / ".join(peaks)}


def dense():
    for rows, features in (20_000, 256), (20_000, 768), (20_000, 2000), (40_000, 256):
        settings = {"C": 1, "gamma": 1 / features}
        data = generated(rows, features)
        estimators = {"ours": KernelSVM(**settings), "Intel": intel(**settings)}
        for estimator in estimators.values():  # a long fit is timed once, and fresh memory would slow it
            estimator.fit(data[1].astype(np.float32), data[2])
        yield line(data, "kernel", estimators)


def small():
    shapes = (200, 2), (200, 20), (200, 10, 4), (500, 500), (700, 20), (2000, 5, 2, 0.3), (2000, 20)
    for data in named("wdbc"), *(generated(*shape) for shape in shapes):
        for method in "kernel", "linear", "poly2":
            yield line(data, method, contenders(method, 1, 1 / data[1].shape[1], many=False))


def narrow():
    """SVC would take minutes to fit these, so it is timed on one row, with a model of part of the data."""
    for name, (C, gamma) in NARROW.items():
        data = _, X, y, T, t = named(name)
        part = name, X[:5000], y[:5000], T[:100], t[:100]
        one_row = line(part, "kernel", contenders("kernel", C, gamma, many=False))["one row"]
        estimators = {"ours": KernelSVM(C=C, gamma=gamma), "Intel": intel(C=C, gamma=gamma)}
        yield line(data, "kernel", estimators) | {"one row, SVC": one_row}


def warm():
    """LIBLINEAR's own search over C, with the squared hinge, against our LINEAR grid. Both refit.

    It ends at our largest C, or sooner if its models stop changing. `-c 1` starts it where our grid does.
    """
    for name in "a9a", "ijcnn1", "w8a", "mnist38", "covtype":
        data = load(Catalogued(name=name))
        X, T = sparse.csr_matrix(data.train.X), sparse.csr_matrix(data.test.X)
        search = SweepSearchCV(LinearSVM(bias=False), {"C": list(2.0 ** np.arange(11))})
        ours = fit_seconds(search, X, data.train.y)
        problem = liblinearutil.problem(2 * data.train.y - 1, X)
        for options in "-s 2 -C", "-s 2 -C -c 1":
            search_and_refit = partial(liblinear_search, problem, options)
            model, first = timed(search_and_refit)
            seconds = first if first > 5 else least(lambda work=search_and_refit: timed(work)[1])
            _, (accuracy, *_), _ = liblinearutil.predict(2 * data.test.y - 1, T, model, "-q")
            yield {
                "data": name,
                "options": options,
                "ours, s": f"{ours:.3g}",
                "peer, s": f"{seconds:.3g}",
                "ratio": f"{seconds / ours:.2f}",
                "accuracy": f"{100 * search.score(T, data.test.y):.2f} / {accuracy:.2f}",
            }


def liblinear_search(problem, options):
    C, *_ = liblinearutil.train(problem, f"{options} -q")
    return liblinearutil.train(problem, f"-s 2 -c {C} -q")


def start():
    def seconds(*arguments):
        command = [sys.executable, "-m", "svmbench", *map(str, arguments)]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))[1]

    with tempfile.TemporaryDirectory() as folder:
        table, model = Path(folder, "wine.csv"), Path(folder, "model")
        datasets.load_wine(as_frame=True).frame.to_csv(table, index=False)
        for method in "linear", "kernel":
            tuning = least(lambda method=method: seconds("tune", table, "--methods", method, "-o", model))
            predicting = min(seconds("predict", model, table) for _ in range(4))
            yield {"method": method, "tune, s": f"{tuning:.2f}", "predict, s": f"{predicting:.2f}"}


PARTS = {part.__name__: part for part in (classes, hundreds, dense, small, narrow, warm, start)}


@click.command(help=__doc__)
@click.argument("folder")
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(folder, parts):
    for name in parts or PARTS:
        with threadpool_limits(1):
            lines = remembered(folder, name, lambda name=name: list(PARTS[name]()))
        show(name, lines)
        for work in "fit", "predict":
            if ratios := [float(one[work]) for one in lines if one.get(work)]:
                print(f"\n{work}: geometric mean {geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
