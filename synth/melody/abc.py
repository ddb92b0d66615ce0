"""ABC notation, by the standard's version 2.1.

music21 is not used here: it forgets accidentals within a bar, ignores inline key changes, drops notes under
a fermata and plays interleaved voices one after another, all without an error.
"""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction

from synth.errors import SynthError
from synth.files import PathLike
from synth.melody.abc_fields import ACCIDENTALS, Settings
from synth.melody.names import natural_pitch
from synth.melody.notation import Written, numbered_lines, sounding
from synth.melody.parts import Part

_LENGTH = r"\d{0,4}(?:/\d{1,4}|/{0,6})"
_NOTE = re.compile(rf"(\^\^?|__?|=)?([A-Ga-g])([,']*)({_LENGTH})(\s*\.?-)?")
_SILENT = r'"[^"]*"|![^!|\s]*!|\+[^+|\s]*\+|\{[^}]*\}'
_TOKEN = re.compile(
    rf"""\[(?P<field>[A-Za-z]):(?P<value>[^\]]*)\]
    |(?P<bar>(?:\[?:*\|[|\]:]*|::+)(?:\[?\d[\d,-]*)?)
    |(?P<note>{_NOTE.pattern})
    |\[\d[\d,-]*
    |\[(?P<chord>[^\]\[|]+)\](?P<chord_length>{_LENGTH})
    |(?P<rest>[zxZX])(?P<rest_length>{_LENGTH})
    |\((?P<tuplet>[2-9](?::\d?){{0,2}})
    |(?P<broken>>{{1,3}}|<{{1,3}})|(?P<tie>-)|(?P<overlay>&)
    |{_SILENT}|y\d*|[H-Wh-w\s~.()`$\\!*:\]]
    |(?P<unknown>.)""",
    re.VERBOSE,
)
_FIELD = re.compile(r"(?![A-Ga-g]:[|:])([A-Za-z+]):(.*)")
_PROPAGATION = re.compile(r"(?:%%|I:)\s*propagate-accidentals\s+(not|octave|pitch)")


@dataclass(frozen=True)
class Tune:
    """The numbered lines of one tune, and its place in its file, from 1."""

    path: PathLike
    number: int
    lines: list[tuple[int, str]]


def _multiple(text: str) -> Fraction:
    """``3`` is three units, ``/`` a half, ``//`` a quarter and ``3/2`` one and a half."""
    above, _, below = text.partition("/")
    return Fraction(int(above or 1), int(below) if below.isdigit() else 2 ** text.count("/"))


@dataclass
class _Voice:
    settings: Settings
    name: str = ""
    notes: list[Written] = field(default_factory=list)
    now: Fraction = Fraction(0)
    bar_start: Fraction = Fraction(0)
    accidentals: dict[object, int] = field(default_factory=dict)
    #: The notes of the last chord by their place on the staff, and when that chord or rest began.
    last: dict[float, Written] = field(default_factory=dict)
    last_start: Fraction = Fraction(0)
    #: What tuplets and broken rhythms multiply the next lengths by.
    scales: list[Fraction] = field(default_factory=list)

    def advance(self, multiple: Fraction) -> None:
        self.last, self.last_start = {}, self.now
        self.now += multiple * self.settings.note_length * (self.scales.pop(0) if self.scales else 1)

    def play(self, heads: list[tuple[str, ...]], multiple: Fraction, propagation: str) -> None:
        before = self.last
        self.advance(multiple * _multiple(heads[0][3]))
        for sign, letter, marks, _, tie in heads:
            place = natural_pitch(letter, 4 + letter.islower() + marks.count("'") - marks.count(","))
            scope = place if propagation == "octave" else letter.upper()
            if sign and propagation != "not":
                self.accidentals[scope] = ACCIDENTALS[sign]
            shift = ACCIDENTALS.get(
                sign, self.accidentals.get(scope, self.settings.key.get(letter.upper(), 0))
            )
            pitch = place + shift + sum(self.settings.shifts.values())
            if not sign and place in before and before[place].tied:
                pitch = before[place].pitch
            self.last[place] = Written(self.last_start, self.now, pitch, bool(tie))
        self.notes += self.last.values()

    def scale(self, factor: Fraction, count: int) -> None:
        self.scales += [Fraction(1)] * (count - len(self.scales))
        self.scales[:count] = [scale * factor for scale in self.scales[:count]]

    def tuplet(self, text: str) -> None:
        notes, time, count = [int(number or 0) for number in f"{text}::".split(":")[:3]]
        usual = 3 if notes in (2, 4, 8) or (notes in (5, 7, 9) and self.settings.compound) else 2
        self.scale(Fraction(time or usual, notes), count or notes)

    def break_rhythm(self, signs: str) -> None:
        short = Fraction(1, 2 ** len(signs))
        first = 2 - short if signs[0] == ">" else short
        self.now = self.last_start + (self.now - self.last_start) * first
        for note in self.last.values():
            note.end = self.now
        self.scale(2 - first, 1)


class _Score:
    def __init__(self) -> None:
        self.defaults = Settings()
        self.voices: dict[str, _Voice] = {}
        self.voice = _Voice(self.defaults)
        self.declared: dict[str, str] = {}
        self.tempi: dict[Fraction, float] = {}
        self.header_tempo = ""
        self.propagation = "pitch"
        self.in_body = self.after_gap = False

    def read(self, line: str) -> None:
        if directive := _PROPAGATION.match(line):
            self.propagation = directive[1]
        self.after_gap |= self.in_body and not line
        line = re.sub(r"(?<!\\)%.*", "", line)
        if found := _FIELD.match(line):
            self._field(found[1], found[2].strip())
        # An empty line ends a tune and free text may follow, but bars after it are taken for more music.
        elif self.in_body and (not self.after_gap or "|" in line):
            for token in _TOKEN.finditer(line):
                self._token(token)
        elif not self.in_body and re.search(r"[A-Ga-g]\S*\s*\|", line):
            raise ValueError("notes come before the K: line")

    def _field(self, name: str, value: str) -> None:
        if name == "V":
            label = value.partition(" ")[0]
            if self.in_body:
                self._switch(label, value)
            else:
                self.declared[label] = value
        elif name == "Q" and not self.in_body:
            self.header_tempo = value
        elif name == "Q":
            if tempo := self.voice.settings.tempo(value):
                self.tempi[self.voice.now] = tempo
        else:
            self.voice.settings.apply(name, value)
        if name == "K" and not self.in_body:
            self.in_body = True
            self.defaults.unit = self.defaults.note_length
            self._field("Q", self.header_tempo)
            for label, declaration in (self.declared or {"1": ""}).items():
                self._switch(label, declaration)
            self.voice = next(iter(self.voices.values()))

    def _switch(self, label: str, declaration: str) -> None:
        self.voice = self.voices.setdefault(
            label, _Voice(replace(self.defaults), label * (not label.isdigit()))
        )
        self.voice.settings.apply("V", declaration.partition(" ")[2])
        if name := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', declaration):
            self.voice.name = name[1] or name[2] or ""

    def _token(self, token: re.Match[str]) -> None:
        voice = self.voice
        if token["note"] or token["chord"]:
            heads = _NOTE.findall(token["note"] or re.sub(_SILENT, "", token["chord"]))
            if not heads:
                raise ValueError(f"{token.group()[:40]!r} is not a chord")
            voice.play(heads, _multiple(token["chord_length"] or ""), self.propagation)
        elif token["bar"]:
            voice.accidentals, voice.bar_start = {}, voice.now
        elif token["rest"]:
            bars = voice.settings.bar / voice.settings.note_length if token["rest"].isupper() else 1
            voice.advance(bars * _multiple(token["rest_length"]))
        elif token["field"]:
            self._field(token["field"], token["value"].strip())
        elif token["tuplet"]:
            voice.tuplet(token["tuplet"])
        elif token["broken"]:
            voice.break_rhythm(token["broken"])
        elif token["tie"]:
            for note in voice.last.values():
                note.tied = True
        elif token["overlay"]:
            voice.now, voice.last = voice.bar_start, {}
        elif token["unknown"]:
            raise ValueError(f"{token.string[token.start() :][:12]!r} is out of place")


def split_tunes(path: PathLike) -> list[Tune]:
    """The tunes of an ABC file, each behind those fields of the file's header that all share."""
    blocks: list[list[tuple[int, str]]] = [[]]
    for number, line in numbered_lines(path):
        if line.lstrip().startswith("X:"):
            blocks.append([])
        blocks[-1].append((number, line.strip()))
    shared = [entry for entry in blocks[0] if entry[1].startswith(("L:", "M:", "I:", "%%"))]
    tunes = [shared + block for block in blocks[1:]] or blocks
    return [Tune(path, number, lines) for number, lines in enumerate(tunes, 1)]


def read_parts(tune: Tune) -> list[Part]:
    """The voices of a tune."""
    path, score = tune.path, _Score()
    for line_number, line in tune.lines:
        try:
            score.read(line)
        except (ValueError, ArithmeticError) as error:
            cause = error if isinstance(error, ValueError) else "a length is impossible"
            raise SynthError(f"{path}, line {line_number}: is not valid ABC ({cause}); correct it") from error
    if not score.in_body:
        raise SynthError(
            f"{path}: tune {tune.number} has no K: line, so is not ABC or is cut short; check it"
        )
    voices = score.voices.values()
    return [sounding(voice.name, voice.notes, score.tempi) for voice in voices if voice.notes]
