"""The last lines of a table of scores: means, mean ranks, and wins, ties and losses."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from svmbench.report.cohorts import Block, Cohort, control_label, score_frame
from svmbench.report.formats import Table, TableCell
from svmbench.report.scores import direction, spell
from svmbench.results.records import Run


def _marked(figures: pd.Series, text: Callable[[float], str], sign: int) -> dict[str, TableCell]:
    best = text(figures[(sign * figures).idxmax()])
    return {
        label: TableCell(text(figure), figure, bold=len(figures) > 1 and text(figure) == best)
        for label, figure in figures.items()
    }


def _lines(block: Block, control: str | None) -> dict[tuple[str, str], dict[str, TableCell]]:
    lines = {}
    if block.means is not None:
        lines["Mean", ""] = _marked(block.means, partial(spell, block.metric), direction(block.metric))
    if len(ranks := block.mean_ranks) > 1:
        lines["Mean rank", ""] = _marked(ranks, "{:.2f}".format, -1)
        first = control if control and control in ranks.index else ranks.idxmin()
        lines["Win–tie–loss", f"of {first}"] = {
            label: TableCell("–".join(map(str, block.record(first, label))))
            for label in ranks.index.drop(first)
        }
    return lines


def uneven_sets(run: Run, levels: Sequence[Cohort], metric: str) -> list[str]:
    """The data sets that the footers of some levels cover, and those of others do not."""
    bases = {info.name: info.base or info.name for info in run.manifest.datasets}
    scored = (score_frame(run, cohort, metric).dropna().index for cohort in levels)
    covered = [{bases[name] for name in names} for names in scored if len(names) > 1]
    return sorted(set.union(*covered) - set.intersection(*covered)) if covered else []


def with_footer(table: Table, run: Run, cohort: Cohort, metric: str, uneven: Sequence[str]) -> Table:
    """The table, whose columns after the first two are methods, with a footer if its sets allow one."""
    if len(cohort.counted) < 2:
        return table
    methods = table.headings[2:]
    frame = score_frame(run, cohort, metric)
    block = Block(metric, frame.dropna())
    sets = len(block.scores)
    if sets < 2:
        note = "There is no footer: fewer than two data sets have a score from every method."
        return replace(table, caption=f"{table.caption} {note}")
    footer = [
        [*map(TableCell, names), *(cells.get(label, TableCell()) for label in methods)]
        for names, cells in _lines(block, control_label(run)).items()
    ]
    absent = ", ".join(label for label in methods if label not in frame)
    note = f"The footer is over the {sets} data sets on which every method has a score"
    note += f", leaving out those with none: {absent}." if absent else "."
    if block.means is None:
        note += " It has no mean, as each set has its own units."
    if uneven:
        note += f" Footers of different levels cannot be compared, as only some cover {', '.join(uneven)}."
    return replace(table, caption=f"{table.caption} {note}", footer=footer) if footer else table
