"""A search's task, as a worker runs it."""

from svmbench.experiment.material import Material, Scope, Setup
from svmbench.search.blocks import Block, BlockScores, score_block
from svmbench.search.metrics import Metric


def score(setup: Setup, scope: Scope, metric: Metric, block: Block, material: Material) -> BlockScores:
    sample, splits = material.searched(scope)
    return score_block(setup.build(), setup.stored(sample), splits, setup.scale, metric, block)
