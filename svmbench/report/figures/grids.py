"""Sensitivity: the cross-validation score along one searched parameter, or over two."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PatchCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle

from svmbench.report.figures.canvas import COLOURS, Drawing, pages_by_set, score_axis
from svmbench.report.index import IndexedRun, is_noisy
from svmbench.report.scores import direction, heading
from svmbench.report.sensitivity import Dimension, dimensions, grid_scores, is_number, views
from svmbench.report.text import figure_text, parameter
from svmbench.results.records import Outcome

_CHOSEN: dict[str, Any] = {"marker": "*", "color": "red", "mec": "white", "mew": 0.5, "ms": 11, "zorder": 4}
_CAPPED: dict[str, Any] = {"marker": ".", "color": "white", "mec": "black", "mew": 0.4, "ls": "", "zorder": 5}
_LONGEST_TICK = 24  # characters; a longer value would squeeze its panel away


class _Plot(NamedTuple):
    view: list[Dimension]
    grid: pd.DataFrame


def _tick_labels(values: Sequence[Any]) -> list[str]:
    positive = all(is_number(value) and value > 0 for value in values)
    if len(values) > 2 and positive and not all(1 <= value <= 100 for value in values):
        for base in (2, 10):
            powers = np.emath.logn(base, np.array(values, dtype=float))
            if np.allclose(powers, powers.round(), rtol=0, atol=1e-9):
                return [f"${base}^{{{power:z.0f}}}$" for power in powers]
    texts = map(parameter, values)
    return [figure_text(t if len(t) <= _LONGEST_TICK else t[: _LONGEST_TICK - 1] + "…") for t in texts]


def _label_axis(axis: Axis, dimension: Dimension) -> None:
    """Values are evenly spaced, whatever they are. Only numbers may go without a label."""
    values = dimension.values
    step = -(-len(values) // 6) if all(map(is_number, values)) else 1
    labels = _tick_labels(values)[::step]
    crowded = axis is axis.axes.xaxis and sum(len(text) for text in labels if text[:1] != "$") > 24
    tilt: dict[str, Any] = {"rotation": 30, "horizontalalignment": "right"} if crowded else {}
    axis.set_ticks(range(0, len(values), step), labels, **tilt)
    axis.set_label_text(figure_text(dimension.label))


def _reach(grid: pd.DataFrame) -> pd.Series:
    """1 for the cells that were scored on the most rows, and less for each rung below."""
    rungs = grid["rows"].rank(method="dense")
    return rungs / rungs.max()


def _heat_map(ax: Axes, outcome: Outcome, view: list[Dimension], grid: pd.DataFrame) -> None:
    rising = direction(outcome.metric) > 0
    # The colours leave out the worst quarter, so that the best cells can be told apart.
    colours = Normalize(*grid["score"].quantile([0.25, 1] if rising else [0, 0.75]))
    places = zip(grid["x"], grid["y"], _reach(grid), strict=True)
    tiles = [Rectangle((x - side / 2, y - side / 2), side, side) for x, y, side in places]
    palette = "viridis" if rising else "viridis_r"
    image = PatchCollection(tiles, norm=colours, cmap=palette, array=grid["score"], ec="face", lw=0.3)
    ax.add_collection(image)
    bar = ax.figure.colorbar(image, ax=ax, extend="min" if rising else "max")
    bar.set_label(heading(outcome.metric, "Validation"))
    bar.formatter.set_useOffset(False)  # type: ignore[attr-defined]
    ax.plot(*grid.loc[grid["capped"], ["x", "y"]].to_numpy().T, **_CAPPED)
    if None not in (chosen := [dimension.place(outcome.params) for dimension in view]):
        ax.plot(*np.array(chosen), **_CHOSEN)
    ax.set_ylim(-0.5, len(view[1].values) - 0.5)
    _label_axis(ax.yaxis, view[1])


def _profile(ax: Axes, outcome: Outcome, view: list[Dimension], grid: pd.DataFrame) -> None:
    (dimension,) = view
    reach = _reach(grid)
    top = grid[reach == 1]
    # A line joins only what can be compared: numbers, scored on the same rows.
    joined = top[np.array([is_number(dimension.values[x]) for x in top["x"]])]
    ax.plot(joined["x"], joined["score"], color=COLOURS[0], linewidth=1.2)
    ax.errorbar(top["x"], top["score"], top["spread"], fmt="none", color=COLOURS[0], elinewidth=0.7)
    ax.scatter(grid["x"], grid["score"], 4 + 26 * reach**2, np.where(reach == 1, COLOURS[0], "grey"), lw=0)
    ax.plot(*grid.loc[grid["capped"], ["x", "score"]].to_numpy().T, **_CAPPED)
    ax.plot(*grid.loc[grid["x"] == dimension.place(outcome.params), ["x", "score"]].to_numpy().T, **_CHOSEN)
    score_axis(ax, outcome.metric)
    ax.set_ylabel(heading(outcome.metric, "Validation"))
    ax.grid(alpha=0.25)


_KINDS = {
    2: ("grid", _heat_map, "The worst quarter of each grid has the darkest colour.", "tile"),
    1: ("sensitivity", _profile, "A bar is one standard deviation each way over the folds.", "point"),
}


def _remarks(run: IndexedRun, plots: list[tuple[Outcome, _Plot]], mark: str) -> Iterator[str]:
    if any(is_noisy(run.datasets[row.dataset]) and row.protocol != "cv" for row, _ in plots):
        yield "Validation rows carry the level's noise, while the tables' scores are on clean rows."
    if any(len(dimensions(row)) > len(plot.view) for row, plot in plots):
        yield f"At each {mark}, the other searched parameters take their best values."
    if any(plot.grid["capped"].any() for _, plot in plots):
        yield "A white dot marks an unconverged cell."
    if any(plot.grid["rows"].any() for _, plot in plots):
        yield f"An adaptive search scored the larger {mark}s on more rows, and skipped the gaps."


def sensitivity(run: IndexedRun) -> Iterator[Drawing]:
    requests = run.config.get("sensitivity") or []
    plots = [
        (row, _Plot(view, grid_scores(row, view))) for row in run.outcomes for view in views(row, requests)
    ]
    for size, (kind, draw, remark, mark) in _KINDS.items():
        drawn = [(row, plot) for row, plot in plots if len(plot.view) == size and len(plot.grid)]
        for name, dataset, titles, page in pages_by_set(run, kind, drawn):
            opening = f"The cross-validation score on {dataset}. The star is the chosen cell."
            caption = " ".join([opening, remark, *_remarks(run, page, mark)])
            drawing = Drawing(name, caption, titles, width=3.3, height=2.3)
            for ax, (row, (view, grid)) in zip(drawing.axes, page, strict=True):
                draw(ax, row, view, grid)
                ax.set_xlim(-0.5, len(view[0].values) - 0.5)
                _label_axis(ax.xaxis, view[0])
            yield drawing
