"""Whether the indices of LIBSVM text mean features, and the same ones as in the training file."""

from typing import Any

import numpy as np

from svmbench.data.dataset import Layout
from svmbench.data.readers.libsvm import Pairs
from svmbench.errors import InputError

# These three are round numbers, chosen by judgement.
MANY_ROWS = 20  # in fewer, an index may well be absent by chance
SAMPLE = 2000  # rows that the use of each index is judged on
COMMON = 100  # indices whose use is kept in the layout


def refuse_kernel_matrix(pairs: Pairs) -> None:
    """LIBSVM's precomputed form: `0:i`, then row i of a symmetric matrix."""
    rows = [pairs.row(at) for at in range(min(len(pairs.lines), MANY_ROWS))]
    serials = [row.get(0, 0.0) for row in rows]
    if len(set(serials)) < max(len(rows), 3) or not all(n >= 1 and n.is_integer() for n in serials):
        return
    block = np.array([[row.get(int(serial), 0.0) for serial in serials] for row in rows])
    if block.any() and np.allclose(block, block.T, rtol=1e-3, atol=1e-3 * abs(block).max()):
        raise pairs.fault(
            "this is a precomputed kernel matrix (index 0 holds each row's serial number), which is not "
            "supported. Give the rows' features instead"
        )


def common_indices(pairs: Pairs) -> list[list[Any]]:
    """The commonest indices, each with the share of rows that has it."""
    shares = _shares(pairs)
    return [[index, shares[index]] for index in sorted(shares, key=lambda at: -shares[at])[:COMMON]]


def refuse_another_base(pairs: Pairs, layout: Layout) -> None:
    zeros = np.flatnonzero(pairs.indices == 0)
    if len(zeros) and layout["base"] == 1:
        raise pairs.fault(
            "this file has index 0, and the training file counts from 1. Add 1 to every index here; "
            "or, if both count from 0, write 0:0 in a training row and train again",
            zeros[0],
        )
    if len(zeros) or not len(pairs.indices):
        return
    if layout["base"] == 0 and (_ends_one_late(pairs, layout) or _fits_shifted(pairs, layout, 1)):
        raise pairs.fault(
            "this file seems to count from 1, and the training file starts at index 0. "
            "Take 1 from every index here; or, if both count from 0, write 0:0 in a row"
        )
    for shift, side in ((1, "above"), (-1, "below")):
        if _fits_shifted(pairs, layout, shift):
            cause = f"the indices seem to be 1 {side} the training file's. Count both from 0, or both from 1"
            raise pairs.fault(cause)


def ignored_values(pairs: Pairs, kept: int) -> list[str]:
    """A note if most values are at indices that training lacks. They are refused if all of them are."""
    values = np.count_nonzero(pairs.values)
    if values and not kept and len(pairs.lines) >= MANY_ROWS:
        raise InputError(
            f"{pairs.path}: no value is at an index that the training file has. Number both alike"
        )
    if kept >= values / 2:
        return []
    return [f"{pairs.path}: {values - kept:,} of {values:,} values are at new indices, which are ignored"]


def _ends_one_late(pairs: Pairs, layout: Layout) -> bool:
    rows = len(pairs.lines)
    last = layout["indices"][-1] if layout["indices"] else layout["width"] - 1
    full = len(pairs.indices) == rows * layout["width"]
    return int(pairs.indices.max()) == last + 1 and (full or rows >= MANY_ROWS)


def _fits_shifted(pairs: Pairs, layout: Layout, shift: int) -> bool:
    """Whether each index is used far more as its neighbour was in training than as it was itself."""
    rows = len(pairs.lines)
    common = layout.get("common")  # a model of format 1 lacks it
    if not common or rows < MANY_ROWS:
        return False
    shares = _shares(pairs)

    def distance(by: int) -> float:
        return sum((shares.get(index + by, 0) - share) ** 2 for index, share in common)

    # The distance that sampling alone gives, plus about seven of its standard deviations. This margin and
    # the factor of 2 were tuned on batches of a9a, w8a, letter, heart_scale and real-sim, so that no
    # unshifted batch was refused.
    chance = sum(share * (1 - share) for _, share in common) / min(rows, SAMPLE)
    chance *= 1 + 10 / len(common) ** 0.5
    return distance(0) > max(2 * distance(shift), chance)


def _shares(pairs: Pairs) -> dict[int, float]:
    rows = range(0, len(pairs.lines), -(-len(pairs.lines) // SAMPLE))
    sample = np.concatenate([pairs.indices[pairs.indptr[at] : pairs.indptr[at + 1]] for at in rows])
    indices, counts = np.unique(sample, return_counts=True)
    return dict(zip(indices.tolist(), (counts / len(rows)).tolist(), strict=True))
