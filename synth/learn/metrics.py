"""How well scores from 0 to 1 predict true or false labels, as in the thesis's Table 6.2."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Bools, Floats
from synth.seeds import stream

DRAWS = 4000
_BLOCK = 100


@dataclass(frozen=True)
class Performance:
    """A score above 0.5 predicts the positive class. A figure that needs a missing class is NaN.

    ``interval`` is an approximate 95% interval of the balanced accuracy. ``chance_f1`` is the F1 of guessing
    positive as often as positives occur.
    """

    count: int
    positives: int
    balanced_accuracy: float
    interval: tuple[float, float]
    f1: float
    chance_f1: float
    auc: float


def auc(labels: Bools, scores: Floats) -> float:
    """The area under the ROC curve. scikit-learn's takes as long as all the fits of a subset."""
    negatives, positives = np.sort(scores[~labels]), scores[labels]
    beaten = (
        negatives.searchsorted(positives, "left").sum() + negatives.searchsorted(positives, "right").sum()
    )
    return float(beaten / (2 * len(negatives) * len(positives)))


def _accuracy_interval(labels: Bools, right: Bools, groups: ArrayLike, weight: float) -> tuple[float, float]:
    # A Bayesian bootstrap over groups. Half a hit and half a miss for each class (Jeffreys's prior) keep a
    # perfect result on a few clips from looking certain.
    random = stream(0, "bootstrap")
    codes = np.unique(np.asarray(groups), return_inverse=True)[1]
    counts = np.zeros((codes.max() + 1, 4))
    np.add.at(counts, (codes, 2 * labels + right), 1)
    draws = np.vstack(
        [random.gamma(weight, size=(_BLOCK, len(counts))) @ counts for _ in range(DRAWS // _BLOCK)]
    )
    draws += random.gamma(0.5, size=draws.shape)
    recalls = draws[:, 1::2] / (draws[:, ::2] + draws[:, 1::2])
    low, high = np.quantile(recalls.mean(axis=1), [0.025, 0.975])
    return float(low), float(high)


def performance(
    labels: ArrayLike, scores: ArrayLike, *, groups: ArrayLike | None = None, cross_validated: bool = False
) -> Performance:
    """Compare ``scores`` with ``labels``. An undefined score (a clip with no notes) counts as 0.

    The interval resamples ``groups``, such as speakers, or single examples if there are none. Scores that are
    ``cross_validated`` share their training data and so err together: each group then counts as half.

    >>> performance([True, True, False, False], [0.9, 0.4, 0.2, 0.1]).balanced_accuracy
    0.75
    """
    truth = np.asarray(labels, dtype=bool)
    values = np.nan_to_num(np.asarray(scores, dtype=float))
    predicted = values > 0.5
    right = predicted == truth
    count, positives = len(truth), int(truth.sum())
    either = positives + int(predicted.sum())
    f1 = 2 * int((predicted & truth).sum()) / either if either else math.nan
    chance_f1 = positives / count if count else math.nan
    if positives in (0, count):
        return Performance(count, positives, math.nan, (math.nan, math.nan), f1, chance_f1, math.nan)
    accuracy = float(right[truth].mean() + right[~truth].mean()) / 2
    units = np.arange(count) if groups is None else groups
    low, high = _accuracy_interval(truth, right, units, 0.5 if cross_validated else 1.0)
    interval = min(low, accuracy), max(high, accuracy)
    return Performance(count, positives, accuracy, interval, f1, chance_f1, auc(truth, values))
