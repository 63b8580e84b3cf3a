"""Data sets down and methods across, with several facets of each result, laid out in three ways."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from svmbench.report.formats import Table, TableCell, with_best_in_bold
from svmbench.report.index import IndexedRun, dataset_label
from svmbench.results.records import Outcome


class Facet(NamedTuple):
    """One thing to show of each result."""

    key: str  # follows the method's name in a CSV heading
    label: str | Callable[[Iterable[Outcome]], str]  # a function is given the results of the line or column
    cell: Callable[[Outcome], TableCell | None]
    csv_only: bool = False

    def label_of(self, outcomes: Iterable[Outcome]) -> str:
        return self.label(outcomes) if callable(self.label) else self.label

    def cell_of(self, outcome: Outcome | None) -> TableCell:
        return (self.cell(outcome) if outcome else None) or TableCell()


def for_scripts(key: str, value: Callable[[Outcome], float | str | None]) -> Facet:
    return Facet(key, "", lambda outcome: TableCell.of(value(outcome)), csv_only=True)


def stacked(
    run: IndexedRun, title: str, caption: str, facets: Sequence[Facet], names: Mapping[str, TableCell]
) -> Table:
    """A line for each facet of each data set in `names`, which gives the set's first cell."""
    methods = run.methods_on(names)
    rows = []
    for dataset, name in names.items():
        outcomes = run.rows[dataset]
        for facet in facets:
            cells = [facet.cell_of(outcomes.get(method)) for method in methods]
            if any(cells) and not facet.csv_only:
                rows.append([name, TableCell(facet.label_of(outcomes.values())), *with_best_in_bold(cells)])
                name = TableCell()
    headings = ["Data set", "", *(run.labels[method] for method in methods)]
    return Table(title, caption, headings, rows, text_columns=2)


def _columns(run: IndexedRun, facets: Sequence[Facet]) -> Iterator[tuple[str, Facet, list[TableCell]]]:
    """Each method and facet that has something to show, with its cell for every data set."""
    for method in run.labels:
        for facet in facets:
            cells = [facet.cell_of(outcomes.get(method)) for outcomes in run.rows.values()]
            if any(cells):
                yield method, facet, cells


def side_by_side(run: IndexedRun, title: str, caption: str, facets: Sequence[Facet]) -> Table:
    """A column for each facet of each method."""
    headings = ["Data set"]
    subheadings = [""]
    columns = [[TableCell(dataset_label(info)) for info in run.datasets.values()]]
    for method, facet, cells in _columns(run, [facet for facet in facets if not facet.csv_only]):
        headings.append(run.labels[method])
        subheadings.append(facet.label_of(row for row in run.outcomes if row.method == method))
        columns.append(cells)
    rows = [with_best_in_bold(line) for line in zip(*columns, strict=True) if any(line[1:])]
    return Table(title, caption, headings, rows, subheadings if any(subheadings) else ())


def plain_values(run: IndexedRun, *groups: Sequence[Facet]) -> list[Sequence[Any]]:
    """The rows of a CSV file, in which each group's columns stand together."""
    columns: list[list[Any]] = [["dataset", *run.datasets]]
    for facets in groups:
        for method, facet, cells in _columns(run, facets):
            columns.append([f"{method} {facet.key}".strip(), *(cell.value for cell in cells)])
    return list(zip(*columns, strict=True))
