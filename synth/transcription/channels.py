"""Which channels of a recording hold a voice of their own. Channels are never mixed down."""

from dataclasses import dataclass, field

import numpy as np

from synth.arrays import Floats
from synth.audio.sound import Recording, Sound, read_frames, sound_info

_EXCERPTS, _EXCERPT_S = 24, 2.5
_WINDOW_S, _BAND_HZ = 0.064, (60, 4000)
#: A channel or a window with less than this share of the loudest one's energy is not heard.
_FAINT_CHANNEL, _FAINT_WINDOW = 1e-3, 1e-2
#: Two channels are two voices if their spectra have a cosine below the first in this share of the windows.
_UNLIKE, _UNLIKE_SHARE = 0.5, 0.1
#: Two microphones have a speaker each if their balance, over turns of so many windows, keeps to two values
#: that lie so many dB apart, and so many times the spread about them. Each needs so many turns.
_TURN_WINDOWS, _APART_DB, _APART_SPREADS, _FEWEST_TURNS = 6, 8.0, 6.0, 2
#: A balance beyond this many dB counts as this, and one within the second as even.
_ALONE_DB, _EVEN_DB = 30.0, 3.0
#: Bleed is judged in steps of so many seconds, and may ring on, falling by so many dB a second.
_STEP_S, _RINGING_DB = 0.02, 80.0


@dataclass(frozen=True)
class Channel:
    """``name`` is None where the recording is one source, and otherwise left, right or "channel N".

    ``bleed`` holds each other channel whose speaker is heard in this one, with the balance in dB (this one
    less that one) below which only that speaker sounds.
    """

    index: int
    name: str | None
    bleed: tuple[tuple[int, float], ...] = field(default=(), compare=False)


def channels_of(path: Recording) -> list[Channel]:
    """The channels to analyse: both ears of a dichotic file, and the louder channel of ordinary stereo.

    Magnitude spectra are compared, so gain, delay, polarity and reverberation do not make a second voice. A
    recording of over a minute is judged on 24 excerpts.
    """
    info = sound_info(path)
    if info.channels == 1:
        return [Channel(0, None)]
    starts = np.arange(0, info.duration, max(_EXCERPT_S, info.duration / _EXCERPTS)) if info.frames else [0]
    spectra = np.concatenate(
        [_spectra(read_frames(path, start_s=s, duration_s=_EXCERPT_S).samples, info.rate) for s in starts],
        axis=1,
    )
    energies = (spectra**2).sum(axis=(1, 2))
    voices: list[int] = []
    for index in np.argsort(-energies, kind="stable").tolist():
        heard = energies[index] > _FAINT_CHANNEL * energies.max()
        if not voices or (heard and all(_two_voices(spectra[index], spectra[other]) for other in voices)):
            voices.append(index)
    if len(voices) == 1:
        return [Channel(voices[0], None)]
    channels = []
    for index in sorted(voices):
        balances = {other: _bleed(spectra[index], spectra[other]) for other in voices if other != index}
        bleed = tuple((other, balance) for other, balance in balances.items() if balance is not None)
        name = ("left", "right")[index] if info.channels == 2 else f"channel {index + 1}"
        channels.append(Channel(index, name, bleed))
    return channels


def without_bleed(block: Sound, channel: Channel) -> Floats:
    """The channel's samples, faded to silence wherever it holds only another channel's speaker."""
    samples, size = block.samples[:, channel.index], max(round(_STEP_S * block.rate), 1)
    if not channel.bleed or not len(samples):
        return samples
    starts = np.arange(0, len(samples), size)

    def levels(index: int) -> Floats:
        energies = np.add.reduceat((block.samples[:, index] - block.samples[:, index].mean()) ** 2, starts)
        return 10 * np.log10(np.convolve(energies, np.ones(3))[1:-1] + 1e-30)

    own, fall = levels(channel.index), _RINGING_DB * _STEP_S * np.arange(len(starts))
    speaking = np.ones(len(starts), dtype=bool)
    for other, balance in channel.bleed:
        ringing = np.maximum.accumulate(levels(other) + fall) - fall
        speaking &= own - ringing > balance
    # The speaker has a moment if they have most of the 220 ms around it.
    speaking = np.convolve(np.pad(speaking, 5, mode="edge"), np.ones(11), "valid") > 5
    return samples * np.interp(np.arange(len(samples)), starts + size / 2, speaking)


def _spectra(samples: Floats, rate: int) -> Floats:
    """Magnitudes by (channel, window, frequency)."""
    size = max(round(_WINDOW_S * rate), 1)
    windows = np.pad(samples.T, [(0, 0), (0, size - len(samples) % size)]).reshape(samples.shape[1], -1, size)
    low, high = (round(hz * _WINDOW_S) for hz in _BAND_HZ)
    return np.abs(np.fft.rfft(windows * np.hanning(size))[:, :, low:high])


def _two_voices(first: Floats, second: Floats) -> bool:
    return _unlike(first, second) or _bleed(first, second) is not None


def _bleed(own: Floats, other: Floats) -> float | None:
    """Where two speakers take turns, and ``own`` hears the other one: the balance that shows it."""
    starts = np.arange(0, len(own), _TURN_WINDOWS)
    mine, theirs, shared = (
        np.add.reduceat(product.sum(axis=1), starts) for product in (own**2, other**2, own * other)
    )
    loud = (mine > _FAINT_WINDOW * mine.max()) | (theirs > _FAINT_WINDOW * theirs.max())
    mine, theirs = mine[loud] + 1e-30, theirs[loud] + 1e-30
    balances = np.clip(10 * np.log10(mine / theirs), -_ALONE_DB, _ALONE_DB)
    if len(balances) < 2 * _FEWEST_TURNS:
        return None
    ordered = np.sort(balances)
    their_turns = balances < (ordered[_FEWEST_TURNS - 1] + ordered[-_FEWEST_TURNS]) / 2
    if not their_turns.any():
        return None
    low, high = np.median(balances[their_turns]), np.median(balances[~their_turns])
    spread = 1.5 * np.median(np.abs(balances - np.where(their_turns, low, high)))
    take_turns = high - low > max(_APART_DB, _APART_SPREADS * spread) and low < _EVEN_DB and high > -_EVEN_DB
    same_sound = np.median((shared[loud] / np.sqrt(mine * theirs))[their_turns]) > _UNLIKE
    return float(low + 0.35 * (high - low)) if take_turns and same_sound else None


def _unlike(first: Floats, second: Floats) -> bool:
    energies = np.array([(first**2).sum(axis=1), (second**2).sum(axis=1)])
    loud = (energies > _FAINT_WINDOW * energies.max(axis=1, keepdims=True)).any(axis=0)
    unlike = (first * second).sum(axis=1) <= _UNLIKE * np.sqrt(energies.prod(axis=0))
    return bool(unlike[loud].mean() > _UNLIKE_SHARE)
