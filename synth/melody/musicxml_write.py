"""A melody as MusicXML, spelt for its key."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, groupby
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from synth.melody.bars import Bars, Symbol, beat_of, in_bars, unit_of
from synth.melody.key import spelt
from synth.melody.melody import Melody
from synth.pitches import natural_pitch

_TYPES = ["512th", "256th", "128th", "64th", "32nd", "16th", "eighth", "quarter", "half", "whole", "breve"]
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_TIES = {"begin": ["start"], "continue": ["stop", "start"], "end": ["stop"]}
_LOWEST_IN_TREBLE = 58
_DOCTYPE = (
    b'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    b'"-//Recordare//DTD MusicXML 4.0 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)


def _add(parent: Element, path: str, text: Any = None, **attributes: str) -> Element:
    """Append new elements, each inside the one before. The last gets the text and the attributes."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text, parent.attrib = None if text is None else str(text), attributes
    return parent


def _add_all(parent: Element, tag: str, **children: Any) -> Element:
    element = _add(parent, tag)
    for name, text in children.items():
        _add(element, name.replace("_", "-"), text)
    return element


def _type_of(value: Fraction) -> tuple[str, bool]:
    """A note value's name, and whether it has a dot."""
    return _TYPES[math.floor(math.log2(value)) + 7], value.numerator % 3 == 0


def _runs(symbols: Sequence[Symbol], group_of: Any) -> dict[Symbol, str]:
    """The place (begin, continue or end) of each symbol in a run of two or more that share a group."""
    places: dict[Symbol, str] = {}
    for group, members in groupby(symbols, group_of):
        first, *others = members
        if group is not None and others:
            places |= {first: "begin"} | dict.fromkeys(others, "continue") | {others[-1]: "end"}
    return places


class _Part:
    """Writes the bars of one melody. A note's first head has the id ``note-N``, counted from 0."""

    def __init__(self, melody: Melody) -> None:
        self.melody, self.written = melody, in_bars(melody)
        symbols = list(chain(*self.written.bars))
        self.divisions = math.lcm(*(symbol.length.denominator for symbol in symbols))
        self.spellings = spelt(melody.pitches, self.written.key)
        self.ties = _runs(symbols, lambda symbol: symbol.note)
        tempo = self.written.tempo
        changes = tempo.quarters(tempo.times) + float(self.written.lead_in)
        self.tempo_changes = list(zip(changes.tolist(), tempo.rates, strict=True))[:0:-1]

    def write(self, part: Element) -> None:
        for number, bar in enumerate(self.written.bars, 0 if self.written.lead_in else 1):
            measure = _add(part, "measure", number=str(number), **({} if number else {"implicit": "yes"}))
            if bar is self.written.bars[0]:
                self._opening(measure, self.written)
            self._bar(measure, bar)
        _add(measure, "barline/bar-style", "light-heavy")

    def _opening(self, measure: Element, written: Bars) -> None:
        attributes = _add_all(measure, "attributes", divisions=self.divisions)
        _add_all(attributes, "key", fifths=written.key.sharps, mode=written.key.mode)
        _add_all(attributes, "time", beats=written.metre.beats, beat_type=written.metre.unit)
        sign, line = ("F", 4) if np.median(self.melody.pitches) < _LOWEST_IN_TREBLE else ("G", 2)
        _add_all(attributes, "clef", sign=sign, line=line)
        beat, rate = beat_of(written.metre), written.tempo.rates[0]
        direction = _add(measure, "direction", placement="above")
        metronome, (name, dotted) = _add(direction, "direction-type/metronome"), _type_of(beat)
        _add(metronome, "beat-unit", name)
        if dotted:
            _add(metronome, "beat-unit-dot")
        _add(metronome, "per-minute", f"{rate / float(beat):.5g}")
        _add(direction, "sound", tempo=f"{rate:.6g}")

    def _bar(self, measure: Element, bar: list[Symbol]) -> None:
        metre = self.written.metre
        beat, unit = max(beat_of(metre), Fraction(1)), unit_of(metre)
        beams = _runs(
            bar,
            lambda s: s.start % Fraction(metre.bar) // beat if s.value < 1 and s.note is not None else None,
        )
        brackets = _runs(bar, lambda symbol: symbol.start // unit if symbol.tuplet else None)
        signs_in_force: dict[tuple[str, int], int] = {}
        for symbol in bar:
            while self.tempo_changes and self.tempo_changes[-1][0] <= symbol.start + 1e-3:
                _add(measure, "sound", tempo=f"{self.tempo_changes.pop()[1]:.6g}")
            self._note(_add(measure, "note"), symbol, signs_in_force, beams.get(symbol), brackets.get(symbol))

    def _note(
        self,
        note: Element,
        symbol: Symbol,
        signs: dict[tuple[str, int], int],
        beam: str | None,
        bracket: str | None,
    ) -> None:
        ties = _TIES.get(self.ties.get(symbol, ""), [])
        fills_the_bar = symbol.note is None and symbol.length == self.written.metre.bar
        if symbol.note is None:
            accidental = None
            _add(note, "rest", **({"measure": "yes"} if fills_the_bar else {}))
        else:
            accidental = self._pitch(note, symbol.note, signs, is_held="stop" in ties)
        _add(note, "duration", symbol.length * self.divisions)
        for tie in ties:
            _add(note, "tie", type=tie)
        name, dotted = _type_of(symbol.value)
        if not fills_the_bar:
            _add(note, "type", name)
            if dotted:
                _add(note, "dot")
        if accidental:
            _add(note, "accidental", accidental)
        if symbol.tuplet:
            _add_all(note, "time-modification", actual_notes=symbol.tuplet[0], normal_notes=symbol.tuplet[1])
        if beam:
            _add(note, "beam", beam, number="1")
        for tie in ties:
            _add(note, "notations/tied", type=tie)
        if bracket in ("begin", "end"):
            _add(note, "notations/tuplet", type="start" if bracket == "begin" else "stop")

    def _pitch(
        self, note: Element, index: int, signs: dict[tuple[str, int], int], *, is_held: bool
    ) -> str | None:
        """Write a note's pitch. Returns the accidental that it needs after the bar's ``signs`` so far."""
        pitch, (letter, sharps) = float(self.melody.pitches[index]), self.spellings[index]
        octave = (round(pitch) - sharps) // 12 - 1
        alter = round(pitch - natural_pitch(letter, octave), 2)
        _add_all(note, "pitch", step=letter, alter=f"{alter:zg}", octave=octave)
        if is_held:
            return None
        note.set("id", f"note-{index}")
        before = signs.get((letter, octave), self.written.key.sign_on(letter))
        signs[letter, octave] = sharps
        return None if sharps == before else _ACCIDENTALS[sharps]


def musicxml_bytes(melody: Melody, *, title: str = "", program: int | None = None) -> bytes:
    """``melody`` on one staff, as :func:`in_bars` writes it. ``program`` is General MIDI's, from 0."""
    score = Element("score-partwise", version="4.0")
    _add(score, "work/work-title", re.sub(r"[\x00-\x1f\ud800-\udfff]", "?", title or melody.source))
    listed = _add(score, "part-list/score-part", id="P1")
    _add(listed, "part-name", "Melody", **{"print-object": "no"})
    if program is not None:
        _add(_add(listed, "score-instrument", id="I1"), "instrument-name", "Melody")
        _add(_add(listed, "midi-instrument", id="I1"), "midi-program", program + 1)
    _Part(melody).write(_add(score, "part", id="P1"))
    indent(score)
    return _DOCTYPE + tostring(score, encoding="unicode").encode() + b"\n"
