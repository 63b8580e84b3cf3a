"""What a search aims at: how rows are split, how answers are scored, and which score is the better."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isfinite, sqrt
from typing import NamedTuple, Self

import numpy as np

from svmbench.data.dataset import TaskName
from svmbench.data.sample import Sample
from svmbench.data.sampling import quantile_bins
from svmbench.errors import InputError
from svmbench.estimators.contract import Split
from svmbench.search.metrics import DEFAULT_METRIC, DEFAULT_METRICS, METRICS, About
from svmbench.search.truth import Answers, Target, Truth


class Gauge(NamedTuple):
    """How to read a score as an error. By default the score is a fraction."""

    perfect: float = 1  # the score of the right answers
    span: float = 1  # `perfect`, less a score that counts as an error of 1
    guessed: float | None = None  # the score of always giving the same answer; by default the metric's


@dataclass(frozen=True)
class Objective:
    """One metric, which implies the task. Strategies and drivers know nothing else about the problem."""

    metric: str = DEFAULT_METRIC
    scale_target: bool = False  # whether a regressor is fitted on each fold's standardised target
    gauge: Gauge | None = None  # a loss needs one, which `on` sets, and so does a scikit-learn scorer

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

    def on(self, sample: Sample) -> Self:
        """This objective for a search on these rows, which give a loss the gauge that `merit` needs."""
        if self.gauge or self.about.larger_is_better:
            return self
        return replace(self, gauge=Gauge(0, -(self._guesses(sample)[0] or 1.0)))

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
        assert self.gauge or self.about.larger_is_better, "a loss has no merit until `on` is called"
        gauge = self.gauge or (Gauge(100, 100) if self.about.percentage else Gauge())
        error = (gauge.perfect - score) / gauge.span
        return round(1 - (sqrt(max(error, 0)) if self.metric == "r2" else error), 11)

    def truth(self, scored: Sample, train_y: np.ndarray) -> Truth | Target:
        """The right answers on `scored`, for models that were fitted on `train_y`."""
        if self.task == "regression":
            return Target(scored.y, scored.weights)
        return Truth(scored.y, np.unique(train_y), scored.weights, scored.f1_class)

    def scorer(self, scored: Sample, train_y: np.ndarray) -> Callable[[Answers], float | None]:
        """Scores the answers on `scored` of models that were fitted on `train_y`; None if undefined."""
        truth = self.truth(scored, train_y)
        factor = 100 if self.about.percentage else 1

        def score(answers: Answers) -> float | None:
            value = truth.score(self.metric, answers) if truth.weights.any() else None
            return factor * float(value) if value is not None and isfinite(value) else None

        return score

    def guess(self, sample: Sample, rows: np.ndarray) -> float:
        """The merit, on some rows, of always giving the same answer."""
        if self.gauge and self.gauge.guessed is not None:
            return self.merit(self.gauge.guessed)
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
