import os
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_classification
from sklearn.naive_bayes import GaussianNB

from svmbench import SweepSearchCV
from svmbench.data.sample import Sample
from svmbench.estimators.contract import Shape
from svmbench.methods import METHODS
from svmbench.search import agenda
from svmbench.search.agenda import Agenda, Job, work_through
from svmbench.search.blocks import score_folds
from svmbench.search.objective import Objective
from svmbench.search.pipelines import Steps
from svmbench.search.splits import folds
from svmbench.search.work import Block, Failure

X, y = load_iris(return_X_y=True)


@pytest.mark.parametrize("costs", [[1, 2, 3, 4, 5, 6], [6, 5, 4, 3, 2, 1]])
def test_once_both_ends_are_timed_the_costlier_goes_first(costs):
    plan = Agenda()
    plan.add([Job("later row", 1, True)], rank=1)
    plan.add([Job(cost, 1, True) for cost in costs])
    order = []
    for _ in costs:
        stretch = plan.begin(plan.next_job())
        plan.report(stretch, {0: (None, stretch.job.subject)})
        assert plan.end(stretch)
        order.append(stretch.job.subject)
    assert order[2:] == [5, 4, 3, 2]
    assert (plan.next_job().subject, plan.next_job()) == ("later row", None)


def test_an_idle_worker_takes_the_end_of_the_longest_job_that_may_be_cut():
    plan = Agenda()
    jobs = [Job("whole", 5, False), Job("long", 6, True), Job("short", 3, True), Job("tiny", 5, True)]
    stretches = [plan.begin(job) for job in jobs]
    assert plan.take_over() is None  # nothing has begun
    for stretch, seconds in zip(stretches, [90, 10, 1, 0.001], strict=True):
        plan.report(stretch, {0: (None, seconds)})
        stretch.since += 3600  # so that this test's own time counts for nothing
    assert plan.take_over(has_room=lambda job: False) is None
    taken = [(stretch.job.subject, list(stretch.parts)) for stretch in iter(plan.take_over, None)]
    assert taken == [("long", [4, 5]), ("long", [3]), ("long", [2]), ("long", [5]), ("short", [2])]
    assert plan.report(stretches[1], {}) == 1


def test_a_worker_stops_where_its_job_was_cut_or_has_failed(monkeypatch):
    monkeypatch.setattr(agenda, "PATIENCE", -1)
    plan, job = Agenda(), Job("", 5, True)
    owner = plan.begin(job)
    parts = list(owner.parts)
    other = plan.take_over()
    answers = iter([(part, 1.0) for part in parts])
    plan.report(owner, work_through(parts, answers, lambda done: plan.report(owner, done)))
    assert (list(job.done), next(answers)) == ([0, 1, 2], (3, 1.0))
    assert not plan.end(owner, Failure("it broke"))
    assert plan.report(other, {}) < 0 and plan.end(other) and job.failure.cause == "it broke"


@pytest.mark.parametrize(("name", "fixed"), [("linear", {}), ("kernel", {"gamma": 0.05})])
def test_a_fold_scores_the_same_in_any_company(name, fixed):
    rows, labels = make_classification(4000, 20, random_state=0)
    estimator, sample = METHODS[name].build(**fixed), Sample(rows, labels)
    block = Block([{"C": C} for C in (1, 32)], capped=True)
    arguments = estimator, sample, folds(sample, 3), "none", Objective(), block
    assert list(score_folds(*arguments, [0, 1, 2]))[2:] == list(score_folds(*arguments, [2]))


class Meeting(GaussianNB):
    """A fold's fit ends only once two processes have begun one."""

    def __init__(self, folder="", priors=None, var_smoothing=1e-9):
        super().__init__(priors=priors, var_smoothing=var_smoothing)
        self.folder = folder

    def fit(self, X, y):
        Path(self.folder, str(os.getpid())).touch()
        deadline = time.monotonic() + 120
        while len(list(Path(self.folder).iterdir())) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return super().fit(X, y)


def test_joblibs_workers_share_a_single_block_and_pass_on_an_error(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    shared = SweepSearchCV(Meeting(str(tmp_path)), {}, n_jobs=2).fit(X, y).cv_results_
    alone = SweepSearchCV(GaussianNB(), {}).fit(X, y).cv_results_
    assert all(np.array_equal(shared[name], alone[name]) for name in alone if "test" in name)
    with pytest.raises(ValueError, match="priors"):
        SweepSearchCV(GaussianNB(), {"priors": [None, [1.0]]}, n_jobs=2, error_score="raise").fit(X, y)


def test_folds_stay_together_where_blas_computes_their_shared_kernel_rows():
    def divisible(name, features, nonzeros):
        return Steps.of(METHODS[name].build()).divisible(lambda: Shape(9000, features, 9000 * nonzeros))

    assert not divisible("kernel", 300, 300) and not divisible("poly2", 300, 300)
    assert divisible("kernel", 20, 20) and divisible("kernel", 300, 10) and divisible("linear", 300, 300)
