"""A search on this machine's cores."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sklearn.utils.parallel import Parallel, delayed

from svmbench.data.sample import Sample
from svmbench.errors import InputError
from svmbench.estimators.contract import Split
from svmbench.search.blocks import Block, BlockScores, score_block
from svmbench.search.choice import Choice, Failure, Grid, choose, drive
from svmbench.search.metrics import Metric
from svmbench.search.preprocessing import Scale


def search_locally(
    estimator: Any,
    grid: Grid,
    sample: Sample,
    splits: Sequence[Split],
    scale: Scale,
    metric: Metric,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Choice:
    """Cells that the estimator refuses make the grid incomplete. If it refuses all, so does this."""

    def score(blocks: list[Block]) -> Iterator[BlockScores | Failure]:
        # Arrays mapped from disk would be read-only, and Numba would compile everything again for them.
        workers = Parallel(jobs if len(blocks) > 1 else 1, return_as="generator", max_nbytes=None)
        work = (delayed(_attempt)(estimator, sample, splits, scale, metric, block) for block in blocks)
        progress(0, len(blocks))
        for done, result in enumerate(workers(work), 1):
            progress(done, len(blocks))
            yield result

    choice = drive(choose(estimator, grid), score)
    if choice.winner is None:
        raise InputError(choice.failures[0].cause)
    return choice


def _attempt(*arguments: Any) -> BlockScores | Failure:
    try:
        return score_block(*arguments)
    except InputError as error:
        return Failure(str(error))
