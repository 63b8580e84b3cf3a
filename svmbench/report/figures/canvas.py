"""What the figures share: a grid of panels, a legend, and one colour for each method."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import Any, NamedTuple, TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svmbench.report.crosstab import method_labels
from svmbench.report.scores import heading, is_percent
from svmbench.report.text import figure_text, file_stem, level_text
from svmbench.results.records import Outcome, Run

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
MOST_VECTOR_POINTS = 300  # more are stored as a bitmap, which keeps the file small
MOST_PANELS = 12  # about a page

Plot = TypeVar("Plot")


class Drawing(NamedTuple):
    name: str
    caption: str
    figure: Figure


def panels(titles: Sequence[str], width: float = 3.0, height: float = 2.6) -> tuple[Figure, list[Axes]]:
    """A titled panel of this size in inches for each title, at most three across."""
    columns = 2 if len(titles) == 4 else min(3, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = Figure(figsize=(max(4.8, width * columns), height * rows + 0.6), layout="constrained")
    letters = int(11 * figure.get_figwidth() / columns)  # about as many as fit over a panel
    wrapped = ("\n".join(map(figure_text, textwrap.wrap(title, letters))) for title in titles)
    return figure, [figure.add_subplot(rows, columns, n, title=title) for n, title in enumerate(wrapped, 1)]


def pages(name: str, plots: Sequence[Plot]) -> Iterator[tuple[str, Sequence[Plot]]]:
    """The plots of the figures NAME, NAME.2, NAME.3 and so on."""
    for page, start in enumerate(range(0, len(plots), MOST_PANELS), 1):
        yield f"{name}.{page}" if start else name, plots[start : start + MOST_PANELS]


def pages_by_set(
    run: Run, kind: str, plots: Iterable[tuple[Outcome, Plot]]
) -> Iterator[tuple[str, str, list[str], list[tuple[Outcome, Plot]]]]:
    """Each figure's name, data set, titles and plots. The levels of a set share its figures."""
    infos = {info.name: info for info in run.manifest.datasets}
    labels = method_labels(run)
    sets: dict[str, list[tuple[Outcome, Plot]]] = {}
    for row, plot in plots:
        sets.setdefault(infos[row.dataset].base or row.dataset, []).append((row, plot))
    for dataset, own in sets.items():
        own.sort(key=lambda pair: list(labels).index(pair[0].method))
        for name, page in pages(f"{kind}-{file_stem(dataset)}", own):
            parts = [(labels[row.method], level_text(infos[row.dataset].level)) for row, _ in page]
            yield name, dataset, [", ".join(filter(None, part)) for part in parts], list(page)


def score_axis(ax: Axes, metric: str) -> None:
    """Label the y axis once all is drawn. That of a percentage has no tick above 100."""
    ax.set_ylabel(heading(metric))
    ax.ticklabel_format(axis="y", useOffset=False)
    low, high = ax.get_ylim()
    if is_percent(metric):
        ax.set_ylim(low, min(high, 100 + (100 - low) / 20))


def legend_below(figure: Figure, entries: dict[str, Artist]) -> None:
    inches_each = 0.6 + 0.075 * max(map(len, entries))
    rows = math.ceil(len(entries) / max(1, figure.get_figwidth() // inches_each))
    labels = list(map(figure_text, entries))
    figure.legend(entries.values(), labels, loc="outside lower center", ncols=math.ceil(len(entries) / rows))


def method_styles(run: Run) -> dict[str, dict[str, Any]]:
    looks = zip(method_labels(run), cycle(COLOURS), cycle("os^Dv<>P"), strict=False)
    return {method: {"color": colour, "marker": marker} for method, colour, marker in looks}


def family(run: Run, method: str) -> str:
    """The name in the table of methods that a row stands for; empty for a user's own class."""
    return run.manifest.config.get("methods", {}).get(method, {}).get("method", "")
