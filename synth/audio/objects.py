"""Samples from the ways in which other libraries hold sound."""

from numbers import Real
from typing import Any

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError

_MOST_CHANNELS = 64


def _is_parselmouths(thing: Any) -> bool:
    return type(thing).__module__ == "parselmouth" and type(thing).__name__ == "Sound"


def _rate_and_samples(pair: Any) -> list[Any]:
    """SciPy gives the rate first, and soundfile and librosa give it second."""
    return sorted(pair, key=lambda member: not isinstance(member, Real))


def is_foreign_sound(thing: Any) -> bool:
    """Whether ``thing`` is a Parselmouth sound, or samples and their rate."""
    if not (isinstance(thing, tuple | list) and len(thing) == 2):
        return _is_parselmouths(thing)
    rate, samples = _rate_and_samples(thing)
    return isinstance(rate, Real) and (isinstance(samples, list) or getattr(samples, "ndim", 0) > 0)


def samples_and_rate(thing: Any) -> tuple[Floats, int]:
    """Frames by channels with full scale 1, and the rate, of what :func:`is_foreign_sound` accepts."""
    if _is_parselmouths(thing):
        return thing.values.T, thing.sampling_frequency
    rate, given = _rate_and_samples(thing)
    try:
        samples = np.asarray(given)
    except ValueError as error:
        raise SynthError("its channels differ in length; pad or cut them to one") from error
    if samples.dtype.kind not in "fiu":
        raise SynthError("its samples are not real numbers; give them from -1 to 1")
    if samples.dtype.kind != "f" and abs(samples).max(initial=0) > 1:
        if samples.itemsize > 4:
            raise SynthError("its samples are whole numbers of unknown full scale; give them from -1 to 1")
        is_unsigned = samples.dtype.kind == "u"
        samples = samples / 2 ** (8 * samples.itemsize - 1) - is_unsigned
    channels_first = samples.ndim == 2 and samples.shape[0] <= _MOST_CHANNELS < samples.shape[1]
    return samples.T if channels_first else samples, rate
