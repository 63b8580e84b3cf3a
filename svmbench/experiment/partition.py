"""A data set under its protocol: every split that its rows will need, made and checked before any work."""

from functools import cached_property

from svmbench.config.schema import DatasetEntry, Row
from svmbench.data.dataset import Dataset
from svmbench.data.sample import Sample, numeric_part, text_columns
from svmbench.errors import InputError
from svmbench.estimators.contract import Shape, Split
from svmbench.experiment.digests import digest, sample_digest
from svmbench.experiment.material import Folds, Material, Scope
from svmbench.linalg.rows import nonzeros
from svmbench.results.records import DatasetInfo, Protocol
from svmbench.search import splits
from svmbench.search.preprocessing import Preprocessor, Scale


class Partition:
    def __init__(self, data: Dataset, entry: DatasetEntry, seed: int) -> None:
        self.data, self.design, self.place, self.seed = data, entry.design, entry.place, seed
        self.protocol: Protocol = self.design.protocol or ("nested_cv" if data.test is None else "test")
        if self.protocol == "test" and data.test is None:
            raise InputError(
                f"{self.place}: {data.name} has no test set. Use the protocol nested_cv, cv or holdout"
            )
        outer = (
            []
            if self.protocol == "test"
            else self._split(data.train, Scope(holdouts=self.protocol == "holdout"))
        )
        self.material = Material(data.train, data.test if self.protocol == "test" else None, outer, {})
        self.train_digest, self.test_digest = sample_digest(data.train), sample_digest(self.material.test)
        self._digests: dict[Scope, str] = {}
        self._shapes: dict[Scale, Shape] = {}

    @property
    def outers(self) -> range:
        return range(len(self.material.outer))

    @cached_property
    def splits_digest(self) -> str:
        design = self.design.model_dump(exclude={"scale", "protocol"})
        return digest(self.protocol, design, self.seed, self.material.outer)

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
            kept = splits.subsample(sample, scope.rows, self.seed, max(10, self.design.folds))
            rows, sample = kept if rows is None else rows[kept], sample.take(kept)
        self.material.searches[scope] = Folds(rows, self._split(sample, scope))
        self._digests[scope] = digest(self.train_digest, self.material.searches[scope])

    def search_digest(self, scope: Scope) -> str:
        return self._digests[scope]

    def fit_digest(self, outer: int | None) -> str:
        return digest(self.train_digest, self.test_digest if outer is None else self.material.outer[outer])

    def shape(self, scale: Scale, rows: int) -> Shape:
        """Of that many rows, as an estimator sees them."""
        if scale not in self._shapes:
            X = Preprocessor.fit(self.data.train.X, scale).transform(self.data.train.X)
            self._shapes[scale] = Shape(X.shape[0], X.shape[1], nonzeros(X), len(self.data.classes))
        whole = self._shapes[scale]
        return whole._replace(rows=rows, nonzeros=whole.nonzeros * rows // whole.rows)

    def info(self, credit: str) -> DatasetInfo:
        train, test = self.data.train, self.data.test
        text = text_columns(train.X)
        return DatasetInfo(
            name=self.data.name,
            credit=credit,
            fingerprint=digest(self.train_digest, self.test_digest, self.data.classes),
            splits_fingerprint=self.splits_digest,
            train_rows=len(train.y),
            test_rows=None if test is None else len(test.y),
            features=train.X.shape[1],
            mean_nonzeros=nonzeros(numeric_part(train.X, text)) / len(train.y) + len(text),
            classes=list(self.data.classes),
        )

    def _split(self, sample: Sample, scope: Scope) -> list[Split]:
        design, names = self.design, self.data.classes
        try:
            if scope.holdouts:
                return splits.holdouts(sample, design.train_fraction, self.seed, design.repeats, names)
            repeats = design.repeats if scope.outer is None and self.protocol != "holdout" else 1
            if sample is self.data.train:
                return splits.folds(sample, design.folds, self.seed, repeats, names)
            splits.require(self.data.train, design.folds, f"{design.folds} folds", names)
            return splits.inner_folds(sample, design.folds, self.seed, repeats)
        except InputError as error:
            raise InputError(f"{self.place}: {self.data.name}: {error}") from None
