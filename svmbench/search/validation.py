"""How `SweepSearchCV` scores a block: from a sweep's answers where its scorers allow, or else from cold."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import Tags, get_tags

from svmbench.estimators.contract import Cell, Split
from svmbench.search.blocks import Folds, answer_folds, block_folds, is_routed
from svmbench.search.given import Given
from svmbench.search.intake import is_pairwise
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps
from svmbench.search.refit import configured, gap_of
from svmbench.search.rungs import slices
from svmbench.search.scorers import Scorer, Scores, StandIn, named
from svmbench.search.truth import Answers
from svmbench.search.work import Block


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

    def __str__(self) -> str:
        scores = self.error or ", ".join(f"{name}={score:.4g}" for name, score in self.test.items())
        return f"{scores} ({self.fit_time + self.score_time:.2f} s)"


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
        if steps.prefix and (is_routed(given.sample) or is_pairwise(estimator) or is_pairwise(steps.last)):
            return False
        return self._asked(estimator) <= {"predict", "decision_function"}

    def measure(self, block: Block, shelf: Path | None, parts: Sequence[int]) -> Iterator[list[Measured]]:
        """The folds at these positions among the block's, each only when it is drawn."""
        folds = block_folds(self.given.sample, self.splits, self.objective, block, parts)
        for fold, cells in zip(folds, self._measured(block, folds, shelf), strict=True):
            if self.verbose > 1:
                for cell, measured in zip(block.cells, cells, strict=True):
                    params = ", ".join(f"{name}={value}" for name, value in cell.items())
                    print(f"[CV {fold + 1}/{len(self.splits)}] {params}: {measured}")
            yield cells

    def _asked(self, estimator: Any) -> set[str | None]:
        return {scorer.asks(estimator) for scorer in self.scorers.values()}

    def _measured(self, block: Block, folds: Folds, shelf: Path | None) -> Iterator[list[Measured]]:
        """An error ends a sweep for all its cells, so cold fits then find those that are at fault."""
        estimator = configured(self.estimator, block.cells[0])
        done = 0
        sweep_errors: list[str] = []
        if self.sweeps(estimator):
            with self._catching(sweep_errors):
                for cells in self._swept(estimator, block, folds, shelf):
                    yield cells
                    done += 1
                return
        given = self.given.seen_by(estimator)
        for split in list(folds.values())[done:]:
            pieces = self._slices(split[1], block.slices)
            cells = [self._cold(cell, given, split, pieces) for cell in block.cells]
            if sweep_errors and not any(cell.error for cell in cells):
                message = f"a sweep failed, so its cells are fitted one by one ({sweep_errors[0]})"
                warnings.warn(message, stacklevel=1)
            sweep_errors.clear()
            yield cells

    def _swept(
        self, estimator: Any, block: Block, folds: Folds, shelf: Path | None
    ) -> Iterator[list[Measured]]:
        sample = self.given.sample
        asked = folds
        if self.scores_train:  # the sweep answers on the training rows too, after the held-out ones
            asked = {k: (train, np.r_[held, train]) for k, (train, held) in folds.items()}
        cut = len(folds) < len(block.asked(len(self.splits)))
        ranked = "decision_function" in self._asked(estimator)
        effort = Objective("roc_auc" if ranked else "accuracy")  # tells the sweep if rankings are scored
        answered = answer_folds(self.estimator, sample, asked, self.given.scale, effort, block, cut, shelf)
        tags = get_tags(Steps.of(estimator).last)
        for train, held in folds.values():
            start = time.perf_counter()
            cells = next(answered)
            fit_time = (time.perf_counter() - start) / len(cells)
            classes = np.unique(sample.y[train]) if self.given.has_classes else None
            judge = partial(self._judge, np.r_[held, train], classes, tags)
            on_test = judge(np.arange(len(held)))
            on_train = judge(len(held) + np.arange(len(train))) if self.scores_train else lambda _: {}
            on_slices = list(map(judge, self._slices(held, block.slices)))
            measured = []
            for cell in cells:
                start = time.perf_counter()
                test = on_test(cell)
                times = fit_time, time.perf_counter() - start
                in_slices = [_quietly(score, cell) for score in on_slices]
                measured.append(Measured(test, on_train(cell), in_slices, *times, cell.gap, cell.converged))
            yield measured

    def _judge(
        self, rows: np.ndarray, classes: np.ndarray | None, tags: Tags, places: np.ndarray
    ) -> Callable[[Answers], Scores]:
        """A function that takes a cell's answers on `rows`, and scores those at the positions `places`."""
        target = self.given.target(rows[places])
        ready = {name: scorer.on_answers(*target, classes) for name, scorer in self.scorers.items()}

        def scores(answers: Answers) -> Scores:
            model = StandIn(answers.take(places), classes, tags)
            return {name: float(score(model, None)) for name, score in ready.items()}

        return scores

    def _cold(self, cell: Cell, given: Given, split: Split, pieces: list[np.ndarray]) -> Measured:
        estimator = configured(self.estimator, cell)
        train, held = split
        errors: list[str] = []
        start = time.perf_counter()
        with self._catching(errors):
            model, converged = given.fit(estimator, train)
        fit_time = time.perf_counter() - start
        if errors:
            return Measured({}, {}, [{} for _ in pieces], fit_time, error=errors[0])

        def scores(rows: np.ndarray) -> Scores:
            X = model.features(given.rows(estimator, rows, train))
            found: Scores = {}
            for name, scorer in self.scorers.items():
                with self._catching(errors):
                    found |= named(name, scorer.on(*given.target(rows))(estimator, X))
            return found

        test = scores(held)
        score_time = time.perf_counter() - start - fit_time
        error = errors[0] if errors else None
        on_train = scores(train) if self.scores_train else {}
        in_slices = [_quietly(scores, held[at]) for at in pieces]
        return Measured(test, on_train, in_slices, fit_time, score_time, gap_of(estimator), converged, error)

    def _slices(self, held: np.ndarray, count: int) -> list[np.ndarray]:
        """Positions among the held-out rows. A single slice would only repeat the fold's score."""
        return slices(self.objective.strata(self.given.sample).y[held], count) if count > 1 else []

    @contextmanager
    def _catching(self, errors: list[str]) -> Iterator[None]:
        """Note an error's cause in `errors`, unless errors end the search."""
        try:
            yield
        except Exception as error:
            if self.raises:
                raise
            errors.append(f"{type(error).__name__}: {error}")


def _quietly(score: Callable[[Any], Scores], piece: Any) -> Scores:
    """A slice only gauges the noise of a score, and may be too small for the scorer."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return score(piece)
    return {}
