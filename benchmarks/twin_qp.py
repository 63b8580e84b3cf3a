"""Linear TSVM's 7 × 7 grid on one fold of pima: our sweep against a general QP solver on each cell's duals.

    python benchmarks/twin_qp.py [--offline]

The QP solvers get our tolerance, and only the time that they report themselves is counted.
"""

import sys
from itertools import product
from time import perf_counter

import cvxpy as cp
import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

from svmbench import TSVM
from svmbench.data.sources import Catalogued, load

TOLERANCE = TSVM().tol
SOLVERS = {
    "CLARABEL": {"tol_gap_rel": TOLERANCE, "max_threads": 1},
    "OSQP": {"eps_abs": TOLERANCE, "eps_rel": TOLERANCE, "polishing": False},
}
CELLS = [{"C1": C1, "C2": C2} for C1, C2 in product(10.0 ** np.arange(-3, 4), repeat=2)]


def distances(A, B, C, X, solver):
    """From each row of X to the plane near A, by the dual of Jayadeva et al., and the solver's seconds."""
    H, G = (np.c_[rows, np.ones(len(rows))] for rows in (A, B))
    solved = np.linalg.solve(H.T @ H, G.T)
    Q, alpha = G @ solved, cp.Variable(len(B))
    objective = cp.quad_form(alpha, cp.psd_wrap((Q + Q.T) / 2)) / 2 - cp.sum(alpha)
    dual = cp.Problem(cp.Minimize(objective), [alpha >= 0, alpha <= C])
    dual.solve(solver, **SOLVERS[solver])
    *w, b = -solved @ alpha.value
    return abs(X @ w + b), dual.solver_stats.solve_time


def main():
    pima = load(Catalogued(name="pima"), offline="--offline" in sys.argv).train
    train, held = next(StratifiedKFold(5, shuffle=True, random_state=0).split(pima.X, pima.y))
    X, y = np.asarray(pima.X, float), pima.y
    X = MinMaxScaler().fit(X[train]).transform(X)

    times = []
    for _ in range(6):  # the first compiles
        start = perf_counter()
        (answers,) = TSVM().sweep(X, y, [(train, held)], CELLS)
        times.append(perf_counter() - start)
    ours, predictions = np.median(times[1:]), np.array([answer.predictions for answer in answers])
    print(f"svmbench  {ours:.4f} s, largest gap {max(answer.gap for answer in answers):.1e}")

    A, B = X[train][y[train] == 1], X[train][y[train] == 0]
    for solver in SOLVERS:
        seconds, theirs = 0.0, []
        for cell in CELLS:
            first, one = distances(A, B, cell["C1"], X[held], solver)
            second, other = distances(B, A, cell["C2"], X[held], solver)
            seconds += one + other
            theirs.append(first < second)
        agreement = np.mean(predictions == theirs)
        print(
            f"{solver:9} {seconds:.2f} s, {seconds / ours:.0f} times ours; {agreement:.1%} of answers agree"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
