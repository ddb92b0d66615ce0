"""A melody as a MIDI file."""

import io
from collections.abc import Iterator
from fractions import Fraction
from operator import itemgetter

import mido
import numpy as np

from synth.errors import SynthError, check_range
from synth.melody.key import Key
from synth.melody.melody import Melody
from synth.melody.metre import Tempo
from synth.melody.midi.channel import BEND_SEMITONES, BEND_STEPS, DATA_HIGH, DATA_LOW, RPN_HIGH, RPN_LOW
from synth.melody.midi.timing import DEFAULT_TEMPO

#: At 120 a minute a tick is 0.15 ms, and seven notes a second fall on whole ticks.
_TICKS_PER_BEAT = 3360


def _signatures(melody: Melody, tempo: Tempo) -> Iterator[tuple[int, mido.MetaMessage]]:
    """The tick of each tempo, key and metre. A pickup is a short first bar, as score editors write it."""
    for quarters, rate in zip(tempo.quarters(tempo.times), tempo.rates, strict=True):
        microseconds = min(max(round(60e6 / rate), 1), 2**24 - 1)
        yield round(quarters * _TICKS_PER_BEAT), mido.MetaMessage("set_tempo", tempo=microseconds)
    if key := melody.key:
        tonic = str(Key(key.sharps, "minor" if key.minor else "major")).split()[0]
        yield 0, mido.MetaMessage("key_signature", key=tonic + "m" * key.minor)
    if (metre := melody.metre) and metre.unit.bit_count() == 1 and metre.beats < 256:
        pickup = Fraction(round(metre.pickup * 16), 64)  # In whole notes.
        unit = max(pickup.denominator, metre.unit)
        if has_pickup := 0 < pickup * unit < 256:
            yield 0, mido.MetaMessage("time_signature", numerator=int(pickup * unit), denominator=unit)
        first_bar = round(4 * pickup * _TICKS_PER_BEAT) * has_pickup
        yield first_bar, mido.MetaMessage("time_signature", numerator=metre.beats, denominator=metre.unit)


def midi_bytes(melody: Melody, *, program: int = 40) -> bytes:
    """``melody`` as a MIDI file for General MIDI ``program`` (from 0; 40 is the violin).

    It has the melody's key, metre and tempo, or else 120 a minute, at which times are kept to 0.08 ms.
    Fractional pitches are bends. A note ends by the onset of the next.
    """
    check_range("program", program, 0, 127)
    keys = np.rint(melody.pitches).astype(int)
    if ((keys < 0) | (keys > 127)).any():
        raise SynthError(f"{melody.name}: has a pitch outside MIDI's 0 to 127; transpose it")
    tempo = melody.tempo or Tempo((0.0,), (60e6 / DEFAULT_TEMPO,))
    starts, ends = np.rint(tempo.quarters([melody.onsets, melody.offsets]) * _TICKS_PER_BEAT)
    if (np.diff(starts, prepend=-1) < 1).any() or (ends >= 2**28).any():
        raise SynthError(
            f"{melody.name}: MIDI needs notes 0.2 ms apart or more, from 0 s to 11 hours; check its times"
        )
    ends = np.minimum(np.maximum(ends, starts + 1), np.append(starts[1:], np.inf))
    bends = np.rint((melody.pitches - keys) * BEND_STEPS / BEND_SEMITONES).astype(int)

    events = [*_signatures(melody, tempo), (0, mido.Message("program_change", program=program))]
    if bends.any():
        for control, value in (RPN_HIGH, 0), (RPN_LOW, 0), (DATA_HIGH, BEND_SEMITONES), (DATA_LOW, 0):
            events.append((0, mido.Message("control_change", control=control, value=value)))
    bent = 0
    for start, end, key, bend in np.column_stack([starts, ends, keys, bends]).astype(int).tolist():
        if bend != bent:
            events.append((start, mido.Message("pitchwheel", pitch=bend)))
            bent = bend
        events.append((start, mido.Message("note_on", note=key, velocity=100)))
        events.append((end, mido.Message("note_off", note=key)))
    last_tick = ends.max(initial=0)
    in_time = [event for event in events if event[0] <= last_tick]
    track, now = [], 0
    for tick, message in sorted(in_time, key=itemgetter(0)):
        message.time, now = tick - now, tick
        track.append(message)
    file = io.BytesIO()
    mido.MidiFile(type=0, ticks_per_beat=_TICKS_PER_BEAT, tracks=[mido.MidiTrack(track)]).save(file=file)
    return file.getvalue()
