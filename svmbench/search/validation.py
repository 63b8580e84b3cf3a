"""How `SweepSearchCV` scores a block: from a sweep's answers where its scorers allow, or else from cold."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.utils import Tags, get_tags

from svmbench.estimators.contract import Cell, Split
from svmbench.search.blocks import answer_folds, block_splits
from svmbench.search.given import Given
from svmbench.search.intake import is_pairwise
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps
from svmbench.search.refit import configured, gap_of
from svmbench.search.rungs import slices
from svmbench.search.scorers import SINGLE, Scorer, StandIn
from svmbench.search.truth import Answers
from svmbench.search.work import Block

Scores = dict[str, float]  # by name; one that is absent has failed
Folds = list[tuple[int, Split]]


class Measured(NamedTuple):
    """One cell on one split."""

    test: Scores
    train: Scores
    slices: list[Scores]
    fit_time: float
    score_time: float = 0.0
    gap: float | None = None
    converged: bool = False
    error: str | None = None


@dataclass(frozen=True)
class Validation:
    estimator: Any
    given: Given
    splits: list[Split]
    objective: Objective
    scorers: dict[str, Scorer]
    scores_train: bool
    raises: bool  # whether an error ends the search
    verbose: int

    def sweeps(self, estimator: Any) -> bool:
        """Whether a sweep's answers are all that the scorers need, and are those of this estimator's fits."""
        given = self.given
        steps = Steps.of(estimator)
        if not steps.sweeps() or given.params or (given.y is not None and not given.has_one_target):
            return False
        routed = given.sample.weights is not None and get_config()["enable_metadata_routing"]
        if steps.prefix and (routed or is_pairwise(estimator) or is_pairwise(steps.last)):
            return False
        return self._asked(estimator) <= {"predict", "decision_function"}

    def measure(self, block: Block, shelf: Path | None, parts: Sequence[int]) -> Iterator[list[Measured]]:
        """The folds at these positions among the block's, each only when it is drawn."""
        folds = block_splits(self.given.sample, self.splits, self.objective, block, parts)
        for (fold, _), cells in zip(folds, self._measured(block, folds, shelf), strict=True):
            if self.verbose > 1:
                for cell, measured in zip(block.cells, cells, strict=True):
                    print(_line(f"{fold + 1}/{len(self.splits)}", cell, measured))
            yield cells

    def _asked(self, estimator: Any) -> set[str | None]:
        return {scorer.asks(estimator) for scorer in self.scorers.values()}

    def _measured(self, block: Block, folds: Folds, shelf: Path | None) -> Iterator[list[Measured]]:
        """An error ends a sweep for all its cells, so cold fits then find those that are at fault."""
        estimator = configured(self.estimator, block.cells[0])
        done = 0
        lapse = None
        if self.sweeps(estimator):
            try:
                for cells in self._swept(estimator, block, folds, shelf):
                    yield cells
                    done += 1
                return
            except Exception as error:
                if self.raises:
                    raise
                lapse = _cause(error)
        given = self.given.seen_by(estimator)
        for _, split in folds[done:]:
            pieces = self._slices(split[1], block.slices)
            cells = [
                self._cold(configured(self.estimator, cell), given, split, pieces) for cell in block.cells
            ]
            if lapse and not any(cell.error for cell in cells):
                warnings.warn(f"a sweep failed, so its cells are fitted one by one ({lapse})", stacklevel=1)
            lapse = None
            yield cells

    def _swept(
        self, estimator: Any, block: Block, folds: Folds, shelf: Path | None
    ) -> Iterator[list[Measured]]:
        sample = self.given.sample
        # For the scores on the training rows, a sweep answers on those too.
        asked = [
            (k, (train, np.r_[held, train] if self.scores_train else held)) for k, (train, held) in folds
        ]
        cut = len(folds) < len(block.asked(len(self.splits)))
        ranked = "decision_function" in self._asked(estimator)
        effort = Objective("roc_auc" if ranked else "accuracy")  # says only whether their order matters
        answered = answer_folds(self.estimator, sample, asked, self.given.scale, effort, block, cut, shelf)
        tags = get_tags(Steps.of(estimator).last)
        for _, (train, held) in folds:
            start = time.perf_counter()
            cells = next(answered)
            fit_time = (time.perf_counter() - start) / len(cells)
            classes = np.unique(sample.y[train]) if self.given.has_classes else None
            judge = partial(self._judge, np.r_[held, train], classes, tags)
            on_test = judge(np.arange(len(held)))
            on_train = judge(len(held) + np.arange(len(train))) if self.scores_train else lambda _: {}
            on_slices = list(map(judge, self._slices(held, block.slices)))
            measured = []
            for answers, gap, converged in cells:
                start = time.perf_counter()
                test = on_test(answers)
                times = fit_time, time.perf_counter() - start
                in_slices = [_quietly(score, answers) for score in on_slices]
                measured.append(Measured(test, on_train(answers), in_slices, *times, gap, converged))
            yield measured

    def _judge(
        self, rows: np.ndarray, classes: np.ndarray | None, tags: Tags, places: np.ndarray
    ) -> Callable[[Answers], Scores]:
        """It scores some places among the answers on `rows`."""
        target = self.given.target(rows[places])
        ready = {name: scorer.on_answers(*target, classes) for name, scorer in self.scorers.items()}

        def scores(answers: Answers) -> Scores:
            model = StandIn(answers.take(places), classes, tags)
            return {name: float(score(model, None)) for name, score in ready.items()}

        return scores

    def _cold(self, estimator: Any, given: Given, split: Split, pieces: list[np.ndarray]) -> Measured:
        train, held = split
        errors: list[str] = []
        start = time.perf_counter()
        fitted = self._attempt(lambda: given.fit(estimator, train), errors)
        fit_time = time.perf_counter() - start
        if fitted is None:
            return Measured({}, {}, [{} for _ in pieces], fit_time, error=errors[0])
        model, converged = fitted

        def scores(rows: np.ndarray) -> Scores:
            X = model.features(given.rows(estimator, rows, train))
            found: Scores = {}
            for name, scorer in self.scorers.items():
                score = scorer.on(*given.target(rows))
                found |= self._attempt(lambda: named(name, score(estimator, X)), errors) or {}  # noqa: B023
            return found

        test = scores(held)
        score_time = time.perf_counter() - start - fit_time
        error = errors[0] if errors else None
        on_train = scores(train) if self.scores_train else {}
        in_slices = [_quietly(scores, held[at]) for at in pieces]
        return Measured(test, on_train, in_slices, fit_time, score_time, gap_of(estimator), converged, error)

    def _slices(self, held: np.ndarray, count: int) -> list[np.ndarray]:
        """One slice would only repeat the fold's score."""
        if count < 2:
            return []
        return slices(self.objective.strata(self.given.sample).y[held], count)

    def _attempt(self, work: Callable[[], Any], errors: list[str]) -> Any:
        try:
            return work()
        except Exception as error:
            if self.raises:
                raise
            errors.append(_cause(error))
            return None


def named(name: str, value: Any) -> Scores:
    """The only scorer may give several scores, in a dict."""
    scores = value if name == SINGLE and isinstance(value, Mapping) else {name: value}
    return {key: float(score) for key, score in scores.items()}


def _quietly(score: Callable[[Any], Scores], piece: Any) -> Scores:
    """A slice only gauges the noise of a score, and may be too small for the scorer."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return score(piece)
    return {}


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _line(fold: str, cell: Cell, measured: Measured) -> str:
    params = ", ".join(f"{name}={value}" for name, value in cell.items())
    scores = measured.error or ", ".join(f"{name}={score:.4g}" for name, score in measured.test.items())
    return f"[CV {fold}] {params}: {scores} ({measured.fit_time + measured.score_time:.2f} s)"
