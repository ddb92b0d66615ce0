"""From written notes to sounding ones: the rules that MusicXML, kern and ABC share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from synth.files import PathLike, read_bytes
from synth.melody.parts import Note, Part

MAX_TEXT_SCORE_BYTES = 5_000_000

#: Quarter notes a minute until a score says otherwise, as in MIDI.
DEFAULT_TEMPO = 120.0


@dataclass
class Written:
    """A note with its times in quarter notes. ``tied`` joins it to the same pitch starting at its end."""

    start: Fraction
    end: Fraction
    pitch: float
    tied: bool = False


def numbered_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """The lines of a kern or ABC file. Notes are ASCII, so a title in another encoding does no harm."""
    text = read_bytes(path, limit=MAX_TEXT_SCORE_BYTES).decode("utf-8-sig", errors="replace")
    return enumerate(re.split(r"\r\n?|\n", text), 1)


def _merge_ties(notes: Sequence[Written]) -> list[Written]:
    merged = []
    open_ties: dict[tuple[Fraction, float], Written] = {}
    for note in sorted(notes, key=lambda note: note.start):
        whole = open_ties.pop((note.start, note.pitch), None) if open_ties else None
        if whole is None:
            whole = Written(note.start, note.end, note.pitch)
            merged.append(whole)
        whole.end = note.end
        if note.tied:
            open_ties[note.end, note.pitch] = whole
    return merged


def sounding(name: str, notes: Sequence[Written], tempi: Mapping[Fraction, float]) -> Part:
    """A part with its ties merged, in seconds. ``tempi`` has the quarter notes a minute from each time on."""
    marks = {Fraction(0): DEFAULT_TEMPO} | {at: tempo for at, tempo in tempi.items() if 0 < tempo < np.inf}
    changes, rates = np.array(sorted(marks.items()), dtype=float).T
    elapsed = np.append(0, np.cumsum(np.diff(changes) * 60 / rates[:-1]))
    merged = _merge_ties(notes)
    beats = np.array([(note.start, note.end) for note in merged], dtype=float).reshape(-1, 2)
    mark = np.searchsorted(changes, beats, side="right") - 1
    seconds = (elapsed[mark] + (beats - changes[mark]) * 60 / rates[mark]).tolist()
    return Part(
        name, [Note(on, off, note.pitch) for (on, off), note in zip(seconds, merged, strict=True) if off > on]
    )
