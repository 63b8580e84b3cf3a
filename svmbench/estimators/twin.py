"""TSVM, PTSVM and LPTSVM (Hua and Ding 2014), and their relatives GEPSVM and LSTSVM."""

from abc import abstractmethod
from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from svmbench.errors import TooLargeError
from svmbench.estimators.classifier import Classifier
from svmbench.estimators.contract import Cell, Shape
from svmbench.estimators.parameters import COUNT, POSITIVE, choice, parameter, parameters
from svmbench.estimators.training.trainer import Trainer
from svmbench.estimators.training.twin import Taken, TwinTrainer
from svmbench.linalg.kernels import Gaussian
from svmbench.memory import free_memory
from svmbench.solvers.budget import Budget
from svmbench.solvers.problem import refuse_overflow
from svmbench.solvers.twin.locality import TILE
from svmbench.solvers.twin.side import Side

WIDTH = Interval(Real, 1e-60, 1e60, closed="both")
ALL_PAIRS_UP_TO = 100_000  # rows of one class, which have five billion pairs
SMALL = 2**27  # bytes that are taken without asking how many are free


@parameters
class TwinSVM(Classifier):
    """Plane 1 lies near the positive class and plane 2 near the negative one. The nearer plane wins.

    Parameters
    ----------
    kernel : {"linear", "rbf"}, default="linear"
        Planes in the features, or in the empirical map of the kernel exp(−‖x − z‖² / 2σ²).
    sigma : float, default=1.0
        The kernel's σ.
    landmarks : int or None, default=None
        Keep w in the span of this many mapped rows, which bounds the time and memory. None takes every row.

    Attributes
    ----------
    coef_ : ndarray of shape (n_machines, 2, n_features)
        The w of each machine's two planes, with the linear kernel.
    intercept_ : ndarray of shape (n_machines, 2)
        Their biases.
    """

    kernel: str = choice("linear", "rbf")
    sigma: float = parameter(1.0, WIDTH)
    landmarks: int | None = parameter(None, COUNT, None)

    free_bias: ClassVar[bool] = True
    penalises_w: ClassVar[bool] = False
    memory_advice: ClassVar[str] = "set `landmarks`, to 1000 for example"

    @abstractmethod
    def _planes(self, side: Side, number: int, cells: Sequence[Cell], budget: Budget) -> Taken: ...

    def _trainer(self, X: Any, weights: np.ndarray) -> Trainer:
        largest = float(max(X.max(), -X.min()))
        refuse_overflow(1e30 * largest * largest)  # with room for the sums over pairs of rows
        kernel = Gaussian(0.5 / float(self.sigma) ** 2) if self.kernel == "rbf" else None
        perpendicular = self.distance == "perpendicular"
        rules = self.free_bias, perpendicular, self.penalises_w
        return TwinTrainer(X, self._planes, self._refuse, *rules, kernel, self.landmarks)

    def _refuse(self, X: Any, positive: np.ndarray) -> None:
        needed = self._plane_bytes(*X.shape)
        if needed > SMALL and needed > (free := free_memory()):
            raise TooLargeError(
                f"mapping {X.shape[0]:,} rows to {self._width(*X.shape):,} coordinates needs about "
                f"{needed / 1e9:,.1f} GB, and {free / 1e9:.1f} GB is free; {self.memory_advice}"
            )

    def _width(self, rows: int, features: int) -> int:
        return min(rows, self.landmarks or rows, features if self.kernel == "linear" else rows)

    def _plane_bytes(self, rows: int, features: int) -> int:
        width = self._width(rows, features)
        return 8 * (4 * rows * width + 4 * width**2 + 40 * rows)

    def memory_needed(self, shape: Shape) -> int:
        stored = min(12 * shape.nonzeros, 8 * shape.rows * shape.features)
        planes = 8 * max(shape.classes**2, 70) * (shape.features if self.kernel == "linear" else shape.rows)
        return 2 * stored + 2 * planes + self._plane_bytes(shape.rows, shape.features)

    @property
    def coef_(self) -> np.ndarray:
        """w, by machine, plane and feature. Only linear planes have one."""
        check_is_fitted(self)
        if self.model_.kernel is not None:
            raise AttributeError("coef_ is only available with kernel='linear'")
        return self.model_.normals[self.model_.pairs]

    @property
    def intercept_(self) -> np.ndarray:
        """By machine and plane."""
        model = self.model_
        shifts = 0 if model.origin is None else model.normals @ model.origin
        return (model.biases - shifts)[model.pairs]

    def outlines(self, X: Any, y: np.ndarray) -> dict[str, list[list[float]]]:
        """Each linear plane, as a line that runs past all the rows."""
        if self.kernel != "linear":
            return {}
        points = X.toarray() if sparse.issparse(X) else np.asarray(X)
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        reach = np.hypot(*np.ptp(points, axis=0))
        lines = {}
        for number, (w, b) in enumerate(zip(self.coef_[0], self.intercept_[0], strict=True), start=1):
            if length := np.hypot(*w):
                foot = centre - (w @ centre + b) / length * w / length
                along = reach * np.array([-w[1], w[0]]) / length
                lines[f"plane {number}"] = [(foot - along).tolist(), (foot + along).tolist()]
        return lines


@parameters
class PenalisedTwinSVM(TwinSVM):
    """Plane 1 depends on C1 alone and plane 2 on C2 alone, so a grid of pairs needs only its two edges.

    Parameters
    ----------
    C1 : float, default=1.0
        The penalty on negative rows that come near plane 1.
    C2 : float, default=1.0
        The penalty on positive rows that come near plane 2.
    distance : {"raw", "perpendicular"}, default="raw"
        A row's distance from a plane: |w·x + b|, or that divided by ‖w‖.
    """

    C1: float = parameter(1.0, POSITIVE)
    C2: float = parameter(1.0, POSITIVE)
    distance: str = choice("raw", "perpendicular")

    path: ClassVar[tuple[str, ...]] = ("C1", "C2")


@parameters
class HingeTwinSVM(PenalisedTwinSVM):
    """Hua and Ding's three methods, which share the hinge loss and the treatment of a singular matrix.

    Parameters
    ----------
    singular : {"auto", "pca", "ridge"}, default="auto"
        How a singular scatter is made regular. "auto" is "pca" with "rbf" or `components`, else "ridge".
    components : int or None, default=None
        The most directions that "pca" keeps. With "rbf", None means the class's distinct rows less two.
    """

    singular: str = choice("auto", "pca", "ridge")
    components: int | None = parameter(None, COUNT, None)

    def _planes(self, side: Side, number: int, cells: Sequence[Cell], budget: Budget) -> Taken:
        Cs, taken = _distinct(cells, f"C{number}")
        self._regularise(side)
        return side.by_hinge(side.scatter(), Cs, budget), taken

    def _regularise(self, side: Side) -> None:
        mapped = self.kernel != "linear"
        if self.singular == "pca" or (self.singular == "auto" and (mapped or self.components)):
            side.project(self.components or (max(len(side.own_weights) - 2, 1) if mapped else None))


@parameters
class TSVM(HingeTwinSVM):
    """The twin SVM.

    With A the positive rows and B the others, plane 1 minimises ½‖Aw + b‖² + C1 Σ_B max(0, 1 + w·x + b).

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from svmbench import TSVM
    >>> X, y = make_moons(200, noise=0.2, random_state=0)
    >>> model = TSVM(kernel="rbf", sigma=0.7).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """


@parameters
class LSTSVM(PenalisedTwinSVM):
    """The least-squares twin SVM. It is solved directly, and so has no gap.

    With A the positive rows and B the others, plane 1 minimises ½‖Aw + b‖² + ½ C1 Σ_B (1 + w·x + b)².

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from svmbench import LSTSVM
    >>> X, y = make_blobs(200, centers=2, random_state=1)
    >>> model = LSTSVM().fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    def _planes(self, side: Side, number: int, cells: Sequence[Cell], budget: Budget) -> Taken:
        Cs, taken = _distinct(cells, f"C{number}")
        return side.by_least_squares(Cs), taken


@parameters
class PTSVM(HingeTwinSVM):
    """The projection twin SVM.

    With m the positive rows' mean, S their scatter and B the other rows, plane 1 minimises
    ½ wᵀSw + C1 Σ_B max(0, 1 + w·(x − m)).

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from svmbench import PTSVM
    >>> X, y = make_blobs(200, centers=2, random_state=1)
    >>> model = PTSVM().fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    free_bias: ClassVar[bool] = False


@parameters
class LPTSVM(PTSVM):
    """The locality preserving twin SVM (Hua and Ding 2014).

    It is `PTSVM` with Aᵀ(D − W)A for S, where A holds a class's rows, Wᵢⱼ = exp(−‖xᵢ − xⱼ‖² / t), and D holds
    W's row sums.

    Parameters
    ----------
    t : float, default=1.0
        The graph's width, a squared distance.
    neighbors : int or None, default=None
        Keep a pair only if one row is among the other's nearest so many. None keeps all pairs.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from svmbench import LPTSVM
    >>> X, y = make_moons(200, noise=0.2, random_state=0)
    >>> model = LPTSVM(kernel="rbf", sigma=0.7).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    t: float = parameter(1.0, WIDTH)
    neighbors: int | None = parameter(None, COUNT, None)

    @property
    def path(self) -> tuple[str, ...]:  # type: ignore[override]
        """Values of t share a sweep only where they can share a kernel map.

        Otherwise each t has its own sweep, so that one whose graph underflows does not fail the others.
        """
        return ("C1", "C2") if self.kernel == "linear" else ("C1", "C2", "t")

    def _path_values(self, cell: Cell) -> Cell:
        return super()._path_values(cell) | {"t": cell.get("t", self.t)}

    def _planes(self, side: Side, number: int, cells: Sequence[Cell], budget: Budget) -> Taken:
        self._regularise(side)
        Cs, by_C = _distinct(cells, f"C{number}")
        ts, by_t = _distinct(cells, "t")
        matrices = side.local_scatters(ts, self.neighbors)
        planes = [plane for Z in matrices for plane in side.by_hinge(Z, Cs, budget)]
        return planes, [i * len(Cs) + j for i, j in zip(by_t, by_C, strict=True)]

    def _refuse(self, X: Any, positive: np.ndarray) -> None:
        super()._refuse(X, positive)
        if self.neighbors is None and (rows := max(positive.sum(), (~positive).sum())) > ALL_PAIRS_UP_TO:
            raise TooLargeError(
                f"a class of {rows:,} rows has {rows * (rows - 1.0) / 2:.2g} pairs, and a graph of all pairs "
                f"takes up to {ALL_PAIRS_UP_TO:,} rows; set `neighbors`, to 10 for example"
            )

    def _plane_bytes(self, rows: int, features: int) -> int:
        width = self._width(rows, features)
        graphs = 1 if self.kernel == "linear" else 5
        edges = rows * min(self.neighbors or 0, rows)
        tiles = 40 * min(rows, TILE) ** 2
        scatters = 8 * graphs * (rows + width) * width
        return super()._plane_bytes(rows, features) + scatters + 100 * edges + tiles


@parameters
class GEPSVM(TwinSVM):
    """The generalised eigenvalue proximal SVM. It is solved directly, and so has no gap.

    With A the positive rows and B the others, plane 1 minimises (‖Aw + b‖² + δ‖w‖²) / ‖Bw + b‖².

    Parameters
    ----------
    delta : float, default=0.001
        δ, the weight on ‖w‖².

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from svmbench import GEPSVM
    >>> X, y = make_moons(200, noise=0.2, random_state=0)
    >>> model = GEPSVM(kernel="rbf", sigma=0.7).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    delta: float = parameter(1e-3, POSITIVE)

    distance: ClassVar[str] = "perpendicular"
    penalises_w: ClassVar[bool] = True
    path: ClassVar[tuple[str, ...]] = ("delta",)

    def _planes(self, side: Side, number: int, cells: Sequence[Cell], budget: Budget) -> Taken:
        deltas, taken = _distinct(cells, "delta")
        return [side.by_ratio(delta) for delta in deltas], taken

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # A factor on a whole class cancels in the ratio, so `class_weight` cannot tilt the predictions.
        tags.classifier_tags.poor_score = True
        return tags


def _distinct(cells: Sequence[Cell], name: str) -> tuple[list[float], list[int]]:
    """A parameter's different values, and each cell's position among them."""
    distinct, positions = np.unique([cell[name] for cell in cells], return_inverse=True)
    return distinct.tolist(), positions.tolist()
