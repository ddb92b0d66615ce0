"""The measures of one MusicXML part, read in turn under the attributes in force."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from math import lcm
from typing import NamedTuple, TypeVar
from xml.etree.ElementTree import Element

from synth.melody.key import Key
from synth.melody.metre import Metre
from synth.melody.notation import Written, bar_length, time_signature, transposed
from synth.pitches import natural_pitch

_NOTE_TYPES = ("long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th")
_QUARTERS_IN = {name: 16 / 2**n for n, name in enumerate(_NOTE_TYPES)}
_UNPLAYED_STAVES = ("ossia", "cue", "editorial", "alternate")
#: Stands for every staff, where an attribute names none.
_ALL = 0

_Value = TypeVar("_Value")


@lru_cache(maxsize=1024)
def _quarters(duration: str, divisions: str) -> Fraction:
    if not (float(duration) >= 0 and float(divisions) > 0):
        raise ValueError("a length is impossible")
    return Fraction(float(duration)) / Fraction(float(divisions))


def _beat(unit: Element) -> float:
    """The quarter notes in the dotted note of a metronome mark, or 0 if it has none."""
    plain = _QUARTERS_IN.get(unit.findtext("beat-unit", "").strip(), 0)
    return plain * (2 - 0.5 ** len(unit.findall("beat-unit-dot")))


def _tempo(element: Element) -> float | None:
    """The quarter notes a minute that a direction prints, or else those that it or a ``sound`` plays at."""
    for mark in element.iter("metronome"):
        rate = re.search(r"\d+\.?\d*", mark.findtext("per-minute", ""))
        if rate and (beat := _beat(mark)):
            return float(rate.group()) * (beat + sum(map(_beat, mark.findall("beat-unit-tied"))))
    for sound in element.iter("sound"):
        if tempo := float(sound.get("tempo") or 0):
            return tempo
    return None


def _key(key: Element) -> Key | None:
    """None for a signature that is not one of the usual ones, and for the open key of atonal music."""
    fifths, mode = key.findtext("fifths", "").strip(), key.findtext("mode", "").strip()
    if not re.fullmatch(r"[+-]?[0-9]{1,2}", fifths) or (mode == "none" and not int(fifths)):
        return None
    return Key.from_signature(int(fifths), mode)


def _metre(time: Element) -> Metre | None:
    """A signature of several terms is summed, so that 2/4 + 3/8 is 7/8."""
    pairs = zip(time.findall("beats"), time.findall("beat-type"), strict=False)
    terms = [term for beats, unit in pairs if (term := time_signature(beats.text or "", unit.text or ""))]
    unit = lcm(*(term.unit for term in terms))
    return Metre(sum(term.beats * unit // term.unit for term in terms), unit) if terms else None


def _is_drum(sound: str, midi: Element) -> bool:
    """Whether an instrument has no pitch. Some programs count past channel 10, but then name a program."""
    on_drum_channel = midi.findtext("midi-channel", "").strip() == "10"
    return (
        (sound.startswith("drum.") and sound != "drum.timpani")
        or midi.find("midi-unpitched") is not None
        or (on_drum_channel and not sound and midi.findtext("midi-program", "1").strip() == "1")
    )


def drums(listing: Element) -> dict[str | None, bool]:
    """Whether each instrument of a ``score-part`` is a drum, by id. None is for notes that name none."""
    sounds = {
        instrument.get("id"): instrument.findtext("instrument-sound", "").strip()
        for instrument in listing.findall("score-instrument")
    }
    midi = {instrument.get("id"): instrument for instrument in listing.findall("midi-instrument")}
    found = {name: _is_drum(sounds.get(name, ""), midi.get(name, Element("none"))) for name in sounds | midi}
    return found | {None: bool(found) and all(found.values())}


def _set(by_staff: dict[int, _Value], attribute: Element, value: _Value) -> None:
    """Set a value for the staff that ``attribute`` names, or for all."""
    staff = int(attribute.get("number", _ALL))
    if staff == _ALL:
        by_staff.clear()
    by_staff[staff] = value


def _get(by_staff: dict[int, _Value], staff: int) -> _Value | None:
    return by_staff.get(staff, by_staff.get(_ALL))


class Placed(NamedTuple):
    """A note, the number of its staff, and the sounding key and the metre that it is in."""

    note: Written
    staff: int
    key: Key | None
    metre: Metre | None


@dataclass
class Bar:
    """One part's measure, with times from its start."""

    notes: list[Placed] = field(default_factory=list)
    tempi: dict[Fraction, float] = field(default_factory=dict)
    length: Fraction = Fraction(0)


@dataclass
class Player:
    """The attributes in force as one part is read. Those that may differ between staves are by staff."""

    drums: dict[str | None, bool]
    divisions: str = "1"
    metre: Metre | None = None
    staves: int = 1
    shifts: dict[int, float] = field(default_factory=dict)
    keys: dict[int, Key | None] = field(default_factory=dict)
    drum_clefs: dict[int, bool] = field(default_factory=dict)
    unplayed: dict[int, bool] = field(default_factory=dict)
    #: Where slashes stand for the notes, the voices that are still played.
    slashes: dict[int, set[str] | None] = field(default_factory=dict)

    def read(self, measure: Element) -> Bar:
        """The next measure. One that is empty lasts as long as its metre says."""
        bar = Bar()
        now = onset = Fraction(0)
        for element in measure:
            if element.tag == "attributes":
                self._take(element)
            elif element.tag in ("direction", "sound") and (tempo := _tempo(element)):
                bar.tempi[now] = tempo
            elif element.tag == "backup":
                bar.length, now = max(bar.length, now), max(now - self._length(element), Fraction(0))
            elif element.tag in ("note", "forward") and element.find("grace") is None:
                length = self._length(element)
                if element.find("chord") is None:
                    onset, now = now, now + length
                if (pitch := element.find("pitch")) is not None and self._is_played(element):
                    bar.notes.append(self._note(element, pitch, onset, onset + length))
        bar.length = max(bar.length, now) or bar_length(self.metre)
        return bar

    def _take(self, attributes: Element) -> None:
        self.divisions = attributes.findtext("divisions") or self.divisions
        self.staves = max(self.staves, int(attributes.findtext("staves") or 1))
        if (time := attributes.find("time")) is not None:
            self.metre = _metre(time)
        for key in attributes.findall("key"):
            _set(self.keys, key, _key(key))
        for transpose in attributes.findall("transpose"):
            semitones, octaves = (float(transpose.findtext(n) or 0) for n in ("chromatic", "octave-change"))
            _set(self.shifts, transpose, semitones + 12 * octaves)
        self._take_unplayed(attributes)

    def _take_unplayed(self, attributes: Element) -> None:
        for clef in attributes.findall("clef"):
            self.drum_clefs[int(clef.get("number", 1))] = clef.findtext("sign", "").strip() == "percussion"
        for details in attributes.findall("staff-details"):
            if kind := details.findtext("staff-type"):
                self.unplayed[int(details.get("number", 1))] = kind.strip() in _UNPLAYED_STAVES
        for style in attributes.findall("measure-style"):
            for slash in style.findall("slash"):
                spared = {(voice.text or "").strip() for voice in slash.findall("except-voice")}
                _set(self.slashes, style, spared if slash.get("type") == "start" else None)

    def _is_played(self, note: Element) -> bool:
        """Whether a note with a written pitch sounds it."""
        staff, instrument = int(note.findtext("staff") or 1), note.find("instrument")
        spared = _get(self.slashes, staff)
        return not (
            note.find("cue") is not None
            or self.unplayed.get(staff)
            or self.drum_clefs.get(staff)
            or self.drums.get(None if instrument is None else instrument.get("id"))
            or note.findtext("notehead", "").strip() == "slash"
            or (spared is not None and note.findtext("voice", "1").strip() not in spared)
        )

    def _length(self, element: Element) -> Fraction:
        if not (duration := element.findtext("duration")):
            raise ValueError(f"a {element.tag} has no duration")
        return _quarters(duration, self.divisions)

    def _note(self, note: Element, pitch: Element, start: Fraction, end: Fraction) -> Placed:
        staff, step = int(note.findtext("staff") or 1), pitch.findtext("step", "").strip()
        if step.upper() not in tuple("ABCDEFG"):
            raise ValueError(f"{step[:40]!r} is not a step from A to G")
        written = natural_pitch(step, int(pitch.findtext("octave", ""))) + float(pitch.findtext("alter") or 0)
        ties = note.findall("tie") or note.iter("tied")
        tied = any(tie.get("type") in ("start", "continue") for tie in ties)
        shift = _get(self.shifts, staff) or 0
        key = transposed(_get(self.keys, staff), shift)
        return Placed(Written(start, end, written + shift, tied), staff, key, self.metre)
