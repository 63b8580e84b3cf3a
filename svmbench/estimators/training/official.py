"""The papers' engines, LIBLINEAR and LIBSVM, on one binary problem at a time and always from a cold start."""

import ctypes
import re
import sys
import threading
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.errors import InputError, NotInstalledError
from svmbench.estimators.contract import Cell
from svmbench.estimators.training.weights import WeightTrainer
from svmbench.linalg.rows import Rows
from svmbench.solvers.budget import Budget
from svmbench.solvers.problem import Problem, Solution

NEGLIGIBLE = 1e-140  # the square of a smaller entry is a denormal or nothing, which only slows LIBLINEAR

# The libraries' print callbacks, and the rand() that LIBLINEAR shuffles with, belong to the whole process.
_ONE_AT_A_TIME = threading.Lock()


class LiblinearTrainer(WeightTrainer):
    """`-s 3`, the hinge loss by dual coordinate descent, on stored features at the default tolerance."""

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        liblinear = _bindings("liblinear.liblinear")
        library = liblinear.liblinear
        started = time.perf_counter()
        mapped = _stored(self.rows.take(problem.rows))
        mapping_seconds = time.perf_counter() - started
        converted = liblinear.problem(problem.targets, mapped)
        del mapped
        self.conversion_seconds += time.perf_counter() - started - mapping_seconds
        solutions = []
        for cell in cells:
            flags = f"-s 3 -c {float(cell['C'])!r} {_class_weights(problem)}"
            with _ONE_AT_A_TIME:
                options = liblinear.parameter(flags)  # this resets the print callback
                _reseed(library)
                trained, log = _train(library.train, library.set_print_string_function, converted, options)
            model = liblinear.toPyModel(trained)
            w = model.label[0] * np.ctypeslib.as_array(model.w, (model.nr_feature,))
            solutions.append(
                Solution(w, None, "reaching max number" not in log, _iterations(log), "liblinear")
            )
        return solutions


class LibsvmSolver:
    """C-SVC at the default tolerance, with the interface of the native KernelPath."""

    KERNELS = ("linear", "poly", "rbf", "sigmoid")

    def __init__(self, X: Any, kernel: str, gamma: float, degree: int, coef0: float, cache_mb: float) -> None:
        self.X = X
        self.options = (
            f"-t {self.KERNELS.index(kernel)} -g {gamma!r} -d {degree} -r {float(coef0)!r} -m {cache_mb}"
        )

    def solve(self, problem: Problem, Cs: Sequence[float], budget: Budget) -> list[Solution]:
        svm = _bindings("libsvm.svm")
        started = time.perf_counter()
        converted = svm.svm_problem(problem.targets, sparse.csr_matrix(self.X[problem.rows]))
        self.conversion_seconds = time.perf_counter() - started
        solutions = []
        for C in Cs:
            flags = f"{self.options} -c {float(C)!r} {_class_weights(problem)}"
            with _ONE_AT_A_TIME:
                options = svm.svm_parameter(flags)  # this resets the print callback
                trained, log = _train(
                    svm.libsvm.svm_train, svm.libsvm.svm_set_print_string_function, converted, options
                )
            model = svm.toPyModel(trained)
            beta = np.zeros(len(problem.rows))
            support = np.ctypeslib.as_array(model.sv_indices, (model.l,)) - 1
            beta[support] = model.label[0] * np.ctypeslib.as_array(model.sv_coef[0], (model.l,))
            # LIBSVM warns of its cap on stderr alone, so the count has to tell.
            converged = _iterations(log) < max(10**7, 100 * len(beta))
            bias = -model.label[0] * model.rho[0]
            solutions.append(
                Solution(None, None, converged, _iterations(log), "libsvm", bias, problem.rows, beta)
            )
        return solutions


def _bindings(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise NotInstalledError(
            f"the official engine {package.upper()} is not installed. Run `pip install {package}-official` "
            "(on macOS, LIBSVM needs a compiler with OpenMP), or use the native engine"
        ) from None


def _reseed(library: Any) -> None:
    """Give rand() a fresh process's seed, in the C library that LIBLINEAR is linked to."""
    c_library = ctypes.cdll.ucrtbase if sys.platform == "win32" else library
    c_library.srand(1)


def _stored(rows: Rows) -> Any:
    mapped = sparse.csr_matrix(rows.stored())  # the bindings refuse a csr_array
    mapped.data[abs(mapped.data) < NEGLIGIBLE] = 0
    return mapped


def _class_weights(problem: Problem) -> str:
    options = []
    for sign in (1, -1):
        values = np.unique(problem.weights[problem.targets == sign])
        if len(values) > 1:
            raise InputError("the official engines weigh whole classes, not single rows; use engine: native")
        options.append(f"-w{sign} {float(values[0])!r}")
    return " ".join(options)


def _train(train: Callable, set_printer: Callable, problem: Any, options: Any) -> tuple[Any, str]:
    """The model, and what the library printed, which alone tells the iterations and a stop at the cap."""
    log: list[bytes] = []
    printer = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(log.append)
    set_printer(printer)
    try:
        return train(problem, options), b"".join(log).decode()
    finally:
        set_printer(type(printer)())


def _iterations(log: str) -> int:
    return int(re.findall(r"#iter = (\d+)", log)[0])
