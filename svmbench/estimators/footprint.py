"""The peak memory of each kind of solver, in bytes. The factors count its arrays, rounded up."""

from svmbench.estimators.contract import Shape
from svmbench.linalg.cache import CHUNK
from svmbench.linalg.mapped_rows import SMALL_STORE
from svmbench.linalg.products import TILES_UP_TO
from svmbench.solvers.kernel.batch import LARGEST
from svmbench.solvers.linear.curvature import LARGEST_FACTOR

PATH = 11  # values of C, as in the papers' grids


def data_bytes(shape: Shape) -> float:
    """A few copies of the rows, and the vectors that a solver keeps for each."""
    return 5 * min(12 * shape.nonzeros, 8 * shape.rows * shape.features) + 400 * shape.rows


def batch_bytes(shape: Shape) -> float:
    """A small problem's kernel matrix; β for every pair of classes along a path; and decisions in passing."""
    entries = shape.rows * (shape.classes - 1)
    decisions = min(PATH * entries * shape.classes, 2**23)
    return 12 * min(shape.rows, LARGEST) ** 2 + 24 * PATH * (entries + shape.classes**2) + 8 * decisions


def linear_bytes(shape: Shape, width: float) -> float:
    """The mapped rows if they are stored, vectors as long as w, and a Newton matrix with its factor."""
    return (
        data_bytes(shape)
        + batch_bytes(shape)
        + 40 * min(shape.rows * width, SMALL_STORE)
        + 240 * width
        + 24 * min(shape.rows, width, LARGEST_FACTOR) ** 2
    )


def kernel_bytes(shape: Shape, cache_mb: float) -> float:
    """The rows laid out for products, the kernel rows in passing, and the cache."""
    tiles = 8 * min(shape.rows * shape.features, TILES_UP_TO * (shape.nonzeros + 4 * shape.rows))
    cache = min(cache_mb * 2**20, 6 * shape.rows**2)
    return data_bytes(shape) + batch_bytes(shape) + tiles + 8 * CHUNK * shape.rows + cache
