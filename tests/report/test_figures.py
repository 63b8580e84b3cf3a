"""What the curves, sensitivity plots and regression plots show."""

from dataclasses import replace
from itertools import chain, product

import numpy as np
import pytest

from svmbench.report.figures import write_figures
from svmbench.report.figures.costs import tradeoff
from svmbench.report.figures.curves import curves
from svmbench.report.figures.grids import sensitivity
from svmbench.report.figures.models import boundaries, predicted_against_true
from svmbench.report.sensitivity import grid_scores, views
from svmbench.results.records import CellScore, Predictions
from tests.report.runs import CROSS, at_level, indexed, outcome, regressed, searched, surface


def search(points, score, **fields):
    cells = [CellScore(outer=None, fold=0, params=p, score=score(**p), gap=0, status="ok") for p in points]
    return outcome("a", "x", 90, cells=cells, params=points[0], **fields)


def labels(row, requests=()):
    return [[dimension.label for dimension in view] for view in views(row, requests)]


TWIN = [
    {"C1": C, "C2": C, "sigma": sigma, "rule": rule, "tol": 0.1}
    for C, sigma, rule in product((10, 1, 0.1), (1, 2), ("$raw$", None))
]


def test_tied_parameters_share_an_axis_and_every_searched_one_is_shown():
    row = search(TWIN, lambda **_: 80)
    assert labels(row) == [["C1 = C2", "sigma"], ["rule"]]
    assert labels(row, [["C1", "C2"], ["rule", "C2"], "tol", "absent"]) == [["C1 = C2"], ["rule", "C1 = C2"]]
    assert labels(outcome("a", "x", 90, **searched())) == [["γ", "C"]]
    assert labels(search([{"a": n, "b": 2 * n} for n in (1, 2)], lambda **_: 80)) == [["a (with b)"]]


@pytest.mark.parametrize(("metric", "expected"), [("accuracy", [2.1, 3, 12]), ("rmse", [1.1, 2, 11])])
def test_the_other_parameters_take_their_best_values(metric, expected):
    row = search(TWIN, lambda C1, sigma, **_: C1 + sigma, metric=metric)
    (view,) = views(row, ["C2"])
    assert view[0].values == [0.1, 1, 10]
    assert list(grid_scores(row, view)["score"]) == pytest.approx(expected)


def test_only_complete_cells_of_the_final_search_are_shown():
    row = outcome("a", "kernel", 90, **searched())
    row.cells[0].score = None
    row.cells.append(replace(row.cells[-1], outer=0, score=0))
    grid = grid_scores(row, *views(row, [])).set_index(["x", "y"])
    assert len(grid) == 8
    assert grid["score"].idxmax() == (1, 1)
    assert list(grid.loc[(2, 2), ["score", "capped"]]) == [86.5, True]


def test_an_adaptive_search_shows_the_cell_that_reached_the_most_rows():
    row = search([{"C": C, "t": t} for C in (1, 2, 4) for t in (1, 2)], lambda C, t: 90 - t)
    for cell in row.cells:
        cell.train_rows = 100 * cell.params["t"]
        cell.score = None if cell.params["C"] == 4 else cell.score
    assert grid_scores(row, *views(row, ["C"]))[["x", "score"]].to_numpy().tolist() == [[0, 88], [1, 88]]
    assert all(
        "adaptive" in drawing.caption
        for drawing in sensitivity(indexed([row], sensitivity=["C", ["C", "t"]]))
    )


def test_values_stay_text_and_only_our_own_stale_figures_go(tmp_path):
    pictures = write_figures(indexed([search(TWIN, lambda C1, **_: C1)]), [], tmp_path)
    assert ">$raw$<" in pictures[-1].svg
    (tmp_path / "sensitivity-mine.svg").write_text(pictures[-1].svg, encoding="utf-8")
    write_figures(indexed([]), [], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["sensitivity-mine.svg"]


def test_two_axes_give_a_panel_for_each_level_of_the_other():
    about = dict(at_level("a", label_noise=n, train_rows=r) for n in (0.2, 0) for r in (100, 400, 200))
    outcomes = [
        outcome(name, "x", at["level"]["train_rows"] / 10 - at["level"]["label_noise"], accuracy_std=2)
        for name, at in about.items()
    ]
    drawings = {drawing.name: drawing.figure for drawing in curves(indexed(outcomes, about=about))}
    assert list(drawings) == ["curve-label_noise-a", "curve-train_rows-a", "time-train_rows-a"]
    panels = {ax.get_title(): ax for ax in drawings["curve-train_rows-a"].axes}
    assert list(panels) == ["label noise 0", "label noise 0.2"]
    lines = [line.get_xydata().tolist() for line in panels["label noise 0"].lines]
    assert [[100, 10], [200, 20], [400, 40]] in lines
    assert [[200, 18], [200, 22]] in lines


def test_a_suites_mean_covers_the_same_sets_at_each_level():
    scores = {"a": (90, 80), "b": (70, 50), "half": (10, None)}
    about = dict(at_level(base, label_noise=noise) for base in scores for noise in (0, 0.2))
    outcomes = [outcome(name, "x", score) for name, score in zip(about, chain(*scores.values()), strict=True)]
    mean, _ = curves(indexed(outcomes, about=about))
    (ax,) = mean.figure.axes
    assert (mean.name, ax.get_title()) == ("mean-label_noise", "2 data sets")
    assert ax.lines[0].get_xydata().tolist() == [[0, 80], [0.2, 65]]


def test_a_method_keeps_its_colour_in_a_mean_that_lacks_another_method():
    about = dict(at_level(base, label_noise=noise) for base in "ab" for noise in (0, 0.2))
    outcomes = [outcome("plain", "x", 90), *(outcome(name, "y", 80) for name in about)]
    mean, each = curves(indexed(outcomes, about=about))
    assert mean.axes[0].lines[0].get_color() == each.axes[0].lines[0].get_color()


def test_the_tradeoff_has_a_panel_for_each_set_and_goes_on_in_another_figure():
    about = dict(at_level(f"s{n}", label_noise=noise) for n in range(13) for noise in (0.1, 0.2))
    first, second = tradeoff(indexed([outcome(name, "x", 90) for name in about], about=about))
    assert (len(first.figure.axes), second.name) == (12, "tradeoff.2")
    assert [ax.get_title() for ax in second.figure.axes] == ["s12, label noise 0.1"]


def test_levels_share_a_figure_of_validation_scores():
    about = dict(at_level("a", label_noise=noise) for noise in (0, 0.2))
    outcomes = [outcome(name, "x", 90, **searched()) for name in about]
    (drawing,) = sensitivity(indexed(outcomes, about=about, sensitivity=["C"]))
    clean, noisy = drawing.figure.axes
    assert (noisy.get_title(), noisy.get_ylabel()) == ("X, label noise 0.2", "Validation accuracy (%)")
    assert [tick.get_text() for tick in clean.get_xticklabels()] == ["1", "4", "16"]
    assert "carry the level's noise" in drawing.caption


def test_a_plane_outside_the_picture_is_named():
    far = surface(CROSS | {"plane 2": [[9, -9], [9, 9]]})
    (drawing,) = boundaries(indexed([outcome("a", "x", 90, surface=far)]))
    assert drawing.caption.endswith("Outside the picture of X: plane 2.")


def test_predictions_are_drawn_against_the_truth():
    values = Predictions(
        row=[0, 1], fold=[0, 0], label=[1.5, 2.0], prediction=[0.5, 3.0], decision=[None] * 2
    )
    (drawing,) = predicted_against_true(indexed([regressed("a", "x", 1.0, predictions=values)]))
    diagonal, points = drawing.figure.axes[0].lines
    assert np.array_equal(points.get_xydata(), [[1.5, 0.5], [2, 3]])
    assert np.array_equal(diagonal.get_xydata(), [[0.5, 0.5], [3, 3]])
