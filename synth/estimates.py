"""SciPy's tests, as estimates with 95% intervals. What too few data leave undefined is NaN."""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from synth.arrays import Floats
from synth.moments import mean

ALPHA = 0.05


class Estimate(NamedTuple):
    """A value, its standard error and 95% interval, and its two-sided t-test."""

    estimate: float
    se: float
    low: float
    high: float
    t: float
    df: float
    p: float


def margin(se: ArrayLike, df: ArrayLike) -> Floats:
    """Half the width of a 95% interval."""
    return special.stdtrit(df, 1 - ALPHA / 2) * se


def estimate(value: float, se: float = math.nan, df: float = math.nan, *, null: float = 0.0) -> Estimate:
    """``value`` tested against ``null``; without a positive standard error, the value alone."""
    if not se > 1e-12:
        return Estimate(float(value), *6 * [math.nan])
    t, half = (value - null) / se, float(margin(se, df))
    return Estimate(
        *map(float, (value, se, value - half, value + half, t, df, 2 * special.stdtr(df, -abs(t))))
    )


def _standard_error(values: Floats) -> float:
    return math.sqrt(values.var(ddof=1) / len(values)) if len(values) > 1 else math.nan


def run_test(test: Callable[..., Any], *samples: Floats, **options: Any) -> Any:
    """A SciPy test's result, or None if a sample is too small. Constant samples give NaN quietly."""
    if min(map(len, samples)) < 2:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return test(*samples, **options)


def one_sample(values: ArrayLike, null: float = 0.0) -> Estimate:
    """Student's t-test of a mean against ``null``."""
    values = np.asarray(values, dtype=np.float64)
    return estimate(mean(values), _standard_error(values), len(values) - 1, null=null)


def welch_test(first: Floats, second: Floats, alternative: str = "two-sided") -> Any:
    """SciPy's result for Welch's unpaired t-test, or None if a sample is too small."""
    return run_test(stats.ttest_ind, first, second, equal_var=False, alternative=alternative)


def welch(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The first mean minus the second, with Welch's test."""
    first, second = np.asarray(first, dtype=np.float64), np.asarray(second, dtype=np.float64)
    test = welch_test(first, second)
    se = math.hypot(_standard_error(first), _standard_error(second))
    return estimate(mean(first) - mean(second), se, math.nan if test is None else test.df)


def correlation(x: Floats, y: Floats) -> tuple[float, float]:
    """Pearson's r and its two-sided p over the entries where both are known."""
    known = np.isfinite(x) & np.isfinite(y)
    result = run_test(stats.pearsonr, x[known], y[known])
    return (math.nan, math.nan) if result is None else (float(result.statistic), float(result.pvalue))


def line(x: ArrayLike, y: ArrayLike) -> tuple[Estimate, float]:
    """The slope of the least-squares line, whose test is that of Pearson's r, and r itself."""
    x, y = np.asarray(x, dtype=np.float64), np.asarray(y, dtype=np.float64)
    if len(x) < 3 or not (x.std() > 1e-9 and y.std() > 1e-9):
        return estimate(math.nan), math.nan
    fit = stats.linregress(x, y)
    return estimate(fit.slope, fit.stderr, len(x) - 2), float(fit.rvalue)


def holm(p: ArrayLike) -> Floats:
    """Holm's correction for a family of tests. Tests that could not be made do not count."""
    p = np.asarray(p, dtype=np.float64)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected
