"""What the fields and directives of an ABC tune mean for its notes.

Fields follow the ABC standard 2.1, section 3.1, and ``sound=``, ``shift=`` and ``instrument=`` its draft 2.2.
Microtones and ``%%MIDI`` directives follow the guide to abc2midi.
"""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from synth.melody.key import MODE_ABBREVIATIONS, MODES, Key
from synth.melody.metre import Metre
from synth.melody.notation import bar_length, signature, time_signature, transposed
from synth.pitches import natural_pitch

LENGTH = r"\d{0,4}(?:/\d{1,4}|/{0,6})"
ACCIDENTAL = rf"(?:\^\^?|__?){LENGTH}|="

_KEY = re.compile(r"([A-G])([#b]?)\s*(?i:(maj|min|ion|aeo|dor|phr|lyd|mix|loc)[a-z]*|(m)\b)?")
_CLEF = re.compile(r"(?:clef=(\w+)|(treble|alto|tenor|bass|perc(?:ussion)?\b))\d?([+-](?:8|15))?")
_CLEF_SHIFTS = {"+8": 12, "-8": -12, "+15": 24, "-15": -24, None: 0}
_DRUM_CLEFS = ("perc", "drum", "P")
_LABELS = re.compile(r'\b(?:name|nm|subname|sname|snm)=[^\s"]+|"[^"]*"')
_SPACED_MODIFIER = re.compile(r"\b(clef|octave|transpose|sound|shift|score|instrument)\s*=\s*")
_PITCH = re.compile(r"(\^\^?|__?|=)?([A-Ga-g])([,']*)")
_MIDI_COMMAND = re.compile(r"\bMIDI[\s=]+(r?transpose|channel)[\s=]+([+-]?\d{1,3})")
_DRUM_CHANNEL = 10


@lru_cache(maxsize=256)
def multiple(text: str) -> Fraction:
    """``3`` is three units, ``/`` a half, ``//`` a quarter and ``3/2`` one and a half."""
    above, _, below = text.partition("/")
    return Fraction(int(above or 1), int(below) if below.isdigit() else 2 ** text.count("/"))


@lru_cache(maxsize=256)
def staff_place(letter: str, marks: str) -> float:
    """The pitch of a letter with its octave marks, before any accidental."""
    return natural_pitch(letter, 4 + letter.islower() + marks.count("'") - marks.count(","))


@lru_cache(maxsize=256)
def alteration(accidental: str) -> float:
    """In semitones: ``^`` is 1, ``_/`` is -0.5, ``^3/2`` is 1.5 and ``^^/4`` is 1.25."""
    signs = accidental.count("^") - accidental.count("_")
    fraction = accidental.lstrip("^_=")
    if not fraction:
        return signs
    if "/" not in fraction:
        raise ValueError(f"the size of {accidental!r} depends on a temperament: give semitones, as in ^1/2")
    size = abs(signs) - 1 + float(multiple(fraction))
    return size if signs > 0 else -size


def _interval(modifier: str, notes: str) -> float:
    """The semitones that ``sound=c_B`` or ``shift=CD`` adds. ``instrument=_B`` names how c sounds."""
    pitches = [
        staff_place(letter, marks) + alteration(sign)
        for sign, letter, marks in _PITCH.findall(notes.partition(";")[0])
    ]
    if not re.fullmatch(rf"(?:{_PITCH.pattern}/?){{1,2}}(?:;.*)?", notes):
        pitches = []
    if modifier == "instrument":
        # Some programs take the name of an instrument here, which transposes nothing.
        return pitches[-1] - staff_place("c", "") if pitches else 0
    if len(pitches) != 2:
        raise ValueError(f"{modifier} needs two notes, as in {modifier}=c_B")
    return pitches[1] - pitches[0]


def _key_with(accidentals: dict[str, float], tonic: int) -> Key | None:
    """The key whose signature is just these accidentals. ``tonic`` is in fifths above C."""
    sharps = round(sum(accidentals.values()))
    if signature(sharps) != signature(0) | accidentals:
        return None
    mode = next((mode for mode, fifths in MODES.items() if sharps + fifths == tonic), None)
    return Key.from_signature(sharps, mode)


@dataclass
class VoiceSettings:
    """The fields in force for a voice. Lengths are in quarter notes.

    ``shifts`` has semitones by the kind of instruction: one replaces its own kind, and adds to the others.
    ``unpitched`` likewise says which kinds mark the notes as drums or slashes. Voices begin as shallow
    copies of the header's settings, so the dictionaries are replaced and never changed.
    """

    accidentals: dict[str, float] = field(default_factory=dict)
    key: Key | None = None
    metre: Metre | None = None
    unit: Fraction | None = None
    shifts: dict[str, float] = field(default_factory=dict)
    unpitched: dict[str, bool] = field(default_factory=dict)

    @property
    def compound(self) -> bool:
        """Whether the beats go in threes."""
        return self.metre is not None and self.metre.beats in (6, 9, 12)

    @property
    def note_length(self) -> Fraction:
        """The length of a note without a number. Where ``L:`` is missing, it follows from the metre."""
        return self.unit or Fraction(1, 4 if bar_length(self.metre) < 3 else 2)

    @property
    def shift(self) -> float:
        """The semitones from written to sounding pitch."""
        return sum(self.shifts.values())

    @property
    def sounding_key(self) -> Key | None:
        """The key, after every transposition."""
        return transposed(self.key, self.shift)

    def apply(self, name: str, value: str) -> None:
        """Take in one field. Those that do not bear on the notes are passed over."""
        if name == "L":
            unit = re.fullmatch(r"([1-9]\d{0,3})(?:/([1-9]\d{0,3}))?", value.replace(" ", ""))
            if not unit:
                raise ValueError(f"{value[:40]!r} is not a length such as 1/8")
            self.unit = Fraction(4 * int(unit[1]), int(unit[2] or 1))
        elif name == "M":
            self._set_metre(value)
        elif name == "I":
            self._obey(value)
        elif name in "KV":
            value = _SPACED_MODIFIER.sub(r"\1=", _LABELS.sub("", value))
            if name == "K":
                self._set_key(value)
            self._set_modifiers(value)

    def close_header(self) -> None:
        """Fix the unit length. The header's ``transpose=`` and ``%%MIDI transpose`` are one setting."""
        self.unit = self.note_length
        if "transpose" in self.shifts:
            self.shifts = self.shifts | {"header": self.shifts["transpose"], "transpose": 0, "MIDI": 0}

    def _set_metre(self, value: str) -> None:
        if numbers := re.search(r"([\d+ ]+)\)?/\s*(\d+)", value):
            self.metre = time_signature(numbers[1], numbers[2])
            if self.metre is None:
                raise ValueError(f"{value[:40]!r} is not a metre such as 6/8")
        else:
            self.metre = {"C": Metre(4, 4), "C|": Metre(2, 2)}.get(value)

    def _set_key(self, value: str) -> None:
        if value[:2] in ("HP", "Hp"):
            value = "Amix" + value[2:]  # The scale of the Highland pipes.
        found = _KEY.match(value)
        rest = value[found.end() :] if found else value
        added = {
            letter.upper(): alteration(sign)
            for sign, letter in re.findall(rf"({ACCIDENTAL})([a-gA-G])", re.sub(r"\w{2,}=\S+", "", rest))
        }
        if found:
            letter, sign, mode, minor = found.groups()
            tonic = "FCGDAEB".index(letter) - 1 + {"#": 7, "b": -7, "": 0}[sign]
            mode = "minor" if minor else MODE_ABBREVIATIONS[(mode or "maj").lower()]
            sharps = tonic - MODES[mode]
            explicit = re.search(r"\bexp\b", rest)
            self.accidentals = added if explicit else {**signature(sharps), **added}
            named = None if explicit else Key.from_signature(sharps, mode)
            self.key = _key_with(self.accidentals, tonic) or named
        elif value.startswith("none"):
            self.accidentals, self.key = added, None
        elif not value or added or "=" in value or _CLEF.match(value):
            self.accidentals = self.accidentals | added
        else:
            raise ValueError(f"{value[:40]!r} is not a key")

    def _set_modifiers(self, value: str) -> None:
        shifts: dict[str, float] = {}
        for name, notes in re.findall(r"\b(sound|shift|instrument)=(\S+)", value):
            shifts["shift" if name == "shift" else "transpose"] = _interval(name, notes)
        for name, amount in re.findall(r"\b(octave|transpose)=([+-]?\d{1,3})", value):
            shifts[name] = int(amount) * (12 if name == "octave" else 1)
        if "transpose" in shifts:
            shifts["header"] = 0
        if clef := _CLEF.search(value):
            shifts["clef"] = _CLEF_SHIFTS[clef[3]]
            self.unpitched = self.unpitched | {"clef": (clef[1] or clef[2]).startswith(_DRUM_CLEFS)}
        if style := re.search(r"\bstyle=(\w+)", value):
            self.unpitched = self.unpitched | {"style": style[1] == "rhythm"}
        self.shifts = self.shifts | shifts

    def _obey(self, directive: str) -> None:
        """Take in what follows ``%%`` or ``I:``. One such field may hold several MIDI commands."""
        for command, number in _MIDI_COMMAND.findall(directive):
            if command == "channel":
                self.unpitched = self.unpitched | {"channel": int(number) == _DRUM_CHANNEL}
            elif command == "rtranspose":
                self.shifts = self.shifts | {"MIDI": self.shifts.get("MIDI", 0) + int(number)}
            else:
                self.shifts = self.shifts | {"MIDI": int(number), "header": 0}
        if found := re.fullmatch(r"transpose(?:-sound)?[\s=]+([+-]?\d{1,3})[#b]?", directive):
            self.shifts = self.shifts | {"I:transpose": int(found[1])}
        elif found := re.fullmatch(rf"(sound|shift)[\s=]+((?:{_PITCH.pattern}){{2}})", directive):
            self.shifts = self.shifts | {f"I:{found[1]}": _interval(found[1], found[2])}
        elif found := re.match(r"(octave|clef)[\s=]+(\S+)", directive):
            self._set_modifiers(f"{found[1]}={found[2]}")

    def tempo(self, value: str) -> float | None:
        """The quarter notes a minute of a ``Q:`` field, or None if it has only words."""
        beat, _, rate = re.sub(r'"[^"]*"', "", value).rpartition("=")
        number = re.search(r"\d+\.?\d*", rate)
        length = 4 * sum(map(Fraction, re.findall(r"\d+/\d+", beat)))
        units = re.search(r"[CL](\d+)", beat)
        length = length or self.note_length * (int(units[1]) if units else 1)
        return float(number.group()) * float(length) if number else None
