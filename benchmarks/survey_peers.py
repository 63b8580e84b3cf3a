"""Pegasos, Nyström and random features against scikit-learn, on ijcnn1 and one thread.

    python benchmarks/survey_peers.py [--offline] [--components N] [pegasos] [nystroem] [rff]

Times are CPU seconds. Pegasos and SGDClassifier solve the same problem, each to its own default stopping
rule, with five seeds. For a map, our time is that of the whole default grid on five folds. The peer's is
estimated from a sample that has each gamma once and the values of C and the folds in rotation.
"""

import argparse
import time
import warnings
from itertools import cycle
from statistics import fmean, median

from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from svmbench import PegasosSVM, SweepSearchCV
from svmbench.data.sources import Catalogued, load
from svmbench.methods import METHODS

PEER_MAPS = {"nystroem": Nystroem, "rff": RBFSampler}
HEADERS = ["task", "peer", "our s", "peer's s", "speed-up", "our %", "peer's %", "scored on"]


def timed(estimator, train, test):
    """The seconds of a fit, and its accuracy."""
    start = time.process_time()
    estimator.fit(*train)
    return time.process_time() - start, 100 * estimator.score(*test)


def compare_pegasos(train, test):
    PegasosSVM().fit(train[0][:500], train[1][:500])  # compiles
    for C in (1 / 16, 1 / 4, 1, 4):
        ours = [timed(PegasosSVM(C=C, random_state=seed), train, test) for seed in range(5)]
        alpha = 1 / (C * len(train[1]))
        peers = [timed(SGDClassifier(alpha=alpha, random_state=seed), train, test) for seed in range(5)]
        seconds = [median(seconds for seconds, _ in runs) for runs in (ours, peers)]
        scores = [fmean(score for _, score in runs) for runs in (ours, peers)]
        yield [f"pegasos, C = {C:g}", "SGDClassifier", *seconds, seconds[1] / seconds[0], *scores, "test set"]


def compare_map(name, components, train, test):
    (X, y), grid = train, METHODS[name].grid
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    method = METHODS[name].build(n_components=components)
    method.fit(X[:2000], y[:2000])  # compiles
    search = SweepSearchCV(method, grid, cv=splits)
    seconds, accuracy = timed(search, train, test)
    results, task = search.cv_results_, f"{name}, {components}"
    rotation = zip(grid["gamma"], cycle(grid["C"]), cycle(range(5)))
    sample = [({"C": C, "gamma": gamma}, fold) for gamma, C, fold in rotation]
    ours = fmean(100 * results[f"split{k}_test_score"][results["params"].index(cell)] for cell, k in sample)

    def pipeline(loss, C, gamma):
        features = PEER_MAPS[name](gamma=gamma, n_components=components, random_state=0)
        return make_pipeline(features, LinearSVC(C=C, loss=loss, random_state=0))

    for loss in ("hinge", "squared_hinge"):
        fits = [timed(pipeline(loss, **cell), *((X[at], y[at]) for at in splits[k])) for cell, k in sample]
        refit, peer_accuracy = timed(pipeline(loss, **search.best_params_), train, test)
        estimate = 5 * len(results["params"]) * fmean(seconds for seconds, _ in fits) + refit
        peer, theirs = f"LinearSVC, {loss}", fmean(score for _, score in fits)
        yield [f"{task}, grid", peer, seconds, estimate, estimate / seconds, ours, theirs, "sampled folds"]
        ratio = refit / search.refit_time_
        yield [f"{task}, winner", peer, search.refit_time_, refit, ratio, accuracy, peer_accuracy, "test set"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("methods", nargs="*", default=["pegasos", *PEER_MAPS])
    parser.add_argument("--components", type=int, default=256)
    parser.add_argument("--offline", action="store_true")
    options = parser.parse_args()
    data = load(Catalogued(name="ijcnn1"), offline=options.offline)
    # Dense rows are the quicker form for the peers.
    train, test = ((part.X.toarray(), part.y) for part in (data.train, data.test))
    warnings.simplefilter("ignore", ConvergenceWarning)
    rows = []
    with threadpool_limits(1):
        for name in options.methods:
            if name == "pegasos":
                rows += compare_pegasos(train, test)
            else:
                rows += compare_map(name, options.components, train, test)
    print(tabulate(rows, HEADERS, "github", floatfmt=["", "", ".3g", ".3g", ".1f", ".2f", ".2f"]))


if __name__ == "__main__":
    main()
