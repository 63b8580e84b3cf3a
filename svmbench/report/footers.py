"""The last lines of a table of scores: means, mean ranks, and wins, ties and losses."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pandas as pd

from svmbench.report.cohorts import Block, Cohort, score_frame
from svmbench.report.formats import Table, TableCell, with_best_in_bold
from svmbench.report.index import IndexedRun, base_name
from svmbench.report.scores import direction, spell


def _figures(figures: pd.Series, text: Callable[[float], str], sign: int) -> dict[str, TableCell]:
    return {method: TableCell(text(figure), merit=sign * figure) for method, figure in figures.items()}


def _lines(block: Block, control: str) -> Iterator[tuple[str, str, dict[str, TableCell]]]:
    """The two labels of each line, and its cells by the methods' headings."""
    if block.means is not None:
        yield "Mean", "", _figures(block.means, partial(spell, block.metric), direction(block.metric))
    if len(ranks := block.mean_ranks) > 1:
        yield "Mean rank", "", _figures(ranks, "{:.2f}".format, -1)
        first = control if control in ranks.index else ranks.idxmin()
        records = {other: "–".join(map(str, block.record(first, other))) for other in ranks.index.drop(first)}
        yield "Win–tie–loss", f"of {first}", {other: TableCell(text) for other, text in records.items()}


def _covered(run: IndexedRun, cohort: Cohort, metric: str) -> pd.DataFrame:
    """The scores that a footer sums up. A method with one score is left out, or else only one set remains."""
    frame = score_frame(run, cohort.counted, metric).dropna(axis="columns", thresh=2)
    return pd.DataFrame() if frame.empty else frame.dropna()


def uneven_sets(run: IndexedRun, levels: Sequence[Cohort], metric: str) -> list[str]:
    """The data sets that the footers of some levels cover, and those of others do not."""
    scored = (_covered(run, cohort, metric).index for cohort in levels)
    covered = [{base_name(run.datasets[name]) for name in names} for names in scored if len(names) > 1]
    return sorted(set.union(*covered) - set.intersection(*covered)) if covered else []


def with_footer(table: Table, run: IndexedRun, cohort: Cohort, metric: str, uneven: Sequence[str]) -> Table:
    """The table, whose columns after the first two are methods, with a footer if its sets allow one."""
    if len(cohort.counted) < 2:
        return table
    methods = table.headings[2:]
    block = Block(metric, _covered(run, cohort, metric))
    if len(block.scores) < 2:
        note = "There is no footer: fewer than two data sets have a score from every method."
        return table._replace(caption=f"{table.caption} {note}")
    footer = [
        with_best_in_bold([*map(TableCell, labels), *(cells.get(method, TableCell()) for method in methods)])
        for *labels, cells in _lines(block, run.control)
    ]
    absent = ", ".join(method for method in methods if method not in block.scores)
    note = f"The footer is over the {len(block.scores)} data sets on which every method has a score"
    note += f", leaving out those with fewer than two: {absent}." if absent else "."
    if block.means is None:
        note += " It has no mean, as each set has its own units."
    if uneven:
        note += f" Footers of different levels cannot be compared, as only some cover {', '.join(uneven)}."
    return table._replace(caption=f"{table.caption} {note}", footer=footer) if footer else table
