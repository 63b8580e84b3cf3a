"""LPTSVM's matrix, Z = Yᵀ(D − W)Y = Σ_{i<j} Wᵢⱼ (yᵢ − yⱼ)(yᵢ − yⱼ)ᵀ with Wᵢⱼ = vᵢvⱼ exp(−‖xᵢ − xⱼ‖² / t).

X holds a class's rows, Y the same rows near their mean and in Z's coordinates, and v their weights.
D holds W's row sums. From Hua and Ding, "Locality preserving twin support vector machines" (2014).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from svmbench.errors import InputError
from svmbench.linalg.columns import mean_square, moved, nearest_origin
from svmbench.linalg.gram import gram
from svmbench.linalg.products import DOUBLE_UP_TO, exact_gaussians
from svmbench.linalg.rows import as_rows, as_stored
from svmbench.linalg.whitening import NEGLIGIBLE

TILE = 512  # rows of the square of W that is held at a time
UNDERFLOW = 600  # the exponent beyond which a weight is zero


def local_scatters(
    X: Any, Y: Any, weights: np.ndarray, ts: Sequence[float], neighbors: int | None
) -> list[np.ndarray]:
    """Z for each t, over all pairs or over each row's nearest neighbours. The distances are found once."""
    X = as_rows(moved(X, nearest_origin(X))).stored()
    pulls = sparse.diags_array(weights) @ Y
    if neighbors is None or neighbors >= X.shape[0] - 1:
        degrees, sums = _over_all_pairs(X, pulls, weights, ts)
    else:
        degrees, sums = _over_neighbors(X, pulls, weights, ts, neighbors)
    faintest = NEGLIGIBLE * weights.sum() * mean_square(Y, weights, centred=True)
    matrices = []
    for t, degree, pulled in zip(ts, degrees, sums, strict=True):
        half = pulls.T @ (degree[:, None] / 2 * Y - pulled)
        if not (trace := 2 * half.trace()) > 0:
            raise InputError(
                f"the graph's weights exp(−‖x − z‖² / t) all underflow at t = {t:g}: a class's rows are too "
                f"far apart, at a mean ‖x − z‖² of {2 * mean_square(X, weights, centred=True):.3g}. "
                "Scale the features, or raise t"
            )
        # A fainter Z is in effect a larger C, far past the point where rounding hides what C changes.
        matrices.append((half + half.T) * max(1.0, faintest / trace))
    return matrices


def _over_all_pairs(
    X: Any, pulls: Any, weights: np.ndarray, ts: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """For each t, with G the Gaussians: Gv, and H·pulls for some H with H + Hᵀ = G."""
    degrees = np.zeros((len(ts), X.shape[0]))
    sums = np.zeros((len(ts), *pulls.shape))
    norms = as_stored(X).squared_norms()
    scratch = np.empty(min(TILE, X.shape[0]) ** 2)
    tiles = [slice(start, start + TILE) for start in range(0, X.shape[0], TILE)]
    for at, rows in enumerate(tiles):
        for columns in tiles[at:]:
            height, width = len(norms[rows]), len(norms[columns])
            graph = scratch[: height * width].reshape(height, width)
            first, second = as_stored(X[rows]), as_stored(X[columns])
            products = gram(first, second)
            for k, t in enumerate(ts):
                by_row = norms[rows] / -t
                by_column = norms[columns] / -t
                exact_gaussians(products, 1 / t, by_row, by_column, first, second, norms.max() / t, graph)
                if rows == columns:
                    # A row's weight with itself cancels in D − W, and would round the small weights away.
                    np.fill_diagonal(graph, 0)
                    graph *= 0.5
                degrees[k, rows] += graph @ weights[columns]
                degrees[k, columns] += weights[rows] @ graph
                sums[k, rows] += graph @ pulls[columns]
    return degrees, sums


def _over_neighbors(
    X: Any, pulls: Any, weights: np.ndarray, ts: Sequence[float], neighbors: int
) -> tuple[np.ndarray, np.ndarray]:
    """The same, where a pair counts if either row is among the other's nearest."""
    # The quick way to a distance is through inner products, which large values round away.
    by_differences = as_stored(X).squared_norms().max() > DOUBLE_UP_TO**2 * min(ts)
    finder = NearestNeighbors(n_neighbors=neighbors, algorithm="ball_tree" if by_differences else "auto")
    distances, nearest = finder.fit(as_stored(X).dense() if by_differences else X).kneighbors()
    starts = np.arange(0, nearest.size + 1, neighbors)
    degrees = np.zeros((len(ts), X.shape[0]))
    sums = np.zeros((len(ts), *pulls.shape))
    for k, t in enumerate(ts):
        exponents = distances.ravel() ** 2 / t
        values = np.exp(-exponents) * (exponents < UNDERFLOW)
        graph = sparse.csr_array((values, nearest.ravel(), starts), shape=(X.shape[0], X.shape[0]))
        graph = graph.maximum(graph.T)
        degrees[k] = graph @ weights
        sums[k] = as_stored(graph @ pulls).dense() / 2
    return degrees, sums
