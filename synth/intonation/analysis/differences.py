"""Differences between samples: two, as in section 2.4, or the errors of listeners and models (4.4.2)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from scipy import stats

from synth.arrays import Floats
from synth.estimates import run_test, welch_test
from synth.moments import mean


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


@dataclass(frozen=True)
class HumanComparison:
    """Section 4.4.2: each performer's mean error, a one-way ANOVA, and Tukey-Kramer's p for each two."""

    mean_error: dict[str, float]
    f: float
    p: float
    post_hoc: dict[str, float]


def compare_with_humans(repeated: Floats, errors: Mapping[str, Floats]) -> HumanComparison:
    """Compare listeners' standard deviations in repeated pairs with models' held-out absolute errors."""
    samples = {"human": repeated, **errors}
    names = list(samples)
    anova, tukey = (run_test(test, *samples.values()) for test in (stats.f_oneway, stats.tukey_hsd))
    means = {name: mean(sample) for name, sample in samples.items()}
    if anova is None:
        return HumanComparison(means, math.nan, math.nan, {})
    p = tukey.pvalue
    post_hoc = {f"{names[i]} vs {names[j]}": float(p[i, j]) for i, j in combinations(range(len(names)), 2)}
    return HumanComparison(means, float(anova.statistic), float(anova.pvalue), post_hoc)
