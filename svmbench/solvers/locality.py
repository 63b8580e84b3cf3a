"""LPTSVM's matrix, Z = Yᵀ(D − W)Y = Σ_{i<j} Wᵢⱼ (yᵢ − yⱼ)(yᵢ − yⱼ)ᵀ with Wᵢⱼ = vᵢvⱼ exp(−‖xᵢ − xⱼ‖² / t).

X holds a class's centred rows, Y the same rows in the coordinates that Z is wanted in, and v their weights.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from svmbench.errors import InputError
from svmbench.solvers.products import gaussians
from svmbench.solvers.whitening import NEGLIGIBLE, spread

TILE = 512  # rows of the square of W that is held at a time
UNDERFLOW = 600  # the exponent beyond which a weight is zero


def local_scatters(
    X: np.ndarray, Y: np.ndarray, weights: np.ndarray, ts: Sequence[float], neighbors: int | None
) -> list[np.ndarray]:
    """Z for each t, over all pairs or over each row's nearest neighbours. The distances are found once."""
    pulls = weights[:, None] * Y
    if neighbors is None or neighbors >= len(X) - 1:
        degrees, sums = _over_all_pairs(X, pulls, weights, ts)
    else:
        degrees, sums = _over_neighbors(X, pulls, weights, ts, neighbors)
    faintest, matrices = NEGLIGIBLE * spread(Y, weights), []
    for t, degree, pulled in zip(ts, degrees, sums, strict=True):
        half = pulls.T @ (degree[:, None] / 2 * Y - pulled)
        if not (trace := 2 * half.trace()) > 0:
            raise InputError(
                f"the graph's weights exp(−‖x − z‖² / t) all underflow at t = {t:g}: a class's rows are too "
                f"far apart, at a mean ‖x − z‖² of {2 * spread(X, weights) / weights.sum():.3g}. "
                "Scale the features, or raise t"
            )
        # A fainter Z is in effect a larger C, far past the point where rounding hides what C changes.
        matrices.append((half + half.T) * max(1.0, faintest / trace))
    return matrices


def _over_all_pairs(
    X: np.ndarray, pulls: np.ndarray, weights: np.ndarray, ts: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """For each t, with G the Gaussians: Gv, and H·pulls for some H with H + Hᵀ = G."""
    degrees, sums = np.zeros((len(ts), len(X))), np.zeros((len(ts), *pulls.shape))
    norms, scratch = np.einsum("ij,ij->i", X, X), np.empty((2, min(TILE, len(X)) ** 2))
    tiles = [slice(start, start + TILE) for start in range(0, len(X), TILE)]
    for at, rows in enumerate(tiles):
        for columns in tiles[at:]:
            height, width = len(norms[rows]), len(norms[columns])
            products, graph = scratch[:, : height * width].reshape(2, height, width)
            np.matmul(X[rows], X[columns].T, out=products)
            for k, t in enumerate(ts):
                gaussians(products, 2 / t, norms[rows] / -t, norms[columns] / -t, graph)
                if rows == columns:
                    # A row's weight with itself cancels in D − W, and would round the small weights away.
                    np.fill_diagonal(graph, 0)
                    graph *= 0.5
                degrees[k, rows] += graph @ weights[columns]
                degrees[k, columns] += weights[rows] @ graph
                sums[k, rows] += graph @ pulls[columns]
    return degrees, sums


def _over_neighbors(
    X: np.ndarray, pulls: np.ndarray, weights: np.ndarray, ts: Sequence[float], neighbors: int
) -> tuple[np.ndarray, np.ndarray]:
    """The same, where a pair counts if either row is among the other's nearest."""
    distances, nearest = NearestNeighbors(n_neighbors=neighbors).fit(X).kneighbors()
    starts = np.arange(0, nearest.size + 1, neighbors)
    degrees, sums = np.zeros((len(ts), len(X))), np.zeros((len(ts), *pulls.shape))
    for k, t in enumerate(ts):
        exponents = distances.ravel() ** 2 / t
        values = np.exp(-exponents) * (exponents < UNDERFLOW)
        graph = sparse.csr_array((values, nearest.ravel(), starts), shape=(len(X), len(X)))
        graph = graph.maximum(graph.T)
        degrees[k], sums[k] = graph @ weights, graph @ pulls / 2
    return degrees, sums
