"""How evenly a phrase's notes and accents come (section 3.3 of the thesis)."""

import math

import numpy as np

from synth.arrays import Floats
from synth.melody import Melody
from synth.moments import mean, spread

#: Peaks of the onset envelope count from this share of its range.
PEAK_THRESHOLD = 0.5


def timing_features(melody: Melody) -> dict[str, float]:
    """Equations 3.5 and 3.6. They compare the times between onsets, so they need three notes."""
    if len(melody) < 3:
        return {}
    gaps = melody.onsets[1:] - melody.onsets[:-1]
    logs = np.log(gaps)
    return {
        "onset_variability": np.abs(logs[:, None] - logs).sum() / len(gaps),
        "npvi": 200 * mean(np.abs(gaps[1:] - gaps[:-1]) / (gaps[1:] + gaps[:-1])),
    }


def onset_strength(envelope: Floats) -> float:
    """The standard deviation of the envelope's high peaks, once it is scaled to run from 0 to 1."""
    if len(envelope) < 3 or not (height := np.ptp(envelope)):
        return math.nan
    scaled = np.concatenate([[0], (envelope - envelope.min()) / height, [0]])
    inner = scaled[1:-1]
    return spread(inner[(inner > scaled[:-2]) & (inner >= scaled[2:]) & (inner > PEAK_THRESHOLD)])
