"""What the benchmark scripts share: one timed fit, its objective, and a table that survives a restart."""

import json
import resource
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from tabulate import tabulate

from svmbench.estimators.training.kernel import KernelModel
from svmbench.files import replacing
from svmbench.search.refit import timed

warnings.simplefilter("ignore")  # the tables say which fits did not converge


def least(seconds_of):
    """The best of three, for work that takes under five seconds; and of twenty, under 50 ms."""
    first = seconds_of()
    return min([first, *(seconds_of() for _ in range(19 if first < 0.05 else 2 if first < 5 else 0))])


def alone(function, *arguments):
    """In a process of its own, so that the peak of memory is this call's."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def one_fit(estimator, X, y):
    """Seconds, less those of converting the rows for an official engine."""
    return timed(lambda: estimator.fit(X, y))[1] - getattr(estimator, "conversion_seconds_", 0)


def fit_seconds(estimator, X, y):
    """A cold fit, after a small one that loads the libraries."""
    few = slice(None, None, max(len(y) // 1500, 1))
    estimator.fit(X[few], y[few]).predict(X[few])
    return least(lambda: one_fit(estimator, X, y))


def objective(model, C, X, y):
    """The primal value of a binary model."""
    if isinstance(model, KernelModel):
        squared_norm = model.coefficients[:, 0] @ (model.decide(model.support)[:, 0] - model.biases[0])
    else:
        squared_norm = (model.weights**2).sum()
    return float(squared_norm / 2 + C * np.maximum(1 - (2 * y - 1) * model.decide(X)[:, 0], 0).sum())


def remembered(folder, name, measure):
    """A measurement, taken now unless the folder holds it."""
    file = Path(folder, f"{name}.json")
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as scratch:
            scratch.write_text(json.dumps(measure(), indent=1))
    return json.loads(file.read_text())


def show(title, rows):
    print(f"\n## {title}\n\n{tabulate(rows, 'keys', 'pipe', disable_numparse=True)}", flush=True)
