"""Whether the methods differ: across data sets as in Demšar 2006, and by McNemar's test on one test set."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from svmbench.report.crosstab import by_dataset, method_labels
from svmbench.report.facets import spoken
from svmbench.report.formats import Table, TableCell
from svmbench.results.records import Predictions, Run

ALPHA = 0.05
ENOUGH_SETS = 5  # with fewer, Friedman's χ² and Nemenyi's range are poor approximations


class Ranking(NamedTuple):
    """Friedman's test and Nemenyi's, by the methods' headings."""

    mean_ranks: pd.Series
    friedman_p: float
    nemenyi_p: pd.DataFrame
    critical_difference: float


def score_block(run: Run) -> pd.DataFrame:
    """Scores with sets down and methods across, leaving out the fewest that it takes to have no holes."""
    labels = method_labels(run)
    scores: dict[str, dict[str, float]] = {}
    for outcome in run.outcomes:
        if outcome.score is not None:
            # Rounded, so that equal counts of right answers tie however they were summed.
            scores.setdefault(outcome.dataset, {})[labels[outcome.method]] = round(outcome.score, 9)
    table = pd.DataFrame.from_dict(scores, orient="index")
    choices = [list(table.dropna(axis="columns")), *map(list, scores.values())]
    blocks = [table[methods].dropna() for methods in choices if len(methods) > 1]
    return max(blocks, key=lambda block: (len(block) > 1, block.size), default=pd.DataFrame())


def _mean_ranks(block: pd.DataFrame) -> pd.Series:
    return block.rank(axis="columns", ascending=False).mean()


def rank(block: pd.DataFrame) -> Ranking | None:
    """None where Friedman's test does not apply."""
    sets, methods = block.shape
    if sets < 2 or methods < 3:
        return None
    from scikit_posthocs import posthoc_nemenyi_friedman  # slow to import, and many runs do without

    all_tied = (block.nunique(axis="columns") == 1).all()
    friedman_p = 1.0 if all_tied else stats.friedmanchisquare(*block.to_numpy().T).pvalue
    q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / math.sqrt(2)
    critical_difference = q * math.sqrt(methods * (methods + 1) / (6 * sets))
    return Ranking(_mean_ranks(block), friedman_p, posthoc_nemenyi_friedman(block), critical_difference)


def wilcoxon(leads: np.ndarray) -> float:
    leads = leads[leads != 0]
    if len(leads) < 2:
        return 1.0
    if len(leads) > 13:
        return stats.wilcoxon(leads).pvalue
    # SciPy's own exact test for few and tied leads, but without ranking again for each pattern of signs.
    signed_ranks = np.sign(leads) * stats.rankdata(abs(leads))
    return stats.permutation_test([signed_ranks], np.sum, permutation_type="samples").pvalue


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)].tolist()


def _p_cell(p: float) -> TableCell:
    return TableCell("< 0.001" if p < 0.001 else f"{p:.3f}", p, bold=p < ALPHA)


def _pair_row(names: Sequence[str], counts: Sequence[int], p: float) -> list[TableCell]:
    return [*map(TableCell.of, names), *(TableCell.of(count, ",") for count in counts), _p_cell(p)]


def _ranks_table(run: Run, block: pd.DataFrame, ranking: Ranking | None) -> Table:
    if len(block) < 2:
        too_few = "Too few to tell: ranks need two methods with scores on two data sets."
        return Table("Mean ranks", too_few, [], [])
    metrics = ", ".join(dict.fromkeys(spoken(row.metric) for row in run.outcomes if row.score is not None))
    caption = [f"By {metrics}, over {len(block)} data sets; 1 is best."]
    left_out = [info.name for info in run.manifest.datasets if info.name not in block.index]
    left_out += [label for label in method_labels(run).values() if label not in block]
    if left_out:
        caption.append(f"Left out for want of a score: {', '.join(left_out)}.")
    if ranking is None:
        caption.append("Friedman's test needs three methods.")
    else:
        caption.append(
            f"Friedman's test gives p = {ranking.friedman_p:.3g}, and Nemenyi's critical difference "
            f"at {ALPHA:.0%} is {ranking.critical_difference:.2f}."
        )
    if len(block) < ENOUGH_SETS:
        caption.append(f"There are too few sets to tell: tests on ranks are rough with under {ENOUGH_SETS}.")
    rows = [
        [TableCell.of(label), TableCell.of(mean_rank, ".2f"), TableCell.of(block[label].mean(), ".2f")]
        for label, mean_rank in _mean_ranks(block).sort_values(kind="stable").items()
    ]
    return Table("Mean ranks", " ".join(caption), ["Method", "Mean rank", "Mean score"], rows)


def _pairs_table(block: pd.DataFrame, ranking: Ranking | None) -> Table:
    pairs = list(combinations(block, 2))
    leads = [(block[first] - block[second]).round(9).to_numpy() for first, second in pairs]
    p_values = holm([wilcoxon(lead) for lead in leads])
    headings = ["Method", "Against", "Wins", "Ties", "Losses", "Wilcoxon p"]
    rows = []
    for pair, lead, p in zip(pairs, leads, p_values, strict=True):
        rows.append(_pair_row(pair, [int((np.sign(lead) == sign).sum()) for sign in (1, 0, -1)], p))
    if ranking:
        headings.append("Nemenyi p")
        for pair, row in zip(pairs, rows, strict=True):
            row.append(_p_cell(ranking.nemenyi_p.loc[pair]))
    caption = f"Wilcoxon's signed-rank test has Holm's correction. A p below {ALPHA} is in bold."
    # The least p that the test can give is that of winning on every set.
    needed = math.floor(math.log2(2 * len(pairs) / ALPHA)) + 1
    if len(block) < needed:
        caption += f" There are too few sets to tell by this test: even a win on every set needs {needed}."
    return Table("Pairs of methods across data sets", caption, headings, rows, text_columns=2)


def _is_right(answers: Predictions) -> np.ndarray:
    return np.equal(answers.label, answers.prediction)[np.argsort(answers.row)]


def _mcnemar_table(run: Run) -> Table:
    labels = method_labels(run)
    rows = []
    for dataset, outcomes in by_dataset(row for row in run.outcomes if row.protocol == "test").items():
        right = {labels[row.method]: _is_right(row.predictions) for row in outcomes if row.predictions}
        pairs = list(combinations(right, 2))
        counts = [(int((right[a] > right[b]).sum()), int((right[a] < right[b]).sum())) for a, b in pairs]
        p_values = holm([stats.binomtest(a, a + b).pvalue if a + b else 1.0 for a, b in counts])
        for pair, count, p in zip(pairs, counts, p_values, strict=True):
            rows.append(_pair_row((dataset, *pair), count, p))
    caption = (
        "Wins and losses are the rows that only one of the two gets right. McNemar's test is exact, with "
        f"Holm's correction within each data set. A p below {ALPHA} is in bold."
    )
    headings = ["Data set", "Method", "Against", "Wins", "Losses", "McNemar p"]
    return Table("Pairs of methods on a shared test set", caption, headings, rows, text_columns=3)


def statistics_tables(run: Run, block: pd.DataFrame, ranking: Ranking | None) -> list[Table]:
    tables = [_ranks_table(run, block, ranking)]
    if len(block) > 1:
        tables.append(_pairs_table(block, ranking))
    mcnemar = _mcnemar_table(run)
    return [*tables, mcnemar] if mcnemar.rows else tables


def statistics_values(tables: list[Table]) -> Iterator[list[Any]]:
    """One row for each number in the tables. The data set is blank where the number is across sets."""
    yield ["dataset", "method", "against", "statistic", "value"]
    for table in tables:
        for row in table.rows:
            fields = {heading: cell.value for heading, cell in zip(table.headings, row, strict=True)}
            keys = [fields.pop(heading, None) for heading in ("Data set", "Method", "Against")]
            for heading, value in fields.items():
                yield [*keys, heading.lower().replace(" ", "_"), value]
