"""Regression and novelty detection against scikit-learn and Intel, on one core and at equal objective.

A peer starts at a loose tolerance, which is tightened until its objective is within our `tol` of ours. Only
that last fit is timed. Where it never gets there, its last fit that gained anything is timed, and the ratio
is a lower bound. Name the parts to measure, or none for all.
"""

import logging
from functools import cache, partial
from statistics import geometric_mean

import click
import numpy as np
from measure import least, remembered, show
from scipy import sparse
from sklearn import datasets, svm
from sklearn.model_selection import KFold, ParameterGrid
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from svmbench import GaussSVR, KernelSVR, LinearSVR, OneClassSVM, Poly2SVR, SweepSearchCV
from svmbench.data.sources import Catalogued, load
from svmbench.estimators.training.kernel import KernelModel
from svmbench.linalg.rows import nonzeros
from svmbench.peers import CACHE_MB, dense_if_quicker
from svmbench.search.refit import timed

TOLERANCES = (0.1, 0.03, 0.01, 0.001, 0.0001)  # of a peer; scikit-learn's defaults are the last two
PATIENCE = 3  # seconds of one fit, after which a peer's tolerance is tightened no further
SCIKIT_WORK = 2e9  # rows times non-zeros, above which SVR is too slow to run, and Intel's is the only peer
COLUMNS = {"pendigits": 0, "ijcnn1": 16, "covtype": 0, "mnist38": 406}  # the one that serves as the target
GRID = {"C": [0.25, 1.0, 4.0, 16.0, 64.0], "epsilon": [0.03, 0.1, 0.3]}
WIDTHS = [1 / 16, 1 / 4, 1, 4]  # γ, as multiples of the default
FOLDS = 5


@cache
def table(name, rows):
    """Features, and a target of median 0 and variance 1."""
    random = np.random.default_rng(0)
    if name == "diabetes":
        X, y = datasets.load_diabetes(return_X_y=True)
    elif name == "friedman1":
        X, y = datasets.make_friedman1(rows, noise=1, random_state=0)
    elif name == "sinc":
        X = random.uniform(-3, 3, (rows, 2))
        y = np.sinc(np.hypot(*X.T)) + random.normal(0, 0.05, rows)
    elif name == "wide":
        X, y = datasets.make_regression(rows, 500, n_informative=100, noise=200, random_state=0)
    elif name == "sparse":
        X = sparse.random_array((rows, 20_000), density=0.002, format="csr", rng=random) / 4
        y = X @ random.normal(size=20_000) + random.normal(0, 0.3, rows)
    else:
        X = load(Catalogued(name=name)).train.X
        X = X[random.permutation(X.shape[0])[:rows]].toarray()
        X, y = np.delete(X, COLUMNS[name], axis=1), X[:, COLUMNS[name]]
        X = X / max(abs(X).max(), 1)
    y = scale(y)
    return dense_if_quicker(X, 0.01), y - np.median(y)


def spread(X):
    """The default γ of the exact kernel."""
    return KernelSVR()._gamma(X, np.ones(X.shape[0]))


def objective(ours, machine, decisions, y):
    """The primal value of any library's model, given its ½‖w‖² and bias as `machine`."""
    half_norm, bias = machine
    if isinstance(ours, OneClassSVM):
        return half_norm + np.maximum(-decisions, 0).sum() + ours.nu * len(y) * bias
    return half_norm + ours.C * np.maximum(abs(y - decisions) - ours.epsilon, 0).sum()


def kernel_objective(ours, fitted, X, y):
    beta = sparse.csr_array(fitted.dual_coef_).toarray()[0].astype(float)
    bias = float(fitted.intercept_[0])
    model = KernelModel(ours.model_.kernel, X[fitted.support_], beta[:, None], np.array([bias]), exact=True)
    decisions = model.decide(X)[:, 0]
    return objective(ours, (beta @ (decisions[fitted.support_] - bias) / 2, bias), decisions, y)


def kernel_peers(ours, X, y):
    """For each peer, a fit at some tolerance."""
    settings = {"kernel": ours.kernel, "gamma": ours.gamma, "cache_size": CACHE_MB}
    rows = dense_if_quicker(X, 0.3)
    if isinstance(ours, OneClassSVM):  # Intel has none
        return {"scikit-learn": lambda tol: svm.OneClassSVM(nu=ours.nu, tol=tol, **settings).fit(rows)}
    from sklearnex.svm import SVR

    logging.getLogger("sklearnex").setLevel(logging.ERROR)
    settings |= {"C": ours.C, "epsilon": ours.epsilon}
    single = X.astype(np.float32), y.astype(np.float32)  # on which it is quickest
    peers = {"Intel": lambda tol: SVR(tol=tol, n_jobs=1, **settings).fit(*single)}
    if len(y) * nonzeros(X) <= SCIKIT_WORK:
        peers["scikit-learn"] = lambda tol: svm.SVR(tol=tol, **settings).fit(rows, y)
    return peers


def map_peers(ours, X, y):
    """LinearSVR on the stored map, whose time counts. Its targets are centred as ours are."""

    def fit(tol):
        mapped = dense_if_quicker(ours.model_.features.rows(X).stored(), 0.9)
        settings = {"C": ours.C, "epsilon": ours.epsilon, "random_state": 0}
        return svm.LinearSVR(tol=tol, fit_intercept=False, **settings).fit(mapped, y - ours.centre_)

    return {"scikit-learn": fit}


def value_of(ours, fitted, X, y):
    if hasattr(ours, "kernel"):
        return kernel_objective(ours, fitted, X, y)
    w = ours.unit_ * ours.model_.weights[0] if fitted is ours else fitted.coef_
    return objective(ours, (w @ w / 2, 0), ours.centre_ + ours.model_.features.rows(X).dot(w), y)


def matched(ours, X, y, repeated=True):
    """The fastest peer at our objective: its name, its seconds, and how far its objective is above ours."""
    own = value_of(ours, ours, X, y)
    best = "", np.inf, np.inf
    for name, fit in (kernel_peers if hasattr(ours, "kernel") else map_peers)(ours, X, y).items():
        tries = []
        for tol in TOLERANCES:
            fitted, seconds = timed(partial(fit, tol))
            excess = (value_of(ours, fitted, X, y) - own) / abs(own)
            tries.append((tol, seconds, excess))
            if excess <= ours.tol or seconds > min(PATIENCE, 2 * best[1]):
                break
        enough = ours.tol if excess <= ours.tol else excess + ours.tol
        tol, seconds, excess = next(one for one in tries if one[2] <= enough)
        if repeated and seconds < 1:
            seconds = least(lambda fit=fit, tol=tol: timed(partial(fit, tol))[1])
        best = min(best, (name, seconds, excess), key=lambda result: result[1])
    return best


def line(name, rows, ours):
    X, y = table(name, rows)
    if hasattr(ours, "kernel"):
        ours.set_params(gamma=spread(X))
    ours.fit(X[:300], y[:300])  # loads the libraries
    seconds = least(lambda: timed(lambda: ours.fit(X, y))[1])
    peer, peer_seconds, excess = matched(ours, X, y)
    return {
        "data": f"{name}, {X.shape[0]:,} × {X.shape[1]:,}",
        "method": type(ours).__name__ + ("" if ours.converged_ else " (not converged)"),
        "C or ν": f"{getattr(ours, 'nu', ours.C):g}",
        "peer": peer,
        "ours, ms": f"{1000 * seconds:,.1f}",
        "peer, ms": f"{1000 * peer_seconds:,.1f}",
        "ratio": f"{peer_seconds / seconds:.2f}",
        "our objective": f"{value_of(ours, ours, X, y):.6g}",
        "the peer's is above by": f"{excess:.1e}",
    }


def kernel():
    for name, rows, Cs in [
        ("diabetes", 442, (1, 32)),
        ("friedman1", 500, (1, 32)),
        ("friedman1", 2000, (1, 32)),
        ("sinc", 3000, (1, 32)),
        ("mnist38", 3000, (1, 32)),
        ("wide", 4000, (1,)),
        ("sparse", 4000, (1,)),
        ("pendigits", 7000, (1, 32)),
        ("ijcnn1", 20_000, (1,)),
        ("friedman1", 20_000, (8,)),
        ("covtype", 50_000, (1,)),
    ]:
        yield from (line(name, rows, KernelSVR(C=C)) for C in Cs)


def maps():
    for name, rows, kinds in [
        ("diabetes", 442, (LinearSVR, Poly2SVR)),
        ("friedman1", 2000, (LinearSVR, GaussSVR)),
        ("wide", 4000, (LinearSVR,)),
        ("pendigits", 7000, (Poly2SVR,)),
        ("sparse", 20_000, (LinearSVR,)),
        ("ijcnn1", 20_000, (GaussSVR,)),
        ("covtype", 50_000, (LinearSVR,)),
    ]:
        yield from (line(name, rows, kind(C=C, epsilon=0.1)) for kind in kinds for C in (0.1, 10))


def novelty():
    for name, rows, nus in [
        ("friedman1", 500, (0.05, 0.5)),
        ("sinc", 3000, (0.05, 0.5)),
        ("mnist38", 3000, (0.05, 0.5)),
        ("sparse", 4000, (0.05,)),
        ("pendigits", 7000, (0.05, 0.5)),
        ("ijcnn1", 20_000, (0.05, 0.5)),
        ("covtype", 50_000, (0.05,)),
    ]:
        yield from (line(name, rows, OneClassSVM(nu=nu)) for nu in nus)


def grids():
    """Five folds of each cell. A peer's time is estimated from one fold of every seventh cell."""
    for name, rows, ours in [
        ("diabetes", 442, KernelSVR()),
        ("friedman1", 2000, KernelSVR()),
        ("mnist38", 2000, KernelSVR()),
        ("pendigits", 7000, KernelSVR()),
        ("ijcnn1", 5000, LinearSVR()),
        ("friedman1", 2000, Poly2SVR()),
    ]:
        X, y = table(name, rows)
        grid = GRID | ({"gamma": [spread(X) * width for width in WIDTHS]} if hasattr(ours, "gamma") else {})
        cells = list(ParameterGrid(grid))
        folds = KFold(FOLDS, shuffle=True, random_state=0)
        search = SweepSearchCV(ours, grid, cv=folds, refit=False)
        search.fit(X[:100], y[:100])
        seconds = timed(lambda search=search, X=X, y=y: search.fit(X, y))[1]
        train, _ = next(folds.split(X))
        sampled = [
            matched(ours.set_params(**cell).fit(X[train], y[train]), X[train], y[train], repeated=False)
            for cell in cells[3::7]
        ]
        peer_seconds = FOLDS * len(cells) * np.mean([seconds for _, seconds, _ in sampled])
        yield {
            "data": f"{name}, {X.shape[0]:,} × {X.shape[1]:,}",
            "method": type(ours).__name__,
            "cells": str(len(cells)),
            "ours, s": f"{seconds:.3g}",
            "peer, s": f"{peer_seconds:.3g}",
            "ratio": f"{peer_seconds / seconds:.2f}",
            "the peer's objective is above by up to": f"{max(excess for _, _, excess in sampled):.1e}",
        }


PARTS = {part.__name__: part for part in (kernel, maps, novelty, grids)}


@click.command(help=__doc__)
@click.argument("folder")
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(folder, parts):
    for name in parts or PARTS:
        with threadpool_limits(1):
            lines = remembered(folder, f"regression-{name}", lambda name=name: list(PARTS[name]()))
        show(name, lines)
        ratios = [float(one["ratio"]) for one in lines]
        print(f"\ngeometric mean {geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
