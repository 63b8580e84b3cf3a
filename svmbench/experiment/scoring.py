"""A search's task, as a worker runs it. It is apart from fitting.py, so an edit there keeps stored sweeps."""

from svmbench.experiment.material import Material, Scope, Setup
from svmbench.search.blocks import score_block
from svmbench.search.objective import Objective
from svmbench.search.work import Block, BlockScores


def score(scope: Scope, objective: Objective, block: Block, setup: Setup, material: Material) -> BlockScores:
    sample, splits = material.searched(scope)
    block = block._replace(cells=setup.cells)
    return score_block(setup.build({}), setup.stored(sample), splits, setup.scale, objective, block)
