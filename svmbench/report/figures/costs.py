"""What a score costs: training time, and passes over the data."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from svmbench.report.cohorts import by_base
from svmbench.report.crosstab import by_dataset, dataset_label, method_labels
from svmbench.report.figures.canvas import (
    Drawing,
    family,
    legend_below,
    method_styles,
    pages,
    panels,
    score_axis,
)
from svmbench.report.scores import chosen_metrics, score_of
from svmbench.report.text import figure_text
from svmbench.results.records import DatasetInfo, Outcome, Run, Status

_CAPPED: dict[str, Any] = {"linestyle": "", "marker": "x", "color": "black", "markersize": 11}
_HOLLOW: dict[str, Any] = {"linestyle": "", "marker": "o", "color": "grey", "markerfacecolor": "white"}


def _fits(outcome: Outcome, metric: str) -> list[tuple[float, float, Status]]:
    """The time, score and status of a row's own fit, and then of any official refit."""
    score = score_of(outcome, metric)
    if score is None or not outcome.train_seconds:
        return []
    fits = [(outcome.train_seconds, score, outcome.status)]
    if official := outcome.official:
        theirs = official.accuracy if metric == "accuracy" else official.score
        if theirs is not None and official.train_seconds:
            fits.append((official.train_seconds, theirs, official.status))
    return fits


def _plainness(info: DatasetInfo) -> list[float]:
    return [value if axis == "train_rows" else -value for axis, value in info.level.items()]


def tradeoff(run: Run) -> Iterator[Drawing]:
    """A set with levels is shown at its least noise and its most rows."""
    metrics = chosen_metrics(run)
    groups = by_dataset(row for row in run.outcomes if _fits(row, metrics[row.dataset]))
    sets = by_base(info for info in run.manifest.datasets if info.name in groups)
    for name, infos in pages("tradeoff", [max(levels, key=_plainness) for levels in sets.values()]):
        yield _tradeoff_page(run, name, infos, groups)


def _tradeoff_page(
    run: Run, name: str, infos: Sequence[DatasetInfo], groups: dict[str, list[Outcome]]
) -> Drawing:
    metrics = chosen_metrics(run)
    labels = method_labels(run)
    styles = method_styles(run)
    figure, axes = panels([dataset_label(info) for info in infos])
    legend: dict[str, Artist] = {}
    keys: dict[str, Artist] = {}  # what follows the methods in the legend
    for ax, info in zip(axes, infos, strict=True):
        for outcome in groups[info.name]:
            style = styles[outcome.method]
            legend[labels[outcome.method]] = Line2D([], [], linestyle="", **style)
            fits = _fits(outcome, metrics[info.name])
            seconds, scores, _ = zip(*fits, strict=True)
            if len(fits) > 1:
                ax.plot(seconds, scores, linewidth=0.7, markerfacecolor="white", **style)
                keys["official engine"] = Line2D([], [], **_HOLLOW)
            ax.plot(seconds[:1], scores[:1], **style)
            for *point, status in fits:
                if status == "not_converged":
                    ax.plot(*point, **_CAPPED)
                    keys["stopped at its cap"] = Line2D([], [], **_CAPPED)
        ax.set(xscale="log", xlabel="training time (s)")
        ax.margins(0.12)
        low, high = ax.get_xlim()
        if high < 100 * low:  # too narrow to be sure of two ticks
            ax.set_xlim(0.9 * 10 ** math.floor(math.log10(low)), 1.1 * 10 ** math.ceil(math.log10(high)))
        ax.xaxis.set_major_locator(LogLocator(numticks=5))
        ax.xaxis.set_major_formatter("{x:g}")
        score_axis(ax, metrics[info.name])
        ax.grid(alpha=0.25)
    caption = "Each method's score against the time of one cold fit."
    if "stopped at its cap" in keys:
        caption += (
            " A cross marks a result in which a fit stopped at its cap, so its score and time are not final."
        )
    legend_below(figure, legend | dict(sorted(keys.items())))
    return Drawing(name, caption, figure)


def passes(run: Run) -> Iterator[Drawing]:
    """Liu's chart: the explicit maps, whose official engine is LIBLINEAR."""
    refits = {
        (row.dataset, row.method): row.official
        for row in run.outcomes
        if row.official and family(run, row.method).startswith(("gauss", "poly2"))
    }
    engines = {
        "LIBLINEAR": {key: (r.iterations, r.status == "ok") for key, r in refits.items() if r.iterations},
        "Our coordinate descent": {
            key: (r.own_passes, bool(r.own_passes_converged)) for key, r in refits.items() if r.own_passes
        },
    }
    engines = {title: counts for title, counts in engines.items() if counts}
    if not engines:
        return
    drawn = [key for key in refits if any(key in counts for counts in engines.values())]
    datasets, methods = (list(dict.fromkeys(names)) for names in zip(*drawn, strict=True))
    labels = method_labels(run)
    styles = method_styles(run)
    figure, axes = panels(list(engines), width=4.4, height=0.8 + 0.25 * len(datasets) * len(methods))
    thickness = 0.8 / len(methods)
    for ax, counts in zip(axes, engines.values(), strict=True):
        for (dataset, method), (count, complete) in counts.items():
            place = datasets.index(dataset) - 0.4 + (methods.index(method) + 0.5) * thickness
            hatch = None if complete else "///"
            bar = ax.barh(place, count, thickness, color=styles[method]["color"], ec="white", hatch=hatch)
            ax.bar_label(bar, [f"{'' if complete else '≥ '}{count:,}"], padding=2, fontsize=8)
        ax.set_yticks(range(len(datasets)), map(figure_text, datasets))
        longest = max(count for count, _ in counts.values())
        ax.set(xscale="log", xlim=(1, 4 * longest**1.1), ylim=(len(datasets) - 0.5, -0.5), xlabel="passes")
    legend_below(figure, {labels[method]: Patch(color=styles[method]["color"]) for method in methods})
    caption = (
        "Passes over the data at the chosen parameters, under LIBLINEAR's stopping rule. "
        "A hatched bar stopped at its cap, and is a lower bound."
    )
    yield Drawing("passes", caption, figure)
