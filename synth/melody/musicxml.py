"""MusicXML, plain or compressed.

music21 is not used here: it lets parts drift apart after a bar that one of them does not fill, and lengthens
a bar for a direction or a hidden voice that reaches past its end. Either changes the top line unnoticed.
"""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from synth.errors import SynthError
from synth.files import PathLike, read_bytes
from synth.melody.names import natural_pitch
from synth.melody.notation import Written, sounding
from synth.melody.parts import Part

MAX_XML_BYTES = 30_000_000

_CONTAINER = "META-INF/container.xml"
_QUARTERS_IN = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25, "32nd": 0.125}


def _member(archive: zipfile.ZipFile, name: str, path: PathLike) -> bytes:
    if archive.getinfo(name).file_size > MAX_XML_BYTES:
        raise SynthError(f"{path}: unpacks to more than the limit of {MAX_XML_BYTES / 1e6:g} MB; split it")
    with archive.open(name) as member:
        return member.read(MAX_XML_BYTES)


def _unpack(data: bytes, path: PathLike) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = [name for name in archive.namelist() if name.lower().endswith((".xml", ".musicxml"))]
        if _CONTAINER in names:
            container = ElementTree.fromstring(_member(archive, _CONTAINER, path))
            names = [entry.attrib["full-path"] for entry in container.iterfind(".//{*}rootfile")]
        if not names:
            raise SynthError(f"{path}: is an archive without a score; export it as MusicXML")
        return _member(archive, names[0], path)


def _document(path: PathLike) -> Element:
    data = read_bytes(path, limit=MAX_XML_BYTES)
    try:
        root = ElementTree.fromstring(_unpack(data, path) if data.startswith(b"PK") else data)
    except (
        SyntaxError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        ValueError,
        RuntimeError,
    ) as error:
        raise SynthError(f"{path}: is damaged or is not MusicXML ({error}); export it again") from error
    if root.tag != "score-partwise":
        raise SynthError(f"{path}: is XML of the kind <{root.tag[:60]}>; export it as partwise MusicXML")
    return root


@lru_cache(maxsize=1024)
def _quarters(duration: str, divisions: str) -> Fraction:
    if not (float(duration) >= 0 and float(divisions) > 0):
        raise ValueError("a length is impossible")
    return Fraction(float(duration)) / Fraction(float(divisions))


def _tempo(element: Element) -> float | None:
    """The quarter notes a minute that a direction prints, or else those that it or a ``sound`` plays at."""
    for mark in element.iter("metronome"):
        rate = re.search(r"\d+\.?\d*", mark.findtext("per-minute", ""))
        if rate and (beat := _QUARTERS_IN.get(mark.findtext("beat-unit", "").strip())):
            return float(rate.group()) * beat * (2 - 0.5 ** len(mark.findall("beat-unit-dot")))
    for sound in element.iter("sound"):
        if tempo := float(sound.get("tempo") or 0):
            return tempo
    return None


@dataclass
class _Bar:
    """One part's measure, with times from its start. Each note has the number of its staff."""

    notes: list[tuple[int, Written]] = field(default_factory=list)
    tempi: dict[Fraction, float] = field(default_factory=dict)
    length: Fraction = Fraction(0)


@dataclass
class _Player:
    """The attributes in force as one part is read. ``shifts`` has semitones by staff, or at 0 for all."""

    divisions: str = "1"
    metre: Fraction = Fraction(4)
    staves: int = 1
    shifts: dict[int, float] = field(default_factory=dict)

    def read(self, measure: Element) -> _Bar:
        bar = _Bar()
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
                if element.find("cue") is None and (pitch := element.find("pitch")) is not None:
                    bar.notes.append(self._note(element, pitch, onset, onset + length))
        bar.length = max(bar.length, now) or self.metre
        return bar

    def _take(self, attributes: Element) -> None:
        self.divisions = attributes.findtext("divisions") or self.divisions
        self.staves = max(self.staves, int(attributes.findtext("staves") or 1))
        beats, unit = (attributes.findtext(f"time/{name}", "").strip() for name in ("beats", "beat-type"))
        if beats and unit.isdecimal() and int(unit):
            self.metre = Fraction(4 * sum(map(int, re.findall(r"\d+", beats))), int(unit))
        for transpose in attributes.findall("transpose"):
            staff = int(transpose.get("number", 0))
            semitones, octaves = (float(transpose.findtext(n) or 0) for n in ("chromatic", "octave-change"))
            self.shifts = (self.shifts if staff else {}) | {staff: semitones + 12 * octaves}

    def _length(self, element: Element) -> Fraction:
        if not (duration := element.findtext("duration")):
            raise ValueError(f"a {element.tag} has no duration")
        return _quarters(duration, self.divisions)

    def _note(self, note: Element, pitch: Element, start: Fraction, end: Fraction) -> tuple[int, Written]:
        staff, step = int(note.findtext("staff") or 1), pitch.findtext("step", "").strip()
        if step.upper() not in tuple("ABCDEFG"):
            raise ValueError(f"{step[:40]!r} is not a step from A to G")
        written = natural_pitch(step, int(pitch.findtext("octave", ""))) + float(pitch.findtext("alter") or 0)
        ties = note.findall("tie") or note.iter("tied")
        tied = any(tie.get("type") in ("start", "continue") for tie in ties)
        return staff, Written(start, end, written + self.shifts.get(staff, self.shifts.get(0, 0)), tied)


def _bars(part: Element, player: _Player, path: PathLike) -> list[_Bar]:
    bars = []
    for measure in part.findall("measure"):
        try:
            bars.append(player.read(measure))
        except (ValueError, ArithmeticError) as error:
            where = f"{path}, measure {measure.get('number', '?')[:20]!r}"
            raise SynthError(
                f"{where}: is not valid MusicXML ({str(error)[:200]}); export it again"
            ) from error
    return bars


def _align(parts: list[list[_Bar]]) -> None:
    """Where the parts share bar lines, make each bar as long as in the part whose notes fill it most."""
    if len(set(map(len, parts))) == 1:
        for bars in zip(*parts, strict=True):
            length = max(bar.length for bar in [bar for bar in bars if bar.notes] or bars)
            for bar in bars:
                for _, note in bar.notes:
                    if note.tied and note.end == bar.length:
                        note.end = length
                bar.length = length


def _staves(bars: list[_Bar], count: int, tempi: dict[Fraction, float]) -> list[list[Written]]:
    """The notes of one part's ``count`` staves, timed from the start. Its tempi are added to ``tempi``."""
    staves: dict[int, list[Written]] = defaultdict(list, {n + 1: [] for n in range(min(count, 100))})
    start = Fraction(0)
    for bar in bars:
        for staff, note in bar.notes:
            staves[staff].append(Written(start + note.start, start + note.end, note.pitch, note.tied))
        for time, tempo in bar.tempi.items():
            tempi.setdefault(start + time, tempo)
        start += bar.length
    return [staves[number] for number in sorted(staves)]


def read_parts(path: PathLike) -> list[Part]:
    """The staves of a MusicXML score, from the top, at sounding pitch."""
    root = _document(path)
    listed = {part.get("id"): part.findtext("part-name", "") for part in root.iter("score-part")}
    names = [" ".join(listed.get(part.get("id"), "").split()) for part in root.findall("part")]
    players = [_Player() for _ in names]
    parts = [_bars(part, player, path) for part, player in zip(root.findall("part"), players, strict=True)]
    _align(parts)
    tempi: dict[Fraction, float] = {}
    staves = [
        (name, notes)
        for name, bars, player in zip(names, parts, players, strict=True)
        for notes in _staves(bars, player.staves, tempi)
    ]
    try:
        return [sounding(name, notes, tempi) for name, notes in staves]
    except OverflowError as error:
        raise SynthError(
            f"{path}: is not valid MusicXML (a length is impossible); export it again"
        ) from error
