"""Data sets down and methods across, with several facets of each result: built once, laid out three ways."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from svmbench.report.formats import Table, TableCell
from svmbench.report.text import level_text
from svmbench.results.records import DatasetInfo, Outcome, Run


@dataclass(frozen=True)
class Facet:
    """One thing to show of each result."""

    key: str  # follows the method's name in a CSV heading
    label: str | Callable[[Outcome], str] | None  # None keeps the facet to the CSV
    cell: Callable[[Outcome], TableCell | None]
    best: Callable[..., Any] | None = None  # min or max, for the bold cell of each line

    def label_of(self, outcome: Outcome) -> str:
        return self.label(outcome) if callable(self.label) else self.label or ""


def by_dataset(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(outcome.dataset, []).append(outcome)
    return groups


def dataset_label(info: DatasetInfo) -> str:
    return f"{info.base}, {level_text(info.level)}" if info.level else info.name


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
        self.names = {info.name: dataset_label(info) for info in run.manifest.datasets}
        self.labels = method_labels(run)
        self.cells = {
            (*place, facet.key): cell
            for facet in facets
            for place, outcome in self.outcomes.items()
            if (cell := facet.cell(outcome))
        }

    def _columns(self) -> list[tuple[str, Facet]]:
        """The methods and facets that have something to show."""
        filled = {(method, key) for _, method, key in self.cells}
        return [(method, f) for method in self.labels for f in self.facets if (method, f.key) in filled]

    def _cell(self, dataset: str, method: str, facet: Facet) -> TableCell:
        return self.cells.get((dataset, method, facet.key), TableCell())

    def _label(self, facet: Facet, places: Sequence[tuple[str, str]]) -> str:
        outcomes = (self.outcomes[place] for place in places if (*place, facet.key) in self.cells)
        return " / ".join(dict.fromkeys(filter(None, map(facet.label_of, outcomes))))

    def _line(self, dataset: str, columns: Sequence[tuple[str, Facet]]) -> list[TableCell]:
        """The cells of one line, with the best in bold."""
        cells = [self._cell(dataset, *column) for column in columns]
        rivals = {
            place: cell.value
            for place, ((_, facet), cell) in enumerate(zip(columns, cells, strict=True))
            if facet.best and cell.competes and cell.value is not None
        }
        if len(rivals) > 1 and (best := columns[min(rivals)][1].best):
            # Figures that read the same tie, whatever their hidden digits.
            shown = {place: cells[place].text.split()[0] for place in rivals}
            winner = shown[best(rivals, key=rivals.get)]
            for place in rivals:
                cells[place] = replace(cells[place], bold=shown[place] == winner)
        return cells

    def methods_on(self, datasets: Collection[str]) -> list[str]:
        return [method for method in self.labels if any((name, method) in self.outcomes for name in datasets)]

    def stacked(self, names: Mapping[str, TableCell]) -> Table:
        """A line for each facet of some data sets, which go by the names given."""
        methods = self.methods_on(names)
        rows = []
        for dataset, name in names.items():
            for facet in self.facets:
                cells = self._line(dataset, [(method, facet) for method in methods])
                if facet.label is not None and any(cell.text for cell in cells):
                    label = self._label(facet, [(dataset, method) for method in methods])
                    rows.append([name, TableCell(label), *cells])
                    name = TableCell()
        headings = ["Data set", "", *(self.labels[method] for method in methods)]
        return Table(self.title, self.caption, headings, rows, text_columns=2)

    def side_by_side(self) -> Table:
        """A column for each facet of each method."""
        columns = [(method, facet) for method, facet in self._columns() if facet.label is not None]
        headings = ["Data set", *(self.labels[method] for method, _ in columns)]
        below = [self._label(f, [(dataset, method) for dataset in self.datasets]) for method, f in columns]
        lines = [(self.names[dataset], self._line(dataset, columns)) for dataset in self.datasets]
        rows = [[TableCell(name), *cells] for name, cells in lines if any(cell.text for cell in cells)]
        return Table(self.title, self.caption, headings, rows, ["", *below] if any(below) else ())

    def values(self) -> list[list[Any]]:
        """Plain values under a row of headings, to follow a column of the data sets' names."""
        columns = self._columns()
        headings = [f"{method} {facet.key}".strip() for method, facet in columns]
        rows = [[self._cell(name, *column).value for column in columns] for name in self.datasets]
        return [headings, *rows]
