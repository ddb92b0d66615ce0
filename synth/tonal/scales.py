"""The model's scales: pitch as steps from the last note, and time as the ratio of one interval to another.

Nothing absolute gets past this module, which is why transposition and tempo make no difference.
"""

import math

import numpy as np
from numpy.typing import NDArray

from synth.arrays import Floats, Ints

Singles = NDArray[np.float32]

#: The classes of leap. The two outermost stand for every leap of that size or more.
REACH = 31
LEAPS = np.arange(-REACH, REACH + 1)
#: Within an outermost class, each leap is this many times as likely as the one a semitone smaller.
TAIL = 0.85

_LONGER = np.array([4 / 3, 3 / 2, 2, 5 / 2, 3, 4, 5, 6, 7, 8, 12, 16, 32])
#: The classes of ratio between two times. Any other ratio counts as the nearest, on a log scale.
RATIOS = np.concatenate([1 / _LONGER[::-1], [1], _LONGER])
#: The class of a ratio that has nothing to be measured against.
UNKNOWN = len(RATIOS)
#: Two times are in the class of ratio 1 if their log2 differ by less than this.
SAME_TIME = float(np.log2(_LONGER[0]) / 2)

# Classes are looked up on a grid of log2 ratios, which is many times as fast as a search.
_GRID_STEPS, _GRID_END = 256, 6.0
_GRID = np.arange(-_GRID_END * _GRID_STEPS, _GRID_END * _GRID_STEPS + 1) / _GRID_STEPS
_CLASSES = np.append(np.abs(_GRID[:, None] - np.log2(RATIOS)).argmin(axis=1), UNKNOWN)

#: The tuning moves by at least this share of each note's distance from it.
_TUNING_RATE = 0.15
#: A note halfway between two semitones goes up, whatever rounding error a transposition gave it.
_HALF = 0.5 + 1e-5


def ratio_class(log_ratios: Floats | Singles) -> Ints:
    """The index in ``RATIOS`` of each log2 ratio, or ``UNKNOWN`` for NaN."""
    places = log_ratios.clip(-_GRID_END, _GRID_END) * np.float32(_GRID_STEPS)
    places += _GRID_END * _GRID_STEPS + 0.5
    return _CLASSES.take(np.fmin(places, len(_GRID)).astype(np.intp))


def leap_class(leaps: Floats | Singles) -> Ints:
    """The index in ``LEAPS`` of each whole number of semitones, or one past the last for NaN."""
    return np.fmin(leaps.clip(-float(REACH), float(REACH)) + REACH, len(LEAPS)).astype(np.intp)


def semitones(distances: Floats) -> Floats:
    """Distances in pitch as the nearest whole numbers."""
    return np.floor(distances + _HALF)


def follow_tuning(pitches: Floats, tuning: Floats, heard: int) -> tuple[Floats, Floats]:
    """Each pitch as whole semitones above the tuning, and the tuning after it. Both are melody × note.

    The tuning is the pitch of step 0. It is a running mean, so it follows a singer who drifts, and one note
    that is off does not shift those after it. ``heard`` notes came before these.
    """
    distances = pitches - tuning[:, None]
    steps = semitones(distances)
    tunings = np.repeat(tuning[:, None], pitches.shape[1], axis=1)
    if np.array_equal(steps, distances):
        return steps, tunings
    rates = np.maximum(1 / (heard + 1 + np.arange(pitches.shape[1])), _TUNING_RATE).tolist()
    for melody, zero in enumerate(tuning.tolist()):
        for note, (pitch, rate) in enumerate(zip(pitches[melody].tolist(), rates, strict=True)):
            steps[melody, note] = step = math.floor(pitch - zero + _HALF)
            tunings[melody, note] = zero = zero + rate * (pitch - zero - step)
    return steps, tunings
