"""From the bytes of a MIDI file to its events.

Only the framing is checked here. What an event holds is left as bytes, so that an odd value in one that does
not matter cannot block the notes.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from synth.errors import SynthError
from synth.files import PathLike, read_bytes

MAX_MIDI_BYTES = 2_000_000

#: Kinds of channel message. The low four bits of a status are the channel.
NOTE_OFF, NOTE_ON, CONTROLLER, PROGRAM, PRESSURE, WHEEL = 0x80, 0x90, 0xB0, 0xC0, 0xD0, 0xE0
SYSEX, SYSEX_END, META = 0xF0, 0xF7, 0xFF
#: A meta event's status is FF followed by its type.
TRACK_NAME, DEVICE_NAME, PORT, END_OF_TRACK = 0xFF03, 0xFF09, 0xFF21, 0xFF2F
TEMPO, TIME_SIGNATURE, KEY_SIGNATURE = 0xFF51, 0xFF58, 0xFF59

#: Time code, song position and song select, which a recorder may leave in. Other system messages are bare.
_SYSTEM_LENGTHS = {0xF1: 1, 0xF2: 2, 0xF3: 1}


class Event(NamedTuple):
    """``tick`` counts from the start of the file, and ``track`` from 0."""

    tick: int
    track: int
    status: int
    data: bytes


class MidiFile(NamedTuple):
    """``division`` is the ticks in a quarter note or, if negative, an SMPTE frame rate and resolution."""

    division: int
    tracks: list[list[Event]]


def read_file(path: PathLike) -> MidiFile:
    """The events of a type 0 or type 1 file, which may be in a RIFF wrapper."""
    data = read_bytes(path, limit=MAX_MIDI_BYTES)
    if data[:4] == b"RIFF" and data[8:12] == b"RMID":
        data = data[max(data.find(b"MThd"), 0) :]
    if not data.startswith(b"MThd"):
        raise SynthError(f"{path}: is not a MIDI file; correct its extension, or export it as MIDI again")
    try:
        file_type, count, division = struct.unpack_from(">HHh", data, 8)
        chunks = _track_chunks(data)
        tracks = [list(_events(next(chunks), number)) for number in range(count)]
        if division == 0 or (division < 0 and division & 0xFF == 0):
            raise ValueError("its time division is 0")
    except (EOFError, IndexError, struct.error, ValueError) as error:
        cause = error if isinstance(error, ValueError) else "it ends too early"
        raise SynthError(f"{path}: is a damaged MIDI file ({cause}); export it again") from error
    if file_type == 2 and count > 1:
        raise SynthError(f"{path}: is a type 2 MIDI file of separate sequences; export it as type 0 or 1")
    return MidiFile(division, tracks)


def _track_chunks(data: bytes) -> Iterator[bytes]:
    """The body of each track. The standard has a reader pass over other chunks, such as Yamaha's."""
    start = 0
    while start < len(data):
        kind, length = struct.unpack_from(">4sI", data, start)
        body, start = _take(data, start + 8, length)
        if kind == b"MTrk":
            yield body
    raise EOFError


def _take(data: bytes, start: int, length: int) -> tuple[bytes, int]:
    """So many bytes, and the position after them."""
    end = start + length
    if end > len(data):
        raise EOFError
    return data[start:end], end


def _number(data: bytes, start: int) -> tuple[int, int]:
    """A number of variable length, seven bits to a byte, and the position after it."""
    number = 0
    for position in range(start, start + 5):
        number = number << 7 | data[position] & 0x7F
        if data[position] < 0x80:
            return number, position + 1
    raise ValueError("a time or a length has no end")


def _events(chunk: bytes, track: int) -> Iterator[Event]:
    """One track's events. A system exclusive message comes whole, without its first and last bytes."""
    tick = position = running_status = 0
    sysex = bytearray()
    while position < len(chunk):
        delta, position = _number(chunk, position)
        tick += delta
        status = chunk[position]
        if status >= 0x80:
            position += 1
        elif running_status:
            status = running_status
        else:
            raise ValueError(f"track {track + 1} has an event of no kind")

        if status < SYSEX:
            running_status, kind = status, status & 0xF0
            data, position = _take(chunk, position, 1 if kind in (PROGRAM, PRESSURE) else 2)
            if kind <= NOTE_ON and data[0] > 127:
                raise ValueError(f"track {track + 1} has a note numbered {data[0]}")
            yield Event(tick, track, status, data)
        elif status == META:
            status = META << 8 | chunk[position]
            if status == END_OF_TRACK:
                yield Event(tick, track, status, b"")
                return
            length, position = _number(chunk, position + 1)
            data, position = _take(chunk, position, length)
            yield Event(tick, track, status, data)
        elif status in (SYSEX, SYSEX_END):
            length, position = _number(chunk, position)
            packet, position = _take(chunk, position, length)
            if status == SYSEX or packet.startswith(b"\xf0"):
                sysex.clear()
            sysex += packet.removeprefix(b"\xf0")
            goes_on = position < len(chunk) and chunk[_number(chunk, position)[1]] == SYSEX_END
            if sysex.endswith(b"\xf7") or not goes_on:
                yield Event(tick, track, SYSEX, bytes(sysex).removesuffix(b"\xf7"))
                sysex.clear()
        else:
            position += _SYSTEM_LENGTHS.get(status, 0)
