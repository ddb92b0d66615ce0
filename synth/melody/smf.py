"""The bytes of a Standard MIDI File as events.

mido is not used to read: it refuses a whole file over a chunk or a key signature that it does not know, and
spends most of its time checking messages that do not bear on the notes.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

from synth.errors import SynthError
from synth.files import PathLike, read_bytes

MAX_MIDI_BYTES = 2_000_000

NOTE_OFF, NOTE_ON, CONTROL, WHEEL, SET_TEMPO = 0x80, 0x90, 0xB0, 0xE0, 0x51
_PROGRAM, _PRESSURE, _SYSTEM, _ESCAPE, _META = 0xC0, 0xD0, 0xF0, 0xF7, 0xFF
_TRACK_NAME, _END_OF_TRACK = 0x03, 0x2F
#: The data bytes of the messages that belong on a cable, but which some recorders leave in a file.
_STRAY = {0xF1: 1, 0xF2: 2, 0xF3: 1, 0xF6: 0, 0xF8: 0, 0xFA: 0, 0xFB: 0, 0xFC: 0, 0xFE: 0}

#: The tick, track, kind, channel and two data bytes. A tempo has its microseconds a beat as the first.
Event = tuple[int, int, int, int, int, int]


@dataclass(frozen=True)
class MidiFile:
    """The header's time ``division``, each track's name, and the events of all tracks in order of time."""

    division: int
    names: list[str]
    events: list[Event]


def _quantity(track: bytes, at: int) -> tuple[int, int]:
    """A number of variable length, and the place after it."""
    value = 0
    for place in range(at, at + 5):
        value = value << 7 | track[place] & 0x7F
        if track[place] < 0x80:
            return value, place + 1
    raise ValueError("a time or length is too large")


def _read_track(track: bytes, number: int, events: list[Event]) -> str:
    """Add the track's events to ``events``, and return its name."""
    name = b""
    at = tick = running = 0
    while at < len(track):
        delta, at = (track[at], at + 1) if track[at] < 0x80 else _quantity(track, at)
        tick += delta
        status = running
        if track[at] >= 0x80:
            status, at = track[at], at + 1
        if NOTE_OFF <= status < _SYSTEM:
            running, kind = status, status & 0xF0
            size = 1 if kind in (_PROGRAM, _PRESSURE) else 2
            first, second = track[at], track[at + size - 1]
            if (first | second) >= 0x80:
                raise ValueError("a data byte is above 127")
            events.append((tick, number, kind, status & 0x0F, first, second))
        elif status == _META:
            kind = track[at]
            size, at = _quantity(track, at + 1)
            if kind == SET_TEMPO:
                events.append((tick, number, kind, 0, int.from_bytes(track[at : at + 3]), 0))
            elif kind == _TRACK_NAME:
                name = name or track[at : at + size]
        elif status in (_SYSTEM, _ESCAPE):
            size, at = _quantity(track, at)
        elif status in _STRAY:
            size = _STRAY[status]
        else:
            raise ValueError("an event is of no known kind")
        at += size
    if at > len(track):
        raise IndexError
    events.append((tick, number, _END_OF_TRACK, 0, 0, 0))
    return name.decode(errors="replace").strip("\0 ")


def _tracks(data: bytes, count: int) -> Iterator[bytes]:
    """The first ``count`` track chunks. The standard has a reader pass over chunks of other kinds."""
    at = 0
    while count:
        kind, size = struct.unpack_from(">4sI", data, at)
        at += 8 + size
        if at > len(data):
            raise IndexError
        if kind == b"MTrk":
            count -= 1
            yield data[at - size : at]


def read_midi(path: PathLike) -> MidiFile:
    """A file of type 0 or 1, bare or in a RIFF wrapper."""
    data = read_bytes(path, limit=MAX_MIDI_BYTES)
    if data[:4] == b"RIFF" and data[8:12] == b"RMID":
        data = data[max(data.find(b"MThd"), 0) :]
    if not data.startswith(b"MThd"):
        raise SynthError(f"{path}: is not a MIDI file; correct its extension, or export it as MIDI again")
    events: list[Event] = []
    try:
        kind, count, division = struct.unpack_from(">HHh", data, 8)
        if division == 0 or (division < 0 and division & 0xFF == 0):
            raise ValueError("its time division is 0")
        names = [_read_track(track, number, events) for number, track in enumerate(_tracks(data, count))]
    except (ValueError, IndexError, struct.error) as error:
        cause = error if isinstance(error, ValueError) else "it ends too early"
        raise SynthError(f"{path}: is a damaged MIDI file ({cause}); export it again") from error
    if kind == 2 and count > 1:
        raise SynthError(f"{path}: is a type 2 MIDI file of separate sequences; export it as type 0 or 1")
    events.sort(key=itemgetter(0))
    return MidiFile(division, names, events)
