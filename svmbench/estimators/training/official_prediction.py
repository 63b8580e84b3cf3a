"""Fitted machines, handed back to LIBLINEAR or LIBSVM so that the library's own prediction can be timed.

The bindings call the library once a row from Python, which costs more than a short prediction does. Here a
compiled loop makes those calls. Each function returns the decision values and the seconds that they took.
"""

import ctypes
import time
from typing import Any

import numba
import numpy as np
from scipy import sparse

from svmbench.estimators.multiclass import by_other_class
from svmbench.estimators.training.official import bindings, stored

# Both libraries' function takes a model, a row, and room for its decision values.
PREDICT = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_size_t)


def by_liblinear(machines: Any, X: Any) -> tuple[np.ndarray, float]:
    """`machines` is a WeightModel. As in training, the time includes storing φ."""
    liblinear = bindings("liblinear.liblinear")
    started = time.perf_counter()
    mapped = stored(machines.features.rows(X))
    mapping_seconds = time.perf_counter() - started
    rows = liblinear.problem(np.zeros(X.shape[0]), mapped)
    weights = np.array(machines.weights.T, order="C")
    # Two classes have one column of weights, unless the solver is Crammer and Singer's. That has any number.
    model = liblinear.model()
    model.param = liblinear.parameter("-s 4")
    model.nr_feature, model.nr_class = weights.shape
    model.w = np.ctypeslib.as_ctypes(weights.ravel())
    model.label = (ctypes.c_int * model.nr_class)()
    model.bias = -1
    values, seconds = _predict(liblinear.liblinear.predict_values, model, rows, model.nr_class)
    return values, seconds + mapping_seconds


def by_libsvm(machines: Any, options: str, X: Any, in_pairs: bool) -> tuple[np.ndarray, float]:
    """`machines` is a KernelModel. Machines `in_pairs` of classes share kernel values, as LIBSVM's own do."""
    svm = bindings("libsvm.svm")
    rows = svm.svm_problem(np.zeros(X.shape[0]), sparse.csr_matrix(X))
    beta = sparse.coo_array(machines.coefficients)
    if in_pairs:
        return _by_pairs(machines.support, beta, machines.biases, options, rows)
    parts = []
    for k, bias in enumerate(machines.biases):
        own = beta.col == k
        column = sparse.coo_array(beta.data[own, None])
        parts.append(_by_pairs(machines.support[beta.row[own]], column, np.array([bias]), options, rows))
    return np.hstack([values for values, _ in parts]), sum(seconds for _, seconds in parts)


def _by_pairs(
    support: Any, beta: Any, biases: np.ndarray, options: str, rows: Any
) -> tuple[np.ndarray, float]:
    """LIBSVM lists the support vectors by class, each with a coefficient for every other class."""
    if not beta.nnz:
        return np.tile(biases, (rows.l, 1)), 0.0
    svm = bindings("libsvm.svm")
    classes, coefficients = by_other_class(beta)
    n_classes = len(coefficients) + 1
    order = np.argsort(classes)
    vectors = svm.svm_problem(np.zeros(len(order)), sparse.csr_matrix(support[order]))
    lines = [np.ctypeslib.as_ctypes(line[order]) for line in coefficients]
    model = svm.svm_model()
    model.param = svm.svm_parameter(options)
    model.nr_class = n_classes
    model.l = len(order)
    model.SV = vectors.x
    model.sv_coef = (ctypes.POINTER(ctypes.c_double) * len(lines))(*lines)
    model.rho = np.ctypeslib.as_ctypes(-biases)
    model.label = (ctypes.c_int * n_classes)()
    model.nSV = (ctypes.c_int * n_classes)(*np.bincount(classes))
    return _predict(svm.libsvm.svm_predict_values, model, rows, len(biases))


def _predict(function: Any, model: Any, rows: Any, n_machines: int) -> tuple[np.ndarray, float]:
    addresses = np.ctypeslib.as_array(ctypes.cast(rows.x, ctypes.POINTER(ctypes.c_size_t)), (rows.l,))
    values = np.empty((rows.l, n_machines))
    call = ctypes.cast(function, PREDICT)
    _call_on_each(call, ctypes.addressof(model), addresses[:0], values)  # compiles the loop
    started = time.perf_counter()
    _call_on_each(call, ctypes.addressof(model), addresses, values)
    return values, time.perf_counter() - started


@numba.njit  # code that is given a function cannot be cached on disk
def _call_on_each(predict: Any, model: int, rows: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(rows)):
        predict(model, rows[i], values[i].ctypes.data)
