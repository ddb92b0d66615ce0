"""Mains hum, found by its steady phase and subtracted, so that a voice at the same pitch is left whole."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from synth.arrays import Floats
from synth.transcription.tracks import RATE

Complex = NDArray[np.complex128]

MAINS_HZ = (50, 60)
#: A window of 100 ms has a bin at every 10 Hz, and so at each harmonic of either mains.
_WINDOW, _HOP, _BIN_HZ = RATE // 10, RATE // 20, 10
#: Hum is taken to be steady within a block of up to this many windows, which is 4 s.
_BLOCK, _FEWEST_WINDOWS = 80, 10
_DETUNINGS_HZ = np.linspace(-0.4, 0.4, 81)
#: So many harmonics give the frequency, and so many are subtracted.
_SOUGHT, _REMOVED = 8, 40
#: A harmonic is hum if its power is this many times the variance of its estimate. One must reach the second.
_STEADY, _CERTAIN = 6.0, 25.0
#: As shares of the sound's power: fainter hum does no harm, and a stronger harmonic is a note.
_FAINTEST, _STRONGEST = 10**-4, 0.1
#: If less than this share of the power is left, the sound was hum alone.
_ALONE = 0.1


def without_hum(signal: Floats) -> Floats:
    """``signal``, at ``RATE``, less any hum at 50 or 60 Hz and its harmonics. Without hum it is unchanged."""
    if len(signal) < _WINDOW + _FEWEST_WINDOWS * _HOP or not signal.any():
        return signal
    cleaned, spectra = signal, _spectra(signal)
    power = _power(spectra)
    for mains in MAINS_HZ:
        if (hum := _hum(spectra, mains, power, len(signal))).any():
            cleaned = cleaned - hum
            spectra = _spectra(cleaned)
    return cleaned if _power(spectra) > _ALONE * power else np.zeros(len(signal))


def _spectra(signal: Floats) -> Complex:
    """By (window, bin), scaled so that a sinusoid's bin holds its amplitude."""
    taper = np.hanning(_WINDOW + 1)[:-1]
    return np.fft.rfft(sliding_window_view(signal, _WINDOW)[::_HOP] * (2 * taper / taper.sum()))


def _power(spectra: Complex) -> float:
    """That of the loud windows, however long the pauses are. The taper spreads a sinusoid over 1.5 bins."""
    powers = np.vecdot(spectra, spectra).real / 3 + 1e-30
    return float(powers @ powers / powers.sum())


def _hum(spectra: Complex, mains: int, power: float, samples: int) -> Floats:
    """The hum of one mains, fitted to overlapping blocks that fade into each other."""
    size = min(_BLOCK, len(spectra))
    starts = np.linspace(0, len(spectra) - size, 1 + int(np.ceil((len(spectra) - size) / (0.75 * size))))
    hum, weights = np.zeros(samples), np.zeros(samples)
    for start in starts.round().astype(int).tolist():
        first, stop = start * _HOP, min((start + size + 2) * _HOP, samples)
        fade = np.minimum(np.arange(1, stop - first + 1), np.arange(stop - first, 0, -1))
        weights[first:stop] += fade
        hz, amplitudes = _fit(spectra[start : start + size], mains, power)
        if len(amplitudes):
            hum[first:stop] += fade * _wave(hz, amplitudes, stop - first)
    return hum / weights


@cache
def _detuned_phases() -> Complex:
    """What undoes each detuning, by (harmonic, detuning, window)."""
    cycles = np.arange(1, _SOUGHT + 1)[:, None, None] * _DETUNINGS_HZ[:, None] * np.arange(_BLOCK)
    return np.exp(-2j * np.pi * cycles * _HOP / RATE)


def _fit(spectra: Complex, mains: int, power: float) -> tuple[float, Complex]:
    """The hum's exact frequency, and each harmonic's amplitude and phase; none if there is no hum."""
    harmonics, times = np.arange(1, _REMOVED + 1), np.arange(len(spectra))[:, None] * _HOP / RATE
    bins = harmonics * mains // _BIN_HZ
    values = spectra[:, bins]
    # What lies beside a harmonic tells how much of the voice lies on it.
    beside = (np.abs(spectra[:, bins - 2]) ** 2 + np.abs(spectra[:, bins + 2]) ** 2) / 2 + 1e-9 * power

    sought = values[:, :_SOUGHT] * np.exp(-2j * np.pi * mains * harmonics[:_SOUGHT] * times)
    phasors = sought / np.sqrt(np.abs(sought) ** 2 + beside[:, :_SOUGHT])
    coherence = np.abs(_detuned_phases()[:, :, : len(spectra)] @ phasors.T[:, :, None])[:, :, 0] ** 2
    hz = mains + float(_DETUNINGS_HZ[coherence.sum(axis=0).argmax()])
    none = hz, np.empty(0, complex)
    if coherence.sum(axis=0).max() < (_SOUGHT + 2) * len(spectra):
        return none

    values = values * np.exp(-2j * np.pi * hz * harmonics * times)
    amplitudes = np.zeros(_REMOVED, complex)
    for _ in range(4):
        # Reweighted least squares, in which the windows where the voice is quiet decide.
        misfit = np.abs(values - amplitudes) ** 2
        weights = 1 / (beside + misfit + 0.1 * np.abs(amplitudes) ** 2)
        amplitudes = (weights * values).sum(axis=0) / weights.sum(axis=0)
    powers = np.abs(amplitudes) ** 2 / 2
    certainty = 2 * powers * weights.sum(axis=0)
    # Hum never stops, so a partial that is absent for a while belongs to a note.
    lasting = np.mean(np.abs(values) < np.abs(amplitudes) / 3, axis=0) < 0.15
    steady = (certainty > _STEADY) & lasting
    # A note shares only every few harmonics with the mains.
    series = steady[:3].any() or (steady[2:] & steady[:-2]).any()
    if not series or certainty[steady].max() < _CERTAIN:
        return none
    # No voice is as low as the mains itself.
    is_note = powers[steady].max() > _STRONGEST * power and not (
        steady[0] and powers[0] > 0.01 * powers.max()
    )
    if is_note or powers[steady].sum() < _FAINTEST * power:
        return none
    # A window's phase is that of its middle, where the detuning has already turned it.
    amplitudes *= np.exp(-1j * np.pi * (hz - mains) * harmonics * _WINDOW / RATE)
    return hz, np.trim_zeros(np.where(steady, amplitudes, 0), "b")


def _wave(hz: float, amplitudes: Complex, samples: int) -> Floats:
    """The sum of the harmonics, read from a table of one period."""
    period = np.fft.irfft(np.append(0, amplitudes), 2**14, norm="forward") / 2
    return period[np.rint(np.arange(samples) * (hz / RATE * len(period))).astype(int) % len(period)]
