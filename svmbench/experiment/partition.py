"""A data set under its protocol: every split that its rows will need, made and checked before any work."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from svmbench.config.schema import DatasetEntry, Row
from svmbench.data.dataset import Dataset
from svmbench.data.sample import Sample, numeric_part, text_columns
from svmbench.errors import InputError, TooLargeError
from svmbench.estimators.contract import Shape, Split
from svmbench.execution.tasks import size_text
from svmbench.experiment.digests import digest, sample_digest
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
        self.design = entry.design
        self.place = entry.place
        self.seed = seed
        self.objective = objective
        self.protocol: Protocol = self.design.protocol or ("nested_cv" if data.test is None else "test")
        if self.protocol == "test" and data.test is None:
            raise InputError(f"{self.subject} has no test set. Use the protocol nested_cv, cv or holdout")
        self._check_size(search_rows)
        outer_scope = Scope(holdouts=self.protocol == "holdout")
        outer = [] if self.protocol == "test" else self._split(data.train, outer_scope)
        self.material = Material(data.train, data.test if self.protocol == "test" else None, outer, {})
        # A stage is a search and a refit, on an outer split's training rows or, for None, on all rows.
        # The first stage gives a row its parameters and its training time.
        self.stages: list[int | None] = [None, *range(len(outer))]
        self.train_digest = sample_digest(data.train)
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

    def scope(self, row: Row, outer: int | None = None, holdouts: bool = False) -> Scope:
        """Plain cross-validation has one search, whose winner is scored on that search's own folds."""
        outer = None if self.protocol == "cv" else outer
        rows = row.treatment.search_rows
        return Scope(outer, rows if rows and rows < self.training_rows(outer) else None, holdouts)

    def training_rows(self, outer: int | None) -> int:
        return len(self.data.train.y if outer is None else self.material.outer[outer][0])

    def prepare(self, scope: Scope) -> None:
        if scope in self.material.searches:
            return
        rows = None if scope.outer is None else self.material.outer[scope.outer][0]
        sample = self.data.train if rows is None else self.data.train.take(rows)
        if scope.rows:
            strata = self.objective.strata(sample)
            kept = splits.subsample(strata, scope.rows, self.seed, self.rare_rows(scope.outer))
            rows = kept if rows is None else rows[kept]
            sample = sample.take(kept)
        self.material.searches[scope] = Folds(rows, self._split(sample, scope))
        self.search_digests[scope] = digest(self.train_digest, self.material.searches[scope])

    def rare_rows(self, outer: int | None) -> int:
        """The rows that a subsample keeps of each class, whatever its proportion."""
        return max(10, self.design.folds)

    def fit_digest(self, outer: int | None) -> str:
        return digest(self.train_digest, self.test_digest if outer is None else self.material.outer[outer])

    def whole_shape(self, scale: Scale) -> Shape:
        """Of the training rows, as an estimator sees them."""
        if scale not in self._shapes:
            X = Preprocessor.fit(self.data.train.X, scale).transform(self.data.train.X)
            self._shapes[scale] = Shape(X.shape[0], X.shape[1], nonzeros(X), len(self.data.classes))
        return self._shapes[scale]

    def info(self, credit: str) -> DatasetInfo:
        train = self.data.train
        design = self.design.model_dump(exclude={"scale", "protocol"})
        text = text_columns(train.X)
        return DatasetInfo(
            name=self.data.name,
            credit=credit,
            fingerprint=digest(self.train_digest, self.test_digest, self.data.classes),
            splits_fingerprint=digest(self.protocol, design, self.seed, self.material.outer),
            train_rows=len(train.y),
            test_rows=len(self.data.test.y) if self.data.test else None,
            features=train.X.shape[1],
            mean_nonzeros=nonzeros(numeric_part(train.X, text)) / len(train.y) + len(text),
            classes=list(self.data.classes),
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
