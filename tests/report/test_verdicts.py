import pytest
from pydantic import ValidationError

from svmbench.config.claims import Claim
from svmbench.report.verdicts import judge
from svmbench.results.records import Official
from tests.report.runs import CROSS, outcome, run_of, surface

SIX = list("abcdef")


def verdict(outcomes, published=(), **claim):
    claim = {"says": "It is so.", "datasets": ["a"], "of": ["x"], "against": ["y"]} | claim
    return judge(Claim(**claim), run_of(outcomes, published=published))


def leading_by(*leads):
    """x against y on the first few of six sets. The next one is unavailable, and any others were not run."""
    scored = [
        outcome(name, m, 80 + lead * (m == "x")) for name, lead in zip(SIX, leads, strict=False) for m in "xy"
    ]
    return scored + [outcome(name, m, status="unavailable") for name in SIX[len(leads) :][:1] for m in "xy"]


def refits(first, second):
    return [
        outcome("a", method, 80, official=refit) for method, refit in zip("xy", (first, second), strict=True)
    ]


@pytest.mark.parametrize(
    ("leads", "sets", "held"),
    [
        ((1, 1, 1, 1, 1, 1), None, True),
        ((1, 1, 1, 1), None, None),
        ((1, 1, 1, 0), None, False),
        ((1, 1, 1, 1), 4, True),
        ((1, 1, 1, -1), 4, None),
        ((1, 1, -1, -1), 4, None),
        ((1, -1, -1, -1), 4, False),
    ],
)
def test_missing_sets_settle_nothing_unless_they_could_not_matter(leads, sets, held):
    assert verdict(leading_by(*leads), datasets=SIX, above=0, sets=sets).held is held


def test_a_mean_lead_needs_every_set():
    whole = verdict(leading_by(1, 2, 3, 4, 5, -3), datasets=SIX, at_least=1.5, average=True)
    assert (whole.held, whole.finding) == (True, "The mean is +2.00.")
    part = verdict(leading_by(1, 2, 3, 4), datasets=SIX, at_least=1.5, average=True)
    assert part.held is None
    assert "4 known values of 6 is +2.50" in part.finding


def test_a_winner_from_an_incomplete_grid_settles_nothing():
    assert verdict([outcome("a", "x", 70, status="timeout"), outcome("a", "y", 80)], above=0).held is None


def test_a_set_counts_only_if_every_pair_meets_the_rule():
    outcomes = [outcome("a", "x", 80), outcome("a", "y", 79), outcome("a", "z", 80.5)]
    assert verdict(outcomes, against=["y", "z"], above=0).held is False
    assert verdict(outcomes, against=["y", "z"], above=0, average=True).held is True


@pytest.mark.parametrize(
    ("ours", "theirs", "held"),
    [(50, 90, True), (90, 50, False), (50, 300, True), (300, 50, False), (300, 300, None)],
)
def test_a_capped_count_is_a_lower_bound(ours, theirs, held):
    fits = [
        Official(status="ok" if count < 300 else "not_converged", iterations=count)
        for count in (ours, theirs)
    ]
    assert verdict(refits(*fits), measure="official_iterations", below=1).held is held


def test_our_own_passes_are_bounded_by_their_own_cap():
    fits = [
        Official(status="not_converged", own_passes=n, own_passes_converged=n < 9000) for n in (400, 9000)
    ]
    result = verdict(refits(*fits), measure="own_passes", below=1)
    assert (result.held, result.finding) == (True, "The value is ≤ 0.0444.")


@pytest.mark.parametrize(
    ("bound", "held"), [({"at_least": 10}, True), ({"at_least": 100}, None), ({"below": 1}, False)]
)
def test_a_timeout_is_a_lower_bound_on_time(bound, held):
    fits = Official(status="timeout", train_seconds=600), Official(status="ok", train_seconds=20)
    assert verdict(refits(*fits), measure="official_train_seconds", **bound).held is held


def test_ratios_average_geometrically():
    times = {("a", "x"): 8, ("a", "y"): 2, ("b", "x"): 1, ("b", "y"): 16}
    outcomes = [outcome(*row, 80, train_seconds=seconds) for row, seconds in times.items()]
    claim = {"datasets": ["a", "b"], "measure": "train_seconds"}
    assert verdict(outcomes, **claim, below=1, average=True).finding == "The mean is 0.500."
    assert verdict(outcomes, **claim, above=0.1, below=10).held is False


@pytest.mark.parametrize(("accuracy", "held"), [(85.3, True), (84.7, True), (85.31, False), (79.96, False)])
def test_published_and_stated_figures_within_a_tolerance(accuracy, held):
    outcomes = [outcome("a", "x", accuracy)]
    published = [
        {"source": name, "method": "x", "accuracy": {"a": value}} for name, value in (("S", 85), ("T", 1))
    ]
    assert verdict(outcomes, published, against=[], source="S", near=0, within=0.3).held is held
    assert verdict(outcomes, against=[], near=85, within=0.3).held is held
    assert verdict(outcomes, published, against=[], source="U", near=0, within=0.3).held is None


@pytest.mark.parametrize(("train_accuracy", "held"), [(100, True), (99.5, False), (None, None)])
def test_training_accuracy(train_accuracy, held):
    outcomes = [outcome("a", "x", 90, train_accuracy=train_accuracy)]
    assert verdict(outcomes, against=[], measure="train_accuracy", at_least=100).held is held


@pytest.mark.parametrize(
    ("outlines", "held", "value"),
    [
        (CROSS | {"plane 1": [[5, 5], [0.5, 0.5]]}, True, None),
        (CROSS | {"plane 1": [[-1, -0.8], [1, 1.2]]}, False, "5.00"),
        (CROSS | {"plane 1": CROSS["plane 2"]}, False, "50.0"),
        ({"plane 1": CROSS["plane 1"]}, None, "unknown"),
    ],
)
def test_planes_coincide_as_lines_whatever_points_span_them(outlines, held, value):
    outcomes = [
        outcome("a", "x", 100, surface=surface(CROSS)),
        outcome("a", "y", 100, surface=surface(outlines)),
    ]
    result = verdict(outcomes, measure="plane_distance", at_most=1)
    assert result.held is held
    assert held or result.finding == f"The value is {value}."


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs one of"),
        ({"near": 1}, "go together"),
        ({"above": 0, "sets": 2}, "names 1"),
        ({"above": 0, "sets": 1, "average": True}, "not both"),
        ({"above": 0, "datasets": ["a", "a"]}, "twice"),
        ({"above": 0, "source": "S", "measure": "train_seconds"}, "accuracies only"),
        ({"above": 0, "measure": "plane_distance"}, "needs `against`"),
    ],
)
def test_a_claim_that_cannot_be_judged_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Claim(**{"says": "It is so.", "datasets": ["a"], "of": ["x"]} | fields)
