"""Trainers that solve small problems in compiled batches, and only the hard or large ones one by one."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from svmbench.estimators.contract import Cell
from svmbench.estimators.training.solved import Batched, Paths, Solved
from svmbench.estimators.training.trainer import Ending, Machines, Trainer, in_batches
from svmbench.linalg.kernels import Kernel
from svmbench.linalg.lazy_matrix import STORED, Sources
from svmbench.linalg.rows import Rows
from svmbench.linalg.threads import blas_on_one_thread, in_threads
from svmbench.solvers.budget import Budget
from svmbench.solvers.kernel.batch import LARGEST, SOLVED, solve_batch
from svmbench.solvers.problem import Pack, Problem, Problems, Solution

MOST_MACHINES = 2**14  # the most that a sweep holds at once, unless one cell has more
# A lone regression is batched only if the batch may pass over its kernel matrix this many times. Newton steps
# were slower than a batch at 442 rows, and quicker at 2,000.
REGRESSION_PASSES = 5


class BatchTrainer(Trainer):
    """`kernel` and `scale` are as in `KernelPath`. Unless `batched`, each problem is solved on its own."""

    kernel: Kernel
    batched = True
    scale: np.ndarray | None = None

    @abstractmethod
    def expand(self, solved: Solved) -> Machines: ...

    def kernel_rows(self) -> Any:
        """The rows as the kernel sees them."""
        return self.X

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.kernel, self.kernel_rows())

    def batch_work(self, sizes: np.ndarray) -> np.ndarray:
        """For problems of these sizes, the entries that a batch may read for one C before it gives up.

        Past some 50 steps for each row, the active rows and the Newton steps of `KernelPath` were quicker.
        """
        return 50.0 * sizes * (sizes + 1000)

    def machines(self, solutions: Sequence[Solution]) -> Machines:
        return self.expand(Solved.of(dict(enumerate(solutions)), len(solutions)))

    def fit(self, problems: Problems, cell: Cell, budget: Budget) -> tuple[Machines, Ending]:
        if not self._takes(problems, [cell]):
            return super().fit(problems, cell, budget)
        paths = self._solve_all(problems, [cell], budget)
        return self.expand(paths.solved(range(1))), paths.ending(0)

    @blas_on_one_thread()  # so that a score is the same however many cores are idle
    def held_out(
        self, problems: Problems, cells: Sequence[Cell], budget: Budget, held: Any, reduce: Callable
    ) -> tuple[np.ndarray, list[Ending]]:
        if not self._takes(problems, cells):
            return super().held_out(problems, cells, budget, held, reduce)
        paths = self._solve_all(problems, cells, budget)
        count = len(problems.sizes)
        step = max(MOST_MACHINES // count, 1)
        rows = self.X[held] if held.ndim == 1 else held
        parts = []
        for first in range(0, len(cells), step):
            machines = self.expand(paths.solved(range(len(cells))[first : first + step]))
            decisions = map(machines.decide, in_batches(rows, count * step))
            parts.append(np.concatenate([reduce(part.reshape(len(part), -1, count)) for part in decisions]))
        return np.concatenate(parts, axis=1), list(map(paths.ending, range(len(cells))))

    def _takes(self, problems: Problems, cells: Sequence[Cell]) -> bool:
        """Whether a batch is worth trying on these problems."""
        small = problems.sizes[problems.sizes <= LARGEST]
        if not self.batched or not len(small):
            return False
        if not self.sources.choose(small.max(), len(cells) * self.batch_work(small).sum()):
            return False
        if len(problems.sizes) > 1:
            return True
        problem = next(problems.each())
        if problem.is_two_sided:  # a regression computes and moves nearly every row
            return REGRESSION_PASSES * small[0] ** 2 < self.batch_work(small)[0]
        # A one-class problem takes so few steps that a whole stored matrix would not repay its cost.
        return self.sources.kind != STORED or not problem.total

    def _solve_all(self, problems: Problems, cells: Sequence[Cell], budget: Budget) -> Paths:
        Cs, places = np.unique([float(cell["C"]) for cell in cells], return_inverse=True)
        cost = 10 * (problems.sizes**2).sum()
        attempts = in_threads(partial(self._attempt, Cs, budget), problems.packs(), cost)
        hard = {number: problem for _, left in attempts for number, problem in left.items()}
        solutions = self.each(lambda problem: self.solve(problem, cells, budget), hard.values(), problems)
        arrays = zip(*(batched for batched, _ in attempts), strict=True)
        batched = Batched(*(np.concatenate(parts, axis=-1) for parts in arrays))
        return Paths(batched, places, dict(zip(hard, solutions, strict=True)))

    def _attempt(self, Cs: np.ndarray, budget: Budget, pack: Pack) -> tuple[Batched, dict[int, Problem]]:
        """What a batch solved, and the problems that it left, by number."""
        batch = solve_batch(self.sources, self.scale, pack, Cs, budget, self.batch_work(np.diff(pack.starts)))
        used = np.flatnonzero(batch.beta.any(axis=0))
        owners = pack.first + np.searchsorted(pack.starts, used, side="right") - 1
        left = {pack.first + p: pack[p] for p in np.flatnonzero(batch.states != SOLVED).tolist()}
        solved = Batched(pack.rows[used], owners, batch.beta[:, used], batch.biases, batch.gaps, batch.steps)
        return solved, left


def newton_work(rows: Rows, sizes: np.ndarray) -> np.ndarray:
    """About what `LinearPath` takes on that many of these rows, in the units of a batch.

    That is a dozen steps, each a few calls from Python, a few passes over the rows, and a small factor.
    """
    step = 250_000 + 4 * rows.cost / rows.shape[0] * sizes + np.minimum(sizes / 3, rows.shape[1]) ** 3 / 20
    return 12 * step
