"""Finished notes: a take at the exact pitch, sample rate and length, with ramps, at the common loudness."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from synth.arrays import Floats
from synth.audio import bank, fluid
from synth.audio.fluid import NOTE_RATE
from synth.audio.instruments import Voice
from synth.audio.loudness import power_at, weighted_power
from synth.errors import SynthError

#: The loudness of every note, and so of each ear. Two ears together make -23 LUFS, the level of EBU R 128.
LOUDNESS_LUFS = -26.0

ATTACK_S = 0.005
RELEASE_S = 0.02

# A struck or plucked note is as loud as its beginning, however long it is left to ring.
_LOUDNESS_SPAN_S = 0.5
_RESAMPLING_MARGIN = 256
_SHORTEST_TAKE_S, _MAX_CACHED_TAKE_S = 0.3, 5
_MAX_CACHED_FRAMES = 1 << 16


@dataclass(frozen=True, eq=False)
class Note:
    """A note's ``samples``, their K-weighted ``power``, and their ``peak``."""

    samples: NDArray[np.float32]
    power: NDArray[np.float32]
    peak: float


def require_fluidsynth(purpose: object) -> None:
    """Refuse where FluidSynth is missing, and say what it was wanted for."""
    try:
        fluid.version()
    except SynthError as error:
        raise SynthError(f"{purpose} needs FluidSynth, but {error}") from error


@lru_cache(maxsize=128)
def _shared_take(voice: Voice, key: int, seconds: float) -> NDArray[np.float32]:
    from synth.audio.calibrate import make_take

    return make_take(voice, key, seconds).astype(np.float32)


def _has_fluidsynth() -> bool:
    try:
        return bool(fluid.version())
    except SynthError:
        return False


def _key_for(voice: Voice, pitch: float) -> int:
    """The key whose take is resampled to ``pitch``."""
    if voice.is_shipped and voice.program == bank.PIANO:
        return min(bank.PIANO_KEYS, key=lambda key: abs(key - pitch))
    return round(pitch)


def _take(voice: Voice, key: int, frames: int) -> Floats:
    if voice.is_shipped:
        is_long = voice.program != bank.PIANO and frames > bank.LONGEST_S * NOTE_RATE + _RESAMPLING_MARGIN
        if key not in bank.keys_of(voice.program):
            require_fluidsynth(f"a note outside MIDI {bank.KEYS[0]} to {bank.KEYS[-1]}")
        elif not (is_long and _has_fluidsynth()):
            return bank.read_take(voice.program, key, frames)
    # Notes of similar length share a take. Which one depends on the note alone, never on what came before.
    seconds = _SHORTEST_TAKE_S * 2 ** max(math.ceil(math.log2(frames / NOTE_RATE / _SHORTEST_TAKE_S)), 0)
    make = _shared_take if seconds <= _MAX_CACHED_TAKE_S else _shared_take.__wrapped__
    return make(voice, key, seconds)[:frames].astype(np.float64)


def _ramp(frames: int) -> Floats:
    return np.asarray(np.sin(np.linspace(0, np.pi / 2, frames, endpoint=False)) ** 2)


def _finish(voice: Voice, pitch: float, frames: int, rate: int) -> Note:
    key = _key_for(voice, pitch)
    take_rate = NOTE_RATE * 2 ** ((pitch - key) / 12)
    if take_rate == rate:
        samples = _take(voice, key, frames)
    else:
        import soxr

        take = _take(voice, key, math.ceil(frames * take_rate / rate) + _RESAMPLING_MARGIN)
        samples = soxr.resample(take, take_rate, rate)[:frames]
    attack, release = min(round(ATTACK_S * rate), frames // 4), min(round(RELEASE_S * rate), frames // 4)
    samples[:attack] *= _ramp(attack)
    samples[frames - release :] *= _ramp(release)[::-1]
    power = weighted_power(samples, rate)
    boost = power_at(LOUDNESS_LUFS) / power[: round(_LOUDNESS_SPAN_S * rate)].mean()
    samples *= math.sqrt(boost)
    return Note(samples.astype(np.float32), (power * boost).astype(np.float32), np.abs(samples).max())


_finish_once = lru_cache(maxsize=384)(_finish)


def finished_note(voice: Voice, pitch: float, frames: int, rate: int) -> Note:
    """``frames`` frames of ``pitch`` at ``rate``. The note starts and ends at zero; its arrays are shared."""
    return (_finish_once if frames <= _MAX_CACHED_FRAMES else _finish)(voice, pitch, frames, rate)
