"""A search's task, as a worker runs it."""

from svmbench.experiment.material import Material, Scope, Setup
from svmbench.search.blocks import Block, BlockScores, score_block
from svmbench.search.metrics import Metric


def score(setup: Setup, scope: Scope, metric: Metric, block: Block, material: Material) -> BlockScores:
    return score_block(setup.build(), *material.searched(scope), setup.scale, metric, block)
