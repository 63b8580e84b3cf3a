"""The searches of `SweepSearchCV`, one for each of its grids, on joblib's workers."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.model_selection import ParameterGrid

from svmbench.data.sample import numeric_part, text_columns
from svmbench.estimators.contract import Cell, Shape
from svmbench.linalg.rows import nonzeros
from svmbench.search.agenda import Job
from svmbench.search.choice import Choice, Grid, drive
from svmbench.search.cv_results import Ledger, identity
from svmbench.search.parallel import run_jobs
from svmbench.search.pipelines import Steps
from svmbench.search.refit import configured
from svmbench.search.strategies import Strategy, begin_search
from svmbench.search.validation import Validation
from svmbench.search.work import Block, BlockScores


@dataclass
class GridSearches:
    validation: Validation
    ledger: Ledger
    may_cap: bool  # whether one score decides, so that a hard cell that is far behind may stop early
    n_jobs: int | None
    pre_dispatch: int | str
    # A number for each setting of a Pipeline's steps before the last, which names the files of its rows.
    shelves: dict[tuple, int] = field(default_factory=dict)

    def run(self, strategy: Strategy, grids: Sequence[Grid]) -> list[Cell]:
        """Fill the ledger. Returns all cells, in the order in which ties are broken."""
        work = self.validation
        steps = Steps.of(work.estimator)
        shares_steps = steps.prefix and all(map(steps.sweeps, grids))
        with TemporaryDirectory(prefix="svmbench-") if shares_steps else nullcontext() as folder:
            score = partial(self._score, folder)
            rows = work.given.sample, work.splits

            def choose(grid: Grid) -> Choice:
                return drive(begin_search(strategy, work.estimator, grid, work.objective, *rows), score)

            choices = list(map(choose, grids))
            # A strategy takes 1 and 1.0 for one value, but to some estimators they are a count and a share.
            known = {identity(cell.params) for choice in choices for cell in choice.cells}
            merged = (cell for cell in ParameterGrid(grids) if identity(cell) not in known)
            choices += [choose({name: [value] for name, value in cell.items()}) for cell in merged]
            score(self._play_off([choice.winner.params for choice in choices if choice.winner]))
        return [cell.params for choice in choices for cell in choice.cells]

    def _play_off(self, winners: list[Cell]) -> list[Block]:
        """Adaptive searches may settle on different rungs. Their winners are compared on the highest."""
        if not winners:
            return []
        top = max((self.ledger[cell] for cell in winners), key=lambda entry: entry.rows)
        rows = None if top.rows == self.ledger.whole else top.rows
        behind = [cell for cell in winners if self.ledger[cell].rows < top.rows]
        return [Block([cell], False, tuple(top.folds), rows) for cell in behind]

    def _score(self, folder: str | None, blocks: list[Block]) -> list[BlockScores]:
        steps = Steps.of(self.validation.estimator)
        jobs = [self._job(block._replace(capped=block.capped and self.may_cap), folder) for block in blocks]
        results = run_jobs(jobs, self.n_jobs, self.pre_dispatch, steps.is_ours and not steps.prefix)
        return list(map(self.ledger.record, blocks, results))

    def _job(self, block: Block, folder: str | None) -> Job:
        work = self.validation
        cell = block.cells[0]
        estimator = configured(work.estimator, cell)
        steps = Steps.of(estimator)
        before = identity({name: value for name, value in cell.items() if not name.startswith(steps.prefix)})
        shelf = Path(folder, str(self.shelves.setdefault(before, len(self.shelves)))) if folder else None
        divisible = not work.sweeps(estimator) or steps.divisible(lambda: self._shape)
        return Job(partial(work.measure, block, shelf), len(block.asked(len(work.splits))), divisible)

    @cached_property
    def _shape(self) -> Shape:
        X = self.validation.given.sample.X
        X = numeric_part(X, text_columns(X))
        return Shape(X.shape[0], X.shape[1], nonzeros(X))
