"""A block's scores on all its folds, as a driver gathers them."""

from svmbench.search.blocks import score_folds
from svmbench.search.choice import Scored
from svmbench.search.work import joined


def score_block(estimator, sample, splits, scale, objective, block):
    parts = range(len(block.asked(len(splits))))
    return joined(list(score_folds(estimator, sample, splits, scale, objective, block, parts)))


def scored_cells(*arguments):
    result = score_block(*arguments)
    return [Scored.of(cell, result, i) for i, cell in enumerate(arguments[-1].cells)]
