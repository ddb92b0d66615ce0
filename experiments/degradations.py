"""Simulated rooms: what hum, noise, reverberation and a second source do to one channel of sound.

Each function takes the samples, their rate and a random generator, and gives as many samples back, in time
with the input. Levels are in dB below the RMS of the whole input. ``ROOMS`` names the conditions that the
docs report.
"""

from functools import partial

import numpy as np
from scipy.signal import fftconvolve

from synth.arrays import Floats


def mixed(samples: Floats, other: Floats, down_db: float) -> Floats:
    """With ``other``, repeated or cut to fit, so many dB down."""
    other = np.resize(other, len(samples))
    return samples + other * samples.std() / other.std() * 10 ** (-down_db / 20)


def hum(
    samples: Floats,
    rate: int,
    rng: np.random.Generator,
    *,
    hz: float = 50.0,
    down_db: float = 20.0,
    harmonics: int = 8,
) -> Floats:
    """Mains within 0.1 Hz of ``hz``, which drifts by 0.02 Hz. Harmonics have amplitudes of about 1/k."""
    times = np.arange(len(samples)) / rate
    drift = 0.02 * np.sin(2 * np.pi * (times / 20 + rng.random()))
    cycles = np.cumsum(hz + rng.uniform(-0.1, 0.1) + drift) / rate
    period = np.linspace(0, 2 * np.pi, 2048)
    wave = sum(
        rng.uniform(0.5, 1.5) / k * np.sin(k * period + rng.uniform(0, 2 * np.pi))
        for k in range(1, harmonics + 1)
    )
    return mixed(samples, np.interp(2 * np.pi * (cycles % 1), period, wave), down_db)


def noise(
    samples: Floats, rate: int, rng: np.random.Generator, *, down_db: float = 10.0, slope: float = 0.0
) -> Floats:
    """Steady noise whose power falls as frequency to the ``slope`` above 50 Hz: 0 is white, and 1 is pink."""
    size = 1 << len(samples).bit_length()
    shape = np.maximum(np.fft.rfftfreq(size, 1 / rate), 50) ** (-slope / 2)
    return mixed(samples, np.fft.irfft(np.fft.rfft(rng.normal(size=size)) * shape), down_db)


def reverberation(
    samples: Floats, rate: int, rng: np.random.Generator, *, seconds: float = 0.6, direct_db: float = 0.0
) -> Floats:
    """A tail of noise that falls 60 dB in ``seconds``. The direct sound has ``direct_db`` more energy."""
    times = np.arange(round(seconds * rate)) / rate
    response = rng.normal(size=len(times)) * 10 ** (-3 * times / seconds)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return fftconvolve(samples, response)[: len(samples)]


ROOMS = {
    "hum, 50 Hz": hum,
    "hum, 60 Hz": partial(hum, hz=60.0),
    "white noise": noise,
    "pink noise": partial(noise, slope=1.0),
    "reverberation": reverberation,
    "distant reverberation": partial(reverberation, direct_db=-10.0),
}
