"""The kernel matrix of one small problem, whose rows compiled code computes as it first needs them."""

import threading
from typing import Any, NamedTuple

import numpy as np

from svmbench.linalg.exponential import decay
from svmbench.linalg.jit import jit
from svmbench.linalg.kernels import Gaussian, Kernel, Series
from svmbench.linalg.rows import BLAS_GAIN, as_rows, as_stored

GAUSSIAN, SERIES, STORED = range(3)
# These were set by timing the many-class and small rows of docs/performance.md.
CACHED_VALUES = 150_000  # of one problem's dense rows, which are read once for each kernel row
STORED_UP_TO = 4000  # rows, whose whole matrix then takes 64 MB in float32


class Source(NamedTuple):
    """Where entries come from, for all the problems on some rows."""

    kind: int
    values: np.ndarray  # the dense rows; or, if STORED, their whole kernel matrix
    parameters: np.ndarray  # γ, or the coefficients of a series in x·z


class Sources:
    """A kernel's `Source` on some rows, in each precision, made when it is first needed."""

    def __init__(self, kernel: Kernel, X: Any) -> None:
        self.kernel = kernel
        self.X = X
        self.kind = STORED
        self.made: dict[Any, tuple[Source, float]] = {}
        self.lock = threading.Lock()

    def choose(self, largest: int, work: float) -> bool:
        """Whether problems of up to `largest` rows can be served, at a cost below that many entries read."""
        n_rows, width = self.X.shape
        series = isinstance(self.kernel, Series) and len(self.kernel.coefficients) <= 4
        if (
            (series or isinstance(self.kernel, Gaussian))
            and largest * width <= CACHED_VALUES
            and n_rows * width <= 2**26
        ):
            self.kind = SERIES if series else GAUSSIAN
            return True
        self.kind = STORED
        return (
            n_rows <= STORED_UP_TO and n_rows * (4 * n_rows + 2 * as_stored(self.X).cost / BLAS_GAIN) < work
        )

    def get(self, dtype: Any) -> tuple[Source, float]:
        """The source, and the relative error of its entries."""
        with self.lock, np.errstate(all="ignore"):
            if (self.kind, dtype) not in self.made:
                self.made[self.kind, dtype] = self._make(dtype)
        return self.made[self.kind, dtype]

    def _make(self, dtype: Any) -> tuple[Source, float]:
        kernel: Any = self.kernel
        epsilon = float(np.finfo(dtype).eps)
        if self.kind == STORED:
            rows = as_rows(self.X)
            K = np.empty((rows.shape[0], rows.shape[0]), dtype)
            kernel.against(rows, dtype)(rows, K)
            digits = kernel.rounding(rows) / 2e-7 if isinstance(kernel, Gaussian) else 4
            return Source(STORED, K, K[0]), epsilon * digits
        X = as_stored(self.X).dense()
        if self.kind == SERIES:
            series = (*kernel.coefficients, 0, 0, 0)[:4]
            error = epsilon * len(kernel.coefficients) / 2
            return Source(SERIES, X.astype(dtype), np.array(series, dtype)), error
        if dtype is np.float32:  # rounding the rows themselves costs the least about one of them
            X = X - X[0]
            epsilon *= max(np.sqrt(kernel.gamma) * max(X.max(), -X.min()), 1)
        return Source(GAUSSIAN, X.astype(dtype, copy=False), np.array([kernel.gamma], dtype)), epsilon


class LazyMatrix(NamedTuple):
    """Entry (i, j) is scaleᵢ scaleⱼ k(member i, member j). An empty `scale` stands for 1."""

    store: np.ndarray  # rows in the order in which they were computed
    slots: np.ndarray  # where each row is in the store, or −1; and last, how many are stored
    diagonal: np.ndarray
    source: Source
    members: np.ndarray
    columns: np.ndarray  # the problem's rows, transposed
    scale: np.ndarray


def whole(K: np.ndarray) -> LazyMatrix:
    """A matrix that is all there."""
    slots = np.arange(len(K) + 1)
    return LazyMatrix(K, slots, K.diagonal().copy(), Source(STORED, K, K[0]), slots, K, K[0, :0])


@jit
def open_matrix(source: Source, index: np.ndarray, scale: np.ndarray, room: np.ndarray) -> LazyMatrix:
    """`room` is scratch space for the square of the problem's rows."""
    size = len(index)
    kind = room.dtype.type
    width = 0 if source.kind == STORED else source.values.shape[1]
    columns = np.zeros(((width + 3) // 4 * 4, size), room.dtype)
    diagonal = np.zeros(size, room.dtype)
    for first in range(0, size, 16):  # a cache line of each column at a time
        for j in range(first, min(first + 16, size)):
            row = source.values[index[j]]
            norm = kind(0)
            for k in range(width):
                columns[k, j] = row[k]
                norm += row[k] * row[k]
            diagonal[j] = row[index[j]] if source.kind == STORED else norm if source.kind == SERIES else 0
    finish(source.kind, source.parameters, diagonal)
    for j in range(len(scale)):
        diagonal[j] *= scale[j] * scale[j]
    slots = np.full(size + 1, -1)
    slots[size] = 0
    return LazyMatrix(room[: size * size].reshape(size, size), slots, diagonal, source, index, columns, scale)


@jit
def compute_row(K: LazyMatrix, i: int) -> None:
    K.slots[i] = K.slots[-1]
    K.slots[-1] += 1
    line = K.store[K.slots[i]]
    columns = K.columns
    line[:] = 0
    if K.source.kind == STORED:
        stored = K.source.values[K.members[i]]
        for j in range(len(line)):
            line[j] = stored[np.uint64(K.members[j])]
    for k in range(0, len(columns), 4):
        a = columns[k, i]
        b = columns[k + 1, i]
        c = columns[k + 2, i]
        d = columns[k + 3, i]
        if K.source.kind == GAUSSIAN:  # differences cancel nothing, whatever the origin
            for j in range(len(line)):
                p = columns[k, j] - a
                q = columns[k + 1, j] - b
                r = columns[k + 2, j] - c
                s = columns[k + 3, j] - d
                line[j] += p * p + q * q + r * r + s * s
        elif a or b or c or d:
            for j in range(len(line)):
                line[j] += (
                    a * columns[k, j] + b * columns[k + 1, j] + c * columns[k + 2, j] + d * columns[k + 3, j]
                )
    finish(K.source.kind, K.source.parameters, line)
    tiny = line.dtype.type(1e-25)
    zero = line.dtype.type(0)
    for j in range(len(K.scale)):
        entry = line[j] * K.scale[j] * K.scale[i]
        line[j] = entry if abs(entry) > tiny else zero  # denormals are slow


@jit
def finish(kind: int, parameters: np.ndarray, line: np.ndarray) -> None:
    """Turn squared distances or inner products into kernel values, in place."""
    if kind == GAUSSIAN:
        factor = -parameters[0]
        for j in range(len(line)):
            line[j] = decay(factor * line[j])
    elif kind == SERIES:
        a, b, c, d = parameters[0], parameters[1], parameters[2], parameters[3]
        for j in range(len(line)):
            line[j] = a + line[j] * (b + line[j] * (c + line[j] * d))
