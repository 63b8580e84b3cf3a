"""A forecast of a data set's splits, so that too many are refused before any is made."""

from collections.abc import Sequence

from svmbench.config.schema import DatasetEntry, Row
from svmbench.data.dataset import Dataset
from svmbench.errors import InputError, TooLargeError
from svmbench.execution.tasks import size_text
from svmbench.memory import memory_limit

MOST_SPLITS = 50_000  # nested cross-validation with 10 folds and 100 repeats makes 12,000
MEMORY_SHARE = 4  # the splits are held by the run, in transit and by a worker, beside the data


def check_splits(data: Dataset, entry: DatasetEntry, rows: Sequence[Row]) -> None:
    design = entry.design
    protocol = design.protocol or ("nested_cv" if data.test is None else "test")
    rounds = design.folds * design.repeats
    outer, inner = {
        "test": (0, rounds),
        "cv": (rounds, rounds),
        "holdout": (design.repeats, design.folds + rounds),
        "nested_cv": (rounds, rounds + rounds * design.folds),
    }[protocol]
    n_samples = len(data.train.y)
    searched = {min(row.treatment.search_rows or n_samples, n_samples) for row in rows if row.grid}
    count = outer + inner * bool(searched)
    subject = (
        f"{entry.place}: {data.name}: `{protocol}` with {design.folds} folds and {design.repeats} repeats"
    )
    if count > MOST_SPLITS:
        raise InputError(
            f"{subject} makes {count:,} splits; the limit is {MOST_SPLITS:,}. Lower `folds` or `repeats`"
        )
    needed = 8 * (outer * n_samples + inner * sum(searched))  # a split lists each of its rows
    if needed > (allowed := memory_limit() // MEMORY_SHARE):
        raise TooLargeError(
            f"{subject} needs {size_text(needed)} for the splits of {n_samples:,} rows; the limit is "
            f"{size_text(allowed)}, a quarter of the memory. Lower `folds` or `repeats`, or set `search_rows`"
        )
