"""Two melodies, one in each ear, whose loudness says nothing about which is which."""

import math

import numpy as np

from synth.arrays import Floats
from synth.audio.instruments import Voice
from synth.audio.loudness import gated_power, power_at
from synth.audio.notes import ATTACK_S, LOUDNESS_LUFS
from synth.audio.render import check_headroom, check_playable, frames_for, placed_notes
from synth.audio.sound import Sound
from synth.errors import SynthError, check_range
from synth.files import PathLike
from synth.melody.melody import Melody


def _ear(melody: Melody, voice: Voice, rate: int, onset: int, out: Floats) -> None:
    """Play ``melody`` into ``out``, at the common loudness both before frame ``onset`` and from it on."""
    samples, power = np.zeros((2, len(out)), dtype=np.float32)
    for span, note in placed_notes(melody, voice, rate):
        samples[span], power[span] = note.samples, note.power
    halves = (power[:onset], power[onset:]) if 0 < onset < len(out) else (power, power)
    measured = [gated_power(half, rate) for half in halves]
    if not all(measured):
        raise SynthError(
            f"{melody.name}: is silent {'after' if measured[0] else 'before'} the onset at "
            f"{onset / rate:.2f} s, so the ears cannot be equally loud; move the onset"
        )
    before, after = (math.sqrt(power_at(LOUDNESS_LUFS) / value) for value in measured)
    # A note may be sounding at the onset, and a step in its gain would click.
    glide = min(onset + round(ATTACK_S * rate), len(out))
    samples[:onset] *= before
    samples[onset:glide] *= np.linspace(before, after, glide - onset)
    samples[glide:] *= after
    check_headroom(max(samples.max(), -samples.min()), melody, voice)
    out[:] = samples


def dichotic_pair(
    left: Melody,
    right: Melody,
    instruments: tuple[str, str],
    *,
    onset_s: float,
    sample_rate: int = 44100,
    soundfont: PathLike | None = None,
) -> Sound:
    """``left`` and ``right``, each in its own timing and alone in its ear, on ``instruments`` in that order.

    Each ear has the same BS.1770 loudness before ``onset_s`` seconds as after, and the same in every pair.
    An onset at either end leaves each ear whole.

    >>> tune, variant = Melody.isochronous([60, 62, 64, 65]), Melody.isochronous([60, 62, 71, 55])
    >>> pair = dichotic_pair(tune, variant, ("violin", "clarinet"), onset_s=2 / 7)
    """
    voices = [check_playable(instrument, soundfont, sample_rate) for instrument in instruments]
    rate = int(sample_rate)
    samples = np.empty((max(frames_for(melody, rate, channels=2) for melody in (left, right)), 2))
    check_range("the onset in seconds", onset_s, 0, len(samples) / rate)
    for melody, voice, out in zip((left, right), voices, samples.T, strict=True):
        _ear(melody, voice, rate, round(onset_s * rate), out)
    return Sound(samples, rate)
