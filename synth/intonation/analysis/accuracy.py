"""The one accuracy of a model of similarity to publish, with its interval."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.estimates import correlation, margin


@dataclass(frozen=True)
class Accuracy:
    """Pearson's ``r`` between held-out predictions and single answers to differing pairs.

    The 95% ``interval`` extends to new pairs and, if there were several, to new listeners.
    """

    r: float
    interval: tuple[float, float]

    def __str__(self) -> str:
        if math.isnan(self.r):
            return "r is undefined, as the predictions or the answers do not vary"
        low, high = self.interval
        return f"r = {self.r:z.2f} (95% CI {low:z.2f} to {high:z.2f})"


def _clustered_variance(shares: pd.Series, *clusters: np.ndarray) -> tuple[float, int]:
    """The variance of the sum of ``shares`` if only the clusters are independent, and its df."""
    totals = shares.groupby(list(clusters)).sum()
    return (len(totals) * totals.var(), len(totals) - 1) if len(totals) > 1 else (0.0, 1)


def held_out_accuracy(
    predicted: Floats, answered: Floats, *, listener: np.ndarray, group: np.ndarray
) -> Accuracy:
    """Answers of one ``listener``, or to one ``group`` of pairs, are not counted as independent.

    Each answer's influence on r is clustered in both ways at once, and the interval is on Fisher's z.
    """
    r = correlation(predicted, answered)[0]
    if not abs(r) < 1:
        return Accuracy(r, (r, r))
    x, y = ((values - values.mean()) / values.std() for values in (predicted, answered))
    influence_on_z = pd.Series((x * y - r * (x**2 + y**2) / 2) / (1 - r**2) / len(x))
    of_groups, group_df = _clustered_variance(influence_on_z, group)
    of_listeners, listener_df = _clustered_variance(influence_on_z, listener)
    counted_twice = _clustered_variance(influence_on_z, listener, group)[0]
    further = max(of_listeners - counted_twice, 0)
    variance = of_groups + further
    if not variance > 0:
        return Accuracy(r, (math.nan, math.nan))
    df = variance**2 / (of_groups**2 / group_df + further**2 / listener_df)  # Satterthwaite's.
    half = float(margin(math.sqrt(variance), df))
    return Accuracy(r, (math.tanh(math.atanh(r) - half), math.tanh(math.atanh(r) + half)))
