"""The difference between two samples, as section 2.4 reports it."""

import math
from dataclasses import dataclass

from scipy import stats

from synth.arrays import Floats
from synth.estimates import mean, run_test, welch_test


@dataclass(frozen=True)
class Difference:
    """Two samples' means and sizes, and the test between them."""

    means: tuple[float, float]
    counts: tuple[int, int]
    test: str
    statistic: float
    p: float


def difference(first: Floats, second: Floats, test: str, alternative: str) -> Difference:
    """Compare two samples by the ``test`` "Welch" or "Mann-Whitney"."""
    if test == "Welch":
        result = welch_test(first, second, alternative)
    else:
        result = run_test(stats.mannwhitneyu, first, second, alternative=alternative)
    statistic, p = (math.nan, math.nan) if result is None else map(float, result[:2])
    name = f"{'two' if alternative == 'two-sided' else 'one'}-tailed {test}"
    return Difference((mean(first), mean(second)), (len(first), len(second)), name, statistic, p)
