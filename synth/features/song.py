"""Features that we add for musicality.

They are defined for notation too, where each note holds its pitch exactly and a rest has none.
"""

from collections.abc import Sequence

import numpy as np

from synth.arrays import Bools, Floats
from synth.features.phrases import Phrase
from synth.melody import Melody
from synth.moments import mean
from synth.transcription.bayes import log_prior
from synth.transcription.tracks import STEP

#: Lags in frames. One cycle of a singer's vibrato takes about 180 ms.
HOLD_LAG, HALF_CYCLE, FALL_LAGS = 8, 9, (15, 20, 30, 40, 50)
#: Two frames this many semitones apart count as 1 / e alike.
TOLERANCE = 0.5
#: A move of this many semitones in half a cycle is a clear swing.
SWING = 0.3

_LONGEST_FRAMES = 1000


def _is_step(sizes: Floats) -> Bools:
    return (sizes >= 0.5) & (sizes < 2.5)


def line_features(melody: Melody) -> dict[str, float]:
    """How the notes follow one another. The tuning of the whole makes no difference."""
    pitches, count = melody.pitches, len(melody)
    if count < 2:
        return {}
    sizes = np.abs(pitches[1:] - pitches[:-1])
    tuning = np.angle(np.exp(2j * np.pi * pitches) @ melody.durations) / (2 * np.pi)
    by_chance = _is_step(np.abs(pitches - pitches[:, None])).sum() / (count * (count - 1))
    return {
        "melodic_likelihood": log_prior(pitches - tuning) / count,
        "note_length": mean(np.log2(melody.durations)),
        "small_intervals": mean((sizes >= 0.5) & (sizes < 4.5)),
        "step_excess": mean(_is_step(sizes)) - by_chance,
        "interval_change": mean(np.log1p(np.abs(sizes[1:] - sizes[:-1]))),
    }


def _notated_contour(melody: Melody) -> Floats:
    edges = np.column_stack([melody.onsets, melody.offsets]).ravel()
    edges = np.minimum.accumulate(edges[::-1])[::-1]
    frames = np.minimum(np.diff(np.rint((edges - edges[0]) / STEP)), _LONGEST_FRAMES).astype(int)
    levels = np.full(len(frames), np.nan)
    levels[::2] = melody.pitches
    return levels.repeat(frames)


def _changes(contour: Floats, lags: Sequence[int]) -> Floats:
    changes = np.concatenate([contour[lag:] - contour[:-lag] for lag in lags])
    return changes[np.isfinite(changes)]


def _likeness(changes: Floats) -> float:
    return mean(np.exp(-((changes / TOLERANCE) ** 2)))


def _smoothed_range(frames: Floats) -> float:
    """The range of the running mean over one cycle of vibrato, or over half of the frames if that is less."""
    size = min(2 * HALF_CYCLE, (len(frames) + 1) // 2)
    return float(np.ptp(np.convolve(frames, np.full(size, 1 / size), "valid")))


def contour_features(phrase: Phrase, notes: Sequence[Floats] | None) -> dict[str, float]:
    """How the pitch moves through the phrase. ``notes`` holds each note's frames."""
    if phrase.tracks is None or notes is None:
        contour, movement, held = _notated_contour(phrase.melody), 0.0, 1.0
        span = float(np.ptp(phrase.melody.pitches))
    else:
        contour = phrase.tracks.between(*phrase.extent).pitches
        span = _smoothed_range(np.concatenate(notes))
        steps = np.sort(np.abs(np.concatenate([note[1:] - note[:-1] for note in notes])))
        movement = mean(steps[(len(steps) - 1) // 2 : len(steps) // 2 + 1])
        held = _likeness(np.concatenate([note[HOLD_LAG:] - note[:-HOLD_LAG] for note in notes]))
    swings = contour[HALF_CYCLE:] - contour[:-HALF_CYCLE]
    swings = np.where(np.abs(swings) < 3, np.tanh(swings / SWING), np.nan)
    turns = -swings[HALF_CYCLE:] * swings[:-HALF_CYCLE]
    turns = turns[np.isfinite(turns)]
    return {
        "stability_semitones": movement,
        "smoothed_range": span,
        "pitch_held": held,
        "pitch_return": _likeness(_changes(contour, [2 * HALF_CYCLE])),
        "vibrato": mean(turns) if len(turns) else 0.0,
        "declination": -mean(np.tanh(_changes(contour, FALL_LAGS) / TOLERANCE)),
        "legato": mean(np.isfinite(contour)),
    }
