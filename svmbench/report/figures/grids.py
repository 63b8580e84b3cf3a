"""The cross-validation score over C and γ."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from svmbench.report.crosstab import by_dataset, method_labels
from svmbench.report.facets import spoken
from svmbench.report.figures.canvas import Drawing, panels
from svmbench.report.text import file_stem, parameter
from svmbench.results.records import Outcome, Run


def grid_scores(outcome: Outcome) -> pd.DataFrame:
    """The final search by C and γ, with any other parameter at its best, less the cells that lack a fold."""
    rows = []
    for cell in outcome.cells:
        point = [cell.params.get("C"), cell.params.get("gamma")]
        if cell.outer is None and all(isinstance(value, int | float) for value in point):
            rows.append([*point, repr(cell.params), cell.score, cell.status == "not_converged"])
    folds = pd.DataFrame(rows, columns=["C", "gamma", "cell", "score", "capped"]).astype({"score": float})
    cells = folds.groupby(["C", "gamma", "cell"]).agg(
        score=("score", "mean"), scored=("score", "count"), capped=("capped", "any")
    )
    complete = cells[cells["scored"] == max([1, *cells["scored"]])]
    return complete.sort_values("score").groupby(["C", "gamma"]).last()


def _label_ticks(axis: Axis, values: pd.Index) -> None:
    step = -(-len(values) // 6)
    in_powers = (values > 0).all() and (np.frexp(values)[0] == 0.5).all()
    labels = [f"$2^{{{np.log2(value):.0f}}}$" if in_powers else parameter(value) for value in values]
    axis.set_ticks(range(0, len(values), step), labels[::step])


def _draw(ax: Axes, outcome: Outcome, grid: pd.DataFrame) -> None:
    scores = grid["score"].unstack()
    # The colours start at the lower quartile, so that the best cells can be told apart.
    image = ax.imshow(
        scores, origin="lower", aspect="auto", interpolation="none", vmin=grid["score"].quantile(0.25)
    )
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
        yield Drawing(f"grid-{file_stem(dataset)}", caption, figure)
