"""A hard regression with a free bias, solved by Newton steps on a factor of its kernel matrix.

With K = LLᵀ, the rows of L pose the same problem to the linear solver. Where there is little noise and C is
large, nearly every row is free and K is nearly singular, so SMO would zigzag for seconds.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from svmbench.linalg.kernels import Kernel
from svmbench.linalg.rows import DenseRows, Rows
from svmbench.linalg.whitening import Factor
from svmbench.solvers.budget import Budget
from svmbench.solvers.linear.path import LinearPath
from svmbench.solvers.problem import Problem

LARGEST = 3000  # rows, whose matrix takes 72 MB, and a few such are held
WORK = 0.2  # times the cube of the rows: about the kernel entries that SMO reads in the time of one solve


class Factored:
    """`problem.rows` are numbers among `rows`, in any order."""

    def __init__(self, kernel: Kernel, rows: Rows, problem: Problem) -> None:
        self.kernel = kernel
        self.rows = rows
        self.problem = problem
        # The work that SMO may spend on one C before this takes over.
        self.patience = WORK * len(problem.rows) ** 3 if len(problem.rows) <= LARGEST else np.inf

    def beta(self, C: float, tolerance: float) -> np.ndarray:
        """A feasible β on all the rows, near the optimum. C must not fall between calls."""
        problem = self.problem
        self.patience = 0.0  # a larger C is harder still
        near = self._path.solve([C], Budget(tolerance / 2))[0].beta
        beta = np.zeros(self.rows.shape[0])
        beta[problem.rows] = np.clip(near, C * problem.low, C * problem.high)
        above = np.maximum(beta, 0)
        below = np.maximum(-beta, 0)
        both = min(above.sum(), below.sum())
        return above * (both / above.sum()) - below * (both / below.sum()) if both else 0 * beta  # Σβ = 0

    @cached_property
    def _path(self) -> LinearPath:
        X = self.rows.take(self.problem.rows).stored()
        K = self.kernel.matrix(X, X)
        size = np.sqrt(abs(K.diagonal()).mean())
        features = np.column_stack([Factor.of(K.copy()).whiten(K), np.full(len(K), size)])
        return LinearPath(DenseRows(features), replace(self.problem, rows=np.arange(len(K))), free_bias=True)
