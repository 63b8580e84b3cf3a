"""How far a solver is to go, and how much work it may do.

Work is counted and never timed, so that a result does not depend on the machine's load. Each solver counts
in units of its own, and says what one value of C may cost in a search.
"""

import math
from typing import NamedTuple

TOLERANCE = 1e-3  # on the relative duality gap, (primal − dual) / primal
# As multiples of what a search allows. The first only has to end a hopeless fit. The second resolved the
# rankings of generated tables with a rare class, down to remainders of a millionth of the margin.
UNCAPPED, RANKING = 100, 6


class Budget(NamedTuple):
    tolerance: float = TOLERANCE
    capped: bool = False  # whether this is a search's first visit, in which a hard cell may stop early
    ranked: bool = False  # whether the order of the decision values counts: see ranking.py
    iterations: float = math.inf  # for one C, as each solver counts them

    def work(self, in_a_search: float) -> float:
        return in_a_search if self.capped else UNCAPPED * in_a_search
