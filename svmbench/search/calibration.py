"""Probabilities for a search's held-out rows, from their decision values alone."""

import numpy as np

from svmbench.estimators import platt


def cross_fitted(decisions: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    """Each half of the rows gets its probabilities from Platt's sigmoids, fitted on the other half.

    So no row's label enters its own sigmoid, and no SVM is fitted again. `codes` are the rows' classes, as
    columns of the result. Rows of one class say nothing of a sigmoid, and give None.
    """
    weighted = np.flatnonzero(weights)
    if len(np.unique(codes[weighted])) < 2:
        return None
    first = np.zeros(len(codes), bool)
    first[weighted[np.argsort(codes[weighted], kind="stable")[::2]]] = True
    counts = weights / weights[weighted].mean()
    columns = decisions.reshape(len(codes), -1)
    n_classes = max(columns.shape[1], 2)
    probabilities = np.empty((len(codes), n_classes))
    for half in (first, ~first):
        sigmoids = [
            platt.fit_sigmoid(values, codes[half] == code, counts[half])
            for code, values in enumerate(columns[half].T, start=n_classes - columns.shape[1])
        ]
        probabilities[~half] = platt.normalised(decisions[~half], np.array(sigmoids))
    return probabilities
