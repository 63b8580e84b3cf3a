"""What a score costs: training time, and passes over the data."""

import math
from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from svmbench.report.figures.canvas import Drawing, method_styles, pages, score_axis
from svmbench.report.index import IndexedRun, base_name, dataset_label, grouped
from svmbench.report.scores import score_of
from svmbench.report.text import figure_text
from svmbench.report.timing import official_passes, own_passes
from svmbench.results.records import DatasetInfo, Outcome, Status

_CAPPED: dict[str, Any] = {"linestyle": "", "marker": "x", "color": "black", "markersize": 11}
_HOLLOW: dict[str, Any] = {"linestyle": "", "marker": "o", "color": "grey", "markerfacecolor": "white"}
_ENGINES = {"LIBLINEAR": official_passes, "Our coordinate descent": own_passes}
_CROSS = " A cross marks a result in which a fit stopped at its cap, so its score and time are not final."


def _fits(run: IndexedRun, outcome: Outcome) -> list[tuple[float, float, Status]]:
    """The time, score and status of a row's own fit, and then of any official refit."""
    metric = run.metrics[outcome.dataset]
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


def _draw_fits(drawing: Drawing, ax: Axes, run: IndexedRun, outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        style = method_styles(run)[outcome.method]
        drawing.legend[run.labels[outcome.method]] = Line2D([], [], linestyle="", **style)
        fits = _fits(run, outcome)
        seconds, scores, _ = zip(*fits, strict=True)
        if len(fits) > 1:
            ax.plot(seconds, scores, linewidth=0.7, markerfacecolor="white", **style)
        ax.plot(seconds[:1], scores[:1], **style)
        for *point, status in fits:
            if status == "not_converged":
                ax.plot(*point, **_CAPPED)
    ax.set(xscale="log", xlabel="training time (s)")
    ax.margins(0.12)
    low, high = ax.get_xlim()
    if high < 100 * low:  # too narrow to be sure of two ticks
        ax.set_xlim(0.9 * 10 ** math.floor(math.log10(low)), 1.1 * 10 ** math.ceil(math.log10(high)))
    ax.xaxis.set_major_locator(LogLocator(numticks=5))
    ax.xaxis.set_major_formatter("{x:g}")
    score_axis(ax, run.metrics[outcomes[0].dataset])
    ax.grid(alpha=0.25)


def tradeoff(run: IndexedRun) -> Iterator[Drawing]:
    """A set with levels is shown at its least noise and its most rows."""
    timed = grouped((row for row in run.outcomes if _fits(run, row)), lambda row: row.dataset)
    sets = grouped((run.datasets[name] for name in timed), base_name)
    caption = "Each method's score against the time of one cold fit."
    for name, infos in pages("tradeoff", [max(levels, key=_plainness) for levels in sets.values()]):
        drawing = Drawing(name, caption, [dataset_label(info) for info in infos])
        for ax, info in zip(drawing.axes, infos, strict=True):
            _draw_fits(drawing, ax, run, timed[info.name])
        shown = [_fits(run, row) for info in infos for row in timed[info.name]]
        if any(len(fits) > 1 for fits in shown):
            drawing.legend["official engine"] = Line2D([], [], **_HOLLOW)
        if any(status == "not_converged" for fits in shown for *_, status in fits):
            drawing.legend["stopped at its cap"] = Line2D([], [], **_CAPPED)
            drawing.caption += _CROSS
        yield drawing


def passes(run: IndexedRun) -> Iterator[Drawing]:
    """Liu's chart: the explicit maps, whose official engine is LIBLINEAR."""
    maps = [row for row in run.outcomes if run.family(row.method).startswith(("gauss", "poly2"))]
    counts = ((engine, row, passes_of(row)) for row in maps for engine, passes_of in _ENGINES.items())
    bars = [(engine, row, count) for engine, row, count in counts if count and count.value]
    if not bars:
        return
    engines = sorted({engine for engine, _, _ in bars})
    datasets = list(dict.fromkeys(row.dataset for _, row, _ in bars))
    methods = list(dict.fromkeys(row.method for _, row, _ in bars))
    colours = {method: style["color"] for method, style in method_styles(run).items()}
    caption = (
        "Passes over the data at the chosen parameters, under LIBLINEAR's stopping rule. "
        "A hatched bar stopped at its cap, and is a lower bound."
    )
    height = 0.8 + 0.25 * len(datasets) * len(methods)
    drawing = Drawing("passes", caption, engines, width=4.4, height=height)
    drawing.legend = {run.labels[method]: Patch(color=colours[method]) for method in methods}
    thickness = 0.8 / len(methods)
    for engine, row, count in bars:
        ax = drawing.axes[engines.index(engine)]
        place = datasets.index(row.dataset) - 0.4 + (methods.index(row.method) + 0.5) * thickness
        hatch = "///" if count.text.startswith("≥") else None
        bar = ax.barh(place, count.value, thickness, color=colours[row.method], ec="white", hatch=hatch)
        ax.bar_label(bar, [count.text], padding=2, fontsize=8)
    for ax in drawing.axes:
        ax.set_yticks(range(len(datasets)), map(figure_text, datasets))
        longest = ax.dataLim.xmax
        ax.set(xscale="log", xlim=(1, 4 * longest**1.1), ylim=(len(datasets) - 0.5, -0.5), xlabel="passes")
    yield drawing
