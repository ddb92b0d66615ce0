"""The physical distances of Reichel et al. (2009): Table 1, and the features of section 4.1.

Every function takes two stacks of contours on ``cubic.GRID``, pairs x points, in semitones, and is symmetric
in them. Over a contour, sums are taken as means, so Euclidean distance is the RMS difference in semitones.
"""

import numpy as np

from synth.arrays import Floats
from synth.intonation.cubic import ONSET_POINTS, curve, stylise

MINKOWSKI_P = 3

#: A contour or coefficient vector that varies by less than this, in semitones RMS, has no direction.
FLAT = 1e-6

_METRICS = ("euclidean", "cityblock", "minkowski", "chebyshev", "cosine", "correlation")
TABLE_1 = tuple(f"{kind}_{metric}" for kind in ("contour", "coefficient") for metric in _METRICS)

#: Twenty of the 21 features. The last, the listener's previous answer, is no property of the contours.
PAPER_FEATURES = (
    "coefficient_correlation",
    *(f"coefficient_{power}" for power in range(4)),
    *(
        f"{part}_{name}"
        for part in ("onset", "nucleus")
        for name in ("euclidean", "chebyshev", "correlation")
    ),
    "slope_sign",
    *(f"area_{segment}" for segment in range(1, 8)),
    "maxima",
)


def _rms(values: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", values, values) / values.shape[1])


def _cosine(a: Floats, b: Floats) -> Floats:
    """1 - cosine. Where that is undefined it is 0 between two zero vectors, and 1 if only one is zero."""
    size_a, size_b = _rms(a), _rms(b)
    flat_a, flat_b = size_a < FLAT, size_b < FLAT
    cosine = np.einsum("ij,ij->i", a, b) / a.shape[1] / np.maximum(size_a * size_b, FLAT**2)
    return np.where(flat_a | flat_b, flat_a != flat_b, np.round(1 - cosine, 12).clip(0, 2))


def _correlation(a: Floats, b: Floats) -> Floats:
    return _cosine(a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True))


def _six(a: Floats, b: Floats, count: int) -> list[Floats]:
    gap = np.abs(a - b)
    # Products of p factors, since NumPy's powers take many times as long.
    sums = {p: np.einsum(",".join(p * ["ij"]) + "->i", *p * [gap]) for p in (2, 1, MINKOWSKI_P)}
    norms = [(total / count) ** (1 / p) for p, total in sums.items()]
    return [*norms, gap.max(axis=1), _cosine(a, b), _correlation(a, b)]


def table_distances(a: Floats, b: Floats) -> Floats:
    """The six distances between the contours and between their cubics' coefficients: pairs x ``TABLE_1``."""
    return np.column_stack([*_six(a, b, a.shape[1]), *_six(stylise(a), stylise(b), 1)])


def _maxima(cubics: Floats) -> Floats:
    """The number of local maxima of each cubic. An end counts if the curve falls away from it."""
    slope = np.diff(curve(cubics * [0, 1, 1, 1]), axis=1)
    inside = ((slope[:, :-1] > 0) & (slope[:, 1:] <= 0)).sum(axis=1)
    return inside + (slope[:, 0] < 0) + (slope[:, -1] > 0)


def paper_features(a: Floats, b: Floats) -> Floats:
    """The features of section 4.1: pairs x ``PAPER_FEATURES``."""
    cubic_a, cubic_b, gap = stylise(a), stylise(b), np.abs(a - b)
    columns = [_correlation(cubic_a, cubic_b), np.abs(cubic_a - cubic_b)]
    for part in (np.s_[:, :ONSET_POINTS], np.s_[:, ONSET_POINTS:]):
        columns += [_rms(gap[part]), gap[part].max(axis=1), _correlation(a[part], b[part])]
    columns += [
        np.sign(cubic_a[:, 1]) != np.sign(cubic_b[:, 1]),
        gap.reshape(len(gap), 7, gap.shape[1] // 7).mean(axis=2),
        np.abs(_maxima(cubic_a) - _maxima(cubic_b)),
    ]
    return np.column_stack(columns)
