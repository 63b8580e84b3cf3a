"""The cross-validation score over C and γ."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PatchCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle

from svmbench.report.crosstab import by_dataset, method_labels
from svmbench.report.facets import spoken
from svmbench.report.figures.canvas import Drawing, panels
from svmbench.report.text import file_stem, parameter
from svmbench.results.records import Outcome, Run


def grid_scores(outcome: Outcome) -> pd.DataFrame:
    """The final search by C and γ, with any other parameter at its best, less the cells that lack a fold.

    Of an adaptive search, all cells stay, and the best is among those that reached the most rows.
    """
    rows = []
    for cell in outcome.cells:
        point = [cell.params.get("C"), cell.params.get("gamma")]
        if cell.outer is None and all(isinstance(value, int | float) for value in point):
            capped = cell.status == "not_converged"
            rows.append([*point, repr(cell.params), cell.score, capped, cell.train_rows or 0])
    folds = pd.DataFrame(rows, columns=["C", "gamma", "cell", "score", "capped", "rows"])
    cells = (
        folds.astype({"score": float})
        .groupby(["C", "gamma", "cell"])
        .agg(
            score=("score", "mean"), scored=("score", "count"), capped=("capped", "any"), rows=("rows", "max")
        )
    )
    if not cells["rows"].any():
        cells = cells[cells["scored"] == max([1, *cells["scored"]])]
    return cells.sort_values(["rows", "score"]).groupby(["C", "gamma"]).last()


def _label_ticks(axis: Axis, values: pd.Index) -> None:
    step = -(-len(values) // 6)
    in_powers = (values > 0).all() and (np.frexp(values)[0] == 0.5).all()
    labels = [f"$2^{{{np.log2(value):.0f}}}$" if in_powers else parameter(value) for value in values]
    axis.set_ticks(range(0, len(values), step), labels[::step])


def _draw_reach(ax: Axes, grid: pd.DataFrame, colours: Normalize) -> ScalarMappable:
    """A tile for each scored cell, which fills more of its place the more rows it reached."""
    rungs = grid["rows"].where(grid["rows"] > 0).rank(method="dense")
    sides = (rungs / rungs.max()).unstack().to_numpy()
    places = np.nonzero(sides > 0)
    tiles = [
        Rectangle((x - side / 2, y - side / 2), side, side)
        for y, x, side in zip(*places, sides[places], strict=True)
    ]
    image = PatchCollection(tiles, norm=colours, array=grid["score"].unstack().to_numpy()[places])
    ax.add_collection(image)
    ax.set(xlim=(-0.5, sides.shape[1] - 0.5), ylim=(-0.5, sides.shape[0] - 0.5))
    return image


def _draw(ax: Axes, outcome: Outcome, grid: pd.DataFrame) -> None:
    scores = grid["score"].unstack()
    # The colours start at the lower quartile, so that the best cells can be told apart.
    colours = Normalize(grid["score"].quantile(0.25), grid["score"].max())
    image: ScalarMappable
    if grid["rows"].any():
        image = _draw_reach(ax, grid, colours)
    else:
        image = ax.imshow(scores, origin="lower", aspect="auto", interpolation="none", norm=colours)
    bar = ax.figure.colorbar(image, ax=ax, extend="min")
    bar.formatter.set_useOffset(False)  # type: ignore[attr-defined]
    capped_rows, capped_columns = np.nonzero(grid["capped"].unstack(fill_value=False))
    ax.plot(capped_columns, capped_rows, ".", color="white", markeredgecolor="black", markeredgewidth=0.4)
    C, gamma = outcome.params.get("C"), outcome.params.get("gamma")
    if (C, gamma) in grid.index:
        place = scores.columns.get_loc(gamma), scores.index.get_loc(C)
        ax.plot(*place, "*", color="red", markeredgecolor="white", markeredgewidth=0.5, markersize=11)
    _label_ticks(ax.xaxis, scores.columns)
    _label_ticks(ax.yaxis, scores.index)
    ax.set(xlabel="γ", ylabel="C")


def heat_maps(run: Run) -> Iterator[Drawing]:
    labels = method_labels(run)
    for dataset, outcomes in by_dataset(row for row in run.outcomes if row.cells).items():
        grids = [(outcome, grid_scores(outcome)) for outcome in outcomes]
        grids = [(outcome, grid) for outcome, grid in grids if min(grid["score"].unstack().shape) > 1]
        if not grids:
            continue
        figure, axes = panels([labels[outcome.method] for outcome, _ in grids], width=3.2, height=2.2)
        for ax, (outcome, grid) in zip(axes, grids, strict=True):
            _draw(ax, outcome, grid)
        caption = (
            f"Cross-validation {spoken(grids[0][0].metric)} (%) on {dataset}. The star is the chosen cell, "
            "a dot marks an unconverged one, and the worst quarter of each grid has the darkest colour."
        )
        if any(grid["rows"].any() for _, grid in grids):
            caption += " In an adaptive search, a larger tile was scored on more rows, and a gap never."
        yield Drawing(f"grid-{file_stem(dataset)}", caption, figure)
