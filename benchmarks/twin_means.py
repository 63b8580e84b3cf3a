"""Linear TSVM's best-of-grid accuracy in the `lptsvm` study, by svmbench and by cvxpy on the same folds.

    python benchmarks/twin_means.py [--offline]

cvxpy solves each plane's primal problem: within the class's principal directions for `pca`, as the study
does, and with a ridge of 1e-8 of the scatter's trace for `ridge`.
"""

import sys
from itertools import product
from pathlib import Path

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmbench import TSVM, SweepSearchCV
from svmbench.config.load import load_experiment
from svmbench.experiment.progress import Progress
from svmbench.experiment.study import Study
from svmbench.search.preprocessing import Preprocessor

CONFIG = Path(__file__).parents[1] / "configs" / "lptsvm.yaml"
RULES = ("pca", "ridge")


def distances(A, B, probes, Cs, singular):
    """From each probe to the plane that is near A and far from B, for each C."""
    mean = A.mean(axis=0)
    values, vectors = np.linalg.eigh((A - mean).T @ (A - mean))
    if singular == "ridge":
        values += 1e-8 * values.sum()
    kept = values > (1e-8 * values[-1] if singular == "pca" else 0)
    basis = vectors[:, kept] / np.sqrt(values[kept])  # in which ‖Aw + b‖² is ‖w‖² + |A| b²
    B, probes = ((rows - mean) @ basis for rows in (B, probes))
    w = cp.Variable(basis.shape[1])
    b = cp.Variable()
    C = cp.Parameter(nonneg=True)
    loss = cp.sum(cp.pos(1 + B @ w + b))
    primal = cp.Problem(cp.Minimize((cp.sum_squares(w) + len(A) * b**2) / 2 + C * loss))
    for C.value in Cs:
        primal.solve(cp.CLARABEL, warm_start=False)  # the scaling that suits one C fails at another
        yield abs(probes @ w.value + b.value)


def by_cvxpy(X, y, folds, Cs, singular):
    scores = []
    for train, held in folds:
        rows = Preprocessor.fit(X[train], "minmax").transform(X)
        A, B = (rows[train][y[train] == label] for label in (1, 0))
        planes = distances(A, B, rows[held], Cs, singular), distances(B, A, rows[held], Cs, singular)
        scores.append([np.mean((first < second) == y[held]) for first, second in product(*planes)])
    return 100 * np.mean(scores, axis=0).max()


def by_svmbench(X, y, folds, Cs, singular):
    search = SweepSearchCV(TSVM(singular=singular), {"C1": Cs, "C2": Cs}, cv=folds, scale="minmax")
    return 100 * search.fit(X, y).best_score_


def main():
    experiment = load_experiment(CONFIG)
    chosen = [(row.dataset, row.method) for row in experiment.rows if row.method == "tsvm"]
    study = Study(experiment, chosen, "--offline" in sys.argv, Progress())
    columns = list(product(RULES, (by_svmbench, by_cvxpy)))
    print(" " * 12, *(f"{rule} {solve.__name__[3:]}".rjust(15) for rule, solve in columns))
    table = []
    for (name, _), plan in study.plans.items():
        material = plan.partition.material
        X = material.train.X
        X = X.toarray() if sparse.issparse(X) else np.asarray(X, float)
        step = plan.partition.design.folds
        repeats = [material.outer[at : at + step] for at in range(0, len(material.outer), step)]
        Cs = plan.row.grid["C1"]
        line = [
            np.mean([solve(X, material.train.y, r, Cs, rule) for r in repeats]) for rule, solve in columns
        ]
        print(f"{name:12}", *(f"{score:15.2f}" for score in line), flush=True)
        table.append(line)
    print(f"{'mean':12}", *(f"{score:15.2f}" for score in np.mean(table, axis=0)))


if __name__ == "__main__":
    main()
