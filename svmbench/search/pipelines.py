"""A Pipeline as the steps that prepare its rows, and a last step that may sweep."""

import pickle
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from filelock import FileLock
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length

from svmbench.data.sample import is_table
from svmbench.estimators.contract import Cell, Shape, can_sweep
from svmbench.files import replacing
from svmbench.memory import shared_limit


class Steps(NamedTuple):
    """An estimator that is no Pipeline is its own last step."""

    transformers: list[Any]
    last: Any
    prefix: str  # what a grid puts before the last step's parameters
    swaps: set[str]  # the parameters that would replace the last step

    @classmethod
    def of(cls, estimator: Any) -> "Steps":
        """A subclass of Pipeline stays whole, since it may fit in its own way, such as by resampling."""
        transformers: list[Any] = []
        prefix = ""
        swaps = set()
        while type(estimator) is Pipeline and estimator.steps:
            *before, (name, estimator) = estimator.steps
            transformers += [step for _, step in before if step not in (None, "passthrough")]
            swaps |= {prefix + name, prefix + "steps"}
            prefix += f"{name}__"
        return cls(transformers, estimator, prefix, swaps)

    def sweeps(self, searched: Iterable[str] = ()) -> bool:
        """Whether the last step has a sweep, and none of the searched parameters replaces that step."""
        return can_sweep(self.last) and self.swaps.isdisjoint(searched)

    @property
    def is_ours(self) -> bool:
        """Whether the sweep is svmbench's own, whose scores do not depend on the threads."""
        return can_sweep(self.last) and self.last.sweep.__module__.startswith("svmbench.")

    def divisible(self, shape: Callable[[], Shape]) -> bool:
        """Whether folds may be scored apart. Another's sweep may carry state from one to the next."""
        if not self.is_ours:
            return not can_sweep(self.last)
        return bool(self.prefix) or not self.last.folds_affect_each_other(shape())

    def own(self, cell: Cell) -> Cell:
        """The last step's part of a cell, under its own names."""
        return {name.removeprefix(self.prefix): cell[name] for name in cell if name.startswith(self.prefix)}

    def transformed(self, train: Any, y: np.ndarray, held_out: Any) -> Any:
        """The training rows and then the held-out ones, as a Pipeline's last step would get them."""
        for step in map(clone, self.transformers):
            # For a step such as TargetEncoder, `fit_transform` is more than `fit` and then `transform`.
            whole = hasattr(step, "fit_transform")
            train = step.fit_transform(train, y) if whole else step.fit(train, y).transform(train)
            held_out = step.transform(held_out)
        check_consistent_length(train, y)
        if sparse.issparse(train) or sparse.issparse(held_out):
            return sparse.vstack([sparse.csr_array(train), sparse.csr_array(held_out)], format="csr")
        return pd.concat([train, held_out]) if is_table(train) else np.concatenate([train, held_out])


def once(file: Path, make: Callable[[], Any]) -> Any:
    """What `make` gives, made by the first process that asks. Where the file cannot be had, each makes it."""
    if not file.parent.is_dir():  # this is another machine
        return make()
    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):
            held.enter_context(FileLock(file.with_suffix(".lock")))
            with file.open("rb") as stored:
                return pickle.load(stored)
        made = make()
        with suppress(OSError):
            # The temporary folder may itself be in memory.
            if sum(kept.stat().st_size for kept in file.parent.glob("[!.]*")) < shared_limit() / 4:
                with replacing(file) as scratch, scratch.open("wb") as stored:
                    pickle.dump(made, stored, pickle.HIGHEST_PROTOCOL)
        return made
