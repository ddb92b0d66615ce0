"""From written notes to sounding ones: the rules that MusicXML, kern and ABC share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from synth.files import PathLike, read_bytes
from synth.melody.key import Key, respelt
from synth.melody.metre import Metre, Tempo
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


@dataclass
class Staff:
    """The notes that a staff or voice sounds, with the key and metre at the first. Times are in quarters."""

    name: str = ""
    notes: list[Written] = field(default_factory=list)
    bar_lines: list[Fraction] = field(default_factory=list)
    key: Key | None = None
    metre: Metre | None = None

    def add(self, note: Written, key: Key | None, metre: Metre | None) -> None:
        """Add a note that sounds in this key and metre."""
        if not self.notes:
            self.key, self.metre = key, metre
        self.notes.append(note)


def signature(sharps: int) -> dict[str, int]:
    """The semitones by which a key signature alters each letter. Flats count as negative sharps."""
    return {letter: Key(sharps).sign_on(letter) for letter in "FCGDAEB"}


def transposed(key: Key | None, semitones: float) -> Key | None:
    """The key that sounds where ``key`` is written, spelt with the fewest signs."""
    steps = round(semitones) % 12
    if key is None or not steps:
        return key
    if key.mode:
        return Key.on(key.tonic + steps, key.mode)
    return Key(respelt(key.sharps + 7 * steps))


def time_signature(beats: str, unit: str) -> Metre | None:
    """The metre of two numbers as a score writes them, or None if they are none. Beats may be ``3+2``."""
    count = sum(map(int, re.findall(r"[0-9]{1,4}", beats)))
    return Metre(count, int(unit)) if count and re.fullmatch(r"[1-9][0-9]{0,3}", unit.strip()) else None


def bar_length(metre: Metre | None) -> Fraction:
    """In quarter notes, exactly. Without a metre it is that of 4/4."""
    return Fraction(4 * metre.beats, metre.unit) if metre else Fraction(4)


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


def _with_pickup(staff: Staff) -> Metre | None:
    """The staff's metre, in step with the bar line that follows its first note."""
    if staff.metre is None:
        return None
    start, end = staff.notes[0].start, staff.notes[-1].end
    # The line that closes a piece may cut its bar short, so it says nothing of where bars begin.
    inner = [line for line in staff.bar_lines if line < end]
    anchor = next((line for line in inner if line > start), max(inner, default=Fraction(0)))
    return replace(staff.metre, pickup=float(anchor % bar_length(staff.metre)))


def _opening_tempo(staves: Sequence[Staff], marks: Mapping[Fraction, float]) -> float:
    """A pickup, which is less than a bar of notes, is played at the tempo of the mark that it leads to."""
    entries = [(staff.notes[0].start, bar_length(staff.metre)) for staff in staves if staff.notes]
    if not marks or not entries:
        return DEFAULT_TEMPO
    first_note, bar = min(entries)
    first_mark = min(marks)
    return marks[first_mark] if first_mark - first_note < bar else DEFAULT_TEMPO


def sounding(staves: Sequence[Staff], tempi: Mapping[Fraction, float]) -> list[Part]:
    """Parts with their ties merged, in seconds. ``tempi`` has quarter notes a minute from each time on."""
    marks = {at: tempo for at, tempo in tempi.items() if 0 < tempo < np.inf}
    marks.setdefault(Fraction(0), _opening_tempo(staves, marks))
    changes, rates = np.array(sorted(marks.items()), dtype=float).T
    elapsed = np.append(0, np.cumsum(np.diff(changes) * 60 / rates[:-1]))
    differs = np.append(True, np.diff(rates) != 0)
    tempo = Tempo(tuple(elapsed[differs].tolist()), tuple(rates[differs].tolist()))
    parts = []
    for staff in staves:
        merged = _merge_ties(staff.notes)
        beats = np.array([(note.start, note.end) for note in merged], dtype=float).reshape(-1, 2)
        mark = np.searchsorted(changes, beats, side="right") - 1
        seconds = (elapsed[mark] + (beats - changes[mark]) * 60 / rates[mark]).tolist()
        notes = [
            Note(on, off, note.pitch) for (on, off), note in zip(seconds, merged, strict=True) if off > on
        ]
        parts.append(Part(staff.name, notes, key=staff.key, metre=_with_pickup(staff), tempo=tempo))
    return parts
