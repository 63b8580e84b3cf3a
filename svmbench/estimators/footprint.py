"""The peak memory of each kind of solver, in bytes. The factors count its arrays, rounded up."""

from svmbench.estimators.contract import Shape
from svmbench.linalg.cache import CHUNK
from svmbench.linalg.mapped_rows import SMALL_STORE
from svmbench.linalg.products import TILES_UP_TO
from svmbench.solvers.linear.curvature import LARGEST_FACTOR


def data_bytes(shape: Shape) -> float:
    """A few copies of the rows, and the vectors that a solver keeps for each."""
    return 5 * min(12 * shape.nonzeros, 8 * shape.rows * shape.features) + 400 * shape.rows


def linear_bytes(shape: Shape, width: float) -> float:
    """The mapped rows if they are stored, vectors as long as w, and a Newton matrix with its factor."""
    return (
        data_bytes(shape)
        + 40 * min(shape.rows * width, SMALL_STORE)
        + 240 * width
        + 24 * min(shape.rows, width, LARGEST_FACTOR) ** 2
    )


def kernel_bytes(shape: Shape, cache_mb: float) -> float:
    """The rows laid out for products, the kernel rows in passing, and the cache."""
    tiles = 8 * min(shape.rows * shape.features, TILES_UP_TO * (shape.nonzeros + 4 * shape.rows))
    return data_bytes(shape) + tiles + 24 * CHUNK * shape.rows + min(cache_mb * 2**20, 6 * shape.rows**2)
