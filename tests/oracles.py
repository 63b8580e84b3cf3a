"""Slow, plain references for the solvers' tests."""

import math
from itertools import combinations_with_replacement

import cvxpy as cp
import numpy as np


def overlapping(rows=120, features=6, seed=0, zeros=0.0):
    """Two classes that no plane parts, with labels ±1 and some share of zero entries."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features)) * (random.random((rows, features)) >= zeros)
    scores = X @ random.normal(size=features) + X[:, 0] ** 2 + random.normal(size=rows)
    return X, np.where(scores > np.median(scores), 1.0, -1.0)


def gauss_map(X, gamma, order):
    """φₐ(x) = exp(−γ‖x‖²) √((2γ)^|a| / a!) xᵃ, straight from the definition."""
    columns = []
    for degree in range(order + 1):
        for factors in combinations_with_replacement(range(X.shape[1]), degree):
            repeats = math.prod(math.factorial(factors.count(j)) for j in set(factors))
            columns.append(np.sqrt((2 * gamma) ** degree / repeats) * X[:, list(factors)].prod(axis=1))
    return np.column_stack(columns) * np.exp(-gamma * (X**2).sum(axis=1))[:, None]


def hinge_objective(squared_norm, decisions, y, bounds):
    return squared_norm / 2 + np.sum(bounds * np.maximum(1 - y * decisions, 0))


def hinge_optimum(features, y, bounds, free_bias=False):
    w, bias = cp.Variable(features.shape[1]), cp.Variable() if free_bias else 0
    losses = cp.multiply(bounds, cp.pos(1 - cp.multiply(y, features @ w + bias)))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + cp.sum(losses))).solve(cp.CLARABEL)


def kernel_optimum(K, y, bounds, free_bias=True):
    values, vectors = np.linalg.eigh(K)
    kept = values > 1e-12 * values.max()
    return hinge_optimum(vectors[:, kept] * np.sqrt(values[kept]), y, bounds, free_bias)


def assert_certified(objective, optimum, gap):
    """The reported gap is within tolerance, and really bounds the distance to the optimum."""
    assert gap <= 1e-3
    assert optimum * (1 - 1e-6) <= objective <= optimum / (1 - gap) * (1 + 1e-6)
