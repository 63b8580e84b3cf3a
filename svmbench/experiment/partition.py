"""A data set under its protocol: every split that its rows will need, made and checked before any work."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any

import numpy as np

from svmbench.config.schema import DatasetEntry, Row
from svmbench.data.dataset import Dataset
from svmbench.data.sample import Sample, numeric_part, text_columns
from svmbench.errors import InputError, TooLargeError
from svmbench.estimators.contract import Shape, Split
from svmbench.execution.tasks import size_text
from svmbench.experiment.digests import digest, sample_digest
from svmbench.experiment.levels import Level
from svmbench.experiment.material import Folds, Material, Scope
from svmbench.linalg.rows import nonzeros
from svmbench.memory import memory_limit
from svmbench.results.records import DatasetInfo, Protocol
from svmbench.search import splits
from svmbench.search.objective import Objective
from svmbench.search.preprocessing import Preprocessor, Scale

MOST_SPLITS = 50_000  # nested cross-validation with 10 folds and 100 repeats makes 12,000
MEMORY_SHARE = 4  # the splits are held by the run, in transit and by a worker, beside the data


class Partition:
    """`search_rows` lists the subsamples that will be searched, with None for a search on all rows."""

    folds_option = "`folds: {}`"
    fewer_splits = "Lower `folds` or `repeats`"

    def __init__(
        self,
        data: Dataset,
        entry: DatasetEntry,
        seed: int,
        objective: Objective,
        search_rows: Collection[int | None],
    ) -> None:
        self.data = data
        self.name = entry.name
        self.design = entry.design
        self.place = entry.place
        self.seed = seed
        self.objective = objective
        self.protocol: Protocol = self.design.protocol or ("nested_cv" if data.test is None else "test")
        if self.protocol == "test" and data.test is None:
            raise InputError(f"{self.subject} has no test set. Use the protocol nested_cv, cv or holdout")
        with self.naming_errors():
            objective.check_target(data.train)
        self._check_size(search_rows)
        outer_scope = Scope(holdouts=self.protocol == "holdout")
        outer = [] if self.protocol == "test" else self._split(data.train, outer_scope)
        self.level = Level(seed, data.task == "classification", **entry.level)
        self._check_level(outer)
        orders = {} if self.level.plain else self._orders(outer)
        test = data.test if self.protocol == "test" else None
        self.material = Material(data.train, test, outer, {}, self.level, orders)
        # A stage is a search and a refit, on an outer split's training rows or, for None, on all rows.
        # The first stage gives a row its parameters and its training time.
        self.stages: list[int | None] = [None, *range(len(outer))]
        self.train_digest = sample_digest(data.train)
        if not self.level.plain:
            drawn = astuple(self.level), data.train.copies, list(orders.values())
            self.train_digest = digest(self.train_digest, drawn)
        self.test_digest = sample_digest(self.material.test)
        self.search_digests: dict[Scope, str] = {}
        self._shapes: dict[Scale, Shape] = {}

    @property
    def subject(self) -> str:
        return f"{self.place}: {self.data.name}"

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.subject}: {error}") from None

    def scope(self, row: Row, outer: int | None = None, scored: bool = False) -> Scope:
        """The rows and splits of a row's search at one stage.

        Under `scored`, its splits are the protocol's outer ones, as best of grid needs. Plain
        cross-validation has no other search.
        """
        if self.protocol == "cv":
            outer = None
            scored = True
        rows = row.treatment.search_rows
        subsample = rows if rows and rows < self.training_rows(outer) else None
        return Scope(outer, subsample, scored and self.protocol == "holdout", scored and not self.level.plain)

    def training_rows(self, outer: int | None) -> int:
        rows = self.material.rows(outer)
        return len(self.data.train.y if rows is None else rows)

    def prepare(self, scope: Scope) -> None:
        if scope in self.material.searches:
            return
        if scope.clean:
            outer = enumerate(self.material.outer)
            folds = Folds(
                None, [(self._searched_rows(k, scope.rows), held_out) for k, (_, held_out) in outer]
            )
        else:
            rows = self._searched_rows(scope.outer, scope.rows)
            folds = Folds(rows, self._split(self.material.seen(scope.outer, rows), scope))
        self.material.searches[scope] = folds
        self.search_digests[scope] = digest(self.train_digest, folds, scope if self.level.noisy else None)

    def _searched_rows(self, outer: int | None, count: int | None) -> Any:
        """The numbers of a stage's training rows, or of about `count` of them; None for all rows."""
        rows = self.material.rows(outer)
        if not count:
            return rows
        strata = self.objective.strata(self.material.seen(outer, rows))
        kept = splits.subsample(strata, count, self.seed, self.rare_rows(outer))
        return kept if rows is None else rows[kept]

    def rare_rows(self, outer: int | None) -> int:
        """The rows that a subsample keeps of each class, whatever its proportion."""
        return max(10, self.design.folds)

    def fit_digest(self, outer: int | None) -> str:
        rows = self.test_digest if outer is None else self.material.outer[outer]
        return digest(self.train_digest, rows, outer if self.level.noisy else None)

    def whole_shape(self, scale: Scale) -> Shape:
        """Of the training rows, as an estimator sees them."""
        if scale not in self._shapes:
            train, _ = self.material.fitted_and_scored(None)
            X = Preprocessor.fit(train.X, scale).transform(train.X)
            self._shapes[scale] = Shape(X.shape[0], X.shape[1], nonzeros(X), len(self.data.classes) or 2)
        return self._shapes[scale]

    def info(self, credit: str) -> DatasetInfo:
        train = self.data.train
        design = self.design.model_dump(exclude={"scale", "protocol"})
        text = text_columns(train.X)
        return DatasetInfo(
            name=self.name,
            credit=credit,
            fingerprint=digest(self.train_digest, self.test_digest, self.data.classes),
            splits_fingerprint=digest(self.protocol, design, self.seed, self.material.outer),
            train_rows=self.training_rows(None),
            test_rows=len(self.data.test.y) if self.data.test else None,
            features=train.X.shape[1],
            mean_nonzeros=nonzeros(numeric_part(train.X, text)) / len(train.y) + len(text),
            classes=list(self.data.classes),
        )

    def _orders(self, outer: list[Split]) -> dict[int | None, np.ndarray]:
        """Each stage's training rows, in an order that depends on their content and the seed alone."""
        train = self.data.train
        stages = [(None, splits.content_order(train)), *enumerate(rows for rows, _ in outer)]
        return {
            stage: rows[self.level.order(self.objective.strata(train.take(rows)).y, stage)]
            for stage, rows in stages
        }

    def _check_level(self, outer: list[Split]) -> None:
        train = self.data.train
        if self.level.feature_noise and len(text_columns(train.X)) == train.X.shape[1]:
            raise InputError(f"{self.subject} has no column of numbers. Give it `feature_noise: null`")
        fewest = max(len(self.data.classes), 2)
        most = min((len(rows) for rows, _ in outer), default=len(train.y))
        if self.level.train_rows and not fewest <= self.level.train_rows <= most:
            why = f", since `{self.protocol}` scores the rest of its {len(train.y):,} rows" * bool(outer)
            raise InputError(
                f"{self.subject}: `train_rows: {self.level.train_rows}`: "
                f"should be from {fewest} to {most:,}{why}"
            )

    def _split(self, sample: Sample, scope: Scope) -> list[Split]:
        design = self.design
        names = self.data.classes
        strata = self.objective.strata(sample)
        with self.naming_errors():
            if scope.holdouts:
                return splits.holdouts(strata, design.train_fraction, self.seed, design.repeats, names)
            repeats = design.repeats if scope.outer is None and self.protocol != "holdout" else 1
            if sample is self.data.train:
                return splits.folds(strata, design.folds, self.seed, repeats, names, self.folds_option)
            whole = self.objective.strata(self.data.train)
            splits.require(whole, design.folds, f"{design.folds} folds", names, self.folds_option)
            return splits.inner_folds(strata, design.folds, self.seed, repeats)

    def _check_size(self, search_rows: Collection[int | None]) -> None:
        """Count the splits that `_split` will make, so that too many are refused before any is made."""
        design = self.design
        rounds = design.folds * design.repeats
        outer, inner = {
            "test": (0, rounds),
            "cv": (rounds, rounds),
            "holdout": (design.repeats, design.folds + rounds),
            "nested_cv": (rounds, rounds + rounds * design.folds),
        }[self.protocol]
        n_samples = len(self.data.train.y)
        searched = {min(rows or n_samples, n_samples) for rows in search_rows}
        repeated = f" and {design.repeats} repeats" * (design.repeats > 1)
        asked = f"{self.subject}: `{self.protocol}` with {design.folds} folds{repeated}"
        if (count := outer + inner * bool(searched)) > MOST_SPLITS:
            raise InputError(
                f"{asked} makes {count:,} splits; the limit is {MOST_SPLITS:,}. {self.fewer_splits}"
            )
        needed = 8 * (outer * n_samples + inner * sum(searched))  # a split lists each of its rows
        if needed > (allowed := memory_limit() // MEMORY_SHARE):
            raise TooLargeError(
                f"{asked} needs {size_text(needed)} for the splits of {n_samples:,} rows; the limit is "
                f"{size_text(allowed)}, a quarter of the memory. {self.fewer_splits}"
            )
