"""How `tune --time` spends its time. Without a limit, everything is affordable."""

import time
from dataclasses import dataclass
from math import inf, sqrt

# Shares of the time that is left when each step begins. They are judgements.
SEARCH = 0.55
LEADER = 0.35  # for the fit that gives the best method its honest score
RUNNER_UP = 0.05  # for the same fit of each other method
FINAL = 0.85


@dataclass(frozen=True)
class Allowance:
    end: float = inf  # on the wall clock, which a cluster's machines share

    def until(self, share: float) -> float:
        now = time.time()
        return now + share * (self.end - now)

    def rows(self, share: float, rows: int, seconds: float) -> float:
        """The rows that a fit can take in a share of the time left, given the seconds that some took.

        The cost is taken to grow as the square of the rows, as a kernel's does.
        """
        return rows * sqrt(share * max(self.end - time.time(), 0) / max(seconds, 1e-3))
