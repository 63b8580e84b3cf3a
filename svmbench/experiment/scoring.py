"""A search's task, as a worker runs it. It is apart from fitting.py, so an edit there keeps stored sweeps."""

from collections.abc import Iterable, Iterator, Sequence

from svmbench.data.sample import Sample
from svmbench.experiment.material import Material, Scope, Setup
from svmbench.search.blocks import score_folds
from svmbench.search.objective import Objective
from svmbench.search.work import Block, FoldScores


def score(
    scope: Scope, objective: Objective, block: Block, setup: Setup, material: Material, parts: Sequence[int]
) -> Iterator[FoldScores]:
    sample, splits = material.searched(scope)
    block = block._replace(cells=setup.cells)
    runs: Iterable[tuple[Sample, Sequence[int]]] = [(sample, parts)]
    if scope.clean and material.level.noisy:
        runs = ((material.seen(block.asked(len(splits))[part]), [part]) for part in parts)
    for rows, own in runs:
        yield from score_folds(
            setup.build({}), setup.stored(rows), splits, setup.scale, objective, block, own
        )
