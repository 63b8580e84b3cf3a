"""Kernels, each as a way to fill a block of its matrix."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmbench.linalg.jit import jit
from svmbench.linalg.mapped_rows import apply_series
from svmbench.linalg.products import DOUBLE_UP_TO, Products, exact_gaussians, gaussians
from svmbench.linalg.rows import BLAS_GAIN, DenseRows, Rows, as_rows, rows_like

Fill = Callable[[Rows, np.ndarray], None]  # writes k(X, Z) to `out`; X is dense or sparse as Z is

SINGLE_UP_TO = 300  # the size of a Gaussian's exponent terms at which float32 loses too much to cancellation


class Kernel(ABC):
    @abstractmethod
    def against(self, Z: Rows, dtype: Any) -> Fill: ...

    def cost(self, Z: Rows) -> float:
        """Of one entry, in sparse multiplications, if it is known."""
        return np.inf

    def rounding(self, Z: Rows) -> float:
        """A bound on the usual float32 error of an entry."""
        return np.inf

    @property
    def reach(self) -> float:
        """The distance beyond which the kernel is lost in float32 rounding."""
        return np.inf

    def sizes(self, Z: Rows) -> np.ndarray:
        """For each row, an s such that k(x, z) is rounded as a number of size s(x) s(z) is."""
        return np.ones(Z.shape[0])

    @property
    def slope(self) -> float | None:
        """c, if the kernel is c x·z plus a function of x − z. With a free bias, no origin is then special."""
        return None

    def matrix(self, X: Any, Z: Any) -> np.ndarray:
        """k(X, Z) in float64, for arrays or CSR arrays."""
        columns = as_rows(Z)
        out = np.empty((X.shape[0], Z.shape[0]))
        fill = self.against(columns, float)
        rows = rows_like(columns, X)
        for batch in batches(*out.shape):
            fill(rows.take(batch), out[batch[0] : batch[-1] + 1])
        return out

    def sums(
        self, X: Rows, Z: Rows, coefficients: Any, dtype: Any = float, fill: Fill | None = None
    ) -> np.ndarray:
        """k(X, Z) @ coefficients, a few rows at a time. `fill` is `against(Z, dtype)`, if that is at hand."""
        totals = np.zeros((X.shape[0], coefficients.shape[1]))
        if Z.shape[0] and X.shape[0]:
            fill = fill or self.against(Z, dtype)
            parts = batches(X.shape[0], Z.shape[0])
            block = np.empty((len(parts[0]), Z.shape[0]), dtype)
            for batch in parts:
                entries = block[: len(batch)]
                fill(X.take(batch), entries)
                totals[batch] = entries @ coefficients
        return totals


def batches(rows: int, columns: int) -> list[np.ndarray]:
    """Rows in batches of about a million entries, and high enough for BLAS."""
    height = max(64, 2**20 // max(columns, 1))
    return [np.arange(start, min(start + height, rows)) for start in range(0, rows, height)]


@dataclass(frozen=True)
class Gaussian(Kernel):
    """exp(−γ‖x − z‖²)"""

    gamma: float
    slope = 0.0

    def against(self, Z: Rows, dtype: Any) -> Fill:
        # Distances do not depend on the origin, and ‖x‖² + ‖z‖² − 2x·z cancels least about the mean.
        # Dense rows are moved there. Sparse rows stay, and Z alone is moved, inside the product.
        dense = isinstance(Z, DenseRows)
        norms = _squared_radii(Z.arrays) if dense else Z.squared_norms()
        magnitude = self.gamma * norms.max()
        single = np.dtype(dtype) != float and (magnitude <= SINGLE_UP_TO or self.magnitude(Z) <= SINGLE_UP_TO)
        products = Products(Z, dtype if single else float, centred=True)
        centre = 0 * products.centre if dense else products.centre
        by_column = (-self.gamma * (norms - centre @ centre)).astype(products.dtype)

        def fill(X: Rows, out: np.ndarray, known: np.ndarray | None = None) -> None:
            """The columns of the mask `known` may be left unwritten."""
            near = DenseRows(X.arrays - products.centre) if dense else X
            by_row = -self.gamma * (near.squared_norms() - 2 * near.dot(centre) + centre @ centre)
            if out.dtype == products.dtype and magnitude <= DOUBLE_UP_TO:
                products(near, out, (2 * self.gamma, by_row, by_column), known)
            else:
                exact_gaussians(products(near), self.gamma, by_row, by_column, X, Z, magnitude, out)

        return fill

    def cost(self, Z: Rows) -> float:
        return 0.7 + Z.cost / Z.shape[0] / BLAS_GAIN

    def magnitude(self, Z: Rows) -> float:
        """Of the exponent's terms, which cancel."""
        if isinstance(Z, DenseRows):
            return self.gamma * _squared_radii(Z.arrays).max()
        norms = Z.squared_norms()
        mean = Z.combine(np.full(Z.shape[0], 1 / Z.shape[0]))
        if self.gamma * norms.max() > DOUBLE_UP_TO:
            return self.gamma * norms.max()
        return self.gamma * np.sqrt(norms.max() * abs(norms - 2 * Z.dot(mean) + mean @ mean).max())

    def rounding(self, Z: Rows) -> float:
        return 1e-7 * (2 + min(self.magnitude(Z), SINGLE_UP_TO))

    @property
    def reach(self) -> float:
        return float(np.sqrt(16 / self.gamma))


def _squared_radii(Z: np.ndarray) -> np.ndarray:
    """Each row's ‖z − mean‖², without a copy of them all."""
    mean = Z.mean(axis=0)
    return np.concatenate([DenseRows(Z[part] - mean).squared_norms() for part in batches(*Z.shape)])


@dataclass(frozen=True)
class Series(Kernel):
    """Σₖ cₖ (x·z)ᵏ: the linear and polynomial kernels, and those of the explicit maps."""

    coefficients: tuple[float, ...]

    def against(self, Z: Rows, dtype: Any) -> Fill:
        products = Products(Z, dtype)
        series = np.array(self.coefficients, dtype=float)
        return lambda X, out: apply_series(products(X, out), series, out)

    def sizes(self, Z: Rows) -> np.ndarray:
        return np.sqrt(np.polynomial.polynomial.polyval(Z.squared_norms(), np.abs(self.coefficients)))

    @property
    def slope(self) -> float | None:
        return None if len(self.coefficients) > 2 else sum(self.coefficients[1:])


@dataclass(frozen=True)
class Sigmoid(Kernel):
    """tanh(γ x·z + coef0), which is not positive semidefinite."""

    gamma: float
    coef0: float

    def against(self, Z: Rows, dtype: Any) -> Fill:
        products = Products(Z, dtype)
        return lambda X, out: np.copyto(out, np.tanh(self.gamma * products(X, out) + self.coef0))


@dataclass(frozen=True)
class Laplacian(Kernel):
    """exp(−γ‖x − z‖₁)"""

    gamma: float
    slope = 0.0

    def against(self, Z: Rows, dtype: Any) -> Fill:
        from sklearn.metrics.pairwise import manhattan_distances  # slow to import

        columns = Z.stored()

        def fill(X: Rows, out: np.ndarray) -> None:
            distances = manhattan_distances(X.stored(), columns)
            gaussians(distances, -self.gamma, np.zeros(X.shape[0]), np.zeros(Z.shape[0]), out)

        return fill


@dataclass(frozen=True)
class Function(Kernel):
    """A user's function of two dense arrays of rows, which returns their kernel matrix."""

    function: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def against(self, Z: Rows, dtype: Any) -> Fill:
        columns = Z.dense()

        def fill(X: Rows, out: np.ndarray) -> None:
            values = np.asarray(self.function(X.dense(), columns))
            if values.shape != out.shape or not np.isfinite(values).all():
                raise ValueError("a kernel function k(X, Z) must return a finite len(X) × len(Z) matrix")
            out[:] = values

        return fill

    def sizes(self, Z: Rows) -> np.ndarray:
        parts = [Z.take(index).dense() for index in batches(Z.shape[0], 2**20)]
        return np.sqrt(np.concatenate([np.abs(np.diagonal(self.function(part, part))) for part in parts]))


@dataclass(frozen=True, eq=False)
class Precomputed(Kernel):
    """A matrix that is given whole. A row holds one value, which is its number in that matrix."""

    entries: np.ndarray

    def against(self, Z: Rows, dtype: Any) -> Fill:
        columns = _numbers(Z)
        return lambda X, out: _pick(self.entries, _numbers(X), columns, out)

    def sizes(self, Z: Rows) -> np.ndarray:
        return np.sqrt(abs(self.entries.diagonal()[_numbers(Z)]))


def _numbers(rows: Rows) -> np.ndarray:
    return rows.dense()[:, 0].astype(np.uint64)


@jit
def _pick(entries: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(rows)):
        line = entries[rows[i]]
        for j in range(len(columns)):
            out[i, j] = line[columns[j]]


@dataclass(frozen=True)
class Combination(Kernel):
    """The sum or the product of two kernels."""

    left: Kernel
    right: Kernel
    multiply: bool

    def against(self, Z: Rows, dtype: Any) -> Fill:
        left = self.left.against(Z, dtype)
        right = self.right.against(Z, dtype)

        def fill(X: Rows, out: np.ndarray) -> None:
            other = np.empty_like(out)
            left(X, out)
            right(X, other)
            (np.multiply if self.multiply else np.add)(out, other, out=out)

        return fill

    def sizes(self, Z: Rows) -> np.ndarray:
        return (np.multiply if self.multiply else np.hypot)(self.left.sizes(Z), self.right.sizes(Z))

    @property
    def slope(self) -> float | None:
        left = self.left.slope
        right = self.right.slope
        if left is None or right is None:
            return None
        if not self.multiply or left == right == 0:
            return left + right
        for factor, other in ((self.left, right), (self.right, left)):
            if isinstance(factor, Series) and len(factor.coefficients) == 1:
                return factor.coefficients[0] * other
        return None
