"""The one search behind `run`, `tune` and the Python API.

splits = folds(sample, 5, seed)                                              # splits.py
score = partial(score_block, estimator, sample, splits, scale, metric)       # blocks.py
choice = drive(choose(estimator, grid), lambda blocks: map(score, blocks))   # choice.py
fit = fit_model(estimator, choice.winner.params, sample, scale)              # model.py
evaluate(fit.model, test).metrics
"""
