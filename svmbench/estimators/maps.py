"""LINEAR, POLY-2 and GAUSS-m: the methods with an explicit map (Chang et al. 2010; Liu et al. 2014)."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from svmbench.errors import InputError
from svmbench.estimators.base import TrainingSet
from svmbench.estimators.classifier import Classifier
from svmbench.estimators.contract import Shape
from svmbench.estimators.engines import TwoEngines
from svmbench.estimators.footprint import data_bytes, kernel_bytes, linear_bytes
from svmbench.estimators.parameters import NON_NEGATIVE, POSITIVE, choice, parameter, parameters
from svmbench.estimators.planes import Planes
from svmbench.estimators.regressor import Frame, Regressor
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

    @abstractmethod
    def _map(self, X: Any, weights: np.ndarray) -> Identity | Monomials: ...

    @abstractmethod
    def _order(self) -> int: ...

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        features = self._map(X, weights)
        if self.engine == "official":
            return LiblinearTrainer(X, features)
        if isinstance(features, Monomials) and self._caches_kernel_rows(
            Shape(X.shape[0], X.shape[1], nonzeros(X))
        ):
            return MapKernelTrainer(X, features, self.cache_mb * 2**20)
        if self.solver == "smo":
            raise InputError(
                "solver 'smo' is for the polynomial maps; use the kernel method with kernel: linear"
            )
        return LinearTrainer(X, features, self._solver())

    def _solver(self) -> str:
        return self.solver

    def _official_decisions(self, X: Any) -> tuple[np.ndarray, float]:
        return by_liblinear(self.model_, X)

    def _caches_kernel_rows(self, shape: Shape) -> bool:
        """Where φ(x) is long beside the number of rows, or w beside all of φ, kernel rows are cheaper.

        The two thresholds were set by timing the grids of docs/performance.md.
        """
        length, width = self._lengths(shape)
        long_rows = length > 1000 and shape.rows < 32 * length
        long_w = width > min(shape.rows * length, WIDEST_MODEL)
        chosen = self.solver == "smo" or (self.solver == "auto" and (long_rows or long_w))
        return chosen and not isinstance(self, LinearMap)

    def _lengths(self, shape: Shape) -> tuple[float, float]:
        """Of φ: the non-zeros of a typical row, and the coordinates."""
        order = self._order()
        return monomials.count(shape.nonzeros / shape.rows, order), monomials.count(shape.features, order)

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
        return [
            (
                "*".join(names[j] + (f"^{power}" if power > 1 else "") for j, power in powers.items()) or "1",
                self._units()[1] * value,
            )
            for powers, value in self.model_.terms(machine, top)  # type: ignore[attr-defined]
        ]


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

    def _bias(self) -> float:
        return float(self.intercept_scaling) if self.bias and self.fit_intercept else 0.0

    def _solver(self) -> str:
        return self.solver if self.dual else "newton"

    def _map(self, X: Any, weights: np.ndarray) -> Identity:
        return Identity(self._bias())

    def _order(self) -> int:
        return 1


@parameters
class MonomialMap(MapMethod, HasGamma):
    """A method on a map of monomials.

    Parameters
    ----------
    gamma : float, "spread", "scale" or "auto", default="spread"
        The kernel's γ. "spread" is 1 / mean ‖x‖² over the training rows, since a map depends on the origin.
        The others are scikit-learn's: "scale" is 1 / (n_features × X.var()), and "auto" is 1 / n_features.
    """


@parameters
class Poly2Map(MonomialMap):
    """A method on the map of the kernel (γ x·z + 1)²."""

    def _map(self, X: Any, weights: np.ndarray) -> Monomials:
        gamma = self._gamma(X, weights, centred=False)
        return Monomials((1.0, 2 * gamma, gamma**2))

    def _order(self) -> int:
        return 2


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

    def _order(self) -> int:
        return self.order


@parameters
class MapClassifier(MapMethod, Classifier):
    """A classifier that is linear in an explicit map."""

    def count_passes(self, X: Any, y: np.ndarray) -> tuple[int, bool]:
        """The passes that our coordinate descent takes under LIBLINEAR's stopping rule, and if it was met."""
        levels, codes = np.unique(y, return_inverse=True)
        ones = np.ones(len(y))
        given = TrainingSet(X, levels, codes, np.arange(len(y)), ones, X)
        weights = self._weighed(given, ones)
        rows = self._set_by(given)._map(X, weights).rows(X)
        counts = [
            dcd.count_passes(rows, p, self.C, PASS_COUNT_CAP) for p in self._problems(codes, weights).each()
        ]
        return max(passes for passes, _ in counts), all(met for _, met in counts)


@parameters
class LinearSVM(Planes, LinearMap, MapClassifier):
    """LINEAR: the SVM on the features themselves, as scikit-learn's `LinearSVC(loss="hinge")`.

    Parameters
    ----------
    loss : {"hinge"}, default="hinge"
        The only loss. Any other is refused, so that code written for `LinearSVC` is not misread.
    penalty : {"l2"}, default="l2"
        The only penalty, likewise.
    random_state : int, RandomState or None, default=None
        Deals the folds of `probability`. With None or 0, they are dealt by the rows' content.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from svmbench import LinearSVM
    >>> X, y = make_blobs(200, centers=2, random_state=1)
    >>> model = LinearSVM(C=4).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    >>> model.coef_.shape
    (1, 2)
    """

    loss: str = choice("hinge")
    penalty: str = choice("l2")
    random_state: Any = parameter(None, "random_state")

    def _fold_seed(self) -> Any:
        return self.random_state


@parameters
class Poly2SVM(Poly2Map, MapClassifier):
    """POLY-2: the kernel (γ x·z + 1)², through its explicit map (Chang et al. 2010).

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from svmbench import Poly2SVM
    >>> X, y = make_circles(200, noise=0.05, factor=0.5, random_state=0)
    >>> model = Poly2SVM(C=8).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """


@parameters
class GaussSVM(GaussMap, MapClassifier):
    """GAUSS-m: the Gaussian kernel's Taylor series, through its explicit map (Liu, Jiang and Liao 2014).

    The kernel is exp(−γ‖x‖² − γ‖z‖²) Σ (2γ x·z)ᵏ / k!, over k up to `order`. For the Gaussian kernel itself,
    see `KernelSVM`.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from svmbench import GaussSVM
    >>> X, y = make_circles(200, noise=0.05, factor=0.5, random_state=0)
    >>> model = GaussSVM(C=8, gamma=0.5).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    >>> sorted(name for name, _ in model.monomials(top=3))
    ['1', 'x1^2', 'x2^2']
    """


@parameters
class LinearSVR(LinearMap, Regressor):
    """ε-regression on the features themselves. The bias is penalised by its distance from `centre_`.

    Parameters
    ----------
    epsilon : float, default=0.0
        The error that costs nothing, in the target's units.
    loss : {"epsilon_insensitive"}, default="epsilon_insensitive"
        The only loss. Any other is refused, so that code written for scikit-learn is not misread.
    random_state : int, RandomState or None, default=None
        Shuffles the rows for the solver, which moves the answer within `tol`. With None or 0, they are
        shuffled by their content.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        w, in the target's units.
    intercept_ : ndarray of shape (1,)
        The bias, with `centre_` in it.
    centre_ : float
        The best constant prediction; or 0, if there is no bias.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from svmbench import LinearSVR
    >>> X, y = make_friedman1(300, 5, random_state=0)
    >>> model = LinearSVR(C=4).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.6
    True
    """

    epsilon: float = parameter(0.0, NON_NEGATIVE)
    loss: str = choice("epsilon_insensitive")
    random_state: Any = parameter(None, "random_state")

    def _merged(self, X: Any, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        kept, position = super()._merged(X, codes)
        if not self.random_state:
            return kept, position
        order = check_random_state(self.random_state).permutation(len(kept))
        return kept[order], np.argsort(order)[position]

    @property
    def coef_(self) -> np.ndarray:
        return self.unit_ * self.model_.normals[0]  # type: ignore[attr-defined]

    @property
    def intercept_(self) -> np.ndarray:
        return self.centre_ + self.unit_ * self.model_.intercepts  # type: ignore[attr-defined]

    def _frame(self, levels: np.ndarray, weights: np.ndarray, epsilon: float) -> Frame:
        frame = super()._frame(levels, weights, epsilon)
        return frame if self._bias() else Frame.about(0.0, levels, weights, float(epsilon), self.tol)


@parameters
class Poly2SVR(Poly2Map, Regressor):
    """ε-regression on the map of `Poly2SVM`. A prediction is `centre_` + w·φ(x).

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from svmbench import Poly2SVR
    >>> X, y = make_friedman1(300, 5, random_state=0)
    >>> model = Poly2SVR(C=64).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.85
    True
    """


@parameters
class GaussSVR(GaussMap, Regressor):
    """ε-regression on the map of `GaussSVM`. A prediction is `centre_` + w·φ(x).

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from svmbench import GaussSVR
    >>> X, y = make_friedman1(300, 5, random_state=0)
    >>> model = GaussSVR(C=256, order=3).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.85
    True
    """
