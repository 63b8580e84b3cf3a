"""Whether the methods differ: across the data sets of each level, and by McNemar's test on one test set."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from typing import Any, NamedTuple

import pandas as pd
from scipy import stats

from svmbench.report.cohorts import Block, Cohort, cohorts, score_frame
from svmbench.report.formats import Sheet, Table, TableCell
from svmbench.report.index import IndexedRun, base_name
from svmbench.report.noise import right_answers
from svmbench.report.scores import in_target_units, named, spell
from svmbench.report.significance import ALPHA, Ranking, holm, rank, rank_error, wilcoxon
from svmbench.report.text import AXES

ENOUGH_SETS = 5  # with fewer, Friedman's χ² and Nemenyi's range are poor approximations
_BOLD = f"A corrected p below {ALPHA} is in bold."
_NAMES = ("Data set", "Control", "Method", "Against")  # the columns that say what a line is about
_SPECS = {"Mean rank": ".2f", "z": "z.2f", "Wins": ",", "Ties": ",", "Losses": ","}


class Analysis(NamedTuple):
    """What one cohort shows."""

    cohort: Cohort
    name: str  # tells it from the run's other cohorts; empty if there are none
    block: Block
    ranking: Ranking | None


def _full_block(frame: pd.DataFrame, control: str) -> pd.DataFrame:
    """The scores, leaving out the fewest sets and methods that it takes to have no holes."""
    choices = [frame.dropna(axis="columns").columns, *(row.dropna().index for _, row in frame.iterrows())]
    blocks = [frame[methods].dropna() for methods in choices if len(methods) > 1]
    return max(blocks, key=lambda b: (len(b) > 1, control in b.columns, b.size), default=pd.DataFrame())


def analyse(run: IndexedRun) -> list[Analysis]:
    """An analysis of each cohort that has two methods with scores on two sets."""
    found = cohorts(run)
    analyses = []
    for cohort in chain(*found.values()):
        scores = _full_block(score_frame(run, cohort.counted, cohort.metric), run.control)
        if len(scores) > 1:
            block = Block(cohort.metric, scores)
            name = cohort.titled(named(cohort.metric) if len(found) > 1 else "")
            analyses.append(Analysis(cohort, name, block, rank(block)))
    return analyses


def _cell(heading: str, value: Any, metric: str) -> TableCell:
    if heading == "p" or heading.endswith(" p"):  # a p with a test's name before it has been corrected
        text = "< 0.001" if value < 0.001 else f"{value:.3f}"
        return TableCell(text, value, bold=heading != "p" and value < ALPHA)
    if heading == "Mean score":
        return TableCell(spell(metric, value), value)
    return TableCell.of(value, _SPECS.get(heading, ""))


def _table(title: str, caption: str, frame: pd.DataFrame, metric: str) -> Table:
    rows = [[_cell(heading, line[heading], metric) for heading in line] for line in frame.to_dict("records")]
    return Table(title, caption, list(frame), rows, text_columns=frame.columns.isin(_NAMES).sum())


def _ranks_caption(run: IndexedRun, analysis: Analysis) -> Iterator[str]:
    cohort, _, block, ranking = analysis
    yield f"By {named(block.metric)}, over {len(block.scores)} data sets; 1 is best."
    tried = dict.fromkeys(run.labels[method] for name in cohort.counted for method in run.rows[name])
    lacking = [name for name in cohort.counted if name not in block.scores.index]
    lacking += [label for label in tried if label not in block.scores]
    if lacking:
        yield f"Left out for want of a score: {', '.join(lacking)}."
    if excused := [base_name(info) for info in cohort.datasets if not info.statistics]:
        yield f"Left out by the config: {', '.join(excused)}."
    if ranking:
        chi2, df, p, f, f_df, f_p, critical_difference, _ = ranking
        yield f"Friedman's test, corrected for ties, gives χ²({df}) = {chi2:.2f} and p = {p:.3g}."
        if math.isfinite(f):
            yield f"Iman and Davenport's F({df}, {f_df}) = {f:.2f} gives p = {f_p:.3g}."
        yield f"Nemenyi's critical difference at {ALPHA:.0%} is {critical_difference:.2f}."
    else:
        yield "Friedman's test needs three methods."
    if len(block.scores) < ENOUGH_SETS:
        yield f"There are too few sets to tell: tests on ranks are rough with under {ENOUGH_SETS}."


def _ranks(block: Block) -> pd.DataFrame:
    ranks = block.mean_ranks.sort_values(kind="stable")
    frame = pd.DataFrame({"Method": ranks.index, "Mean rank": ranks})
    if block.means is not None:
        frame["Mean score"] = block.means
    return frame


def _wilcoxon_caption(block: Block, n_pairs: int) -> str:
    caption = "Wilcoxon's signed-rank test has Holm's correction."
    if in_target_units(block.metric):
        caption += " It ranks the ratios of the errors, as each set has its own units."
    # The least p that the test can give is that of winning on every set.
    needed = math.floor(math.log2(2 * n_pairs / ALPHA)) + 1
    if len(block.scores) < needed:
        caption += f" There are too few sets to tell by this test: even a win on every set needs {needed}."
    return f"{caption} {_BOLD}"


def _all_pairs(block: Block, ranking: Ranking | None) -> tuple[str, pd.DataFrame]:
    pairs = list(combinations(block.scores, 2))
    lines = [(*pair, *block.record(*pair)) for pair in pairs]
    frame = pd.DataFrame(lines, columns=["Method", "Against", "Wins", "Ties", "Losses"])
    frame["Wilcoxon p"] = holm([wilcoxon(block.leads(*pair)) for pair in pairs])
    if ranking:
        frame["Nemenyi p"] = [ranking.nemenyi_p.loc[pair] for pair in pairs]
    return _wilcoxon_caption(block, len(pairs)), frame


def _control_pairs(block: Block, control: str) -> tuple[str, pd.DataFrame]:
    if control not in block.scores:
        return f"{control} has too few scores to be tested.", pd.DataFrame()
    ranks = block.mean_ranks
    leads = (ranks.drop(control) - ranks[control]).sort_values(ascending=False, kind="stable")
    lines = [(control, other, *block.record(control, other)) for other in leads.index]
    frame = pd.DataFrame(lines, columns=["Control", "Against", "Wins", "Ties", "Losses"])
    frame["z"] = leads.to_numpy() / rank_error(block)
    frame["p"] = 2 * stats.norm.sf(abs(frame["z"]))
    frame["Holm p"] = holm(list(frame["p"]))
    frame["Wilcoxon Holm p"] = holm([wilcoxon(block.leads(control, other)) for other in leads.index])
    caption = (
        f"z is the lead of {control} in mean rank over its standard error. Its two-sided p is given before "
        f"and after Holm's correction. {_wilcoxon_caption(block, len(lines))}"
    )
    return caption, frame


def _cohort_tables(run: IndexedRun, analysis: Analysis) -> list[Table]:
    _, name, block, ranking = analysis
    parts = {"Mean ranks": (" ".join(_ranks_caption(run, analysis)), _ranks(block))}
    if run.control:
        parts["The control against each other method"] = _control_pairs(block, run.control)
    parts["Pairs of methods across data sets"] = _all_pairs(block, ranking)
    title_end = f", {name}" if name else ""
    return [_table(title + title_end, *part, block.metric) for title, part in parts.items()]


def _mcnemar_lines(run: IndexedRun, dataset: str) -> list[tuple[Any, ...]]:
    tested = (row for row in run.rows[dataset].values() if row.protocol == "test")
    right = {run.labels[row.method]: right_answers(row.predictions) for row in tested if row.predictions}
    pairs = list(combinations(right, 2))
    if run.control in right:
        pairs = [(run.control, other) for other in right if other != run.control]
    counts = [(int((right[a] > right[b]).sum()), int((right[a] < right[b]).sum())) for a, b in pairs]
    p_values = holm([stats.binomtest(a, a + b).pvalue if a + b else 1.0 for a, b in counts])
    return [(dataset, *pair, *count, p) for pair, count, p in zip(pairs, counts, p_values, strict=True)]


def _mcnemar_table(run: IndexedRun) -> Table:
    counted = (info for info in run.datasets.values() if info.statistics and info.task == "classification")
    lines = [line for info in counted for line in _mcnemar_lines(run, info.name)]
    frame = pd.DataFrame(lines, columns=["Data set", "Method", "Against", "Wins", "Losses", "McNemar p"])
    caption = (
        "Wins and losses are the rows that only one of the two gets right. McNemar's test is exact, with "
        f"Holm's correction over the pairs shown for each data set. {_BOLD}"
    )
    return _table("Pairs of methods on a shared test set", caption, frame, "accuracy")


def _numbers(table: Table) -> Iterator[list[Any]]:
    """Each number of a table as a CSV row: the data set, the two methods, the statistic and its value."""
    prefix = "control_" if "Control" in table.headings else ""
    for row in table.rows:
        fields = {heading: cell.value for heading, cell in zip(table.headings, row, strict=True)}
        dataset, control, method, against = (fields.pop(name, None) for name in _NAMES)
        for heading, value in fields.items():
            yield [dataset, control or method, against, prefix + heading.lower().replace(" ", "_"), value]


def statistics_sheet(run: IndexedRun, analyses: Sequence[Analysis]) -> Sheet:
    """The tables, and a CSV row for each of their numbers, whose data set is blank if it is across sets."""
    tables: list[Table] = []
    values: list[list[Any]] = [["dataset", "method", "against", "statistic", "value", "metric", *AXES]]
    for analysis in analyses:
        own = _cohort_tables(run, analysis)
        numbers = [row for table in own for row in _numbers(table)]
        if analysis.ranking:
            overall = analysis.ranking._asdict().items()
            numbers += [[None, None, None, name, value] for name, value in overall if name != "nemenyi_p"]
        tables += own
        values += [[*row, analysis.cohort.metric, *map(analysis.cohort.level.get, AXES)] for row in numbers]
    if not analyses:
        too_few = "Too few to tell: ranks need two methods with scores on two data sets."
        if run.has_levels:
            too_few += " The levels of one set do not count as several."
        if excused := dict.fromkeys(base_name(info) for info in run.datasets.values() if not info.statistics):
            too_few += f" Left out by the config: {', '.join(excused)}."
        tables.append(Table("Mean ranks", too_few, [], []))
    if (mcnemar := _mcnemar_table(run)).rows:
        tables.append(mcnemar)
        for row in _numbers(mcnemar):
            values.append([*row, "accuracy", *map(run.datasets[row[0]].level.get, AXES)])
    if not run.has_levels and not any(analysis.name for analysis in analyses):
        values = [row[:5] for row in values]  # the other columns would tell no two rows apart
    return Sheet(tables, values)
