"""Whether a recording is beyond a method that follows one pitch, and how to tell the user."""

import logging
from collections.abc import Collection

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from synth.arrays import Bools, Floats
from synth.audio.sound import Sound
from synth.transcription.network import probability
from synth.transcription.runs import runs
from synth.transcription.tracks import CEILING_HZ, FLOOR_HZ, RATE, STEP, Analysis

log = logging.getLogger(__name__)

#: Each limit's name, as results give it, and what it means for the user.
LIMITS = {
    "chords": "several notes seem to sound at once, and only one pitch is followed; give each part alone",
    "second talker": "two people seem to talk at once, and their pitches are mixed; give each a channel",
    "reverberation": "the reverberation seems heavy, and blurs the notes; record closer to the source",
    "out of range": f"a pitch lies outside the range of {FLOOR_HZ:g} to {CEILING_HZ:,g} Hz; transpose it",
}
#: The room network's output for a limit, and the mean probability that it needs over ``_EVIDENCE`` frames.
_HEARD = {"chords": ("chords", 0.7), "second talker": ("talkers", 0.7), "reverberation": ("reverberant", 0.7)}
_EVIDENCE, _LEAST_EVIDENCE, _LOUD_DB = 300, 50, 60.0

#: Pitches out of range are sought in windows of so many frames.
_HIGH_FRAMES, _LOW_FRAMES = 6, 14
_LOW_RATE, _LOWEST_HZ = 2000, 25


def in_order(limits: Collection[str]) -> tuple[str, ...]:
    """Each of ``limits`` once, as results list them."""
    return tuple(limit for limit in LIMITS if limit in limits)


def report(label: str, limits: Collection[str]) -> None:
    """Give the user one notice for each limit of the recording called ``label``."""
    for limit in limits:
        log.warning(f"{label}: {LIMITS[limit]}")


def heard_limits(analysis: Analysis, room: dict[str, Floats]) -> list[str]:
    """The limits that the room network hears in any 3 s of the loud frames."""
    loud = (analysis.tracks.intensity_db > _LOUD_DB) & np.isfinite(analysis.eager_hz)
    if (span := min(int(loud.sum()), _EVIDENCE)) < _LEAST_EVIDENCE:
        return []
    limits = [
        limit
        for limit, (output, least) in _HEARD.items()
        if np.convolve(probability(room[output][loud]), np.ones(span) / span, "valid").max() > least
    ]
    # Chords ring on as a room does.
    return [limit for limit in limits if limit != "reverberation" or "chords" not in limits]


def too_high(sound: Sound, frames: int) -> Bools:
    """The frames in which one steady partial above the range is nearly all of a sound that is not faint."""
    size = max(round(_HIGH_FRAMES * STEP * sound.rate), 1)
    hz = np.fft.rfftfreq(size, 1 / sound.rate)
    if hz[-1] <= CEILING_HZ or len(sound.samples) < 2 * size:
        return np.zeros(frames, dtype=bool)
    samples = sound.samples[: len(sound.samples) // size * size, 0].astype(np.float32)
    power = np.abs(np.fft.rfft(samples.reshape(-1, size) * np.hanning(size).astype(np.float32)))[:, 2:] ** 2
    totals, peak_hz = power.sum(axis=1), hz[2:][power.argmax(axis=1)]
    high = (peak_hz > CEILING_HZ) & (totals > totals.max() / 300)
    candidates, distance = power[high], hz[2:] / peak_hz[high, None]
    high[high] = (candidates * (np.abs(distance - 1) < 0.04)).sum(axis=1) > 0.95 * totals[high]
    high &= power[:, hz[2:] <= CEILING_HZ].sum(axis=1) < 0.02 * totals
    return _frames_of(high, size / sound.rate / STEP, 0, frames)


def too_low(analysis: Analysis) -> Bools:
    """The loud frames that repeat with a period too long for the range, and with no shorter one."""
    frames, size = len(analysis.tracks), round(_LOW_FRAMES * STEP * _LOW_RATE)
    if frames < 2 * _LOW_FRAMES:
        return np.zeros(frames, dtype=bool)
    taper = np.hanning(size)
    windows = sliding_window_view(soxr.resample(analysis.signal, RATE, _LOW_RATE), size)[:: size // 2] * taper
    # Lags are a quarter of a sample apart, so that no peak falls between them.
    lags = np.fft.irfft(np.abs(np.fft.rfft(np.vstack([taper, windows]), 512)) ** 2, 2048)
    lags = lags[:, : 4 * _LOW_RATE // _LOWEST_HZ]
    energies, longest = lags[1:, 0], round(4 * _LOW_RATE / FLOOR_HZ)
    correlations = lags[1:] / (lags[0] / lags[0, 0]) / (energies[:, None] + 1e-30)
    past_first_lobe = np.minimum.accumulate(correlations, axis=1) < 0
    peaks = np.where(past_first_lobe, correlations, 0)
    low = (peaks[:, longest:].max(axis=1) > 0.92) & (peaks[:, :longest].max(axis=1) < 0.75)
    return _frames_of(low & (energies > energies.max() / 30), _LOW_FRAMES / 2, _LOW_FRAMES / 4, frames)


def _frames_of(windows: Bools, hop: float, first: float, frames: int) -> Bools:
    """The frames under each run of two or more ``windows``, and most of a hop beyond it."""
    covered = np.zeros(frames, dtype=bool)
    for start, stop in runs(windows).tolist():
        if stop - start > 1:
            covered[max(round(first + (start - 0.7) * hop), 0) : round(first + (stop + 0.7) * hop)] = True
    return covered
