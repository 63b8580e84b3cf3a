"""The Newton system (I + σ Σ_F vᵢ xᵢxᵢᵀ) d = g, solved in whichever space is cheapest.

F holds the free rows of newton.py, v their weights, g the gradient and d the direction. The matrix has a
row for each feature. Woodbury's identity gives one as large as F, and conjugate gradients need neither.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from svmbench.linalg.gram import gram_cost
from svmbench.linalg.jit import jit
from svmbench.linalg.rows import BLAS_GAIN, DENSE_ABOVE, PARTIAL_SUM, Rows, to_dense
from svmbench.linalg.threads import even_slices, in_slices, in_threads
from svmbench.solvers.linear.row_factor import RowFactor, factor_cost

LARGEST_FACTOR = 6000  # rows of a matrix that is stored and factored, which takes 290 MB
LARGEST_SCATTER = 3000  # the same for columns, where a second copy is kept and updated
SHARES = 32  # into which that matrix is cut, for threads to add to
SCATTERED_AT_ONCE = 8192  # rows, which are written out for it
# These were set by timing the grids of docs/performance.md.
SMALL_FACTOR = 300  # rows, up to which factoring afresh is quicker than updating
STEP_OVERHEAD = 10_000  # of one round trip through Python, in multiplications
CG_ACCURACY = 0.2  # the share of the gradient that a direction may leave unsolved
CG_STEPS = 200
JACOBI = 0.05  # the diagonal's weight in the preconditioner; at 1 it would scatter the many eigenvalues of 1

ILL_CONDITIONED = 1e12  # a condition number that leaves a direction four digits


class Curvature:
    def __init__(self, rows: Rows, weights: np.ndarray) -> None:
        self.rows = rows
        self.weights = weights
        self.work = 0.0
        self.largest = float((weights * rows.squared_norms()).max())
        # Σ_F vᵢ xᵢxᵢᵀ depends on neither σ nor C, so it is kept and only the rows that change are applied.
        self.scatter = np.zeros((0, 0))
        self.in_scatter = np.zeros(rows.shape[0], dtype=bool)
        self.columns_in_use = rows.shape[1]
        self.factor: RowFactor | None = None
        self.gradient_steps = 10.0  # what conjugate gradients are expected to need

    def solve(self, free: np.ndarray, sigma: float, gradient: np.ndarray) -> np.ndarray:
        count = len(free)
        total, width = self.rows.shape
        if count == 0:
            return gradient.copy()
        row_cost = self.rows.cost / total
        by_rows = factor_cost(count) + count**2 * gram_cost(self.rows) if count <= LARGEST_FACTOR else np.inf
        if self.factor and count > SMALL_FACTOR and (by_update := self.factor.cost(free, sigma)) < by_rows:
            by_rows = by_update
        else:
            self.factor = None
            by_rows /= 2 if count > SMALL_FACTOR else 1  # the next steps will share the price
        by_columns = np.inf
        if width <= LARGEST_SCATTER:
            changes = min(count, count + self.in_scatter.sum() - 2 * self.in_scatter[free].sum())
            by_columns = factor_cost(self.columns_in_use) + changes * self._scatter_cost()
            if sigma * self.largest > ILL_CONDITIONED:  # only this space is blind to the columns' units
                self.work += by_columns
                by_columns = 0.0
        direct = min(by_rows, by_columns)
        one_step = 2 * count * row_cost + 4 * width + STEP_OVERHEAD
        direction = None
        # An exact direction saves Newton steps, so it is worth a higher price.
        if direct < 1.5 * self.gradient_steps * one_step:
            self.work += direct
            solver = self._in_row_space if by_rows < by_columns else self._in_column_space
            direction = solver(free, sigma, gradient)
        if direction is None:
            direction, steps = conjugate_gradients(self.rows.take(free), sigma * self.weights[free], gradient)
            self.gradient_steps = steps if steps < CG_STEPS else 3 * steps
            self.work += steps * one_step
        return direction

    def _in_row_space(self, free: np.ndarray, sigma: float, gradient: np.ndarray) -> np.ndarray | None:
        try:
            self.factor = self.factor or RowFactor(self.rows, self.weights, sigma, free)
            return gradient - self.factor.solve(free, gradient)
        except np.linalg.LinAlgError:
            self.factor = None
            return None

    def _in_column_space(self, free: np.ndarray, sigma: float, gradient: np.ndarray) -> np.ndarray | None:
        wanted = np.zeros_like(self.in_scatter)
        wanted[free] = True
        changed = np.flatnonzero(wanted != self.in_scatter)
        if len(changed) >= len(free):
            self.scatter = np.zeros((len(gradient), len(gradient)))
            changed = free
        self.in_scatter = wanted
        self._add_to_scatter(changed, np.where(wanted[changed], 1, -1) * self.weights[changed])
        used, matrix = _shifted_block(self.scatter, sigma)
        self.columns_in_use = len(used)
        direction = gradient.copy()
        if len(used):
            solved = _solve_definite(matrix, gradient[used])
            if solved is None:
                self.in_scatter[:] = False  # rounding has built up
                return None
            direction[used] = solved
        return direction

    def _add_to_scatter(self, index: np.ndarray, weights: np.ndarray) -> None:
        """The parts depend on the rows alone, so the sum is the same for any number of threads."""

        def add(part: slice) -> np.ndarray:
            total = self.scatter if part.start == 0 else np.zeros_like(self.scatter)
            for start in range(part.start, part.stop, SCATTERED_AT_ONCE):
                some = slice(start, min(start + SCATTERED_AT_ONCE, part.stop))
                _add_scatter(self.rows.take(index[some]).stored(), weights[some], total)
            return total

        cost = len(index) * self._scatter_cost()
        parts = min(cost / max(PARTIAL_SUM, 20 * self.scatter.size), 16)
        for total in in_threads(add, even_slices(len(index), parts), cost, parts)[1:]:
            self.scatter += total

    def _scatter_cost(self) -> float:
        """Of one row."""
        n_rows, width = self.rows.shape
        return min((self.rows.cost / n_rows) ** 2, width**2 / BLAS_GAIN) / 2


def _add_scatter(X: Any, weights: np.ndarray, upper: np.ndarray) -> None:
    if sparse.issparse(X) and X.nnz < DENSE_ABOVE * X.shape[0] * X.shape[1]:
        add = partial(_add_outer_products, X.indptr, X.indices, X.data, weights, upper)
        in_slices(add, SHARES, X.nnz**2 / X.shape[0] / 2)
        return
    X = to_dense(X) * np.sqrt(abs(weights))[:, None]
    entering = X[weights > 0]
    leaving = X[weights < 0]
    upper += entering.T @ entering
    upper -= leaving.T @ leaving


def conjugate_gradients(rows: Rows, weights: np.ndarray, gradient: np.ndarray) -> tuple[np.ndarray, int]:
    inverse = 1 / (1 + JACOBI * rows.squared().combine(weights))
    direction = np.zeros_like(gradient)
    residual = gradient.copy()
    search = inverse * gradient
    size = residual @ search
    enough = CG_ACCURACY**2 * size
    scatter_times = rows.scatter_times(weights)
    for steps in range(1, CG_STEPS + 1):  # noqa: B007
        size = _advance(scatter_times(search), inverse, size, direction, residual, search)
        if size <= enough:
            break
    return direction, steps


@jit
def _advance(
    image: np.ndarray,
    inverse: np.ndarray,
    size: float,
    direction: np.ndarray,
    residual: np.ndarray,
    search: np.ndarray,
) -> float:
    bend = new_size = 0.0
    for j in range(len(image)):
        bend += search[j] * (image[j] + search[j])
    length = size / bend if bend > 0 else 0.0
    for j in range(len(image)):
        direction[j] += length * search[j]
        residual[j] -= length * (image[j] + search[j])
        new_size += inverse[j] * residual[j] ** 2
    for j in range(len(image)):
        search[j] = inverse[j] * residual[j] + new_size / size * search[j]
    return new_size


def _solve_definite(matrix: np.ndarray, right: np.ndarray) -> np.ndarray | None:
    """Cholesky on the upper triangle. None if rounding has made the matrix indefinite."""
    _, solution, failed = lapack.dposv(matrix.T, right, lower=True, overwrite_a=True)
    return None if failed else solution


@jit
def _add_outer_products(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    upper: np.ndarray,
    shares: slice,
) -> None:
    """Add to some of the matrix's rows, which are dealt in turn into `SHARES`."""
    for i in range(len(weights)):
        end = np.uint64(starts[i + 1])
        for a in range(np.uint64(starts[i]), end):
            if shares.start <= columns[a] % SHARES < shares.stop:
                line = upper[columns[a]]
                factor = weights[i] * values[a]
                for b in range(a, end):
                    line[np.uint32(columns[b])] += factor * values[b]


@jit
def _shifted_block(scatter: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """The columns that matter beside the identity, and the upper triangle of I + σ·scatter on them."""
    used = np.flatnonzero(sigma * np.diag(scatter) > 1e-4 / len(scatter))
    block = np.empty((len(used), len(used)))
    for a in range(len(used)):
        line = scatter[used[a]]
        for b in range(a, len(used)):
            block[a, b] = sigma * line[np.uint64(used[b])]
        block[a, a] += 1
    return used, block
