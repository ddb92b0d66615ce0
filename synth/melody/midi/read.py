"""Playing a MIDI file's events, and gathering the notes that sound into parts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple

from charset_normalizer import from_bytes

from synth.files import PathLike
from synth.melody.key import Key, respelt
from synth.melody.midi.events import (
    DEVICE_NAME,
    KEY_SIGNATURE,
    NOTE_OFF,
    NOTE_ON,
    PORT,
    SYSEX,
    TRACK_NAME,
    Event,
    read_file,
)
from synth.melody.midi.synthesiser import History, Synthesiser
from synth.melody.midi.timing import Timing
from synth.melody.parts import Note, Part

_FIRST_PORT = b"\0"


class _Move(NamedTuple):
    """A key goes down or up. Only one that goes down and is not a drum has a pitch."""

    time: float
    down: bool
    pitch: float | None = None


@dataclass
class _Voice:
    """What one track plays on one channel of one port."""

    track: int
    port: bytes
    channel: int
    history: History
    moves: dict[int, list[_Move]] = field(default_factory=lambda: defaultdict(list))
    #: The manager of its MPE zone, and its transposition, at its first pitched note.
    zone: int | None = None
    transposition: int | None = None


def read_parts(path: PathLike) -> list[Part]:
    """The pitched notes of a MIDI file: one part for each channel, or MPE zone, of each track."""
    division, tracks = read_file(path)
    events = sorted(chain.from_iterable(tracks), key=attrgetter("tick"))
    timing = Timing(division, events)
    end = timing.seconds(events[-1].tick) if events else 0.0
    signatures = [event for event in events if event.status == KEY_SIGNATURE]

    parts = []
    for voices in _instruments(_play(events, [_opening_port(track) for track in tracks], timing)):
        if notes := _notes(voices, end):
            first, start = voices[0], min(note.onset for note in notes)
            so_far = [event for event in signatures if timing.seconds(event.tick) <= start]
            key = _key(so_far, first.track, first.transposition or 0)
            name = _name(tracks[first.track])
            parts.append(Part(name, notes, True, key, timing.metre(start), timing.tempo))
    return parts


def _opening_port(track: list[Event]) -> bytes:
    """The port that a track names before its first note. Some programs set up the channel before they do."""
    port = _FIRST_PORT
    for event in track:
        if event.status in (PORT, DEVICE_NAME) and event.data:
            port = event.data
        elif NOTE_ON <= event.status < NOTE_ON + 16:
            break
    return port


def _play(events: list[Event], ports: list[bytes], timing: Timing) -> list[_Voice]:
    """Send each event to the synthesiser on its track's port. Gives the voices that play pitched notes."""
    synthesisers: dict[bytes, Synthesiser] = defaultdict(Synthesiser)
    voices: dict[tuple[int, bytes, int], _Voice] = {}
    last_to_strike: dict[tuple[bytes, int, int], _Voice] = {}
    playing: set[int] = set()
    for tick, track, status, data in events:
        if status > SYSEX:
            if status in (PORT, DEVICE_NAME) and data and track in playing:
                ports[track] = data
            continue
        time, port, kind, channel = timing.seconds(tick), ports[track], status & 0xF0, status & 0x0F
        synthesiser = synthesisers[port]
        if kind == SYSEX:
            synthesiser.receive_sysex(time, data)
        elif kind not in (NOTE_ON, NOTE_OFF):
            synthesiser.receive(time, kind, channel, data)
        else:
            key, velocity = data
            if (track, port, channel) not in voices:
                voices[track, port, channel] = _Voice(track, port, channel, synthesiser.histories[channel])
                playing.add(track)
            voice = voices[track, port, channel]
            if kind == NOTE_ON and velocity:
                pitch = synthesiser.strike(time, channel, key)
                voice.moves[key].append(_Move(time, True, pitch))
                last_to_strike[port, channel, key] = voice
                if voice.transposition is None and pitch is not None:
                    voice.zone = synthesiser.zone(channel)
                    voice.transposition = synthesiser.transposition(channel)
            else:
                # A synthesiser knows no tracks, so one track may release what another struck.
                holder = voice if key in voice.moves else last_to_strike.get((port, channel, key), voice)
                holder.moves[key].append(_Move(time, False))
    return [voice for _, voice in sorted(voices.items()) if voice.transposition is not None]


def _instruments(voices: list[_Voice]) -> list[list[_Voice]]:
    """Each voice alone, but those of an MPE zone together: by track, unless each has a track to itself."""
    voices_in_track = Counter(voice.track for voice in voices)
    instruments = defaultdict(list)
    for voice in voices:
        in_zone = voice.zone is not None
        track = None if in_zone and voices_in_track[voice.track] == 1 else voice.track
        instruments[track, voice.port, voice.zone if in_zone else voice.channel].append(voice)
    return list(instruments.values())


def _spans(moves: list[_Move]) -> Iterator[tuple[_Move, float | None]]:
    """Each stroke of one key, and when it is released, if ever."""
    downs = [move for move in moves if move.down]
    ups = [move.time for move in moves if not move.down]
    if len(downs) == len(ups) and all(down.time <= up for down, up in zip(downs, ups, strict=True)):
        return zip(downs, ups, strict=True)
    # They do not pair up, so each note lasts until the key next moves.
    moves = [move for index, move in enumerate(moves) if not _releases_earlier_note(moves, index)]
    next_times = [*(move.time for move in moves[1:]), None]
    return ((move, time) for move, time in zip(moves, next_times, strict=True) if move.down)


def _releases_earlier_note(moves: list[_Move], index: int) -> bool:
    """Whether this is the release of a repeated note, written at the time of the next stroke but after it."""
    if index < 2:
        return False
    earlier, stroke, move = moves[index - 2 : index + 1]
    return earlier.down and stroke.down and not move.down and move.time == stroke.time


def _notes(voices: list[_Voice], end: float) -> list[Note]:
    """One part's notes, in a file that lasts until ``end``.

    A note that is never released lasts until its channel is silenced, if the part goes on from there.
    Otherwise it is stuck, and would hide the rest of the part, so it lasts only until the next note.
    """
    spans = [
        (stroke.time, offset, stroke.pitch, voice.history)
        for voice in voices
        for moves in voice.moves.values()
        for stroke, offset in _spans(moves)
        if stroke.pitch is not None
    ]
    onsets = sorted({onset for onset, *_ in spans})
    following = dict(pairwise([*onsets, end]))
    notes = []
    for onset, offset, pitch, history in spans:
        stop = history.next_stop(onset)
        if offset is None:
            offset = stop if stop <= onsets[-1] else following[onset]
        offset = min(offset, stop)
        if offset > onset:
            notes.append(Note(onset, offset, pitch + history.detuning(onset, offset)))
    return notes


def _key(signatures: list[Event], track: int, transposition: int) -> Key | None:
    """The latest of ``signatures``, at sounding pitch. Of several at once, the track's own or the first's."""
    ranked = sorted(signatures, key=lambda event: (event.tick, event.track == track, -event.track))
    for event in reversed(ranked):
        sharps = int.from_bytes(event.data[:1], signed=True)
        if len(event.data) >= 2 and abs(sharps) <= 7:
            if transposition % 12:
                sharps = respelt(sharps + 7 * transposition)
            # Programs that know only the signature write "major", so that leaves the mode open.
            return Key.from_signature(sharps, "minor" if event.data[1] == 1 else None)
    return None


def _name(track: list[Event]) -> str:
    """A track's name, on one line. The format does not say how text is encoded."""
    data = next((event.data for event in track if event.status == TRACK_NAME), b"")
    name = str(from_bytes(data, cp_isolation=["utf_8", "cp1252", "latin_1"], threshold=math.inf).best() or "")
    return "".join(letter if letter.isprintable() else " " for letter in name).strip()
