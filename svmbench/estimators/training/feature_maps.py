"""The explicit maps φ: the features themselves, and their monomials."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from svmbench.errors import TooLargeError
from svmbench.linalg import monomials
from svmbench.linalg.mapped_rows import MappedRows
from svmbench.linalg.rows import Rows, as_rows, sparse_rows

WIDEST_VECTOR = 2**29  # coordinates, which take 4 GB
# exp(−γ‖x‖²) is kept above these exponents, so that products of two stay normal floats and signs survive.
FAINTEST = -300.0  # for any row
FAINTEST_TOP = -60.0  # for the row where it is largest


class FeatureMap(Protocol):
    """A frozen dataclass of arrays, so that it can be saved."""

    @property
    def constant(self) -> int | None:
        """The coordinate that is the same on every row, if there is one."""

    def rows(self, X: Any) -> Rows: ...


@dataclass(frozen=True)
class Identity:
    bias: float  # the value of one more feature, or 0 for none

    @property
    def constant(self) -> int | None:
        return -1 if self.bias else None

    @property
    def series(self) -> tuple[float, ...]:
        return float(self.bias) ** 2, 1.0

    def rows(self, X: Any) -> Rows:
        return as_rows(with_constant(X, float(self.bias)) if self.bias else X)


@dataclass(frozen=True)
class Monomials:
    """The map of the kernel exp(−γ‖x‖² − γ‖z‖²) Σₖ seriesₖ (x·z)ᵏ."""

    series: tuple[float, ...]
    gamma: float = 0.0

    @property
    def constant(self) -> int | None:
        return 0 if self.gamma == 0 else None

    def scale(self, rows: Rows) -> np.ndarray:
        """exp(−γ‖x‖²) for each row.

        If it is tiny on every row, all are multiplied by one factor to avoid underflow. That changes no sign,
        since every α sits at C both before and after.
        """
        if self.gamma == 0:
            return np.ones(rows.shape[0])
        exponents = -self.gamma * rows.squared_norms()
        return np.exp(np.maximum(exponents + max(FAINTEST_TOP - exponents.max(), 0), FAINTEST))

    def rows(self, X: Any) -> MappedRows:
        inputs = sparse_rows(X)
        order = len(self.series) - 1
        if (width := monomials.count(X.shape[1], order)) > WIDEST_VECTOR and order > 2:
            raise TooLargeError(f"the map has {width:.3g} coordinates; use a lower order, or solver: smo")
        return MappedRows(inputs, self.series, self.scale(inputs))


def with_constant(X: Any, value: float) -> Any:
    column = np.full((X.shape[0], 1), value)
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(column)], "csr")
    return np.hstack([X, column])
