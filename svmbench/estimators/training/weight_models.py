"""The machines that are a weight vector over an explicit map."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmbench.errors import TooLargeError
from svmbench.estimators.training.feature_maps import FAINTEST, WIDEST_VECTOR, Identity, Monomials, Term
from svmbench.linalg.kernels import Series
from svmbench.linalg.rows import as_rows, as_stored, rows_like


@dataclass(frozen=True)
class WeightModel:
    """w·φ(x), with one row of weights for each machine."""

    features: Any  # a FeatureMap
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
        if isinstance(self.features, Monomials):
            polynomial = Monomials(self.features.series).rows(X).dot_each(self.weights)
            return _with_factor(polynomial, self.features.gamma, X)
        if isinstance(self.features, Identity):
            return as_stored(X).dot_each(self.normals) + self.intercepts
        return self.features.rows(X).dot_each(self.weights)

    def terms(self, machine: int, top: int | None) -> list[Term]:
        coordinates = np.flatnonzero(self.weights[machine])
        return self.features.terms(self.inputs, coordinates, self.weights[machine, coordinates], top)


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
        weights = np.bincount(
            position, mapped.data * np.repeat(self.coefficients[:, machine], np.diff(mapped.indptr))
        )
        return self.features.terms(self.support.shape[1], coordinates, weights, top)


def _with_factor(polynomial: np.ndarray, gamma: float, X: Any) -> np.ndarray:
    if gamma == 0:
        return polynomial
    return polynomial * np.exp(np.maximum(-gamma * as_stored(X).squared_norms(), FAINTEST))[:, None]
