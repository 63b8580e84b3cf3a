import math

import numpy as np
import pytest
from scipy import stats

from svmbench.report.statistics import holm, rank, score_block, statistics_tables, statistics_values, wilcoxon
from tests.report.runs import answers, outcome, run_of


def analyse(outcomes):
    run = run_of(outcomes)
    block = score_block(run)
    ranking = rank(block)
    tables = statistics_tables(run, block, ranking)
    values = {tuple(row[:-1]): row[-1] for row in statistics_values(tables)}
    return ranking, " ".join(table.caption for table in tables), values


def ordered(sets, step=1):
    return [
        outcome(f"set{n}", m, 70 + step * (n + 1) * place)
        for n in range(sets)
        for place, m in enumerate("xyz")
    ]


def test_a_constant_order_on_eight_sets():
    ranking, captions, values = analyse(ordered(8))
    assert ranking.mean_ranks.to_dict() == {"X": 3, "Y": 2, "Z": 1}
    assert ranking.friedman_p == pytest.approx(math.exp(-8))  # χ² = 16 on two degrees of freedom
    assert ranking.critical_difference == pytest.approx(2.343 * math.sqrt(12 / 48), abs=1e-3)  # Demšar's q
    assert values[None, "X", "Z", "nemenyi_p"] < 0.05 < values[None, "X", "Y", "nemenyi_p"]
    assert values[None, "X", "Y", "wilcoxon_p"] == pytest.approx(3 * 2 / 2**8)
    assert values[None, "X", "Y", "losses"] == 8
    assert "too few" not in captions.lower()


@pytest.mark.parametrize(
    ("sets", "words"), [(1, "Too few to tell"), (4, "rough with under 5"), (6, "needs 7")]
)
def test_too_few_sets_are_said_to_be_so(sets, words):
    assert words in analyse(ordered(sets))[1]


def test_methods_that_always_tie_do_not_differ():
    ranking, _, values = analyse(ordered(5, step=0))
    assert ranking.friedman_p == values[None, "X", "Y", "wilcoxon_p"] == 1


def test_holes_leave_out_a_method_or_a_set_by_name():
    extra = [
        outcome("set0", "rare", 99),
        outcome("half", "x", 80),
        outcome("gone", "x", status="unavailable"),
    ]
    ranking, captions, _ = analyse(ordered(3) + extra)
    assert list(ranking.mean_ranks.index) == ["X", "Y", "Z"]
    assert "over 3 data sets" in captions
    assert "half, gone, RARE" in captions


@pytest.mark.parametrize("leads", [[0, 1, 1, 2, -3, 4, 5], [1, -2, 3, 4, 5, 6], range(-4, 16), [-1, -1, 1]])
def test_wilcoxon_agrees_with_scipy(leads):
    assert wilcoxon(np.array(leads)) == pytest.approx(stats.wilcoxon(leads).pvalue)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_mcnemar_counts_the_rows_that_only_one_gets_right():
    first, second = [True] * 9 + [False] + [True] * 10, [False] * 9 + [True] + [True] * 10
    outcomes = [
        outcome("a", "x", 95, predictions=answers(first)),
        outcome("a", "y", 55, predictions=answers(second)),
    ]
    folded = [row.model_copy(update={"dataset": "b", "protocol": "nested_cv"}) for row in outcomes]
    values = analyse(outcomes + folded)[2]
    assert [values["a", "X", "Y", name] for name in ("wins", "losses")] == [9, 1]
    assert values["a", "X", "Y", "mcnemar_p"] == pytest.approx(2 * 11 / 2**10)
    assert ("b", "X", "Y", "mcnemar_p") not in values
