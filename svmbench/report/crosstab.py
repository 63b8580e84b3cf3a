"""Data sets down and methods across, with several facets of each result: built once, laid out three ways."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from svmbench.report.formats import Table, TableCell
from svmbench.results.records import Outcome, Run


@dataclass(frozen=True)
class Facet:
    """One thing to show of each result."""

    key: str  # follows the method's name in a CSV heading
    label: str | Callable[[Outcome], str] | None  # None keeps the facet to the CSV
    cell: Callable[[Outcome], TableCell | None]
    best: Callable[..., Any] | None = None  # min or max, for the bold cell of each data set

    def label_of(self, outcome: Outcome) -> str:
        return self.label(outcome) if callable(self.label) else self.label or ""


def by_dataset(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(outcome.dataset, []).append(outcome)
    return groups


def method_labels(run: Run) -> dict[str, str]:
    """The heading of each method that has a row. Rows that share a heading go by their own names."""
    present = {outcome.method for outcome in run.outcomes}
    labels = {method: label for method, label in run.manifest.labels.items() if method in present}
    uses = Counter(labels.values())
    return {method: label if uses[label] == 1 else method for method, label in labels.items()}


class Crosstab:
    def __init__(self, run: Run, title: str, caption: str, facets: Sequence[Facet]) -> None:
        self.title = title
        self.caption = caption
        self.facets = facets
        self.outcomes = {(outcome.dataset, outcome.method): outcome for outcome in run.outcomes}
        self.datasets = list(dict.fromkeys(dataset for dataset, _ in self.outcomes))
        self.labels = method_labels(run)
        self.cells = {
            (dataset, method, facet.key): cell
            for facet in facets
            for dataset in self.datasets
            for method, cell in self._line(dataset, facet).items()
        }

    def _line(self, dataset: str, facet: Facet) -> dict[str, TableCell]:
        outcomes = filter(None, (self.outcomes.get((dataset, method)) for method in self.labels))
        cells = {outcome.method: cell for outcome in outcomes if (cell := facet.cell(outcome))}
        rivals = {method: c.value for method, c in cells.items() if c.competes and c.value is not None}
        if facet.best and len(rivals) > 1:
            # Figures that read the same tie, whatever their hidden digits.
            shown = {method: cells[method].text.split()[0] for method in rivals}
            winner = shown[facet.best(rivals, key=rivals.get)]
            for method in rivals:
                cells[method] = replace(cells[method], bold=shown[method] == winner)
        return cells

    def _columns(self) -> list[tuple[str, Facet]]:
        """The methods and facets that have something to show."""
        filled = {(method, key) for _, method, key in self.cells}
        return [(method, f) for method in self.labels for f in self.facets if (method, f.key) in filled]

    def _cell(self, dataset: str, method: str, facet: Facet) -> TableCell:
        return self.cells.get((dataset, method, facet.key), TableCell())

    def _label(self, facet: Facet, places: Sequence[tuple[str, str]]) -> str:
        outcomes = (self.outcomes[place] for place in places if (*place, facet.key) in self.cells)
        return " / ".join(dict.fromkeys(filter(None, map(facet.label_of, outcomes))))

    def stacked(self) -> Table:
        """A line for each facet of each data set."""
        rows = []
        for dataset in self.datasets:
            name = dataset
            for facet in self.facets:
                cells = [self._cell(dataset, method, facet) for method in self.labels]
                if facet.label is not None and any(cell.text for cell in cells):
                    label = self._label(facet, [(dataset, method) for method in self.labels])
                    rows.append([TableCell(name), TableCell(label), *cells])
                    name = ""
        return Table(self.title, self.caption, ["Data set", "", *self.labels.values()], rows, text_columns=2)

    def side_by_side(self) -> Table:
        """A column for each facet of each method."""
        columns = [(method, facet) for method, facet in self._columns() if facet.label is not None]
        headings = ["Data set", *(self.labels[method] for method, _ in columns)]
        below = [self._label(f, [(dataset, method) for dataset in self.datasets]) for method, f in columns]
        lines = {name: [self._cell(name, *column) for column in columns] for name in self.datasets}
        rows = [[TableCell(name), *cells] for name, cells in lines.items() if any(c.text for c in cells)]
        return Table(self.title, self.caption, headings, rows, ["", *below] if any(below) else ())

    def values(self) -> list[list[Any]]:
        """Plain values under a row of headings, to follow a column of the data sets' names."""
        columns = self._columns()
        headings = [f"{method} {facet.key}".strip() for method, facet in columns]
        rows = [[self._cell(name, *column).value for column in columns] for name in self.datasets]
        return [headings, *rows]
