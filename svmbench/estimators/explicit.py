"""Feature maps, the models that are a weight vector over them, and the native ways to train those."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from svmbench.errors import TooLargeError
from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.trainer import Model, Trainer
from svmbench.linalg import monomials
from svmbench.linalg.duplicates import runs_of_equal_rows
from svmbench.linalg.kernels import Series
from svmbench.linalg.mapped_rows import SMALL_STORE, MappedRows
from svmbench.linalg.rows import Rows, SparseRows, as_rows, as_stored, rows_like
from svmbench.solvers.kernel.path import KernelPath
from svmbench.solvers.linear.curvature import LARGEST_FACTOR
from svmbench.solvers.linear.path import hinge_path
from svmbench.solvers.solution import Budget, Solution, refuse_overflow

WIDEST_MODEL = 2**24  # coordinates; a wider model is kept as its support rows
WIDEST_VECTOR = 2**29
# exp(−γ‖x‖²) is kept between these exponents, so that products of two stay normal floats and signs survive.
FAINTEST, FAINTEST_TOP = -300.0, -60.0

Term = tuple[Counter[int], float]  # a monomial, as each feature's power, and its coefficient


class FeatureMap(Protocol):
    """A frozen dataclass of arrays, so that it can be saved."""

    @property
    def constant(self) -> int | None:
        """The coordinate that is 1 on every row, if there is one."""

    def rows(self, X: Any) -> Rows: ...


@dataclass(frozen=True)
class Identity:
    bias: bool

    @property
    def constant(self) -> int | None:
        return -1 if self.bias else None

    def rows(self, X: Any) -> Rows:
        return as_rows(with_constant(X, 1.0) if self.bias else X)

    def terms(
        self, features: int, coordinates: np.ndarray, weights: np.ndarray, top: int | None
    ) -> list[Term]:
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
        inputs, order = SparseRows(sparse.csr_array(X)), len(self.series) - 1
        if (width := monomials.count(X.shape[1], order)) > WIDEST_VECTOR and order > 2:
            raise TooLargeError(f"the map has {width:.3g} coordinates; use a lower order, or solver: smo")
        return MappedRows(inputs, self.series, self.scale(inputs))

    def terms(
        self, features: int, coordinates: np.ndarray, weights: np.ndarray, top: int | None
    ) -> list[Term]:
        tree, lead = monomials.Tree(features, len(self.series) - 1), monomials.leads(self.series)
        # Coefficients are at most |w| times their order's lead, so few need decoding to find the largest.
        orders = np.searchsorted(
            [math.comb(features + k, k) for k in range(len(lead))], coordinates, side="right"
        )
        ceilings, shortlist = abs(weights) * lead[orders], slice(None)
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


@dataclass(frozen=True)
class WeightModel:
    """w·φ(x), with one row of weights for each machine."""

    features: Any  # a FeatureMap
    inputs: int
    weights: np.ndarray

    def decide(self, X: Any) -> np.ndarray:
        if isinstance(self.features, Monomials):
            polynomial = Monomials(self.features.series).rows(X).dot_each(self.weights)
            return _with_factor(polynomial, self.features.gamma, X)
        if isinstance(self.features, Identity):
            weights, biases = np.hsplit(self.weights, [self.inputs])
            return as_stored(X).dot_each(weights) + biases.sum(axis=1)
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


class WeightTrainer(Trainer):
    """Its solutions' coefficients are w."""

    def __init__(self, X: Any, features: FeatureMap) -> None:
        super().__init__(X)
        self.features, self.rows = features, features.rows(X)
        if self.rows.shape[1] > WIDEST_VECTOR:
            raise TooLargeError(
                f"w would take {8e-9 * self.rows.shape[1]:.3g} GB; solver: auto on engine: native avoids it"
            )
        with np.errstate(all="ignore"):
            refuse_overflow(self.rows.squared_norms().max())

    def constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The w that gives every row to the heavier class, or zero if the map has no constant feature."""
        w = np.zeros(self.rows.shape[1])
        if self.features.constant is not None:
            w[self.features.constant] = np.sign(y @ weights)
        return w

    def model(self, solutions: Sequence[Solution]) -> Model:
        return WeightModel(self.features, self.X.shape[1], np.array([one.coefficients for one in solutions]))

    def decide(self, solutions: Sequence[Solution], rows: np.ndarray) -> np.ndarray:
        return self.rows.take(rows).dot_each([solution.coefficients for solution in solutions])


class HingeTrainer(WeightTrainer):
    def __init__(self, X: Any, features: FeatureMap, solver: str = "auto") -> None:
        super().__init__(X, features)
        self.rows, self.solver = self.rows.quickest(), solver
        self.runs = runs_of_equal_rows(X)

    def solve(
        self, y: np.ndarray, weights: np.ndarray, cells: Sequence[Cell], budget: Budget
    ) -> list[Solution]:
        Cs = [cell["C"] for cell in cells]
        constant = self.constant(y, weights)
        return hinge_path(
            self.rows, y, weights, Cs, budget, solver=self.solver, constant=constant, runs=self.runs
        )


class RowsTrainer(Trainer):
    """Solves a map's problem through its kernel, and expands β into w at the end."""

    def __init__(self, X: Any, features: Monomials, memory: float) -> None:
        super().__init__(X)
        rows = as_rows(X)
        self.features, self.scale = features, features.scale(rows)
        self.path = KernelPath(Series(features.series), rows, memory, self.scale)

    def solve(
        self, y: np.ndarray, weights: np.ndarray, cells: Sequence[Cell], budget: Budget
    ) -> list[Solution]:
        return self.path.solve(y, weights, [cell["C"] for cell in cells], budget)

    def model(self, solutions: Sequence[Solution]) -> Model:
        support, beta = support_of([solution.coefficients for solution in solutions])
        X, coefficients = self.X[support], beta * self.scale[support, None]
        if monomials.count(X.shape[1], len(self.features.series) - 1) > WIDEST_MODEL:
            return SupportModel(self.features, X, coefficients)
        rows = Monomials(self.features.series).rows(X)
        return WeightModel(
            self.features, X.shape[1], np.array([rows.combine(c.copy()) for c in coefficients.T])
        )


def with_constant(X: Any, value: float) -> Any:
    column = np.full((X.shape[0], 1), value)
    return (
        sparse.hstack([X, sparse.csr_array(column)], "csr") if sparse.issparse(X) else np.hstack([X, column])
    )


def support_of(betas: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The rows on which any β is not zero, and the β there, as columns."""
    support = np.flatnonzero(np.logical_or.reduce([beta != 0 for beta in betas]))
    return support, np.column_stack([beta[support] for beta in betas])


def data_bytes(shape: Shape) -> float:
    """A few copies of the rows, and the vectors that a solver keeps for each."""
    return 5 * min(12 * shape.nonzeros, 8 * shape.rows * shape.features) + 400 * shape.rows


def hinge_bytes(shape: Shape, width: float) -> float:
    return (
        data_bytes(shape)
        + 40 * min(shape.rows * width, SMALL_STORE)
        + 240 * width
        + 24 * min(shape.rows, width, LARGEST_FACTOR) ** 2
    )
