import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from svmbench.config.claims import Claim
from svmbench.config.load import load_experiment
from svmbench.errors import InputError
from svmbench.report.figures.costs import tradeoff
from svmbench.report.judging import Ruling, judge
from svmbench.report.verdicts import claim_tables, finding, outcome_words
from svmbench.results.records import Official
from tests.report.runs import CROSS, answers, at_level, indexed, outcome, surface

HELD, NO_DIFFERENCE, TOO_CLOSE, UNTESTABLE, NOT_HELD = Ruling
CLAIM = {"says": "It is so.", "datasets": ["a"], "of": ["x"], "against": ["y"]}
SIX = list("abcdef")


def verdict(outcomes, published=(), generated=(), **claim):
    sources = [{"name": name, "generator": "moons"} for name in generated]
    return judge(Claim(**CLAIM | claim), indexed(outcomes, published=published, datasets=sources))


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
    ("leads", "sets", "ruling"),
    [
        ((1, 1, 1, 1, 1, 1), None, HELD),
        ((1, 1, 1, 1), None, UNTESTABLE),
        ((1, 1, 1, 0), None, NOT_HELD),
        ((1, 1, 1, 1), 4, HELD),
        ((1, 1, 1, -1), 4, UNTESTABLE),
        ((1, 1, -1, -1), 4, UNTESTABLE),
        ((1, -1, -1, -1), 4, NOT_HELD),
    ],
)
def test_missing_sets_settle_nothing_unless_they_could_not_matter(leads, sets, ruling):
    assert verdict(leading_by(*leads), datasets=SIX, above=0, sets=sets).ruling is ruling


def test_a_claim_left_open_says_how_it_stands_on_the_sets_that_were_run():
    part = verdict(leading_by(1, 2, 3, 4), datasets=SIX, at_least=1.5, average=True)
    assert outcome_words(part) == "not testable here; on the 4 sets that were run, held"
    assert finding(part) == "On the sets that were run, the mean is +2.50, with no interval."
    counted = verdict(leading_by(1, 1, -1, -1), datasets=SIX, above=0, sets=4)
    assert outcome_words(counted).endswith("on the 4 sets that were run (needing 3), not held")
    assert "missed on 2 (c, d), unknown on 2 (f: not in this run; e: unavailable)" in finding(counted)


@pytest.mark.parametrize(("bound", "ruling"), [(-1, HELD), (1, TOO_CLOSE), (2, TOO_CLOSE), (3, NOT_HELD)])
def test_a_mean_over_many_sets_has_students_interval(bound, ruling):
    leads = 1, 2, 1.5, 3, 0.5, 2.2
    result = verdict(leading_by(*leads), datasets=SIX, at_least=bound, average=True)
    low, high = stats.ttest_1samp(leads, 0).confidence_interval()
    assert (result.ruling, finding(result)) == (ruling, f"The mean is +1.70 ({low:+.2f} to {high:+.2f}).")


@pytest.mark.parametrize("leads", [(0.5, -0.4, 0.3, -0.2, 0.1, 0.12), (0,) * 6])
def test_a_lead_within_the_noise_is_no_detectable_difference(leads):
    assert verdict(leading_by(*leads), datasets=SIX, above=0, average=True).ruling is NO_DIFFERENCE


def on_test_rows(wins, losses, rows=2000):
    ours, theirs = np.ones((2, rows), bool)
    theirs[:wins] = ours[wins : wins + losses] = False
    return [
        outcome("a", method, 100 * right.mean(), predictions=answers(right))
        for method, right in zip("xy", (ours, theirs), strict=True)
    ]


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (3, 0), (8, 0), (0, 8), (60, 45), (80, 45), (45, 80)])
def test_a_lead_on_test_rows_holds_where_mcnemars_test_finds_it(wins, losses):
    found = wins + losses and stats.binomtest(wins, wins + losses).pvalue < 0.05
    expected = NO_DIFFERENCE if not found else HELD if wins > losses else NOT_HELD
    assert verdict(on_test_rows(wins, losses), above=0).ruling is expected


def test_weighted_rows_get_no_interval_and_the_report_says_so():
    outcomes = on_test_rows(3, 0)
    outcomes[1].accuracy = 97.0
    _, evidence = claim_tables(indexed(outcomes, claims=[CLAIM | {"above": 0}]))
    assert "The value is +3.00, with no interval. A value with no interval" in evidence.caption


@pytest.mark.parametrize("measure", ["accuracy", "best_of_grid"])
def test_folds_get_the_corrected_interval_and_each_repeats_lead(measure):
    leads = np.array([1, 3, 0, 2, 4, -1, 0, -2, 1, 1.0])
    twice = answers([True] * 8000).model_copy(update={"row": [*range(4000)] * 2})
    outcomes = [
        outcome(
            "a",
            method,
            scores.mean(),
            protocol="nested_cv",
            best_of_grid=scores.mean(),
            predictions=twice,
            **{"split_accuracies" if measure == "accuracy" else "best_of_grid_splits": scores},
        )
        for method, scores in zip("xy", (80 + leads, np.full(10, 80.0)), strict=True)
    ]
    margin = 2.2622 * leads.std(ddof=1) * np.sqrt(1 / 10 + 1 / 4)
    result = verdict(outcomes, measure=measure, above=0)
    assert result.ruling is NO_DIFFERENCE
    assert f"({0.9 - margin:+.2f} to {0.9 + margin:+.2f}). Its 2 repeats give -0.20 to +2.00." in finding(
        result
    )


@pytest.mark.parametrize(("seconds", "ruling"), [(0.5, HELD), (0.93, NO_DIFFERENCE), (1.5, NOT_HELD)])
def test_one_timing_cannot_tell_a_ratio_near_one(seconds, ruling):
    outcomes = [outcome("a", "x", 80, train_seconds=seconds), outcome("a", "y", 80)]
    assert verdict(outcomes, measure="train_seconds", below=1).ruling is ruling


def test_nor_can_timings_of_a_millisecond_tell_a_factor_of_two():
    outcomes = [outcome("a", "x", 80, train_seconds=0.001), outcome("a", "y", 80, train_seconds=0.002)]
    assert verdict(outcomes, measure="train_seconds", below=1).ruling is NO_DIFFERENCE


@pytest.mark.parametrize(
    ("ours", "theirs", "terms", "ruling"),
    [
        (99.5, 99, {"generated": ["a"]}, UNTESTABLE),
        (99.5, 99, {}, NOT_HELD),
        (90, 99, {"generated": ["a"]}, NOT_HELD),
        (90.5, 90, {"generated": ["a"]}, NOT_HELD),
        (90.5, 90, {"ceiling": 91}, UNTESTABLE),
        (92, 90, {"ceiling": 91}, HELD),
    ],
)
def test_generated_data_with_no_room_for_a_lead_cannot_refute_it(ours, theirs, terms, ruling):
    result = verdict([outcome("a", "x", ours), outcome("a", "y", theirs)], at_least=1.5, **terms)
    assert result.ruling is ruling
    assert ("room for a lead of only 1.00" in finding(result)) is (ruling is UNTESTABLE)


@pytest.mark.parametrize(
    ("fields", "measure"),
    [
        ({"status": "not_converged"}, "accuracy"),
        ({"status": "not_converged"}, "predict_seconds"),
        ({"status": "not_converged"}, "plane_distance"),
        ({"best_of_grid_converged": False}, "best_of_grid"),
    ],
)
def test_a_capped_fit_has_no_accuracy_or_model_to_judge(fields, measure):
    common = {"best_of_grid": 80, "predict_seconds": 1, "surface": surface(CROSS)}
    outcomes = [outcome("a", "x", 70, **common, **fields), outcome("a", "y", 80, **common)]
    result = verdict(outcomes, measure=measure, above=5)
    assert (result.ruling, finding(result)) == (UNTESTABLE, "The value is unknown (capped).")


@pytest.mark.parametrize(
    ("capped", "bound", "ruling"),
    [("x", 5, HELD), ("x", 50, UNTESTABLE), ("y", 5, UNTESTABLE), ("y", 50, NOT_HELD)],
)
def test_a_capped_fits_time_is_a_lower_bound(capped, bound, ruling):
    fits = [
        Official(status="not_converged" if method == capped else "ok", train_seconds=seconds)
        for method, seconds in (("x", 20), ("y", 1))
    ]
    assert verdict(refits(*fits), measure="official_train_seconds", at_least=bound).ruling is ruling


def test_the_figure_crosses_each_capped_fit():
    fits = [Official(status=status, accuracy=79, train_seconds=7) for status in ("not_converged", "ok")]
    (drawing,) = tradeoff(indexed(refits(*fits)))
    crosses = [
        line.get_xydata().tolist() for line in drawing.figure.axes[0].lines if line.get_marker() == "x"
    ]
    assert crosses == [[[7, 79]]]
    assert "stopped at its cap" in drawing.caption


def test_the_figure_shows_a_regression_by_its_own_metric():
    refit = Official(status="ok", score=0.6, train_seconds=7)
    row = outcome("a", "x", metric="rmse", score=0.5, train_seconds=2, official=refit)
    (drawing,) = tradeoff(indexed([row]))
    (ax,) = drawing.figure.axes
    assert (ax.get_ylabel(), ax.lines[0].get_xydata().tolist()) == ("RMSE", [[2, 0.5], [7, 0.6]])


def test_our_predictors_time_does_not_pass_for_the_librarys():
    fit = Official(status="ok", own_predict_seconds=0.04)
    result = verdict(refits(fit, fit), measure="official_predict_seconds", at_least=5)
    assert result.ruling is UNTESTABLE
    assert "library's prediction was not timed" in finding(result)


def test_the_levels_of_a_set_must_all_meet_a_claim_and_count_as_one_set():
    run = indexed(leading_by(1, 1, 1, 1, -1, 4.6))
    for info in list(run.datasets.values())[:5]:
        info.base = "noisy"
    claim = CLAIM | {"datasets": ["noisy", "f"], "above": 0}
    assert judge(Claim(**claim), run).by_set == {"noisy": NOT_HELD, "f": HELD}
    for names in (["noisy", "f"], SIX):
        assert (
            finding(judge(Claim(**claim | {"datasets": names}, average=True), run))
            == "The mean is +2.60, with no interval."
        )


def test_a_regression_has_no_accuracy_to_claim_but_its_times_count():
    run = indexed([outcome("a", "x", 90, train_seconds=0.1), outcome("a", "y", 80)])
    run.datasets["a"].task = "regression"
    result = judge(Claim(**CLAIM, above=0), run)
    assert (result.ruling, finding(result)) == (
        UNTESTABLE,
        "The value is unknown (regression has no accuracy).",
    )
    assert judge(Claim(**CLAIM, measure="train_seconds", below=1), run).ruling is HELD


def test_a_verdict_shows_the_readings_that_change_it():
    outcomes = [outcome("a", "x", 80), outcome("a", "y", 78), outcome("a", "z", 81)]
    readings = {"Stricter": {"above": 1}, "Another rival": {"against": ["z"]}}
    overview, _, others = claim_tables(indexed(outcomes, claims=[CLAIM | {"above": 0, "readings": readings}]))
    assert overview.rows[0][-1].text == "Survives 1 of 2. Another rival: not held."
    assert [row[-1].text for row in others.rows] == [
        "The value is +2.00, with no interval.",
        "The value is -1.00, with no interval.",
    ]


def test_a_winner_from_an_incomplete_grid_settles_nothing():
    assert (
        verdict([outcome("a", "x", 70, status="timeout"), outcome("a", "y", 80)], above=0).ruling
        is UNTESTABLE
    )


def test_a_set_counts_only_if_every_pair_meets_the_rule():
    outcomes = [outcome("a", "x", 80), outcome("a", "y", 79), outcome("a", "z", 80.5)]
    assert verdict(outcomes, against=["y", "z"], above=0).ruling is NOT_HELD
    assert verdict(outcomes, against=["y", "z"], above=0, average=True).ruling is HELD


@pytest.mark.parametrize(
    ("ours", "theirs", "ruling"),
    [(50, 90, HELD), (90, 50, NOT_HELD), (50, 300, HELD), (300, 50, NOT_HELD), (300, 300, UNTESTABLE)],
)
def test_a_capped_count_is_a_lower_bound(ours, theirs, ruling):
    fits = [
        Official(status="ok" if count < 300 else "not_converged", iterations=count)
        for count in (ours, theirs)
    ]
    assert verdict(refits(*fits), measure="official_iterations", below=1).ruling is ruling


def test_our_own_passes_are_bounded_by_their_own_cap():
    fits = [
        Official(status="not_converged", own_passes=n, own_passes_converged=n < 9000) for n in (400, 9000)
    ]
    result = verdict(refits(*fits), measure="own_passes", below=1)
    assert (result.ruling, finding(result)) == (HELD, "The value is ≤ 0.0444 (capped).")


@pytest.mark.parametrize(
    ("bound", "ruling"), [({"at_least": 10}, HELD), ({"at_least": 100}, UNTESTABLE), ({"below": 1}, NOT_HELD)]
)
def test_a_timeout_is_a_lower_bound_on_time(bound, ruling):
    fits = Official(status="timeout", train_seconds=600), Official(status="ok", train_seconds=20)
    assert verdict(refits(*fits), measure="official_train_seconds", **bound).ruling is ruling


def test_ratios_average_geometrically():
    times = {("a", "x"): 8, ("a", "y"): 2, ("b", "x"): 1, ("b", "y"): 16}
    outcomes = [outcome(*row, 80, train_seconds=seconds) for row, seconds in times.items()]
    claim = {"datasets": ["a", "b"], "measure": "train_seconds"}
    assert finding(verdict(outcomes, **claim, below=1, average=True)).startswith("The mean is 0.500 (")
    assert verdict(outcomes, **claim, above=0.1, below=10).ruling is NOT_HELD


@pytest.mark.parametrize(
    ("accuracy", "ruling"), [(85.3, HELD), (84.7, HELD), (85.31, NOT_HELD), (79.96, NOT_HELD)]
)
def test_published_and_stated_figures_within_a_tolerance(accuracy, ruling):
    outcomes = [outcome("a", "x", accuracy)]
    published = [
        {"source": name, "method": "x", "accuracy": {"a": value}} for name, value in (("S", 85), ("T", 1))
    ]
    assert verdict(outcomes, published, against=[], source="S", near=0, within=0.3).ruling is ruling
    assert verdict(outcomes, against=[], near=85, within=0.3).ruling is ruling
    assert verdict(outcomes, published, against=[], source="U", near=0, within=0.3).ruling is UNTESTABLE


@pytest.mark.parametrize(
    ("axis", "values", "ruling"),
    [
        ("label_noise", [0], HELD),
        ("label_noise", [0.2], UNTESTABLE),
        ("train_rows", [100], HELD),
        ("train_rows", [100, 200], UNTESTABLE),
    ],
)
def test_a_published_figure_judges_no_noisy_level_and_no_learning_curve(axis, values, ruling):
    about = dict(at_level("a", **{axis: value}) for value in values)
    published = [{"source": "S", "method": "x", "accuracy": {"a": 85}}]
    run = indexed([outcome(name, "x", 85) for name in about], about=about, published=published)
    claim = Claim(**CLAIM | {"against": [], "source": "S", "near": 0, "within": 0.3})
    assert judge(claim, run).ruling is ruling


@pytest.mark.parametrize(("train_accuracy", "ruling"), [(100, HELD), (99.5, NOT_HELD), (None, UNTESTABLE)])
def test_training_accuracy(train_accuracy, ruling):
    outcomes = [outcome("a", "x", 90, train_accuracy=train_accuracy)]
    assert verdict(outcomes, against=[], measure="train_accuracy", at_least=100).ruling is ruling


@pytest.mark.parametrize(
    ("outlines", "ruling", "value"),
    [
        (CROSS | {"plane 1": [[5, 5], [0.5, 0.5]]}, HELD, None),
        (CROSS | {"plane 1": [[-1, -0.8], [1, 1.2]]}, NOT_HELD, "5.00"),
        (CROSS | {"plane 1": CROSS["plane 2"]}, NOT_HELD, "50.0"),
        ({"plane 1": CROSS["plane 1"]}, UNTESTABLE, "unknown (no planes recorded)"),
    ],
)
def test_planes_coincide_as_lines_whatever_points_span_them(outlines, ruling, value):
    outcomes = [
        outcome("a", "x", 100, surface=surface(CROSS)),
        outcome("a", "y", 100, surface=surface(outlines)),
    ]
    result = verdict(outcomes, measure="plane_distance", at_most=1)
    assert result.ruling is ruling
    assert ruling is HELD or finding(result) == f"The value is {value}."


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs one of"),
        ({"near": 1}, "go together"),
        ({"above": 0, "sets": 2}, "names 1"),
        ({"above": 0, "sets": 1, "average": True}, "not both"),
        ({"above": 0, "datasets": ["a", "a"]}, "twice"),
        ({"above": 0, "datasets": None}, "should be a valid list"),
        ({"above": 0, "source": "S", "measure": "train_seconds"}, "accuracies only"),
        ({"above": 0, "measure": "plane_distance"}, "needs `against`"),
        ({"above": 0, "ceiling": 90}, "bounds a lead"),
        ({"above": 0, "readings": {"R": {"within": 1}}}, "reading `R`: `near` and `within`"),
        ({"above": 0, "readings": {"R": {"above": 0}}}, "changes nothing"),
    ],
)
def test_a_claim_that_cannot_be_judged_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Claim(**{"says": "It is so.", "datasets": ["a"], "of": ["x"]} | fields)


def test_a_reading_that_names_no_row_is_refused_with_its_line(tmp_path):
    (tmp_path / "study.yaml").write_text("""datasets: [wdbc-sklearn]
methods: [linear, kernel]
claims:
  - {says: It leads., datasets: wdbc-sklearn, of: kernel, against: linear, above: 0,
     readings: {Another rival: {against: liner}}}
""")
    with pytest.raises(InputError, match=r"line 5.*Did you mean `linear`"):
        load_experiment(tmp_path / "study.yaml")
