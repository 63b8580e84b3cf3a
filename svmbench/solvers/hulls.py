"""The nearest points of two classes' convex hulls, each shrunk about its centroid: x′ = m + λ(x − m).

After Tian, Liu and Liu, "Modified linear SVM" (2007), with the rule for λ that docs/survey.md gives.
The nearest points c and d minimise ‖Σ αᵢyᵢx′ᵢ‖ over α ≥ 0 that sum to 1 in each class, and the plane halfway
between them is the hard-margin plane. That problem, and the linear program for the λ* at which the hulls
touch, rest on few rows: each is solved exactly on a working set, which the worst violators then join.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from svmbench.errors import InputError
from svmbench.solvers.budget import Budget
from svmbench.solvers.problem import relative_gap

SEARCH_ROUNDS = 30  # each adds half as many rows as there are features, and a solution needs about twice that
ROUNDING = 1e-12  # of the data's size: a shorter distance counts as none
TIE = 1e-9  # of a typical value: rows that are closer along w are level, and no plane goes between them
WIDEST = 1e6  # times the typical column; at 1e10 the nearest points were lost
BALANCE = 1e3  # the weight that holds the two classes' sums of α equal, to about its inverse square


class Nearest(NamedTuple):
    """The plane w·x + b = 0, on which the shrunken hulls lie at ±1, and the α of their nearest points."""

    w: np.ndarray
    b: float
    alpha: np.ndarray
    gap: float  # 1 where the plane does not part the hulls
    touching: bool
    rounds: int


class Hulls:
    def __init__(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, budget: Budget) -> None:
        self.y = y
        self.positive = y > 0
        # About one of the rows, a constant feature is exactly zero, and no rounding passes for a difference.
        origin = X[0]
        sizes = abs(X).max(axis=0)
        X = X - origin
        plus, minus = (np.average(X, 0, weights * side) for side in (self.positive, ~self.positive))
        self.between = plus - minus
        self.middle = origin + (plus + minus) / 2
        self.concentric = bool((abs(self.between) <= ROUNDING * sizes).all())
        # About the centroids' midpoint, yᵢx′ᵢ = between / 2 + λ offsetsᵢ.
        self.offsets = np.where(self.positive[:, None], X - plus, minus - X)
        extents = np.maximum(abs(self.offsets).max(axis=0), abs(self.between))
        typical = np.quantile(extents[extents > 0], 0.5, method="lower") if extents.any() else 1.0
        # Least squares would take the other columns for rounding beside a far wider one. Narrowed, that one
        # is still so costly that the nearest points hardly differ in it.
        self.units = np.maximum(extents, min(extents.max(initial=0), WIDEST * typical) or 1.0)
        self.rounds = int(budget.work(SEARCH_ROUNDS))
        self.tolerance = budget.tolerance
        self.batch = max(X.shape[1] // 2, 32)
        self.working = self._deepest(self.offsets @ self.between)

    def limit(self) -> tuple[float, bool]:
        """λ*, and whether it was reached. If not, the value is smaller, and so the hulls still part below it.

        1 / λ* = min s + t, with w·(m₊ − m₋) = 1, w·(m₊ − x) ≤ s on class + and w·(x − m₋) ≤ t on class −.
        """
        working = self.working
        least = np.inf
        for _ in range(self.rounds):
            w, bound = self._least_depth(working)
            heights = self.offsets @ w / (self.between @ w)
            least = min(least, -sum(self._lowest(heights)))
            wider = np.union1d(working, self._deepest(heights))
            if reached := least <= bound * (1 + 1e-6) or len(wider) == len(working):
                break
            working = wider
        return 1 / max(least, ROUNDING), reached

    def nearest(self, factor: float) -> Nearest:
        """At λ = `factor`. The working set is kept, for the next λ."""
        for rounds in range(1, self.rounds + 1):  # noqa: B007
            signed = self.between / 2 + factor * self.offsets[self.working]
            alpha = _nearest_combination(signed / self.units, self.y[self.working])
            distance = linalg.norm(alpha @ signed)
            used = alpha > 0
            support = self.working[used]
            w = _normal_through(signed[used], self.y[support])
            heights = self.between @ w / 2 + factor * (self.offsets @ w)
            above, below = self._lowest(heights)
            apart = linalg.norm(alpha @ signed / self.units) > ROUNDING
            parted = apart and above + below > 0
            gap = relative_gap((linalg.norm(w) * distance) ** 2, (above + below) ** 2) if parted else 1.0
            deepest = self._deepest(heights)
            if ended := gap <= self.tolerance or not apart or np.isin(deepest, self.working).all():
                break
            self.working = np.union1d(support, deepest)
        stretch = 2 / (above + below) if parted else 1.0
        b = (below - above) / 2 - w @ self.middle
        alpha = np.bincount(support, alpha[used], len(self.y))
        return Nearest(stretch * w, stretch * b, alpha, gap, bool(ended and not parted), rounds)

    def _lowest(self, heights: np.ndarray) -> tuple[float, float]:
        return heights[self.positive].min(), heights[~self.positive].min()

    def _deepest(self, heights: np.ndarray) -> np.ndarray:
        """The rows of each class that reach furthest towards the other."""
        sides = [np.flatnonzero(side) for side in (self.positive, ~self.positive)]
        lowest = [np.argpartition(heights[side], min(self.batch, len(side) - 1)) for side in sides]
        return np.union1d(*(side[order[: self.batch]] for side, order in zip(sides, lowest, strict=True)))

    def _least_depth(self, working: np.ndarray) -> tuple[np.ndarray, float]:
        """The linear program on some rows. The features' units do not change λ*, so they are evened out."""
        offsets = self.offsets[working]
        positive = self.positive[working, None]
        units = np.maximum(abs(offsets).max(axis=0), abs(self.between))
        units[units == 0] = 1
        between = self.between / units
        length = linalg.norm(between)
        found = optimize.linprog(
            np.r_[np.zeros(len(units)), 1, 1],
            A_ub=-np.hstack([offsets / units, positive, ~positive]),
            b_ub=np.zeros(len(working)),
            A_eq=[np.r_[between / length, 0, 0]],
            b_eq=[1],
            bounds=[(None, None)] * len(units) + [(0, None)] * 2,
        )
        if not found.success:
            raise InputError(f"the linear program for λ* failed ({found.message}); use the method linear")
        return found.x[:-2] / units, found.fun / length


def fewest_errors(values: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    """The threshold between two rows' values with the least weight on the wrong side.

    Of equally good ones it is in the widest gap, and of equally wide ones it is the nearest to zero.
    """
    order = np.argsort(values)
    values = values[order]
    gaps = np.diff(values)
    rounding = TIE * np.median(abs(values))
    errors = np.cumsum((y * weights)[order])[:-1]  # up to a constant
    errors[gaps <= rounding] = np.inf
    best = errors <= errors.min() + ROUNDING * weights.sum()
    best &= gaps >= gaps[best].max() - rounding
    return float(min((values[:-1] + gaps / 2)[best], key=abs))


def _nearest_combination(signed: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Non-negative least squares, with the two sums of α as two more equations."""
    system = np.vstack([BALANCE * y, np.ones(len(y)), signed.T])
    alpha, _ = optimize.nnls(system, np.r_[0, 1, np.zeros(signed.shape[1])], maxiter=30 * len(y))
    return alpha / np.where(y > 0, alpha[y > 0].sum(), alpha[y < 0].sum())


def _normal_through(signed: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The shortest w with the support rows on its margins. c − d is parallel, but lost to cancellation."""
    points = y[:, None] * signed
    return linalg.lstsq(points[1:] - points[0], y[1:] - y[0], lapack_driver="gelsy")[0]
