"""LINEAR, POLY-2 and GAUSS-m: the methods with an explicit map (Chang et al. 2010; Liu et al. 2014)."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from svmbench.estimators.map_methods import GaussMap, LinearMap, MapClassifier, Poly2Map
from svmbench.estimators.parameters import NON_NEGATIVE, choice, parameter, parameters
from svmbench.estimators.planes import Planes
from svmbench.estimators.regressor import Regressor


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
        return self.unit_ * self.model_.normals[0]

    @property
    def intercept_(self) -> np.ndarray:
        return self.centre_ + self.unit_ * self.model_.intercepts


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
