"""SciPy's tests, giving NaN where the data are too few."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from synth.arrays import Floats


@dataclass(frozen=True)
class Difference:
    """Two samples' means and sizes, and the test between them."""

    means: tuple[float, float]
    counts: tuple[int, int]
    test: str
    statistic: float
    p: float


def mean(values: Floats) -> float:
    """The mean, or NaN of nothing."""
    return float(values.mean()) if len(values) else math.nan


def tested(test: Callable[..., Any], *samples: Floats, **options: Any) -> Any:
    """A SciPy test's result, or None if a sample is too small. Constant samples give NaN quietly."""
    if min(map(len, samples)) < 2:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return test(*samples, **options)


def difference(first: Floats, second: Floats, test: str, alternative: str) -> Difference:
    """Compare two samples by the ``test`` "Welch" or "Mann-Whitney"."""
    if test == "Welch":
        result = tested(stats.ttest_ind, first, second, equal_var=False, alternative=alternative)
    else:
        result = tested(stats.mannwhitneyu, first, second, alternative=alternative)
    statistic, p = (math.nan, math.nan) if result is None else map(float, result[:2])
    name = f"{'two' if alternative == 'two-sided' else 'one'}-tailed {test}"
    return Difference((mean(first), mean(second)), (len(first), len(second)), name, statistic, p)


def correlation(x: Floats, y: Floats) -> tuple[float, float]:
    """Pearson's r and its two-tailed p over the entries where both are known."""
    known = np.isfinite(x) & np.isfinite(y)
    result = tested(stats.pearsonr, x[known], y[known])
    return (math.nan, math.nan) if result is None else (float(result.statistic), float(result.pvalue))
