"""Rows of a block-diagonal kernel matrix, computed when first needed and kept in bounded memory."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from svmbench.linalg.jit import in_order, jit
from svmbench.linalg.kernels import Gaussian, Kernel
from svmbench.linalg.rows import DenseRows, Rows
from svmbench.linalg.threads import in_slices, in_threads
from svmbench.memory import free_memory

CHUNK = 256  # rows fetched and used together, enough for BLAS to reach its speed
UNASKED = 2**24  # entries that are taken without asking how much memory is free
SHARES = 64  # into which a row is cut, for threads to add
MOST_PATIENCE = 3  # a judgement, which bounds the harm of one slow timing
MIRRORED_FROM = 1000  # dense columns; at 768, reading an entry from another row was barely quicker

# Fills a cache's store, given some rows in rising order and their places in it.
Compute = Callable[["KernelCache", np.ndarray, np.ndarray], None]


class KernelCache:
    """A row spans its own island alone. Once the store is full, further rows pass through a spare chunk."""

    def __init__(self, edges: np.ndarray, compute: Compute, dtype: Any, size: float) -> None:
        self.edges = edges
        self.compute = compute
        self.size = size
        lengths = np.diff(edges)
        self.island = np.repeat(np.arange(len(lengths)), lengths)
        self.first = edges[self.island]
        self.length = lengths[self.island]
        whole = int(self.length.sum())
        if whole > UNASKED:
            size = min(size, free_memory() / 2)
        self.capacity = min(whole, int(size) // np.dtype(dtype).itemsize)
        spare = CHUNK * int(lengths.max())
        self.store = np.empty(self.capacity + spare, dtype)
        self.offset = np.full(edges[-1], -1)
        self.used = 0
        self.touched = 0
        self.full = False
        self.uses = np.zeros(edges[-1], dtype=np.int64)
        self.patient = False  # whether a row may be computed several times before it is stored
        self.computed = 0  # entries
        self.computing_seconds = 0.0
        self.touching_seconds = 0.0

    @property
    def patience(self) -> int:
        """How often a row is computed before it is stored: until that has cost what fresh memory does.

        Both costs are timed, since their ratio depends on the machine and on what it did before.
        """
        if not (self.patient and self.touched and self.computing_seconds):
            return 0
        ratio = self.touching_seconds / self.touched / (self.computing_seconds / self.computed)
        return min(int(ratio), MOST_PATIENCE)

    @classmethod
    def of_kernel(
        cls, kernel: Kernel, rows: Rows, edges: np.ndarray, dtype: Any, size: float
    ) -> "KernelCache":
        fills: dict[int, Any] = {}
        wide = isinstance(rows, DenseRows) and rows.shape[1] >= MIRRORED_FROM
        mirrors = wide and len(edges) == 2 and isinstance(kernel, Gaussian)

        def compute(cache: KernelCache, index: np.ndarray, places: np.ndarray) -> None:
            cuts = np.searchsorted(index, edges)
            lengths = np.diff(edges)
            sizes = np.diff(cuts) * lengths

            def fill_island(island: int) -> None:
                if island not in fills:
                    members = np.arange(edges[island], edges[island + 1])
                    fills[island] = kernel.against(rows if len(edges) == 2 else rows.take(members), dtype)
                for start in range(cuts[island], cuts[island + 1], CHUNK):
                    chunk = index[start : min(start + CHUNK, cuts[island + 1])]
                    out = cache.store[places[start] :][: len(chunk) * lengths[island]].reshape(len(chunk), -1)
                    if mirrors:
                        fills[island](rows.take(chunk), out, known=cache.offset >= 0)
                        cache._fill_by_symmetry(chunk, out)
                    else:
                        fills[island](rows.take(chunk), out)

            # Threads take whole islands, unless one has so much of the work that they had better share it.
            by_size = np.argsort(-sizes)[: np.count_nonzero(sizes)].tolist()
            in_threads(fill_island, by_size, sizes.sum(), most=sizes.sum() / sizes.max())

        return cls(edges, compute, dtype, size)

    def subset(self, members: np.ndarray, size: float) -> "KernelCache":
        """The matrix of some rows, in rising order, among themselves. Its rows are short, so quick to add."""
        edges = np.searchsorted(members, self.edges)

        def compute(cache: KernelCache, index: np.ndarray, places: np.ndarray) -> None:
            self._copy(members[index], members, edges[self.island[members[index]]], cache.store, places)

        return KernelCache(edges, compute, self.store.dtype, size)

    def block(self, index: np.ndarray) -> np.ndarray:
        out = np.zeros((len(index), len(index)), self.store.dtype)
        diagonal = np.arange(len(index))
        # Reading is bound by memory, so only the upper triangle is read.
        self._copy(index, index, diagonal, out.ravel(), diagonal * (len(index) + 1))
        _mirror(out, np.searchsorted(index, self.first[index] + self.length[index]))
        return out

    def add(self, index: np.ndarray, coefficients: np.ndarray, total: np.ndarray) -> float:
        """total += K[:, index] @ coefficients, for a rising index. Returns how many entries that took."""
        for chunk, offsets in self._fetch(index):
            rows = index[chunk]
            lengths = self.length[rows]
            add = partial(
                _add_rows, self.store, offsets, self.first[rows], lengths, coefficients[chunk], total
            )
            in_slices(add, SHARES, lengths.sum() / 4)
        return float(self.length[index].sum())

    def make_room(self, wanted: np.ndarray) -> None:
        """If the store has filled up, forget the rows outside a mask, once that frees enough to pay."""
        if self.full and 4 * self.length[(self.offset >= 0) & ~wanted].sum() > self.capacity:
            self.offset[~wanted] = -1
            kept = np.flatnonzero(self.offset >= 0)
            self.used = _compact(self.store, kept[np.argsort(self.offset[kept])], self.offset, self.length)
            self.full = False

    def _fill_by_symmetry(self, index: np.ndarray, out: np.ndarray) -> None:
        """Give some new rows the entries that the stored rows have for them."""
        stored = np.flatnonzero(self.offset >= 0)
        read = partial(_read_across, self.store, self.offset, stored, index, out)
        in_slices(read, len(stored), 10 * len(stored) * len(index))

    def _copy(
        self, index: np.ndarray, columns: np.ndarray, starts: np.ndarray, out: np.ndarray, places: np.ndarray
    ) -> None:
        """Copy each row's entries, from its start among the columns to its island's end, to its place."""
        first = self.first[index]
        spans = np.column_stack([starts, np.searchsorted(columns, first + self.length[index])])
        for chunk, offsets in self._fetch(index):
            bases = offsets - first[chunk]
            wanted = spans[chunk]
            gather = partial(_gather, self.store, bases, wanted, columns, out, places[chunk])
            in_slices(gather, len(bases), 3 * (wanted[:, 1] - wanted[:, 0]).sum())

    def _fetch(self, index: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Chunks of the index with their rows' places in the store, each good until the next."""
        self.uses[index] += 1
        missing = index[self.offset[index] < 0]
        if (
            self.used + self.length[missing].sum() <= self.capacity
            and (self.uses[missing] > self.patience).all()
        ):
            self.offset[missing], self.used = self._write(missing, self.used)
            yield slice(None), self.offset[index]
            return
        for start in range(0, len(index), CHUNK):
            rows = index[start : start + CHUNK]
            kept = rows[(self.offset[rows] < 0) & (self.uses[rows] > self.patience)]
            if self.used + self.length[kept].sum() <= self.capacity:
                self.offset[kept], self.used = self._write(kept, self.used)
            else:
                self.full = True
            offsets = self.offset[rows]
            absent = offsets < 0
            offsets[absent], _ = self._write(rows[absent], self.capacity)
            yield slice(start, start + CHUNK), offsets

    def _write(self, rows: np.ndarray, at: int) -> tuple[np.ndarray, int]:
        lengths = self.length[rows]
        offsets = at + np.cumsum(lengths) - lengths
        end = at + int(lengths.sum())
        if len(rows):
            if self.touched < end <= self.capacity:
                self.touching_seconds += _seconds(_touch, self.store[self.touched : end])
                self.touched = end
            self.computing_seconds += _seconds(self.compute, self, rows, offsets)
            self.computed += end - at
        return offsets, end


def _seconds(work: Callable, *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def _touch(fresh: np.ndarray) -> None:
    """Have each thread fault in pages of its own. Threads that share a row would both clear its pages."""
    pages = fresh[:: 4096 // fresh.itemsize]
    in_slices(lambda part: _clear(pages[part]), len(pages), fresh.size / 2)


@jit
def _clear(values: np.ndarray) -> None:
    values[:] = 0


@in_order
def _add_rows(
    store: np.ndarray,
    offsets: np.ndarray,
    firsts: np.ndarray,
    lengths: np.ndarray,
    coefficients: np.ndarray,
    total: np.ndarray,
    shares: slice,
) -> None:
    """Add some of the shares into which each row is cut."""
    k = 0
    while k < len(offsets):
        start = lengths[k] * shares.start // SHARES
        stop = lengths[k] * min(shares.stop, SHARES) // SHARES
        line = total[firsts[k] + start : firsts[k] + stop]
        p = store[offsets[k] + start :]
        if k % 4 == 0 and k + 4 <= len(offsets) and firsts[k] == firsts[k + 3]:
            q, r, s = (
                store[offsets[k + 1] + start :],
                store[offsets[k + 2] + start :],
                store[offsets[k + 3] + start :],
            )
            a, b, c, d = coefficients[k : k + 4]
            for j in range(len(line)):
                line[j] += a * p[j] + b * q[j] + c * r[j] + d * s[j]
            k += 4
        else:
            a = coefficients[k]
            for j in range(len(line)):
                line[j] += a * p[j]
            k += 1


@jit
def _gather(
    store: np.ndarray,
    bases: np.ndarray,
    spans: np.ndarray,
    columns: np.ndarray,
    out: np.ndarray,
    places: np.ndarray,
    part: slice,
) -> None:
    for i in range(part.start, min(part.stop, len(bases))):
        base = bases[i]
        line = out[places[i] :]
        wanted = columns[spans[i, 0] : spans[i, 1]]
        for j in range(len(wanted)):
            line[j] = store[np.uint64(base + wanted[j])]


@jit
def _read_across(
    store: np.ndarray, offset: np.ndarray, stored: np.ndarray, index: np.ndarray, out: np.ndarray, part: slice
) -> None:
    for j in stored[part]:
        line = store[offset[j] :]
        for i in range(len(index)):
            out[i, np.uint64(j)] = line[np.uint64(index[i])]


@jit
def _mirror(K: np.ndarray, ends: np.ndarray) -> None:
    """Fill the lower triangle, given where each row's island ends."""
    for start in range(0, len(K), 8):
        for i in range(start + 1, ends[min(start + 7, len(K) - 1)]):
            for j in range(start, min(start + 8, i)):
                K[i, np.uint64(j)] = K[np.uint64(j), i]


@jit
def _compact(store: np.ndarray, rows: np.ndarray, offset: np.ndarray, length: np.ndarray) -> int:
    used = 0
    for i in rows:
        if offset[i] != used:
            source = store[offset[i] :]
            target = store[used:]
            for j in range(length[i]):
                target[j] = source[j]
        offset[i] = used
        used += length[i]
    return used
