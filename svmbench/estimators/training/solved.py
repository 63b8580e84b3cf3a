"""The answers to many problems, as flat arrays. An object for each would cost more than solving it."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmbench.estimators.training.trainer import Ending
from svmbench.solvers.problem import Solution


class Solved(NamedTuple):
    """Some machines. Each entry of their β is given by its row, its machine and its value."""

    rows: np.ndarray
    owners: np.ndarray
    beta: np.ndarray
    biases: np.ndarray
    others: dict[int, Solution]  # the machines that were solved one by one, and may have w in place of β

    @classmethod
    def of(cls, solutions: dict[int, Solution], count: int) -> "Solved":
        biases = np.zeros(count)
        parts = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        for owner, one in solutions.items():
            biases[owner] = one.bias
            if one.beta is not None:
                used = np.flatnonzero(one.beta)
                parts.append((one.rows[used], np.full(len(used), owner), one.beta[used]))
        rows, owners, beta = map(np.concatenate, zip(*parts, strict=True))
        return cls(rows, owners, beta, biases, solutions)

    def support(self) -> tuple[np.ndarray, Any]:
        """The rows that any machine rests on, and β by row and machine: sparse, if it is mostly zeros."""
        used = np.bincount(self.rows) > 0
        places = (np.cumsum(used) - 1)[self.rows]
        support = np.flatnonzero(used)
        shape = len(support), len(self.biases)
        if shape[0] * shape[1] > max(4 * len(self.beta), 10_000):
            return support, sparse.csr_array((self.beta, (places, self.owners)), shape)
        beta = np.zeros(shape)
        beta[places, self.owners] = self.beta
        return support, beta


class Batched(NamedTuple):
    """What batches solved, at each C. A problem that they left has zeros."""

    rows: np.ndarray  # of each entry of β
    owners: np.ndarray  # each entry's problem
    beta: np.ndarray  # by C and entry
    biases: np.ndarray  # this and the rest by C and problem
    gaps: np.ndarray
    steps: np.ndarray


class Paths(NamedTuple):
    """Every problem's answer in every cell."""

    batched: Batched
    places: np.ndarray  # each cell's position among the batches' values of C
    alone: dict[int, list[Solution]]  # of the problems that were solved one by one, by number and cell

    def ending(self, cell: int) -> Ending:
        gaps = self.batched.gaps[self.places[cell]]
        steps = self.batched.steps[self.places[cell]]
        solver = "smo" if len(self.alone) < len(gaps) else ""
        batch = Ending(float(gaps.max()), True, int(steps.max()), solver)
        return Ending.worst(batch, *(solutions[cell] for solutions in self.alone.values()))

    def solved(self, cells: range) -> Solved:
        """The machines of some cells, cell after cell."""
        rows, owners, beta, biases, _, _ = self.batched
        count = biases.shape[1]
        chosen = self.places[cells]
        alone = {
            k * count + number: solutions[cell]
            for k, cell in enumerate(cells)
            for number, solutions in self.alone.items()
        }
        rest = Solved.of(alone, len(cells) * count)
        k, entry = np.nonzero(beta[chosen])
        return Solved(
            np.concatenate([rows[entry], rest.rows]),
            np.concatenate([k * count + owners[entry], rest.owners]),
            np.concatenate([beta[chosen[k], entry], rest.beta]),
            biases[chosen].ravel() + rest.biases,
            alone,
        )
