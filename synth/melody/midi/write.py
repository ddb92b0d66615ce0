"""A melody as a MIDI file."""

import io

import mido
import numpy as np

from synth.errors import SynthError, check_range
from synth.melody.melody import Melody
from synth.melody.midi.channel import BEND_SEMITONES, BEND_STEPS, DATA_HIGH, DATA_LOW, RPN_HIGH, RPN_LOW
from synth.melody.midi.timing import DEFAULT_TEMPO

#: A tick is 0.15 ms, and seven notes a second fall on whole ticks.
_TICKS_PER_BEAT = 3360


def midi_bytes(melody: Melody, *, program: int = 40) -> bytes:
    """``melody`` as a MIDI file for General MIDI ``program`` (from 0; 40 is the violin).

    Times are kept to 0.08 ms, and fractional pitches as bends. A note ends by the onset of the next.
    """
    name = melody.source or "melody"
    check_range("program", program, 0, 127)
    keys = np.rint(melody.pitches).astype(int)
    if ((keys < 0) | (keys > 127)).any():
        raise SynthError(f"{name}: has a pitch outside MIDI's 0 to 127; transpose it")
    ticks_per_second = _TICKS_PER_BEAT * 1e6 / DEFAULT_TEMPO
    starts, ends = np.rint(np.array([melody.onsets, melody.offsets]) * ticks_per_second)
    if (np.diff(starts, prepend=-1) < 1).any() or (ends >= 2**28).any():
        raise SynthError(
            f"{name}: MIDI needs notes 0.2 ms apart or more, from 0 s to 11 hours; check its times"
        )
    ends = np.minimum(np.maximum(ends, starts + 1), np.append(starts[1:], np.inf))
    bends = np.rint((melody.pitches - keys) * BEND_STEPS / BEND_SEMITONES).astype(int)

    track = [
        mido.MetaMessage("set_tempo", tempo=DEFAULT_TEMPO),
        mido.Message("program_change", program=program),
    ]
    if bends.any():
        for control, value in (RPN_HIGH, 0), (RPN_LOW, 0), (DATA_HIGH, BEND_SEMITONES), (DATA_LOW, 0):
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
