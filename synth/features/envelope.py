"""The onset envelope: how much the mel spectrum rises from frame to frame."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from synth.arrays import Floats

#: In seconds, so that the frames and their frequencies are the same at every sample rate.
WINDOW, HOP = 0.08, 0.02
BANDS, TOP_HZ = 128, 8000.0
RANGE_DB = 80.0

_KNEE_MELS, _HZ_PER_MEL, _LOG_STEP = 15.0, 200 / 3, np.log(6.4) / 27


@cache
def _analysis(size: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A Hann window, and Slaney's mel filters of equal area as bins by bands."""
    mels = np.linspace(0, _KNEE_MELS + np.log(TOP_HZ / 1000) / _LOG_STEP, BANDS + 2)
    edges = np.where(mels < _KNEE_MELS, mels * _HZ_PER_MEL, 1000 * np.exp(_LOG_STEP * (mels - _KNEE_MELS)))
    hz = np.arange(min(size // 2, round(TOP_HZ * WINDOW)) + 1)[:, None] / WINDOW
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    filters = np.minimum((hz - low) / (centre - low), (high - hz) / (high - centre)).clip(0) / (high - low)
    return np.hanning(size + 1)[:-1].astype(np.float32), filters.astype(np.float32)


def onset_envelope(samples: Floats, rate: int) -> Floats:
    """The mean rise in dB over the bands, every 20 ms, for one channel that has silence around it."""
    size = round(WINDOW * rate)
    peak = np.abs(samples).max(initial=0)
    if not peak or size < 4:
        return np.empty(0)
    window, filters = _analysis(size)
    padded = np.zeros(len(samples) + size, np.float32)
    padded[size // 2 : size // 2 + len(samples)] = samples / peak
    starts = np.arange(0, len(samples) + 0.25, HOP * rate).round().astype(int)
    frames = sliding_window_view(padded, size)[starts]
    frames *= window
    # Only differences in dB matter, and with a norm NumPy keeps to single precision, which is faster.
    spectra = np.fft.rfft(frames, norm="ortho")[:, : len(filters)]
    power = np.square(np.abs(spectra)) @ filters
    levels = 10 * np.log10(np.maximum(power, max(power.max(), 1e-20) * 10 ** (-RANGE_DB / 10)))
    return np.maximum(levels[1:] - levels[:-1], 0).sum(axis=1, dtype=np.float64) / BANDS
