"""The one tone heard in a note's pitch contour (thesis section 2.2.3). Contours and tones are in Hz."""

from collections.abc import Callable

import numpy as np

from synth.arrays import Floats
from synth.moments import mean
from synth.transcription.parameters import Parameters
from synth.transcription.runs import runs


def _changes(contour: Floats) -> Floats:
    return np.abs(contour[1:] - contour[:-1])


def mean_tone(contour: Floats, parameters: Parameters) -> float:
    """The mean of the whole contour."""
    return mean(contour)


def stable_tone(contour: Floats, parameters: Parameters) -> float:
    """The mean of the longest stable part, or of the whole contour if no part is stable."""
    stable = runs(_changes(contour) < parameters.unstable)
    if not len(stable):
        return mean(contour)
    start, stop = stable[(stable[:, 1] - stable[:, 0]).argmax()]
    return mean(contour[start : stop + 1])


def rule_tone(contour: Floats, parameters: Parameters) -> float:
    """The mean of the final half of a very unstable contour, and otherwise that of its stable part."""
    if _changes(contour).sum() > parameters.max_unstable * (len(contour) - 1):
        return mean(contour[len(contour) // 2 :])
    return stable_tone(contour, parameters)


TONES: dict[str, Callable[[Floats, Parameters], float]] = {
    "rule": rule_tone,
    "stable": stable_tone,
    "mean": mean_tone,
}
