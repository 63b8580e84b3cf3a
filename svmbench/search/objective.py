"""What a search aims at: how rows are split, how answers are scored, and which score is the better."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isfinite, sqrt
from typing import Self

import numpy as np

from svmbench.data.dataset import TaskName
from svmbench.data.sample import Sample
from svmbench.data.sampling import quantile_bins
from svmbench.errors import InputError
from svmbench.estimators.contract import Split
from svmbench.search.metrics import DEFAULT_METRIC, DEFAULT_METRICS, METRICS, About
from svmbench.search.truth import Answers, Target, Truth

Scorer = Callable[[Answers], float | None]


@dataclass(frozen=True)
class Objective:
    """One metric, which implies the task. Strategies and drivers know nothing else about the problem."""

    metric: str = DEFAULT_METRIC
    full_marks: float = 100  # of a percentage; the Python API scores in fractions of 1
    scale_target: bool = False  # whether a regressor is fitted on each fold's standardised target
    unit: float | None = None  # of a loss: that of a guess on the searched rows. `on` sets it

    @property
    def about(self) -> About:
        return METRICS[self.metric]

    @property
    def task(self) -> TaskName:
        return self.about.task

    @property
    def ranked(self) -> bool:
        """Whether the score depends on the order of the decision values."""
        return self.about.needs != "predictions"

    @property
    def heeds_rare_classes(self) -> bool:
        """Whether a few rows of a rare class can decide the score."""
        return self.task == "classification" and self.metric != "accuracy"

    def on(self, sample: Sample) -> Self:
        """This objective for a search on these rows, which give a loss the unit that `merit` needs."""
        if self.about.larger_is_better:
            return self
        return replace(self, unit=self._guesses(sample)[0] or 1.0)

    def strata(self, sample: Sample) -> Sample:
        """The sample, with the labels whose proportions every split keeps as its `y`."""
        if self.task == "classification":
            return sample
        return replace(sample, y=quantile_bins(sample.y), binned=sample.y)

    def merit(self, score: float) -> float:
        """Larger is better, 0.01 is one point, and 1 − merit is the error.

        The error of a loss is its share of a guess's loss. That of R² is √(1 − R²), the same share of the
        RMSE. Scores that differ only by rounding have equal merit.
        """
        if self.about.percentage:
            return round(score / self.full_marks, 11)
        if self.metric == "r2":
            return round(1 - sqrt(max(1 - score, 0)), 11)
        assert self.unit, "a loss has a merit only on some rows: call `on` first"
        return round(1 - score / self.unit, 11)

    def truth(self, scored: Sample, train_y: np.ndarray) -> Truth | Target:
        """The right answers on `scored`, for models that were fitted on `train_y`."""
        if self.task == "regression":
            return Target(scored.y, scored.weights)
        return Truth(scored.y, np.unique(train_y), scored.weights, scored.f1_class)

    def scorer(self, scored: Sample, train_y: np.ndarray) -> Scorer:
        """Scores the answers on `scored` of models that were fitted on `train_y`; None if undefined."""
        truth = self.truth(scored, train_y)
        factor = self.full_marks if self.about.percentage else 1

        def score(answers: Answers) -> float | None:
            value = truth.score(self.metric, answers) if truth.weights.any() else None
            return factor * float(value) if value is not None and isfinite(value) else None

        return score

    def guess(self, sample: Sample, rows: np.ndarray) -> float:
        """The merit, on some rows, of always giving the same answer."""
        return max(map(self.merit, self._guesses(sample.take(rows))))

    def check_target(self, sample: Sample) -> None:
        """Refuse a target that no regressor can learn from."""
        if self.task != "regression":
            return
        y = sample.y if sample.weights is None else sample.y[sample.weights > 0]
        if y.dtype.kind not in "biuf":
            raise InputError("the target is not numeric, and a regression needs numbers")
        if missing := np.count_nonzero(~np.isfinite(y)):
            raise InputError(f"the target is missing or infinite in {missing:,} of {len(y):,} rows")
        if len(y) > 1 and y.min() == y.max():
            raise InputError(f"the target is constant, {y[0]:g} in every row: there is nothing to learn")

    def check(self, sample: Sample, splits: Sequence[Split]) -> None:
        """Refuse rows that cannot be learnt, and splits of which none can be scored."""
        self.check_target(sample)
        needs_variety = self.ranked or self.metric == "r2"
        if needs_variety and all(len(np.unique(sample.y[held_out])) < 2 for _, held_out in splits):
            part = "fold" if sample.groups is None else "group"
            one, several = ("class", "classes") if self.ranked else ("value of the target", "values")
            raise InputError(
                f"each held-out {part} has only one {one}, so {self.about.heading} has no value: "
                f"hold out several {several} at a time, or score by {DEFAULT_METRICS[self.task]}"
            )

    def _guesses(self, sample: Sample) -> list[float]:
        score = self.scorer(sample, sample.y)
        return [score(answers) or 0 for answers in self.truth(sample, sample.y).guesses()]
