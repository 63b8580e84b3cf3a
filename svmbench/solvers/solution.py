"""What a solver returns, and the limits that it works under."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from svmbench.errors import InputError

TOLERANCE = 1e-3  # on the relative duality gap, (primal − dual) / primal


class Budget(NamedTuple):
    """How far a solver is to go."""

    tolerance: float = TOLERANCE
    capped: bool = False  # whether a hard cell of a search may stop early
    ranked: bool = False  # whether the order of the decision values counts: see ranking.py


@dataclass(frozen=True)
class Solution:
    coefficients: Any
    gap: float | None  # None for a method that has no dual bound
    converged: bool
    iterations: int
    solver: str
    bias: float = 0.0
    decisions: Any = None  # on all rows, held-out ones too, where the solver has them for free
    beta: Any = None  # where the coefficients are w and the caller needs the dual point too

    def among(self, rows: np.ndarray, count: int) -> "Solution":
        """Coefficients that belong to some rows, spread out over all."""
        coefficients = np.zeros(count)
        coefficients[rows] = self.coefficients
        return replace(self, coefficients=coefficients, decisions=None)


def refuse_overflow(*squared_norms: float) -> None:
    if not all(norm < 1e150 for norm in squared_norms):
        raise InputError("the features are so large that their products overflow; scale them")
