"""Turning a font's note into a take: one that sounds at once, and is steady in pitch and in level."""

import logging
from functools import cache
from typing import Any

import numpy as np
import parselmouth
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import map_coordinates

from synth.arrays import Floats
from synth.audio import fluid
from synth.audio.fluid import NOTE_RATE
from synth.audio.instruments import Voice
from synth.audio.loudness import weighted_power
from synth.errors import SynthError
from synth.pitches import midi_to_hz

log = logging.getLogger(__name__)

#: The root mean square of a take's loudest part, which leaves room for its peaks in a 16-bit file.
_RMS = 0.05
_SILENCE = 1e-5
_SLOWEST_ATTACK_S = 2
_KEPT_ATTACK_S = 0.005
_MARGIN_S = 0.1
_TOLERANCE_CENTS = 5
_MAX_CORRECTION_CENTS = 250
_MAX_BOOST_DB = 15
_HELD_PARTIALS = 4
_PERIODS_PER_WINDOW = 6


def _frames(seconds: float) -> int:
    return round(seconds * NOTE_RATE)


def _holds_its_level(note: Floats) -> bool:
    """Whether the note is bowed or blown, and not one that dies away."""
    first, second, third = (note[: 3 * NOTE_RATE].reshape(3, -1) ** 2).mean(axis=1)
    return bool(third > 0.7 * second and third > 0.1 * first)


def _smoothed(values: NDArray[Any], key: int, seconds: float) -> NDArray[Any]:
    """A running mean of ``values`` over ``seconds``, or over four of the key's periods if that is longer."""
    window = np.hanning(_frames(max(seconds, 4 / float(midi_to_hz(key)))))
    # scipy.signal has this convolution, but importing it takes longer than making a melody's takes.
    size, lags = fft.next_fast_len(len(values) + len(window)), np.arange(len(values)) + (len(window) - 1) // 2
    sums = fft.ifft(fft.fft(values, size) * fft.fft(window, size))[lags]
    area = np.cumsum(np.pad(window, (0, len(values))))
    inside = area[lags] - np.append(np.zeros(len(values)), area)[lags]
    return np.asarray((sums if np.iscomplexobj(values) else sums.real) / inside)


def _envelope(power: Floats, key: int) -> Floats:
    smooth = _smoothed(power, key, 0.05)
    return np.asarray(np.sqrt(np.maximum(smooth, smooth.max() * 10 ** (-_MAX_BOOST_DB / 10))))


def _pitch_track(note: Floats, key: int, reach: float) -> tuple[Floats, Floats]:
    """The frames at which Praat hears a pitch, and its ratio to the key's, up to ``reach`` either way."""
    nominal = midi_to_hz(key)
    floor = max(min(nominal / reach, 150), _PERIODS_PER_WINDOW * NOTE_RATE / (len(note) - 1))
    pitch = parselmouth.Sound(note, NOTE_RATE).to_pitch_ac(
        time_step=0.005, pitch_floor=floor, pitch_ceiling=nominal * reach, very_accurate=True
    )
    ratios = pitch.selected_array["frequency"] / nominal
    return pitch.xs()[ratios > 0] * NOTE_RATE, ratios[ratios > 0]


def _tuned(note: Floats, key: int) -> Floats:
    """``note`` read at a varying speed that cancels its mistuning, scoop and vibrato."""
    frames, ratios = _pitch_track(note, key, reach=1.4)
    ratios *= np.maximum(np.round(1 / ratios), 1)  # Praat may lock on to several periods at once.
    near = np.abs(1200 * np.log2(ratios)) < _MAX_CORRECTION_CENTS
    if 2 * near.sum() <= len(near):
        return note
    positions = np.arange(len(note), dtype=np.float64)
    clock = np.cumsum(np.interp(positions, frames[near], ratios[near]))
    return np.asarray(map_coordinates(note, [np.interp(np.arange(clock[-1]), clock, positions)], order=5))


def _with_partials_held(note: Floats, key: int) -> Floats:
    """``note`` with its lowest partials at exact multiples of the key's frequency; their levels still vary.

    Under vibrato, a violin's body shifts each partial's phase differently. Tuning the period alone leaves
    single partials of a short note over 10 cents out.
    """
    turns = midi_to_hz(key) * np.arange(len(note)) / NOTE_RATE
    for number in range(1, min(_HELD_PARTIALS, int(0.4 * NOTE_RATE / midi_to_hz(key))) + 1):
        carrier = np.exp(2j * np.pi * number * turns)
        partial = _smoothed(note * carrier.conj(), key, 0.01)
        held = np.abs(partial) * np.exp(1j * np.angle(partial[: _frames(0.1)].sum()))
        note = note + 2 * ((held - partial) * carrier).real
    return note


def _is_in_tune(note: Floats, key: int) -> bool:
    _, ratios = _pitch_track(note[: _frames(max(0.15, 16 / float(midi_to_hz(key))))], key, reach=2.2)
    return len(ratios) > 0 and abs(1200 * np.log2(np.median(ratios))) <= _TOLERANCE_CENTS


@cache
def _warn_of_pitch(voice: Voice) -> None:
    log.warning(
        "%s: some notes have no clear pitch at the written one, and could not be tuned to within %d cents. "
        "Listen before you use them, or choose another instrument.",
        voice,
        _TOLERANCE_CENTS,
    )


def from_attack(raw: Floats) -> Floats:
    """A font's note from just before it reaches half its peak."""
    attack = np.abs(raw[: _frames(_SLOWEST_ATTACK_S)])
    return raw[max(int(np.argmax(attack > attack.max() / 2)) - _frames(_KEPT_ATTACK_S), 0) :]


def make_take(voice: Voice, key: int, seconds: float) -> Floats:
    """``seconds`` of one key of ``voice``, calibrated, at ``NOTE_RATE`` and without ramps."""
    needed = seconds * 2 ** (2 * _MAX_CORRECTION_CENTS / 1200) + _MARGIN_S  # Tuning twice may shorten it.
    raw = fluid.play(voice.font, voice.program, key, _SLOWEST_ATTACK_S + max(needed, 3))
    if np.abs(raw[: _frames(_SLOWEST_ATTACK_S)]).max() < _SILENCE:
        raise SynthError(
            f"the {voice} has no sound for MIDI note {key}; transpose the melody, "
            "or choose another instrument or SoundFont"
        )
    raw = from_attack(raw)
    note = raw[: _frames(needed)]
    sustained = _holds_its_level(raw)
    if sustained:
        note = note / _envelope(weighted_power(note, NOTE_RATE), key)
    note = _tuned(_tuned(note, key), key)
    if not _is_in_tune(note, key):
        _warn_of_pitch(voice)
    elif sustained:
        note = _with_partials_held(note, key)
    note = note[: _frames(seconds)]
    return np.asarray(note * _RMS / _envelope(note**2, key).max())
