"""The one problem that the solvers take, and what they return.

    dual    maximise  tᵀβ − ε Σ|βᵢ| − ½ βᵀKβ   over  C·low ≤ β ≤ C·high
    primal  minimise  ½‖w‖² + C Σ max(highᵢ (rᵢ − ε), 0, lowᵢ (rᵢ + ε))

t holds the targets, rᵢ = tᵢ − w·φ(xᵢ) is a residual, w = Σ βᵢ φ(xᵢ), and Kᵢⱼ = φ(xᵢ)·φ(xⱼ). Residuals within
the tube ±ε cost nothing. A free bias b is subtracted from each residual. It adds the constraint Σβ = C·total
to the dual, and the term C·total·b to the primal. With vᵢ for a row's weight:

    to classify      t = ±1, ε = 0, and βᵢ lies between 0 and tᵢvᵢ, which makes the loss the hinge
                     (Cortes and Vapnik, "Support-vector networks", 1995)
    to regress       βᵢ lies within ±vᵢ. It is the difference of the usual two variables, of which one is zero
                     (Drucker, Burges, Kaufman, Smola and Vapnik, "Support vector regression machines", 1997)
    for one class    t = 0, ε = 0, βᵢ lies between 0 and vᵢ, and total = ν Σ vᵢ (Schölkopf, Platt,
                     Shawe-Taylor, Smola and Williamson, "Estimating the support of a high-dimensional
                     distribution", 2001)

The solvers' tuning assumes targets of about 1. In compiled code, a `box` is (t, C·low, C·high, ε).
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from svmbench.errors import InputError
from svmbench.linalg.jit import inlined, jit

NEVER = 1e30  # a toll that no residual can pay, and that float32 can hold


@dataclass(frozen=True)
class Problem:
    rows: np.ndarray  # which of the solver's rows take part, in rising order; the other arrays follow these
    targets: np.ndarray
    low: np.ndarray  # never above zero
    high: np.ndarray  # never below zero
    total: float = 0.0
    constant: float = 0.0  # the decision value of the best constant model, or 0 if that is not known
    tube: float = 0.0  # ε

    @classmethod
    def of_signs(cls, signs: np.ndarray, weights: np.ndarray) -> Self:
        """The hinge problem of labels ±1. Rows of zero sign or weight take no part."""
        rows = np.flatnonzero(signs * weights)
        ends = (signs[rows] * weights[rows]).astype(float)
        return cls(rows, np.sign(ends), np.minimum(ends, 0), np.maximum(ends, 0), 0.0, np.sign(ends.sum()))

    @property
    def is_two_sided(self) -> bool:
        """Whether β can take either sign on a row, as in a regression."""
        return bool(self.low[0] < 0 < self.high[0])

    @property
    def weights(self) -> np.ndarray:
        return self.high - self.low


@dataclass(frozen=True)
class Pack:
    """Some problems of one total and one tube, with their arrays laid end to end for compiled code."""

    first: int  # the number of its first problem, among all
    starts: np.ndarray
    rows: np.ndarray
    targets: np.ndarray
    low: np.ndarray
    high: np.ndarray
    constants: np.ndarray
    total: float = 0.0
    tube: float = 0.0

    def __getitem__(self, number: int) -> Problem:
        part = slice(self.starts[number], self.starts[number + 1])
        arrays = self.rows[part], self.targets[part], self.low[part], self.high[part]
        return Problem(*arrays, self.total, self.constants[number], self.tube)


class Problems(NamedTuple):
    """All the problems of a fit. They are made when needed, since together they can outweigh the data."""

    sizes: np.ndarray  # the rows of each
    packs: Callable[[], Iterable[Pack]]

    @classmethod
    def of(cls, make: Callable[[], Iterable[Problem]], sizes: Sequence[Any]) -> "Problems":
        def packs() -> Iterator[Pack]:
            for number, p in enumerate(make()):
                arrays = p.rows, p.targets, p.low, p.high
                yield Pack(
                    number, np.array([0, len(p.rows)]), *arrays, np.array([p.constant]), p.total, p.tube
                )

        return cls(np.array(sizes), packs)

    def each(self) -> Iterator[Problem]:
        return (pack[number] for pack in self.packs() for number in range(len(pack.constants)))


@dataclass(frozen=True)
class Solution:
    coefficients: Any  # w, for a solver that keeps it
    gap: float | None  # None for a method that has no dual bound
    converged: bool
    iterations: int
    solver: str
    bias: float = 0.0
    rows: Any = None  # the problem's rows, and β on each, where the model is made of support vectors
    beta: Any = None
    decisions: Any = None  # on all the solver's rows, held-out ones too, where it has them for free


@inlined
def loss(residual: float, low: float, high: float, tube: float) -> float:
    return max(high * (residual - tube), 0.0, low * (residual + tube))


@inlined
def toll(beta: float, high: float, tube: float) -> float:
    """The residual above which β gains by rising. That of −β under −low is the same for falling."""
    return NEVER if beta >= high else -tube if beta < 0 else tube


@inlined
def settled(above: float, below: float, low: float, high: float) -> float:
    """The best β in its box, given the best with no bounds if it were above zero, and if it were below."""
    return min(max(min(max(above, 0.0), below), low), high)


@inlined
def may_move(beta: float, residual: float, low: float, high: float, tube: float, near: float) -> bool:
    """Whether β would gain by moving, if its residual were off by `near`."""
    return (residual - toll(beta, high, tube) > -near) | (-residual - toll(-beta, -low, tube) > -near)


@jit
def can_stretch(box: tuple) -> bool:
    """Whether each row asks for a margin on one side alone, which stretching w can only widen."""
    targets, low, high, _ = box
    others = 0
    for i in range(len(targets)):
        others += ((high[i] > 0) & (targets[i] <= 0)) | ((low[i] < 0) & (targets[i] >= 0))
    return others == 0


@jit
def primal_value(
    box: tuple, beta: np.ndarray, residuals: np.ndarray, squared_norm: float
) -> tuple[float, float]:
    """The primal value of s·w, and the stretch s.

    At large C, a margin a hair under its target costs far more than stretching w until it reaches that
    target, so the better of w and the stretched w is taken. Stretching changes the sign of no decision.
    """
    targets, low, high, tube = box
    losses = 0.0
    bits = 0  # of the worst shortfall, since a maximum vectorises only over integers
    for i in range(len(targets)):
        r = residuals[i]
        losses += loss(r, low[i], high[i], tube)
        short = ((r > 0) & (beta[i] < high[i])) | ((r < 0) & (beta[i] > low[i]))
        bits = max(bits, np.float64(r / targets[i]).view(np.int64) * short)
    worst = np.int64(bits).view(np.float64)
    plain = squared_norm / 2 + losses
    if not (0 < worst < 0.5 and can_stretch(box)):
        return plain, 1.0
    stretch = 1 / (1 - worst)
    stretched = stretch * stretch * squared_norm / 2
    for i in range(len(targets)):
        stretched += loss(targets[i] - stretch * (targets[i] - residuals[i]), low[i], high[i], tube)
    return (stretched, stretch) if stretched < plain else (plain, 1.0)


def worsened(box: tuple, residuals: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The residuals, each moved by its error in the direction that costs more."""
    _, low, high, _ = box
    return residuals + np.copysign(errors, np.where(low * high < 0, residuals, low + high))


def relative_gap(primal: float, dual: float) -> float:
    """No dual value exceeds a primal one, so where one seems to, the excess is a measure of the rounding."""
    if not np.isfinite(primal - dual):
        return 1.0
    return float(min(abs(primal - dual) / max(abs(primal), abs(dual), 1e-300), 1.0))


def refuse_overflow(*squared_norms: float) -> None:
    if not all(norm < 1e150 for norm in squared_norms):
        raise InputError("the features are so large that their products overflow; scale them")
