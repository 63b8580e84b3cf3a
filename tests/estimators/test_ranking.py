"""With a rare class the best model is nearly constant, and the order of its decisions must not be noise."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from svmbench import GaussSVM, KernelSVM, LinearSVM, NystroemSVM, Poly2SVM, WestonWatkinsSVM

random = np.random.default_rng(0)
Y = random.random(4000) < 0.03
X = random.normal(size=(len(Y), 5)) + np.outer(Y, [1, 1, 0, 0, 0])
TRAIN, HELD = np.arange(1500), np.arange(1500, 4000)


def area(model, shift=0.0):
    return roc_auc_score(Y[HELD], clone(model).fit(X[TRAIN] + shift, Y[TRAIN]).decision_function(X[HELD]))


@pytest.mark.parametrize(
    "model",
    [KernelSVM(gamma=0.02), GaussSVM(gamma=0.01), NystroemSVM(gamma=0.02, n_components=100), LinearSVM()],
    ids=repr,
)
def test_neither_rounding_nor_a_warm_start_moves_the_area(model):
    ((_, swept),) = model.sweep(X, Y, [(TRAIN, HELD)], [{"C": 0.1}, {"C": 1}], capped=True)
    areas = [area(model, shift) for shift in (0, 1e-12, 1e-10)] + [roc_auc_score(Y[HELD], swept.decisions)]
    assert np.ptp(areas) < 0.02


def test_the_order_is_that_of_libsvm_at_a_far_tighter_tolerance():
    assert area(KernelSVM(gamma=0.02)) == pytest.approx(area(SVC(gamma=0.02, tol=1e-7)), abs=0.01)


@pytest.mark.parametrize(
    "model", [LinearSVM(), Poly2SVM(), KernelSVM(kernel="linear"), WestonWatkinsSVM()], ids=repr
)
def test_where_the_optimum_is_constant_so_is_the_model(model):
    y = np.arange(len(Y)) % 30 == 0  # no feature says anything of these labels
    fitted = clone(model).fit(X, y)
    assert fitted.converged_
    assert np.unique(fitted.decision_function(X)) == pytest.approx([-1])
