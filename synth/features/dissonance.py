"""Sensory dissonance between the notes of a phrase (section 3.4 of the thesis)."""

import math

import numpy as np

from synth.arrays import Floats
from synth.melody import Melody
from synth.moments import mean, spread
from synth.pitches import midi_to_hz

#: Each note has this many harmonics of amplitude 1, which reduces equation 3.7 to Z / 2.
HARMONICS = 6

_PARTIALS = np.arange(1.0, HARMONICS + 1)


def roughness(first_hz: Floats, second_hz: Floats) -> Floats:
    """Vassilakis's roughness of two sine tones of amplitude 1 (equation 3.7)."""
    distance = 0.24 * np.abs(first_hz - second_hz) / (0.0207 * np.minimum(first_hz, second_hz) + 18.96)
    return (np.exp(-3.5 * distance) - np.exp(-5.75 * distance)) / 2


def dissonance_matrix(pitches: Floats) -> Floats:
    """Matrix I: the roughness of each two notes sounded together, summed over all pairs of partials."""
    partials = (midi_to_hz(pitches[:, None]) * _PARTIALS).ravel()
    count = len(pitches)
    pairs = roughness(partials[:, None], partials).reshape(count, HARMONICS, count, HARMONICS)
    between = pairs.sum(axis=(1, 3))
    within = between.diagonal() / 2
    matrix = between + within[:, None] + within
    np.fill_diagonal(matrix, 0)
    return matrix


def dissonance_features(melody: Melody) -> dict[str, float]:
    """Statistics of the matrices I and II. A single note has none.

    Matrix II repeats each row and column of I in proportion to the note's length, so its statistics are those
    of I with weights. A note that spans the middle of the phrase counts towards both halves.
    """
    if len(melody) < 2:
        return {}
    matrix = dissonance_matrix(melody.pitches)
    weights = melody.durations / melody.durations.sum()
    early = 2 * np.maximum(np.minimum(0.5 - weights.cumsum() + weights, weights), 0)
    late = 2 * weights - early
    overall = weights @ matrix @ weights
    values = {
        "max_dissonance": matrix.max(),
        "mean_dissonance": overall,
        "sd_dissonance": math.sqrt(weights @ (matrix - overall) ** 2 @ weights),
        "last_mean_diss": mean(matrix[-1]),
        "last_max_diss": matrix[-1].max(),
        "mean_diss_1": early @ matrix @ early,
        "mean_diss_2": early @ matrix @ late,
        "mean_diss_3": late @ matrix @ late,
    }
    for order in range(1, min(4, len(matrix))):
        cells = matrix.diagonal(order)
        values[f"mean_d_order_{order}"] = mean(cells)
        values[f"sd_d_order_{order}"] = spread(cells)
    return values
