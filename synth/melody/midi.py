"""Standard MIDI files, in and out.

This uses mido's messages directly. pretty_midi drops tempo changes outside the first track, refuses long
files of high resolution, and takes memory in proportion to their ticks.
"""

import io
import struct
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import mido
import numpy as np
from mido.midifiles.meta import MetaSpec_key_signature, add_meta_spec

from synth.errors import SynthError, check_range
from synth.files import PathLike, read_bytes
from synth.melody.melody import Melody
from synth.melody.parts import Note, Part

MAX_MIDI_BYTES = 2_000_000

#: A tick is 0.15 ms, and seven notes a second fall on whole ticks.
_TICKS_PER_BEAT = 3360
_TEMPO = 500_000
_BEND_SEMITONES = 2
_BEND_STEPS = 8192
_DRUMS = 9
_RPN_HIGH, _RPN_LOW, _NRPN, _DATA_HIGH, _DATA_LOW = 101, 100, (98, 99), 6, 38
_RESET_CONTROLLERS = 121


class _AnyKeySignature(MetaSpec_key_signature):
    """Some sequencers write keys that do not exist, for which mido would refuse the whole file."""

    type = "key_signature"

    def decode(self, message: Any, data: list[int]) -> None:
        with suppress(mido.KeySignatureError):
            super().decode(message, data)


add_meta_spec(_AnyKeySignature)


def midi_bytes(melody: Melody, *, program: int = 40) -> bytes:
    """``melody`` as a MIDI file for General MIDI ``program`` (from 0; 40 is the violin).

    Times are kept to 0.08 ms, and fractional pitches as bends. A note ends by the onset of the next.
    """
    name = melody.source or "melody"
    check_range("program", program, 0, 127)
    keys = np.rint(melody.pitches).astype(int)
    if ((keys < 0) | (keys > 127)).any():
        raise SynthError(f"{name}: has a pitch outside MIDI's 0 to 127; transpose it")
    ticks_per_second = _TICKS_PER_BEAT * 1e6 / _TEMPO
    starts, ends = np.rint(np.array([melody.onsets, melody.offsets]) * ticks_per_second)
    if (np.diff(starts, prepend=-1) < 1).any() or (ends >= 2**28).any():
        raise SynthError(
            f"{name}: MIDI needs notes 0.2 ms apart or more, from 0 s to 11 hours; check its times"
        )
    ends = np.minimum(np.maximum(ends, starts + 1), np.append(starts[1:], np.inf))
    bends = np.rint((melody.pitches - keys) * _BEND_STEPS / _BEND_SEMITONES).astype(int)

    track = [mido.MetaMessage("set_tempo", tempo=_TEMPO), mido.Message("program_change", program=program)]
    if bends.any():
        for control, value in (_RPN_HIGH, 0), (_RPN_LOW, 0), (_DATA_HIGH, _BEND_SEMITONES), (_DATA_LOW, 0):
            track.append(mido.Message("control_change", control=control, value=value))
    now = bent = 0
    for start, end, key, bend in np.column_stack([starts, ends, keys, bends]).astype(int).tolist():
        if bend != bent:
            track.append(mido.Message("pitchwheel", pitch=bend, time=start - now))
            now, bent = start, bend
        track.append(mido.Message("note_on", note=key, velocity=100, time=start - now))
        track.append(mido.Message("note_off", note=key, time=end - start))
        now = end
    file = io.BytesIO()
    mido.MidiFile(type=0, ticks_per_beat=_TICKS_PER_BEAT, tracks=[mido.MidiTrack(track)]).save(file=file)
    return file.getvalue()


@dataclass
class _Wheel:
    """The history of one channel's pitch wheel, in semitones."""

    times: list[float] = field(default_factory=lambda: [0.0])
    bends: list[float] = field(default_factory=lambda: [0.0])
    controls: dict[int, int] = field(default_factory=lambda: {_DATA_HIGH: _BEND_SEMITONES, _DATA_LOW: 0})

    def control(self, time: float, number: int, value: int) -> None:
        if number == _RESET_CONTROLLERS:
            self.move(time, 0)
        elif number in _NRPN:
            self.controls[_RPN_HIGH] = 127
        elif (
            number in (_RPN_HIGH, _RPN_LOW)
            or self.controls.get(_RPN_HIGH) == self.controls.get(_RPN_LOW) == 0
        ):
            self.controls[number] = value

    def move(self, time: float, position: int) -> None:
        self.times.append(time)
        self.bends.append(
            position / _BEND_STEPS * (self.controls[_DATA_HIGH] + self.controls[_DATA_LOW] / 100)
        )

    def bent(self, note: Note) -> Note:
        """``note`` at its median bend over time, so that a scoop or vibrato leaves its pitch alone."""
        first, last = bisect_right(self.times, note.onset), bisect_left(self.times, note.offset)
        bend = self.bends[first - 1]
        if last > first:
            spans = np.diff([note.onset, *self.times[first:last], note.offset])
            bend = float(np.quantile(self.bends[first - 1 : last], 0.5, weights=spans, method="inverted_cdf"))
        return note._replace(pitch=note.pitch + bend) if bend else note


def _known_chunks(data: bytes) -> Iterator[bytes]:
    """The standard has a reader pass over chunks of other kinds, such as Yamaha's. mido stops at them."""
    start = 0
    while start < len(data):
        end = start + 8 + int.from_bytes(data[start + 4 : start + 8])
        if data.startswith((b"MThd", b"MTrk"), start):
            yield data[start:end]
        start = end


def _parse(path: PathLike) -> mido.MidiFile:
    data = read_bytes(path, limit=MAX_MIDI_BYTES)
    if data[:4] == b"RIFF" and data[8:12] == b"RMID":
        data = data[max(data.find(b"MThd"), 0) :]
    if not data.startswith(b"MThd"):
        raise SynthError(f"{path}: is not a MIDI file; correct its extension, or export it as MIDI again")
    try:
        midi = mido.MidiFile(file=io.BytesIO(b"".join(_known_chunks(data))))
    except (EOFError, OSError, ValueError, LookupError, struct.error) as error:
        cause = "it ends too early" if isinstance(error, EOFError) else error
        raise SynthError(f"{path}: is a damaged MIDI file ({cause}); export it again") from error
    if midi.type == 2 and len(midi.tracks) > 1:
        raise SynthError(f"{path}: is a type 2 MIDI file of separate sequences; export it as type 0 or 1")
    if midi.ticks_per_beat == 0 or (midi.ticks_per_beat < 0 and midi.ticks_per_beat & 0xFF == 0):
        raise SynthError(f"{path}: is a damaged MIDI file (its time division is 0); export it again")
    return midi


def _timed(midi: mido.MidiFile) -> Iterator[tuple[float, int, Any]]:
    """The time in seconds, track number and message of every event, in order of time."""
    events = []
    for number, track in enumerate(midi.tracks):
        tick = 0
        for message in track:
            tick += message.time
            events.append((tick, number, message))
    events.sort(key=lambda event: event[0])

    division = midi.ticks_per_beat
    if division > 0:
        tick_length = _TEMPO / 1e6 / division
    else:
        # SMPTE: minus the frames per second (29 stands for 29.97), then the ticks per frame. Tempo is moot.
        frames = -(division >> 8)
        tick_length = 1 / ((30 / 1.001 if frames == 29 else frames) * (division & 0xFF))
    since_tick, since_time = 0, 0.0
    for tick, number, message in events:
        time = since_time + (tick - since_tick) * tick_length
        if message.type == "set_tempo" and division > 0 and message.tempo:
            since_tick, since_time, tick_length = tick, time, message.tempo / 1e6 / division
        yield time, number, message


def _spans(presses: list[tuple[float, bool]]) -> list[tuple[float, float | None]]:
    """The onset and offset of each note of one key, from the times when it went down (True) and up."""
    downs, ups = ([time for time, down in presses if down == wanted] for wanted in (True, False))
    if len(downs) == len(ups) and all(down <= up for down, up in zip(downs, ups, strict=True)):
        return list(zip(downs, ups, strict=True))
    # They do not pair up, so each note lasts until the key next moves.
    moves = pairwise([*presses, (None, False)])
    return [(onset, offset) for (onset, down), (offset, _) in moves if down and onset is not None]


def _notes(keys: dict[int, list[tuple[float, bool]]], end: float) -> list[Note]:
    """One part's notes. One that is never released lasts until the next, or the ``end`` of the file."""
    spans = [(onset, offset, key) for key, presses in keys.items() for onset, offset in _spans(presses)]
    following = dict(pairwise(sorted({end, *(onset for onset, _, _ in spans)})))
    notes = [Note(on, following.get(on, end) if off is None else off, key) for on, off, key in spans]
    return [note for note in notes if note.offset > note.onset]


def read_parts(path: PathLike) -> list[Part]:
    """The pitched notes of a MIDI file: one part for each channel of each track."""
    midi = _parse(path)
    wheels: dict[int, _Wheel] = defaultdict(_Wheel)
    presses: dict[tuple[int, int], dict[int, list[tuple[float, bool]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    time = 0.0
    for time, track, message in _timed(midi):
        if message.type == "pitchwheel":
            wheels[message.channel].move(time, message.pitch)
        elif message.type == "control_change":
            wheels[message.channel].control(time, message.control, message.value)
        elif message.type in ("note_on", "note_off") and message.channel != _DRUMS:
            down = message.type == "note_on" and message.velocity > 0
            presses[track, message.channel][message.note].append((time, down))
    names = [track.name.encode(midi.charset).decode(errors="replace").strip("\0 ") for track in midi.tracks]
    return [
        Part(names[track], list(map(wheels[channel].bent, notes)), played=True)
        for (track, channel), keys in sorted(presses.items())
        if (notes := _notes(keys, time))
    ]
