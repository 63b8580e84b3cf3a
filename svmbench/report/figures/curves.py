"""A study's axes as curves: the score against noise or training rows, and the time against rows."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator
from matplotlib.transforms import ScaledTranslation

from svmbench.report.cohorts import by_base, varied_axes
from svmbench.report.crosstab import method_labels
from svmbench.report.figures.canvas import Drawing, legend_below, method_styles, pages, panels, score_axis
from svmbench.report.means import suite_means
from svmbench.report.scores import chosen_metrics, score_of, spread_of, wilson_interval
from svmbench.report.text import AXES, file_stem, level_text
from svmbench.results.records import DatasetInfo, Outcome, Run

_SHIFT = 2.5  # points between methods at one level, so that their bars do not hide each other


class _Point(NamedTuple):
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


_Series = dict[str, list[DatasetInfo]]  # each panel's title, and its levels in order along the axis
_Measure = Callable[[Outcome, DatasetInfo], _Point]


def _score(metrics: dict[str, str], outcome: Outcome, info: DatasetInfo) -> _Point:
    metric = metrics[info.name]
    if (score := score_of(outcome, metric)) is None:
        return _Point()
    if (spread := spread_of(outcome, metric)) is not None:
        return _Point(score, score - spread, score + spread)
    return _Point(score, *wilson_interval(outcome, metric, info) or ())


def _time(outcome: Outcome, info: DatasetInfo) -> _Point:
    return _Point(outcome.train_seconds or np.nan)


def _figures_along(run: Run, axis: str) -> dict[str, _Series]:
    """The panels of each figure. Sets share one, unless another axis gives a set several panels."""
    figures: dict[str, _Series] = {}
    for base, infos in by_base(run.manifest.datasets).items():
        if axis not in (varied := varied_axes(infos)):
            continue
        for info in sorted(infos, key=lambda info: [info.level[name] for name in varied]):
            others = level_text({name: info.level[name] for name in varied if name != axis})
            figures.setdefault(base if others else "", {}).setdefault(others or base, []).append(info)
    return figures


def _draw(ax: Axes, run: Run, infos: list[DatasetInfo], axis: str, measure: _Measure) -> dict[str, Artist]:
    """Draw each method's curve, and return the legend."""
    outcomes = {(row.dataset, row.method): row for row in run.outcomes}
    styles = method_styles(run)
    xs = np.array([info.level[axis] for info in infos])
    ax.update_datalim(np.column_stack([xs, xs]), updatey=False)  # so that a level with no score shows
    legend: dict[str, Artist] = {}
    for place, (method, label) in enumerate(method_labels(run).items()):
        rows = [outcomes.get((info.name, method)) for info in infos]
        points = [measure(row, info) if row else _Point() for row, info in zip(rows, infos, strict=True)]
        values, lows, highs = np.transpose(points)
        if np.isnan(values).all():
            continue
        style: dict[str, Any] = styles[method] | {"markersize": 4.5, "linewidth": 1.2}
        ax.update_datalim([(x, y) for x, point in zip(xs, points, strict=True) for y in point])
        if np.isfinite(lows).any():
            shift = (place - (len(styles) - 1) / 2) * _SHIFT / 72
            style["transform"] = ax.transData + ScaledTranslation(shift, 0, ax.figure.dpi_scale_trans)
            bars: dict[str, Any] = style | {"marker": "", "linewidth": 0.7, "alpha": 0.7}
            ax.plot([xs, xs], [lows, highs], **bars)
        ax.plot(xs, values, **style)
        legend[label] = Line2D([], [], **styles[method])
        unsettled = np.array([bool(row and row.status != "ok") for row in rows]) & np.isfinite(values)
        ax.plot(xs[unsettled], values[unsettled], **style, linestyle="", markerfacecolor="white")
    ax.set(xlabel=AXES[axis], xscale="log" if axis == "train_rows" else "linear")
    gaps = np.diff(np.log(xs) if axis == "train_rows" else xs)
    if (gaps > gaps.sum() / 7).all():  # room for a label at every level
        ax.set_xticks(xs)
    elif axis == "train_rows":
        ax.xaxis.set_major_locator(LogLocator(subs=(1,) if xs[-1] >= 100 * xs[0] else (1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.xaxis.set_minor_formatter("")
    ax.margins(0.08)
    ax.grid(alpha=0.25)
    return legend


def _log_seconds(ax: Axes) -> None:
    """At least a factor of ten, so that there are ticks and the noise of timing looks small."""
    ax.set(yscale="log", ylabel="training time (s)")
    low, high = ax.get_ylim()
    room = max(1, 10 * low / high) ** 0.5
    ax.set_ylim(low / room, high * room)
    ax.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter("")


def _figure(run: Run, series: _Series, axis: str, measure: _Measure, one_set: bool) -> Figure | None:
    figure, axes = panels(list(series))
    metrics = chosen_metrics(run)
    legend: dict[str, Artist] = {}
    for ax, infos in zip(axes, series.values(), strict=True):
        if one_set and ax is not axes[0]:
            ax.sharey(axes[0])
        legend |= _draw(ax, run, infos, axis, measure)
    if not legend:
        return None
    for ax, infos in zip(axes, series.values(), strict=True):
        if measure is not _time:
            score_axis(ax, metrics[infos[0].name])
        elif ax.has_data():
            _log_seconds(ax)
    legend_below(figure, legend)
    return figure


def _remarks(run: Run, series: _Series, measure: _Measure) -> Iterator[str]:
    infos = {info.name: info for levels in series.values() for info in levels}
    points = [(row, measure(row, infos[row.dataset])) for row in run.outcomes if row.dataset in infos]
    barred = {row.protocol == "test" for row, point in points if np.isfinite(point.low)}
    if False in barred:
        yield "A bar is one standard deviation each way over the outer splits."
    if True in barred:
        yield "On a test set, a bar is the 95% Wilson interval."
    if barred:
        yield "Methods at one level are set slightly apart."
    if any(row.status != "ok" and np.isfinite(point.value) for row, point in points):
        yield "A hollow point rests on a fit that did not converge, or on an unfinished search."


def _along(run: Run, axis: str, measure: _Measure, kind: str, subject: str) -> Iterator[Drawing]:
    for base, all_series in _figures_along(run, axis).items():
        part = file_stem(base.replace(" ", "-") if kind == "mean" else base)
        stem = f"{kind}-{axis}-{part}" if base else f"{kind}-{axis}"
        opening = f"{subject} against {AXES[axis]}{f' on {base}' if base else ''}."
        for name, page in pages(stem, list(all_series.items())):
            if figure := _figure(run, dict(page), axis, measure, one_set=bool(base)):
                yield Drawing(name, " ".join([opening, *_remarks(run, dict(page), measure)]), figure)


def curves(run: Run) -> Iterator[Drawing]:
    for axis in AXES:
        means = suite_means(run, axis)
        yield from _along(means, axis, partial(_score, chosen_metrics(means)), "mean", "The mean score")
        yield from _along(run, axis, partial(_score, chosen_metrics(run)), "curve", "The score")
    yield from _along(run, "train_rows", _time, "time", "The time of one cold fit")
