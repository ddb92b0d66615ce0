"""One voice of an ABC tune as it is played: its clock, its accidentals and its overlays."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from fractions import Fraction

from synth.melody.abc_fields import VoiceSettings, alteration, multiple, staff_place
from synth.melody.notation import Staff, Written


@dataclass
class _Overlay:
    """What a voice goes back to when the notes after ``&`` are over."""

    end: Fraction
    last: dict[float, Written]


@dataclass
class Voice:
    """Times are in quarter notes."""

    settings: VoiceSettings
    staff: Staff
    now: Fraction = Fraction(0)
    #: Whether it has notes, sounded or not, and whether its latest bar line is a final one.
    has_notes: bool = False
    closed: bool = False
    accidentals: dict[object, float] = field(default_factory=dict)
    #: The notes of the last chord by their place on the staff, and when that chord or rest began.
    last: dict[float, Written] = field(default_factory=dict)
    last_start: Fraction = Fraction(0)
    #: What tuplets and broken rhythms multiply the next lengths by.
    scales: list[Fraction] = field(default_factory=list)
    overlay: _Overlay | None = None
    #: Where ``(&`` stood, until ``&)``.
    overlay_start: Fraction | None = None

    def advance(self, units: Fraction) -> None:
        """Let a chord or rest of so many unit lengths pass."""
        self.last, self.last_start, self.closed = {}, self.now, False
        self.now += units * self.settings.note_length * (self.scales.pop(0) if self.scales else 1)

    def play(self, heads: list[tuple[str, ...]], units: Fraction, propagation: str, *, slash: bool) -> None:
        """Play a chord. Each head is its accidental, letter, octave marks, length and tie."""
        before, settings = self.last, self.settings
        self.advance(units * multiple(heads[0][3]))
        self.has_notes = True
        if slash or any(settings.unpitched.values()):
            return
        for sign, letter, marks, _, tie in heads:
            place = staff_place(letter, marks)
            scope = place if propagation == "octave" else letter.upper()
            if sign and propagation != "not":
                self.accidentals[scope] = alteration(sign)
            in_force = self.accidentals.get(scope, settings.accidentals.get(letter.upper(), 0))
            pitch = place + (alteration(sign) if sign else in_force) + settings.shift
            if not sign and place in before and before[place].tied:
                pitch = before[place].pitch
            self.last[place] = Written(self.last_start, self.now, pitch, bool(tie))
        key = settings.sounding_key
        for note in self.last.values():
            self.staff.add(note, key, settings.metre)

    def bar_line(self, *, final: bool) -> None:
        """End a bar. It is as long as the longest of its overlaid lines."""
        self.accidentals, self.closed = {}, final
        lines = self.staff.bar_lines
        if self.overlay:
            # An overlay of several bars keeps to the bar lines that are already there.
            following = bisect_right(lines, self.last_start)
            if following < len(lines) and (
                lines[following] < self.overlay.end or self.overlay_start is not None
            ):
                self.now = lines[following]
                return
            self.end_overlay()
        if not lines or self.now > lines[-1]:
            lines.append(self.now)

    def go_back(self, bars: int) -> None:
        """Start an overlay so many bar lines back, or else where ``(&`` stood."""
        self.overlay = self.overlay or _Overlay(self.now, self.last)
        self.overlay.end = max(self.overlay.end, self.now)
        line = bisect_left(self.staff.bar_lines, self.now) - bars
        start = self.staff.bar_lines[line] if line >= 0 else Fraction(0)
        self.now = self.last_start = start if self.overlay_start is None else self.overlay_start
        self.last, self.accidentals = {}, {}

    def end_overlay(self) -> None:
        """Go on from the end of the longest line, with the ties that any of them left open."""
        if self.overlay:
            open_ties = {place: note for place, note in self.last.items() if note.tied}
            self.now, self.last = max(self.now, self.overlay.end), self.overlay.last | open_ties
        self.overlay = self.overlay_start = None

    def _scale(self, factor: Fraction, count: int) -> None:
        self.scales += [Fraction(1)] * (count - len(self.scales))
        self.scales[:count] = [scale * factor for scale in self.scales[:count]]

    def tuplet(self, text: str) -> None:
        """Start the tuplet ``p:q:r``, which puts p notes in the time of q for the next r."""
        notes, time, count = [int(number or 0) for number in f"{text}::".split(":")[:3]]
        if notes > 9 and not time:
            raise ValueError(f"a tuplet of {notes} must say whose time it takes, as in ({notes}:8")
        usual = 3 if notes in (2, 4, 8) or (notes in (5, 7, 9) and self.settings.compound) else 2
        self._scale(Fraction(time or usual, notes), count or notes)

    def break_rhythm(self, signs: str) -> None:
        """Dot the last chord and shorten the next for ``>``, or the reverse for ``<``."""
        short = Fraction(1, 2 ** len(signs))
        first = 2 - short if signs[0] == ">" else short
        self.now = self.last_start + (self.now - self.last_start) * first
        for note in self.last.values():
            note.end = self.now
        self._scale(2 - first, 1)
