"""How a phrase is voiced, measured so that length and rooms matter little.

Each feature is a rate or a mean. Frames and notes count by their amplitude, since the loud ones are those
that survive noise and reverberation.
"""

import math
from dataclasses import replace

import numpy as np

from synth.arrays import Floats
from synth.features.melodic import key_fit
from synth.features.phrases import TYPICAL, Phrase
from synth.features.song import HALF_CYCLE, SWING, TOLERANCE
from synth.moments import mean
from synth.transcription.notes import note_frames
from synth.transcription.tracks import STEP, Tracks

#: A voiced frame counts fully at the first, in dB from the phrase's level, and not at all at the second.
LOUD_DB, FAINT_DB = 0.0, -12.0
#: A note counts fully if it has as much amplitude as this many seconds at the phrase's level.
FULL_NOTE = 0.15
#: Lags in frames: for movement within a syllable, across one, and from one to the next.
GLIDE_LAG, SHORT_LAG, LONG_LAG = 2, 10, 25
#: Larger movements, in semitones a frame and in semitones, count as these. They may be the tracker's errors.
FASTEST_GLIDE, FARTHEST = 0.5, 5.0
#: In read speech, the spread of pitch grows as this power of a phrase's length.
SPREAD_GROWTH = 0.3
#: Vibrato is averaged out under a taper of this many frames.
_TAPER = np.hanning(27)[1:-1]


def _weighted(values: Floats, weights: Floats) -> float:
    """The weighted mean. A value may be NaN where its weight is 0."""
    counted = weights > 0
    return float(values[counted] @ weights[counted] / weights.sum()) if counted.any() else math.nan


def _changes(values: Floats, amplitudes: Floats, lag: int) -> tuple[Floats, Floats]:
    """The change over ``lag`` frames, and the amplitude of the fainter end."""
    return values[lag:] - values[:-lag], np.minimum(amplitudes[lag:], amplitudes[:-lag])


def _centres(pitches: Floats, amplitudes: Floats) -> Floats:
    """The running mean of the pitch."""
    within = slice(len(_TAPER) // 2, len(_TAPER) // 2 + len(pitches))
    sums = np.convolve(np.where(amplitudes > 0, pitches * amplitudes, 0), _TAPER)[within]
    return sums / np.maximum(np.convolve(amplitudes, _TAPER)[within], 1e-12)


def delivery_features(phrase: Phrase, tracks: Tracks) -> dict[str, float]:
    """The features of a phrase's ``tracks``."""
    voiced, pitches = tracks.voiced, tracks.pitches
    levels = tracks.intensity_db - 10 * math.log10(mean(10 ** (tracks.intensity_db[voiced] / 10)))
    amplitudes = voiced * 10 ** (levels / 20)
    starts, stops = note_frames(tracks.times, phrase.melody).T
    running = np.concatenate([[0], amplitudes.cumsum() * STEP])
    note_weights = running[stops] - running[starts]
    seconds = phrase.passage.slots[phrase.notes].sum()

    register = _weighted(pitches, amplitudes)
    distances = np.minimum(np.abs(pitches - register), FARTHEST)
    glides, glide_weights = _changes(pitches, amplitudes, GLIDE_LAG)
    glides = np.minimum(np.abs(glides) / GLIDE_LAG, FASTEST_GLIDE)
    drifts, drift_weights = _changes(pitches, amplitudes, LONG_LAG)
    centres = _centres(pitches, amplitudes)
    shifts, shift_weights = _changes(centres, amplitudes, SHORT_LAG)
    moves, move_weights = _changes(pitches, amplitudes, HALF_CYCLE)
    moves = np.tanh(moves / SWING)
    reversals = -moves[HALF_CYCLE:] * moves[:-HALF_CYCLE]
    swells, swell_weights = _changes(levels, amplitudes, SHORT_LAG)
    return {
        "voiced_share": voiced @ np.interp(levels, [FAINT_DB, LOUD_DB], [0, 1]) * STEP / seconds,
        "note_rate": np.minimum(note_weights / FULL_NOTE, 1).sum() / seconds,
        "loud_note_length": _weighted(np.log2(phrase.melody.durations), note_weights),
        "register": register,
        "glide": _weighted(glides, glide_weights),
        "glide_hz": _weighted(glides * tracks.f0_hz[GLIDE_LAG:], glide_weights) * math.log(2) / 12,
        "pitch_spread": _weighted(distances, amplitudes) * (TYPICAL / seconds) ** SPREAD_GROWTH,
        "fall": _weighted(-np.tanh(drifts), drift_weights),
        "swing": _weighted(reversals, np.minimum(move_weights[HALF_CYCLE:], move_weights[:-HALF_CYCLE])),
        "centre_held": _weighted(np.exp(-((2 * shifts / TOLERANCE) ** 2)), shift_weights),
        "loud_key_fit": key_fit(replace(phrase.melody, durations=note_weights)),
        "level_change": _weighted(np.abs(swells), swell_weights),
    }
