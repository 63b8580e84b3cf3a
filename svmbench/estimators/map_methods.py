"""What the methods with an explicit map have in common, and each one's map. maps.py joins them to heads."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from svmbench.errors import InputError
from svmbench.estimators.base import TrainingSet
from svmbench.estimators.classifier import Classifier
from svmbench.estimators.contract import Shape
from svmbench.estimators.engines import TwoEngines
from svmbench.estimators.footprint import data_bytes, kernel_bytes, linear_bytes
from svmbench.estimators.parameters import POSITIVE, choice, parameter, parameters
from svmbench.estimators.training.feature_maps import Identity, Monomials
from svmbench.estimators.training.official import LiblinearTrainer
from svmbench.estimators.training.official_prediction import by_liblinear
from svmbench.estimators.training.trainer import Trainer
from svmbench.estimators.training.weights import WIDEST_MODEL, LinearTrainer, MapKernelTrainer
from svmbench.estimators.width import HasGamma
from svmbench.linalg import monomials
from svmbench.linalg.rows import nonzeros
from svmbench.solvers.linear import dcd

HIGHEST_ORDER = 10  # far past any map that fits in memory on more than a few features
PASS_COUNT_CAP = 600  # in passes over all rows; shrinking makes most passes far shorter


@parameters
class MapMethod(TwoEngines):
    """A method that is linear in an explicit map φ.

    Parameters
    ----------
    solver : {"auto", "dcd", "newton", "smo"}, default="auto"
        Coordinate descent, Newton steps, or SMO on the map's kernel. "auto" chooses by the shape of the data.
    """

    solver: str = choice("auto", "dcd", "newton", "smo")

    _order = 1  # the highest power in φ

    @abstractmethod
    def _map(self, X: Any, weights: np.ndarray) -> Any:
        """φ, as an `Identity` or `Monomials`."""

    def _official_decisions(self, X: Any) -> tuple[np.ndarray, float]:
        return by_liblinear(self.model_, X)

    def _lengths(self, shape: Shape) -> tuple[float, float]:
        """Of φ: the non-zeros of a typical row, and the coordinates."""
        per_row = shape.nonzeros / shape.rows
        return monomials.count(per_row, self._order), monomials.count(shape.features, self._order)

    def memory_needed(self, shape: Shape) -> int:
        length, width = self._lengths(shape)
        if self.engine == "official":
            # Rows differ in length, and the long ones weigh more than their share.
            return int(data_bytes(shape) + 40 * shape.rows * min(1.3 * length, width) + 24 * width)
        models = 8 * width * (shape.classes * (shape.classes - 1) // 2)
        if self._caches_kernel_rows(shape):
            return int(kernel_bytes(shape, self.cache_mb) + (2 * models if width <= WIDEST_MODEL else 0))
        return int(linear_bytes(shape, width) + 2 * models)

    def monomials(
        self, names: Sequence[str] | None = None, top: int | None = None, machine: int = 0
    ) -> list[tuple[str, float]]:
        """The fitted polynomial's terms, largest first. GAUSS-m multiplies it by exp(−γ‖x‖²).

        A regressor then adds its `centre_`.
        """
        check_is_fitted(self)
        if names is None:
            names = getattr(self, "feature_names_in_", [f"x{j + 1}" for j in range(self.n_features_in_)])
        _, unit = self._units()
        terms = []
        for powers, value in self.model_.terms(machine, top):
            factors = [names[j] if power == 1 else f"{names[j]}^{power}" for j, power in powers.items()]
            terms.append(("*".join(factors) or "1", unit * value))
        return terms


@parameters
class LinearMap(MapMethod):
    """A method on the features themselves.

    Parameters
    ----------
    bias : bool, default=True
        Whether to add a feature of value 1. Its weight is the bias, and is penalised with the rest.
    fit_intercept : bool, default=True
        scikit-learn's name for `bias`. There is a bias only if both are true.
    intercept_scaling : float, default=1.0
        That feature's value in the place of 1. The larger, the less the bias is penalised.
    dual : "auto" or bool, default="auto"
        False keeps to Newton steps on w, as solver="newton" does. Otherwise `solver` decides.
    """

    bias: bool = parameter(True, "boolean")
    fit_intercept: bool = parameter(True, "boolean")
    intercept_scaling: float = parameter(1.0, POSITIVE)
    dual: bool | str = parameter("auto", "boolean", StrOptions({"auto"}))

    def _has_bias(self) -> bool:
        return self.bias and self.fit_intercept

    def _map(self, X: Any, weights: np.ndarray) -> Identity:
        return Identity(float(self.intercept_scaling) if self._has_bias() else 0.0)

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        if self.engine == "official":
            return LiblinearTrainer(X, self._map(X, weights))
        if self.solver == "smo":
            raise InputError(
                "solver 'smo' is for the polynomial maps; use the kernel method with kernel: linear"
            )
        return LinearTrainer(X, self._map(X, weights), self.solver if self.dual else "newton")


@parameters
class MonomialMap(MapMethod, HasGamma):
    """A method on a map of monomials.

    Parameters
    ----------
    gamma : float, "spread", "scale" or "auto", default="spread"
        The kernel's γ. "spread" is 1 / mean ‖x‖² over the training rows, since a map depends on the origin.
        The others are scikit-learn's: "scale" is 1 / (n_features × X.var()), and "auto" is 1 / n_features.
    """

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        features = self._map(X, weights)
        if self.engine == "official":
            return LiblinearTrainer(X, features)
        if self._caches_kernel_rows(Shape(X.shape[0], X.shape[1], nonzeros(X))):
            return MapKernelTrainer(X, features, self.cache_mb * 2**20)
        return LinearTrainer(X, features, self.solver)

    def _caches_kernel_rows(self, shape: Shape) -> bool:
        """Kernel rows are cheaper than the map where φ(x) is long beside the number of rows.

        They are also where w would be longer than all the mapped rows together, or too long to keep. The two
        thresholds were set by timing the grids of docs/performance.md.
        """
        length, width = self._lengths(shape)
        long_rows = length > 1000 and shape.rows < 32 * length
        long_w = width > min(shape.rows * length, WIDEST_MODEL)
        return self.solver == "smo" or (self.solver == "auto" and (long_rows or long_w))


@parameters
class Poly2Map(MonomialMap):
    """A method on the map of the kernel (γ x·z + 1)²."""

    _order = 2

    def _map(self, X: Any, weights: np.ndarray) -> Monomials:
        gamma = self._gamma(X, weights, centred=False)
        return Monomials((1.0, 2 * gamma, gamma**2))


@parameters
class GaussMap(MonomialMap):
    """A method on the map of the Gaussian kernel's Taylor series.

    Parameters
    ----------
    order : int, default=2
        The highest power, m, up to 10.
    rho : sequence of float or None, default=None
        One value for each order from 0 up. It puts the weight 1 / rho[k] in the place of (2γ)ᵏ.
    """

    order: int = parameter(2, Interval(Integral, 1, HIGHEST_ORDER, closed="both"))
    rho: Sequence[float] | None = parameter(None, "array-like", None)

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.rho is not None and (
            len(self.rho) != self.order + 1 or not all(map(POSITIVE.is_satisfied_by, self.rho))
        ):
            raise InputError(
                f"rho needs {self.order + 1} values above zero, one for each order from 0 to {self.order}"
            )

    def _map(self, X: Any, weights: np.ndarray) -> Monomials:
        gamma = self._gamma(X, weights, centred=False)
        orders = range(self.order + 1)
        by_order = [(2 * gamma) ** k if self.rho is None else 1 / self.rho[k] for k in orders]
        return Monomials(tuple(by_order[k] / math.factorial(k) for k in orders), gamma)

    @property
    def _order(self) -> int:  # type: ignore[override]
        return self.order


@parameters
class MapClassifier(MapMethod, Classifier):
    """A classifier that is linear in an explicit map."""

    def count_passes(self, X: Any, y: np.ndarray) -> tuple[int, bool]:
        """The passes that our coordinate descent takes under LIBLINEAR's stopping rule, and if it was met."""
        levels, codes = np.unique(y, return_inverse=True)
        ones = np.ones(len(y))
        given = TrainingSet(X, levels, codes, np.arange(len(y)), ones)
        weights = self._weighed(given, ones)
        rows = self._set_by(X)._map(X, weights).rows(X)
        problems = self._problems(codes, weights).each()
        counts = [dcd.count_passes(rows, problem, self.C, PASS_COUNT_CAP) for problem in problems]
        return max(passes for passes, _ in counts), all(met for _, met in counts)
