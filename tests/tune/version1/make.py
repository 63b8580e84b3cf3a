"""Write the models that every later release must open, with their answers.

A new format version gets a folder of its own. Running this again after a release defeats the test.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

from svmbench import save_model
from svmbench.estimators.training import weights
from svmbench.methods import METHODS

HERE = Path(__file__).parent
MODELS = {
    "linear": ("rows.svm", "--multiclass", "ovr"),
    "poly2": ("rows.csv",),
    "gauss2": ("rows.svm",),
    "kernel": ("rows.csv",),
}


def svmbench(*arguments):
    subprocess.run([sys.executable, "-m", "svmbench", *arguments], cwd=HERE, check=True)


def every_family():
    y = np.arange(18) % 3
    X = np.random.default_rng(0).normal(0, 0.1, (18, 3)) + np.eye(3)[y]
    estimators = [method.build() for method in METHODS.values()]
    for estimator in estimators:
        if hasattr(estimator, "n_components"):
            estimator.n_components = 8
    estimators += [METHODS["lptsvm"].build(kernel="rbf"), METHODS["kernel"].build(engine="official")]
    estimators.append(METHODS["kernel"].build(kernel="laplacian * poly + 0.1 * sigmoid"))
    fitted = [estimator.fit(X, y) for estimator in estimators]
    weights.WIDEST_MODEL = 1  # as for very wide rows
    fitted.append(METHODS["gauss2"].build().fit(X, y))
    save_model([X, [[each, each.decision_function(X)] for each in fitted]], HERE / "estimators.model")


if __name__ == "__main__":
    every_family()
    table, pairs = ["width,height,colour,label"], []
    for i, (a, b) in enumerate(np.random.default_rng(0).normal(size=(45, 2)).round(2)):
        table.append(f"{a + i % 2:.2f},{b if i % 7 else ''},{'rgb'[i % 3]},{['no', 'yes'][i % 2]}")
        pairs.append(f"{i % 3} 1:{a + i % 3:.2f} {2 + i % 2}:{b}")
    (HERE / "rows.csv").write_text("\n".join(table) + "\n")
    (HERE / "rows.svm").write_text("\n".join(pairs) + "\n")
    for method, (rows, *options) in MODELS.items():
        model, answers = f"{method}.model", f"{method}-on-{rows}.csv"
        svmbench("tune", rows, "--methods", method, "--probability", *options, "-o", model)
        svmbench("predict", model, rows, "--decisions", "--probabilities", "-o", answers)
