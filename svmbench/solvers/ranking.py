"""A tolerance that is tight enough to rank the rows.

Where one class is rare, the best model can be nearly constant: its decision values are −1 plus a small
remainder, and the remainder alone orders the rows. The gap measures errors against a margin of 1, so it must
then shrink with the remainder. If the remainder cannot be told from the solver's error, and a constant model
is no worse, that model is the answer: it ranks all rows alike, and not by noise.
"""

from collections.abc import Callable

import numpy as np

from svmbench.linalg.jit import jit

# Both were read off generated tables with 1% to 5% of one class, by comparing ROC AUC with that of fits at
# far tighter tolerances.
FULL_SPREAD = 0.3  # below this spread, the tolerance shrinks in proportion
RESOLVED = 0.2  # the largest gap, as a share of the spread, at which the order is more than noise
TIGHTEST = 1e-10  # near the rounding of a sum of many losses


@jit
def spread_of(decisions: np.ndarray, constant: np.ndarray) -> float:
    """How much the decision values vary beyond a `constant` model's, as a share of their size."""
    mean = size = variance = 0.0
    for i in range(len(decisions)):
        mean += (decisions[i] - constant[i]) / len(decisions)
        size += decisions[i] * decisions[i]
    for i in range(len(decisions)):
        variance += (decisions[i] - constant[i] - mean) ** 2
    return np.sqrt(variance / size) if size else 0.0


@jit
def ranking_tolerance(tolerance: float, spread: float) -> float:
    return max(tolerance * min(spread / FULL_SPREAD, 1), min(TIGHTEST, tolerance))


def tighten(
    gap: float, tolerance: float, spread: Callable[[], float], solve_to: Callable[[float], float]
) -> None:
    """Solve on until the gap suits the spread, or until `solve_to` returns a larger gap than it was given."""
    wanted = tolerance
    while gap <= wanted:
        wanted = ranking_tolerance(tolerance, spread())
        if gap <= wanted:
            return
        wanted = max(wanted / 2, TIGHTEST)
        gap = solve_to(wanted)


def is_noise(gap: float, spread: float) -> bool:
    return max(gap, TIGHTEST) > RESOLVED * spread
