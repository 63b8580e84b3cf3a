"""What the figures share: a grid of panels, a legend, and one colour for each method."""

import io
import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import Any, TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svmbench.report.index import IndexedRun, base_name, grouped
from svmbench.report.scores import heading, is_percent
from svmbench.report.text import figure_text, file_stem, level_text
from svmbench.results.records import Outcome

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
MOST_PANELS = 12  # about a page

Plot = TypeVar("Plot")


class Drawing:
    """A figure with a panel for each title, at most three across. A panel's size is in inches."""

    def __init__(
        self, name: str, caption: str, titles: Sequence[str], width: float = 3.0, height: float = 2.6
    ) -> None:
        self.name = name
        self.caption = caption
        self.legend: dict[str, Artist] = {}  # shown once, below all the panels
        columns = 2 if len(titles) == 4 else min(3, len(titles))
        rows = math.ceil(len(titles) / columns)
        self.figure = Figure(figsize=(max(4.8, width * columns), height * rows + 0.6), layout="constrained")
        letters = int(11 * self.figure.get_figwidth() / columns)  # about as many as fit over a panel
        wrapped = ("\n".join(map(figure_text, textwrap.wrap(title, letters))) for title in titles)
        self.axes = [self.figure.add_subplot(rows, columns, n, title=t) for n, t in enumerate(wrapped, 1)]

    def finish(self, identifier: str) -> str:
        """Add the legend, and return the figure as SVG."""
        if self.legend:
            inches_each = 0.6 + 0.075 * max(map(len, self.legend))
            rows = math.ceil(len(self.legend) / max(1, self.figure.get_figwidth() // inches_each))
            columns = math.ceil(len(self.legend) / rows)
            labels = list(map(figure_text, self.legend))
            self.figure.legend(self.legend.values(), labels, loc="outside lower center", ncols=columns)
        svg = io.StringIO()
        metadata = {"Date": None, "Creator": None, "Identifier": identifier}
        self.figure.savefig(svg, format="svg", metadata=metadata)
        return svg.getvalue()


def pages(name: str, plots: Sequence[Plot]) -> Iterator[tuple[str, Sequence[Plot]]]:
    """The plots of the figures NAME, NAME.2, NAME.3 and so on."""
    for page, start in enumerate(range(0, len(plots), MOST_PANELS), 1):
        yield f"{name}.{page}" if start else name, plots[start : start + MOST_PANELS]


def pages_by_set(
    run: IndexedRun, kind: str, plots: Iterable[tuple[Outcome, Plot]]
) -> Iterator[tuple[str, str, list[str], list[tuple[Outcome, Plot]]]]:
    """Each figure's name, data set, titles and plots. The levels of a set share its figures."""
    for dataset, own in grouped(plots, lambda pair: base_name(run.datasets[pair[0].dataset])).items():
        own.sort(key=lambda pair: list(run.labels).index(pair[0].method))
        for name, page in pages(f"{kind}-{file_stem(dataset)}", own):
            parts = [(run.labels[row.method], level_text(run.datasets[row.dataset].level)) for row, _ in page]
            yield name, dataset, [", ".join(filter(None, part)) for part in parts], list(page)


def score_axis(ax: Axes, metric: str) -> None:
    """Label the y axis once all is drawn. That of a percentage has no tick above 100."""
    ax.set_ylabel(heading(metric))
    ax.ticklabel_format(axis="y", useOffset=False)
    low, high = ax.get_ylim()
    if is_percent(metric):
        ax.set_ylim(low, min(high, 100 + (100 - low) / 20))


def method_styles(run: IndexedRun) -> dict[str, dict[str, Any]]:
    looks = zip(run.labels, cycle(COLOURS), cycle("os^Dv<>P"), strict=False)
    return {method: {"color": colour, "marker": marker} for method, colour, marker in looks}
