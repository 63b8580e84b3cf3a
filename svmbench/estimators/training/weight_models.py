"""The machines that are a weight vector over an explicit map."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmbench.errors import TooLargeError
from svmbench.estimators.training.feature_maps import FAINTEST, WIDEST_VECTOR, Identity, Monomials
from svmbench.linalg import monomials
from svmbench.linalg.kernels import Series
from svmbench.linalg.rows import as_rows, as_stored, rows_like

Term = tuple[Counter[int], float]  # a monomial, as each feature's power, and its coefficient


@dataclass(frozen=True)
class WeightModel:
    """w·φ(x), with one row of weights for each machine."""

    features: Any  # an Identity or Monomials
    inputs: int
    weights: np.ndarray

    @property
    def normals(self) -> np.ndarray:
        """This and `intercepts` are for the features themselves, and not for a map of them."""
        return self.weights[:, : self.inputs]

    @property
    def intercepts(self) -> np.ndarray:
        return self.features.bias * self.weights[:, self.inputs :].sum(axis=1)

    def decide(self, X: Any) -> np.ndarray:
        if isinstance(self.features, Identity):
            return as_stored(X).dot_each(self.normals) + self.intercepts
        polynomial = Monomials(self.features.series).rows(X).dot_each(self.weights)
        return _with_factor(polynomial, self.features.gamma, X)

    def terms(self, machine: int, top: int | None) -> list[Term]:
        coordinates = np.flatnonzero(self.weights[machine])
        weights = self.weights[machine, coordinates]
        if isinstance(self.features, Identity):  # its constant comes last, and the monomials' comes first
            coordinates = (coordinates + 1) % (self.inputs + 1)
        return _terms(self.features.series, self.inputs, coordinates, weights, top)


@dataclass(frozen=True)
class SupportModel:
    """The same function as Σ βᵢ k(xᵢ, x), for a map too wide to hold w."""

    features: Monomials
    support: Any
    coefficients: np.ndarray  # β times each support row's factor, one column for each machine

    def decide(self, X: Any) -> np.ndarray:
        support = as_rows(self.support)
        polynomial = Series(self.features.series).sums(rows_like(support, X), support, self.coefficients)
        return _with_factor(polynomial, self.features.gamma, X)

    def terms(self, machine: int, top: int | None) -> list[Term]:
        rows = Monomials(self.features.series).rows(self.support)
        if rows.cost > WIDEST_VECTOR / 4:
            raise TooLargeError(f"this model has up to {rows.cost:.3g} terms, too many to list")
        mapped = rows.stored()
        coordinates, position = np.unique(mapped.indices, return_inverse=True)
        beta = np.repeat(self.coefficients[:, machine], np.diff(mapped.indptr))
        weights = np.bincount(position, mapped.data * beta)
        return _terms(self.features.series, self.support.shape[1], coordinates, weights, top)


def _terms(
    series: tuple[float, ...], inputs: int, coordinates: np.ndarray, weights: np.ndarray, top: int | None
) -> list[Term]:
    """The `top` largest terms of a polynomial, from its w on some coordinates of the monomials' map."""
    order = len(series) - 1
    tree = monomials.Tree(inputs, order)
    lead = monomials.leads(series)
    if top and top < len(weights):
        # A coefficient is at most |w| times its order's lead, and at least that over √order!. So few of the
        # coordinates need decoding to find the largest.
        ends = [math.comb(inputs + k, k) for k in range(order + 1)]
        ceilings = abs(weights) * lead[np.searchsorted(ends, coordinates, side="right")]
        shortlist = ceilings >= np.partition(ceilings, -top)[-top] / math.sqrt(math.factorial(order))
        coordinates = coordinates[shortlist]
        weights = weights[shortlist]
    terms = []
    for coordinate, weight in zip(coordinates, weights, strict=True):
        powers = tree.powers(int(coordinate))
        repeats = math.prod(map(math.factorial, powers.values()))
        terms.append((powers, float(weight * lead[powers.total()] / math.sqrt(repeats))))
    return sorted(terms, key=lambda term: -abs(term[1]))[:top]


def _with_factor(polynomial: np.ndarray, gamma: float, X: Any) -> np.ndarray:
    if gamma == 0:
        return polynomial
    return polynomial * np.exp(np.maximum(-gamma * as_stored(X).squared_norms(), FAINTEST))[:, None]
