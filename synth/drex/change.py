"""Whether a sequence changes, and where: a test whose false alarms do not grow with the length.

D-REX's change probability cannot tell. It follows the hazard, and so nears 1 in any long sequence. This test
reads the values themselves, as ranks, so that their unit, their distribution and their outliers do not
matter. Evidence and prices are in units of twice a log likelihood ratio. docs/drex.md has the error rates.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from synth.arrays import Floats

#: By their length, the nominal share of stationary sequences in which a change of level is found. Short ones
#: need all of it to show a shift. Longer ones keep some back, since dependent values raise more alarms.
_LENGTHS, _LEVEL_ALARMS = (20, 30, 50, 100), (0.035, 0.016, 0.004, 0.003)
_SPREAD_ALARMS = 0.002

#: The fewest values between two changes, or between a change and an end.
SHORTEST = 3

#: Once a change is found, an earlier one needs this much more evidence, lest chance displace it.
_PRICE_OF_EARLIER = 4.0
#: Dependence on earlier values can mimic a change. Each lag that it needs costs this much.
_PRICE_OF_LAG = 4.0
_MOST_LAGS, _VALUES_PER_LAG = 12, 20
_MOST_CUTS = 8

Cuts = list[int]


def find_change(table: Floats) -> int | None:
    """The first row after the earliest change in any column's level or spread, or None. NaN is skipped."""
    change, needed = None, 0.0
    while True:
        evidence, row = max(_findings(table[:change]), default=(0.0, 0))
        if evidence <= needed:
            return change
        change, needed = row, _PRICE_OF_EARLIER


def without_rounding_errors(table: Floats, noise: Floats) -> Floats:
    """``table`` in steps of a tenth of each column's observation noise, where it has any.

    Ranks would otherwise make a pattern of the last digits of even timing.
    """
    step = np.where(noise > 0, noise / 10, 1)
    return np.where(noise > 0, np.round(table / step) * step, table)


def _findings(table: Floats) -> Iterator[tuple[float, int]]:
    """For each way in which a column may have changed, the evidence less its price, and the first new row."""
    varying = [column for column in table.T if np.any(np.diff(column[~np.isnan(column)]))]
    for column in varying:
        rows = np.flatnonzero(~np.isnan(column))
        levels = _normal_scores(column[rows])
        spreads = _normal_scores(np.abs(levels))
        level_alarms = float(np.interp(len(rows), _LENGTHS, _LEVEL_ALARMS))
        for scores, alarms in ((levels, level_alarms), (spreads, _SPREAD_ALARMS)):
            for evidence, cuts in _weighed(scores, alarms / len(varying)):
                yield evidence, int(rows[cuts[0]])


def _normal_quantiles(count: int) -> Floats:
    """Evenly spaced quantiles of a standard normal distribution, by Tukey's lambda approximation."""
    powers = ((np.arange(count) + 0.5) / count) ** 0.14
    quantiles = powers - powers[::-1]
    return quantiles / quantiles.std()


def _normal_scores(values: Floats) -> Floats:
    """Each value's rank as a normal quantile. Equal values share their mean, so the variance is at most 1."""
    _, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(_normal_quantiles(len(values)), counts.cumsum() - counts)
    return (sums / counts)[ranks]


def _weighed(scores: Floats, alarms: float) -> Iterator[tuple[float, Cuts]]:
    """The sets of cuts that would be significant in independent values, with their evidence less their price.

    The evidence is the lesser of two: against independent values, and against an autoregression.
    """
    count = len(scores)
    if count < 2 * SHORTEST or not np.ptp(scores):
        return
    # The best of all single cuts gains about 2 log log n by chance, and each further cut 2 log n.
    first_price, further_price = 2 * math.log(math.log(count) / alarms), 2 * math.log(count) + 2
    uncut, best_margin = None, 0.0
    for cuts in _proposals(np.append(0, scores.cumsum())):
        lengths = np.diff([0, *cuts, count])
        means = np.add.reduceat(scores, [0, *cuts]) / lengths
        price = first_price + further_price * (len(cuts) - 1)
        evidence = _evidence_if_independent(scores, means, lengths)
        if evidence - price > best_margin:
            best_margin = evidence - price
            uncut = _misfit(scores) if uncut is None else uncut
            yield min(evidence, uncut - _misfit(scores - means.repeat(lengths))) - price, cuts


def _proposals(sums: Floats) -> Iterator[Cuts]:
    """Where the scores with these running sums may change: at ever more cuts, or around one excursion."""
    count = len(sums) - 1
    cuts: Cuts = []
    splits = {(0, count): _best_cut(sums, 0, count)}
    while len(cuts) < _MOST_CUTS:
        start, stop = max(splits, key=splits.__getitem__)
        gain, cut = splits.pop((start, stop))
        if not gain:
            break
        splits |= {part: _best_cut(sums, *part) for part in pairwise([start, cut, stop])}
        cuts = sorted([*cuts, cut])
        # The first cut is the one reported, and its place is clearer once the second is known.
        yield [_best_cut(sums, 0, cuts[1])[1], *cuts[1:]] if cuts[1:] else cuts
    if count >= 4 * SHORTEST:
        yield _excursion(sums)


def _best_cut(sums: Floats, start: int, stop: int) -> tuple[float, int]:
    """The most squared error that one cut of this stretch saves, and that cut."""
    count = stop - start
    if count < 2 * SHORTEST:
        return 0.0, start
    before = np.arange(SHORTEST, count - SHORTEST + 1.0)
    expected = sums[start] + before * ((sums[stop] - sums[start]) / count)
    gains = (sums[start + SHORTEST : stop - SHORTEST + 1] - expected) ** 2 / (before * (count - before))
    best = int(gains.argmax())
    return float(gains[best] * count), start + SHORTEST + best


def _excursion(sums: Floats) -> Cuts:
    """The ends of the inner stretch that differs most from the rest. One cut at a time would miss it."""
    count, inner = len(sums) - 1, sums[SHORTEST:-SHORTEST]
    stretches = []
    for width in SHORTEST * 2 ** np.arange(int(math.log2(count / 2 / SHORTEST)) + 1):
        totals = np.abs(inner[width:] - inner[:-width])
        stretches.append((totals.max() ** 2 / (width * (count - width)), SHORTEST + totals.argmax() + width))
    stop = int(max(stretches)[1])
    start = _best_cut(sums, 0, stop)[1]
    stop = _best_cut(sums, start, count)[1]
    return [_best_cut(sums, 0, stop)[1], stop]


def _evidence_if_independent(scores: Floats, means: Floats, lengths: Floats) -> float:
    """The evidence that stretches of these lengths have their own means."""
    low, high, count = scores.min(), scores.max(), len(scores)
    if np.all((scores == low) | (scores == high)):
        # Events are binomial. As normal scores, rare ones would count for too little.
        overall, each = _entropy(-low / (high - low)), _entropy((means - low) / (high - low))
        return float(2 * (count * overall - lengths @ each))
    explained = lengths @ means**2 / count
    return -(count - len(means)) * math.log1p(-explained)


def _entropy(shares: Floats) -> Floats:
    """In nats, of events that fill these shares of the steps."""
    shares = np.clip(shares, 1e-12, 1 - 1e-12)
    return -shares * np.log(shares) - (1 - shares) * np.log1p(-shares)


def _misfit(residuals: Floats) -> float:
    """-2 log likelihood, plus the price of the lags, of the best autoregression by Burg's method."""
    count = len(residuals)
    forward = backward = residuals
    opening = log_determinant = 0.0  # What the first values add, which have too few before them.
    misfits = []
    for lags in range(min(count // _VALUES_PER_LAG + 1, _MOST_LAGS) + 1):
        variance = (opening + _dot(forward, forward)) / count
        misfits.append(count * math.log(max(variance, 1e-12)) + log_determinant + _PRICE_OF_LAG * lags)
        first, forward, backward = forward[0], forward[1:], backward[:-1]
        reflection = 2 * _dot(forward, backward) / (_dot(forward, forward) + _dot(backward, backward) + 1e-9)
        unexplained = max(1 - reflection**2, 1e-12)
        opening = (opening + first**2) * unexplained
        log_determinant -= (lags + 1) * math.log(unexplained)
        forward, backward = forward - reflection * backward, backward - reflection * forward
    return min(misfits)


def _dot(a: Floats, b: Floats) -> float:
    """Without the matrix library, whose threads are slower here and round differently."""
    return float(np.einsum("i,i", a, b))
