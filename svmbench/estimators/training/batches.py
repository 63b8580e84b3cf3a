"""Trainers that solve small problems in compiled batches, and only the hard or large ones one by one."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmbench.estimators.contract import Cell
from svmbench.estimators.training.trainer import Ending, Machines, Trainer, in_batches
from svmbench.linalg.kernels import Kernel
from svmbench.linalg.lazy_matrix import Sources
from svmbench.linalg.rows import Rows
from svmbench.linalg.threads import blas_on_one_thread, in_threads
from svmbench.solvers.budget import Budget
from svmbench.solvers.kernel.batch import LARGEST, SOLVED, solve_batch
from svmbench.solvers.problem import Pack, Problems, Solution

MOST_MACHINES = 2**14  # that a sweep holds at once, unless one cell has more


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
        biases[list(solutions)] = [one.bias for one in solutions.values()]
        parts = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        for owner, one in solutions.items():
            used = np.flatnonzero(one.beta if one.beta is not None else ())
            parts += [(one.rows[used], np.full(len(used), owner), one.beta[used])] if len(used) else []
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


class BatchTrainer(Trainer):
    """`kernel` and `scale` are as in `KernelPath`."""

    kernel: Kernel
    batched: bool
    scale: np.ndarray | None = None
    sources: Sources | None = None

    @abstractmethod
    def expand(self, solved: Solved) -> Machines: ...

    def kernel_rows(self) -> Any:
        """The rows as the kernel sees them."""
        return self.X

    def batch_work(self, sizes: np.ndarray) -> np.ndarray:
        """For problems of these sizes, the entries that a batch may read for one C before it gives up.

        Past some 50 steps for each row, the active rows and the Newton steps of `KernelPath` were quicker.
        """
        return 50.0 * sizes * (sizes + 1000)

    def machines(self, solutions: Sequence[Solution]) -> Machines:
        return self.expand(Solved.of(dict(enumerate(solutions)), len(solutions)))

    def fit(self, problems: Problems, cell: Cell, budget: Budget) -> tuple[Machines, Ending]:
        if not self._takes(problems, 1):
            return super().fit(problems, cell, budget)
        solved, (ending,) = self._solve_all(problems, [cell], budget)
        return self.expand(solved(0, 1)), ending

    @blas_on_one_thread()  # so that a score is the same however many cores are idle
    def held_out(
        self,
        problems: Problems,
        cells: Sequence[Cell],
        budget: Budget,
        held: Any,
        own: bool,
        reduce: Callable,
    ) -> tuple[np.ndarray, list[Ending]]:
        if not self._takes(problems, len(cells)):
            return super().held_out(problems, cells, budget, held, own, reduce)
        solved, endings = self._solve_all(problems, cells, budget)
        count = len(problems.sizes)
        step = max(MOST_MACHINES // count, 1)
        parts = []
        for first in range(0, len(cells), step):
            machines = self.expand(solved(first, min(first + step, len(cells))))
            decisions = map(machines.decide, in_batches(self.X[held] if own else held, count * step))
            parts.append(np.concatenate([reduce(part.reshape(len(part), -1, count)) for part in decisions]))
        return np.concatenate(parts, axis=1), endings

    def _takes(self, problems: Problems, n_cells: int) -> bool:
        small = problems.sizes[problems.sizes <= LARGEST]
        if not self.batched or not len(small):
            return False
        self.sources = self.sources or Sources(self.kernel, self.kernel_rows())
        return self.sources.choose(small.max(), n_cells * self.batch_work(small).sum())

    def _solve_all(
        self, problems: Problems, cells: Sequence[Cell], budget: Budget
    ) -> tuple[Callable[[int, int], Solved], list[Ending]]:
        """A function that gives the machines of a range of cells, cell after cell; and each cell's ending."""
        sources = self.sources
        assert sources
        Cs, places = np.unique([float(cell["C"]) for cell in cells], return_inverse=True)

        def attempt(pack: Pack) -> tuple:
            batch = solve_batch(sources, self.scale, pack, Cs, budget, self.batch_work(np.diff(pack.starts)))
            used = np.flatnonzero(batch.beta.any(axis=0))
            owners = pack.first + np.searchsorted(pack.starts, used, side="right") - 1
            unsolved = {pack.first + p: pack[p] for p in np.flatnonzero(batch.states != SOLVED).tolist()}
            return (
                unsolved,
                pack.rows[used],
                owners,
                batch.beta[:, used],
                batch.biases,
                batch.gaps,
                batch.steps,
            )

        left, *parts = zip(
            *in_threads(attempt, problems.packs(), 10 * (problems.sizes**2).sum()), strict=True
        )
        rows, owners, beta, biases, gaps, steps = (np.concatenate(part, axis=-1) for part in parts)
        hard = {p: problem for each in left for p, problem in each.items()}
        others = dict(
            zip(hard, self.each(lambda p: self.solve(p, cells, budget), hard.values(), problems), strict=True)
        )
        count = len(problems.sizes)
        endings = [
            Ending(float(gaps[c].max()), True, int(steps[c].max()), "smo" * (len(others) < count))
            for c in places
        ]
        for solutions in others.values():
            endings = list(map(Ending.joined, endings, solutions))

        def solved(first: int, last: int) -> Solved:
            chosen = places[first:last]
            alone = {k * count + p: each[first + k] for k in range(len(chosen)) for p, each in others.items()}
            rest = Solved.of(alone, len(chosen) * count)
            cell, entry = np.nonzero(beta[chosen])
            return Solved(
                np.concatenate([rows[entry], rest.rows]),
                np.concatenate([cell * count + owners[entry], rest.owners]),
                np.concatenate([beta[chosen[cell], entry], rest.beta]),
                biases[chosen].ravel() + rest.biases,
                alone,
            )

        return solved, endings


def newton_work(rows: Rows, sizes: np.ndarray) -> np.ndarray:
    """About what `LinearPath` takes on that many of these rows, in the units of a batch.

    That is a dozen steps, each a few calls from Python, a few passes over the rows, and a small factor.
    """
    return 12 * (
        250_000 + 4 * rows.cost / rows.shape[0] * sizes + np.minimum(sizes / 3, rows.shape[1]) ** 3 / 20
    )
