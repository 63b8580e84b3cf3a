"""Models on two features: their boundaries, twin planes and hulls."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from svmbench.report.figures.canvas import (
    COLOURS,
    MOST_VECTOR_POINTS,
    Drawing,
    legend_below,
    pages_by_set,
    panels,
)
from svmbench.results.records import Run, Surface

_BOUNDARY: dict[str, Any] = {"color": "#555555", "linewidth": 0.8}
_OUTLINES: dict[str, dict[str, Any]] = {
    "plane": {"color": "black", "linewidth": 0.9, "linestyle": "--"},
    "hull": {"color": "#555555", "linewidth": 1, "linestyle": ":"},
    "shrunken hull": {"color": "black", "linewidth": 1.5},
}


def _draw(ax: Axes, surface: Surface, classes: list[str]) -> dict[str, Artist]:
    """Draw one model, and return its legend."""
    legend: dict[str, Artist] = {}
    points = np.array(surface.points)
    labels = np.array(surface.labels)
    for number, name in enumerate(classes):
        (legend[f"class {name}"],) = ax.plot(
            *points[labels == number].T,
            "o^sDv"[number % 5],
            color=COLOURS[number % len(COLOURS)],
            markersize=3.5,
            markeredgewidth=0,
            zorder=3,
            rasterized=len(points) > MOST_VECTOR_POINTS,
        )
    decisions = np.array(surface.decisions)
    ax.contourf(surface.xs, surface.ys, decisions, [-np.inf, 0, np.inf], colors=COLOURS[:2], alpha=0.12)
    if decisions.min() < 0 < decisions.max():
        ax.contour(surface.xs, surface.ys, decisions, [0], colors=_BOUNDARY["color"], linewidths=0.8)
        legend["boundary"] = Line2D([], [], **_BOUNDARY)
    for name, line in surface.outlines.items():
        kind = name.rstrip("0123456789 ")
        (legend[kind],) = ax.plot(*np.reshape(line, (-1, 2)).T, **_OUTLINES.get(kind, {"color": "black"}))
    ax.set(xlim=(surface.xs[0], surface.xs[-1]), ylim=(surface.ys[0], surface.ys[-1]))
    ax.locator_params(nbins=4)
    return legend


def _is_out_of_view(surface: Surface, line: list[list[float]]) -> bool:
    view = Bbox.from_extents(surface.xs[0], surface.ys[0], surface.xs[-1], surface.ys[-1])
    return not Path(np.reshape(line, (-1, 2))).intersects_bbox(view, filled=False)


def boundaries(run: Run) -> Iterator[Drawing]:
    classes = {info.name: info.classes for info in run.manifest.datasets}
    surfaces = ((row, row.surface) for row in run.outcomes if row.surface)
    for name, dataset, titles, plots in pages_by_set(run, "boundaries", surfaces):
        figure, axes = panels(titles)
        legend: dict[str, Artist] = {}
        caption = [
            f"The final models on {dataset}, over their training rows. Each region has its class's tint."
        ]
        for ax, title, (row, surface) in zip(axes, titles, plots, strict=True):
            legend |= _draw(ax, surface, classes[row.dataset])
            if far := [kind for kind, line in surface.outlines.items() if _is_out_of_view(surface, line)]:
                caption.append(f"Outside the picture of {title}: {', '.join(far)}.")
        legend_below(figure, legend)
        yield Drawing(name, " ".join(caption), figure)
