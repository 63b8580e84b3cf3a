"""A study's axes as curves: the score against noise or training rows, and the time against rows."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator
from matplotlib.transforms import ScaledTranslation

from svmbench.report.cohorts import score_frame
from svmbench.report.figures.canvas import Drawing, method_styles, pages, score_axis
from svmbench.report.index import IndexedRun, base_name, grouped, varied_axes
from svmbench.report.scores import in_target_units, score_of, spread_of, wilson_interval
from svmbench.report.text import AXES, file_stem, level_text
from svmbench.results.records import DatasetInfo, Outcome

_SHIFT = 2.5  # typographic points between methods at one level, so that their bars do not hide each other
_SUBJECTS = {"mean": "The mean score", "curve": "The score", "time": "The time of one cold fit"}
_DEVIATION = "A bar is one standard deviation each way over the outer splits."
_WILSON = "On a test set, a bar is the 95% Wilson interval."


class _Point(NamedTuple):
    value: float = np.nan
    settled: bool = True  # whether its searches finished and its fits converged
    low: float = np.nan
    high: float = np.nan
    bar: str = ""  # the caption's sentence on what the bar from `low` to `high` is


_Points = dict[tuple[str, str], _Point]  # by data set and method
_Levels = list[DatasetInfo]  # of one data set


def _score(run: IndexedRun, outcome: Outcome) -> _Point:
    metric = run.metrics[outcome.dataset]
    settled = outcome.status == "ok"
    if (score := score_of(outcome, metric)) is None:
        return _Point()
    if (spread := spread_of(outcome, metric)) is not None:
        return _Point(score, settled, score - spread, score + spread, _DEVIATION)
    if interval := wilson_interval(outcome, metric, run.datasets[outcome.dataset]):
        return _Point(score, settled, *interval, _WILSON)
    return _Point(score, settled)


def _time(outcome: Outcome) -> _Point:
    return _Point(outcome.train_seconds, outcome.status == "ok") if outcome.train_seconds else _Point()


def _suites(run: IndexedRun, axis: str) -> list[list[_Levels]]:
    """The groups of sets that can be averaged along the axis: they count, and share a metric and levels."""

    def design(levels: _Levels) -> tuple[str, ...]:
        return run.metrics[levels[0].name], *(level_text(info.level) for info in levels)

    counted = grouped((info for info in run.datasets.values() if info.statistics), base_name).values()
    alike = grouped((levels for levels in counted if axis in varied_axes(levels)), design)
    return [sets for (metric, *_), sets in alike.items() if len(sets) > 1 and not in_target_units(metric)]


def _means(run: IndexedRun, axis: str) -> tuple[list[DatasetInfo], _Points]:
    """The levels and mean scores of each suite. Its first set stands for it, under a new base name."""
    infos = []
    points = {}
    suites = _suites(run, axis)
    for suite in suites:
        names = [info.name for levels in suite for info in levels]
        scores = score_frame(run, names, run.metrics[names[0]]).dropna()
        # A set that lacks a score at one level is left out of all, so that each point covers the same sets.
        sets = [levels for levels in suite if all(info.name in scores.index for info in levels)]
        if len(sets) < 2:
            continue
        base = f"{len(sets)} data sets" + (f", from {sets[0][0].base}" if len(suites) > 1 else "")
        infos += [info.model_copy(update={"base": base}) for info in sets[0]]
        for level in zip(*sets, strict=True):
            names = [info.name for info in level]
            for method, label in run.labels.items():
                if label in scores:
                    settled = all(run.rows[name][method].status == "ok" for name in names)
                    points[names[0], method] = _Point(scores.loc[names, label].mean(), settled)
    return infos, points


def _figures_along(infos: Iterable[DatasetInfo], axis: str) -> dict[str, dict[str, _Levels]]:
    """Each figure's panels, by title. Sets share the figure "", unless another axis gives a set several."""
    figures: dict[str, dict[str, _Levels]] = {}
    for base, levels in grouped(infos, base_name).items():
        if axis not in (varied := varied_axes(levels)):
            continue
        for info in sorted(levels, key=lambda info: [info.level[name] for name in varied]):
            others = level_text({name: info.level[name] for name in varied if name != axis})
            figures.setdefault(base if others else "", {}).setdefault(others or base, []).append(info)
    return figures


def _draw(drawing: Drawing, ax: Axes, run: IndexedRun, levels: _Levels, axis: str, points: _Points) -> None:
    styles = method_styles(run)
    xs = np.array([info.level[axis] for info in levels])
    ax.update_datalim(np.column_stack([xs, xs]), updatey=False)  # so that a level with no score shows
    for place, (method, label) in enumerate(run.labels.items()):
        curve = [points.get((info.name, method), _Point()) for info in levels]
        values, settled, lows, highs, _ = map(np.array, zip(*curve, strict=True))
        if np.isnan(values).all():
            continue
        style: dict[str, Any] = styles[method] | {"markersize": 4.5, "linewidth": 1.2}
        ax.update_datalim(np.column_stack([np.tile(xs, 3), [*values, *lows, *highs]]))
        if np.isfinite(lows).any():
            shift = (place - (len(styles) - 1) / 2) * _SHIFT / 72
            style["transform"] = ax.transData + ScaledTranslation(shift, 0, ax.figure.dpi_scale_trans)
            bars: dict[str, Any] = style | {"marker": "", "linewidth": 0.7, "alpha": 0.7}
            ax.plot([xs, xs], [lows, highs], **bars)
        ax.plot(xs, values, **style)
        ax.plot(xs[~settled], values[~settled], **style, linestyle="", markerfacecolor="white")
        drawing.legend[label] = Line2D([], [], **styles[method])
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


def _log_seconds(ax: Axes) -> None:
    """The axis spans at least a factor of ten, so that it has ticks and the noise of timing looks small."""
    ax.set(yscale="log", ylabel="training time (s)")
    low, high = ax.get_ylim()
    room = max(1, 10 * low / high) ** 0.5
    ax.set_ylim(low / room, high * room)
    ax.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter("")


def _remarks(panels: Iterable[_Levels], points: _Points) -> Iterator[str]:
    names = {info.name for levels in panels for info in levels}
    shown = [point for (dataset, _), point in points.items() if dataset in names]
    if bars := sorted({point.bar for point in shown if point.bar}):
        yield from [*bars, "Methods at one level are set slightly apart."]
    if not all(point.settled for point in shown):
        yield "A hollow point rests on a fit that did not converge, or on an unfinished search."


def _along(
    run: IndexedRun, kind: str, axis: str, infos: Iterable[DatasetInfo], points: _Points
) -> Iterator[Drawing]:
    for base, all_panels in _figures_along(infos, axis).items():
        part = file_stem(base.replace(" ", "-") if kind == "mean" else base)
        stem = f"{kind}-{axis}-{part}" if base else f"{kind}-{axis}"
        opening = f"{_SUBJECTS[kind]} against {AXES[axis]}{f' on {base}' if base else ''}."
        for name, titles in pages(stem, list(all_panels)):
            panels = [all_panels[title] for title in titles]
            drawing = Drawing(name, " ".join([opening, *_remarks(panels, points)]), titles)
            for ax, levels in zip(drawing.axes, panels, strict=True):
                if base and ax is not drawing.axes[0]:
                    ax.sharey(drawing.axes[0])
                _draw(drawing, ax, run, levels, axis, points)
            for ax, levels in zip(drawing.axes, panels, strict=True):
                if kind != "time":
                    score_axis(ax, run.metrics[levels[0].name])
                elif ax.has_data():
                    _log_seconds(ax)
            if drawing.legend:
                yield drawing


def curves(run: IndexedRun) -> Iterator[Drawing]:
    scores = {(row.dataset, row.method): _score(run, row) for row in run.outcomes}
    times = {(row.dataset, row.method): _time(row) for row in run.outcomes}
    for axis in AXES:
        yield from _along(run, "mean", axis, *_means(run, axis))
        yield from _along(run, "curve", axis, run.datasets.values(), scores)
    yield from _along(run, "time", "train_rows", run.datasets.values(), times)
