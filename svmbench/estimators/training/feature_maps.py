"""The explicit maps φ: the features themselves, and their monomials."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from svmbench.errors import TooLargeError
from svmbench.linalg import monomials
from svmbench.linalg.mapped_rows import MappedRows
from svmbench.linalg.rows import Rows, as_rows, sparse_rows

WIDEST_VECTOR = 2**29  # coordinates, which take 4 GB
# exp(−γ‖x‖²) is kept between these exponents, so that products of two stay normal floats and signs survive.
FAINTEST, FAINTEST_TOP = -300.0, -60.0

Term = tuple[Counter[int], float]  # a monomial, as each feature's power, and its coefficient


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

    def terms(
        self, features: int, coordinates: np.ndarray, weights: np.ndarray, top: int | None
    ) -> list[Term]:
        weights = weights * np.where(coordinates < features, 1.0, self.bias)
        largest = np.argsort(-abs(weights), kind="stable")[:top]
        return [
            (Counter([int(coordinates[k])] * int(coordinates[k] < features)), float(weights[k]))
            for k in largest
        ]


@dataclass(frozen=True)
class Monomials:
    """The map of the kernel exp(−γ‖x‖² − γ‖z‖²) Σₖ seriesₖ (x·z)ᵏ."""

    series: tuple[float, ...]
    gamma: float = 0.0

    @property
    def constant(self) -> int | None:
        return 0 if self.gamma == 0 else None

    def scale(self, rows: Rows) -> np.ndarray:
        """exp(−γ‖x‖²). If it underflows on every row it is lifted: at any such level, all α sit at C."""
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

    def terms(
        self, features: int, coordinates: np.ndarray, weights: np.ndarray, top: int | None
    ) -> list[Term]:
        tree = monomials.Tree(features, len(self.series) - 1)
        lead = monomials.leads(self.series)
        # Coefficients are at most |w| times their order's lead, so few need decoding to find the largest.
        orders = np.searchsorted(
            [math.comb(features + k, k) for k in range(len(lead))], coordinates, side="right"
        )
        ceilings = abs(weights) * lead[orders]
        shortlist = slice(None)
        if top and top < len(weights):
            shortlist = ceilings >= np.partition(ceilings, -top)[-top] / math.sqrt(
                math.factorial(len(lead) - 1)
            )
        terms = []
        for coordinate, weight in zip(coordinates[shortlist], weights[shortlist], strict=True):
            powers = tree.powers(int(coordinate))
            repeats = math.prod(map(math.factorial, powers.values()))
            terms.append((powers, float(weight * lead[powers.total()] / math.sqrt(repeats))))
        return sorted(terms, key=lambda term: -abs(term[1]))[:top]


def with_constant(X: Any, value: float) -> Any:
    column = np.full((X.shape[0], 1), value)
    return (
        sparse.hstack([X, sparse.csr_array(column)], "csr") if sparse.issparse(X) else np.hstack([X, column])
    )
