"""Runs built by hand, as the report receives them."""

import csv

import numpy as np

from svmbench.report.index import IndexedRun
from svmbench.results.records import CellScore, DatasetInfo, Manifest, Outcome, Predictions, Run, Surface


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def outcome(dataset, method, accuracy=None, **fields):
    scored = {"protocol": "test", "score": accuracy, "train_seconds": 1.0} if accuracy is not None else {}
    return Outcome(dataset=dataset, method=method, accuracy=accuracy, **{"status": "ok"} | scored | fields)


def regressed(dataset, method, rmse, metric="rmse", **fields):
    metrics = {"rmse": rmse, "mae": 0.8 * rmse, "r2": 1 / (1 + rmse)}
    scored = {"protocol": "test", "metric": metric, "score": metrics[metric], "metrics": metrics}
    return outcome(dataset, method, **scored | fields)


def at_level(base, **level):
    """The name of a level, and its fields in `run_of`'s `about`."""
    name = " ".join([base, *(f"{axis}={value}" for axis, value in level.items())])
    return name, {"base": base, "level": level}


def run_of(outcomes, *, classes=("-1", "+1"), labels=None, about=None, **config):
    shape = {"train_rows": 4000, "test_rows": 1000, "features": 2, "mean_nonzeros": 2.0, "classes": classes}
    fields = {row.dataset: {"task": "regression", "classes": []} for row in outcomes if "rmse" in row.metrics}
    fields |= {name: fields.get(name, {}) | given for name, given in (about or {}).items()}
    datasets = [
        DatasetInfo(name=name, fingerprint="rows", splits_fingerprint="folds", **shape | fields.get(name, {}))
        for name in dict.fromkeys(row.dataset for row in outcomes)
    ]
    manifest = Manifest(
        name="study",
        config={"methods": {row.method: {"method": row.method} for row in outcomes}} | config,
        machine={"processor": "Test CPU", "cores": 2, "versions": {"numpy": "2.0"}},
        datasets=datasets,
        labels=labels or {row.method: row.method.upper() for row in outcomes},
        rows=[(row.dataset, row.method) for row in outcomes],
    )
    return Run(manifest=manifest, outcomes=outcomes)


def indexed(outcomes, **options):
    return IndexedRun(run_of(outcomes, **options))


def searched(best=(4.0, 0.25), Cs=(1.0, 4.0, 16.0), gammas=(2.0**-5, 0.25, 2.0), top=90.0):
    """The fields of a two-fold search that peaks at `best`, and whose largest C did not converge."""
    cells = [
        CellScore(
            outer=None,
            fold=fold,
            params={"C": C, "gamma": gamma},
            score=top - abs(np.log2(C / best[0])) / 4 - abs(np.log2(gamma / best[1])),
            gap=1e-4,
            status="not_converged" if max(Cs) == C else "ok",
        )
        for C in Cs
        for gamma in gammas
        for fold in range(2)
    ]
    return {"cells": cells, "params": {"C": best[0], "gamma": best[1]}}


def answers(right):
    rows = range(len(right))
    prediction = [row % 2 if is_right else 1 - row % 2 for row, is_right in enumerate(right)]
    label, decision = [row % 2 for row in rows], [guess - 0.5 for guess in prediction]
    return Predictions(row=rows, fold=[0] * len(rows), label=label, prediction=prediction, decision=decision)


def surface(outlines):
    """Two crossing lines of points in the square from −1 to 1."""
    axis, along = np.linspace(-1.2, 1.2, 24), np.linspace(-1, 1, 20)
    x, y = np.meshgrid(axis, axis)
    return Surface(
        xs=axis.tolist(),
        ys=axis.tolist(),
        decisions=(abs(y - x) - abs(y + x)).tolist(),
        points=[(t, sign * t) for sign in (1, -1) for t in along],
        labels=[0] * 20 + [1] * 20,
        outlines=outlines,
    )


CROSS = {"plane 1": [[-1, -1], [1, 1]], "plane 2": [[-1, 1], [1, -1]]}
