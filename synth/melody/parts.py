"""From the parts of a score, with their chords, to one line of notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synth.errors import SynthError
from synth.melody.key import Key
from synth.melody.melody import Melody
from synth.melody.metre import Metre, Tempo
from synth.tables.names import name_key

#: Played notes that start this close together, in seconds, and go on sounding together, are a chord.
CHORD_SPREAD = 0.035
#: So are notes this close together, if they are more than a step apart: a bass that leads or lags the tune.
HANDS_SPREAD = 0.08
#: A played note may run this far into the next, in seconds, without being held over it.
LEGATO = 0.06

_INSTANT = 1e-6
#: In semitones: more than a step, a fifth or more, and more than one hand joins legato.
_SKIP, _LEAP, _BEYOND_REACH = 2.5, 6.5, 12.5


class Note(NamedTuple):
    """Times in seconds, and the sounding pitch as a MIDI number."""

    onset: float
    offset: float
    pitch: float


@dataclass(frozen=True)
class Part:
    """One staff, or one channel of a MIDI track. ``played`` times may be loose; written ones are exact.

    ``key``, at sounding pitch, and ``metre`` are those in force at its first note, where the file has them.
    ``tempo`` is the whole tempo map that gave its seconds: every reader sets it, except for SMPTE time.
    """

    name: str
    notes: list[Note]
    played: bool = False
    key: Key | None = None
    metre: Metre | None = None
    tempo: Tempo | None = None


def list_parts(parts: Sequence[Part]) -> str:
    """The parts as ``part`` takes them."""
    return ", ".join(f"{n} {part.name[:40]}".strip() for n, part in enumerate(parts[:20], 1))


def choose_part(parts: Sequence[Part], choice: int | str, source: str) -> Part:
    """The part with this number (from 1) or name, or the only one whose name contains it."""
    wanted = name_key(str(choice))
    found = [part for n, part in enumerate(parts, 1) if wanted == str(n)]
    if not wanted.isdecimal():
        found = [part for part in parts if wanted == name_key(part.name)]
        found = found or [part for part in parts if wanted in name_key(part.name)]
    if len(found) != 1:
        problem = "has several parts named" if found else "has no part"
        raise SynthError(f"{source}: {problem} {choice!r}; give `part` one of: {list_parts(parts)}")
    return found[0]


def _together(first: Note, second: Note, played: bool) -> bool:
    """Whether two notes are of one chord. In legato, the first ends soon after the second begins."""
    gap = second.onset - first.onset
    if gap < _INSTANT:
        return True
    interval = abs(second.pitch - first.pitch)
    if not played or gap > (HANDS_SPREAD if interval > _SKIP else CHORD_SPREAD):
        return False
    shared = min(first.offset, second.offset) - second.onset
    return shared > (gap if interval > _BEYOND_REACH else 2 * gap) + _INSTANT


def _covers(held: Note, note: Note, *, played: bool, same_part: bool) -> bool:
    """Whether ``note`` starts underneath ``held``, and does not just follow it legato."""
    overlap, length = held.offset - note.onset, note.offset - note.onset
    if held.pitch <= note.pitch or overlap < _INSTANT:
        return False
    if not played or overlap > length - _INSTANT:
        return True
    return overlap > LEGATO and (not same_part or overlap > 0.75 * length)


def _intrudes(line: Sequence[Note], index: int) -> bool:
    """Whether a note is a short bass that falls between two notes of a fast run.

    A leap that belongs to the run takes its turn in it. The bass leaves the run's pulse as it was.
    """
    if not 2 <= index < len(line) - 2:
        return False
    earlier, before, note, after, later = line[index - 2 : index + 3]
    if min(before.pitch, after.pitch) - note.pitch < _LEAP:
        return False
    overlap = max(before.offset - note.onset, note.offset - after.onset)
    pulse = min(before.onset - earlier.onset, later.onset - after.onset)
    return overlap > _INSTANT and after.onset - before.onset < min(1.5 * pulse, 2 * HANDS_SPREAD)


def top_line(parts: Sequence[Part], source: str) -> Melody:
    """The highest note of each chord, less those under a held higher note. Each ends by the next onset."""
    played = any(part.played for part in parts)
    notes = [(note, n) for n, part in enumerate(parts) for note in part.notes]
    notes.sort(key=lambda entry: (entry[0].onset, -entry[0].pitch, -entry[0].offset))
    line: list[Note] = []
    held: dict[int, tuple[Note, int]] = {}
    for note, part in notes:
        held = {key: entry for key, entry in held.items() if entry[0].offset > note.onset}
        if line and _together(line[-1], note, played):
            if note.pitch <= line[-1].pitch:
                continue
            line.pop()
        elif any(_covers(other, note, played=played, same_part=part == its) for other, its in held.values()):
            continue
        line.append(note)
        held[round(note.pitch)] = note, part
    if played:
        line = [note for index, note in enumerate(line) if not _intrudes(line, index)]
    onsets, offsets, pitches = np.array(line).T
    offsets[:-1] = np.minimum(offsets[:-1], onsets[1:])
    opening = next(part for part in parts if line[0] in part.notes)
    return Melody(onsets, offsets - onsets, pitches, source, True, opening.key, opening.metre, opening.tempo)
