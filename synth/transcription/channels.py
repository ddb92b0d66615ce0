"""Which channels of a recording hold a voice of their own. Channels are never mixed down."""

from dataclasses import dataclass

import numpy as np

from synth.arrays import Floats
from synth.audio.sound import Recording, read_frames, sound_info

_EXCERPTS, _EXCERPT_S = 12, 5.0
_WINDOW_S, _BAND_HZ = 0.064, (60, 4000)
#: A channel or a window with less than this share of the loudest one's energy is not heard.
_FAINT_CHANNEL, _FAINT_WINDOW = 1e-3, 1e-2
#: Two channels are two voices if their spectra have a cosine below the first in this share of the windows.
_UNLIKE, _UNLIKE_SHARE = 0.5, 0.1


@dataclass(frozen=True)
class Channel:
    """``name`` is None where the recording is one source, and otherwise left, right or "channel N"."""

    index: int
    name: str | None


def channels_of(path: Recording) -> list[Channel]:
    """The channels to analyse: both ears of a dichotic file, and the louder channel of ordinary stereo.

    Magnitude spectra are compared, so gain, delay, polarity and reverberation do not make a second voice. A
    recording of over a minute is judged on twelve excerpts.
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
        if not voices or (heard and all(_unlike(spectra[index], spectra[other]) for other in voices)):
            voices.append(index)
    if len(voices) == 1:
        return [Channel(voices[0], None)]
    return [
        Channel(index, ("left", "right")[index] if info.channels == 2 else f"channel {index + 1}")
        for index in sorted(voices)
    ]


def _spectra(samples: Floats, rate: int) -> Floats:
    """Magnitudes by (channel, window, frequency)."""
    size = max(round(_WINDOW_S * rate), 1)
    windows = np.pad(samples.T, [(0, 0), (0, size - len(samples) % size)]).reshape(samples.shape[1], -1, size)
    low, high = (round(hz * _WINDOW_S) for hz in _BAND_HZ)
    return np.abs(np.fft.rfft(windows * np.hanning(size))[:, :, low:high])


def _unlike(first: Floats, second: Floats) -> bool:
    energies = np.array([(first**2).sum(axis=1), (second**2).sum(axis=1)])
    loud = (energies > _FAINT_WINDOW * energies.max(axis=1, keepdims=True)).any(axis=0)
    unlike = (first * second).sum(axis=1) <= _UNLIKE * np.sqrt(energies.prod(axis=0))
    return bool(unlike[loud].mean() > _UNLIKE_SHARE)
