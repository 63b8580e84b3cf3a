"""Probabilities for a search's held-out rows, from their decision values alone."""

import numpy as np

from svmbench.estimators import platt
from svmbench.search.truth import Answers, Truth


def calibrated(answers: Answers, truth: Truth) -> Answers:
    """The answers, with probabilities if they lack them.

    Each half of the rows gets its own from Platt's sigmoids, fitted on the other half. So no row's label
    enters its own sigmoid, and no SVM is fitted again. Rows of one class say nothing of a sigmoid.
    """
    if answers.probabilities is not None or answers.decisions is None:
        return answers
    decisions = np.asarray(answers.decisions)
    columns = decisions.reshape(len(decisions), -1)
    n_classes = max(columns.shape[1], 2)
    codes = truth.columns(n_classes)
    weighted = np.flatnonzero(truth.weights)
    if len(np.unique(codes[weighted])) < 2:
        return answers
    first = np.zeros(len(codes), bool)
    first[weighted[np.argsort(codes[weighted], kind="stable")[::2]]] = True
    counts = truth.weights / truth.weights[weighted].mean()
    probabilities = np.empty((len(codes), n_classes))
    for half in (first, ~first):
        sigmoids = [
            platt.fit_sigmoid(values, codes[half] == code, counts[half])
            for code, values in enumerate(columns[half].T, start=n_classes - columns.shape[1])
        ]
        probabilities[~half] = platt.normalised(decisions[~half], np.array(sigmoids))
    return answers._replace(probabilities=probabilities)
