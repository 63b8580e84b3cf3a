"""A variant of the twin SVM, as a researcher might write one. robustness.yaml runs it."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from svmbench import TSVM


class TrustingTSVM(TSVM):
    """A row whose neighbours carry other labels may be mislabelled, so it counts for less.

    Its weight is the share of its `neighbors` nearest rows, itself included, that have its label, raised to
    `power`. A power of 0 gives TSVM.
    """

    def __init__(self, C1=1.0, C2=1.0, power=2, neighbors=10):
        super().__init__(C1=C1, C2=C2)
        self.power = power
        self.neighbors = neighbors

    def trust(self, X, y):
        others = NearestNeighbors(n_neighbors=min(self.neighbors, len(y)) - 1).fit(X)
        agree = y[others.kneighbors(return_distance=False)] == y[:, None]
        return ((1 + agree.sum(axis=1)) / (1 + agree.shape[1])) ** self.power

    def fit(self, X, y, sample_weight=None):
        given = 1 if sample_weight is None else sample_weight
        return super().fit(X, y, given * self.trust(X, np.asarray(y)))

    def sweep(self, X, y, splits, cells, sample_weight=None, capped=False, ranked=True):
        """Optional: it keeps TSVM's fast search along C1 and C2, which overriding `fit` gives up."""
        for train, held_out in splits:
            weights = np.ones(len(y)) if sample_weight is None else np.array(sample_weight, dtype=float)
            weights[train] *= self.trust(X[train], y[train])
            yield from super().sweep(X, y, [(train, held_out)], cells, weights, capped, ranked)
