"""A regression's predictions against the true values."""

from collections.abc import Iterator

import numpy as np

from svmbench.report.figures.canvas import MOST_VECTOR_POINTS, Drawing, method_styles, pages_by_set, panels
from svmbench.report.scores import named, spell
from svmbench.results.records import Run


def predicted_against_true(run: Run) -> Iterator[Drawing]:
    styles = method_styles(run)
    regressions = {info.name for info in run.manifest.datasets if info.task == "regression"}
    plots = ((row, row.predictions) for row in run.outcomes if row.dataset in regressions and row.predictions)
    for figure_name, dataset, titles, answered in pages_by_set(run, "predicted", plots):
        figure, axes = panels(titles, height=2.9)
        # Every panel takes in all the values, on both axes, so that the panels can be compared.
        values = np.concatenate([[*answers.label, *answers.prediction] for _, answers in answered])
        ends = [values.min(), values.max()]
        for ax, (outcome, answers) in zip(axes, answered, strict=True):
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
                rasterized=n_points > MOST_VECTOR_POINTS,
            )
            scores = "\n".join(f"{named(name)} {spell(name, x)}" for name, x in outcome.metrics.items())
            ax.text(0.04, 0.98, scores, transform=ax.transAxes, verticalalignment="top", fontsize=8)
            ax.set(xlabel="true", ylabel="predicted", aspect="equal")
            ax.locator_params(nbins=4)
        caption = (
            f"Predicted against true values on the scored rows of {dataset}, in the target's units. "
            "A perfect prediction lies on the line. The scores are those of the tables."
        )
        yield Drawing(figure_name, caption, figure)
