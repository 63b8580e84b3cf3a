"""A search's task, as a worker runs it.

It is not in fitting.py, so that an edit to that file does not discard the stored scores of searches.
"""

from collections.abc import Iterable, Iterator, Sequence

from svmbench.data.sample import Sample
from svmbench.experiment.material import Material, Scope, Setup
from svmbench.search.blocks import score_folds
from svmbench.search.work import Block, FoldScores


def score(
    scope: Scope, block: Block, setup: Setup, material: Material, parts: Sequence[int]
) -> Iterator[FoldScores]:
    sample, splits = material.searched(scope)
    block = block._replace(cells=setup.cells)
    runs: Iterable[tuple[Sample, Sequence[int]]] = [(sample, parts)]
    if scope.clean and material.level.noisy:  # each split then has its own noise
        runs = ((material.seen(block.asked(len(splits))[part]), [part]) for part in parts)
    for rows, own in runs:
        yield from score_folds(
            setup.build({}), setup.stored(rows), splits, setup.scale, setup.objective, block, own
        )
