"""From a melody to events: whole semitones, whole 24ths of a quarter note, and a tonic."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synth.arrays import Floats, Ints
from synth.melody.inputs import ABC_SUFFIX, ADDRESS, MIDI_SUFFIXES, READERS
from synth.melody.key import Key
from synth.melody.melody import Melody
from synth.ppm.events import ATTRIBUTES
from synth.ppm.viewpoints import BIOI, DUR, PITCH

#: The units of time in a quarter note.
QUARTER = 24
#: The ``key`` that ignores what a file says.
ESTIMATE = "estimate"

_NOTATION_SUFFIXES = {ABC_SUFFIX, *READERS} - MIDI_SUFFIXES
#: What a played time is rounded to. Past the last, it is rounded to whole quarter notes.
_NOTE_VALUES = np.array([3, 6, 8, 12, 18, 24, 36, 48, 72, 96])
_BETWEEN_VALUES = np.sqrt(_NOTE_VALUES[1:] * _NOTE_VALUES[:-1])
#: The values that the median inter-onset interval may be, and how far each is from being a plain one.
_MEDIAN_VALUES = np.array([3, 6, 12, 24, 48, 96, 4, 8, 16, 9, 18, 36, 72])
_ODDNESS = np.repeat([0.0, 0.02], [6, 7])
#: The quarter note that is sought, in seconds; and the cost of being an octave from it, in octaves of misfit.
_USUAL_QUARTER, _TEMPO_COST = 0.55, 0.02
#: Times are exact where this share of the inter-onset intervals is this near to a multiple of half a unit.
_EXACT_SHARE, _EXACT_WITHIN = 0.9, 0.06


class FoundKey(NamedTuple):
    key: Key
    origin: str


def _suffix(melody: Melody) -> str:
    """The extension of the file that it was read from."""
    address = ADDRESS.fullmatch(melody.source)
    return Path(address["file"]).suffix.lower() if address else ""


def find_key(melody: Melody, key: str | None = None) -> FoundKey:
    """The melody's key, and where that came from. ``key`` names one, or is ``ESTIMATE``."""
    if key not in (None, ESTIMATE):
        return FoundKey(Key.parse(str(key)), "given")
    if key == ESTIMATE or melody.key is None:
        return FoundKey(Key.of(melody.pitches), "estimated")
    if melody.key.mode:
        return FoundKey(melody.key, "file")
    if _suffix(melody) in MIDI_SUFFIXES:
        # A MIDI signature that does not say minor says major, and IDyOM takes it at its word.
        return FoundKey(Key(melody.key.sharps, "major"), "file")
    return FoundKey(melody.key.with_mode_of(melody.pitches), "file's signature, mode estimated")


def nearest(values: Floats) -> Ints:
    """The nearest whole numbers. Halves go up, even where floating point puts them just below."""
    return np.floor(values + (0.5 + 1e-6)).astype(np.int64)


def _note_values(units: Floats) -> Ints:
    """The note values that are nearest in ratio."""
    short = _NOTE_VALUES[np.searchsorted(_BETWEEN_VALUES, units)]
    return np.where(units > _NOTE_VALUES[-1], QUARTER * nearest(units / QUARTER), short)


def _is_exact(intervals: Floats) -> bool:
    on_grid = np.abs(intervals - np.rint(2 * intervals) / 2) < _EXACT_WITHIN
    return int(on_grid.sum()) >= _EXACT_SHARE * len(intervals)


def _units_a_second(melody: Melody) -> float:
    """The steady tempo that makes the inter-onset intervals most like note values, at a moderate pace."""
    intervals = np.diff(melody.onsets) if len(melody) > 1 else melody.durations
    median = np.sort(intervals)[len(intervals) // 2]
    usual = intervals[np.abs(np.log2(intervals / median)) < 0.2].mean()
    rates = _MEDIAN_VALUES / usual
    units = rates[:, None] * intervals
    misfit = np.abs(np.log2(units / _note_values(units))).mean(axis=1)
    haste = np.log2(rates * _USUAL_QUARTER / QUARTER)
    return rates[np.argmin(misfit + _ODDNESS + _TEMPO_COST * haste**2)]


def _times(melody: Melody) -> tuple[Ints, Ints]:
    """Each note's ``bioi`` and ``dur``."""
    seconds = np.array([melody.onsets, melody.offsets])
    is_written = False
    if melody.tempo:
        onsets, offsets = QUARTER * melody.tempo.quarters(seconds)
        is_written = _is_exact(np.diff(onsets)) or _suffix(melody) in _NOTATION_SUFFIXES
    if not is_written:
        onsets, offsets = _units_a_second(melody) * seconds
    intervals = np.diff(onsets)
    if not (is_written or _is_exact(intervals)):
        # It was played, and the wait for its first note means nothing.
        return np.append(0, _note_values(intervals)), _note_values(offsets - onsets)
    first = nearest(onsets[:1]).clip(0)
    return np.append(first, nearest(intervals).clip(1)), nearest(offsets - onsets).clip(1)


def quantise(melody: Melody, attributes: Collection[int] = (PITCH, BIOI, DUR)) -> Ints:
    """The melody as note × ``ATTRIBUTES``. With no rhythm, or none in ``attributes``, all are quarters."""
    notes = np.full((len(melody), len(ATTRIBUTES)), QUARTER)
    notes[:, PITCH] = nearest(melody.pitches)
    notes[:1, BIOI] = 0
    if melody.timed and len(melody) and (BIOI in attributes or DUR in attributes):
        notes[:, BIOI], notes[:, DUR] = _times(melody)
    return notes
