"""Weston and Watkins's joint problem (ESANN 1999), as the rows of a binary hinge problem.

    minimise ½ Σₖ ‖wₖ‖² + C Σᵢ Σ_{k ≠ yᵢ} max(0, 1 − (w_yᵢ − wₖ)·xᵢ)

With the wₖ end to end, each pair of a row and a wrong class is one positive row: xᵢ in its class's place,
and −xᵢ in the wrong one's.
"""

import numpy as np

from svmbench.linalg.jit import jit
from svmbench.linalg.one_row import SparseArrays
from svmbench.linalg.rows import Rows, SparseRows, sparse_rows


class Contrasts(SparseRows):
    """classes − 1 rows for each input row, in the order of the inputs."""

    def __init__(self, inputs: Rows, labels: np.ndarray, classes: int) -> None:
        count, width = inputs.shape
        stored = sparse_rows(inputs.stored()).arrays
        starts = np.r_[0, np.cumsum(np.repeat(2 * np.diff(stored.starts), classes - 1))]
        arrays = SparseArrays(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1]))
        _write_out(stored, labels, classes, width, arrays)
        super().__init__((count * (classes - 1), classes * width), arrays)
        self.inputs = inputs
        self.labels = labels
        self.classes = classes

    def dot(self, w: np.ndarray) -> np.ndarray:
        """Each class's score is computed once, and not once for each pair."""
        return _leads(self.inputs.dot_each(w.reshape(self.classes, -1)), self.labels)


@jit
def _leads(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    leads = np.empty((len(scores), scores.shape[1] - 1))
    for i, own in enumerate(labels):
        for k in range(leads.shape[1]):
            leads[i, k] = scores[i, own] - scores[i, k + (k >= own)]
    return leads.ravel()


@jit
def _write_out(inputs: SparseArrays, labels: np.ndarray, classes: int, width: int, out: SparseArrays) -> None:
    to = 0
    for i, own in enumerate(labels):
        for k in range(classes - 1):
            wrong = k + (k >= own)
            for place in (min(own, wrong), max(own, wrong)):
                for at in range(inputs.starts[i], inputs.starts[i + 1]):
                    out.columns[to] = place * width + inputs.columns[at]
                    out.values[to] = inputs.values[at] if place == own else -inputs.values[at]
                    to += 1
