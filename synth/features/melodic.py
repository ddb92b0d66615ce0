"""Intervals, endings and fit to a key (section 3.2 of the thesis)."""

from collections.abc import Sequence

import numpy as np

from synth.arrays import Floats
from synth.melody import Melody
from synth.melody.key import KEY_PROFILES
from synth.moments import mean
from synth.transcription.bayes import bayesian_melody
from synth.transcription.loss import octave_distance

_NAMED_INTERVALS = {"i_p5": 7, "i_maj3": 4, "i_min3": 3}
_DEGREES = np.arange(13.0)
_CLOSED_PROFILES = np.hstack([KEY_PROFILES, KEY_PROFILES[:, :1]])


def key_fit(melody: Melody) -> float:
    """Algorithm 3.1: the best weighted mean of a key profile, with each note tried as the tonic."""
    degrees = (melody.pitches - melody.pitches[:, None]) % 12
    best = max(
        (np.interp(degrees, _DEGREES, profile) @ melody.durations).max() for profile in _CLOSED_PROFILES
    )
    return best / melody.durations.sum()


def bayesian_distance(melody: Melody, contours: Sequence[Floats] | None) -> float:
    """The distance to the Bayesian melody in octaves (equation 2.3), times each note's seconds, summed."""
    likeliest = bayesian_melody(melody, contours).melody
    return float(octave_distance(likeliest.pitches, melody.pitches) @ melody.durations)


def melodic_features(melody: Melody, length: float) -> dict[str, float]:
    """The melodic features but ``bayesian_distance``, for a phrase that lasts ``length`` seconds."""
    pitches = melody.pitches
    jumps = pitches[1:] - pitches[:-1]
    sizes = np.abs(jumps)
    intervals = np.abs(pitches - pitches[:, None]) % 12
    lowest = pitches.min()
    values = {
        "num_jumps": len(jumps),
        "mean_jump": mean(sizes),
        "range": pitches.max() - lowest,
        "last_note_length": min(melody.durations[-1] / length, 1),
        "last_note_lowest": pitches[-1] == lowest,
        "key_fit": key_fit(melody),
        "scalar_interval": 1 - 2 * mean(np.abs(sizes - np.rint(sizes))),
    } | {name: 1 - 2 * min(np.abs(intervals - size).min(), 0.5) for name, size in _NAMED_INTERVALS.items()}
    return values | {"max_jump": sizes.max(), "last_jump": jumps[-1]} if len(jumps) else values
