import math

import numpy as np
import pytest
from scipy import stats

from svmbench.report import statistics
from svmbench.report.significance import holm, wilcoxon
from tests.report.runs import answers, at_level, indexed, outcome, regressed


def analyse(outcomes, **config):
    run = indexed(outcomes, **config)
    analyses = statistics.analyse(run)
    tables, rows = statistics.statistics_sheet(run, analyses)
    values = {tuple(row[:4]): row[4] for row in rows[1:]}
    return analyses and analyses[0], " ".join(table.caption for table in tables), values


def ordered(sets, step=1):
    return [
        outcome(f"set{n}", m, 70 + step * (n + 1) * place)
        for n in range(sets)
        for place, m in enumerate("xyz")
    ]


def test_a_constant_order_on_eight_sets():
    analysis, captions, values = analyse(ordered(8))
    assert analysis.block.mean_ranks.to_dict() == {"X": 3, "Y": 2, "Z": 1}
    assert analysis.ranking.friedman_p == pytest.approx(math.exp(-8))  # χ² = 16 on two degrees of freedom
    assert analysis.ranking.critical_difference == pytest.approx(
        2.343 * math.sqrt(12 / 48), abs=1e-3
    )  # Demšar's q
    assert values[None, "X", "Z", "nemenyi_p"] < 0.05 < values[None, "X", "Y", "nemenyi_p"]
    assert values[None, "X", "Y", "wilcoxon_p"] == pytest.approx(3 * 2 / 2**8)
    assert values[None, "X", "Y", "losses"] == 8
    assert "too few" not in captions.lower()


@pytest.mark.parametrize(
    ("sets", "words"), [(1, "Too few to tell"), (4, "rough with under 5"), (6, "needs 7")]
)
def test_too_few_sets_are_said_to_be_so(sets, words):
    assert words in analyse(ordered(sets))[1]


def demsar(**config):
    """The ranks in Table 6 of Demšar 2006, for C4.5 (a) and three variants of it."""
    ranks = [
        *(
            [4, 3, 2, 1],
            [1, 2, 3, 4],
            [4, 1, 2, 3],
            [4, 1, 3, 2],
            [4, 2, 3, 1],
            [1, 2.5, 4, 2.5],
            [3, 2, 4, 1],
        ),
        *(
            [2.5, 2.5, 4, 1],
            [4, 3, 2, 1],
            [2.5] * 4,
            [4, 2.5, 1, 2.5],
            [3, 2, 4, 1],
            [4, 1, 2, 3],
            [3, 1, 4, 2],
        ),
    ]
    outcomes = [
        outcome(f"set{n}", m, 90 - row[k]) for n, row in enumerate(ranks) for k, m in enumerate("abcd")
    ]
    return analyse(outcomes, **config)


def test_friedman_on_the_example_of_demsar():
    analysis, captions, values = demsar()
    assert list(analysis.block.mean_ranks) == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=1e-3)
    assert analysis.ranking.critical_difference == pytest.approx(1.25, abs=5e-3)
    # The paper's 9.28 has no correction for ties. Σ(t³ − t) is 6 for each of three pairs, and 60 for a four.
    chi2 = values[None, None, None, "friedman_chi2"]
    assert chi2 * (1 - 78 / (14 * 4 * 15)) == pytest.approx(9.28, abs=5e-3)
    assert values[None, None, None, "friedman_p"] == pytest.approx(stats.chi2.sf(chi2, 3))
    assert all(words in captions for words in ("χ²(3) = 10.23", "F(3, 39) = 4.19"))


def test_a_control_on_the_example_of_demsar():
    values = demsar(control="a")[2]

    def column(name):
        return [values[None, "A", other, f"control_{name}"] for other in "DBC"]

    assert column("z") == pytest.approx([-2.416, -2.342, -0.512], abs=1e-3)
    assert column("p") == pytest.approx([0.016, 0.019, 0.607], abs=2e-3)
    assert column("holm_p") == pytest.approx([0.047, 0.047, 0.608], abs=1e-3)


def test_a_control_is_corrected_for_its_own_pairs_and_is_never_the_method_left_out():
    assert analyse(ordered(8), control="z")[2][None, "Z", "X", "control_wilcoxon_holm_p"] == pytest.approx(
        4 / 2**8
    )
    rare = [outcome(f"set{n}", "rare", 99) for n in range(2)]
    assert analyse(ordered(8) + rare, control="rare")[2][None, "RARE", "X", "control_wins"] == 2
    assert "RARE has too few scores" in analyse(ordered(8) + rare[:1], control="rare")[1]


def test_errors_rank_from_the_lowest_and_no_figure_depends_on_a_sets_units():
    errors = np.random.default_rng(0).uniform(1, 2, (9, 3)) * [1, 1.3, 1.6]

    def figures(units):
        rows = errors * units[:, None]
        return analyse(
            [regressed(f"set{n}", m, row[k]) for n, row in enumerate(rows) for k, m in enumerate("xyz")]
        )

    analysis, _, values = figures(10.0 ** np.arange(-12, 15, 3))
    assert analysis.block.mean_ranks.idxmin() == "X"
    assert values == pytest.approx(figures(np.ones(9))[2])
    plain = [stats.wilcoxon(np.log(errors[:, a] / errors[:, b])).pvalue for a, b in ((0, 1), (0, 2), (1, 2))]
    assert values[None, "X", "Z", "wilcoxon_p"] == pytest.approx(holm(plain)[1])


def test_levels_are_tested_apart_and_a_set_without_noise_is_at_level_zero():
    about = dict(at_level(base, label_noise=noise) for base in "ab" for noise in (0, 0.1, 0.2))
    outcomes = [outcome(name, m, 80 + k) for name in [*about, "plain", "toy"] for k, m in enumerate("xyz")]
    run = indexed(outcomes, about=about | {"toy": {"statistics": False}})
    tables, (headings, *rows) = statistics.statistics_sheet(run, statistics.analyse(run))
    losses = {row[headings.index("label_noise")]: row[4] for row in rows if row[1:4] == ["X", "Y", "losses"]}
    assert losses == {0: 3, 0.1: 2, 0.2: 2}
    assert "Left out by the config: toy." in tables[0].caption
    assert "levels of one set do not count" in analyse(outcomes[:9], about=about)[1]


def test_methods_that_always_tie_do_not_differ():
    analysis, _, values = analyse(ordered(5, step=0))
    assert analysis.ranking.friedman_p == values[None, "X", "Y", "wilcoxon_p"] == 1


def test_holes_leave_out_a_method_or_a_set_by_name():
    extra = [
        outcome("set0", "rare", 99),
        outcome("half", "x", 80),
        outcome("gone", "x", status="unavailable"),
    ]
    analysis, captions, _ = analyse(ordered(3) + extra)
    assert list(analysis.block.mean_ranks.index) == ["X", "Y", "Z"]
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
