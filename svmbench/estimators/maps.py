"""LINEAR, POLY-2 and GAUSS-m: the hinge problem on an explicit map (Chang et al. 2010; Liu et al. 2014)."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from svmbench.errors import InputError
from svmbench.estimators import explicit
from svmbench.estimators.base import POSITIVE, parameters
from svmbench.estimators.contract import Shape
from svmbench.estimators.engines import GAMMA, TwoEngines
from svmbench.estimators.explicit import HingeTrainer, Identity, Monomials, RowsTrainer
from svmbench.estimators.official import LiblinearTrainer
from svmbench.estimators.planes import Planes
from svmbench.estimators.trainer import Trainer
from svmbench.linalg import monomials
from svmbench.linalg.columns import mean_square
from svmbench.linalg.rows import nonzeros
from svmbench.solvers.linear import dcd

HIGHEST_ORDER = 10
PASS_COUNT_CAP = 600  # in passes over all rows; shrinking makes most passes far shorter


@parameters
class MapSVM(TwoEngines):
    solver: str = "auto"

    _parameter_constraints: ClassVar[dict] = {"solver": [StrOptions({"auto", "dcd", "newton", "smo"})]}

    @abstractmethod
    def _map(self, X: Any, weights: np.ndarray) -> Identity | Monomials: ...

    @abstractmethod
    def _order(self) -> int: ...

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        features = self._map(X, weights)
        if self.engine == "official":
            return LiblinearTrainer(X, features)
        if isinstance(features, Monomials) and self._by_kernel_rows(
            Shape(X.shape[0], X.shape[1], nonzeros(X))
        ):
            return RowsTrainer(X, features, self.cache_mb * 2**20)
        if self.solver == "smo":
            raise InputError(
                "solver 'smo' is for the polynomial maps; use the kernel method with kernel: linear"
            )
        return HingeTrainer(X, features, self.solver)

    def _by_kernel_rows(self, shape: Shape) -> bool:
        """Where φ(x) is long beside the number of rows, or w beside all of φ, kernel rows are cheaper."""
        length, width = self._lengths(shape)
        long_rows = length > 1000 and shape.rows < 32 * length
        long_w = width > min(shape.rows * length, explicit.WIDEST_MODEL)
        return self.solver == "smo" or (self.solver == "auto" and (long_rows or long_w))

    def _lengths(self, shape: Shape) -> tuple[float, float]:
        """Of φ: the non-zeros of a typical row, and the coordinates."""
        order = self._order()
        return monomials.count(shape.nonzeros / shape.rows, order), monomials.count(shape.features, order)

    def memory_needed(self, shape: Shape) -> int:
        length, width = self._lengths(shape)
        if self.engine == "official":
            # Rows differ in length, and the long ones weigh more than their share.
            return int(explicit.data_bytes(shape) + 40 * shape.rows * min(1.3 * length, width) + 24 * width)
        models = 8 * width * (shape.classes * (shape.classes - 1) // 2)
        if self._order() > 1 and self._by_kernel_rows(shape):
            return int(self._kernel_bytes(shape) + (2 * models if width <= explicit.WIDEST_MODEL else 0))
        return int(explicit.hinge_bytes(shape, width) + 2 * models)

    def count_passes(self, X: Any, y: np.ndarray) -> tuple[int, bool]:
        classes, labels = np.unique(y, return_inverse=True)
        weights, present = self._weigh(labels, np.ones(len(y)), classes)
        rows, counts = self._map(X, weights).rows(X), []
        for signs, shares in self._problems(labels, weights, present):
            used = np.flatnonzero(shares)
            counts.append(
                dcd.count_passes(rows.take(used), signs[used], self.C * shares[used], PASS_COUNT_CAP)
            )
        return max(passes for passes, _ in counts), all(met for _, met in counts)

    def monomials(
        self, names: Sequence[str] | None = None, top: int | None = None, machine: int = 0
    ) -> list[tuple[str, float]]:
        """The fitted polynomial's terms, largest first. GAUSS-m's decision is this times exp(−γ‖x‖²)."""
        check_is_fitted(self)
        if names is None:
            names = getattr(self, "feature_names_in_", [f"x{j + 1}" for j in range(self.n_features_in_)])
        return [
            (
                "*".join(names[j] + (f"^{power}" if power > 1 else "") for j, power in powers.items()) or "1",
                value,
            )
            for powers, value in self.model_.terms(machine, top)  # type: ignore[attr-defined]
        ]


@parameters
class LinearSVM(Planes, MapSVM):
    """The linear SVM. The bias is one more feature, of value 1, and so is penalised with the rest."""

    bias: bool = True

    _parameter_constraints: ClassVar[dict] = {"bias": ["boolean"]}

    def _map(self, X: Any, weights: np.ndarray) -> Identity:
        return Identity(bool(self.bias))

    def _order(self) -> int:
        return 1


@parameters
class PolynomialMapSVM(MapSVM):
    gamma: float | str = "scale"

    _parameter_constraints: ClassVar[dict] = {"gamma": GAMMA}

    def _learns_from_rows(self) -> bool:
        return self.gamma == "scale"

    def _gamma(self, X: Any, weights: np.ndarray) -> float:
        return 1 / mean_square(X, weights) if self.gamma == "scale" else float(self.gamma)


@parameters
class Poly2SVM(PolynomialMapSVM):
    """POLY-2: the kernel (γ x·z + 1)², through its explicit map. `gamma="scale"` is 1 / mean ‖x‖²."""

    def _map(self, X: Any, weights: np.ndarray) -> Monomials:
        gamma = self._gamma(X, weights)
        return Monomials((1.0, 2 * gamma, gamma**2))

    def _order(self) -> int:
        return 2


@parameters
class GaussSVM(PolynomialMapSVM):
    """GAUSS-m: the Gaussian kernel's Taylor series, exp(−γ‖x‖² − γ‖z‖²) Σ_{k ≤ order} (2γ x·z)ᵏ / k!.

    `rho`, one value for each order from 0 up, puts the weight 1 / rho[k] in the place of (2γ)ᵏ.
    """

    order: int = 2
    rho: Sequence[float] | None = None

    _parameter_constraints: ClassVar[dict] = {
        "order": [Interval(Integral, 1, HIGHEST_ORDER, closed="both")],
        "rho": ["array-like", None],
    }

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.rho is not None and (
            len(self.rho) != self.order + 1 or not all(map(POSITIVE.is_satisfied_by, self.rho))
        ):
            raise InputError(
                f"rho needs {self.order + 1} values above zero, one for each order from 0 to {self.order}"
            )

    def _map(self, X: Any, weights: np.ndarray) -> Monomials:
        gamma, orders = self._gamma(X, weights), range(self.order + 1)
        by_order = [(2 * gamma) ** k if self.rho is None else 1 / self.rho[k] for k in orders]
        return Monomials(tuple(by_order[k] / math.factorial(k) for k in orders), gamma)

    def _order(self) -> int:
        return self.order
