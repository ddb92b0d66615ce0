"""Means and deviations of a handful of numbers. NumPy's own spend most of their time on their options."""

import math

from synth.arrays import Bools, Floats


def mean(values: Floats | Bools) -> float:
    """The mean, or NaN of nothing."""
    return float(values.sum()) / values.size if values.size else math.nan


def spread(values: Floats) -> float:
    """The population standard deviation, or NaN of nothing."""
    return math.sqrt(mean((values - mean(values)) ** 2))
