"""A melody as sound: calibrated notes placed at exact samples."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated

import numpy as np

from synth.arrays import Floats
from synth.audio import fluid
from synth.audio.instruments import Voice, voice_of
from synth.audio.notes import Note, finished_note, require_fluidsynth
from synth.audio.sound import MAX_SAMPLES, Sound
from synth.errors import SynthError, check_range, naming
from synth.files import PathLike
from synth.melody.corpus import load_melody
from synth.melody.inputs import OneMelody
from synth.melody.melody import Melody
from synth.options import Option, public
from synth.pitches import midi_to_hz

MIN_RATE, MAX_RATE = 8000, 192000
MIN_PITCH, MAX_PITCH = 12, 127
MIN_NOTE_S, MAX_NOTE_S = 0.001, 30

Instrument = Annotated[str | int, Option("A General MIDI name, or a program from 0 to 127.", "NAME")]
SampleRate = Annotated[int, Option("The sample rate of the sound.", "HZ", MIN_RATE, MAX_RATE)]
SoundFont = Annotated[PathLike | None, Option("A SoundFont to play from, which needs FluidSynth.", "FILE")]

# The resampler passes frequencies up to this share of the sample rate.
_PASSBAND = 0.45


@lru_cache(maxsize=32)
def _check_voice(voice: Voice) -> None:
    if not voice.is_shipped:
        require_fluidsynth(f"the {voice}")
        fluid.check_program(voice.font, voice.program)


def check_playable(
    instrument: str | int, soundfont: PathLike | None = None, sample_rate: int = 44100
) -> Voice:
    """Refuse an instrument, font or sample rate that cannot be played, before a job starts its work."""
    check_range("`sample_rate`", sample_rate, MIN_RATE, MAX_RATE)
    voice = voice_of(instrument, soundfont)
    _check_voice(voice)
    return voice


def _ends(melody: Melody) -> Floats:
    """When each note stops: at its own end, or where the next begins."""
    return np.minimum(melody.offsets, np.append(melody.onsets[1:], np.inf))


def _fault(melody: Melody, rate: int, channels: int) -> str | None:
    if not len(melody):
        return "has no notes to play; choose another melody"
    low, high, lengths = melody.pitches.min(), melody.pitches.max(), _ends(melody) - melody.onsets
    if low < MIN_PITCH or high > MAX_PITCH:
        return (
            f"spans MIDI {low:g} to {high:g}, but only {MIN_PITCH} to {MAX_PITCH} can be played; transpose it"
        )
    if (hz := midi_to_hz(high)) > _PASSBAND * rate:
        return f"MIDI note {high:g} ({hz:.0f} Hz) is too high for {rate} Hz; raise the sample rate"
    if melody.onsets[0] < 0:
        return "starts before time zero; move it later"
    if lengths.min() < 0.999 * MIN_NOTE_S or lengths.max() > MAX_NOTE_S:
        return f"has a note shorter than {MIN_NOTE_S} s or longer than {MAX_NOTE_S} s; change its timing"
    if melody.offsets[-1] * rate * channels > MAX_SAMPLES:
        minutes = MAX_SAMPLES / channels / rate / 60
        return f"would last more than {minutes:.0f} minutes, the limit at {rate} Hz; split it or play faster"
    return None


def frames_for(melody: Melody, rate: int, channels: int = 1) -> int:
    """How many frames ``melody`` lasts. One that cannot be played in a file of ``channels`` is refused."""
    if fault := _fault(melody, rate, channels):
        raise SynthError(f"{melody.name}: {fault}")
    return int(np.rint(melody.offsets[-1] * rate))


def placed_notes(melody: Melody, voice: Voice, rate: int) -> Iterator[tuple[slice, Note]]:
    """Each note of ``melody``, and the frames that it fills. No two overlap. Equal notes come together."""
    starts, stops = (np.rint(times * rate).astype(int).tolist() for times in (melody.onsets, _ends(melody)))
    places: dict[tuple[float, int], list[slice]] = {}
    for pitch, start, stop in zip(melody.pitches.tolist(), starts, stops, strict=True):
        places.setdefault((pitch, stop - start), []).append(slice(start, stop))
    for (pitch, frames), spans in places.items():
        with naming(melody.name):
            note = finished_note(voice, pitch, frames, rate)
        for span in spans:
            yield span, note


def check_headroom(peak: float, melody: Melody, voice: Voice) -> None:
    """Refuse a sound that would clip. Turning it down would break the level that all files share."""
    if not peak < 1:
        raise SynthError(
            f"{melody.name}: the {voice} is so percussive that it would clip at the common loudness; "
            "play faster, or choose another instrument"
        )


@public
def render_melody(
    melody: OneMelody,
    *,
    instrument: Instrument = "violin",
    sample_rate: SampleRate = 44100,
    soundfont: SoundFont = None,
) -> Sound:
    """A melody in its own timing, as one channel from time zero to the end of its last note.

    Every note has the same loudness, begins at the sample nearest its onset, and is silent by the next.

    >>> render_melody([60, 62, 64], instrument="clarinet")
    <Sound: 0.43 s, 1 channel, 44100 Hz>
    """
    melody = melody if isinstance(melody, Melody) else load_melody(melody)
    voice = check_playable(instrument, soundfont, sample_rate)
    samples, peak = np.zeros(frames_for(melody, sample_rate)), 0.0
    for span, note in placed_notes(melody, voice, sample_rate):
        samples[span] = note.samples
        peak = max(peak, note.peak)
    check_headroom(peak, melody, voice)
    return Sound(samples, sample_rate)
