"""The thesis's section 4.3: does each feature differ between the classes, and does it follow the ratings?"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from synth.arrays import Bools, Floats

MIN_A_CLASS = 3


@dataclass(frozen=True)
class FeatureTest:
    """One feature's tests, on the ``count`` clips where it is defined. P values are two-sided.

    ``shapiro_p`` is the smaller of the two classes' Shapiro-Wilk values. ``t`` is Student's, positive class
    minus negative. ``r`` is Pearson's correlation with the rating. The ``q`` values are adjusted for testing
    every feature (Benjamini and Hochberg). All are NaN for a constant feature, and the comparisons of classes
    also where a class has under three values.
    """

    feature: str
    count: int
    positive_mean: float = math.nan
    negative_mean: float = math.nan
    shapiro_p: float = math.nan
    t: float = math.nan
    t_p: float = math.nan
    mann_whitney_u: float = math.nan
    mann_whitney_p: float = math.nan
    mann_whitney_q: float = math.nan
    ks: float = math.nan
    ks_p: float = math.nan
    r: float = math.nan
    r_p: float = math.nan
    r_q: float = math.nan


def _test(name: str, values: Floats, labels: Bools, ratings: Floats) -> FeatureTest:
    from scipy import stats

    from synth.estimates import correlation

    found: dict[str, float] = {}
    if len(values) >= MIN_A_CLASS and np.ptp(values):
        found["r"], found["r_p"] = correlation(values, ratings)
        high, low = values[labels], values[~labels]
        if min(len(high), len(low)) >= MIN_A_CLASS:
            found["positive_mean"], found["negative_mean"] = high.mean(), low.mean()
            if np.ptp(high) and np.ptp(low):
                found["shapiro_p"] = min(stats.shapiro(high).pvalue, stats.shapiro(low).pvalue)
            found["t"], found["t_p"] = stats.ttest_ind(high, low)
            found["mann_whitney_u"], found["mann_whitney_p"] = stats.mannwhitneyu(high, low)
            found["ks"], found["ks_p"] = stats.ks_2samp(high, low)
    return FeatureTest(name, len(values), **{key: float(value) for key, value in found.items()})


def _adjusted(p_values: Sequence[float]) -> list[float]:
    from scipy.stats import false_discovery_control

    values = np.array(p_values)
    known = np.isfinite(values)
    values[known] = false_discovery_control(values[known])
    return values.tolist()


def feature_tests(x: Floats, features: Sequence[str], labels: Bools, ratings: Floats) -> list[FeatureTest]:
    """Test each column of ``x`` (clips x ``features``, NaN where undefined). Clips count as independent."""
    labels, ratings = np.asarray(labels, dtype=bool), np.asarray(ratings, dtype=float)
    with warnings.catch_warnings():
        # SciPy warns of ties, constant classes and large samples, which are usual in these features.
        warnings.simplefilter("ignore")
        tests = [
            _test(name, column[known], labels[known], ratings[known])
            for name, column, known in zip(features, x.T, np.isfinite(x.T), strict=True)
        ]
    ranks, lines = _adjusted([test.mann_whitney_p for test in tests]), _adjusted([test.r_p for test in tests])
    return [replace(test, mann_whitney_q=u, r_q=r) for test, u, r in zip(tests, ranks, lines, strict=True)]
