"""The papers' engines, LIBLINEAR and LIBSVM, on one binary problem at a time and always from a cold start."""

import ctypes
import re
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.errors import InputError, NotInstalledError
from svmbench.estimators.contract import Cell
from svmbench.estimators.training.kernel import KernelTrainer
from svmbench.estimators.training.weights import WeightTrainer
from svmbench.linalg.rows import Rows
from svmbench.solvers.budget import Budget
from svmbench.solvers.problem import Problem, Solution

LIBSVM_KERNELS = ("linear", "poly", "rbf", "sigmoid")  # in the order of their numbers
NEGLIGIBLE = 1e-140  # the square of a smaller entry is a denormal or nothing, which only slows LIBLINEAR

# The libraries' print callbacks, and the rand() that LIBLINEAR shuffles with, belong to the whole process.
_ONE_AT_A_TIME = threading.Lock()


class LiblinearTrainer(WeightTrainer):
    """Dual coordinate descent on stored features at the default tolerance: `-s 3`, or to regress `-s 13`."""

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        liblinear = bindings("liblinear.liblinear")
        library = liblinear.liblinear
        started = time.perf_counter()
        mapped = stored(self.rows.take(problem.rows))
        mapping_seconds = time.perf_counter() - started
        converted = liblinear.problem(problem.targets, mapped)
        del mapped
        self.conversion_seconds += time.perf_counter() - started - mapping_seconds
        solutions = []
        for cell in cells:
            flags = f"-s {13 if problem.is_two_sided else 3} {_penalties(problem, cell['C'])}"
            with _ONE_AT_A_TIME:
                options = liblinear.parameter(flags)  # this resets the print callback
                _reseed(library)
                trained, log = _train(library.train, library.set_print_string_function, converted, options)
            model = liblinear.toPyModel(trained)
            w = _sign(model) * np.ctypeslib.as_array(model.w, (model.nr_feature,))
            converged = "reaching max number" not in log
            solutions.append(Solution(w, None, converged, _iterations(log), "liblinear"))
        return solutions


@dataclass
class LibsvmTrainer(KernelTrainer):
    """C-SVC, ε-SVR or the one-class SVM at the default tolerance."""

    options: str = ""  # those of the kernel and the cache
    batched = False

    def solve(self, problem: Problem, cells: Sequence[Cell], budget: Budget) -> list[Solution]:
        svm = bindings("libsvm.svm")
        set_printer = svm.libsvm.svm_set_print_string_function
        started = time.perf_counter()
        converted = svm.svm_problem(problem.targets, sparse.csr_matrix(self.X[problem.rows]))
        self.conversion_seconds += time.perf_counter() - started
        kind = 2 if problem.total else 3 if problem.is_two_sided else 0
        solutions = []
        for cell in cells:
            flags = f"-s {kind} {self.options} {_penalties(problem, cell['C'])}"
            with _ONE_AT_A_TIME:
                options = svm.svm_parameter(flags)  # this resets the print callback
                trained, log = _train(svm.libsvm.svm_train, set_printer, converted, options)
            model = svm.toPyModel(trained)
            factor = cell["C"] * problem.high[0] if problem.total else _sign(model)
            support = np.array(model.sv_indices[: model.l], int) - 1
            beta = np.zeros(len(problem.rows))
            beta[support] = np.multiply(factor, model.sv_coef[0][: model.l])
            bias = -factor * model.rho[0]
            steps = _iterations(log)
            # LIBSVM warns of its cap on stderr alone, so the count has to tell.
            converged = steps < max(10**7, 100 * len(beta))
            solutions.append(Solution(None, None, converged, steps, "libsvm", bias, problem.rows, beta))
        return solutions


def bindings(module: str) -> Any:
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


def stored(rows: Rows) -> Any:
    mapped = sparse.csr_matrix(rows.stored())  # the bindings refuse a csr_array
    mapped.data[abs(mapped.data) < NEGLIGIBLE] = 0
    return mapped


def _sign(model: Any) -> int:
    """A classifier's positive side is that of its first label."""
    return model.label[0] if model.label else 1


def _penalties(problem: Problem, C: float) -> str:
    if problem.total:
        return f"-n {min(float(problem.total) / _same(problem.high) / len(problem.rows), 1.0)!r}"
    if problem.is_two_sided:
        return f"-c {float(C) * _same(problem.high)!r} -p {float(problem.tube)!r}"
    weights = (f"-w{sign} {_same(problem.weights[problem.targets == sign])!r}" for sign in (1, -1))
    return f"-c {float(C)!r} {' '.join(weights)}"


def _same(weights: np.ndarray) -> float:
    if np.ptp(weights):
        raise InputError("the official engines weigh whole classes, not single rows; use engine: native")
    return float(weights[0])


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
