"""Methods compared on one data set with no config: a search for each, and a score that it did not see."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean, pstdev
from typing import Any, Literal, NamedTuple

import numpy as np

from svmbench.data.sample import Sample
from svmbench.errors import TooLargeError
from svmbench.estimators.contract import Sized, Split, memory_advice
from svmbench.search.balance import searched_rows_of_each, suitable_class_weights
from svmbench.search.choice import Choice, Grid
from svmbench.search.defaults import Profile, suitable_folds, suitable_grid, suitable_scale
from svmbench.search.local import search_locally
from svmbench.search.metrics import Metric
from svmbench.search.model import Evaluation, Fit, configured, evaluate, fit_model
from svmbench.search.preprocessing import Scale
from svmbench.search.splits import Names, folds, holdouts, inner_folds, subsample

NESTED_ROWS = 1000  # up to here a hold-out would be too noisy, and nested cross-validation is cheap
HOLDOUT_TRAINS = 0.8
PARALLEL_VALUES = 5000  # on fewer non-zeros, starting workers takes longer than the search

Protocol = Literal["test", "nested_cv", "holdout"]


@dataclass(frozen=True)
class Settings:
    metric: Metric
    scale: Scale | None  # None, here and for the folds: as suits the rows
    folds: int | None
    search_rows: int
    seed: int
    jobs: int
    memory: int  # bytes, for all jobs together
    class_weight: str | None = None  # "balanced" or "none"; None: as suits the metric and the rows


class Candidate(NamedTuple):
    name: str
    estimator: Any
    grid: Grid  # the method's default


@dataclass(frozen=True)
class Stage:
    """Training rows, made ready for any method's search. Nothing in it depends on `test`."""

    train: Sample
    test: Sample | None
    searched: Sample
    splits: list[Split]
    scale: Scale
    profile: Profile
    class_weights: list[Any]  # the values to search


@dataclass(frozen=True)
class Entry:
    """One line of the leaderboard."""

    candidate: Candidate
    choice: Choice
    fit: Fit
    cv_score: float  # the best of the grid, and so optimistic
    score: float | None  # on rows that no search saw; None if the metric is undefined on them
    score_std: float | None
    seconds_per_prediction: float
    predictions: np.ndarray  # for the rows of `Comparison.scored`, in turn


@dataclass
class Comparison:
    """Splitting comes first, so that rows which cannot be split are refused before any work."""

    train: Sample
    test: Sample | None
    names: Names
    settings: Settings
    protocol: Protocol = field(init=False)
    main: Stage = field(init=False)  # gives each method's parameters, and chooses between the methods
    outer: list[Stage] = field(init=False, default_factory=list)

    def __post_init__(self) -> None:
        train, seed = self.train, self.settings.seed
        splits = folds(train, self._folds, seed, names=self.names, option="--folds {}")
        if self.test is not None:
            self.protocol, self.main = "test", self._stage(train, self.test)
        elif len(train.y) <= NESTED_ROWS:
            self.protocol, self.main = "nested_cv", self._stage(train, None)
            self.outer = [self._stage(train.take(inside), train.take(out)) for inside, out in splits]
        else:
            [(inside, out)] = holdouts(train, HOLDOUT_TRAINS, seed, names=self.names)
            self.protocol, self.main = "holdout", self._stage(train.take(inside), train.take(out))

    def enter(self, candidate: Candidate, progress: Callable[[float], None]) -> Entry:
        """Search, refit and score one method. Raises InputError if it cannot take these rows."""
        candidate = candidate._replace(estimator=self._within_memory(candidate.estimator))
        stages = [self.main, *self.outer]
        results, evaluations = [], []

        def advance(stage: int, done: int, total: int) -> None:
            progress((stage + done / total) / len(stages))

        for i, stage in enumerate(stages):
            choice = self._search(candidate, stage, partial(advance, i))
            assert choice.winner
            fit = fit_model(candidate.estimator, choice.winner.params, stage.train, stage.scale)
            results.append((choice, fit, choice.winner.mean))
            if stage.test is not None:
                evaluations.append(evaluate(fit.model, stage.test))
        predictions = np.concatenate([evaluation.predictions for evaluation in evaluations])
        return Entry(candidate, *results[0], *self._honest(evaluations), predictions)

    @property
    def scored(self) -> list[Sample]:
        """The rows behind the honest score."""
        return [stage.test for stage in (self.main, *self.outer) if stage.test is not None]

    def final_fit(self, entry: Entry, probability: bool) -> Fit:
        """The entry's winner on all the training rows."""
        if self.protocol != "holdout" and not probability:
            return entry.fit
        assert entry.choice.winner
        params = entry.choice.winner.params | ({"probability": True} if probability else {})
        return fit_model(entry.candidate.estimator, params, self.train, self.main.scale)

    @property
    def _folds(self) -> int:
        return self.settings.folds or suitable_folds(min(len(self.train.y), self.settings.search_rows))

    def _stage(self, train: Sample, test: Sample | None) -> Stage:
        settings = self.settings
        class_weights = suitable_class_weights(settings.metric, train, settings.class_weight)
        searched = train
        if len(train.y) > settings.search_rows:
            classes = len(np.unique(train.y))
            kept = searched_rows_of_each(settings.metric, class_weights, classes, settings.search_rows)
            rows = subsample(train, settings.search_rows, settings.seed, max(kept, 2 * self._folds))
            searched = train.take(rows)
        splits = inner_folds(searched, self._folds, settings.seed)
        scale = settings.scale or suitable_scale(train.X)
        return Stage(train, test, searched, splits, scale, Profile.of(train, scale), class_weights)

    def _search(self, candidate: Candidate, stage: Stage, progress: Callable[[int, int], None]) -> Choice:
        grid = suitable_grid(candidate.name, candidate.grid, stage.profile)
        if "class_weight" in candidate.estimator.get_params():
            grid = {**grid, "class_weight": stage.class_weights}
        return search_locally(
            candidate.estimator,
            grid,
            stage.searched,
            stage.splits,
            stage.scale,
            self.settings.metric,
            self._jobs(candidate.estimator, stage),
            progress,
        )

    def _within_memory(self, estimator: Any) -> Any:
        memory = self.settings.memory
        if cache_mb := estimator.get_params().get("cache_mb"):
            share = memory / 2**20 / self.settings.jobs
            estimator = configured(estimator, {"cache_mb": min(cache_mb, share / 2)})
        if (needed := self._needed(estimator, self.train)) > memory:
            cause = f"it needs about {needed / 1e9:,.1f} GB, and {memory / 1e9:.1f} GB is free"
            raise TooLargeError(cause + memory_advice(estimator))
        return estimator

    def _jobs(self, estimator: Any, stage: Stage) -> int:
        if stage.profile.shape.nonzeros < PARALLEL_VALUES:
            return 1
        return min(self.settings.jobs, self.settings.memory // self._needed(estimator, stage.searched))

    def _needed(self, estimator: Any, sample: Sample) -> int:
        shape, rows = self.main.profile.shape, len(sample.y)
        shape = shape._replace(rows=rows, nonzeros=shape.nonzeros * rows // shape.rows)
        return max(estimator.memory_needed(shape), 1) if isinstance(estimator, Sized) else 1

    def _honest(self, evaluations: list[Evaluation]) -> tuple[float | None, float | None, float]:
        metric = self.settings.metric
        scores = [evaluation.metrics[metric] for evaluation in evaluations if metric in evaluation.metrics]
        rows = sum(len(evaluation.predictions) for evaluation in evaluations)
        seconds = sum(evaluation.seconds for evaluation in evaluations) / rows
        return fmean(scores) if scores else None, pstdev(scores) if len(scores) > 1 else None, seconds
