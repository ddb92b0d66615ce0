"""ABC notation, by the standard's version 2.1.

music21 is not used here: it forgets accidentals within a bar, ignores inline key changes, drops notes under
a fermata and plays interleaved voices one after another, all without an error.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from synth.errors import SynthError
from synth.files import PathLike
from synth.melody.abc_fields import ACCIDENTAL, LENGTH, VoiceSettings, multiple
from synth.melody.abc_voice import Voice
from synth.melody.notation import Staff, bar_length, numbered_lines, sounding
from synth.melody.parts import Part

_NOTE = re.compile(rf"({ACCIDENTAL})?([A-Ga-g])([,']*)({LENGTH})(\s*\.?-)?")
_SILENT = r'"[^"]*"|![^!|\s]*!|\+[^+|\s]*\+|\{[^}]*\}'
_TOKEN = re.compile(
    rf"""\[(?P<field>[A-Za-z]):(?P<value>[^\]]*)\]
    |(?P<bar>(?:\[?:*\|[|\]:]*|::+)(?:\[?\d[\d,-]*)?)
    |(?P<note>{_NOTE.pattern})
    |\[\d[\d,-]*
    |\[(?P<chord>[^\]\[|]+)\](?P<chord_length>{LENGTH})
    |(?P<rest>[zxZX])(?P<rest_length>{LENGTH})
    |\((?P<tuplet>(?:[1-9]\d|[2-9])(?::\d{{0,2}}){{0,2}})
    |(?P<broken>>{{1,3}}|<{{1,3}})|(?P<tie>-)|(?P<overlay>\(&|&\)|&+)
    |(?P<slash>!style=rhythm!)
    |{_SILENT}|y\d*|[H-Wh-w\s~.()`$\\!*:\]]
    |(?P<unknown>.)""",
    re.VERBOSE,
)
_FIELD = re.compile(r"(?![A-Ga-g]:[|:])([A-Za-z+]):(.*)")
_TEXT_BLOCK = re.compile(r"(?:%%|I:)\s*(begin|end)(?:text|ps|svg|ml|js)\b")
#: Signs of words: letters that are no note, rest or usual ornament, and a colon that is no repeat or tuplet.
_PROSE = re.compile(r"[h-twINQUVWY]|[A-Za-z]:\s")


@dataclass(frozen=True)
class Tune:
    """The numbered lines of one tune, and its place in its file, from 1."""

    path: PathLike
    number: int
    lines: list[tuple[int, str]]


def _is_music(line: str) -> bool:
    """Whether a line could be nothing but notes."""
    bare = re.sub(rf"{_SILENT}|\[[A-Za-z]:[^\]]*\]", "", line)
    return not _PROSE.search(bare) and not any(token["unknown"] for token in _TOKEN.finditer(line))


class _Score:
    def __init__(self) -> None:
        self.defaults = VoiceSettings()
        self.voices: dict[str, Voice] = {}
        self.voice = Voice(self.defaults, Staff())
        #: The label of the latest V: field, and the fields that the header has for each label.
        self.label = ""
        self.declared: dict[str, list[tuple[str, str]]] = {}
        self.muted: set[str] = set()
        self.tempi: dict[Fraction, float] = {}
        self.header_tempo = ""
        self.propagation = "pitch"
        self.in_body = self.ended = self.slash = False
        #: Whether the body has had an empty line, and whether music has come since the latest.
        self.after_gap = self.resumed = False

    @property
    def has_notes(self) -> bool:
        return any(voice.has_notes for voice in self.voices.values())

    def read(self, line: str) -> None:
        if self.in_body and not line:
            self.after_gap, self.resumed = True, False
        line = re.sub(r"(?<!\\)%.*", "", re.sub(r"^%%", "I:", line))
        if self.ended or not line:
            return
        found = _FIELD.match(line)
        if self.after_gap and not self._goes_on(line, found):
            self.ended = self.has_notes
        elif found:
            self._field(found[1], found[2].strip())
        elif self.in_body:
            self.resumed = True
            for token in _TOKEN.finditer(line):
                self._token(token)
        elif re.search(r"[A-Ga-g]\S*\s*\|", line):
            raise ValueError("notes come before the K: line")

    def _goes_on(self, line: str, field: re.Match[str] | None) -> bool:
        """Whether a line that comes after an empty one belongs to the tune.

        By the standard it never does, but people space out their music. So the tune goes on until words, a
        new title, or notes after a final bar line that no P: field announces.
        """
        if field:
            return field[1] != "T"
        if self.resumed:
            return _is_music(line)
        bar_is_open = self.voice.has_notes and self.voice.now not in self.voice.staff.bar_lines[-1:]
        switch = re.match(r"\[V:\s*([^\s\]]+)", line)
        voice = self.voices.get(switch[1]) if switch else self.voice
        return _is_music(line) and bool("|" in line or switch or bar_is_open) and not (voice and voice.closed)

    def _field(self, name: str, value: str) -> None:
        if name == "V":
            self.label = value.partition(" ")[0]
            self._for_voice(self.label, name, value)
        elif name == "I":
            self._directive(value)
        elif name == "P":
            self.voice.closed = False
        elif name == "Q" and not self.in_body:
            self.header_tempo = value
        elif name == "Q":
            if tempo := self.voice.settings.tempo(value):
                self.tempi[self.voice.now] = tempo
        else:
            self.voice.settings.apply(name, value)
        if name == "K" and not self.in_body:
            self._open_body()

    def _open_body(self) -> None:
        self.in_body, self.label = True, ""
        self.defaults.close_header()
        self._field("Q", self.header_tempo)
        for_first_voice = self.declared.pop("", [])
        for label, fields in (self.declared or {"1": [("V", "1")]}).items():
            for name, value in fields:
                self._for_voice(label, name, value)
        self.voice = next(iter(self.voices.values()))
        for name, value in for_first_voice:
            self.voice.settings.apply(name, value)

    def _for_voice(self, label: str, name: str, value: str) -> None:
        """Take in a field that is for one voice. Those in the header wait for its end."""
        if not self.in_body:
            self.declared.setdefault(label, []).append((name, value))
        elif name == "V":
            self._switch(label, value)
        else:
            self.voice.settings.apply(name, value)

    def _directive(self, text: str) -> None:
        if found := re.match(r"propagate-accidentals\s+(not|octave|pitch)", text):
            self.propagation = found[1]
        elif found := re.match(r"MIDI[\s=]+(no)?barlines", text):
            self.propagation = "not" if found[1] else "pitch"
        elif found := re.match(r"MIDI[\s=]+voice\s+(?:([^\s=]+)\s+)?(?:\S+=\S+\s+)*mute\b", text):
            self.muted.add(found[1] or self.label or "1")
        elif self._is_for_one_voice(text):
            self._for_voice(self.label, "I", text)
        else:
            for settings in [self.defaults, *(voice.settings for voice in self.voices.values())]:
                settings.apply("I", text)

    def _is_for_one_voice(self, directive: str) -> bool:
        """A channel always is. Others are after a V: field or a note; in the header, only MIDI commands."""
        if re.match(r"MIDI[\s=]+channel", directive):
            return True
        if self.in_body:
            return bool(self.label) or self.has_notes
        return bool(self.label) and directive.startswith("MIDI")

    def _switch(self, label: str, declaration: str) -> None:
        if label not in self.voices:
            self.voices[label] = Voice(replace(self.defaults), Staff("" if label.isdigit() else label))
        self.voice = self.voices[label]
        self.voice.settings.apply("V", declaration.partition(" ")[2])
        if name := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', declaration):
            self.voice.staff.name = name[1] or name[2] or ""

    def _token(self, token: re.Match[str]) -> None:
        voice = self.voice
        if token["note"] or token["chord"]:
            heads = _NOTE.findall(token["note"] or re.sub(_SILENT, "", token["chord"]))
            if not heads:
                raise ValueError(f"{token.group()[:40]!r} is not a chord")
            voice.play(heads, multiple(token["chord_length"] or ""), self.propagation, slash=self.slash)
            self.slash = False
        elif token["bar"]:
            voice.bar_line(final=token["bar"].endswith("|]") and not token["bar"].startswith("["))
        elif token["rest"]:
            units_a_bar = bar_length(voice.settings.metre) / voice.settings.note_length
            units = units_a_bar if token["rest"].isupper() else 1
            voice.advance(units * multiple(token["rest_length"]))
        elif token["field"]:
            self._field(token["field"], token["value"].strip())
        elif token["tuplet"]:
            voice.tuplet(token["tuplet"])
        elif token["broken"]:
            voice.break_rhythm(token["broken"])
        elif token["tie"]:
            for note in voice.last.values():
                note.tied = True
        elif token["overlay"] == "(&":
            voice.overlay_start = voice.now
        elif token["overlay"] == "&)":
            voice.end_overlay()
        elif token["overlay"]:
            voice.go_back(len(token["overlay"]))
        elif token["slash"]:
            self.slash = True
        elif token["unknown"]:
            raise ValueError(f"{token.string[token.start() :][:12]!r} is out of place")


def _outside_text_blocks(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The lines, less those from ``%%begintext`` to ``%%endtext`` and the like. An unclosed block is kept."""
    block: list[tuple[int, str]] = []
    for number, line in lines:
        edge = _TEXT_BLOCK.match(line)
        if edge and edge[1] == "end":
            block = []
        elif edge:
            yield from block
            block = [(number, line)]
        elif block:
            block.append((number, line))
        else:
            yield number, line
    yield from block


def split_tunes(path: PathLike) -> list[Tune]:
    """The tunes of an ABC file, each behind those fields of the file's header that all share."""
    blocks: list[list[tuple[int, str]]] = [[]]
    for number, line in _outside_text_blocks((number, line.strip()) for number, line in numbered_lines(path)):
        if line.startswith("X:"):
            blocks.append([])
        blocks[-1].append((number, line))
    shared = [entry for entry in blocks[0] if entry[1].startswith(("L:", "M:", "I:", "%%"))]
    tunes = [shared + block for block in blocks[1:]] or blocks
    return [Tune(path, number, lines) for number, lines in enumerate(tunes, 1)]


def read_parts(tune: Tune) -> list[Part]:
    """The voices of a tune. One of drums, or a muted one, keeps its place but has no notes."""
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
    staves = [
        Staff(voice.staff.name) if label in score.muted else voice.staff
        for label, voice in score.voices.items()
        if voice.has_notes
    ]
    return sounding(staves, score.tempi)
