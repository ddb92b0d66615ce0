"""MusicXML, plain or compressed.

music21 is not used here: it lets parts drift apart after a bar that one of them does not fill, and lengthens
a bar for a direction or a hidden voice that reaches past its end. Either changes the top line unnoticed.
"""

import io
import zipfile
import zlib
from fractions import Fraction
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from synth.errors import SynthError
from synth.files import PathLike, read_bytes
from synth.melody.musicxml_measures import Bar, Player, drums
from synth.melody.notation import Staff, Written, sounding
from synth.melody.parts import Part

MAX_XML_BYTES = 30_000_000

_DAMAGE = (SyntaxError, zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, RuntimeError)
_CONTAINER = "META-INF/container.xml"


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
    except _DAMAGE as error:
        raise SynthError(f"{path}: is damaged or is not MusicXML ({error}); export it again") from error
    if root.tag != "score-partwise":
        raise SynthError(f"{path}: is XML of the kind <{root.tag[:60]}>; export it as partwise MusicXML")
    return root


def _bars(part: Element, player: Player, path: PathLike) -> list[Bar]:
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


def _align(parts: list[list[Bar]]) -> None:
    """Where the parts share bar lines, make each bar as long as in the part whose notes fill it most."""
    if len(set(map(len, parts))) == 1:
        for bars in zip(*parts, strict=True):
            length = max(bar.length for bar in [bar for bar in bars if bar.notes] or bars)
            for bar in bars:
                for note, *_ in bar.notes:
                    if note.tied and note.end == bar.length:
                        note.end = length
                bar.length = length


def _staves(name: str, bars: list[Bar], count: int, tempi: dict[Fraction, float]) -> list[Staff]:
    """One part's ``count`` staves, timed from the start. Its tempi are added to ``tempi``."""
    bar_lines: list[Fraction] = []
    staves = {n + 1: Staff(name, bar_lines=bar_lines) for n in range(min(count, 100))}
    start = Fraction(0)
    for bar in bars:
        bar_lines.append(start)
        for note, number, key, metre in bar.notes:
            if number not in staves:
                staves[number] = Staff(name, bar_lines=bar_lines)
            from_start = Written(start + note.start, start + note.end, note.pitch, note.tied)
            staves[number].add(from_start, key, metre)
        for time, tempo in bar.tempi.items():
            tempi.setdefault(start + time, tempo)
        start += bar.length
    return [staves[number] for number in sorted(staves)]


def read_parts(path: PathLike) -> list[Part]:
    """The staves of a MusicXML score, from the top, at sounding pitch. An unplayed one has no notes."""
    root = _document(path)
    listed = {part.get("id"): part for part in root.iter("score-part")}
    listings = [listed.get(part.get("id"), Element("score-part")) for part in root.findall("part")]
    names = [" ".join(listing.findtext("part-name", "").split()) for listing in listings]
    players = [Player(drums(listing)) for listing in listings]
    parts = [_bars(part, player, path) for part, player in zip(root.findall("part"), players, strict=True)]
    _align(parts)
    tempi: dict[Fraction, float] = {}
    staves = [
        staff
        for name, bars, player in zip(names, parts, players, strict=True)
        for staff in _staves(name, bars, player.staves, tempi)
    ]
    try:
        return sounding(staves, tempi)
    except OverflowError as error:
        raise SynthError(
            f"{path}: is not valid MusicXML (a length is impossible); export it again"
        ) from error
