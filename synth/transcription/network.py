"""The two small convolutional networks, and what they are given. Their weights are plain arrays."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from synth.arrays import Floats
from synth.pitches import hz_to_midi
from synth.transcription.tracks import LEVEL_DB, RATE, STEP, Analysis

Singles = NDArray[np.float32]

#: Each network's outputs for a frame. ``level`` and ``bend`` are corrections, and the others are log odds.
OUTPUTS = {
    "notes": ("onset", "inside"),
    "room": (
        *("level", "bend", "voiced", "trusted", "syllable"),
        *("speech", "singing", "instrument", "degraded", "reverberant", "talkers", "chords"),
    ),
}
#: Layer by layer, how many frames lie between the three that are combined.
DILATIONS = (1, 2, 4, 8, 16, 32, 2, 1)
#: Frames of silence that the networks hear on each side of a sound.
MARGIN = 32
#: One unit of ``level``, in dB.
LEVEL_UNIT = 10.0

_BANDS, _WINDOW, _RANGE_DB = 24, 256, 55.0


def cues(analysis: Analysis) -> Singles:
    """A row for each frame: the spectrum, the intensity, the periodicity and how the pitch moves.

    None depends on the level, or gives the pitch itself. Silence is all zeros.
    """
    tracks, pitches = analysis.tracks, hz_to_midi(analysis.eager_hz)
    spectrum, peakiness = _spectrum(analysis.signal, len(tracks))
    level = np.maximum(tracks.intensity_db - (LEVEL_DB - _RANGE_DB), 0)
    around = sliding_window_view(np.pad(pitches, 8, constant_values=np.nan), 17)
    move = pitches - around[:, 7]
    columns = [
        level / 25,
        np.tanh(np.diff(level, prepend=0) / 3),
        tracks.voiced,
        np.isfinite(pitches),
        analysis.strengths,
        -np.log10(1.002 - analysis.strengths.clip(max=1)) / 2,
        np.abs(tracks.pitches - pitches) > 1,
        np.tanh(move * 5),
        np.tanh(move),
        np.tanh(move / 8),
        np.tanh(np.abs(move)),
        *(np.tanh((pitches - around[:, frame]) / 3) for frame in (0, 4, 12, 16)),
        np.tanh((pitches - np.median(pitches[np.isfinite(pitches)])) / 12),
    ]
    return np.nan_to_num(np.column_stack([spectrum, peakiness, *columns]).astype(np.float32), copy=False)


@cache
def _bands() -> Singles:
    """Triangles on the mel scale up to 3.6 kHz, by (bin, band)."""
    mels = np.log1p(np.fft.rfftfreq(_WINDOW, 1 / RATE) / 700)
    centres, width = np.linspace(np.log1p(100 / 700), np.log1p(3400 / 700), _BANDS, retstep=True)
    return np.maximum(1 - np.abs(mels[:, None] - centres) / width, 0).astype(np.float32)


def _spectrum(signal: Floats, frames: int) -> tuple[Singles, Singles]:
    """Each frame's band levels; and in three wide bands, how sharp the partials are and how they change."""
    hop = round(STEP * RATE)
    padded = np.pad(signal.astype(np.float32), ((_WINDOW - hop) // 2, _WINDOW))
    windows = sliding_window_view(padded, _WINDOW)[::hop][:frames] * np.hanning(_WINDOW).astype(np.float32)
    power = np.abs(np.fft.rfft(windows)) ** 2
    bands = power @ _bands()
    totals = bands.sum(axis=1)
    floor = (totals @ totals) / totals.sum() * 10 ** (-_RANGE_DB / 10)
    fine = np.log10(1 + power[:, :112] / floor)
    details = np.abs(np.diff(fine, axis=1, prepend=0)), np.abs(np.diff(fine, axis=0, prepend=0))
    sums = [np.add.reduceat(each, [0, 24, 56], axis=1) / 12 for each in details]
    return np.log10(1 + bands / floor) / 2.5, np.hstack(sums)


@cache
def weights_of(name: str) -> dict[str, Singles]:
    """A shipped network, as ``experiments/train_transcription.py`` writes it."""
    with (files(__package__) / "shipped" / f"{name}.npz").open("rb") as file, np.load(file) as arrays:
        return {key: arrays[key].astype(np.float32) for key in arrays}


def run(name: str, inputs: Singles) -> dict[str, Floats]:
    """Each of a network's ``OUTPUTS``, for each row of cues."""
    weights = weights_of(name)
    hidden = np.pad(inputs, ((MARGIN, MARGIN), (0, 0))) @ weights["input"] + weights["input_bias"]
    for step, (before, now, after), bias in zip(DILATIONS, weights["layers"], weights["biases"], strict=True):
        change = hidden @ now + bias
        change[step:] += hidden[:-step] @ before
        change[:-step] += hidden[step:] @ after
        hidden += np.maximum(change, 0, out=change)
    outputs = hidden[MARGIN:-MARGIN] @ weights["output"] + weights["output_bias"]
    return dict(zip(OUTPUTS[name], outputs.T.astype(np.float64), strict=True))


def probability(log_odds: Floats) -> Floats:
    """The logistic function."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
