"""The final models: boundaries, twin planes and hulls on two features, and a regression's predictions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from svmbench.report.figures.canvas import COLOURS, Drawing, method_styles, pages_by_set
from svmbench.report.index import IndexedRun
from svmbench.report.scores import named, spell
from svmbench.results.records import Surface

_MOST_VECTOR_POINTS = 300  # more are stored as a bitmap, which keeps the file small
_BOUNDARY: dict[str, Any] = {"color": "#555555", "linewidth": 0.8}
_OUTLINES: dict[str, dict[str, Any]] = {
    "plane": {"color": "black", "linewidth": 0.9, "linestyle": "--"},
    "hull": {"color": "#555555", "linewidth": 1, "linestyle": ":"},
    "shrunken hull": {"color": "black", "linewidth": 1.5},
}


def _draw(drawing: Drawing, ax: Axes, surface: Surface, classes: list[str]) -> None:
    points = np.array(surface.points)
    labels = np.array(surface.labels)
    for number, name in enumerate(classes):
        (drawing.legend[f"class {name}"],) = ax.plot(
            *points[labels == number].T,
            "o^sDv"[number % 5],
            color=COLOURS[number % len(COLOURS)],
            markersize=3.5,
            markeredgewidth=0,
            zorder=3,
            rasterized=len(points) > _MOST_VECTOR_POINTS,
        )
    decisions = np.array(surface.decisions)
    ax.contourf(surface.xs, surface.ys, decisions, [-np.inf, 0, np.inf], colors=COLOURS[:2], alpha=0.12)
    if decisions.min() < 0 < decisions.max():
        ax.contour(surface.xs, surface.ys, decisions, [0], colors=_BOUNDARY["color"], linewidths=0.8)
        drawing.legend["boundary"] = Line2D([], [], **_BOUNDARY)
    for name, line in surface.outlines.items():
        kind = name.rstrip("0123456789 ")
        (drawing.legend[kind],) = ax.plot(
            *np.reshape(line, (-1, 2)).T, **_OUTLINES.get(kind, {"color": "black"})
        )
    ax.set(xlim=(surface.xs[0], surface.xs[-1]), ylim=(surface.ys[0], surface.ys[-1]))
    ax.locator_params(nbins=4)


def _is_out_of_view(surface: Surface, line: list[list[float]]) -> bool:
    view = Bbox.from_extents(surface.xs[0], surface.ys[0], surface.xs[-1], surface.ys[-1])
    return not Path(np.reshape(line, (-1, 2))).intersects_bbox(view, filled=False)


def boundaries(run: IndexedRun) -> Iterator[Drawing]:
    surfaces = ((row, row.surface) for row in run.outcomes if row.surface)
    for name, dataset, titles, plots in pages_by_set(run, "boundaries", surfaces):
        drawing = Drawing(name, f"The final models on {dataset}, over their training rows.", titles)
        drawing.caption += " Each region has its class's tint."
        for ax, title, (row, surface) in zip(drawing.axes, titles, plots, strict=True):
            _draw(drawing, ax, surface, run.datasets[row.dataset].classes)
            if far := [kind for kind, line in surface.outlines.items() if _is_out_of_view(surface, line)]:
                drawing.caption += f" Outside the picture of {title}: {', '.join(far)}."
        yield drawing


def predicted_against_true(run: IndexedRun) -> Iterator[Drawing]:
    styles = method_styles(run)
    regressions = {info.name for info in run.datasets.values() if info.task == "regression"}
    plots = ((row, row.predictions) for row in run.outcomes if row.dataset in regressions and row.predictions)
    for figure_name, dataset, titles, answered in pages_by_set(run, "predicted", plots):
        caption = (
            f"Predicted against true values on the scored rows of {dataset}, in the target's units. "
            "A perfect prediction lies on the line. The scores are those of the tables."
        )
        drawing = Drawing(figure_name, caption, titles, height=2.9)
        # Every panel takes in all the values, on both axes, so that the panels can be compared.
        values = np.concatenate([[*answers.label, *answers.prediction] for _, answers in answered])
        ends = [values.min(), values.max()]
        for ax, (outcome, answers) in zip(drawing.axes, answered, strict=True):
            n_points = len(answers.label)
            ax.plot(ends, ends, color="#555555", linewidth=0.8, zorder=3)
            ax.plot(
                answers.label,
                answers.prediction,
                "o",
                color=styles[outcome.method]["color"],
                markersize=3,
                markeredgewidth=0,
                alpha=np.clip(12 / n_points**0.5, 0.1, 0.7),  # fainter in a crowd, which shows its density
                rasterized=n_points > _MOST_VECTOR_POINTS,
            )
            scores = "\n".join(f"{named(name)} {spell(name, x)}" for name, x in outcome.metrics.items())
            ax.text(0.04, 0.98, scores, transform=ax.transAxes, verticalalignment="top", fontsize=8)
            ax.set(xlabel="true", ylabel="predicted", aspect="equal")
            ax.locator_params(nbins=4)
        yield drawing
