"""Tests of significance across data sets, as in Demšar 2006."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from svmbench.report.cohorts import Block

ALPHA = 0.05


class Ranking(NamedTuple):
    """Friedman's test corrected for ties, Iman and Davenport's less conservative form, and Nemenyi's."""

    friedman_chi2: float
    friedman_df: int
    friedman_p: float
    iman_davenport_f: float
    iman_davenport_df: int  # of the denominator; the numerator has Friedman's
    iman_davenport_p: float
    critical_difference: float
    nemenyi_p: pd.DataFrame  # by the methods' headings


def rank_error(block: Block) -> float:
    """The standard error of the difference between two mean ranks."""
    sets, methods = block.scores.shape
    return math.sqrt(methods * (methods + 1) / (6 * sets))


def rank(block: Block) -> Ranking | None:
    """None where Friedman's test does not apply."""
    sets, methods = block.scores.shape
    if sets < 2 or methods < 3:
        return None
    from scikit_posthocs import posthoc_nemenyi_friedman  # slow to import, and many runs do without

    df = methods - 1
    all_tied = (block.scores.nunique(axis="columns") == 1).all()
    chi2, p = (0.0, 1.0) if all_tied else stats.friedmanchisquare(*block.scores.to_numpy().T)
    disagreement = round(sets * df - chi2, 9)  # zero if every set ranks the methods alike
    f = (sets - 1) * chi2 / disagreement if disagreement else math.inf
    f_df = df * (sets - 1)
    q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / math.sqrt(2)
    nemenyi_p = posthoc_nemenyi_friedman(block.merits)
    return Ranking(chi2, df, p, f, f_df, stats.f.sf(f, df, f_df), q * rank_error(block), nemenyi_p)


def wilcoxon(leads: np.ndarray) -> float:
    leads = leads[leads != 0]
    if len(leads) < 2:
        return 1.0
    if len(leads) > 13:  # where SciPy stops trying every pattern of signs for tied leads
        return stats.wilcoxon(leads).pvalue
    # SciPy's own exact test for few and tied leads, but without ranking again for each pattern of signs.
    signed_ranks = np.sign(leads) * stats.rankdata(abs(leads))
    return stats.permutation_test([signed_ranks], np.sum, permutation_type="samples").pvalue


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)].tolist()
