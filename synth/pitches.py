"""Pitches as names, MIDI numbers and frequencies: middle C is C4 and 60, and A4 is 440 Hz."""

import re

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats
from synth.errors import SynthError

NOTE_NAME = re.compile(r"([A-G])(♮|[#♯]{0,2}|[b♭]{1,2}|[x𝄪𝄫])(-1|[0-9])", re.IGNORECASE)

_NAMES = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"]
_ACCIDENTALS = {"♮": 0, "#": 1, "♯": 1, "b": -1, "♭": -1, "x": 2, "𝄪": 2, "𝄫": -2}


def natural_pitch(letter: str, octave: int) -> float:
    """The MIDI number of a note without an accidental."""
    return 12.0 * (octave + 1) + _NAMES.index(letter.upper())


def parse_pitch(text: str) -> float:
    """The MIDI number that ``text`` stands for: ``61``, ``60.5``, ``C#4``, ``Bb3`` or ``f♯5``."""
    if name := NOTE_NAME.fullmatch(text.strip()):
        letter, signs, octave = name.groups()
        shift = sum(_ACCIDENTALS[sign] for sign in signs.lower())
        pitch = natural_pitch(letter, int(octave)) + shift
    else:
        try:
            pitch = float(text)
        except ValueError:
            raise SynthError(
                f"{text[:40]!r} is not a pitch; write a MIDI number, or a name with its octave such as C#4"
            ) from None
    if not 0 <= pitch <= 127:
        raise SynthError(f"{text[:40]!r} is not a MIDI pitch; use a number from 0 to 127 (A4, 440 Hz, is 69)")
    return pitch


def note_name(pitch: float) -> str:
    """The name of the note nearest to ``pitch``, with sharps: ``note_name(61)`` is ``C#4``."""
    octave, step = divmod(round(float(pitch)), 12)
    return f"{_NAMES[step]}{octave - 1}"


def hz_to_midi(hz: ArrayLike) -> Floats:
    """Fractional MIDI numbers of frequencies, in equal temperament."""
    return 69 + 12 * np.log2(np.asarray(hz, dtype=np.float64) / 440)


def midi_to_hz(pitches: ArrayLike) -> Floats:
    """The inverse of :func:`hz_to_midi`."""
    return 440 * 2 ** ((np.asarray(pitches, dtype=np.float64) - 69) / 12)
