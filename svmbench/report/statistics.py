"""Whether the methods differ: across the data sets of each level, and by McNemar's test on one test set."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from svmbench.report.cohorts import Block, Cohort, by_base, cohorts, control_label, score_frame
from svmbench.report.crosstab import by_dataset, method_labels
from svmbench.report.formats import Table, TableCell
from svmbench.report.scores import in_target_units, named, spell
from svmbench.report.significance import ALPHA, Ranking, holm, rank, rank_error, wilcoxon
from svmbench.report.text import AXES
from svmbench.results.records import Predictions, Run

ENOUGH_SETS = 5  # with fewer, Friedman's χ² and Nemenyi's range are poor approximations
_BOLD = f"A corrected p below {ALPHA} is in bold."


class Analysis(NamedTuple):
    """What one cohort shows."""

    cohort: Cohort
    name: str  # tells it from the run's other cohorts; empty if there are none
    block: Block
    ranking: Ranking | None


def _full_block(frame: pd.DataFrame, control: str | None) -> pd.DataFrame:
    """The scores, leaving out the fewest sets and methods that it takes to have no holes."""
    choices = [frame.dropna(axis="columns").columns, *(row.dropna().index for _, row in frame.iterrows())]
    blocks = [frame[methods].dropna() for methods in choices if len(methods) > 1]
    return max(blocks, key=lambda b: (len(b) > 1, control in b.columns, b.size), default=pd.DataFrame())


def analyse(run: Run) -> list[Analysis]:
    """An analysis of each cohort that has two methods with scores on two sets."""
    found = cohorts(run)
    analyses = []
    for cohort in chain(*found.values()):
        scores = _full_block(score_frame(run, cohort, cohort.metric), control_label(run))
        if len(scores) > 1:
            block = Block(cohort.metric, scores)
            name = cohort.titled(named(cohort.metric) if len(found) > 1 else "")
            analyses.append(Analysis(cohort, name, block, rank(block)))
    return analyses


def _p_cell(p: float, corrected: bool = True) -> TableCell:
    return TableCell("< 0.001" if p < 0.001 else f"{p:.3f}", p, bold=corrected and p < ALPHA)


def _pair_row(names: Sequence[str], counts: Sequence[int]) -> list[TableCell]:
    return [*map(TableCell.of, names), *(TableCell.of(count, ",") for count in counts)]


def _left_out(run: Run, cohort: Cohort, block: Block) -> Iterator[str]:
    labels = method_labels(run)
    tried = dict.fromkeys(labels[row.method] for row in run.outcomes if row.dataset in cohort.counted)
    lacking = [name for name in cohort.counted if name not in block.scores.index]
    lacking += [label for label in tried if label not in block.scores]
    if lacking:
        yield f"Left out for want of a score: {', '.join(lacking)}."
    if excused := [info.base or info.name for info in cohort.datasets if not info.statistics]:
        yield f"Left out by the config: {', '.join(excused)}."


def _friedman_text(ranking: Ranking | None) -> str:
    if ranking is None:
        return "Friedman's test needs three methods."
    chi2, df, p, f, f_df, f_p = ranking.friedman
    text = f"Friedman's test, corrected for ties, gives χ²({df}) = {chi2:.2f} and p = {p:.3g}."
    if math.isfinite(f):
        text += f" Iman and Davenport's F({df}, {f_df}) = {f:.2f} gives p = {f_p:.3g}."
    return f"{text} Nemenyi's critical difference at {ALPHA:.0%} is {ranking.critical_difference:.2f}."


def _ranks_table(run: Run, analysis: Analysis) -> Table:
    cohort, _, block, ranking = analysis
    caption = [
        f"By {named(block.metric)}, over {len(block.scores)} data sets; 1 is best.",
        *_left_out(run, cohort, block),
        _friedman_text(ranking),
    ]
    if len(block.scores) < ENOUGH_SETS:
        caption.append(f"There are too few sets to tell: tests on ranks are rough with under {ENOUGH_SETS}.")
    ranks = block.mean_ranks.sort_values(kind="stable")
    columns = {"Method": map(TableCell.of, ranks.index), "Mean rank": (TableCell.of(r, ".2f") for r in ranks)}
    if block.means is not None:
        columns["Mean score"] = (TableCell(spell(block.metric, m), m) for m in block.means[ranks.index])
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table("Mean ranks", " ".join(caption), list(columns), rows)


def _wilcoxon_column(block: Block, pairs: Sequence[tuple[str, str]]) -> tuple[list[TableCell], str]:
    """The corrected p of each pair, and what the caption must say of them."""
    cells = [_p_cell(p) for p in holm([wilcoxon(block.leads(*pair)) for pair in pairs])]
    caption = "Wilcoxon's signed-rank test has Holm's correction."
    if in_target_units(block.metric):
        caption += " It ranks the ratios of the errors, as each set has its own units."
    # The least p that the test can give is that of winning on every set.
    needed = math.floor(math.log2(2 * len(pairs) / ALPHA)) + 1
    if len(block.scores) < needed:
        caption += f" There are too few sets to tell by this test: even a win on every set needs {needed}."
    return cells, f"{caption} {_BOLD}"


def _pairs_table(block: Block, ranking: Ranking | None) -> Table:
    pairs = list(combinations(block.scores, 2))
    p_cells, caption = _wilcoxon_column(block, pairs)
    headings = ["Method", "Against", "Wins", "Ties", "Losses", "Wilcoxon p"]
    rows = [[*_pair_row(pair, block.record(*pair)), p] for pair, p in zip(pairs, p_cells, strict=True)]
    if ranking:
        headings.append("Nemenyi p")
        for pair, row in zip(pairs, rows, strict=True):
            row.append(_p_cell(ranking.nemenyi_p.loc[pair]))
    return Table("Pairs of methods across data sets", caption, headings, rows, text_columns=2)


def _control_table(block: Block, control: str) -> Table:
    title = "The control against each other method"
    if control not in block.scores:
        return Table(title, f"{control} has too few scores to be tested.", [], [])
    ranks = block.mean_ranks
    z = ((ranks.drop(control) - ranks[control]) / rank_error(block)).sort_values(
        ascending=False, kind="stable"
    )
    p = (2 * stats.norm.sf(abs(z))).tolist()
    pairs = [(control, other) for other in z.index]
    signed_rank, caption = _wilcoxon_column(block, pairs)
    columns = {
        "z": [TableCell.of(value, "z.2f") for value in z],
        "p": [_p_cell(value, corrected=False) for value in p],
        "Holm p": [_p_cell(value) for value in holm(p)],
        "Wilcoxon Holm p": signed_rank,
    }
    rows = [
        [*_pair_row(pair, block.record(*pair)), *cells]
        for pair, *cells in zip(pairs, *columns.values(), strict=True)
    ]
    caption = (
        f"z is the lead of {control} in mean rank over its standard error. Its two-sided p is given before "
        f"and after Holm's correction. {caption}"
    )
    headings = ["Control", "Against", "Wins", "Ties", "Losses", *columns]
    return Table(title, caption, headings, rows, text_columns=2)


def _cohort_tables(run: Run, analysis: Analysis) -> list[Table]:
    control = control_label(run)
    tables = [
        _ranks_table(run, analysis),
        *([_control_table(analysis.block, control)] if control else []),
        _pairs_table(analysis.block, analysis.ranking),
    ]
    return [replace(t, title=f"{t.title}, {analysis.name}") for t in tables] if analysis.name else tables


def _is_right(answers: Predictions) -> np.ndarray:
    return np.equal(answers.label, answers.prediction)[np.argsort(answers.row)]


def _mcnemar_table(run: Run) -> Table:
    labels = method_labels(run)
    control = control_label(run)
    counted = {i.name for i in run.manifest.datasets if i.statistics and i.task == "classification"}
    tested = (row for row in run.outcomes if row.protocol == "test" and row.dataset in counted)
    rows = []
    for dataset, outcomes in by_dataset(tested).items():
        right = {labels[row.method]: _is_right(row.predictions) for row in outcomes if row.predictions}
        pairs = list(combinations(right, 2))
        if control in right:
            pairs = [(control, other) for other in right if other != control]
        counts = [(int((right[a] > right[b]).sum()), int((right[a] < right[b]).sum())) for a, b in pairs]
        p_values = holm([stats.binomtest(a, a + b).pvalue if a + b else 1.0 for a, b in counts])
        for pair, count, p in zip(pairs, counts, p_values, strict=True):
            rows.append([*_pair_row((dataset, *pair), count), _p_cell(p)])
    caption = (
        "Wins and losses are the rows that only one of the two gets right. McNemar's test is exact, with "
        f"Holm's correction over the pairs shown for each data set. {_BOLD}"
    )
    headings = ["Data set", "Method", "Against", "Wins", "Losses", "McNemar p"]
    return Table("Pairs of methods on a shared test set", caption, headings, rows, text_columns=3)


def _numbers(table: Table) -> Iterator[list[Any]]:
    prefix = "control_" if "Control" in table.headings else ""
    for row in table.rows:
        fields = {heading: cell.value for heading, cell in zip(table.headings, row, strict=True)}
        keys = [fields.pop(key, None) for key in ("Data set", "Control" if prefix else "Method", "Against")]
        for heading, value in fields.items():
            yield [*keys, prefix + heading.lower().replace(" ", "_"), value]


def statistics_sheet(run: Run, analyses: Sequence[Analysis]) -> tuple[list[Table], list[list[Any]]]:
    """The tables, and a CSV row for each of their numbers, whose data set is blank if it is across sets."""
    tables: list[Table] = []
    values: list[list[Any]] = [["dataset", "method", "against", "statistic", "value", "metric", *AXES]]
    for analysis in analyses:
        own = _cohort_tables(run, analysis)
        numbers = [row for table in own for row in _numbers(table)]
        if ranking := analysis.ranking:
            overall = ranking.friedman._asdict() | {"critical_difference": ranking.critical_difference}
            numbers += [[None, None, None, *item] for item in overall.items()]
        tables += own
        values += [[*row, analysis.cohort.metric, *map(analysis.cohort.level.get, AXES)] for row in numbers]
    if not analyses:
        too_few = "Too few to tell: ranks need two methods with scores on two data sets."
        if any(info.level for info in run.manifest.datasets):
            too_few += " The levels of one set do not count as several."
        if excused := by_base(info for info in run.manifest.datasets if not info.statistics):
            too_few += f" Left out by the config: {', '.join(excused)}."
        tables.append(Table("Mean ranks", too_few, [], []))
    if (mcnemar := _mcnemar_table(run)).rows:
        levels = {info.name: info.level for info in run.manifest.datasets}
        tables.append(mcnemar)
        values += [[*row, "accuracy", *map(levels[row[0]].get, AXES)] for row in _numbers(mcnemar)]
    if not any(analysis.name for analysis in analyses) and not any(i.level for i in run.manifest.datasets):
        values = [row[:5] for row in values]  # the other columns would tell no two rows apart
    return tables, values
