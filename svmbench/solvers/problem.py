"""The one problem that the solvers take, and what they return.

    dual    maximise  tᵀβ − ½ βᵀKβ   over  C·low ≤ β ≤ C·high
    primal  minimise  ½‖w‖² + C Σ max(highᵢ rᵢ, lowᵢ rᵢ),  where rᵢ = tᵢ − w·φ(xᵢ) and w = Σ βᵢ φ(xᵢ)

t holds the targets, r the residuals, and Kᵢⱼ = φ(xᵢ)·φ(xⱼ). A free bias b is subtracted from each residual.
It adds the constraint Σβ = C·total to the dual, and the term C·total·b to the primal.

To classify, t is ±1 and βᵢ lies between 0 and tᵢ times the row's weight, which makes the loss the hinge
(Cortes and Vapnik, "Support-vector networks", 1995). The solvers' tuning assumes targets of about that size.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from svmbench.errors import InputError
from svmbench.linalg.jit import jit


@dataclass(frozen=True)
class Problem:
    rows: np.ndarray  # which of the solver's rows take part, in rising order; the other arrays follow these
    targets: np.ndarray
    low: np.ndarray  # never above zero
    high: np.ndarray  # never below zero
    total: float = 0.0
    constant: float = 0.0  # the decision value of the best constant model, or 0 if that is not known

    @classmethod
    def of_signs(cls, signs: np.ndarray, weights: np.ndarray) -> Self:
        """The hinge problem of labels ±1. Rows of zero sign or weight take no part."""
        rows = np.flatnonzero(signs * weights)
        ends = (signs[rows] * weights[rows]).astype(float)
        return cls(rows, np.sign(ends), np.minimum(ends, 0), np.maximum(ends, 0), 0.0, np.sign(ends.sum()))

    @property
    def weights(self) -> np.ndarray:
        return self.high - self.low


@dataclass(frozen=True)
class Pack:
    """Some problems whose totals are zero, with their arrays laid end to end for compiled code."""

    first: int  # the number of its first problem, among all
    starts: np.ndarray
    rows: np.ndarray
    targets: np.ndarray
    low: np.ndarray
    high: np.ndarray
    constants: np.ndarray

    def __getitem__(self, number: int) -> Problem:
        part = slice(self.starts[number], self.starts[number + 1])
        return Problem(
            self.rows[part], self.targets[part], self.low[part], self.high[part], 0.0, self.constants[number]
        )


class Problems(NamedTuple):
    """All the problems of a fit. They are made when needed, since together they can outweigh the data."""

    sizes: np.ndarray  # the rows of each
    packs: Callable[[], Iterable[Pack]]

    @classmethod
    def of(cls, make: Callable[[], Iterable[Problem]], sizes: Sequence[Any]) -> "Problems":
        def packs() -> Iterator[Pack]:
            for number, p in enumerate(make()):
                yield Pack(
                    number,
                    np.array([0, len(p.rows)]),
                    p.rows,
                    p.targets,
                    p.low,
                    p.high,
                    np.array([p.constant]),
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


@jit
def primal_value(
    box: tuple, beta: np.ndarray, residuals: np.ndarray, squared_norm: float
) -> tuple[float, float]:
    """The primal value of s·w, and the stretch s. `box` is (t, C·low, C·high).

    At large C, a margin a hair under its target costs far more than stretching w until it reaches that
    target, so the better of w and the stretched w is taken. Stretching changes the sign of no decision.
    """
    targets, low, high = box
    loss = 0.0
    bits = 0  # of the worst shortfall, since a maximum vectorises only over integers
    for i in range(len(targets)):
        r = residuals[i]
        loss += max(high[i] * r, low[i] * r)
        may_move = ((r > 0) & (beta[i] < high[i])) | ((r < 0) & (beta[i] > low[i]))
        bits = max(bits, np.float64(r / targets[i]).view(np.int64) * may_move)
    worst = np.int64(bits).view(np.float64)
    plain = squared_norm / 2 + loss
    if not 0 < worst < 0.5:
        return plain, 1.0
    stretch = 1 / (1 - worst)
    stretched = stretch * stretch * squared_norm / 2
    for i in range(len(targets)):
        residual = targets[i] - stretch * (targets[i] - residuals[i])
        stretched += max(high[i] * residual, low[i] * residual)
    return (stretched, stretch) if stretched < plain else (plain, 1.0)


def relative_gap(primal: float, dual: float) -> float:
    """No dual value exceeds a primal one, so where one seems to, the excess is a measure of the rounding."""
    if not np.isfinite(primal - dual):
        return 1.0
    return float(min(abs(primal - dual) / max(abs(primal), abs(dual), 1e-300), 1.0))


def refuse_overflow(*squared_norms: float) -> None:
    if not all(norm < 1e150 for norm in squared_norms):
        raise InputError("the features are so large that their products overflow; scale them")
