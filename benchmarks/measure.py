"""What the benchmark scripts share: one timed fit, its objective, and a table that survives a restart."""

import json
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
from tabulate import tabulate

from svmbench.estimators.kernel import KernelModel
from svmbench.files import replacing

warnings.simplefilter("ignore")  # the tables say which fits did not converge


def timed(work, *arguments):
    started = perf_counter()
    result = work(*arguments)
    return result, perf_counter() - started


def fit_seconds(estimator, X, y):
    """A cold fit, after a small one that loads and compiles. Conversion of the rows is left out."""
    few = slice(None, None, max(len(y) // 1500, 1))
    estimator.fit(X[few], y[few]).predict(X[few])
    return timed(estimator.fit, X, y)[1] - getattr(estimator, "conversion_seconds_", 0)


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
